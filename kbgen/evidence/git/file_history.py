"""Every commit that changed some files. It needs no blob."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store

_CHANGE_OR_COMMIT = re.compile(rb":(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0|([0-9a-f]+)\0")
_PATHS_AT_ONCE = 200
"""Keeps the command line within Windows' limit."""


class FileEdit(NamedTuple):
    """A file's blob before and after a commit; None where it is not a regular file."""

    commit: str
    old: str | None
    new: str | None


def edits_of(
    store: Store, commits: Iterable[str], paths: Collection[str]
) -> dict[str, list[FileEdit]]:
    """For each path, its edits in the order of `commits`. Git shows none for a merge."""
    edits: dict[str, list[FileEdit]] = {path: [] for path in paths}
    feed = "".join(f"{commit}\n" for commit in commits).encode()
    pathspecs = [f":(literal){path}" for path in edits]
    for first in range(0, len(pathspecs), _PATHS_AT_ONCE):
        flags = ("--stdin", "--root", "-r", "-z", "--no-renames")
        some = pathspecs[first : first + _PATHS_AT_ONCE]
        listing = diffs.read(store, "diff-tree", *flags, "--", *some, stdin=feed)
        commit = ""
        for old_mode, new_mode, old, new, name, heading in _CHANGE_OR_COMMIT.findall(listing):
            path = name.decode(errors="surrogateescape")
            if heading:
                commit = heading.decode()
            elif path in edits:
                edits[path].append(FileEdit(commit, _blob(old_mode, old), _blob(new_mode, new)))
    return edits


def subjects_of(store: Store, commits: Iterable[str]) -> dict[str, str]:
    """The first line of each one's message, for a few commits of a long history."""
    feed = "".join(f"{commit}\n" for commit in commits).encode()
    flags = ("--stdin", "--no-walk", "-z", "--encoding=UTF-8", "--format=%H %s")
    rows = diffs.read(store, "log", *flags, stdin=feed).decode(errors="replace").split("\0")
    return {commit: subject for commit, _, subject in (row.partition(" ") for row in rows)}


def _blob(mode: bytes, oid: bytes) -> str | None:
    return oid.decode() if mode.startswith(b"100") else None
