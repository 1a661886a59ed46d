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
    # Unchecked fails a run and a warning doesn't, so it goes before them.
    found = [*_unchecked(report, prefix), *_diagnosed(report, prefix), *_drifted(report, prefix)]
    return sorted(found, key=lambda problem: _ORDER[problem.severity])


def _diagnosed(report: Report, prefix: str) -> Iterator[Problem]:
    for found in report.diagnostics:
        path = prefix + found.file
        yield Problem(
            found.rule, found.severity, path, found.line, found.message, found.hint, found.ignored
        )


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
        if result.checks:
            continue
        path = prefix + result.record.file
        for drift in result.drift:
            name = f"drift-{drift.state}"
            if rule := DRIFT_RULES.get(name):
                message = f"{drift.state} in {drift.to}: {drift.message}"
                yield Problem(name, rule.severity, path, drift.line, message, drift.permalink)
