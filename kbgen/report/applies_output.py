"""What `kbgen applies` prints."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from kbgen.phrasing import count, shorten
from kbgen.releases import ranges
from kbgen.releases.upgrades import CLEAR, standing_in
from kbgen.releases.worst_first import worst_first
from kbgen.report.json_v1 import Diagnostic, diagnostic_entry
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import Change, Ground, RecordResult, Report, State, StateRange

_STYLES = {"applies": "red", "fixed": "green", "not-yet": "dim", "included": "cyan"}
_ABOUT_RANGES = (
    "fix-mismatch",
    "fix-earlier",
    "fix-unlisted",
    "range-invalid",
    "range-disputed",
    "defect-unplaced",
)
_MOST_ROWS = 12


class SignRow(TypedDict):
    side: Literal["affected", "clear", "doubt"]
    ground: Ground | None
    weak: bool
    reason: str


class AppliesRow(TypedDict):
    finding: str
    source: str
    release: str
    version: str
    state: State
    ground: Ground | None
    message: str
    change: Change | None
    signs: NotRequired[list[SignRow]]


class AppliesReport(TypedDict):
    """What `kbgen applies` prints with `--format json`."""

    format: Literal[1]
    applies: list[AppliesRow]
    diagnostics: list[Diagnostic]


def as_json(report: Report, explain: bool = False) -> str:
    signs: dict[tuple[str, str], list[SignRow]] = defaultdict(list)
    for result in report.results:
        for each in result.arguments:
            sign = SignRow(
                side=each.side, ground=each.ground, weak=each.is_weak, reason=each.reason
            )
            for release in each.releases:
                signs[result.record.id, release.name].append(sign)
    rows = []
    for answer in report.applies:
        row = AppliesRow(
            finding=answer.finding,
            source=answer.source,
            release=answer.release,
            version=answer.version,
            state=answer.state,
            ground=answer.ground,
            message=answer.message,
            change=answer.change,
        )
        if explain:
            row["signs"] = signs[answer.finding, answer.release]
        rows.append(row)
    diagnostics = [diagnostic_entry(found) for found in report.diagnostics]
    return json.dumps(AppliesReport(format=1, applies=rows, diagnostics=diagnostics)) + "\n"


def as_text(report: Report, color: bool, at: Sequence[str], verbose: bool) -> str:
    """`at` are the versions that were asked about, if not all were."""
    findings = [result for result in report.results if result.record.meta.has_states]
    total = count(len(findings), "finding")
    if len(set(at)) == 1 and report.applies:
        findings.sort(key=_urgency)
        states = Counter(ranges.words_for(part) for result in findings for part in result.states)
        tally = ", ".join(f"{words} {number:,}" for words, number in states.items())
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


def _urgency(result: RecordResult) -> tuple[object, ...]:
    """The findings that a release is clear of come last, however bad they are."""
    meta = result.record.meta
    standing = standing_in(result.states[0]) if result.states else "unknown"
    return standing in CLEAR, *worst_first(meta.may_be_defect, meta.severity, standing)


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
        state = paint(ranges.words_for(part), _STYLES.get(part.state, "yellow"), color)
        ground = f" ({part.ground})" if part.ground else ""
        yield f"    {span:<{width}}  {state}{ground}: {one_line(part.message)}"
        yield from map(one_line, _arguments(result, part))
    yield ""


def _arguments(result: RecordResult, part: StateRange) -> Iterator[str]:
    """The signs and doubts that were weighed for a range, if they were asked for."""
    own = set(part.releases)
    for argument in result.arguments:
        if own.isdisjoint(argument.releases):
            continue
        side = f"weakly {argument.side}" if argument.is_weak else argument.side
        ground = f" ({argument.ground})" if argument.ground else ""
        where = ""
        if not own.issubset(argument.releases):
            runs = groupby(part.releases, set(argument.releases).__contains__)
            where = f", in {ranges.spans([list(run) for is_in, run in runs if is_in])}"
        yield f"      - {side}{ground}{where}: {argument.reason}"
