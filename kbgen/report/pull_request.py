"""For a pull request's reviewer: each changed finding's claim, beside the lines that it cites."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from kbgen.phrasing import count
from kbgen.releases import ranges
from kbgen.report import text
from kbgen.report.github import as_text
from kbgen.report.terminal import one_line
from kbgen.results import Check, Excerpt, RecordResult, Report

# With the table of problems, this stays well under GitHub's 1 MiB.
_MOST_BYTES = 400_000
# An excerpt fits on a reviewer's screen. Its link leads to the rest.
_MOST_LINES = 24
_LINES_ABOVE_QUOTE = 8
_LINE_CHARS = 200


def render(report: Report) -> str:
    """Markdown for the step's summary."""
    parts: list[str] = []
    size = 0
    for index, result in enumerate(report.results):
        part = "\n\n".join(_finding(result))
        size += len(part.encode())
        if size > _MOST_BYTES:
            parts.append(f"… and {count(len(report.results) - index, 'more record')}.")
            break
        parts.append(part)
    if not parts:
        return ""
    return "\n\n".join(["\n### What the changed records claim", *parts]) + "\n"


def _finding(result: RecordResult) -> Iterator[str]:
    record, meta = result.record, result.record.meta
    yield f"#### {as_text(meta.title or record.id)}"
    facts: list[str | None] = [record.file]
    if meta.status != "published":
        facts.append(meta.status)
    facts += [meta.half, meta.severity]
    yield "In " + as_text(" · ".join(filter(None, facts)))
    if meta.consequence:
        yield f"**What to do:** {as_text(meta.consequence)}"
    if result.states:
        yield f"**Where it applies:** {as_text(ranges.describe(result.states))}"
    for check in result.checks:
        yield from _check(check)


def _check(check: Check) -> Iterator[str]:
    what = as_text(text.describe(check))
    if check.citation and check.citation.link.source:
        address = quote(check.citation.link.permalink, safe=":/?=#%", errors="replace")
        what = f"[{what}]({address})"
    yield f"**{check.status.capitalize()}:** {what}: {as_text(check.message)}"
    if note := _note_of(check):
        yield f"> The author's note: {as_text(note)}"
    if check.excerpt:
        yield _excerpt(check.excerpt)


def _note_of(check: Check) -> str | None:
    if check.citation:
        return check.citation.receipt.note
    if check.search:
        return check.search.search.note
    return None


def _excerpt(excerpt: Excerpt) -> str:
    """A fenced block. `>` marks the quoted lines, which a long excerpt keeps in view."""
    quoted = _quoted_rows(excerpt)
    shown = _rows_to_show(len(excerpt.lines), quoted)
    number_width = len(str(excerpt.start + shown.stop - 1))
    rows = []
    if shown.start:
        rows.append(f"… {count(shown.start, 'line')} above")
    for index in shown:
        line = excerpt.lines[index]
        if len(line) > _LINE_CHARS:
            line = line[:_LINE_CHARS] + "…"
        if excerpt.kind in ("lines", "changelog"):
            line = f"{excerpt.start + index:{number_width}} {line}"
        mark = ">" if index in quoted else " "
        rows.append(one_line(f"{mark} {line}"))
    if below := len(excerpt.lines) - shown.stop:
        rows.append(f"… {count(below, 'line')} below")
    return _fenced("\n".join(rows))


def _quoted_rows(excerpt: Excerpt) -> range:
    if not excerpt.quote:
        return range(0)
    start, end = excerpt.quote
    return range(excerpt.text.count("\n", 0, start), excerpt.text.count("\n", 0, end) + 1)


def _rows_to_show(row_count: int, quoted: range) -> range:
    first = min(quoted.start - _LINES_ABOVE_QUOTE, row_count - _MOST_LINES)
    first = max(first, 0)
    return range(first, min(first + _MOST_LINES, row_count))


def _fenced(body: str) -> str:
    """The fence is longer than any run of backticks in the body, so the body can't close it."""
    longest_run = max(map(len, re.findall("`+", body)), default=0)
    fence = "`" * max(longest_run + 1, len("```"))
    return f"{fence}text\n{body}\n{fence}"
