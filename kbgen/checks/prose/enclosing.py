"""The lines that open the blocks around some lines, such as their function's and their class's."""

from collections.abc import Iterable, Sequence

_CLOSING = (")", "]", "{")
"""A line that starts so only ends a signature, whose name is further up."""
_CONTEXT_LINES = 3
"""A forge shows this many unchanged lines beside an edit, so a reader sees them in the diff."""


def lines_around(lines: Sequence[str], edited: Sequence[int]) -> list[str]:
    """What a reader of a diff takes an edit to be about: its neighbours and its blocks."""
    near: set[int] = set()
    for position in edited:
        near.update(range(position - _CONTEXT_LINES, position + _CONTEXT_LINES + 1))
    neighbours = [line for position, line in enumerate(lines) if position in near]
    return [*neighbours, *enclosing_lines(lines, edited)]


def enclosing_lines(lines: Sequence[str], inner: Iterable[int]) -> list[str]:
    """Going by indentation, so that it works for settings and unparsed languages too.

    `inner` are positions in `lines`.
    """
    wanted = set(inner)
    open_blocks: list[tuple[int, int]] = []
    found: set[int] = set()
    for position in range(max(wanted, default=-1) + 1):
        words = lines[position].lstrip()
        if words and not words.startswith(_CLOSING):
            depth = len(lines[position]) - len(words)
            while open_blocks and open_blocks[-1][0] >= depth:
                open_blocks.pop()
            open_blocks.append((depth, position))
        if position in wanted:
            found.update(opening for _, opening in open_blocks)
    return [lines[position] for position in sorted(found)]
