"""`review`: for each finding, the first release that someone should read."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.checks.states.cited_code import cited_in
from kbgen.checks.states.dispute_rules import disputes_of
from kbgen.checks.states.finding_states import Weighing
from kbgen.errors import KbgenError
from kbgen.evidence.git.batching import gather
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.applies import with_advice
from kbgen.pipeline.differences import differences
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.traced_commits import traced_commits
from kbgen.pipeline.validate import validate
from kbgen.pipeline.verify import check_records
from kbgen.records.base import Base
from kbgen.records.models import ReviewResult
from kbgen.records.record import Record
from kbgen.releases.ranges import label
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.worst_first import worst_first
from kbgen.results import RecordResult, Report, StateRange, ToReview, TracedCommit

_MOST_NAMED = 4


class ReviewList(NamedTuple):
    report: Report
    items: list[ToReview]
    """The worst first."""


def review_list(base: Base, options: Options | None = None) -> ReviewList:
    report = validate(base)
    if not base.config_ok:
        return ReviewList(report, [])

    def work(run: Run) -> ReviewList:
        checked = check_records(report, run, states=True, prose=False)
        findings = [result for result in checked.report.results if result.states]
        items = run.each(
            "Finding what changed",
            lambda result: _item(result, checked.weighings[result.record]),
            findings,
        )
        return ReviewList(with_advice(checked.report), sorted(filter(None, items), key=_urgency))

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
            names = " or ".join(release.name for release in named[:_MOST_NAMED])
            raise KbgenError(f"{version} may mean {names}", "give the tag's whole name")
        if fault := releases.why_incomplete(2**62):
            return version, f"{version} could not be looked up: {fault.reason}"
        near = run.version_sets(index.name).nearest(version)
        raise KbgenError(f"{index.name} has no release {version}", near)

    return with_sources(base, options, work, states=True)


def _urgency(item: ToReview) -> tuple[object, ...]:
    meta = item.record.meta
    return *worst_first(meta.may_be_defect, meta.severity), item.record.id


def _item(result: RecordResult, weighing: Weighing) -> ToReview | None:
    """None if there is nothing to read."""
    releases = weighing.finding.index.releases
    part_of = {
        releases.index_of[release.name]: part for part in result.states for release in part.releases
    }
    if_clear: ReviewResult = "fixed"
    if disputes := disputes_of(weighing):
        dispute = min(disputes, key=lambda each: (each.clear.state == "not-yet", each.to_review))
        release = dispute.to_review
        if dispute.clear.state == "not-yet":
            if_clear = "not-yet"
    else:
        changed = next(_first_changes(weighing, part_of), None)
        if changed is None:
            return None
        release = changed

    order = releases.by_version
    applying = [each for each in order[: order.index(release)] if part_of[each].state == "applies"]
    since = applying[-1] if applying else None
    return ToReview(
        record=result.record,
        release=releases.infos[release],
        state=part_of[release].state,
        message=part_of[release].message,
        since=None if since is None else releases.infos[since],
        differences=differences(result, weighing.finding, since, release),
        commits=_commits(weighing, since, release),
        if_clear=if_clear,
    )


def _first_changes(weighing: Weighing, part_of: dict[int, StateRange]) -> Iterator[int]:
    """The first release of each unsettled stretch that matters, the lowest first.

    Those are the stretches that reach the newest release, or a stable one after the cited code.
    """
    finding = weighing.finding
    releases = finding.index.releases
    newest = ReleaseSet.of(*finding.versions.newest)
    was_read = _after_the_pin(weighing) - finding.code.not_downloaded
    matters = newest | (was_read & (releases.stable or releases.preview))
    first = None
    for release in releases.by_version:
        part = part_of[release]
        if part.state not in ("likely", "unknown") or part.change:
            first = None
            continue
        if first is None and release in (was_read | newest):
            first = release
        if first is not None and release in matters:
            yield first


def _after_the_pin(weighing: Weighing) -> ReleaseSet:
    """The releases above the cited one, or above the last that a cited commit descends from."""
    finding = weighing.finding
    evidence, releases = finding.evidence, finding.index.releases
    if not evidence.code:
        return NO_RELEASES
    if pinned := finding.versions.in_order(evidence.pinned):
        return ReleaseSet.of(*releases.by_version[releases.by_version.index(pinned[0]) + 1 :])
    later = NO_RELEASES
    with contextlib.suppress(UnavailableError):
        for pin in evidence.pins:
            later |= finding.index.containing(pin)
    return later


def _commits(weighing: Weighing, since: int | None, release: int) -> tuple[TracedCommit, ...]:
    """Those that changed the cited definitions on the way to `release`."""
    index = weighing.finding.index
    passages = [each.cited for each in weighing.finding.evidence.code.passages if each.cited.start]
    if release not in index.releases.tagged:
        return ()
    try:
        if since is not None and since in index.releases.tagged:
            moved = gather(lambda cited: cited_in(index, cited, since), passages)
            passages = [new or old for new, old in zip(moved, passages, strict=True)]

        def is_new(commit: str) -> bool:
            having = index.containing(commit)
            return release in having and (since is None or since not in having)

        found = traced_commits(index, passages, is_new)
    except UnavailableError:
        return ()
    return tuple(each for each in found if since is not None or each.direction == "later")
