"""What `kbgen applies` prints."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from typing_extensions import TypedDict

from kbgen.phrasing import count, shorten
from kbgen.releases import ranges
from kbgen.report.json_v1 import Diagnostic, diagnostic_entry
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import Ground, RecordResult, Report, State

_STYLES = {"applies": "red", "fixed": "green", "not-yet": "dim", "included": "cyan"}
_ABOUT_RANGES = ("fix-mismatch", "fix-earlier", "range-invalid", "defect-unplaced")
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


def as_text(report: Report, color: bool, at: bool, verbose: bool) -> str:
    """`at` says that the states are those in a few chosen versions."""
    findings = [result for result in report.results if result.record.meta.has_states]
    lines = [line for result in findings for line in _finding(result, color, at, verbose)]
    lines += problem_lines(report, color)
    total = count(len(findings), "finding")
    if at:
        states = Counter(ranges.WORDS[row.state] for row in report.applies)
        total += ": " + ", ".join(f"{words} {number:,}" for words, number in states.most_common())
    return "\n".join([*lines, f"{total}."]) + "\n"


def unread_lines(report: Report) -> Iterator[str]:
    for name, source in report.sources.items():
        if source.unread:
            yield one_line(f"The releases of {name} could not be read: {source.unread}.")


def problem_lines(report: Report, color: bool) -> Iterator[str]:
    """What may make the states wrong or incomplete. `verify` lists the rest."""
    yield from unread_lines(report)
    shown = [d for d in report.diagnostics if d.severity == "error" or d.rule in _ABOUT_RANGES]
    for found in sorted(shown, key=lambda found: found.severity == "error"):
        yield diagnostic_text(found, color)


def heading(result_id: str, title: str | None, severity: str | None, color: bool) -> str:
    text = f"{result_id}: {shorten(title or '', 90)}" + (f" [{severity}]" if severity else "")
    return paint(one_line(text), "bold", color)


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
