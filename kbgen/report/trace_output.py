"""What `kbgen trace` prints."""

import json
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal

from typing_extensions import TypedDict

from kbgen.phrasing import count, series, shorten
from kbgen.pipeline.trace import Trace
from kbgen.records.dates import spell
from kbgen.releases import ranges
from kbgen.report.applies_output import heading
from kbgen.report.diff_lines import diff_lines
from kbgen.report.json_v1 import Diagnostic, diagnostic_entry
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import Report, TracedCommit

_NEAREST = 3
"""In each direction. A fix or a cause is usually among the nearest few."""
_ID_LENGTH = 12
_TITLES = {"later": "After the cited commit", "earlier": "Before it"}


class CommitRow(TypedDict):
    commit: str
    picks: list[str]
    subject: str
    date: str
    releases: list[str]
    diff: str
    command: str


class TraceRow(CommitRow):
    finding: str
    direction: Literal["earlier", "later"]


class UnreadRow(TypedDict):
    finding: str
    message: str


class TraceReport(TypedDict):
    """What `kbgen trace` prints with `--format json`."""

    format: Literal[1]
    trace: list[TraceRow]
    unread: list[UnreadRow]
    diagnostics: list[Diagnostic]


def as_json(report: Report, traces: Sequence[Trace]) -> str:
    document = TraceReport(format=1, trace=[], unread=[], diagnostics=[])
    for trace in traces:
        finding = trace.record.id
        for commit in trace.commits:
            row = commit_row(finding, commit)
            document["trace"].append({"finding": finding, "direction": commit.direction, **row})
        document["unread"] += [UnreadRow(finding=finding, message=why) for why in trace.unread]
    document["diagnostics"] = [diagnostic_entry(found) for found in report.diagnostics]
    return json.dumps(document) + "\n"


def as_text(report: Report, traces: Sequence[Trace], color: bool, verbose: bool) -> str:
    lines = [line for trace in traces for line in _finding(trace, color, verbose)]
    errors = [found for found in report.diagnostics if found.severity == "error"]
    lines += [diagnostic_text(found, color) for found in errors]
    total = sum(len(trace.commits) for trace in traces)
    lines.append(f"{count(total, 'commit')} for {count(len(traces), 'finding')}.")
    return "\n".join(lines) + "\n"


def commit_row(finding: str, commit: TracedCommit) -> CommitRow:
    return CommitRow(
        commit=commit.commit,
        picks=list(commit.picks),
        subject=commit.subject,
        date=commit.date.isoformat(),
        releases=[release.name for release in commit.releases],
        diff=commit.diff,
        command=cite_command(finding, commit),
    )


def cite_command(finding: str, commit: TracedCommit) -> str:
    flag = "--fixed" if commit.direction == "later" else "--introduced"
    return shlex.join(["kbgen", "cite", flag, commit.commit[:_ID_LENGTH], "--into", finding])


def commit_summary(commit: TracedCommit) -> str:
    """`cde1dda Fix the match (4 March 2025; first in 0.36.0)`."""
    facts = [spell(commit.date)]
    if commit.releases:
        facts.append(f"first in {series([ranges.label(each) for each in commit.releases])}")
    else:
        facts.append("in no release yet")
    if commit.picks:
        facts.append(f"picked as {series([pick[:7] for pick in commit.picks])}")
    return f"{commit.commit[:7]} {shorten(commit.subject, 80)} ({'; '.join(facts)})"


def _finding(trace: Trace, color: bool, verbose: bool) -> Iterator[str]:
    record = trace.record
    yield heading(record.id, record.meta.title, record.meta.severity, color)
    for why in trace.unread:
        yield one_line(f"  Not traced in full: {why}")
    if trace.followed:
        yield one_line(f"  Following {series(trace.followed)}.")
        for direction in _TITLES:
            yield from _direction(trace, direction, color, verbose)
    elif not trace.unread:
        yield "  It cites no lines or file to follow."
    yield ""


def _direction(trace: Trace, direction: str, color: bool, verbose: bool) -> Iterator[str]:
    commits = [commit for commit in trace.commits if commit.direction == direction]
    yield ""
    if not commits:
        yield f"  {_TITLES[direction]}: no commit changed it."
        return
    yield f"  {_TITLES[direction]}, nearest first:"
    shown = commits if verbose else commits[:_NEAREST]
    for commit in shown:
        yield "  " + paint(one_line(commit_summary(commit)), "bold", color)
        yield from diff_lines(commit.diff, color, verbose)
        question = "If this is the fix" if direction == "later" else "If it began here"
        yield one_line(f"    {question}: {cite_command(trace.record.id, commit)}")
    if len(commits) > len(shown):
        yield f"  … {count(len(commits) - len(shown), 'more commit')} (--verbose shows them)"
