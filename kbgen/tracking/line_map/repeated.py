"""Text that stands more than once. A diff may pair the wrong copies, so their neighbours vote."""

from kbgen.tracking.line_map.diff_map import DiffMap
from kbgen.tracking.line_map.edited import alike, edited
from kbgen.tracking.line_map.passage import (
    ANCHOR_WEIGHT,
    CONTEXT_LINES,
    LineMatch,
    Passage,
    has_words,
    is_distinctive,
)

_MOST_WEIGHED = 200
"""Weighing each new copy against each old one takes the square of their number."""
_MOST_RIVALS = 8
_CHANCE_AGREEMENT = 2
"""A common line or two on either side agree by chance."""


def choose_copy(passage: Passage, diff: DiffMap, copies: list[int], twins: list[int]) -> LineMatch:
    """`copies` are where the text stands now, and `twins` where else it stood before."""
    if max(len(copies), len(twins)) > _MOST_WEIGHED:
        return _among_many(passage, diff, copies)
    return _Vote(passage, diff, copies, twins).result()


def _among_many(passage: Passage, diff: DiffMap, copies: list[int]) -> LineMatch:
    """One of very many copies counts only beside a line that is unique in both files."""
    old, new, start = passage.old, passage.new, passage.start
    places = set()
    last = min(passage.end + CONTEXT_LINES, len(old.lines))
    for line in range(max(start - CONTEXT_LINES, 1), last + 1):
        text = old.lines[line - 1]
        if old.counts[text] == new.counts[text] == 1 and (now := diff.to(line)):
            places.add(start + (now - line))
    places.intersection_update(copies)
    anchored = [line for line in places if passage.agreement(start, line) >= ANCHOR_WEIGHT]
    if len(anchored) == 1:
        return passage.found_at(anchored[0])
    candidates = tuple(copies[:_MOST_WEIGHED])
    if diff.whole(start, passage.length, set(copies)) is None:
        return edited(passage, diff)._replace(candidates=candidates)
    return LineMatch("ambiguous", candidates=candidates)


class _Vote:
    def __init__(
        self, passage: Passage, diff: DiffMap, copies: list[int], twins: list[int]
    ) -> None:
        self._passage = passage
        self._diff = diff
        self._copies = copies
        among = set(copies)
        self._by_diff = diff.whole(passage.start, passage.length, among)
        self._twins = {twin: diff.whole(twin, passage.length, among) for twin in twins}
        """Where the diff puts each of the other old copies."""
        self._score = {line: passage.agreement(passage.start, line) for line in copies}

    def result(self) -> LineMatch:
        score, by_diff = self._score, self._by_diff
        likeliest = sorted(self._copies, key=lambda line: -score[line])[:_MOST_RIVALS]
        ours = [line for line in likeliest if score[line] and not self._suits_a_twin(line)]
        if by_diff is None:
            return self._without_the_diff(ours)
        rivals = [line for line in ours if score[line] > score[by_diff]]
        is_sound = self._is_plausible(by_diff) and not self._is_needed_by_a_twin(by_diff)
        if is_sound and not rivals:
            return self._passage.found_at(by_diff)
        if not is_sound and len(rivals) == 1 and score[rivals[0]] >= ANCHOR_WEIGHT:
            return self._passage.found_at(rivals[0])
        return _ambiguous(self._copies)

    def _is_plausible(self, line: int) -> bool:
        """Amid a rewrite, a diff pairs a lone brace or `return` with any that comes to hand."""
        if not self._twins or self._score[line] > _CHANCE_AGREEMENT:
            return True
        earlier_twins = sum(twin < self._passage.start for twin in self._twins)
        return len(self._copies) == len(self._twins) + 1 and self._copies[earlier_twins] == line

    def _without_the_diff(self, ours: list[int]) -> LineMatch:
        """The diff removes the cited lines, though their text stands somewhere."""
        passage = self._passage
        in_place = edited(passage, self._diff)
        if not self._twins and any(map(has_words, passage.lines)):
            if not ours and self._was_edited_in_place(in_place):
                return in_place
            if len(self._copies) == 1:
                return passage.found_at(self._copies[0])
            return _ambiguous(self._copies)
        anchored = [line for line in ours if self._score[line] >= ANCHOR_WEIGHT]
        if len(anchored) == 1:
            return passage.found_at(anchored[0])
        taken = set(self._twins.values())
        free = [line for line in self._copies if line not in taken]
        if in_place.state == "changed" and not (ours and free):
            return in_place
        if not free:
            return in_place._replace(candidates=tuple(self._copies))
        # Common text with no neighbour to vouch for it may as well have been written anew.
        return _ambiguous(free)

    def _was_edited_in_place(self, in_place: LineMatch) -> bool:
        lines = self._passage.lines
        if in_place.state != "changed" or is_distinctive(lines):
            return False
        if in_place.start <= self._copies[0] <= in_place.end:
            return False
        return alike(lines, self._passage.new.cut(in_place.start, in_place.end))

    def _suits_a_twin(self, line: int) -> bool:
        """Whether another old copy's neighbours agree with that place as well as ours do."""
        return any(self._passage.agreement(twin, line) >= self._score[line] for twin in self._twins)

    def _is_needed_by_a_twin(self, line: int) -> bool:
        """The same, for a twin that the diff gave no place that suits it as well."""
        for twin, went in self._twins.items():
            theirs = self._passage.agreement(twin, line)
            is_settled = went is not None and self._passage.agreement(twin, went) >= theirs
            if theirs >= max(self._score[line], 1) and not is_settled:
                return True
        return False


def _ambiguous(lines: list[int]) -> LineMatch:
    return LineMatch("ambiguous", candidates=tuple(lines))
