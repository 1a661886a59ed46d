"""Results for GitHub Actions: annotations on the records' lines, and a step's summary."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.phrasing import count, shorten
from kbgen.report import text
from kbgen.report.annotations import UNCHECKED, Problem, problems
from kbgen.report.terminal import one_line
from kbgen.results import Report

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
# GitHub drops a step's whole summary past 1 MiB, and other commands may share the step.
_SUMMARY_BYTES = 300_000
_CELL_CHARS = 500
"""So that one long message can't crowd the others out of the summary."""
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#@!]|:(?=//|\w+:)|(?<=www)\.")


class Output(NamedTuple):
    log: str
    summary: str
    """Markdown for the file that GITHUB_STEP_SUMMARY names."""


def render(report: Report) -> Output:
    title = "kbgen verify" if report.receipts_checked else "kbgen validate"
    return output(title, problems(report), list(text.totals(report, color=False)))


def render_drift(report: Report) -> Output:
    """Whatever is no longer as cited. Lines that only moved are counted."""
    states = Counter(drift.state for drift in report.drift)
    total = "Nothing to compare."
    if states:
        tally = ", ".join(f"{number:,} {state}" for state, number in states.most_common())
        total = f"{count(states.total(), 'comparison')}: {tally}."
    return output("kbgen drift", problems(report), [total])


def output(title: str, found: list[Problem], closing: list[str]) -> Output:
    log = [*map(_annotation, found), *map(one_line, closing)]
    summary = [f"### {title}", ""]
    for line in closing:
        summary.append(f"{as_text(line)}\n")
    summary += _table(found)
    return Output("\n".join(log) + "\n", "\n".join(summary) + "\n")


def _annotation(problem: Problem) -> str:
    lines = _said(problem)
    place = ""
    if problem.path:
        # The log shows an annotation's message alone, so the message ends with its place.
        lines.append(f"at {problem.path}:{problem.line}")
        file = _escaped(one_line(problem.path), also=":,")
        place = f"file={file},line={problem.line},"
    message = _escaped("\n".join(map(one_line, lines)))
    return f"::{_COMMANDS[problem.severity]} {place}title={problem.rule}::{message}"


def _said(problem: Problem) -> list[str]:
    return [problem.message, *text.advice(problem.hint, problem.ignored)]


def _escaped(text: str, also: str = "") -> str:
    """Percent-encode what would end a workflow command, and the characters in `also`."""
    return re.sub(f"[%\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)


def _table(found: list[Problem]) -> Iterator[str]:
    if found:
        yield "| Where | What | |\n|---|---|---|"
    size = 0
    for index, problem in enumerate(found):
        row = _row(problem)
        size += len(row.encode())
        if size > _SUMMARY_BYTES:
            yield f"\n… and {len(found) - index:,} more, which the step's log lists."
            return
        yield row


def _row(problem: Problem) -> str:
    place = ""
    if problem.path:
        place = as_text(f"{problem.path}:{problem.line}")
    what = f"{problem.severity}: {problem.rule}"
    if problem.rule == UNCHECKED:
        what = UNCHECKED
    said = "<br>".join(map(as_text, _said(problem)))
    return f"| {place} | {what} | {said} |"


def as_text(text: str) -> str:
    """Markdown that shows `text`, and is no link, image, tag or end of a cell."""
    return _MARKUP.sub(r"\\\g<0>", one_line(shorten(text, _CELL_CHARS)))
