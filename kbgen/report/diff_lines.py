"""A diff as the terminal shows it, under the line that introduces it."""

from collections.abc import Iterator

from kbgen.report.terminal import one_line, paint

_MOST_ROWS = 30
_WIDEST_ROW = 200
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def diff_lines(diff: str | None, color: bool, verbose: bool) -> Iterator[str]:
    rows = diff.split("\n") if diff else []
    shown = rows if verbose else rows[:_MOST_ROWS]
    for row in shown:
        text = one_line(row[:_WIDEST_ROW].expandtabs(4))
        yield "    | " + paint(text, _STYLES.get(row[:1], "dim"), color)
    if len(rows) > len(shown):
        yield f"    | … {len(rows) - len(shown)} more lines (--verbose shows them)"
