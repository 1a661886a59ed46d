"""The files that pathspecs select in many trees, and scratch trees of chosen blobs."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store

_ROW = re.compile(rb"[0-9a-f]+ [0-9a-f]+\n|:\d+ (\d+) [0-9a-f]+ ([0-9a-f]+) \w\0([^\0]+)\0")


def steps(store: Store, trees: Sequence[str], pathspecs: Sequence[str]) -> list[dict[str, str]]:
    """For each tree, the selected files that differ from the tree before; "" for one removed."""
    pairs = "".join(f"{old} {new}\n" for old, new in pairwise([store.empty_tree, *trees]))
    flags = ("--stdin", "-r", "-z", "--no-renames")
    listing = diffs.read(store, "diff-tree", *flags, "--", *pathspecs, stdin=pairs.encode())
    found: list[dict[str, str]] = []
    for mode, blob, path in _ROW.findall(listing):
        if path:
            found[-1][path.decode(errors="surrogateescape")] = diffs.file_blob(mode, blob) or ""
        else:
            found.append({})
    if len(found) != len(trees):
        raise store.damage()
    return found


def tree_of_blobs(store: Store, blobs: Iterable[str]) -> str:
    """A scratch tree in which each blob's name is its id."""
    listing = "".join(f"100644 blob {blob}\t{blob}\n" for blob in blobs)
    return diffs.read(store, "mktree", "--missing", stdin=listing.encode()).decode().strip()
