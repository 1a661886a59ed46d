"""Links from a record's words to its evidence. assets/claims.js opens the evidence in place."""

from collections.abc import Sequence
from contextlib import suppress
from html import escape

from kbgen.checks.prose.evidence_keys import EvidenceKey, evidence_by_id
from kbgen.checks.prose.reading import linked_id
from kbgen.records.models import FrontMatter
from kbgen.records.permalinks import BadLinkError, parse_link
from kbgen.records.record import Record, cited
from kbgen.results import ProbeResult

Targets = tuple[tuple[str, str], ...]
"""Each `#ID` and receipt's address that a body may link to, with the evidence's id on the page."""


def targets_of(record: Record) -> Targets:
    """None where the body has no link, so that its rendering doesn't depend on the receipts."""
    if "]" not in record.body:
        return ()
    targets = [(f"#{name}", key.anchor) for name, key in evidence_by_id(record).items()]
    if "://" in record.body:
        for position, citation in enumerate(record.citations):
            targets.append((citation.link.url, EvidenceKey("receipt", position).anchor))
    return tuple(targets)


def probe_anchor(meta: FrontMatter, runs: Sequence[ProbeResult], run: ProbeResult) -> str | None:
    """The id on the page of a probe's first run, which is the one that claims lead to."""
    if run is not next(each for each in runs if each.script == run.script):
        return None
    for position, probe in enumerate(meta.probes):
        if probe.script == run.script:
            return EvidenceKey("probe", position).anchor
    return None


class ClaimLinks:
    def __init__(self, targets: Targets) -> None:
        self._anchors: dict[object, str] = {}
        for target, anchor in targets:
            self._anchors.setdefault(_what_it_cites(target), anchor)

    def opener(self, address: str, href: str) -> str | None:
        """The opening tag, if the link is a claim. `href` is where a permalink should lead."""
        anchor = self._anchors.get(_what_it_cites(address)) if self._anchors else None
        if not anchor:
            return None
        if address.startswith("#"):
            href = f"#{anchor}"
        return f'<a href="{escape(href)}" class="kb-claim" data-evidence="{anchor}">'


def _what_it_cites(address: str) -> object:
    if address.startswith("#"):
        return f"#{linked_id(address)}"
    with suppress(BadLinkError):
        link = parse_link(address)
        if link.kind != "link":
            return cited(link)
    return address
