"""A finding's checked receipts, searches and probes, sorted by what each can say of a release."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.states.cited_code import CitedCode, CodeReceipt
from kbgen.records.record import Record
from kbgen.releases.answers import Evidence
from kbgen.releases.commit_releases import leading_to
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, ProbeResult


@dataclass(frozen=True, slots=True)
class FindingEvidence:
    code: CitedCode
    cites_code: bool
    """Whether or not that code could be checked."""
    changes: Sequence[Evidence]
    """Commits, pull requests and changelog entries."""
    by_changelog: bool
    tags: Sequence[str]
    left_out: int
    """How many receipts and searches are unchecked at their own pin."""
    has_failed: bool
    pins: Sequence[str]
    """The commits at which code is cited."""
    pinned: ReleaseSet
    before_pin: ReleaseSet
    named: Sequence[str]
    """Those of `versions` whose check didn't fail."""
    reproduced: Mapping[str, dt.date]
    """The versions of the source's package on which a probe reproduced it."""

    @property
    def why_undecided(self) -> str:
        if self.has_failed:
            return "one of the finding's receipts fails its check"
        if self.left_out:
            return "the finding's receipts could not be checked"
        if self.changes or self.tags:
            return (
                "upstream's history shows neither that it has the cited change nor that it lacks it"
            )
        return "the finding cites no code or change to look for"


def finding_evidence(
    record: Record,
    receipts: Sequence[ReceiptResult],
    checks: Sequence[Check],
    probes: Sequence[ProbeResult],
    index: SourceIndex,
) -> FindingEvidence:
    """`checks` has those of the record's searches and versions."""
    own = _own_receipts(record, receipts)
    searches = [check for check in checks if check.kind == "search"]
    statuses = [check.status for check in (*searches, *(receipt.check for receipt in own))]
    # With one receipt wrong, the others would give the state of some other finding.
    has_failed = "failed" in statuses

    passages, changes, tags = [], [], []
    by_changelog = False
    for receipt in [] if has_failed else own:
        check, evidence = receipt.check, receipt.evidence
        if check.status != "verified" or not evidence or _is_whole_repository(receipt):
            continue
        if _is_code(receipt) and evidence.cited:
            passages.append(CodeReceipt(evidence, evidence.cited, check.line))
        elif evidence.tag:
            tags.append(evidence.tag)
        else:
            changes.append(evidence)
            by_changelog |= receipt.sections is not None
    runs = [
        check.search
        for check in searches
        if check.search and check.status == "verified" and not has_failed
    ]

    commits = [passage.evidence.commit for passage in passages] + [run.commit for run in runs]
    pins = list(dict.fromkeys(filter(None, commits)))
    before_pin = NO_RELEASES
    if record.meta.states_a_range:
        before_pin = ReleaseSet.union(leading_to(index, pin) for pin in pins)
    failed = {c.target for c in checks if c.kind == "version" and c.status == "failed"}
    return FindingEvidence(
        code=CitedCode(index, passages, runs),
        cites_code=bool(searches) or any(map(_is_code, own)),
        changes=changes,
        by_changelog=by_changelog,
        tags=list(dict.fromkeys(tags)),
        left_out=statuses.count("unchecked"),
        has_failed=has_failed,
        pins=pins,
        pinned=ReleaseSet.union(map(index.releases.at_commit, pins)),
        before_pin=before_pin,
        named=[version for version in record.meta.versions if version not in failed],
        reproduced=_reproduced_on(probes, index.source.packages),
    )


def code_receipts(record: Record, receipts: Sequence[ReceiptResult]) -> list[ReceiptResult]:
    """The receipts for lines, files and folders that are evidence about the record's source."""
    return list(filter(_is_code, _own_receipts(record, receipts)))


def _own_receipts(record: Record, receipts: Sequence[ReceiptResult]) -> list[ReceiptResult]:
    return [
        receipt
        for receipt in receipts
        if record.source and receipt.check.source == record.source
        if receipt.check.citation and receipt.check.citation.receipt.role != "context"
    ]


def _is_code(receipt: ReceiptResult) -> bool:
    """A changelog's entry stands for a change, though it is cited as lines."""
    citation = receipt.check.citation
    if not citation or receipt.sections is not None:
        return False
    return citation.link.traits.names_path and bool(citation.link.path)


def _is_whole_repository(receipt: ReceiptResult) -> bool:
    citation = receipt.check.citation
    return citation is not None and citation.link.whole_tree


def _reproduced_on(probes: Sequence[ProbeResult], purls: Sequence[str]) -> dict[str, dt.date]:
    """One probe that reproduces it is enough, whatever the others saw."""
    names = {canonicalize_name(unquote(purl.partition("/")[2])) for purl in purls}
    reproduced = {}
    for probe in probes:
        for name, version in probe.versions.items():
            if probe.state == "reproduced" and probe.date and canonicalize_name(name) in names:
                reproduced[version] = probe.date
    return reproduced
