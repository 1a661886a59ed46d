"""Results for a person at a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.phrasing import count, shorten
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic
from kbgen.report.terminal import one_line, paint
from kbgen.results import Check, Report

_STYLES = {"error": "red", "warning": "yellow", "note": "cyan", "unchecked": "yellow"}
_SAY_UNCHECKED = ("receipt-unpinned", "commit-unreachable")
_REPEATS = 3
"""Past this many, problems with the same words are shown once."""
_SCREEN = 20
_OF_A_RULE = 4
"""When the problems would fill more than a screen, each rule keeps this many."""


class _Entry(NamedTuple):
    file: str
    line: int
    status: str
    """A severity, or a check's status."""
    label: str
    subject: str
    message: str
    advice: list[str]

    def text(self, color: bool, repeats: str = "") -> str:
        place = paint(one_line(f"{self.file}:{self.line}:"), "bold", color)
        label = paint(self.label, _STYLES.get(self.status, "green"), color)
        said = one_line(self.subject + self.message) + (repeats and paint(repeats, "bold", color))
        return "\n  ".join([f"{place} {label}: {said}", *map(one_line, self.advice)])


def render(report: Report, color: bool = False, verbose: bool = False) -> str:
    """Each problem at its file and line, with errors last; then the totals.

    `verbose` lists every check, and folds no repeats.
    """
    entries = [*map(_of_diagnostic, report.diagnostics), *_of_checks(report, verbose)]
    entries.sort(key=lambda entry: (entry.file != CONFIG_NAME, entry.file, entry.line))
    others = [entry for entry in entries if entry.status != "error"]
    lines = [entry.text(color) for entry in others] if verbose else _folded(others, color)
    lines += (entry.text(color) for entry in entries if entry.status == "error")
    if lines:
        lines.append("")
    return "\n".join([*lines, *totals(report, color)]) + "\n"


def _folded(entries: list[_Entry], color: bool) -> list[str]:
    causes: dict[tuple[str, str], list[_Entry]] = defaultdict(list)
    for entry in entries:
        causes[entry.label, entry.message].append(entry)
    groups = [
        group
        for same in causes.values()
        for group in ([same] if len(same) > _REPEATS else [[entry] for entry in same])
    ]
    shown: list[list[_Entry]] = []
    hidden: dict[str, list[_Entry]] = defaultdict(list)
    turns: Counter[str] = Counter()
    for group in sorted(groups, key=len, reverse=True):
        turns[label := group[0].label] += 1
        if len(groups) > _SCREEN and turns[label] > _OF_A_RULE:
            hidden[label] += group
        else:
            shown.append(group)
    shown.sort(key=lambda group: (group[0].file != CONFIG_NAME, group[0].file, group[0].line))
    lines = [
        first.text(
            color, f" ({len(rest) + 1:,} times, {_in_files([first, *rest])})" if rest else ""
        )
        for first, *rest in shown
    ]
    lines += (
        f"… and {len(rest):,} more {label}, {_in_files(rest)}" for label, rest in hidden.items()
    )
    if len(shown) < len(entries):
        lines.append(paint(f"--verbose lists all {len(entries):,}.", "dim", color))
    return lines


def _in_files(entries: list[_Entry]) -> str:
    return f"in {count(len({entry.file for entry in entries}), 'file')}"


def _of_diagnostic(found: Diagnostic) -> _Entry:
    label, then = f"{found.severity}[{found.rule}]", advice(found.hint, found.ignored)
    return _Entry(found.file, found.line, found.severity, label, "", found.message, then)


def _of_checks(report: Report, verbose: bool) -> Iterator[_Entry]:
    explained = {(d.file, d.line) for d in report.diagnostics if d.rule in _SAY_UNCHECKED}
    for result in report.results:
        file = result.record.file
        for check in result.checks:
            status, line = check.status, check.line
            if (status == "unchecked" and (file, line) not in explained) or (
                verbose and status in ("verified", "listed")
            ):
                subject = f"{describe(check)}: "
                yield _Entry(file, line, status, status, subject, check.message, advice(check.hint))


def diagnostic_text(found: Diagnostic, color: bool = False) -> str:
    return _of_diagnostic(found).text(color)


def advice(hint: str | None, ignored: str | None = None) -> list[str]:
    """The line that follows a problem, if it has one."""
    return [f"ignored: {ignored}"] if ignored else [f"hint: {hint}"] if hint else []


def describe(check: Check) -> str:
    """What a check is about, in a few words."""
    if check.kind == "search":
        return f'search for "{shorten(check.target, 60)}"'
    return check.citation.link.label if check.citation else f"{check.kind} {check.target}"


def totals(report: Report, color: bool) -> Iterator[str]:
    total = report.summary
    problems = f"{count(total['errors'], 'error')}, {count(total['warnings'], 'warning')}"
    style = "red" if total["errors"] else "bold"
    yield paint(f"{count(total['findings'], 'record')}: {problems}.", style, color)
    if not report.receipts_checked:
        if report.base.config_ok:
            yield "Receipts were not checked: that is left to `kbgen verify`."
        else:
            yield "Receipts were not checked: fix kbgen.yml, then run `kbgen verify`."
        return
    verified = [check for check in report.checks if check.status == "verified"]
    weaker = sum(check.basis == "package" for check in verified)
    parts = [f"{len(verified):,} verified"]
    if weaker:
        versions = {check.package for check in verified if check.basis == "package"} - {None}
        which = f"package {versions.pop()}" if len(versions) == 1 else "a package"
        parts[0] += f" ({'each' if weaker == len(verified) else f'{weaker:,}'} matches {which}"
        parts[0] += ", not git)"
    if saved := sum(check.basis == "saved-page" for check in verified):
        parts[0] += f" ({saved:,} by a saved page)"
    parts += [f"{total['failed']:,} failed", f"{total['unchecked']:,} unchecked"]
    if total["listed"]:
        parts.append(f"{count(total['listed'], 'web page')} listed")
    checks = sum(total[status] for status in ("verified", "failed", "unchecked", "listed"))
    yield f"{count(checks, 'check')}: {', '.join(parts)}."
