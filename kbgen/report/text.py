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
_RULES_THAT_EXPLAIN_UNCHECKED = ("receipt-unpinned", "commit-unreachable")
_MOST_REPEATS = 3
"""Past this many, problems with the same words are shown once."""
_PROBLEMS_ON_A_SCREEN = 20
_SHOWN_FOR_A_RULE = 4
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
        said = one_line(self.subject + self.message)
        if repeats:
            said += paint(repeats, "bold", color)
        return "\n  ".join([f"{place} {label}: {said}", *map(one_line, self.advice)])


def render(report: Report, color: bool = False, verbose: bool = False) -> str:
    """Each problem at its file and line, with errors last; then the totals.

    `verbose` lists every check, and folds no repeats.
    """
    entries = [*map(_of_diagnostic, report.diagnostics), *_of_checks(report, verbose)]
    entries.sort(key=_reading_order)
    errors = [entry for entry in entries if entry.status == "error"]
    others = [entry for entry in entries if entry.status != "error"]
    if verbose:
        lines = [entry.text(color) for entry in others]
    else:
        lines = _folded(others, color)
    for entry in errors:
        lines.append(entry.text(color))
    if lines:
        lines.append("")
    return "\n".join([*lines, *totals(report, color)]) + "\n"


def _reading_order(entry: _Entry) -> tuple[bool, str, int]:
    """The settings first, then each record from its top."""
    return entry.file != CONFIG_NAME, entry.file, entry.line


def _folded(entries: list[_Entry], color: bool) -> list[str]:
    """About a screen of lines, and a count of what they leave out."""
    groups = _group_repeats(entries)
    overflows = len(groups) > _PROBLEMS_ON_A_SCREEN
    shown: list[list[_Entry]] = []
    hidden: dict[str, list[_Entry]] = defaultdict(list)
    groups_by_label: Counter[str] = Counter()
    for group in sorted(groups, key=len, reverse=True):
        label = group[0].label
        groups_by_label[label] += 1
        if overflows and groups_by_label[label] > _SHOWN_FOR_A_RULE:
            hidden[label] += group
        else:
            shown.append(group)
    shown.sort(key=lambda group: _reading_order(group[0]))

    lines = []
    for group in shown:
        repeats = ""
        if len(group) > 1:
            repeats = f" ({len(group):,} times, {_in_files(group)})"
        lines.append(group[0].text(color, repeats))
    for label, rest in hidden.items():
        lines.append(f"… and {len(rest):,} more {label}, {_in_files(rest)}")
    if len(shown) < len(entries):
        lines.append(paint(f"--verbose lists all {len(entries):,}.", "dim", color))
    return lines


def _group_repeats(entries: list[_Entry]) -> list[list[_Entry]]:
    """One group for a problem that is often repeated, and one for each other entry."""
    by_wording: dict[tuple[str, str], list[_Entry]] = defaultdict(list)
    for entry in entries:
        by_wording[entry.label, entry.message].append(entry)
    groups = []
    for same in by_wording.values():
        if len(same) > _MOST_REPEATS:
            groups.append(same)
        else:
            for entry in same:
                groups.append([entry])
    return groups


def _in_files(entries: list[_Entry]) -> str:
    return f"in {count(len({entry.file for entry in entries}), 'file')}"


def _of_diagnostic(found: Diagnostic) -> _Entry:
    label = f"{found.severity}[{found.rule}]"
    what_to_do = advice(found.hint, found.ignored)
    return _Entry(found.file, found.line, found.severity, label, "", found.message, what_to_do)


def _of_checks(report: Report, verbose: bool) -> Iterator[_Entry]:
    """The checks that no diagnostic reports. A failed check always has one."""
    explained = set()
    for found in report.diagnostics:
        if found.rule in _RULES_THAT_EXPLAIN_UNCHECKED:
            explained.add((found.file, found.line))
    for result in report.results:
        file = result.record.file
        for check in result.checks:
            status, line = check.status, check.line
            if status == "unchecked":
                is_shown = (file, line) not in explained
            else:
                is_shown = verbose and status != "failed"
            if is_shown:
                subject = f"{describe(check)}: "
                yield _Entry(file, line, status, status, subject, check.message, advice(check.hint))


def diagnostic_text(found: Diagnostic, color: bool = False) -> str:
    return _of_diagnostic(found).text(color)


def advice(hint: str | None, ignored: str | None = None) -> list[str]:
    """The line that follows a problem, if it has one."""
    if ignored:
        return [f"ignored: {ignored}"]
    if hint:
        return [f"hint: {hint}"]
    return []


def describe(check: Check) -> str:
    """What a check is about, in a few words."""
    if check.kind == "search":
        return f'search for "{shorten(check.target, 60)}"'
    if check.citation:
        return check.citation.link.label
    return f"{check.kind} {check.target}"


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
    parts = [
        _verified_total(report),
        f"{total['failed']:,} failed",
        f"{total['unchecked']:,} unchecked",
    ]
    if total["listed"]:
        parts.append(f"{count(total['listed'], 'web page')} listed")
    checks = total["verified"] + total["failed"] + total["unchecked"] + total["listed"]
    yield f"{count(checks, 'check')}: {', '.join(parts)}."


def _verified_total(report: Report) -> str:
    """How many checks were verified, and how many of those rest on something weaker than git."""
    by_basis: Counter[str | None] = Counter()
    package_versions = set()
    for check in report.checks:
        if check.status == "verified":
            by_basis[check.basis] += 1
            if check.basis == "package" and check.package:
                package_versions.add(check.package)

    words = f"{by_basis.total():,} verified"
    if by_basis["package"]:
        how_many = f"{by_basis['package']:,}"
        if by_basis["package"] == by_basis.total():
            how_many = "each"
        package = "a package"
        if len(package_versions) == 1:
            package = f"package {package_versions.pop()}"
        words += f" ({how_many} matches {package}, not git)"
    if by_basis["saved-page"]:
        words += f" ({by_basis['saved-page']:,} by a saved page)"
    return words
