"""Format 1 of the JSON report. Keys are only ever added, whatever becomes of the inner types."""

import json
from datetime import date
from typing import Literal

from typing_extensions import TypedDict

from kbgen import results
from kbgen.records import diagnostics
from kbgen.results import Basis, CheckKind, CheckStatus, DriftState, Proof, ReleaseClass


class Summary(TypedDict):
    findings: int
    errors: int
    warnings: int
    verified: int
    failed: int
    unchecked: int
    listed: int


class Hit(TypedDict):
    path: str
    line: int
    text: str


class SearchRun(TypedDict):
    command: str
    files: int | None
    count: int | None
    hits: list[Hit]


class Check(TypedDict):
    finding: str
    kind: CheckKind
    target: str
    status: CheckStatus
    basis: Basis | None
    excerpt: str | None
    message: str
    hint: str | None
    file: str
    line: int
    source: str | None
    commit: str | None
    package: str | None
    partial: bool
    search: SearchRun | None
    proof: Proof | None
    saved_on: date | None


class Diagnostic(TypedDict):
    rule: str
    severity: diagnostics.Severity
    finding: str | None
    file: str
    line: int
    message: str
    hint: str | None
    ignored: str | None


class FirstRelease(TypedDict):
    name: str
    version: str
    series: str | None
    date: date | None
    route: str
    basis: Basis
    or_earlier: bool


class Releases(TypedDict):
    finding: str
    first_preview: FirstRelease | None
    first_stable: FirstRelease | None
    since_reached: ReleaseClass | None


class Report(TypedDict):
    """What `kbgen validate`, `verify` and `build` print with `--format json`."""

    format: Literal[1]
    summary: Summary
    checks: list[Check]
    releases: list[Releases]
    diagnostics: list[Diagnostic]


class Place(TypedDict):
    path: str | None
    start: int | None
    end: int | None


class Drift(Place):
    finding: str
    target: str
    to: str
    state: DriftState
    kind: Literal["lines", "file", "search", "page"]
    file: str
    line: int
    source: str | None
    basis: Basis | None
    message: str
    diff: str | None
    definition_diff: str | None
    quote_survives: bool | None
    candidates: list[Place]
    permalink: str | None
    hits: list[Hit]
    later: bool | None


class FirstChange(TypedDict):
    finding: str
    target: str
    line: int
    to: str
    state: DriftState


class DriftReport(TypedDict):
    """What `kbgen drift` prints with `--format json`."""

    format: Literal[1]
    drift: list[Drift]
    first_changed: list[FirstChange]
    diagnostics: list[Diagnostic]


def render(report: results.Report) -> str:
    checks = []
    releases = []
    for result in report.results:
        for check in result.checks:
            checks.append(_check(check, result.record.file))
        if result.first_preview or result.first_stable:
            releases.append(_releases(result))
    total = report.summary
    document = Report(
        format=1,
        summary=Summary(
            findings=total["findings"],
            errors=total["errors"],
            warnings=total["warnings"],
            verified=total["verified"],
            failed=total["failed"],
            unchecked=total["unchecked"],
            listed=total["listed"],
        ),
        checks=checks,
        releases=releases,
        diagnostics=[diagnostic_entry(found) for found in report.diagnostics],
    )
    return _dump(document)


def render_drift(report: results.Report) -> str:
    drifts = []
    first_changes = []
    for result in report.results:
        for drift in result.drift:
            drifts.append(_drift(drift, result.record.file))
        for drift in result.first_changes:
            first_changes.append(_first_change(drift))
    document = DriftReport(
        format=1,
        drift=drifts,
        first_changed=first_changes,
        diagnostics=[diagnostic_entry(found) for found in report.diagnostics],
    )
    return _dump(document)


def _dump(document: Report | DriftReport) -> str:
    # ASCII only: upstream text can't then speak to a terminal, whatever its encoding.
    return json.dumps(document, default=date.isoformat) + "\n"


def _check(check: results.Check, file: str) -> Check:
    return Check(
        finding=check.finding,
        kind=check.kind,
        target=check.target,
        status=check.status,
        basis=check.basis,
        excerpt=check.excerpt.text if check.excerpt else None,
        message=check.message,
        hint=check.hint,
        file=file,
        line=check.line,
        source=check.source,
        commit=check.commit,
        package=check.package,
        partial=check.partial,
        proof=check.proof,
        saved_on=check.saved_on,
        search=_search(check.search),
    )


def _search(run: results.SearchRun | None) -> SearchRun | None:
    if run is None:
        return None
    return SearchRun(command=run.command, files=run.files, count=run.count, hits=_hits(run.hits))


def _releases(result: results.RecordResult) -> Releases:
    return Releases(
        finding=result.record.id,
        first_preview=_first(result.first_preview),
        first_stable=_first(result.first_stable),
        since_reached=result.since_reached,
    )


def _hits(hits: tuple[results.Hit, ...]) -> list[Hit]:
    return [Hit(path=hit.path, line=hit.line, text=hit.text) for hit in hits]


def diagnostic_entry(found: diagnostics.Diagnostic) -> Diagnostic:
    return Diagnostic(
        rule=found.rule,
        severity=found.severity,
        finding=found.finding,
        file=found.file,
        line=found.line,
        message=found.message,
        hint=found.hint,
        ignored=found.ignored,
    )


def _first(first: results.FirstRelease | None) -> FirstRelease | None:
    if first is None:
        return None
    return FirstRelease(
        name=first.release.name,
        version=first.release.version,
        series=first.release.series,
        date=first.release.date,
        route=first.route,
        basis=first.basis,
        or_earlier=first.or_earlier,
    )


def _place(place: results.Place | None) -> Place:
    if place is None:
        return Place(path=None, start=None, end=None)
    return Place(path=place.path, start=place.start, end=place.end)


def _first_change(drift: results.Drift) -> FirstChange:
    return FirstChange(
        finding=drift.finding, target=drift.target, line=drift.line, to=drift.to, state=drift.state
    )


def _drift(drift: results.Drift, file: str) -> Drift:
    place = _place(drift.place)
    return Drift(
        finding=drift.finding,
        target=drift.target,
        to=drift.to,
        state=drift.state,
        path=place["path"],
        start=place["start"],
        end=place["end"],
        kind=drift.kind,
        file=file,
        line=drift.line,
        source=drift.source,
        basis=drift.basis,
        message=drift.message,
        diff=drift.diff,
        definition_diff=drift.definition_diff,
        quote_survives=drift.quote_survives,
        candidates=[_place(candidate) for candidate in drift.candidates],
        permalink=drift.permalink,
        hits=_hits(drift.hits),
        later=drift.later,
    )
