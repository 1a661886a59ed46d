"""`review`: the findings that someone should read in their source's newest release."""

import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.search_run import judge
from kbgen.checks.states.same_code import moved_to
from kbgen.errors import KbgenError
from kbgen.evidence.git.batching import gather
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import shorten
from kbgen.pipeline.applies import with_advice
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.validate import validate
from kbgen.pipeline.verify import check_records
from kbgen.records.base import Base
from kbgen.records.models import SEVERITIES
from kbgen.records.permalinks import place_label
from kbgen.records.record import Record
from kbgen.releases.ranges import label
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Difference, Hit, RecordResult, Report, ToReview


class ReviewList(NamedTuple):
    report: Report
    items: list[ToReview]
    """The worst first."""


def review_list(base: Base, options: Options | None = None) -> ReviewList:
    report = validate(base)
    if not base.config_ok:
        return ReviewList(report, [])

    def work(run: Run) -> ReviewList:
        checked, receipts = check_records(report, run, states=True, prose=False)

        def item(result: RecordResult) -> ToReview | None:
            index = run.sources[result.record.source or ""]
            newest = run.version_sets(index.name).newest
            items = (_item(result, receipts[result.record], index, new) for new in newest)
            return next(filter(None, items), None)

        findings = [result for result in checked.results if result.states]
        items = filter(None, run.each("Comparing with the newest release", item, findings))
        return ReviewList(with_advice(checked), sorted(items, key=_urgency))

    return with_sources(base, options or Options(), work, states=True)


def release_to_review(
    base: Base, record: Record, version: str, options: Options
) -> tuple[str, str | None]:
    """The name to record for `version`, and a warning if it could not be looked up."""
    if not record.source:
        raise KbgenError(f"{record.id} has no known `source`", "`kbgen validate` says more")

    def work(run: Run) -> tuple[str, str | None]:
        if not (index := run.sources.get(record.source or "")):
            return version, None
        releases = index.releases
        named = [releases.infos[position] for position in releases.named(version)]
        if len(named) == 1:
            return label(named[0]), None
        if named:
            names = " or ".join(release.name for release in named[:4])
            raise KbgenError(f"{version} may mean {names}", "give the tag's whole name")
        if fault := releases.why_incomplete(2**62):
            return version, f"{version} could not be looked up: {fault.reason}"
        near = run.version_sets(index.name).nearest(version)
        raise KbgenError(f"{index.name} has no release {version}", near)

    return with_sources(base, options, work, states=True)


def _urgency(item: ToReview) -> tuple[object, ...]:
    meta = item.record.meta
    rank = (*SEVERITIES, None).index(meta.severity)
    return rank, meta.half == "capability", item.state != "unknown", item.record.id


def _item(
    result: RecordResult, receipts: Sequence[ReceiptResult], index: SourceIndex, new: int
) -> ToReview | None:
    """None if the finding is settled in the release `new`."""
    release, since = index.releases.infos[new], None
    for part in result.states:
        if release in part.releases:
            break
        since = part.releases[-1] if part.state == "applies" else since
    if part.state not in ("likely", "unknown"):
        return None
    old = index.releases.index_of[since.name] if since else None
    own = [r for r in receipts if r.check.source == index.name and r.sections is None]
    searches = [check for check in result.checks if check.kind == "search"]
    found = gather(lambda receipt: _of_receipt(receipt, index, old, new), own)
    found += gather(lambda check: _of_search(check, index, old, new), searches)
    differences = tuple(filter(None, found))
    return ToReview(result.record, release, part.state, part.message, since, differences)


def _of_receipt(
    receipt: ReceiptResult, index: SourceIndex, old: int | None, new: int
) -> Difference | None:
    citation, cited = receipt.check.citation, receipt.evidence and receipt.evidence.cited
    if not citation or citation.receipt.role == "context":
        return None
    if not cited or receipt.check.kind == "tree":
        return None
    cited = (old is not None and moved_to(index, cited, old)) or cited
    subject = place_label(cited.path, cited.start, cited.end)
    try:
        snapshot = index.releases.snapshot(new)
        followed = index.follower.follow(cited, snapshot)
        if followed.state in ("unchanged", "moved"):
            return None
        if not (place := followed.place):
            words = {"gone": "gone", "ambiguous": "the same text stands in several places"}
            return Difference(
                citation.line, subject, words.get(followed.state, "not in the package")
            )
        entry = index.store.lookup(snapshot.tree, place.path)
        diff = index.follower.diff(cited, entry.oid, place) if entry and place.start else None
    except UnavailableError as fault:
        return Difference(citation.line, subject, fault.reason)
    now = place_label(place.path, place.start, place.end)
    return Difference(citation.line, subject, f"changed, now {now}", diff)


def _of_search(check: Check, index: SourceIndex, old: int | None, new: int) -> Difference | None:
    if not check.search or check.status != "verified":
        return None
    search, subject = check.search.search, f'search for "{shorten(check.target, 60)}"'
    try:
        now = judge(search, index, index.releases.snapshot(new))
        then = None if old is None else judge(search, index, index.releases.snapshot(old))
    except UnavailableError as fault:
        return Difference(check.line, subject, fault.reason)
    if now.state == "holds":
        return None
    # A search that holds lists its expected matches, and one that doesn't only the others.
    before = then.hits if then and then.state != "holds" else ()
    rows = list(difflib.unified_diff(list(_rows(before)), list(_rows(now.hits)), n=0, lineterm=""))
    diff = "\n".join(row for row in rows[2:] if not row.startswith("@@"))
    if before and not diff:
        return None
    return Difference(check.line, subject, now.message, diff or None)


def _rows(hits: Sequence[Hit]) -> Iterator[str]:
    return (f"{hit.path}: {hit.text.strip()}" for hit in hits)
