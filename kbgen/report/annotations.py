"""What a CI system is told of: diagnostics and unchecked checks, as one kind of value."""

from collections.abc import Iterator
from typing import NamedTuple

from kbgen.evidence.git.worktree import prefix_of
from kbgen.records.diagnostics import Rule, Severity
from kbgen.report.text import describe
from kbgen.results import Report

UNCHECKED = "unchecked"
DRIFT_RULES = {
    "drift-changed": Rule("warning", "Cited lines or a search's result differ in another release."),
    "drift-gone": Rule("warning", "Cited lines are not in another release."),
    "drift-ambiguous": Rule("warning", "Cited lines can't be told from copies in another release."),
    "drift-unchecked": Rule("note", "Cited lines could not be followed to another release."),
}
_ORDER = {"error": 0, "warning": 1, "note": 2}


class Problem(NamedTuple):
    rule: str
    severity: Severity
    path: str
    """From the top of the git repository that the base is in."""
    line: int
    message: str
    hint: str | None = None
    ignored: str | None = None


def problems(report: Report) -> list[Problem]:
    """The gravest first, since CI systems show only so many."""
    prefix = prefix_of(report.base.root)
    found = [
        Problem(d.rule, d.severity, prefix + d.file, d.line, d.message, d.hint, d.ignored)
        for d in report.diagnostics
    ]
    found += _drifted(report, prefix)
    # Unchecked fails a run and a warning doesn't, so it goes before them.
    return sorted([*_unchecked(report, prefix), *found], key=lambda p: _ORDER[p.severity])


def _unchecked(report: Report, prefix: str) -> Iterator[Problem]:
    for result in report.results:
        path = prefix + result.record.file
        for check in result.checks:
            if check.status == "unchecked":
                message = f"{describe(check)}: {check.message}"
                yield Problem(UNCHECKED, "warning", path, check.line, message, check.hint)


def _drifted(report: Report, prefix: str) -> Iterator[Problem]:
    # A build's drift is for its pages: only `kbgen drift`, which has no checks, reports it.
    for result in report.results:
        path = prefix + result.record.file
        for drift in result.drift if not result.checks else ():
            if rule := DRIFT_RULES.get(name := f"drift-{drift.state}"):
                message = f"{drift.state} in {drift.to}: {drift.message}"
                yield Problem(name, rule.severity, path, drift.line, message, drift.permalink)
