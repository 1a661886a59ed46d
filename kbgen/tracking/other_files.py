"""What became of cited lines that left their place, judged by the other files of one tree."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from kbgen.evidence.blob_text import needle_of
from kbgen.evidence.git.store import Store
from kbgen.results import Place
from kbgen.tracking.cited_text import CitedText, Fate, FileVersion
from kbgen.tracking.line_map.passage import Passage, is_distinctive
from kbgen.tracking.line_search import Match, Query
from kbgen.tracking.path_roles import role_of, suffix_of
from kbgen.tracking.within_file import MOST_CANDIDATES, WithinFile, densest_stretch

_FEWEST_CERTAIN_LINES = 3
"""One or two lines are often written again in another file, by chance."""


class _Copy(NamedTuple):
    """A place that has the cited lines, to the letter."""

    file: FileVersion
    line: int


class OtherFiles:
    """Its methods raise UnavailableError for a file that can't be read."""

    def __init__(
        self,
        store: Store,
        within: WithinFile,
        cited: CitedText,
        query: Query,
        search_pin: Callable[[], Sequence[Match]],
    ) -> None:
        """`search_pin` gives the matches of `query` in the cited commit's own tree."""
        assert cited.start and cited.end
        self._store = store
        self._within = within
        self._cited = cited
        self._query = query
        self._search_pin = search_pin
        self._start = cited.start
        self._end = cited.end

    def fate(self, local: Fate, matches: Sequence[Match]) -> Fate:
        """`local` is what the lines' own file shows, and `matches` are the tree's other files."""
        whole = self._with_every_line(matches)
        same_paths = [(file.path, self._blob_at_pin(file.path)) for file in whole]
        at_pin = [FileVersion(path, blob) for path, blob in same_paths if blob]
        self._store.require(file.blob for file in (*whole, *at_pin))
        copies = self._copies(whole)
        arrivals, _ = self._arrivals(copies, self._copies(at_pin))
        is_only_copy = len(copies) == 1 and not local.candidates
        if len(arrivals) == 1 and self._is_the_same(arrivals[0], is_only_copy):
            # It may be another copy that moved, so now the pin's other files must be searched.
            old_files = self._with_every_line(self._search_pin())
            old_files = [file for file in old_files if file.path != self._cited.path]
            _, has_rival = self._arrivals(copies, self._copies(old_files))
            if not has_rival:
                (moved,) = arrivals
                is_certain = len(whole) == 1 and not old_files and self._is_unmistakable(moved)
                return Fate("same", self._place(moved), moved.file, is_certain=is_certain)
        if local.state == "edited":
            return local
        candidates = (
            [*map(self._place, arrivals)] or local.candidates or [*map(self._place, copies)]
        )
        if candidates:
            return local._replace(state="ambiguous", candidates=tuple(candidates[:MOST_CANDIDATES]))
        return self._resembling(local, matches)

    @property
    def _lines(self) -> list[bytes]:
        return self._store.text(self._cited.blob).cut(self._start, self._end)

    def _with_every_line(self, matches: Sequence[Match]) -> list[FileVersion]:
        """One more than can be listed is enough to show that the text is common."""
        whole = [match for match in matches if match.cited == len(self._query.cited)]
        return [FileVersion(match.path, match.blob) for match in whole[: MOST_CANDIDATES + 1]]

    def _copies(self, files: Sequence[FileVersion]) -> list[_Copy]:
        needle = needle_of(self._lines)
        copies = []
        for file in files:
            text = self._store.text(file.blob)
            if not text.not_text:
                copies += [_Copy(file, line) for line in text.occurrences(needle)]
        return copies

    def _arrivals(self, copies: list[_Copy], old_copies: list[_Copy]) -> tuple[list[_Copy], bool]:
        """The copies that are new since the pin, and whether an old one left its place too."""
        arrivals = list(copies)
        has_rival = False
        for old_file in dict.fromkeys(copy.file for copy in old_copies):
            before = [copy for copy in old_copies if copy.file == old_file]
            now = [copy for copy in copies if copy.file.path == old_file.path]
            has_rival |= len(now) < len(before)
            if len(now) > len(before):
                diff = self._within.diff(old_file.blob, now[0].file.blob)
                among = {copy.line for copy in now}
                length = self._end - self._start + 1
                stayed = {diff.whole(copy.line, length, among) for copy in before}
                now = [copy for copy in now if copy.line in stayed]
            known = set(now)
            arrivals = [copy for copy in arrivals if copy not in known]
        return arrivals, has_rival

    def _is_the_same(self, copy: _Copy, is_only_copy: bool) -> bool:
        """A line or two with new neighbours has moved only if nothing else is like it."""
        passage = self._passage_in(copy.file)
        return passage.is_anchored_at(copy.line) or (is_only_copy and passage.is_unique)

    def _passage_in(self, file: FileVersion) -> Passage:
        old, new = self._store.text(self._cited.blob), self._store.text(file.blob)
        return Passage(old, new, self._start, self._end)

    def _is_unmistakable(self, copy: _Copy) -> bool:
        paths = (self._cited.path, copy.file.path)
        if len({(role_of(path), suffix_of(path)) for path in paths}) > 1:
            return False
        if len(self._query.cited) < _FEWEST_CERTAIN_LINES or not is_distinctive(self._lines):
            return False
        return self._passage_in(copy.file).has_its_neighbours_at(copy.line)

    def _resembling(self, local: Fate, matches: Sequence[Match]) -> Fate:
        """Lines that were indented or edited as they moved are not gone."""
        wanted = set(self._query.cited)
        old_blobs = {}
        for match in matches:
            if 2 * match.cited >= len(wanted):
                old_blobs[match] = self._blob_at_pin(match.path)
        self._store.require(filter(None, old_blobs.values()))
        gaining = (match for match, blob in old_blobs.items() if self._has_gained(match, blob))
        similar = list(islice(gaining, MOST_CANDIDATES))
        if not similar:
            return local
        self._store.require(match.blob for match in similar)
        places = []
        for match in similar:
            stretch = densest_stretch(self._lines, self._store.text(match.blob), wanted)
            places.append(Place(match.path, *stretch))
        if len(places) == 1 and is_distinctive(self._lines):
            file = FileVersion(similar[0].path, similar[0].blob)
            return self._within.edited(self._cited, file, places[0], is_certain=False)
        return local._replace(state="ambiguous", candidates=tuple(places))

    def _blob_at_pin(self, path: str) -> str | None:
        entry = self._store.lookup(self._cited.snapshot.tree, path)
        return entry.oid if entry and entry.is_file else None

    def _has_gained(self, match: Match, old_blob: str | None) -> bool:
        """Whether a file has all the cited lines, or more of them than it had at the pin."""
        if match.cited == len(self._query.cited) or not old_blob:
            return True
        if old_blob == match.blob:
            return False
        return match.cited > self._within.count_lines(self._query.cited, old_blob)

    def _place(self, copy: _Copy) -> Place:
        return Place(copy.file.path, copy.line, copy.line + self._end - self._start)
