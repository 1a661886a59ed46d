"""`drift`: where cited lines, files and searches stand in other releases."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.searches import check_search, searched_commit
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline import drift_targets
from kbgen.pipeline.drift_rows import receipt_drift, search_drift
from kbgen.pipeline.drift_targets import Target
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Drift, Report, SourceResult


class _Job(NamedTuple):
    record: Record
    source: SourceIndex
    item: ReceiptResult | int
    """A receipt's outcome, or the number of a search."""

    @property
    def path(self) -> str:
        if isinstance(self.item, int) or not self.item.check.citation:
            return ""
        return self.item.check.citation.link.path


def drift(
    base: Base, options: Options | None = None, to: Sequence[str] = (), all_releases: bool = False
) -> Report:
    """Follow the selected records to `to`, to every release, or else to the newest."""
    report = validate(base)
    if not base.config_ok:
        return report

    def aim(source_index: SourceIndex) -> list[Target]:
        named = [drift_targets.named_target(source_index, name) for name in dict.fromkeys(to)]
        usual = (
            drift_targets.default_targets(source_index, all_releases)
            if all_releases or not to
            else []
        )
        listed = {target.release for target in usual} - {None}
        return usual + [target for target in named if target.release not in listed]

    def work(run: Run) -> Report:
        sources = run.sources
        targets = {name: aim(source_index) for name, source_index in sources.items()}
        drifts = follow_all(run, run.check_receipts(run.records), targets)
        return replace(
            report,
            results=tuple(replace(r, drift=drifts.get(r.record, ())) for r in report.results),
            sources={name: source_result(sources[name], targets[name]) for name in sources},
            receipts_checked=True,
        )

    return with_sources(base, options or Options(), work)


def site_targets(base: Base, source_index: SourceIndex) -> list[Target]:
    count = source_index.source.compare_releases
    count = base.config.compare_releases if count is None else count
    return drift_targets.releases_as_targets(source_index, source_index.releases.newest(count))


def source_result(source_index: SourceIndex, targets: Sequence[Target]) -> SourceResult:
    return SourceResult(
        source_index.releases.counted_infos, tuple(target.name for target in targets)
    )


def follow_all(
    run: Run, outcomes: Mapping[Record, list[ReceiptResult]], targets: Mapping[str, list[Target]]
) -> dict[Record, tuple[Drift, ...]]:
    """For each record, its drift by receipt or search, and then by target."""
    jobs = []
    for record, receipts in outcomes.items():
        for receipt in filter(_can_drift, receipts):
            jobs.append(_Job(record, run.sources[receipt.check.source or ""], receipt))
        if record.source:
            for number in range(len(record.meta.searches)):
                jobs.append(_Job(record, run.sources[record.source], number))

    @cache
    def targets_from(index: SourceIndex, pin: str | None) -> dict[Target, bool | None]:
        """Each target, and whether it is newer than the pin."""
        return {each: drift_targets.is_later(index, pin, each) for each in targets[index.name]}

    def follow(job: _Job) -> list[Drift]:
        record, index, item = job
        if isinstance(item, ReceiptResult):
            return receipt_drift(index, item, targets_from(index, item.check.commit))
        search = record.meta.searches[item]
        at_pin = check_search(record, item, run.sources).check
        pin = searched_commit(search, index.source)
        return search_drift(index, search, at_pin, targets_from(index, pin))

    drifts: dict[Record, list[Drift]] = defaultdict(list)
    followed = run.each("Following lines", follow, jobs, locality=lambda job: job.path)
    for job, found in zip(jobs, followed, strict=True):
        drifts[job.record] += found
    return {record: tuple(found) for record, found in drifts.items()}


def with_definitions(
    run: Run, checks: Sequence[Check], receipts: Sequence[ReceiptResult]
) -> tuple[Check, ...]:
    """The same checks, in which each receipt for lines names the definition that they stand in."""
    names = {}
    for receipt in receipts:
        cited = receipt.evidence and receipt.evidence.cited
        if cited and cited.start and receipt.check.source:
            definitions = run.sources[receipt.check.source].tracker.definitions
            with contextlib.suppress(UnavailableError):
                names[receipt.check.target] = definitions.surroundings(cited).label
    return tuple(
        replace(check, definition=name) if (name := names.get(check.target)) else check
        for check in checks
    )


def _can_drift(receipt: ReceiptResult) -> bool:
    check, evidence = receipt.check, receipt.evidence
    if not check.source or (evidence and evidence.kind == "tree"):
        return False
    # A whole changelog stands for released sections, and grows with every release.
    is_changelog = receipt.sections is not None
    return check.kind == "lines" or (check.kind == "file" and not is_changelog)
