"""For a path, each version of what stands there, and the releases that have that version."""

from collections.abc import Iterable
from functools import lru_cache

from kbgen.evidence.git.store import Store, TreeEntry
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet


class FileVersions:
    def __init__(self, store: Store, trees: Iterable[str | None]) -> None:
        """`trees` has each release's tree, or None for one that has no tag."""
        self._store = store
        self._trees = list(trees)
        self.at = lru_cache(4096)(self._at)

    def _at(self, path: str) -> dict[TreeEntry, ReleaseSet]:
        if path:
            folder, _, name = path.rpartition("/")
            pairs = [(self._store.child(e, name), some) for e, some in self.at(folder).items()]
        else:
            trees = enumerate(self._trees)
            pairs = [(TreeEntry(b"40000", tree), ReleaseSet.of(i)) for i, tree in trees if tree]
        groups: dict[TreeEntry, ReleaseSet] = {}
        for entry, some in pairs:
            if entry:
                groups[entry] = groups.get(entry, NO_RELEASES) | some
        return groups
