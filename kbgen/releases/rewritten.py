"""Reverted changes that came back inside some other commit, which no patch or message shows."""

from collections import Counter

from kbgen.cache import Namespace
from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex

_FILES = 20
_SHORTEST_LINE = 6


_BACK = Namespace("back", list[int])


def back_in(source_index: SourceIndex, commit: str, revert: str, among: ReleaseSet) -> ReleaseSet:
    """Those of these releases that have most of the lines that `commit` added and `revert` took."""

    def compute() -> list[int]:
        store, files = source_index.store, source_index.file_versions
        parents = source_index.upstream.history.parents[commit]
        trees = [peeled.tree for c in (*parents[:1], commit, revert) if (peeled := store.peel(c))]
        changes = [c for c in diffs.changes(store, *trees[:2]) if c.new][:_FILES] if parents else []
        after_revert = [store.lookup(trees[-1], change.path) for change in changes]
        undone = [entry.oid if entry and entry.is_file else None for entry in after_revert]
        versions = [
            {e.oid: m & among for e, m in files.at(c.path).items() if e.is_file and m & among}
            for c in changes
        ]
        blobs = [*undone, *(b for c in changes for b in c[1:]), *(b for v in versions for b in v)]
        store.require(filter(None, blobs))
        total, present = 0, Counter[int]()
        for change, reverted, later in zip(changes, undone, versions, strict=True):
            taken = _lines(store, change.new) - _lines(store, change.old) - _lines(store, reverted)
            total += len(taken)
            for blob, mask in later.items() if taken else ():
                present.update(dict.fromkeys(mask, len(taken & _lines(store, blob))))
        return [index for index, lines in present.items() if 2 * lines > total]

    key = (source_index.releases.fingerprint, commit, revert, hex(among.bits))
    return ReleaseSet.of(*source_index.cache.get(_BACK, key, compute))


def _lines(store: Store, blob: str | None) -> set[bytes]:
    stripped = (line.strip() for line in store.text(blob).lines) if blob else ()
    return {line for line in stripped if len(line) >= _SHORTEST_LINE}
