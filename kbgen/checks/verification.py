"""`verify`: validation, then every check against upstream."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from kbgen.checks import drift
from kbgen.checks.claims import Witness, check_claims, unsupported_versions
from kbgen.checks.first_releases import first_releases, late_evidence
from kbgen.checks.holding import holding_of
from kbgen.checks.outcome import Evidence, Outcome
from kbgen.checks.pins import check_pins, series_note
from kbgen.checks.results import RecordResult, Report, SourceResult
from kbgen.checks.searches import check_search
from kbgen.checks.session import Session, in_session
from kbgen.checks.validation import in_order, validate
from kbgen.evidence.faults import UnavailableError
from kbgen.evidence.options import Options
from kbgen.records.base import Base
from kbgen.records.record import Record


def verify(base: Base, options: Options | None = None, compare: bool = False) -> Report:
    """With `compare`, results also have drift in each source's newest releases, for the site."""
    report = validate(base)
    if not base.config_ok:
        return report
    return in_session(base, options or Options(), lambda session: _verify(report, session, compare))


def _verify(report: Report, session: Session, compare: bool) -> Report:
    base, subjects = report.base, session.subjects
    outcomes = session.check_receipts()
    jobs = [(r, index) for r in session.records for index in range(len(r.meta.searches))]
    done = session.each("Running searches", lambda job: check_search(*job, subjects), jobs)
    searches = dict(zip(jobs, done, strict=True))
    witnesses = _witnesses(session, outcomes)

    def conclude(result: RecordResult) -> RecordResult:
        record = result.record
        if record not in outcomes:
            return result
        mine = witnesses[record]
        ran = [searches[record, index] for index in range(len(record.meta.searches))]
        claims = (
            check_claims(record, mine) if mine else unsupported_versions(record, outcomes[record])
        )
        settled = [
            *(outcome[:2] for outcome in outcomes[record]),
            *ran,
            *claims,
        ]
        found = [diagnostic for _, diagnostics in settled for diagnostic in diagnostics]
        found += late_evidence(record, mine)
        return RecordResult(
            record,
            tuple(check for check, _ in settled),
            in_order([*result.diagnostics, *found]) if found else result.diagnostics,
            *first_releases(record, mine),
        )

    results = session.each("Checking versions and channels", conclude, report.results)
    placed = {witness.holding.subject.name for mine in witnesses.values() for witness in mine}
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
