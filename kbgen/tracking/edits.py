"""One edit that a commit makes, and what another version of the file has in its place."""

import re
from collections.abc import Iterable, Set
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, takewhile
from typing import Literal, NamedTuple

from kbgen.tracking.line_search import TELLING
from kbgen.tracking.plain_code import (
    CONTEXT_LINES,
    DEFINITION,
    END,
    START,
    PlainCode,
    UniquePassage,
    without_layout,
    words_of,
)
from kbgen.tracking.raised_versions import falls_short

EditState = Literal[
    "made",  # The new code is there.
    "unmade",  # The old code is there, as the edit found it.
    "missing",  # Nearly the old code is there, with nothing added and no trace of the new.
    "doubtful",  # The old code is there beside something else, which may or may not do as the new.
    "rewritten",  # Its place has other code: a reworking of the new, or at least not the old.
    "not-found",  # Neither the old code, nor the new, nor its place is there.
]

_SHORTEST_LINE = 6
"""A shorter new line, such as `else:`, is new to its file only by chance."""
_LINES_THAT_VOUCH = 3
"""This many new lines are known for what they are, whatever their neighbours."""
_NEARLY_ALL = 0.8
"""The share of those lines that must be there. A backport often adapts one line in five."""
TRACE = 1 / 3
"""The share of an edit's own words that is left when its names have been changed."""
_HALF = 0.5
_NEARBY_LINES = 6
"""How far a check is commonly moved from the line that needs it."""
_GROWTH_LINES = 24
"""If more lines than this have come between an edit's neighbours, it is no longer one place."""
KEYWORDS = frozenset(
    b"if else not and or in is for return raise throw new let const var self this None null nil "
    b"true false True False".split()
)
"""Words that any code has, and that are therefore no trace of an edit."""
_CONSTANT = re.compile(rb"(?:(?:export|const|let|var|static|pub) +)*(\w+) *[:=]")
_STARTS_A_STATEMENT = re.compile(rb"\s*\w")
"""Unlike a decorator or a closing bracket."""


class EditPlace(NamedTuple):
    """What stands between the nearest neighbours of an edit that another version still has."""

    lines: list[bytes]
    old_lines: list[bytes]
    """What stood between the same two neighbours before the edit."""
    new_lines: list[bytes]
    """And after it."""
    neighbours: list[bytes]
    above: list[bytes]
    """A few lines before it, nearest first, as far as the start of its function."""


class CodeEdit:
    """One run of changed lines, like a hunk of a diff."""

    def __init__(self, old: PlainCode, new: PlainCode, old_part: slice, new_part: slice) -> None:
        self._old, self._new = old, new
        self._old_part, self._new_part = old_part, new_part
        self.removed = old.lines[old_part]
        self.added = new.lines[new_part]
        self.removed_plain = set(old.plain_lines[old_part]) - {b""}
        self.added_plain = set(new.plain_lines[new_part]) - {b""}
        self.is_helper = False
        """It only defines what other edits use. So it may move or go, but not lose its body."""

    @property
    def line(self) -> int:
        """Where it begins in the new file."""
        return self._new.number_of(self._new_part.start)

    @cached_property
    def fresh(self) -> set[bytes]:
        """The plain lines that it adds and that the file didn't have."""
        long = {line for line in self.added_plain if len(line) >= _SHORTEST_LINE}
        return long - self._old.counts.keys()

    @cached_property
    def gone(self) -> set[bytes]:
        """The longer plain lines that it removes and that the file then no longer has."""
        long = {line for line in self.removed_plain if len(line) >= TELLING}
        return long - self._new.counts.keys()

    @cached_property
    def defines(self) -> list[bytes]:
        """The names of the functions, classes and constants that it adds, if it does no more."""
        if self.removed or not self.added:
            return []
        names = []
        outermost = min(map(_indentation, filter(_STARTS_A_STATEMENT.match, self.added)), default=0)
        for line in filter(_STARTS_A_STATEMENT.match, self.added):
            if _indentation(line) == outermost:
                match = DEFINITION.match(line) or _CONSTANT.match(line)
                if not match:
                    return []
                names.append(match[1])
        return names

    def neighbours(self, count: int) -> list[bytes]:
        """Up to `count` lines on each side that are long enough to search for."""
        above, below = self._anchors
        nearest = [*above[:count], *below[:count]]
        return [self._old.lines[at] for at in nearest if self._old.lines[at] not in (START, END)]

    def heading(self) -> list[bytes]:
        """The first line of the nearest function or class above it, if there is one."""
        for position in range(self._old_part.start - 1, 0, -1):
            if DEFINITION.match(self._old.lines[position]):
                return [self._old.lines[position]]
        return []

    def state_in(self, code: PlainCode) -> EditState:
        if self._is_new_at(code, self._new_between_neighbours):
            return "made"
        is_new_in_place = self._is_new_at(code, self._new_beside_a_neighbour)
        if not is_new_in_place and self._has_moved_up(code):
            return "rewritten"
        old_position = _first_position(code, self._old_in_place)
        if old_position is not None:
            if self.defines and self._has_new_lines(code):
                return "made"
            if is_new_in_place or self._has_new_lines(code) or self._is_near(code, old_position):
                return "doubtful"
            return "unmade"
        if is_new_in_place:
            return "made"
        place = self.place_in(code)
        if place:
            state = self._state_of_place(code, place)
        else:
            state = self._state_by_lines(code)
        if state not in ("rewritten", "not-found"):
            return state
        if self._is_lost_guard(code) or falls_short(self.removed, self.added, code.lines):
            return "doubtful"
        if self._is_undone_in_its_function(code):
            return "doubtful"
        if self._has_left_with_its_function(code):
            return "not-found"
        return state

    def place_in(self, code: PlainCode) -> EditPlace | None:
        above, below = self._anchors
        top = self._first_anchor(code, above)
        bottom = self._first_anchor(code, below)
        if not top or not bottom:
            return None
        (old_top, start), (old_bottom, stop) = top, bottom
        if not 0 < stop - start <= old_bottom - old_top + len(self.added) + _GROWTH_LINES:
            return None
        lines, old = code.lines[start + 1 : stop], self._old.lines
        around = old[old_top + 1 : self._old_part.start] + old[self._old_part.stop : old_bottom]
        if words_of(around) and _share(words_of(around), words_of(lines)) < _HALF:
            # The code around the edit has gone, perhaps to another file.
            return None
        before = []
        for line in reversed(code.lines[max(start - _NEARBY_LINES, 0) : start + 1]):
            if DEFINITION.match(line):
                break
            before.append(line)
        neighbours = [code.lines[start], code.lines[stop]]
        new_top = self._new.plain_lines.index(self._old.plain_lines[old_top])
        new_bottom = self._new.plain_lines.index(self._old.plain_lines[old_bottom])
        new_lines = self._new.lines[new_top + 1 : new_bottom]
        return EditPlace(lines, old[old_top + 1 : old_bottom], new_lines, neighbours, before)

    def is_needed_in(self, place: EditPlace) -> bool:
        """Whether a place has something like the code that the edit replaces or guards."""
        if self.removed:
            return _share(words_of(self.removed), words_of(place.lines)) >= _HALF
        start, lines = self._old_part.stop, self._old.lines
        for position in range(start, min(start + CONTEXT_LINES, len(lines))):
            if guarded := words_of([lines[position]]):
                # Words that the lines beside it have too would be there even if it had gone.
                beside = words_of([lines[position - 1], lines[position + 1]])
                guarded = (guarded - beside) or guarded
                return _share(guarded, words_of(place.lines + place.neighbours)) > _HALF
        return True

    def is_called_from(self, place: EditPlace, code: PlainCode) -> bool:
        """Whether its new lines now stand in a function of `code` that the place calls."""
        if _share(self.fresh, code.counts.keys()) < _HALF:
            return False
        first = min(code.plain_lines.index(line) for line in self.fresh & code.counts.keys())
        for line in reversed(code.lines[: first + 1]):
            if definition := DEFINITION.match(line):
                calls = [each for each in place.lines if not DEFINITION.match(each)]
                return definition[1] in words_of(calls) - words_of(place.old_lines)
        return False

    def _state_of_place(self, code: PlainCode, place: EditPlace) -> EditState:
        """For a place that has neither the old passage nor the new, its words tell."""
        words = words_of(place.lines)
        own_words = self._own_words - words_of(place.old_lines)
        has_trace = _share(own_words, words) >= TRACE
        if has_trace and self._has_lost_lines(code, place):
            return "doubtful"
        if self._has_new_lines(code) and (has_trace or self.defines):
            if self.gone.intersection(map(without_layout, place.lines)):
                return "doubtful"
            return "made"
        if has_trace or self.is_called_from(place, code):
            return "rewritten"
        if self._has_old_lines(code):
            return self._state_by_lines(code)
        dropped_words = words_of(self.removed) - words_of(self.added) - KEYWORDS
        dropped_words -= self._words_around(len(place.old_lines) - len(self.removed))
        if not dropped_words and not self._own_words:
            # It changed only a word such as `False`, so that word is all there is to go by.
            dropped_words = words_of(self.removed) - words_of(self.added)
        if dropped_words:
            is_like_the_old = _share(dropped_words, words) > _HALF
        else:
            is_like_the_old = bool(own_words) and self.is_needed_in(place)
        if not is_like_the_old or self._is_kept_nearby(place):
            return "rewritten"
        if len(place.lines) > len(place.old_lines):
            return "doubtful"
        return "missing"

    def _is_kept_nearby(self, place: EditPlace) -> bool:
        """Whether the commit only shifted what this edit removes, and the place still has it so.

        A diff shows code that was moved or indented as removed by one edit and added by the next.
        """
        if not self.removed or not words_of(self.removed) <= words_of(place.new_lines):
            return False
        if not self._own_words <= words_of(place.lines):
            return False
        return _likeness(place.lines, place.new_lines) > _likeness(place.lines, place.old_lines)

    def _state_by_lines(self, code: PlainCode) -> EditState:
        """Its lines may stand anywhere in the file, among other neighbours."""
        has_new = self._has_new_lines(code)
        if self._has_old_lines(code):
            position = min(map(code.plain_lines.index, self.gone & code.counts.keys()))
            if has_new or self._is_near(code, position):
                return "doubtful"
            if self.gone <= code.counts.keys():
                return "unmade"
            return "missing"
        if has_new:
            return "made"
        if _share(self.fresh, code.counts.keys()) >= _HALF:
            return "rewritten"
        return "not-found"

    def _is_lost_guard(self, code: PlainCode) -> bool:
        """Whether a line that its check stood before is there, with no trace of the check."""
        if self.removed or self.defines or not self.fresh:
            return False
        if _share(self.fresh, code.counts.keys()) >= _HALF:
            return False
        checked = words_of(self.added[:1]) - KEYWORDS
        own_words = self._own_words - self._words_around(CONTEXT_LINES)
        start = self._old_part.stop
        for old_position, line in enumerate(self._old.lines[start : start + _NEARBY_LINES], start):
            if DEFINITION.match(line):
                break
            if not self._is_anchor(old_position) or not checked & words_of([line]):
                continue
            position = code.position_of(self._old.plain_lines[old_position])
            if position is not None:
                above = code.lines[max(position - _GROWTH_LINES, 0) : position + 1]
                words = words_of(takewhile(lambda each: not DEFINITION.match(each), above[::-1]))
                return bool(own_words) and _share(own_words, words) < TRACE
        return False

    def _is_undone_in_its_function(self, code: PlainCode) -> bool:
        """Whether its function has the words that it replaced or guarded, and none that it added.

        This holds however the lines around it were edited or wrapped.
        """
        if self.defines or not self._function_name:
            return False
        old_bodies, bodies = (each.bodies_of(self._function_name) for each in (self._old, code))
        if len(old_bodies) != 1 or len(bodies) != 1:
            return False
        words = words_of(bodies[0])
        own_words = self._own_words - words_of(old_bodies[0])
        if not own_words or _share(own_words, words) >= TRACE:
            return False
        if _share(self.fresh, code.counts.keys()) >= _HALF:
            return False
        if self.removed:
            new_words = words_of(chain.from_iterable(self._new.bodies_of(self._function_name)))
            needing = words_of(self.removed) - new_words - KEYWORDS
        else:
            guarded = self._old.lines[self._old_part.stop]
            if guarded not in old_bodies[0]:
                return False
            needing = words_of([guarded]) - KEYWORDS
        return bool(needing) and needing <= words

    def _has_left_with_its_function(self, code: PlainCode) -> bool:
        """Whether the file lacks both, so that what stands in its place is another function."""
        if not self._function_name or code.bodies_of(self._function_name):
            return False
        return _share(self.fresh, code.counts.keys()) < _HALF

    def _has_moved_up(self, code: PlainCode) -> bool:
        """Whether the lines that it inserted now stand a little earlier in the same function."""
        if self.removed or not self.fresh or not self.fresh <= code.counts.keys():
            return False
        place = self.place_in(code)
        return bool(place and self.fresh <= set(map(without_layout, place.above)))

    def _has_lost_lines(self, code: PlainCode, place: EditPlace) -> bool:
        """Whether some of its new lines were deleted, with nothing put in their stead."""
        lost = self.fresh - code.counts.keys()
        if lost != self.fresh:
            lost -= self._headings_still_in(place)
        whole_length = len(place.old_lines) - len(self.removed) + len(self.added)
        if not lost or lost == self.fresh or len(place.lines) > whole_length - len(lost):
            return False
        # A line that was only wrapped or reworded leaves most of its words in another.
        lost_words = words_of(line for line in self.added if without_layout(line) in lost)
        others = [line for line in place.lines if without_layout(line) not in self.added_plain]
        lost_words -= KEYWORDS
        if lost_words <= words_of(place.lines):
            return False
        return _share(lost_words, words_of(others)) <= _HALF

    def _headings_still_in(self, place: EditPlace) -> set[bytes]:
        """The plain first lines of the functions that it adds and that the place still defines."""
        names = {match[1] for match in map(DEFINITION.match, place.lines) if match}
        headings = set()
        for line in self.added:
            definition = DEFINITION.match(line)
            if definition and definition[1] in names:
                headings.add(without_layout(line))
        return headings

    def _is_new_at(self, code: PlainCode, passages: list[UniquePassage]) -> bool:
        if any(map(code.has_exactly, passages)):
            return True
        return _first_position(code, passages) is not None and not self._is_indented_apart(code)

    def _is_indented_apart(self, code: PlainCode) -> bool:
        """Whether its first line alone is indented otherwise, which may put it in another block."""
        above = self._new.lines[self._new_part.start - 1]
        if not self.added or above not in code.lines or self.added[0] in code.lines:
            return False
        return self.added[0].lstrip() in map(bytes.lstrip, code.lines)

    def _has_new_lines(self, code: PlainCode) -> bool:
        if len(self.fresh) < _LINES_THAT_VOUCH:
            return False
        return _share(self.fresh, code.counts.keys()) >= _NEARLY_ALL

    def _has_old_lines(self, code: PlainCode) -> bool:
        return _share(self.gone, code.counts.keys()) > _HALF

    def _is_near(self, code: PlainCode, position: int) -> bool:
        """Whether the edit's own words stand near the old code, as if they had only been moved."""
        start = max(position - _NEARBY_LINES, 0)
        nearby = code.lines[start : position + len(self.removed) + _NEARBY_LINES]
        own_words = self._own_words - self._words_around(CONTEXT_LINES)
        return _share(own_words, words_of(nearby)) >= _HALF

    def _words_around(self, reach: int) -> set[bytes]:
        """The words of the lines that stood before and after it."""
        start, stop = self._old_part.start, self._old_part.stop
        lines = self._old.lines
        return words_of(lines[max(start - reach, 0) : start] + lines[stop : stop + reach])

    def _first_anchor(self, code: PlainCode, anchors: list[int]) -> tuple[int, int] | None:
        """The nearest anchor that `code` has: its position before the edit, and in `code`."""
        for anchor in anchors:
            position = code.position_of(self._old.plain_lines[anchor])
            if position is not None:
                return anchor, position
        return None

    @cached_property
    def _function_name(self) -> bytes | None:
        """The name in its heading, unless the commit itself renames or removes that."""
        for definition in map(DEFINITION.match, self.heading()):
            if definition and self._new.bodies_of(definition[1]):
                return definition[1]
        return None

    @cached_property
    def _own_words(self) -> set[bytes]:
        return words_of(self.added) - words_of(self.removed) - KEYWORDS

    @cached_property
    def _anchors(self) -> tuple[list[int], list[int]]:
        """The unchanged lines above and below it that stand only once, nearest first."""
        start, stop = self._old_part.start, self._old_part.stop
        above = range(start - 1, max(start - 1 - CONTEXT_LINES, -1), -1)
        below = range(stop, min(stop + CONTEXT_LINES, len(self._old.lines)))
        return list(filter(self._is_anchor, above)), list(filter(self._is_anchor, below))

    def _is_anchor(self, position: int) -> bool:
        line = self._old.plain_lines[position]
        if len(line) < TELLING:
            return line in (START, END)
        return self._old.counts[line] == self._new.counts[line] == 1

    @cached_property
    def _new_between_neighbours(self) -> list[UniquePassage]:
        return _passages(self._new, self._new_part, self._old, [(1, 1)])

    @cached_property
    def _new_beside_a_neighbour(self) -> list[UniquePassage]:
        if not words_of(self.added):
            return []
        return _passages(self._new, self._new_part, self._old, [(1, 0), (0, 1)])

    @cached_property
    def _old_in_place(self) -> list[UniquePassage]:
        """Where lines were only added, the old code is their two neighbours, standing together."""
        sides = [(1, 1)]
        if words_of(self.removed):
            sides += [(1, 0), (0, 1)]
        return _passages(self._old, self._old_part, self._new, sides)


def _passages(
    code: PlainCode, part: slice, other: PlainCode, sides: Iterable[tuple[int, int]]
) -> list[UniquePassage]:
    return list(filter(None, (code.passage(part, other, up, down) for up, down in sides)))


def _first_position(code: PlainCode, passages: Iterable[UniquePassage]) -> int | None:
    for passage in passages:
        position = code.find(passage)
        if position is not None:
            return position
    return None


def _likeness(lines: list[bytes], others: list[bytes]) -> float:
    """From 0 to 1, how many of their lines are the same and in the same order."""
    return SequenceMatcher(None, lines, others).ratio()


def _indentation(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _share(wanted: Set[bytes], present: Set[bytes]) -> float:
    """How much of `wanted` is present. Of nothing, nothing is."""
    if not wanted:
        return 0
    return sum(each in present for each in wanted) / len(wanted)
