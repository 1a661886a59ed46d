"""`verify`: validation, then every check against upstream."""

from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.first_releases import first_releases, late_evidence
from kbgen.checks.pins import check_pins, series_note
from kbgen.checks.searches import check_search
from kbgen.checks.version_claims import unsupported_versions
from kbgen.evidence.options import Options
from kbgen.pipeline import drift
from kbgen.pipeline.placing import check_claims, place_receipts
from kbgen.pipeline.prose import check_prose
from kbgen.pipeline.record_cache import RecordCache, RecordChecks
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base, load_base
from kbgen.records.diagnostics import in_order
from kbgen.records.record import Record
from kbgen.results import RecordResult, Report, SourceResult


def verify(base: Base, options: Options | None = None, compare: bool = False) -> Report:
    """With `compare`, results also have drift in each source's newest releases, for the site."""
    report = validate(base)
    if not base.config_ok:
        return report
    return with_sources(base, options or Options(), lambda run: _verify(report, run, compare))


def _verify(report: Report, run: Run, compare: bool) -> Report:
    base, source_indexes = report.base, run.sources
    # Drift starts from each receipt's outcome, which a remembered result doesn't have.
    record_cache = None if compare else RecordCache(run.cache, source_indexes)
    settled = {r: known for r in run.records if record_cache and (known := record_cache.recall(r))}
    outcomes = run.check_receipts([r for r in run.records if r not in settled])
    settled |= _settle(run, outcomes, record_cache)

    def conclude(result: RecordResult) -> RecordResult:
        if not (mine := settled.get(result.record)):
            return result
        found = in_order([*result.diagnostics, *mine.diagnostics]) if mine.diagnostics else None
        return RecordResult(result.record, mine.checks, found or result.diagnostics, *mine.firsts)

    results = [conclude(result) for result in report.results]
    placed = {name for mine in settled.values() for name in mine.placed}
    sources = {}
    if compare:
        targets = {
            name: drift.site_targets(base, source_index)
            for name, source_index in source_indexes.items()
        }
        drifts = drift.follow_all(run, outcomes, targets)
        results = [replace(result, drift=drifts.get(result.record, ())) for result in results]
        sources = {
            name: drift.source_result(source_indexes[name], targets[name])
            for name in source_indexes
        }
    else:
        sources = {
            name: SourceResult(source_indexes[name].releases.infos) for name in sorted(placed)
        }
    diagnostics = [*report.diagnostics, *(d for result in results for d in result.diagnostics)]
    for name, source_index in source_indexes.items():
        diagnostics += check_pins(base, source_index)
        diagnostics += series_note(base, source_index) if name in placed else ()
    return replace(
        report,
        results=tuple(results),
        diagnostics=in_order(diagnostics),
        sources=sources,
        receipts_checked=True,
    )


def _settle(
    run: Run, outcomes: Mapping[Record, list[ReceiptResult]], record_cache: RecordCache | None
) -> dict[Record, RecordChecks]:
    """Add each record's searches, versions and channels to the outcomes of its receipts."""
    jobs = [(record, index) for record in outcomes for index in range(len(record.meta.searches))]
    done = run.each("Running searches", lambda job: check_search(*job, run.sources), jobs)
    searches = dict(zip(jobs, done, strict=True))
    placed_receipts = place_receipts(run, outcomes)
    searched = {r: [searches[r, i].check for i in range(len(r.meta.searches))] for r in outcomes}
    prose = check_prose(run, outcomes, searched)

    def settle(record: Record) -> RecordChecks:
        receipts, mine = outcomes[record], placed_receipts[record]
        ran = [searches[record, index] for index in range(len(record.meta.searches))]
        claims = check_claims(record, mine) if mine else unsupported_versions(record, receipts)
        parts = [*(outcome[:2] for outcome in receipts), *ran, *claims]
        settled = RecordChecks(
            checks=tuple(check for check, _ in parts),
            diagnostics=(
                *(d for _, found in parts for d in found),
                *late_evidence(record, mine),
                *prose[record].diagnostics,
            ),
            firsts=first_releases(record, mine),
            placed=sorted({receipt.index.name for receipt in mine}),
        )
        if record_cache and prose[record].lasting:
            record_cache.keep(record, settled, mine)
        return settled

    records = list(outcomes)
    return dict(zip(records, run.each("Checking claims", settle, records), strict=True))


def verify_again(
    root: Path, options: Options, previous: Report | None, changed: Set[str]
) -> Report:
    """Rules between records use only their ids, so an edit in place affects no other's result."""
    if not (
        previous
        and changed <= set(previous.base.selected)
        and all((root / file).exists() for file in changed)
        and all(found.rule != "duplicate-id" for found in previous.diagnostics)
    ):
        return verify(load_base(root), options, compare=True)
    fresh = verify(load_base(root, [root / file for file in changed]), options, compare=True)
    results = [result for result in previous.results if result.record.file not in changed]
    results = sorted([*results, *fresh.results], key=lambda result: result.record.file)
    kept = [found for found in previous.diagnostics if found.file not in changed]
    return replace(
        previous,
        base=replace(previous.base, records=tuple(result.record for result in results)),
        results=tuple(results),
        diagnostics=in_order([*kept, *fresh.diagnostics]),
        sources={**previous.sources, **fresh.sources},
    )
