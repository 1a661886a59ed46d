"""Following cited lines, or a file, from its pin into another tree. Drift and releases share it."""

from functools import lru_cache, partial
from itertools import compress
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.blob_text import needle_of
from kbgen.evidence.git import diffs
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.store import Store, TooLargeError
from kbgen.evidence.snapshot import Snapshot
from kbgen.results import DriftState, Place
from kbgen.tracking.facts import Facts
from kbgen.tracking.line_map import (
    Hunks,
    LineMap,
    LineMatch,
    alike,
    is_anchored,
    is_distinctive,
    map_lines,
    unified_diff,
)
from kbgen.tracking.line_search import LineSearch, Match, Query, query_for, squeezed

_CANDIDATES = 20


class CitedText(NamedTuple):
    """Lines, or a whole file, that a verified receipt cites."""

    snapshot: Snapshot
    path: str
    blob: str
    start: int | None = None
    end: int | None = None


class FollowResult(NamedTuple):
    state: DriftState
    place: Place | None = None
    candidates: tuple[Place, ...] = ()
    same_file: bool = False
    """`place` is in the cited file, under its old name or a new one."""


_FOLLOWED = Namespace("followed", FollowResult)
_WITHIN = Namespace("within", dict[str, LineMatch])
_RENAMES = Namespace("renames", dict[str, str])
_HUNKS = Namespace("hunks", Hunks)


class Follower:
    def __init__(self, store: Store, cache: Cache) -> None:
        self._store = store
        self._cache = cache
        self.search = LineSearch(store, cache)
        self._matches_within = Facts(cache, _WITHIN)
        self._queries: dict[tuple[object, ...], Query] = {}
        self.files = lru_cache(64)(partial(diffs.files, store))
        self.renames = lru_cache(256)(self._renames)
        self._count = lru_cache(4096)(self._count_lines)
        self._hunks = lru_cache(256)(self._diff)

    def follow(self, cited: CitedText, target: Snapshot) -> FollowResult:
        """Where `cited` is in `target`. Raises UnavailableError."""
        entry = self._store.lookup(target.tree, cited.path)
        if entry and entry.is_file and entry.oid == cited.blob:
            return FollowResult("unchanged", Place(cited.path, cited.start, cited.end), (), True)

        # Most answers depend on the two blobs alone, and so serve every release that has them.
        if entry and entry.is_file and (found := self._in_file(cited, cited.path, entry.oid)):
            return found

        is_faithful = target.is_faithful(cited.path) and cited.snapshot.is_faithful(cited.path)
        key = (cited.snapshot.tree, *cited[1:], target.tree, target.basis, is_faithful)
        return self._cache.get(_FOLLOWED, key, lambda: self._follow(cited, target, is_faithful))

    def within(self, cited: CitedText, blob: str) -> LineMatch:
        """Where the cited lines are in another version of their file."""

        def find() -> LineMatch:
            assert cited.start and cited.end
            old, new = self._store.text(cited.blob), self._store.text(blob)
            if new.not_text:
                return LineMatch("changed")
            return map_lines(old, new, cited.start, cited.end, partial(self._hunks, old.oid, blob))

        return self._matches_within.one(cited[2:], blob, find)

    def stands_in(self, cited: CitedText, blob: str) -> bool:
        """`within(…)` is `same`, found without a diff where the text isn't there at all."""
        assert cited.start and cited.end
        needle = needle_of(self._store.text(cited.blob).cut(cited.start, cited.end))
        present = self._store.text(blob).occurrences(needle)
        return bool(present) and self.within(cited, blob).state == "same"

    def diff(self, cited: CitedText, blob: str, place: Place) -> str:
        """What became of changed lines, which now stand at `place` in `blob`."""
        assert cited.start and cited.end and place.start and place.end
        old, new = self._store.text(cited.blob), self._store.text(blob)
        to = LineMatch("changed", place.start, place.end)
        return unified_diff(old, new, cited.start, cited.end, to, self._hunks(cited.blob, blob))

    def query(self, cited: CitedText) -> Query:
        """What to search whole trees for, to find the cited lines or their file."""
        if (key := cited[1:]) not in self._queries:
            self._queries[key] = query_for(self._store.text(cited.blob), cited.path, *cited[3:])
        return self._queries[key]

    def is_likeness(self, cited: CitedText, match: Match) -> bool:
        """Whether a file has all the cited lines, or half and more of them than at the pin."""
        wanted = self.query(cited).cited
        if 2 * match.cited < max(len(wanted), 1) or match.cited == len(wanted):
            return match.cited == len(wanted) > 0
        pinned = self._store.lookup(cited.snapshot.tree, match.path)
        if pinned and pinned.oid == match.blob:
            return False
        return match.cited > (self._count(wanted, pinned.oid) if pinned and pinned.is_file else 0)

    def _count_lines(self, wanted: tuple[bytes, ...], blob: str) -> int:
        return len(set(wanted).intersection(squeezed(self._store.text(blob).data)))

    def _in_file(self, cited: CitedText, path: str, blob: str) -> FollowResult | None:
        """None unless the lines are plainly still in this version of their file."""
        if not cited.start:
            return None
        local = self.within(cited, blob)
        here = Place(path, local.start, local.end)
        if local.state == "same":
            stayed = (path, local.start) == (cited.path, cited.start)
            return FollowResult("unchanged" if stayed else "moved", here, (), True)
        if local.state == "changed" and local.mostly_kept:
            return FollowResult("changed", here, (), True)
        return None

    def _follow(self, cited: CitedText, target: Snapshot, is_faithful: bool) -> FollowResult:
        path = cited.path
        entry = self._store.lookup(target.tree, path)
        if not (entry and entry.is_file):
            path = self.renames(cited.snapshot.tree, target.tree).get(path, "")
            entry = self._store.lookup(target.tree, path) if path else None
        blob = entry.oid if entry and entry.is_file else None
        if blob and self._store.text(blob).not_text:
            return FollowResult("changed", Place(path), (), True)
        absent: DriftState = "gone" if is_faithful and (blob or not target.package) else "unchecked"
        if cited.start is None or cited.end is None:
            if not blob:
                return FollowResult(absent)
            if self._store.text(blob).lines != self._store.text(cited.blob).lines:
                return FollowResult("changed", Place(path), (), True)
            return FollowResult(
                "unchanged" if path == cited.path else "moved", Place(path), (), True
            )

        length = cited.end - cited.start
        if blob and (found := self._in_file(cited, path, blob)):
            return found
        local = self.within(cited, blob) if blob else LineMatch("deleted")
        here = Place(path, local.start, local.end)
        candidates = [Place(path, line, line + length) for line in local.candidates]
        if local.state != "ambiguous":
            arrived, rivals = self._arrivals(cited, target, path)
            alone = (
                len(arrived) == 1 and not rivals and self._is_anchored(cited, target, arrived[0])
            )
            if alone and not self._is_retouched(cited, blob, local):
                return FollowResult("moved", arrived[0])
            if local.state == "changed":
                return FollowResult("changed", here, (), True)
            if absent == "unchecked" and not arrived:
                return FollowResult(absent)
            candidates = arrived or candidates or self._copies(cited, target)
        if not candidates:
            return self._resembling(cited, target) or FollowResult(absent)
        return FollowResult("ambiguous", None, tuple(candidates[:_CANDIDATES]))

    def _resembling(self, cited: CitedText, target: Snapshot) -> FollowResult | None:
        """Lines that were indented or edited as they moved are not gone."""
        assert cited.start and cited.end
        wanted, matches = set(self.query(cited).cited), self._matches(cited, target.tree)
        alike = list(compress(matches, gather(partial(self.is_likeness, cited), matches)))
        whole = squeezed(b"\n".join(self._store.text(cited.blob).cut(cited.start, cited.end)))
        places = []
        for match in alike[:_CANDIDATES]:
            lines = squeezed(self._store.text(match.blob).data)
            at = [number for number, line in enumerate(lines, 1) if line in wanted]
            # The stretch that has most of them, with room for the shorter lines at each end.
            near = max(
                ([n for n in at if 0 <= n - top < 2 * len(whole)] for top in at[:100]), key=len
            )
            above, below = whole.index(lines[near[0] - 1]), whole[::-1].index(lines[near[-1] - 1])
            last = len(self._store.text(match.blob).lines)
            places.append(Place(match.path, max(near[0] - above, 1), min(near[-1] + below, last)))
        if len(places) == 1 and is_distinctive(whole):
            return FollowResult("changed", places[0])
        return FollowResult("ambiguous", None, tuple(places)) if places else None

    def _is_anchored(self, cited: CitedText, target: Snapshot, place: Place) -> bool:
        entry = self._store.lookup(target.tree, place.path)
        assert entry and cited.start and cited.end and place.start
        old, new = self._store.text(cited.blob), self._store.text(entry.oid)
        if is_anchored(old, new, cited.start, cited.end, place.start):
            return True
        # A line or two with new neighbours has moved only if nothing else in the tree is like it.
        alone = len(old.occurrences(needle_of(old.cut(cited.start, cited.end)))) == 1
        return alone and self._copies(cited, target) == [place]

    def _is_retouched(self, cited: CitedText, blob: str | None, local: LineMatch) -> bool:
        """A line or two edited in place: the same words turning up elsewhere are chance."""
        assert cited.start and cited.end
        if not blob or local.state != "changed" or cited.end - cited.start > 1:
            return False
        before = self._store.text(cited.blob).cut(cited.start, cited.end)
        return alike(before, self._store.text(blob).cut(local.start, local.end))

    def _arrivals(self, cited: CitedText, target: Snapshot, own: str) -> tuple[list[Place], bool]:
        """Places in other files where the text is new, and whether another copy left its place."""

        def differing(tree: str, other: str, but: str) -> dict[str, str]:
            files = self._suspects(cited, tree).items()
            return {p: blob for p, blob in files if p != but and blob != self._blob(other, p)}

        new = differing(target.tree, cited.snapshot.tree, own)
        now = self._holding(cited, new)
        if not now:
            return [], False
        old = differing(cited.snapshot.tree, target.tree, cited.path)
        before = self._holding(cited, old)
        renamed = self.renames(cited.snapshot.tree, target.tree) if before else {}
        assert cited.start and cited.end
        length = cited.end - cited.start
        rivals = False
        for path, lines in before.items():
            later = renamed.get(path, path)
            there = now.get(later, [])
            if len(there) == len(lines):
                del now[later]
            elif len(there) < len(lines):
                rivals = True
                now.pop(later, None)
            else:
                diff = LineMap(self._hunks(old[path], new[later]))
                among = set(there)
                went = {diff.whole(line, length + 1, among) for line in lines}
                now[later] = [line for line in there if line not in went]
        return self._places(now, length), rivals

    def _copies(self, cited: CitedText, target: Snapshot) -> list[Place]:
        """Every place in `target` that holds the text."""
        assert cited.start and cited.end
        holding = self._holding(cited, self._suspects(cited, target.tree))
        return self._places(holding, cited.end - cited.start)

    def _suspects(self, cited: CitedText, tree: str) -> dict[str, str]:
        """The blob of each file in `tree` that may hold the text, by path."""
        if wanted := self.query(cited).cited:
            return {m.path: m.blob for m in self._matches(cited, tree) if m.cited == len(wanted)}
        files = self.files(tree, ())
        self._store.require(files.values())
        return files

    def _matches(self, cited: CitedText, tree: str) -> list[Match]:
        found = self.search.find(self.query(cited), [tree])
        if fault := found.unread.get(tree):
            raise fault.with_traceback(None)
        return [match for match in found.matches if self._blob(tree, match.path) == match.blob]

    def _blob(self, tree: str, path: str) -> str | None:
        entry = self._store.lookup(tree, path)
        return entry.oid if entry and entry.is_file else None

    def _holding(self, cited: CitedText, files: dict[str, str]) -> dict[str, list[int]]:
        assert cited.start and cited.end
        lines = self._store.text(cited.blob).cut(cited.start, cited.end)
        needle, longest = needle_of(lines), max(lines, key=len)
        found = {}
        for path, blob in files.items():
            try:
                text = self._store.text(blob)
            except TooLargeError:
                continue
            if longest in text.data and not text.not_text and (at := text.occurrences(needle)):
                found[path] = at
        return found

    @staticmethod
    def _places(found: dict[str, list[int]], length: int) -> list[Place]:
        return [Place(path, n, n + length) for path, lines in found.items() for n in lines]

    def _renames(self, old: str, new: str) -> dict[str, str]:
        def compute() -> dict[str, str]:
            return diffs.renames(self._store, old, new, diffs.changes(self._store, old, new))

        return self._cache.get(_RENAMES, (old, new), compute)

    def _diff(self, old: str, new: str) -> Hunks:
        return self._cache.get(_HUNKS, (old, new), lambda: diffs.hunks(self._store, old, new))
