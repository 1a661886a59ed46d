"""`verify`: validation, then every check against upstream."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from kbgen.checks.check_result import CheckResult, ReceiptResult
from kbgen.checks.first_releases import first_releases, late_evidence
from kbgen.checks.pins import check_pins
from kbgen.checks.prose.no_release import contradicted_denials
from kbgen.checks.prose.reading import SentenceReader
from kbgen.checks.searches import check_search
from kbgen.checks.states.finding_states import Weighing
from kbgen.checks.tag_notes import tag_notes
from kbgen.evidence.options import Options
from kbgen.pipeline import drift
from kbgen.pipeline.news import with_news_times
from kbgen.pipeline.placing import check_stated_values, place_receipts
from kbgen.pipeline.prose import check_prose
from kbgen.pipeline.record_cache import RecordCache, RecordChecks
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.states import CheckedRange, check_disputes, check_ranges, with_states
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base
from kbgen.records.diagnostics import in_order
from kbgen.records.record import Record
from kbgen.releases.read_until import read_until
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, RecordResult, Report, SourceResult


class CheckedRecords(NamedTuple):
    report: Report
    receipts: Mapping[Record, list[ReceiptResult]]
    """Of every record whose result wasn't remembered."""
    weighings: Mapping[Record, Weighing]
    """Of those of them that have states."""


def verify(
    base: Base, options: Options | None = None, compare: bool = False, states: bool = False
) -> Report:
    """`states` adds where each finding applies. `compare` adds that, and drift, for the site."""
    validated = validate(base)
    if not base.config_ok:
        return validated
    states = states or compare

    def work(run: Run) -> Report:
        if compare:
            report = with_news_times(_for_the_site(validated, run), run.cache)
        else:
            # States start from each receipt's evidence, which these remembered results don't have.
            record_cache = None if states else RecordCache(run)
            report = check_records(validated, run, states, record_cache=record_cache).report
        return replace(report, outages=_outages(run))

    return with_sources(base, options or Options(), work, states)


def check_records(
    report: Report,
    run: Run,
    states: bool,
    prose: bool = True,
    record_cache: RecordCache | None = None,
) -> CheckedRecords:
    """Add the checks against upstream to a validated report."""
    checked = record_cache.recall_all() if record_cache else {}
    run.options.on_receipts(RecordResult(record, known.checks) for record, known in checked.items())
    remaining = [record for record in run.records if record not in checked]
    receipts = run.check_receipts(remaining)
    run.options.on_receipts(
        RecordResult(record, tuple(receipt.check for receipt in own))
        for record, own in receipts.items()
    )
    ranges = check_ranges(run, remaining)
    checked |= _finish_checks(run, receipts, ranges, record_cache, prose, states)

    results = [_with_checks(result, checked.get(result.record)) for result in report.results]
    weighings: dict[Record, Weighing] = {}
    if states:
        results, weighings = with_states(run, results, receipts, ranges)

    diagnostics = list(report.diagnostics)
    for result in results:
        diagnostics += result.diagnostics
    placed_in = {name for checks in checked.values() for name in checks.placed_in}
    sources = {}
    for name, index in run.sources.items():
        diagnostics += check_pins(report.base, index)
        if name in placed_in:
            diagnostics += tag_notes(report.base, index)
        if name in placed_in or states:
            sources[name] = _source_result(index, report.checked_at.date())
    report = replace(
        report,
        results=tuple(results),
        diagnostics=in_order(diagnostics),
        sources=sources,
        receipts_checked=True,
    )
    return CheckedRecords(report, receipts, weighings)


def _finish_checks(
    run: Run,
    receipts: Mapping[Record, list[ReceiptResult]],
    ranges: Mapping[Record, CheckedRange],
    record_cache: RecordCache | None,
    with_prose: bool,
    states: bool,
) -> dict[Record, RecordChecks]:
    """Add each record's searches, prose, versions and channels to its receipts and its range."""
    records = list(receipts)
    searches = _run_searches(run, records)
    search_checks: dict[Record, list[Check]] = {}
    for record in records:
        search_checks[record] = [search.check for search in searches[record]]
    placed = place_receipts(run, receipts, states)
    reader = SentenceReader(run.config)
    prose = {}
    if with_prose:
        prose = check_prose(run, receipts, search_checks)

    def finish(record: Record) -> RecordChecks:
        checked_range = ranges.get(record)
        parts: list[CheckResult | ReceiptResult] = list(receipts[record])
        if checked_range:
            parts += checked_range.links
        parts += searches[record]
        parts += check_stated_values(record, receipts[record], search_checks[record], run.sources)

        checks = [part.check for part in parts]
        diagnostics = [found for part in parts for found in part.diagnostics]
        diagnostics += late_evidence(record, placed[record])
        if with_prose:
            diagnostics += prose[record].diagnostics
            diagnostics += contradicted_denials(record, reader, run.sources)
        if checked_range:
            checks += checked_range.verdict.checks
            diagnostics += checked_range.verdict.diagnostics
        if checked_range and not states:
            diagnostics += check_disputes(run, record, receipts[record], checks, checked_range)

        finished = RecordChecks(
            checks=tuple(checks),
            diagnostics=tuple(diagnostics),
            firsts=first_releases(record, placed[record]),
            placed_in=sorted({receipt.index.name for receipt in placed[record]}),
        )
        if record_cache:
            links = [part for part in parts if isinstance(part, ReceiptResult)]
            record_cache.keep(record, finished, links, prose[record])
        return finished

    return run.for_each("Checking releases", finish, records)


def _run_searches(run: Run, records: Sequence[Record]) -> dict[Record, list[CheckResult]]:
    jobs = [(record, number) for record in records for number in range(len(record.meta.searches))]
    done = run.for_each("Running searches", lambda job: check_search(*job, run.sources), jobs)
    searches: dict[Record, list[CheckResult]] = {record: [] for record in records}
    for (record, _), result in done.items():
        searches[record].append(result)
    return searches


def _with_checks(validated: RecordResult, checked: RecordChecks | None) -> RecordResult:
    if not checked:
        return validated
    diagnostics = validated.diagnostics
    if checked.diagnostics:
        diagnostics = in_order([*diagnostics, *checked.diagnostics])
    return RecordResult(
        validated.record,
        checked.checks,
        diagnostics,
        *checked.firsts,
        drift=checked.drift,
        states=checked.states,
        fixed_versions=checked.fixed_versions,
    )


def _source_result(index: SourceIndex, today: date) -> SourceResult:
    releases = index.releases
    by_version = tuple(releases.infos[position] for position in releases.by_version)
    unread = None
    if not by_version:
        unread = _why_no_releases(index)
    return SourceResult(releases.counted_infos, (), by_version, unread, read_until(index, today))


def _why_no_releases(index: SourceIndex) -> str | None:
    """None if the source could be read, and just has no release."""
    packages = index.upstream.packages
    if packages and packages.fault:
        return packages.fault.reason
    if index.source.repo and index.releases.fault:
        return index.releases.fault.reason
    return None


def _outages(run: Run) -> dict[str, str]:
    outages = {}
    for name, index in run.sources.items():
        if fault := index.upstream.outage:
            outages[name] = fault.reason
            if fault.hint:
                outages[name] += f" ({fault.hint})"
    return outages


def _for_the_site(validated: Report, run: Run) -> Report:
    """Every check, with states and drift."""
    record_cache = RecordCache(run, for_site=True)
    report, receipts, weighings = check_records(validated, run, True, record_cache=record_cache)
    targets = {name: drift.site_targets(report.base, index) for name, index in run.sources.items()}
    # A digest or a profile speaks for its own days, and has no state in later releases.
    followed = {record: mine for record, mine in receipts.items() if not record.meta.is_overview}
    drifts = drift.follow_all(run, followed, targets)
    results = []
    for result in report.results:
        record = result.record
        if record in receipts:
            checks = drift.with_definitions(run, result.checks, receipts[record])
            result = replace(result, checks=checks, drift=drifts.get(record, ()))
            record_cache.keep_for_site(result, weighings.get(record), receipts[record])
        results.append(result)

    # Drift may have opened a package that no check did, and found that it isn't the pinned one.
    diagnostics = list(report.diagnostics)
    for index in run.sources.values():
        diagnostics += check_pins(report.base, index)

    sources = {}
    for name, source in report.sources.items():
        compared = tuple(target.name for target in targets[name])
        sources[name] = replace(source, compared=compared)
    return replace(
        report, results=tuple(results), diagnostics=in_order(diagnostics), sources=sources
    )
