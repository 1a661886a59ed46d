"""For a path, each version of what stands there, and the releases that have that version."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache

from kbgen.evidence.git.store import Store, TreeEntry
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet

_RawEntry = tuple[bytes, bytes, bytes]
"""A mode, a name and an id, as `Store.tree` gives them."""


class FileVersions:
    def __init__(
        self,
        store: Store,
        trees: Mapping[int, str],
        searchable: Callable[[ReleaseSet], ReleaseSet] = lambda among: among,
    ) -> None:
        """`trees` has the tree of each release that is to be looked at."""
        self._store = store
        self.trees = trees
        self.searchable = searchable
        """Those of some releases whose every file may be read."""
        self.at = lru_cache(8192)(self._at)
        self._files = lru_cache(8192)(self._files_at)
        self._listing = lru_cache(4096)(self._list)

    def blobs(self, path: str, among: ReleaseSet) -> dict[str, ReleaseSet]:
        """Each version of the regular file at `path` in those releases."""
        return {blob: both for blob, some in self._files(path).items() if (both := some & among)}

    def having(self, path: str, blob: str) -> ReleaseSet:
        """The releases with that very file at `path`."""
        return self._files(path).get(blob, NO_RELEASES)

    def _files_at(self, path: str) -> dict[str, ReleaseSet]:
        versions: dict[str, ReleaseSet] = {}
        for entry, some in self.at(path).items():
            if entry.is_file:
                versions[entry.oid] = versions.get(entry.oid, NO_RELEASES) | some
        return versions

    def _at(self, path: str) -> dict[TreeEntry, ReleaseSet]:
        """What stands at `path`, which is taken literally, and in which releases."""
        if not path:
            return self._roots
        folder, _, name = path.rpartition("/")
        versions = self._listing(folder).get(name.encode(errors="surrogateescape"), {})
        return {TreeEntry(e[0], e[2].hex()): ReleaseSet(bits) for e, bits in versions.items()}

    @cached_property
    def _roots(self) -> dict[TreeEntry, ReleaseSet]:
        roots: dict[TreeEntry, ReleaseSet] = {}
        for release, tree in self.trees.items():
            root = TreeEntry(b"40000", tree)
            roots[root] = roots.get(root, NO_RELEASES) | ReleaseSet.of(release)
        return roots

    def _list(self, folder: str) -> dict[bytes, dict[_RawEntry, int]]:
        """Each name's entries in the versions of a folder. Only what differs between them costs."""
        listing: dict[bytes, dict[_RawEntry, int]] = defaultdict(dict)
        before: set[_RawEntry] = set()
        passed = 0
        trees = [(entry.oid, some.bits) for entry, some in self.at(folder).items() if entry.is_tree]
        for tree, bits in [*trees, (None, 0)]:
            entries = set(self._store.tree(tree).values()) if tree else set()
            # An entry toggles the releases passed so far as it comes and as it goes, which leaves
            # those in between.
            for entry in sorted(entries ^ before):
                listing[entry[1]][entry] = listing[entry[1]].get(entry, 0) ^ passed
            before, passed = entries, passed | bits
        return listing
