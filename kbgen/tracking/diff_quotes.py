"""Finding a quote in the lines that a commit adds or removes."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from kbgen import limits
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store, TooLargeError
from kbgen.evidence.unavailable import UnavailableError
from kbgen.results import Excerpt
from kbgen.tracking.quotes import Span, cuts_a_word, find_quote, places_of_quote, undecodable

Side = Literal["+", "-", " "]

MOST_FILES = 2000
_CONTEXT = 3
_MOST_AROUND = 12
"""Rows of a long hunk that are shown on each side of the quote."""


class DiffMatch(NamedTuple):
    side: Side
    """A space: the quote is in a changed file, in lines that stay as they were."""
    excerpt: Excerpt


class DiffRow(NamedTuple):
    side: Side
    old: int
    new: int
    """Its line in each file; in the one that lacks it, the next line."""
    text: str


def find_in_diff(store: Store, old: str, new: str, quote: str) -> DiffMatch | None:
    """The best place between two trees: whole words first, and added lines before removed ones.

    Raises UnavailableError if the quote may be in a file that can't be read.
    """
    changes = diffs.changes(store, old, new)
    if len(changes) > MOST_FILES:
        reason = f"the commit changes more than {MOST_FILES:,} files"
        raise UnavailableError(reason, "cite the lines in the file")
    store.require(blob for change in changes for blob in (change.old, change.new) if blob)
    unread: UnavailableError | None = None

    def has_quote(blob: str | None) -> bool:
        nonlocal unread
        try:
            text = _text(store, blob)
        except TooLargeError as fault:
            unread = fault
            return False
        unread = undecodable(quote, text) or unread
        return find_quote(quote, text) is not None

    odd = next((change for change in changes if not (change.old or change.new)), None)
    if odd and re.fullmatch(r"\s*(?:Subproject commit )?\S+\s*", quote):
        reason = f"the quote may be in {odd.path}, a symbolic link or submodule, which isn't read"
        unread = UnavailableError(reason, "quote the message, or lines of a file")
    having = [change for change in changes if has_quote(change.new) or has_quote(change.old)]
    if not all(change.old and change.new for change in having):
        having = _with_renames(having, changes, diffs.renames(store, old, new, changes))
    matches = [match for change in having for match in _matches(store, change, quote)]
    best = min(matches, key=_rank, default=None)
    if unread and (not best or best.side == " "):
        raise unread
    return best


def _rank(match: DiffMatch) -> tuple[bool, bool, bool]:
    assert match.excerpt.quote
    partial = cuts_a_word(match.excerpt.text, match.excerpt.quote)
    return match.side == " ", partial, match.side == "-"


def _text(store: Store, blob: str | None) -> str:
    text = store.text(blob) if blob else None
    return decode(b"\n".join(text.lines)) if text and not text.not_text else ""


def _with_renames(
    some: Sequence[diffs.Change], changes: Sequence[diffs.Change], renames: dict[str, str]
) -> list[diffs.Change]:
    """A file that only moved adds no line."""
    by_path = {change.path: change for change in changes}
    joined = {}
    for before, after in renames.items():
        if before in by_path and after in by_path:
            change = diffs.Change(after, by_path[before].old, by_path[after].new)
            joined[before] = joined[after] = change
    return list(dict.fromkeys(joined.get(change.path, change) for change in some))


def _matches(store: Store, change: diffs.Change, quote: str) -> Iterator[DiffMatch]:
    """The first place of each rank in one file."""
    rows = diff_rows(store, change)
    for side, other in (("+", "-"), ("-", "+")):
        indexes = [index for index, row in enumerate(rows) if row.side != other]
        text = "\n".join(rows[index].text for index in indexes)
        seen = set()
        for (start, end), (first, last) in places_of_quote(quote, text):
            quoted = [rows[index] for index in indexes[first - 1 : last]]
            signs = (row.side for row in quoted if row.side == side and row.text.strip())
            changed: Side = next(signs, " ")
            if (rank := (changed, cuts_a_word(text, (start, end)))) not in seen:
                seen.add(rank)
                columns = (start - text.rfind("\n", 0, start), end - text.rfind("\n", 0, end))
                span = (indexes[first - 1], indexes[last - 1])
                yield DiffMatch(changed, _hunk(change.path, rows, span, columns))


def diff_rows(store: Store, change: diffs.Change) -> list[DiffRow]:
    """The whole file as a unified diff."""
    before, after = (
        text.split("\n") if (text := _text(store, blob)) else []
        for blob in (change.old, change.new)
    )
    edits = [[1, len(before), 1, len(after)]]
    if change.old and change.new and before and after:
        edits = diffs.hunks(store, change.old, change.new)
    rows: list[DiffRow] = []
    old = new = 1
    for start, removed, _, added in [*edits, [len(before) + 1, 0, 0, 0]]:
        kept = before[old - 1 : start - 1]
        rows += (DiffRow(" ", old + n, new + n, text) for n, text in enumerate(kept))
        old, new = old + len(kept), new + len(kept)
        gone, come = before[old - 1 : old - 1 + removed], after[new - 1 : new - 1 + added]
        rows += (DiffRow("-", old + n, new, text) for n, text in enumerate(gone))
        rows += (DiffRow("+", old + removed, new + n, text) for n, text in enumerate(come))
        old, new = old + removed, new + added
    return rows


def _hunk(path: str, rows: Sequence[DiffRow], quoted: Span, columns: Span) -> Excerpt:
    """`quoted` are the quote's first and last row, and `columns` count the row's sign."""

    def reach(index: int, step: int) -> int:
        unchanged = 0
        for _ in range(_MOST_AROUND):
            if unchanged == _CONTEXT or not 0 <= index + step < len(rows):
                break
            index += step
            unchanged = unchanged + 1 if rows[index].side == " " else 0
        return index

    top, bottom = reach(quoted[0], -1), reach(quoted[1], 1)
    shown = rows[top : bottom + 1]
    if max(len(row.text) for row in shown) > limits.LINE_BYTES:
        reason = f"a line near the quote is longer than {limits.LINE_BYTES // limits.MIB} MiB"
        raise UnavailableError(reason, "quote the source that this file was generated from")
    old, new = (sum(row.side != other for row in shown) for other in "+-")
    header = f"@@ -{shown[0].old - (not old)},{old} +{shown[0].new - (not new)},{new} @@"
    lines = (header, *(row.side + row.text for row in shown))
    start, end = (
        sum(len(line) + 1 for line in lines[: index - top + 1]) + column
        for index, column in zip(quoted, columns, strict=True)
    )
    return Excerpt(shown[0].new, lines, (start, end), "diff", path)
