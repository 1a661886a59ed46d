"""For a path, each version of what stands there, and the releases that have that version."""

from collections.abc import Mapping
from functools import lru_cache

from kbgen.evidence.git.store import Store, TreeEntry
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet


class FileVersions:
    def __init__(self, store: Store, trees: Mapping[int, str]) -> None:
        """`trees` has the tree of each release that is to be looked at."""
        self._store = store
        self.trees = trees
        self.at = lru_cache(8192)(self._at)

    def blobs(self, path: str, among: ReleaseSet) -> dict[str, ReleaseSet]:
        """Each version of the regular file at `path` in those releases."""
        versions: dict[str, ReleaseSet] = {}
        for entry, some in self.at(path).items():
            if entry.is_file and (some := some & among):
                versions[entry.oid] = versions.get(entry.oid, NO_RELEASES) | some
        return versions

    def _at(self, path: str) -> dict[TreeEntry, ReleaseSet]:
        if path:
            folder, _, name = path.rpartition("/")
            pairs = [(self._store.child(e, name), some) for e, some in self.at(folder).items()]
        else:
            pairs = [(TreeEntry(b"40000", t), ReleaseSet.of(i)) for i, t in self.trees.items()]
        groups: dict[TreeEntry, ReleaseSet] = {}
        for entry, some in pairs:
            if entry:
                groups[entry] = groups.get(entry, NO_RELEASES) | some
        return groups
