"""The past versions of a base's own files, from one pass over its git history."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kbgen.evidence.git import process
from kbgen.evidence.git.store import Store
from kbgen.evidence.git.worktree import Worktree, prefix_of, top_of
from kbgen.evidence.unavailable import UnavailableError

# Only first parents are followed, so that a branch's work counts from the day of its merge.
_LOG = (
    *("log", "--first-parent", "--diff-merges=first-parent", "--root", "--reverse"),
    *("--raw", "-z", "--no-abbrev", "--no-renames", "--diff-filter=AMT"),
    *("--no-show-signature", "--no-relative", "--no-follow", "--format=time %ct"),
)
_ROW = re.compile(rb"time (?P<time>\d+)\0|:\d+ \d+ \w+ (?P<blob>\w+) \w\0(?P<path>[^\0]+)\0")


class CommittedFile(NamedTuple):
    file: str
    """Its path from the base."""
    blob: str
    time: int
    """When it was committed, in seconds since 1970."""


class OwnHistory(NamedTuple):
    versions: list[CommittedFile]
    """Oldest first. A later commit always has a later time, even if its clock was wrong."""
    store: Store


@contextlib.contextmanager
def own_history(root: Path, paths: Sequence[str]) -> Iterator[OwnHistory]:
    """Raises UnavailableError unless the whole history of these paths in `root` is at hand."""
    top = top_of(root)
    if not top:
        raise UnavailableError("the base is in no git repository")
    tree = Worktree.at(top)
    if process.read(tree.git_dir, "rev-parse", "--is-shallow-repository").strip() == b"true":
        hint = "run `git fetch --unshallow`; on GitHub, check out with `fetch-depth: 0`"
        raise UnavailableError("the base's clone is shallow", hint)

    prefix = prefix_of(root)
    pathspecs = [f":(top,literal){prefix}{path}" for path in paths]
    log = process.read(tree.git_dir, *_LOG, "--ignore-missing", "HEAD", "--", *pathspecs)
    versions = list(_versions(log, prefix))
    if not versions:
        raise UnavailableError("the base has not been committed")
    with tree.store() as store:
        yield OwnHistory(versions, store)


def _versions(log: bytes, prefix: str) -> Iterator[CommittedFile]:
    time = 0
    for row in _ROW.finditer(log):
        if row["time"]:
            time = max(int(row["time"]), time + 1)
        else:
            file = os.fsdecode(row["path"]).removeprefix(prefix)
            yield CommittedFile(file, row["blob"].decode(), time)
