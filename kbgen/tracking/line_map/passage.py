"""Cited lines between two versions of their file, and whether a place has their neighbours."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbgen.evidence.blob_text import BlobText, needle_of

CONTEXT_LINES = 40
"""How many lines on each side may tell one copy of a text from another."""
ANCHOR_WEIGHT = 100
"""A neighbour that stands only once in its file outweighs any number of common ones."""
_FEWEST_DISTINCTIVE_LINES = 3
"""One or two lines are often written twice by chance."""
_LONG_TEXT_LETTERS = 40
"""So many letters and digits are not written twice in one file by chance."""
_NEARBY_LINES = 4
_NEAREST_LINES = 2

_LETTER = re.compile(rb"[0-9A-Za-z\x80-\xff]")


class LineMatch(NamedTuple):
    state: Literal["same", "changed", "deleted", "ambiguous"]
    start: int = 0
    end: int = 0
    candidates: tuple[int, ...] = ()
    """First lines of the places that hold the same text. For `deleted`, they are older copies."""
    mostly_kept: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """Lines `start` to `end` of `old`, which are looked for in `new`."""

    old: BlobText
    new: BlobText
    start: int
    end: int

    @property
    def lines(self) -> list[bytes]:
        return self.old.cut(self.start, self.end)

    @property
    def length(self) -> int:
        return self.end - self.start + 1

    @property
    def is_unique(self) -> bool:
        return len(self.old.occurrences(needle_of(self.lines))) == 1

    def found_at(self, line: int) -> LineMatch:
        return LineMatch("same", line, line + self.length - 1)

    def is_anchored_at(self, line: int) -> bool:
        """Whether that place has the lines' own neighbours, or they need none to be told apart."""
        if is_distinctive(self.lines) and self.is_unique:
            return True
        return self.agreement(self.start, line) >= ANCHOR_WEIGHT

    def has_its_neighbours_at(self, line: int) -> bool:
        """A looser `is_anchored_at`, for where a diff has put them: nearby lines may be edited."""
        if self.is_anchored_at(line):
            return True
        letters = _LETTER.findall(b"".join(self.lines))
        if len(letters) >= _LONG_TEXT_LETTERS and self.is_unique:
            return True
        above = _above(self.old, self.start), _above(self.new, line)
        below = _below(self.old, self.end), _below(self.new, line + self.length - 1)
        if above[0] == above[1] and below[0] == below[1]:
            return True
        for before, now in (above, below):
            for neighbour in before[:_NEAREST_LINES]:
                if self.old.counts[neighbour] == 1 and neighbour in now:
                    return True
        return False

    def agreement(self, old_start: int, new_start: int) -> int:
        """The weight of the equal lines next to two places, up to the first that differs."""
        above = self._agreement_along(old_start - 1, new_start - 1, step=-1)
        below = self._agreement_along(old_start + self.length, new_start + self.length, step=1)
        return above + below

    def _agreement_along(self, old_line: int, new_line: int, step: int) -> int:
        old_lines, new_lines = self.old.lines, self.new.lines
        weight = 0
        for _ in range(CONTEXT_LINES):
            is_in_old = 1 <= old_line <= len(old_lines)
            is_in_new = 1 <= new_line <= len(new_lines)
            if not is_in_old and not is_in_new:
                # The edge of the file is a neighbour too.
                return weight + 1
            if not (is_in_old and is_in_new) or old_lines[old_line - 1] != new_lines[new_line - 1]:
                break
            text = old_lines[old_line - 1]
            if has_words(text):
                weight += ANCHOR_WEIGHT if self.old.counts[text] == 1 else 1
            old_line += step
            new_line += step
        return weight


def has_words(line: bytes) -> bool:
    """False for a blank line or a lone brace."""
    return _LETTER.search(line) is not None


def is_distinctive(lines: list[bytes]) -> bool:
    """Whether there is enough of a text that it is unlikely to be written twice by chance."""
    return sum(map(has_words, lines)) >= _FEWEST_DISTINCTIVE_LINES


def _above(text: BlobText, line: int) -> list[bytes]:
    """The next few lines with words in them, the nearest first."""
    lines = reversed(text.cut(max(line - CONTEXT_LINES, 1), line - 1))
    return list(filter(has_words, lines))[:_NEARBY_LINES]


def _below(text: BlobText, line: int) -> list[bytes]:
    return list(filter(has_words, text.cut(line + 1, line + CONTEXT_LINES)))[:_NEARBY_LINES]
