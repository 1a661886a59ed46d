"""Noticing edits to a base, and checking again only what they touch."""

import os
import stat
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

from kbgen.records.base import FINDINGS
from kbgen.records.config import CONFIG_NAME
from kbgen.site.publish.output import OWN_PAGES

_WATCHED = (CONFIG_NAME, "mkdocs.yml", "mkdocs.yaml", FINDINGS, OWN_PAGES)

FileStamps = dict[str, tuple[int, int]]


def snapshot(root: Path) -> FileStamps:
    """The time and size of every file that the site depends on, by its path in the base."""
    found = {}
    paths = [str(root / name) for name in _WATCHED]
    for folder in paths[:]:
        for parent, _, names in os.walk(folder):
            paths += [f"{parent}/{name}" for name in names if not name.startswith(".")]
    within = len(f"{root}/")
    for path in paths:
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 (thousands of times a second)
            if not stat.S_ISDIR(status.st_mode):
                found[path[within:]] = (status.st_mtime_ns, status.st_size)
    return found


def edits(root: Path, seen: FileStamps) -> Iterator[Set[str]]:
    """Yields the files that were changed, added or removed, starting from `seen`."""
    while True:
        started = time.monotonic()
        now, settled = snapshot(root), seen
        # An editor empties a file before it writes it, and a checkout writes many.
        while now != settled:
            time.sleep(0.03)
            settled, now = now, snapshot(root)
        if now == seen:
            time.sleep(max(0.1, 5 * (time.monotonic() - started)))
        else:
            changed, seen = {file for file, _ in now.items() ^ seen.items()}, now
            yield changed
