"""Noticing edits to a base, and checking again only what they touch."""

import os
import stat
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kbgen.checks.results import Report
from kbgen.checks.validation import in_order
from kbgen.checks.verification import verify
from kbgen.evidence.options import Options
from kbgen.records.base import FINDINGS, load_base
from kbgen.records.config import CONFIG_NAME
from kbgen.site.output import OWN_PAGES

_WATCHED = (CONFIG_NAME, "mkdocs.yml", "mkdocs.yaml", FINDINGS, OWN_PAGES)

Snapshot = dict[str, tuple[int, int]]


def snapshot(root: Path) -> Snapshot:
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


def edits(root: Path, seen: Snapshot) -> Iterator[Set[str]]:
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


def verify_again(
    root: Path, options: Options, previous: Report | None, changed: Set[str]
) -> Report:
    """Rules between records use only their ids, so an edit in place affects no other's result."""
    if not (
        previous
        and changed <= set(previous.base.selected)
        and all((root / file).exists() for file in changed)
        and all(found.rule != "duplicate-id" for found in previous.diagnostics)
    ):
        return verify(load_base(root), options, compare=True)
    fresh = verify(load_base(root, [root / file for file in changed]), options, compare=True)
    results = [result for result in previous.results if result.record.file not in changed]
    results = sorted([*results, *fresh.results], key=lambda result: result.record.file)
    kept = [found for found in previous.diagnostics if found.file not in changed]
    return replace(
        previous,
        base=replace(previous.base, records=tuple(result.record for result in results)),
        results=tuple(results),
        diagnostics=in_order([*kept, *fresh.diagnostics]),
        sources={**previous.sources, **fresh.sources},
    )
