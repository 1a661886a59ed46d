"""What became of cited text in another version of its own file."""

from collections.abc import Callable, Collection
from functools import lru_cache

from kbgen.cache import Cache, Namespace
from kbgen.evidence.blob_text import BlobText, decode, needle_of
from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store
from kbgen.results import Place
from kbgen.tracking.cited_text import CitedText, Fate, FileVersion
from kbgen.tracking.facts import Facts
from kbgen.tracking.line_map.diff_map import DiffMap
from kbgen.tracking.line_map.edited import alike
from kbgen.tracking.line_map.mapping import map_lines
from kbgen.tracking.line_map.passage import LineMatch, Passage
from kbgen.tracking.line_search import TELLING, squeezed
from kbgen.tracking.quotes import has_whole_quote, lines_of_quote

MOST_CANDIDATES = 20
"""Nobody reads a longer list of places."""
_PROBED_LINES = 30
"""Enough of a long passage to tell whether it lives on."""
_MOST_STARTS = 100
"""Where lines recur more often than this, any stretch of them is as good as another."""

_FATES = Namespace("fates", dict[str, Fate])
_HUNKS = Namespace("hunks", list[list[int]])


class WithinFile:
    """Its methods raise UnavailableError for a file that can't be read."""

    def __init__(self, store: Store, cache: Cache) -> None:
        self._store = store
        self._cache = cache
        self._fates = Facts(cache, _FATES)
        self.count_lines = lru_cache(8192)(self._count_lines)
        self.diff = lru_cache(256)(self._diff)

    def fate(self, cited: CitedText, file: FileVersion) -> Fate:
        """The text may yet be found in another file, unless this says `same` or is certain."""
        if file.blob == cited.blob:
            return Fate("same", Place(file.path, cited.start, cited.end), file, is_certain=True)
        return self.remember(cited, f"{file.blob} {file.path}", lambda: self._find(cited, file))

    def remember(self, cited: CitedText, name: str, find: Callable[[], Fate]) -> Fate:
        """`name` must stand for all the content that `find` reads, but for the cited file."""
        return self._fates.one(cited.key, name, find)

    def edited(self, cited: CitedText, file: FileVersion, place: Place, is_certain: bool) -> Fate:
        quote_kept = self._keeps_quote(cited, file, place) if cited.quote else None
        return Fate("edited", place, file, quote_kept, is_certain)

    def _map(self, passage: Passage) -> LineMatch:
        return map_lines(passage, lambda: self.diff(passage.old.oid, passage.new.oid))

    def _find(self, cited: CitedText, file: FileVersion) -> Fate:
        old, new = self._store.text(cited.blob), self._store.text(file.blob)
        if new.not_text:
            return Fate("edited", Place(file.path), file, is_certain=True)
        if cited.start and cited.end:
            return self._of_lines(cited, cited.start, cited.end, file)
        if new.lines == old.lines:
            return Fate("same", Place(file.path), file, is_certain=True)
        return self.edited(cited, file, Place(file.path), is_certain=True)

    def _of_lines(self, cited: CitedText, start: int, end: int, file: FileVersion) -> Fate:
        old, new = self._store.text(cited.blob), self._store.text(file.blob)
        passage = Passage(old, new, start, end)
        match = self._map(passage)
        place = Place(file.path, match.start, match.end)
        if match.state == "same":
            is_certain = passage.has_its_neighbours_at(match.start)
            return Fate("same", place, file, is_certain=is_certain)
        lines = old.cut(start, end)
        if match.state == "changed":
            # When a line or two are edited in place, the same words elsewhere are chance.
            is_retouched = len(lines) <= 2 and alike(lines, new.cut(match.start, match.end))
            return self.edited(cited, file, place, match.mostly_kept or is_retouched)
        copies = match.candidates[:MOST_CANDIDATES]
        candidates = tuple(Place(file.path, line, line + end - start) for line in copies)
        if match.state == "ambiguous":
            return Fate("ambiguous", None, file, candidates=candidates)
        # A diff calls a passage deleted if it moved within its file as it was edited.
        if not candidates and (kept := _surviving_lines(old, new, lines)):
            place = Place(file.path, *densest_stretch(lines, new, kept))
            return self.edited(cited, file, place, is_certain=False)
        return Fate("gone", None, file, candidates=candidates)

    def _keeps_quote(self, cited: CitedText, file: FileVersion, place: Place) -> bool:
        assert cited.quote
        new = self._store.text(file.blob)
        lines = new.cut(place.start, place.end) if place.start and place.end else new.lines
        if has_whole_quote(cited.quote, decode(b"\n".join(lines))):
            return True
        if not (cited.start and cited.end):
            return False
        # The passage may have been split, with the quote's own lines in the other part.
        old = self._store.text(cited.blob)
        passage = decode(b"\n".join(old.cut(cited.start, cited.end)))
        for first, last in lines_of_quote(cited.quote, passage, most=1):
            start, end = cited.start + first - 1, cited.start + last - 1
            if new.occurrences(needle_of(old.cut(start, end))):
                return self._map(Passage(old, new, start, end)).state == "same"
        return False

    def _count_lines(self, wanted: tuple[bytes, ...], blob: str) -> int:
        """How many of some squeezed lines a file has."""
        return len(set(wanted).intersection(squeezed(self._store.text(blob).data)))

    def _diff(self, old: str, new: str) -> DiffMap:
        hunks = self._cache.get(_HUNKS, (old, new), lambda: diffs.hunks(self._store, old, new))
        return DiffMap(hunks)


def densest_stretch(
    passage: list[bytes], text: BlobText, wanted: Collection[bytes]
) -> tuple[int, int]:
    """The lines of `text` that have most of `wanted`, which are squeezed lines of `passage`."""
    passage = squeezed(b"\n".join(passage))
    lines = squeezed(text.data)
    numbers = [number for number, line in enumerate(lines, 1) if line in wanted]
    reach = 2 * len(passage)
    best: list[int] = []
    for first in numbers[:_MOST_STARTS]:
        stretch = [number for number in numbers if first <= number < first + reach]
        best = max(best, stretch, key=len)
    # The passage may begin and end with lines that are too short to be looked for.
    above = passage.index(lines[best[0] - 1])
    below = list(reversed(passage)).index(lines[best[-1] - 1])
    return max(best[0] - above, 1), min(best[-1] + below, len(text.lines))


def _surviving_lines(old: BlobText, new: BlobText, passage: list[bytes]) -> set[bytes]:
    """The squeezed lines that only the passage had, if `new` still has half of them."""
    stripped = [line.strip() for line in passage[:_PROBED_LINES]]
    own = [line for line in stripped if len(line) >= TELLING and old.data.count(line) == 1]
    kept = set(squeezed(b"\n".join(own))) & set(squeezed(new.data)) if own else set()
    return kept if 2 * len(kept) >= len(own) else set()
