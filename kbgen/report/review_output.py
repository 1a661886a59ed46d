"""What `kbgen review` prints."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal

from typing_extensions import TypedDict

from kbgen.checks.states.dispute_rules import review_command
from kbgen.evidence.git.worktree import prefix_of
from kbgen.phrasing import count
from kbgen.records.models import FindingSeverity
from kbgen.releases import ranges
from kbgen.report import github
from kbgen.report.annotations import Problem, problems
from kbgen.report.applies_output import heading, problem_lines, unread_lines
from kbgen.report.diff_lines import diff_lines
from kbgen.report.json_v1 import Diagnostic, diagnostic_entry
from kbgen.report.terminal import one_line
from kbgen.report.trace_output import CommitRow, cite_command, commit_row, commit_summary
from kbgen.results import Report, State, ToReview

_MOST_COMMITS = 5


class DifferenceRow(TypedDict):
    line: int
    subject: str
    message: str
    diff: str | None


class ReviewRow(TypedDict):
    finding: str
    file: str
    source: str | None
    severity: FindingSeverity | None
    release: str
    version: str
    state: State
    message: str
    since: str | None
    differences: list[DifferenceRow]
    commits: list[CommitRow]
    commands: list[str]


class ReviewReport(TypedDict):
    """What `kbgen review` prints with `--format json`."""

    format: Literal[1]
    review: list[ReviewRow]
    diagnostics: list[Diagnostic]


def as_text(report: Report, items: Sequence[ToReview], color: bool, verbose: bool) -> str:
    lines = [line for item in items for line in _item(item, color, verbose)]
    return "\n".join([*lines, *problem_lines(report, color), _total(report, items)]) + "\n"


def as_json(report: Report, items: Sequence[ToReview]) -> str:
    rows: list[ReviewRow] = [
        {
            "finding": item.record.id,
            "file": item.record.file,
            "source": item.record.source,
            "severity": item.record.meta.severity,
            "release": item.release.name,
            "version": item.release.version,
            "state": item.state,
            "message": item.message,
            "since": item.since.name if item.since else None,
            "differences": [
                {"line": d.line, "subject": d.subject, "message": d.message, "diff": d.diff}
                for d in item.differences
            ],
            "commits": [commit_row(item.record.id, commit) for commit in item.commits],
            "commands": [_command(item, "applies"), _command(item, item.if_clear)],
        }
        for item in items
    ]
    diagnostics = [diagnostic_entry(found) for found in report.diagnostics]
    return json.dumps(ReviewReport(format=1, review=rows, diagnostics=diagnostics)) + "\n"


def for_github(report: Report, items: Sequence[ToReview]) -> github.Output:
    prefix = prefix_of(report.base.root)
    found = [problem for problem in problems(report) if problem.severity == "error"]
    for item in items:
        line = item.differences[0].line if item.differences else 1
        differing = (f"{each.subject}: {each.message}" for each in item.differences[:5])
        commits = (f"changed by {commit_summary(each)}" for each in item.commits[:_MOST_COMMITS])
        message = "; ".join([_standing(item), *differing, *commits])
        hint = f"if it applies, run {_command(item, 'applies')}; "
        hint += f"if not, use --result {item.if_clear}"
        found.append(
            Problem("to-review", "warning", prefix + item.record.file, line, message, hint)
        )
    return github.output("kbgen review", found, [*unread_lines(report), _total(report, items)])


def _total(report: Report, items: Sequence[ToReview]) -> str:
    if items:
        return f"{count(len(items), 'finding')} to review."
    if any(source.unread for source in report.sources.values()):
        return "Nothing to review in the sources that could be read."
    findings = [result for result in report.results if result.record.meta.has_states]
    if not findings or not all(result.states for result in findings):
        return "Nothing to review."
    return "Nothing to review: every finding is settled in its source's newest release."


def _standing(item: ToReview) -> str:
    return f"{ranges.label(item.release)}: {ranges.WORDS[item.state]}: {item.message}"


def _command(item: ToReview, result: str) -> str:
    return review_command(item.record.id, ranges.label(item.release), result)


def _item(item: ToReview, color: bool, verbose: bool) -> Iterator[str]:
    record = item.record
    yield heading(record.id, record.meta.title, record.meta.severity, color)
    yield one_line(f"  {_standing(item)}")
    if item.differences:
        since = f"{ranges.label(item.since)}, where it applies" if item.since else "it was cited"
        yield one_line(f"  What changed since {since}:")
    for difference in item.differences:
        yield one_line(
            f"  {record.file}:{difference.line}: {difference.subject}: {difference.message}"
        )
        yield from diff_lines(difference.diff, color, verbose)
    shown = item.commits if verbose else item.commits[:_MOST_COMMITS]
    for commit in shown:
        yield one_line(f"  Changed by {commit_summary(commit)}")
        if commit.direction == "later":
            yield one_line(f"    If this is the fix: {cite_command(record.id, commit)}")
    if len(item.commits) > len(shown):
        yield f"  … {count(len(item.commits) - len(shown), 'more commit')} (--verbose shows them)"
    otherwise = "If it is fixed:" if item.if_clear == "fixed" else "If it doesn't: "
    yield one_line(f"  If it applies:  {_command(item, 'applies')}")
    yield one_line(f"  {otherwise} {_command(item, item.if_clear)}")
    yield ""
