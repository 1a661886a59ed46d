"""`verify`: validation, then every check against upstream."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path

from kbgen.checks.check_result import Outcome
from kbgen.checks.claims import Witness, check_claims, unsupported_versions
from kbgen.checks.first_releases import first_releases, late_evidence
from kbgen.checks.pins import check_pins, series_note
from kbgen.checks.searches import check_search
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline import drift
from kbgen.pipeline.record_cache import Remembered, Settled
from kbgen.pipeline.run import Session, in_session
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base, load_base
from kbgen.records.diagnostics import in_order
from kbgen.records.record import Record
from kbgen.releases.presence import Evidence, holding_of
from kbgen.results import RecordResult, Report, SourceResult


def verify(base: Base, options: Options | None = None, compare: bool = False) -> Report:
    """With `compare`, results also have drift in each source's newest releases, for the site."""
    report = validate(base)
    if not base.config_ok:
        return report
    return in_session(base, options or Options(), lambda session: _verify(report, session, compare))


def _verify(report: Report, session: Session, compare: bool) -> Report:
    base, subjects = report.base, session.subjects
    # Drift starts from each receipt's outcome, which a remembered result doesn't have.
    remembered = None if compare else Remembered(session.memo, subjects)
    settled = {r: known for r in session.records if remembered and (known := remembered.recall(r))}
    outcomes = session.check_receipts([r for r in session.records if r not in settled])
    settled |= _settle(session, outcomes, remembered)

    def conclude(result: RecordResult) -> RecordResult:
        if not (mine := settled.get(result.record)):
            return result
        found = in_order([*result.diagnostics, *mine.diagnostics]) if mine.diagnostics else None
        return RecordResult(result.record, mine.checks, found or result.diagnostics, *mine.firsts)

    results = [conclude(result) for result in report.results]
    placed = {name for mine in settled.values() for name in mine.placed}
    sources = {}
    if compare:
        targets = {name: drift.site_targets(base, subject) for name, subject in subjects.items()}
        drifts = drift.follow_all(session, outcomes, targets)
        results = [replace(result, drift=drifts.get(result.record, ())) for result in results]
        sources = {name: drift.source_result(subjects[name], targets[name]) for name in subjects}
    else:
        sources = {name: SourceResult(subjects[name].releases.infos) for name in sorted(placed)}
    diagnostics = [*report.diagnostics, *(d for result in results for d in result.diagnostics)]
    for name, subject in subjects.items():
        diagnostics += check_pins(base, subject)
        diagnostics += series_note(base, subject) if name in placed else ()
    return replace(
        report,
        results=tuple(results),
        diagnostics=in_order(diagnostics),
        sources=sources,
        receipts_checked=True,
    )


def _settle(
    session: Session, outcomes: Mapping[Record, list[Outcome]], remembered: Remembered | None
) -> dict[Record, Settled]:
    """Add each record's searches, versions and channels to the outcomes of its receipts."""
    jobs = [(record, index) for record in outcomes for index in range(len(record.meta.searches))]
    done = session.each("Running searches", lambda job: check_search(*job, session.subjects), jobs)
    searches = dict(zip(jobs, done, strict=True))
    witnesses = _witnesses(session, outcomes)

    def settle(record: Record) -> Settled:
        receipts, mine = outcomes[record], witnesses[record]
        ran = [searches[record, index] for index in range(len(record.meta.searches))]
        claims = check_claims(record, mine) if mine else unsupported_versions(record, receipts)
        parts = [*(outcome[:2] for outcome in receipts), *ran, *claims]
        settled = Settled(
            checks=tuple(check for check, _ in parts),
            diagnostics=(*(d for _, found in parts for d in found), *late_evidence(record, mine)),
            firsts=first_releases(record, mine),
            placed=sorted({witness.holding.subject.name for witness in mine}),
        )
        if remembered:
            remembered.keep(record, settled, mine)
        return settled

    records = list(outcomes)
    return dict(zip(records, session.each("Checking claims", settle, records), strict=True))


def _witnesses(
    session: Session, outcomes: Mapping[Record, list[Outcome]]
) -> dict[Record, list[Witness]]:
    """The receipts that release checks judge, each with the releases that hold it."""
    judged: dict[Record, list[tuple[Outcome, tuple[str, Evidence]]]] = defaultdict(list)
    for record, mine in outcomes.items():
        for outcome in mine:
            source, citation = outcome.check.source, outcome.check.citation
            if source and outcome.evidence and citation and citation.receipt.role != "context":
                judged[record].append((outcome, (source, outcome.evidence)))
    distinct = list(dict.fromkeys(key for mine in judged.values() for _, key in mine))
    distinct.sort(key=lambda key: key[1].cited.path if key[1].cited else "")

    def prepare(name: str) -> None:
        commits = [
            e.commit or "" for source, e in distinct if source == name and e.kind == "commit"
        ]
        with contextlib.suppress(UnavailableError):
            if commits:
                session.subjects[name].lineage.prepare(commits)

    session.each("Reading history", prepare, list(session.subjects))
    holdings = session.each(
        "Placing evidence in releases",
        lambda key: holding_of(session.subjects[key[0]], key[1]),
        distinct,
    )
    by_key = dict(zip(distinct, holdings, strict=True))
    return {r: [Witness(outcome, by_key[key]) for outcome, key in judged[r]] for r in outcomes}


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
