"""What `kbgen applies` prints."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from typing_extensions import TypedDict

from kbgen.phrasing import count, shorten
from kbgen.records.models import SEVERITIES
from kbgen.releases import ranges
from kbgen.report.json_v1 import Diagnostic, diagnostic_entry
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import Ground, RecordResult, Report, State

_STYLES = {"applies": "red", "fixed": "green", "not-yet": "dim", "included": "cyan"}
_ABOUT_RANGES = ("fix-mismatch", "fix-earlier", "range-invalid", "defect-unplaced")
_WORST_FIRST = ("applies", "likely", "unknown", "included", "fixed", "not-yet")
_MOST_ROWS = 12


class AppliesRow(TypedDict):
    finding: str
    source: str
    release: str
    version: str
    state: State
    ground: Ground | None
    message: str


class AppliesReport(TypedDict):
    """What `kbgen applies` prints with `--format json`."""

    format: Literal[1]
    applies: list[AppliesRow]
    diagnostics: list[Diagnostic]


def as_json(report: Report) -> str:
    rows = [
        AppliesRow(
            finding=a.finding,
            source=a.source,
            release=a.release,
            version=a.version,
            state=a.state,
            ground=a.ground,
            message=a.message,
        )
        for a in report.applies
    ]
    diagnostics = [diagnostic_entry(found) for found in report.diagnostics]
    return json.dumps(AppliesReport(format=1, applies=rows, diagnostics=diagnostics)) + "\n"


def as_text(report: Report, color: bool, at: Sequence[str], verbose: bool) -> str:
    """`at` are the versions that were asked about, if not all were."""
    findings = [result for result in report.results if result.record.meta.has_states]
    total = count(len(findings), "finding")
    if len(set(at)) == 1 and report.applies:
        findings.sort(key=_urgency)
        states = Counter(part.state for result in findings for part in result.states)
        tally = ", ".join(f"{ranges.WORDS[state]} {number:,}" for state, number in states.items())
        total += one_line(f" at {at[0]}: {tally}")
    lines = [line for result in findings for line in _finding(result, color, bool(at), verbose)]
    lines += problem_lines(report, color)
    if drafts := sum(result.record.meta.status == "draft" for result in report.results):
        lines.append(f"Leaving out {count(drafts, 'draft')}: only published findings have states.")
    return "\n".join([*lines, f"{total}."]) + "\n"


def outcome(report: Report, color: bool) -> Iterator[str]:
    """Where a record stands now that it has been edited."""
    yield from (one_line(ranges.describe(r.states)) for r in report.results if r.states)
    yield from problem_lines(report, color)


def unread_lines(report: Report) -> Iterator[str]:
    for name, source in report.sources.items():
        if source.unread:
            yield one_line(f"The releases of {name} could not be read: {source.unread}.")


def problem_lines(report: Report, color: bool) -> Iterator[str]:
    """What may make the states wrong or incomplete. `verify` lists the rest."""
    yield from unread_lines(report)
    checks = (check for result in report.results if result.states for check in result.checks)
    if unchecked := sum(check.status == "unchecked" for check in checks):
        yield f"{count(unchecked, 'check')} could not be made; `kbgen verify` says why."
    shown = [d for d in report.diagnostics if d.severity == "error" or d.rule in _ABOUT_RANGES]
    for found in sorted(shown, key=lambda found: found.severity == "error"):
        yield diagnostic_text(found, color)


def heading(result_id: str, title: str | None, severity: str | None, color: bool) -> str:
    text = f"{result_id}: {shorten(title or '', 90)}" + (f" [{severity}]" if severity else "")
    return paint(one_line(text), "bold", color)


def _urgency(result: RecordResult) -> tuple[int, int]:
    state = result.states[0].state if result.states else "unknown"
    return _WORST_FIRST.index(state), (*SEVERITIES, None).index(result.record.meta.severity)


def _finding(result: RecordResult, color: bool, at: bool, verbose: bool) -> Iterator[str]:
    meta = result.record.meta
    yield heading(result.record.id, meta.title, meta.severity, color)
    if not at:
        yield one_line(f"  {ranges.describe(result.states)}")
    shown = result.states if verbose or at else result.states[-_MOST_ROWS:]
    if hidden := len(result.states) - len(shown):
        yield f"    … {count(hidden, 'earlier range')} (--verbose shows them)"
    spans = [one_line(ranges.span(part.releases)) for part in shown]
    width = min(max(map(len, spans), default=0), 32)
    for span, part in zip(spans, shown, strict=True):
        state = paint(ranges.WORDS[part.state], _STYLES.get(part.state, "yellow"), color)
        ground = f" ({part.ground})" if part.ground else ""
        yield f"    {span:<{width}}  {state}{ground}: {one_line(part.message)}"
    yield ""
