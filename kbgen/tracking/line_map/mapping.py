"""Following a passage into another version of its file."""

from collections.abc import Callable

from kbgen.evidence.blob_text import needle_of
from kbgen.tracking.line_map.diff_map import DiffMap
from kbgen.tracking.line_map.edited import edited, successor
from kbgen.tracking.line_map.passage import LineMatch, Passage, is_distinctive
from kbgen.tracking.line_map.repeated import choose_copy

_REWRITE_LINES = 8
"""A hunk that grows or shrinks by this much is a rewrite, whose lines don't pair up."""


def map_lines(passage: Passage, make_diff: Callable[[], DiffMap]) -> LineMatch:
    """`make_diff` runs git, so it is called only if the text alone doesn't tell."""
    old, new = passage.old, passage.new
    if old.oid == new.oid:
        return passage.found_at(passage.start)
    needle = needle_of(passage.lines)
    copies = new.occurrences(needle)
    twins = [line for line in old.occurrences(needle) if line != passage.start]
    if len(copies) == 1 and not twins and passage.is_anchored_at(copies[0]):
        return passage.found_at(copies[0])
    if old.lines == new.lines:
        return passage.found_at(passage.start)

    diff = make_diff()
    if copies and not twins and not is_distinctive(passage.lines):
        # Another line that was edited into the same words is not this one, wherever it stands.
        kept, back = diff.to(passage.start), diff.reversed()
        copies = [line for line in copies if line == kept or not _was_another(passage, back, line)]
    if not copies:
        return edited(passage, diff)
    return choose_copy(passage, diff, copies, twins)


def _was_another(passage: Passage, back: DiffMap, line: int) -> bool:
    """Whether the diff shows a new line to be an edit of an old one outside the passage."""
    if back.to(line) is not None:
        return False
    # In the reversed diff, a hunk's "new" side is the old file.
    hunk = back.hunk_before(line)
    if hunk.new_start <= passage.end and passage.start <= hunk.new_end:
        return False
    if abs(hunk.old_count - hunk.new_count) >= _REWRITE_LINES:
        return False
    return successor(passage.new, passage.old, hunk, line) is not None
