"""A finding's checked receipts, searches and probes, sorted by what each can say of a release."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from packaging.utils import canonicalize_name

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.states.same_code import CitedCode, CodeReceipt
from kbgen.records.record import Record
from kbgen.releases.presence import Evidence, leading_to
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, ProbeResult

_CODE = ("lines", "file", "tree")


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
    passages, changes, tags = [], [], []
    searches = [check for check in checks if check.kind == "search"]
    own, cites_code, by_changelog = list(searches), bool(searches), False
    for receipt in receipts:
        check, evidence, citation = receipt.check, receipt.evidence, receipt.check.citation
        if check.source != index.name or not citation or citation.receipt.role == "context":
            continue
        own.append(check)
        is_entry = receipt.sections is not None
        is_code = check.kind in _CODE and not is_entry and bool(citation.link.path)
        cites_code |= is_code
        if check.status != "verified" or not evidence or citation.link.whole_tree:
            continue
        if is_code and evidence.cited:
            passages.append(CodeReceipt(evidence, evidence.cited, citation.receipt.quote))
        elif evidence.tag:
            tags.append(evidence.tag)
        else:
            changes.append(evidence)
            by_changelog |= is_entry
    # What the other receipts show would be the state of some other finding than the one written.
    if has_failed := any(check.status == "failed" for check in own):
        passages, searches, changes, tags = [], [], [], []
    runs = [check.search for check in searches if check.search and check.status == "verified"]
    pins = {passage.evidence.commit for passage in passages} | {run.commit for run in runs}
    failed = {c.target for c in checks if c.kind == "version" and c.status == "failed"}
    return FindingEvidence(
        code=CitedCode(index, passages, runs),
        cites_code=cites_code,
        changes=changes,
        by_changelog=by_changelog,
        tags=list(dict.fromkeys(tags)),
        left_out=sum(check.status == "unchecked" for check in own),
        has_failed=has_failed,
        pinned=ReleaseSet.union(map(index.releases.at_commit, pins)),
        before_pin=ReleaseSet.union(
            leading_to(index, pin) for pin in pins if pin and record.meta.states_a_range
        ),
        named=[version for version in record.meta.versions if version not in failed],
        reproduced=reproduced_on(probes, index.source.packages),
    )


def reproduced_on(probes: Sequence[ProbeResult], purls: Sequence[str]) -> dict[str, dt.date]:
    """A version on which another of the probes did not reproduce is left out."""
    names = {canonicalize_name(unquote(purl.partition("/")[2])) for purl in purls}
    ran = [
        (version, probe)
        for probe in probes
        for name, version in probe.versions.items()
        if canonicalize_name(name) in names
    ]
    differing = {version for version, probe in ran if probe.state == "differs"}
    return {
        version: probe.date
        for version, probe in ran
        if probe.state == "reproduced" and probe.date and version not in differing
    }
