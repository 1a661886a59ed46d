"""git grep on a tree."""

import re
from collections.abc import Sequence

from kbgen import limits
from kbgen.evidence.git import process
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError

_FLAGS = ("-E", "-I", "-z", "--no-color", "--full-name", "--no-textconv", "--threads=1")
# As in a reader's terminal, `.` is a character and case is ignored beyond ASCII.
_LOCALE = {"LC_ALL": "C.UTF-8"}


class BadPatternError(Exception):
    """git refuses the expression."""


def count(
    store: Store,
    tree: str,
    pattern: str,
    ignore_case: bool,
    pathspecs: Sequence[str],
    as_bytes: bool = False,
) -> dict[str, int]:
    """The number of matching lines in each text file that has any. The blobs must be at hand."""
    listing = _grep(store, tree, pattern, ignore_case, pathspecs, "-c", as_bytes=as_bytes)
    rows = re.findall(rb"\w+:([^\0]+)\0(\d+)\n", listing)
    return {path.decode(errors="surrogateescape"): int(lines) for path, lines in rows}


def hits(
    store: Store, tree: str, pattern: str, ignore_case: bool, path: str
) -> list[tuple[int, bytes]]:
    """The number and text of each matching line of one file."""
    listing = _grep(store, tree, pattern, ignore_case, [f":(literal){path}"], "-n", "-h")
    return [(int(line), text) for line, text in re.findall(rb"(\d+)\0([^\n]*)\n", listing)]


def _grep(
    store: Store,
    tree: str,
    pattern: str,
    ignore_case: bool,
    pathspecs: Sequence[str],
    *mode: str,
    as_bytes: bool = False,
) -> bytes:
    args = ["grep", *_FLAGS, *mode, *(["-i"] if ignore_case else []), "-e", pattern, tree]
    seconds = process.time_limit()
    try:
        done = process.run(
            store.path,
            *args,
            "--",
            *pathspecs,
            env=None if as_bytes else _LOCALE,
            timeout=seconds,
            memory=limits.SEARCH_MEMORY_BYTES,
        )
    except process.StoppedError:
        raise UnavailableError(
            f"the search was stopped after {seconds:g} seconds",
            "simplify the pattern or narrow `paths`; KBGEN_TIMEOUT sets the limit",
        ) from None
    if done.code == 128 and done.err.startswith("fatal: -e option") and "emory" not in done.err:
        raise BadPatternError(done.err.strip().rpartition(": ")[2])
    # An unreadable blob also exits 1, and says so only here.
    if "unable to read" in done.err:
        raise store.damage()
    if done.code not in (0, 1) or "error:" in done.err:
        raise UnavailableError.quoting("the search could not be run", done.complaint)
    return done.out
