"""A diff, as a function from old line numbers to new ones."""

import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Hunk(NamedTuple):
    """With a count of 0, the start is the line that follows the edit."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int

    @property
    def old_end(self) -> int:
        return self.old_start + self.old_count - 1

    @property
    def new_end(self) -> int:
        return self.new_start + self.new_count - 1


_NO_EDIT = Hunk(1, 0, 1, 0)


class DiffMap:
    def __init__(self, hunks: Iterable[Sequence[int]]) -> None:
        self._hunks = [Hunk(*hunk) for hunk in hunks]
        self._starts = [hunk.old_start for hunk in self._hunks]

    def to(self, line: int) -> int | None:
        """None for a line that the diff removes."""
        hunk = self.hunk_before(line)
        if line <= hunk.old_end:
            return None
        return hunk.new_end + (line - hunk.old_end)

    def hunk_before(self, line: int) -> Hunk:
        """The last hunk that starts at or before an old line."""
        following = bisect.bisect_right(self._starts, line)
        return self._hunks[following - 1] if following else _NO_EDIT

    def reversed(self) -> "DiffMap":
        return DiffMap(
            (hunk.new_start, hunk.new_count, hunk.old_start, hunk.old_count) for hunk in self._hunks
        )

    def whole(self, start: int, length: int, among: set[int]) -> int | None:
        """Where a range starts now, if it came through in one piece at one of these lines."""
        first = self.to(start)
        if first in among and self.to(start + length - 1) == first + length - 1:
            return first
        return None
