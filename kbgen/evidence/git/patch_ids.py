"""What commits change, reduced to ids that are equal for a commit and its cherry-pick.

`git patch-id` would take re-indented code for the same change, and can't give the inverse, so the
ids are worked out here from the same diffs.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store

_RAW_OR_COMMIT = re.compile(
    rb":(\d+) (\d+) (\w+) (\w+) \w\0(?P<path>[^\0]+)\0"
    rb"|(?P<commit>[0-9a-f]+)\0"
)
_COMMIT_LINE = re.compile(rb"^([0-9a-f]{40,64})\n", re.M)
_AT_ONCE = 200
"""How many commits' patches are held in memory together."""
_FILE_OR_LINK = (b"100", b"120")
"""How the modes start of entries that have a blob."""


class PatchId(NamedTuple):
    edits: str
    """The lines that it removes and adds in each file, wherever they stand."""
    inverse: str
    """The `edits` of the commit that undoes it."""
    context: str
    """The unchanged lines around the edits."""
    size: int
    """How many lines it removes or adds."""


def touched(store: Store, parent_of: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """The paths that each commit changes.

    It needs no blob, so it picks out the few commits whose patches are worth fetching.
    """
    paths: dict[str, list[str]] = {commit: [] for commit in parent_of}
    commit = ""
    for match in _RAW_OR_COMMIT.finditer(_raw(store, parent_of)):
        if match["commit"]:
            commit = match["commit"].decode()
        else:
            paths[commit].append(match["path"].decode(errors="surrogateescape"))
    return {commit: tuple(names) for commit, names in paths.items()}


def patch_ids(
    store: Store, parent_of: Mapping[str, str], choose: Callable[[Sequence[str]], Sequence[str]]
) -> dict[str, PatchId]:
    """The id of each commit that changes something. `choose` picks the paths that count."""
    store.require(_blobs_changed(store, parent_of))
    flags = ("--stdin", "-p", "-U3", "--no-renames", "--full-index", *diffs.PLAIN_DIFF)
    pairs = list(parent_of.items())
    ids = {}
    for first in range(0, len(pairs), _AT_ONCE):
        feed = _feed(dict(pairs[first : first + _AT_ONCE]))
        pieces = _COMMIT_LINE.split(diffs.read(store, "diff-tree", *flags, stdin=feed))
        for commit, patch in zip(pieces[1::2], pieces[2::2], strict=True):
            ids[commit.decode()] = _identify(patch, choose)
    return ids


def _blobs_changed(store: Store, parent_of: Mapping[str, str]) -> Iterator[str]:
    for old_mode, new_mode, old, new, _, _ in _RAW_OR_COMMIT.findall(_raw(store, parent_of)):
        if old_mode.startswith(_FILE_OR_LINK):
            yield old.decode()
        if new_mode.startswith(_FILE_OR_LINK):
            yield new.decode()


def _identify(patch: bytes, choose: Callable[[Sequence[str]], Sequence[str]]) -> PatchId:
    edits, inverse, context = hashlib.sha1(), hashlib.sha1(), hashlib.sha1()
    size = 0
    parts = {_path_of(part): part for part in (b"\n" + patch).split(b"\ndiff --git ")[1:]}
    for path in choose(list(parts)):
        header, _, body = parts[path].partition(b"\n@@ ")
        lines = body.split(b"\n")[1:]
        before = [line[1:].removesuffix(b"\r") for line in lines if line[:1] == b"-"]
        after = [line[1:].removesuffix(b"\r") for line in lines if line[:1] == b"+"]
        size += len(before) + len(after)
        if not body or before == after:
            # A binary file, a mode or only line ends: the header says all that there is.
            for pattern in (rb"index (\w+)\.\.(\w+)", rb"old mode (\d+)\nnew mode (\d+)"):
                if sides := re.search(pattern, header):
                    before.append(sides[1])
                    after.append(sides[2])
        name = header.partition(b"\n")[0]
        edits.update(repr((name, before, after)).encode())
        inverse.update(repr((name, after, before)).encode())
        context.update(b"\n".join(line.strip() for line in lines if line[:1] == b" "))
    return PatchId(edits.hexdigest(), inverse.hexdigest(), context.hexdigest(), size)


def _path_of(part: bytes) -> str:
    """A file's diff starts with `a/PATH b/PATH`."""
    names = part.partition(b"\n")[0]
    old_name = names[: len(names) // 2].strip(b'"')
    return old_name.removeprefix(b"a/").decode(errors="surrogateescape")


def _raw(store: Store, parent_of: Mapping[str, str]) -> bytes:
    if not parent_of:
        return b""
    flags = ("--stdin", "-r", "-z", "--no-renames")
    return diffs.read(store, "diff-tree", *flags, stdin=_feed(parent_of))


def _feed(parent_of: Mapping[str, str]) -> bytes:
    # Naming one parent gives a merge the diff that `cherry-pick -m 1` would apply.
    return "".join(f"{commit} {parent}\n" for commit, parent in parent_of.items()).encode()
