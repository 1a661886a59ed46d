"""git grep on a tree."""

import functools
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from kbgen import limits
from kbgen.evidence.git import process
from kbgen.evidence.git.patterns import extension_in, portable
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError

_FLAGS = ("-E", "-I", "-z", "--no-color", "--full-name", "--no-textconv", "--threads=1")
# As in a reader's terminal, `.` is a character and case is ignored beyond ASCII.
_LOCALE = {"LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"}


class BadPatternError(Exception):
    """git refuses the expression."""


def count(
    store: Store,
    tree: str,
    pattern: str,
    ignore_case: bool,
    pathspecs: Sequence[str] = (),
    as_bytes: bool = False,
) -> dict[str, int]:
    """The number of matching lines in each text file that has any. The blobs must be at hand."""
    listing = _grep(store, tree, pattern, ignore_case, "-c", pathspecs, as_bytes)
    rows = re.findall(rb"\w+:([^\0]+)\0(\d+)\n", listing)
    return {path.decode(errors="surrogateescape"): int(lines) for path, lines in rows}


def hits(
    store: Store, tree: str, pattern: str, ignore_case: bool
) -> dict[str, list[tuple[int, bytes]]]:
    """The number and text of each matching line, by file."""
    listing = _grep(store, tree, pattern, ignore_case, "-n")
    found: dict[str, list[tuple[int, bytes]]] = {}
    for path, line, text in re.findall(rb"\w+:([^\0]+)\0(\d+)\0([^\n]*)\n", listing):
        found.setdefault(path.decode(errors="surrogateescape"), []).append((int(line), text))
    return found


@functools.cache
def _has_extensions() -> bool:
    """Whether this build of git reads GNU's additions to patterns."""
    with tempfile.TemporaryDirectory(prefix="kbgen-") as folder:
        Path(folder, "sample").write_bytes(b"xy xy\n")
        args = ("grep", "--no-index", "-q", "-E", "-e", r"\<(x)\B\w\>\s\b\1\S")
        return process.run(None, *args, cwd=Path(folder)).code == 0


def _grep(
    store: Store,
    tree: str,
    pattern: str,
    ignore_case: bool,
    mode: str,
    pathspecs: Sequence[str] = (),
    as_bytes: bool = False,
) -> bytes:
    # GNU's own spelling is about three times as fast, where git has it.
    if (posix := portable(pattern)) != pattern and not _has_extensions():
        pattern = posix
    if (extension := extension_in(pattern)) and not _has_extensions():
        raise UnavailableError(
            f"this system's git doesn't understand `{extension}`",
            "write the pattern without it; for a word's edge, use [^[:alnum:]_]",
        )
    args = ["grep", *_FLAGS, mode, *(["-i"] if ignore_case else []), "-e", pattern, tree]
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
