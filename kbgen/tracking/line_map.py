"""Where lines of one version of a file are in another: by the diff first, then by their text."""

import bisect
import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from kbgen.evidence.blob_text import BlobText, decode, needle_of

Hunks = list[list[int]]

_WORD = re.compile(rb"[0-9A-Za-z\x80-\xff]")
_CONTEXT = 40
"""How many lines on each side may tell one occurrence of a text from another."""
_RIVALS = 8
_COPIES = 200
_ANCHOR = 100
"""What a neighbour counts for if it stands only once in the file. Any other counts for one."""
_ALIKE = 0.6
_LONG = 40
"""A line with this many letters and digits is not written twice in one file by chance."""


class LineMatch(NamedTuple):
    state: Literal["same", "changed", "deleted", "ambiguous"]
    start: int = 0
    end: int = 0
    candidates: tuple[int, ...] = ()
    """First lines of the places that hold the same text. For `deleted`, they are older copies."""
    mostly_kept: bool = False


class LineMap:
    """A diff, as a function from old line numbers to new ones."""

    def __init__(self, hunks: Hunks) -> None:
        self._hunks = hunks
        self._starts = [hunk[0] for hunk in hunks]

    def to(self, line: int) -> int | None:
        """None for a line that the diff removes."""
        start, count, new_start, new_count = self.hunk_before(line)
        return None if line < start + count else line - (start + count) + new_start + new_count

    def hunk_before(self, line: int) -> list[int]:
        index = bisect.bisect_right(self._starts, line)
        return self._hunks[index - 1] if index else [1, 0, 1, 0]

    def reversed(self) -> "LineMap":
        return LineMap([[*hunk[2:], *hunk[:2]] for hunk in self._hunks])

    def whole(self, start: int, length: int, among: set[int]) -> int | None:
        """Where a range starts now, if it came through in one piece at one of these lines."""
        first = self.to(start)
        if first in among and self.to(start + length - 1) == first + length - 1:
            return first
        return None


def map_lines(
    old: BlobText, new: BlobText, start: int, end: int, diff: Callable[[], Hunks]
) -> LineMatch:
    """Follow lines `start` to `end` of `old` into `new`. `diff` is called only if needed."""
    if old.oid == new.oid:
        return LineMatch("same", start, end)
    needle = needle_of(old.cut(start, end))
    found = new.occurrences(needle)
    twins = [line for line in old.occurrences(needle) if line != start]
    if len(found) == 1 and not twins and is_anchored(old, new, start, end, found[0]):
        return LineMatch("same", found[0], found[0] + end - start)
    if old.lines == new.lines:
        return LineMatch("same", start, end)
    lines = LineMap(diff())
    if not twins and not is_distinctive(old.cut(start, end)):
        # Another line that was edited into the same words is not this one, wherever it stands.
        kept, back = lines.to(start), lines.reversed()
        found = [n for n in found if n == kept or not _was_another(old, new, back, n, start, end)]
    if not found:
        return _edited(old, new, start, end, lines)
    if max(len(found), len(twins)) > _COPIES:
        return _among_many(old, new, start, end, lines, found)
    return _Repeats(old, new, start, end, lines, found, twins).choose()


def _among_many(
    old: BlobText, new: BlobText, start: int, end: int, lines: LineMap, found: list[int]
) -> LineMatch:
    """Too many copies to weigh each. One counts only beside a line that is unique in both files."""
    among, length = set(found), end - start + 1
    around = range(max(start - _CONTEXT, 1), min(end + _CONTEXT, len(old.lines)) + 1)
    unique = (
        n for n in around if old.counts[old.lines[n - 1]] == new.counts[old.lines[n - 1]] == 1
    )
    places = {start + there - n for n in unique if (there := lines.to(n))} & among
    anchored = [line for line in places if _agreement(old, new, start, line, length) >= _ANCHOR]
    if len(anchored) == 1:
        return LineMatch("same", anchored[0], anchored[0] + length - 1)
    if lines.whole(start, length, among) is None:
        return _edited(old, new, start, end, lines)._replace(candidates=tuple(found[:_COPIES]))
    return LineMatch("ambiguous", candidates=tuple(found[:_COPIES]))


class _Repeats:
    """Text that stands more than once. A diff may pair the wrong copies, so neighbours vote."""

    def __init__(
        self,
        old: BlobText,
        new: BlobText,
        start: int,
        end: int,
        lines: LineMap,
        found: list[int],
        twins: list[int],
    ) -> None:
        self.old, self.new, self.start, self.end = old, new, start, end
        self.lines, self.found = lines, found
        self.length = end - start + 1
        among = set(found)
        self.by_diff = lines.whole(start, self.length, among)
        self.twins = {twin: lines.whole(twin, self.length, among) for twin in twins}
        self.score = {line: self.agreement(start, line) for line in found}

    def choose(self) -> LineMatch:
        likeliest = sorted(self.found, key=lambda line: -self.score[line])[:_RIVALS]
        ours = [
            line for line in likeliest if self.score[line] and not self.claimed(line, ties=True)
        ]
        if self.by_diff is None:
            return self.without_diff(ours)
        rivals = [line for line in ours if self.score[line] > self.score[self.by_diff]]
        contested = self.claimed(self.by_diff, ties=False)
        if not rivals and not contested and self.is_plausible(self.by_diff):
            return self.same(self.by_diff)
        weak = contested or not self.is_plausible(self.by_diff)
        if weak and len(rivals) == 1 and self.score[rivals[0]] >= _ANCHOR:
            return self.same(rivals[0])
        return self.ambiguous(self.found)

    def is_plausible(self, line: int) -> bool:
        """Amid a rewrite, a diff pairs a lone brace or `return` with any that comes to hand."""
        if not self.twins or self.score[line] > 2:
            return True
        rank = sum(twin < self.start for twin in self.twins)
        return len(self.found) == len(self.twins) + 1 and self.found[rank] == line

    def without_diff(self, ours: list[int]) -> LineMatch:
        edited = _edited(self.old, self.new, self.start, self.end, self.lines)
        wordy = any(map(_WORD.search, self.old.cut(self.start, self.end)))
        if not self.twins and wordy:
            cited = self.old.cut(self.start, self.end)
            in_place = self.new.cut(edited.start, edited.end) if edited.state == "changed" else []
            inside = edited.start <= self.found[0] <= edited.end
            if not is_distinctive(cited) and not inside and not ours and alike(cited, in_place):
                return edited
            return self.same(self.found[0]) if len(self.found) == 1 else self.ambiguous(self.found)
        taken = set(self.twins.values())
        free = [line for line in self.found if line not in taken]
        anchored = [line for line in ours if self.score[line] >= _ANCHOR]
        if len(anchored) == 1:
            return self.same(anchored[0])
        if edited.state == "changed" and not (ours and free):
            return edited
        if not free:
            return edited._replace(candidates=tuple(self.found))
        # Common text with no neighbour to vouch for it may as well have been written anew.
        return self.ambiguous(free)

    def claimed(self, line: int, ties: bool) -> bool:
        """Whether another old copy has as good a claim to the place at `line`."""
        mine = self.score[line]
        for twin, went in self.twins.items():
            theirs = self.agreement(twin, line)
            if ties and theirs >= mine:
                return True
            # One that the diff gave a place that suits it as well has no need of this one.
            settled = went is not None and self.agreement(twin, went) >= theirs
            if theirs >= max(mine, 1) and not settled:
                return True
        return False

    def agreement(self, old_start: int, new_start: int) -> int:
        return _agreement(self.old, self.new, old_start, new_start, self.length)

    def same(self, line: int) -> LineMatch:
        return LineMatch("same", line, line + self.length - 1)

    def ambiguous(self, lines: list[int]) -> LineMatch:
        return LineMatch("ambiguous", candidates=tuple(lines))


def is_distinctive(lines: list[bytes]) -> bool:
    """Whether there is enough of a text that it is unlikely to be written twice by chance."""
    return sum(bool(_WORD.search(line)) for line in lines) > 2


def is_anchored(old: BlobText, new: BlobText, start: int, end: int, new_start: int) -> bool:
    """Whether a place has the cited lines' own neighbours, or they need none to be told apart."""
    cited = old.cut(start, end)
    if is_distinctive(cited) and len(old.occurrences(needle_of(cited))) == 1:
        return True
    return _agreement(old, new, start, new_start, end - start + 1) >= _ANCHOR


def has_its_neighbours(old: BlobText, new: BlobText, start: int, end: int, new_start: int) -> bool:
    """A looser `is_anchored`, for where a diff has put them: nearby lines may be edited."""
    if is_anchored(old, new, start, end, new_start):
        return True
    cited = old.cut(start, end)
    is_long = len(_WORD.findall(b"".join(cited))) >= _LONG
    if is_long and len(old.occurrences(needle_of(cited))) == 1:
        return True
    sides = [
        (_nearby(old, here, step), _nearby(new, there, step))
        for here, there, step in ((start, new_start, -1), (end, new_start + end - start, 1))
    ]
    return all(ours == theirs for ours, theirs in sides) or any(
        old.counts[line] == 1 and line in theirs for ours, theirs in sides for line in ours[:2]
    )


def _nearby(text: BlobText, line: int, step: int) -> list[bytes]:
    """The next few lines with words in them, above or below."""
    around = text.cut(max(line - _CONTEXT, 1), line - 1)[::-1]
    return list(filter(_WORD.search, around if step < 0 else text.cut(line + 1, line + _CONTEXT)))[
        :4
    ]


def _was_another(
    old: BlobText, new: BlobText, back: LineMap, line: int, start: int, end: int
) -> bool:
    """Whether the diff shows a new line to be an edit of an old one outside the cited range."""
    if back.to(line) is not None:
        return False
    _, count, first, old_count = back.hunk_before(line)
    if first <= end and start < first + old_count:
        return False
    return abs(count - old_count) < _RIVALS and _successor(new, old, back, line) is not None


def _agreement(old: BlobText, new: BlobText, old_start: int, new_start: int, length: int) -> int:
    """The weight of the equal lines next to two places, up to the first that differs."""
    weight = 0
    for offset, step in ((-2, -1), (length - 1, 1)):
        here, there = old_start + offset, new_start + offset
        for _ in range(_CONTEXT):
            inside = 0 <= here < len(old.lines), 0 <= there < len(new.lines)
            if not all(inside) or (line := old.lines[here]) != new.lines[there]:
                weight += not any(inside)
                break
            if _WORD.search(line):
                weight += _ANCHOR if old.counts[line] == 1 else 1
            here, there = here + step, there + step
    return weight


def _edited(old: BlobText, new: BlobText, start: int, end: int, lines: LineMap) -> LineMatch:
    """Lines whose text is not in `new` as it was: are they altered, or removed?"""
    # A diff pairs up blank lines and braces wherever it can, which shows nothing.
    cited = [n for n in range(start, end + 1) if _WORD.search(old.lines[n - 1])]
    cited = cited or list(range(start, end + 1))
    kept = sum(lines.to(line) is not None for line in cited)
    first = _boundary(old, new, lines, start, end, top=True)
    last = _boundary(old, new, lines, start, end, top=False)
    if not kept:
        replaced = any(_replaced(old, new, lines, line, start, end) for line in cited[:_CONTEXT])
        if not replaced:
            return LineMatch("deleted")
    first, last = min(first, last), max(first, last)
    far = max(3 * (end - start + 1), 40)
    if last - first > far and (core := _main_part(lines, cited, far)):
        (top, new_top), (bottom, new_bottom) = core[0], core[-1]
        first, last = max(first, new_top - (top - start)), min(last, new_bottom + (end - bottom))
    return LineMatch(
        "changed", max(first, 1), min(last, len(new.lines)), (), 2 * kept >= len(cited)
    )


def _main_part(lines: LineMap, cited: list[int], gap: int) -> list[tuple[int, int]]:
    """The old and new numbers of the most kept lines that have no long gap between them."""
    parts: list[list[tuple[int, int]]] = []
    for line in cited:
        if (mapped := lines.to(line)) is not None:
            if not parts or mapped - parts[-1][-1][1] > gap:
                parts.append([])
            parts[-1].append((line, mapped))
    return max(parts, key=len, default=[])


def _replaced(
    old: BlobText, new: BlobText, lines: LineMap, line: int, start: int, end: int
) -> bool:
    """Whether the hunk that removes `line` puts something in the cited lines' place."""
    first, count, _, new_count = lines.hunk_before(line)
    others = count - (min(end, first + count - 1) - max(start, first) + 1)
    return new_count > others or _successor(old, new, lines, line) is not None


def _boundary(old: BlobText, new: BlobText, lines: LineMap, start: int, end: int, top: bool) -> int:
    line = start if top else end
    if (mapped := lines.to(line)) is not None:
        return mapped
    first, count, new_first, new_count = lines.hunk_before(line)
    at_edge = line == (first if top else first + count - 1)
    if count == new_count:
        return new_first + line - first
    if not (at_edge and start <= first and first + count - 1 <= end):
        successor = _successor(old, new, lines, line)
        if successor is not None:
            return successor
    return new_first if top else new_first + new_count - 1


def _successor(old: BlobText, new: BlobText, lines: LineMap, line: int) -> int | None:
    """The line of a hunk's new side that is most like a removed line, if any is."""
    _, _, first, count = lines.hunk_before(line)
    matcher = SequenceMatcher(None, "", decode(old.lines[line - 1].strip()[:200]), autojunk=False)
    best, best_ratio = None, _ALIKE
    for number in range(first, first + min(count, 400)):
        matcher.set_seq1(decode(new.lines[number - 1].strip()[:200]))
        bounds = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
        if all(ratio() > best_ratio for ratio in bounds):
            best, best_ratio = number, matcher.ratio()
    return best


def alike(one: list[bytes], other: list[bytes]) -> bool:
    """Whether a few lines look like an edit of a few others."""
    texts = [decode(b" ".join(b" ".join(lines[:8]).split())[:400]) for lines in (one, other)]
    return SequenceMatcher(None, texts[0], texts[1], autojunk=False).ratio() > _ALIKE
