"""`verify`: validation, then every check against upstream."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.first_releases import first_releases, late_evidence
from kbgen.checks.pins import check_pins, series_note
from kbgen.checks.searches import check_search
from kbgen.evidence.options import Options
from kbgen.pipeline import drift
from kbgen.pipeline.placing import check_stated_values, place_receipts
from kbgen.pipeline.prose import check_prose
from kbgen.pipeline.record_cache import RecordCache, RecordChecks
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.states import CheckedRange, check_ranges, with_states
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base
from kbgen.records.diagnostics import in_order
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import RecordResult, Report, SourceResult


class CheckedRecords(NamedTuple):
    report: Report
    receipts: Mapping[Record, list[ReceiptResult]]
    """Of every record, if states were asked for."""


def verify(
    base: Base, options: Options | None = None, compare: bool = False, states: bool = False
) -> Report:
    """`states` adds where each finding applies. `compare` adds that, and drift, for the site."""
    report = validate(base)
    if not base.config_ok:
        return report

    def work(run: Run) -> Report:
        checked = check_records(report, run, states or compare)
        done = _with_drift(run, *checked) if compare else checked.report
        faults = {name: index.upstream.outage for name, index in run.sources.items()}
        outages = {
            name: f"{why.reason} ({why.hint})" if why.hint else why.reason
            for name, why in faults.items()
            if why
        }
        return replace(done, outages=outages)

    return with_sources(base, options or Options(), work, states or compare)


def check_records(report: Report, run: Run, states: bool, prose: bool = True) -> CheckedRecords:
    """Add the checks against upstream to a validated report."""
    # States start from each receipt's evidence, which a remembered result doesn't have.
    record_cache = None if states else RecordCache(run.cache, run.sources)
    settled = {r: known for r in run.records if record_cache and (known := record_cache.recall(r))}
    receipts = run.check_receipts([record for record in run.records if record not in settled])
    ranges = check_ranges(run, list(receipts))
    settled |= _settle(run, receipts, ranges, record_cache, prose, states)

    def conclude(result: RecordResult) -> RecordResult:
        if not (mine := settled.get(result.record)):
            return result
        found = in_order([*result.diagnostics, *mine.diagnostics]) if mine.diagnostics else None
        return RecordResult(result.record, mine.checks, found or result.diagnostics, *mine.firsts)

    results = [conclude(result) for result in report.results]
    if states:
        results = with_states(run, results, receipts, ranges)
    placed = {name for mine in settled.values() for name in mine.placed}
    diagnostics = [*report.diagnostics, *(d for result in results for d in result.diagnostics)]
    for name, index in run.sources.items():
        diagnostics += check_pins(report.base, index)
        diagnostics += series_note(report.base, index) if name in placed else ()
    checked = replace(
        report,
        results=tuple(results),
        diagnostics=in_order(diagnostics),
        sources={n: _source_result(i) for n, i in run.sources.items() if states or n in placed},
        receipts_checked=True,
    )
    return CheckedRecords(checked, receipts)


def _source_result(index: SourceIndex) -> SourceResult:
    releases, source = index.releases, index.source
    by_version = tuple(releases.infos[position] for position in releases.by_version)
    fault = None
    if not by_version and (source.repo or source.readable_package):
        packages = index.upstream.packages
        fault = (packages and packages.fault) or (releases.fault if source.repo else None)
    return SourceResult(releases.counted_infos, (), by_version, fault.reason if fault else None)


def _with_drift(run: Run, report: Report, receipts: Mapping[Record, list[ReceiptResult]]) -> Report:
    targets = {name: drift.site_targets(report.base, index) for name, index in run.sources.items()}
    drifts = drift.follow_all(run, receipts, targets)
    # Drift may have opened a package that no check did, and found that it isn't the pinned one.
    pins = (found for index in run.sources.values() for found in check_pins(report.base, index))
    return replace(
        report,
        results=tuple(replace(r, drift=drifts.get(r.record, ())) for r in report.results),
        diagnostics=in_order([*report.diagnostics, *pins]),
        sources={
            name: replace(source, compared=tuple(target.name for target in targets[name]))
            for name, source in report.sources.items()
        },
    )


def _settle(
    run: Run,
    outcomes: Mapping[Record, list[ReceiptResult]],
    ranges: Mapping[Record, CheckedRange],
    record_cache: RecordCache | None,
    with_prose: bool,
    states: bool,
) -> dict[Record, RecordChecks]:
    """Add each record's searches, versions and channels to the outcomes of its receipts."""
    jobs = [(record, index) for record in outcomes for index in range(len(record.meta.searches))]
    done = run.each("Running searches", lambda job: check_search(*job, run.sources), jobs)
    searches = dict(zip(jobs, done, strict=True))
    placed_receipts = place_receipts(run, outcomes, states)
    searched = {r: [searches[r, i].check for i in range(len(r.meta.searches))] for r in outcomes}
    prose = check_prose(run, outcomes, searched) if with_prose else {}

    def settle(record: Record) -> RecordChecks:
        receipts, mine = outcomes[record], placed_receipts[record]
        ran = [searches[record, index] for index in range(len(record.meta.searches))]
        releases = check_stated_values(record, receipts, searched[record], run.sources)
        stated = ranges.get(record)
        links = stated.links if stated else []
        parts = [*(outcome[:2] for outcome in (*receipts, *links)), *ran, *releases]
        settled = RecordChecks(
            checks=(*(check for check, _ in parts), *(stated.verdict.checks if stated else ())),
            diagnostics=(
                *(d for _, found in parts for d in found),
                *late_evidence(record, mine),
                *(prose[record].diagnostics if with_prose else ()),
                *(stated.verdict.diagnostics if stated else ()),
            ),
            firsts=first_releases(record, mine),
            placed=sorted({receipt.index.name for receipt in mine}),
        )
        if record_cache and not stated and prose[record].lasting:
            record_cache.keep(record, settled, mine)
        return settled

    records = list(outcomes)
    return dict(zip(records, run.each("Checking releases", settle, records), strict=True))
