"""The paths that each commit changes, which pick out the few commits worth reading."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from posixpath import basename

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git import patch_ids
from kbgen.evidence.git.graph import CommitGraph
from kbgen.evidence.git.store import Store
from kbgen.tracking.path_roles import without_bookkeeping

_MONTH = 30 * 86400
_TOUCHED = Namespace("touched", dict[str, tuple[str, ...]])


class ChangedPaths:
    def __init__(
        self, store: Store, cache: Cache, history: CommitGraph, shipped: Sequence[str]
    ) -> None:
        """`shipped` are the commits that a release or the default branch has: those to search."""
        self._store, self._cache, self._history = store, cache, history
        self.shipped = shipped

    def of(self, commit: str) -> tuple[str, ...]:
        """What it changes from its first parent."""
        if commit not in self._paths:
            self.read([commit])
        return self._paths.get(commit, ())

    def read(self, commits: Iterable[str]) -> None:
        """Find out at once for those that are not shipped."""
        others = self.first_parents(commit for commit in commits if commit not in self._paths)
        self._paths.update(patch_ids.touched(self._store, others))

    def same_as(self, commit: str) -> list[str]:
        """The shipped commits that change just the paths that it does, changelogs apart."""
        paths = without_bookkeeping(self.of(commit))
        return self._by_paths.get(paths, []) if paths else []

    def changing(self, name: str) -> list[tuple[str, str]]:
        """Each shipped commit that changes a file of this name in any folder, with the path."""
        return self._by_name.get(name, [])

    def first_parents(self, commits: Iterable[str]) -> dict[str, str]:
        parents = self._history.parents
        return {commit: parents[commit][0] for commit in commits if parents.get(commit)}

    @cached_property
    def _paths(self) -> dict[str, tuple[str, ...]]:
        """Cached by month, so that a push adds to one row."""
        months: dict[int, dict[str, str]] = defaultdict(dict)
        for commit, parent in self.first_parents(self.shipped).items():
            months[self._history.time[commit] // _MONTH][commit] = parent
        keys = {month: tuple(sorted(pairs.items())) for month, pairs in months.items()}
        known = {month: self._cache.peek(_TOUCHED, key) for month, key in keys.items()}
        new = {c: p for month in months if known[month] is None for c, p in months[month].items()}
        paths = patch_ids.touched(self._store, new)
        for month, remembered in known.items():
            if remembered is None:
                self._cache.put(_TOUCHED, keys[month], {c: paths[c] for c in months[month]})
            else:
                paths |= remembered
        return paths

    @cached_property
    def _by_paths(self) -> dict[tuple[str, ...], list[str]]:
        groups = defaultdict(list)
        for commit in self.shipped:
            groups[without_bookkeeping(self._paths.get(commit, ()))].append(commit)
        return groups

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        groups = defaultdict(list)
        for commit in self.shipped:
            for path in self._paths.get(commit, ()):
                groups[basename(path)].append((commit, path))
        return groups
