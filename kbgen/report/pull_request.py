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
_MOST_LINES = 24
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
    return "\n\n".join(["\n### What the changed records claim", *parts]) + "\n" if parts else ""


def _finding(result: RecordResult) -> Iterator[str]:
    record, meta = result.record, result.record.meta
    yield f"#### {as_text(meta.title or record.id)}"
    facts = (record.file, meta.status != "published" and meta.status, meta.half, meta.severity)
    yield "In " + as_text(" · ".join(fact for fact in facts if fact))
    if meta.consequence:
        yield f"**What to do:** {as_text(meta.consequence)}"
    if result.states:
        yield f"**Where it applies:** {as_text(ranges.describe(result.states))}"
    for check in result.checks:
        yield from _check(check)


def _check(check: Check) -> Iterator[str]:
    what = as_text(text.describe(check))
    receipt = check.citation.receipt if check.citation else None
    if check.citation and check.citation.link.source:
        what = f"[{what}]({quote(check.citation.link.permalink, ':/?=#%', errors='replace')})"
    yield f"**{check.status.capitalize()}:** {what}: {as_text(check.message)}"
    if note := receipt.note if receipt else check.search and check.search.search.note:
        yield f"> The author's note: {as_text(note)}"
    if check.excerpt:
        yield _excerpt(check.excerpt)


def _excerpt(excerpt: Excerpt) -> str:
    """A fenced block. `>` marks the quoted lines, which a long excerpt keeps in view."""
    ends = [excerpt.text.count("\n", 0, at) for at in excerpt.quote or ()]
    quoted = range(ends[0], ends[1] + 1) if ends else range(0)
    last_start = max(len(excerpt.lines) - _MOST_LINES, 0)
    first = min(max(quoted.start - _MOST_LINES // 3, 0), last_start)
    shown = range(first, min(first + _MOST_LINES, len(excerpt.lines)))
    width = len(str(excerpt.start + shown.stop - 1))
    rows = [f"… {count(first, 'line')} above"] if first else []
    for index in shown:
        line = excerpt.lines[index]
        number = (
            f"{excerpt.start + index:{width}} " if excerpt.kind in ("lines", "changelog") else ""
        )
        cut = line[:_LINE_CHARS] + "…" * (len(line) > _LINE_CHARS)
        rows.append(one_line(f"{'>' if index in quoted else ' '} {number}{cut}"))
    if below := len(excerpt.lines) - shown.stop:
        rows.append(f"… {count(below, 'line')} below")
    body = "\n".join(rows)
    fence = "`" * (1 + max(map(len, re.findall("`+", body + "\n``"))))
    return f"{fence}text\n{body}\n{fence}"
