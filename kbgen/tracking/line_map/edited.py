"""Lines whose text is no longer in their file: were they altered, or removed?"""

from difflib import SequenceMatcher

from kbgen.evidence.blob_text import BlobText, decode
from kbgen.tracking.line_map.diff_map import DiffMap, Hunk
from kbgen.tracking.line_map.passage import CONTEXT_LINES, LineMatch, Passage, has_words

_ALIKE = 0.6
"""difflib's own measure of a close match."""
# difflib's time grows with the square of a text's length, so only this much is compared.
_COMPARED_BYTES = 200
_COMPARED_LINES = 8
_MOST_SUCCESSORS = 400
_MOST_GROWTH = 3
"""An edited passage that is more than this many times as long has been split."""


def edited(passage: Passage, diff: DiffMap) -> LineMatch:
    numbers = range(passage.start, passage.end + 1)
    # A diff pairs up blank lines and braces wherever it can, which shows nothing.
    cited = [line for line in numbers if has_words(passage.old.lines[line - 1])] or list(numbers)
    kept = {line: now for line in cited if (now := diff.to(line)) is not None}
    if not kept and not any(_is_replaced(passage, diff, line) for line in cited[:CONTEXT_LINES]):
        return LineMatch("deleted")

    first, last = sorted((_edge(passage, diff, is_top=True), _edge(passage, diff, is_top=False)))
    longest = max(_MOST_GROWTH * passage.length, CONTEXT_LINES)
    if last - first > longest and kept:
        main_part = _main_part(kept, longest)
        top, bottom = main_part[0], main_part[-1]
        first = max(first, kept[top] - (top - passage.start))
        last = min(last, kept[bottom] + (passage.end - bottom))
    first, last = max(first, 1), min(last, len(passage.new.lines))
    return LineMatch("changed", first, last, mostly_kept=2 * len(kept) >= len(cited))


def successor(old: BlobText, new: BlobText, hunk: Hunk, line: int) -> int | None:
    """The line of a hunk's new side that is most like one that it removes, if any is."""
    matcher = SequenceMatcher(None, "", _comparable(old.lines[line - 1]), autojunk=False)
    best, best_ratio = None, _ALIKE
    for number in range(hunk.new_start, hunk.new_start + min(hunk.new_count, _MOST_SUCCESSORS)):
        matcher.set_seq1(_comparable(new.lines[number - 1]))
        # The first two are upper bounds, and far cheaper.
        if matcher.real_quick_ratio() > best_ratio and matcher.quick_ratio() > best_ratio:
            ratio = matcher.ratio()
            if ratio > best_ratio:
                best, best_ratio = number, ratio
    return best


def alike(one: list[bytes], other: list[bytes]) -> bool:
    """Whether a few lines look like an edit of a few others."""
    return SequenceMatcher(None, _joined(one), _joined(other), autojunk=False).ratio() > _ALIKE


def _comparable(line: bytes) -> str:
    return decode(line.strip()[:_COMPARED_BYTES])


def _joined(lines: list[bytes]) -> str:
    words = b" ".join(lines[:_COMPARED_LINES]).split()
    return decode(b" ".join(words)[: 2 * _COMPARED_BYTES])


def _is_replaced(passage: Passage, diff: DiffMap, line: int) -> bool:
    """Whether the hunk that removes `line` puts something in the cited lines' place."""
    hunk = diff.hunk_before(line)
    cited_count = min(passage.end, hunk.old_end) - max(passage.start, hunk.old_start) + 1
    if hunk.new_count > hunk.old_count - cited_count:
        return True
    return successor(passage.old, passage.new, hunk, line) is not None


def _edge(passage: Passage, diff: DiffMap, is_top: bool) -> int:
    """Where the passage's first or last line is now, or what took its place."""
    line = passage.start if is_top else passage.end
    if (kept := diff.to(line)) is not None:
        return kept
    hunk = diff.hunk_before(line)
    if hunk.old_count == hunk.new_count:
        return hunk.new_start + (line - hunk.old_start)
    is_within_passage = passage.start <= hunk.old_start and hunk.old_end <= passage.end
    if not is_within_passage:
        similar = successor(passage.old, passage.new, hunk, line)
        if similar is not None:
            return similar
    return hunk.new_start if is_top else hunk.new_end


def _main_part(kept: dict[int, int], gap: int) -> list[int]:
    """The old numbers of the most kept lines that now have no long gap between them."""
    parts: list[list[int]] = []
    for line, now in kept.items():
        if not parts or now - kept[parts[-1][-1]] > gap:
            parts.append([])
        parts[-1].append(line)
    return max(parts, key=len)
