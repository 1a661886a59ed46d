"""What differs between two trees or two blobs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kbgen.evidence.git import process
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError

PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--diff-algorithm=myers")
_FATAL = 128
"""The status with which git dies, as it does on an object that it can't read."""
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
_EDITED = re.compile(rb"^[-+].*", re.M)
_RAW = re.compile(rb":(\d+) (\d+) ([0-9a-f]+) ([0-9a-f]+) \w\0([^\0]+)\0")
_RENAME = re.compile(rb"R\d+\0([^\0]+)\0([^\0]+)\0")


class Change(NamedTuple):
    """A path's blob before and after; None where it is not a regular file."""

    path: str
    old: str | None
    new: str | None


def changes(store: Store, old: str, new: str, pathspecs: Sequence[str] = ()) -> list[Change]:
    """The files that differ between two trees. It needs no blob."""
    flags = ("-z", "--no-renames")
    if pathspecs:
        listing = read(store, "diff-tree", "-r", *flags, old, new, "--", *pathspecs)
    else:
        listing = store.compare(old, new, *flags)
    changed = []
    for old_mode, new_mode, before, after, path in _RAW.findall(listing):
        name = path.decode(errors="surrogateescape")
        changed.append(Change(name, file_blob(old_mode, before), file_blob(new_mode, after)))
    return changed


def file_blob(mode: bytes, oid: bytes) -> str | None:
    """The id in a row of git's raw diff, if the row's mode is that of a regular file."""
    if mode.startswith(b"100"):
        return oid.decode()
    return None


def files(store: Store, tree: str, pathspecs: Sequence[str] = ()) -> dict[str, str]:
    """The blob of each regular file in `tree` that the pathspecs select, by path."""
    listed = changes(store, store.empty_tree, tree, pathspecs)
    return {change.path: change.new for change in listed if change.new}


def renames(store: Store, old: str, new: str, differing: Sequence[Change]) -> dict[str, str]:
    """The new path of each file that git takes to be renamed. `differing` is their `changes`."""
    removed = [change.old for change in differing if change.old and not change.new]
    added = [change.new for change in differing if change.new and not change.old]
    if not removed or not added:
        return {}
    store.require(removed + added)
    flags = ("-z", "-M", "-l0", "--name-status", "--diff-filter=R")
    # To git, any two empty files are one file renamed.
    empty = {change.path for change in differing if change.old == store.empty_blob}
    new_paths = {}
    for before, after in _RENAME.findall(store.compare(old, new, *flags)):
        old_path = before.decode(errors="surrogateescape")
        if old_path not in empty:
            new_paths[old_path] = after.decode(errors="surrogateescape")
    return new_paths


def hunks(store: Store, old: str, new: str) -> list[list[int]]:
    """Each edit between two blobs as [old start, old count, new start, new count].

    Lines count from 1. With a count of 0, the start is the line that follows the edit.
    """
    edits = []
    for row in _HUNK.findall(_unified(store, old, new)):
        # git leaves out a count of 1, and starts an empty side at the line before the edit.
        start, count, new_start, new_count = (int(number or 1) for number in row)
        if count == 0:
            start += 1
        if new_count == 0:
            new_start += 1
        edits.append([start, count, new_start, new_count])
    return edits


def edited_lines(store: Store, old: str | None, new: str | None) -> list[bytes]:
    """The lines that differ between two blobs, each after its `-` or `+`. None is no file."""
    return _EDITED.findall(_unified(store, old, new).partition(b"\n@@ ")[2])


def _unified(store: Store, old: str | None, new: str | None) -> bytes:
    store.require(filter(None, (old, new)))
    flags = ("-p", "-U0", "--inter-hunk-context=0", "-a", "--ignore-cr-at-eol", *PLAIN_DIFF)
    return store.compare(_tree_holding(store, old), _tree_holding(store, new), *flags)


def _tree_holding(store: Store, blob: str | None) -> str:
    if blob:
        return store.tree_of(blob)
    return store.empty_tree


def read(store: Store, *args: str, stdin: bytes = b"") -> bytes:
    """The output of a command on objects that should all be at hand."""
    done = process.run(store.path, *args, stdin=stdin)
    if done.code == _FATAL or "error:" in done.err:
        raise store.damage()
    if done.code:
        raise UnavailableError.quoting("git could not compare the files", done.complaint)
    return done.out
