"""Telling, with one pass over their distinct files, which trees a search treats alike."""

import contextlib
import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from kbgen import limits
from kbgen.cache import Cache, Namespace
from kbgen.checks.search_patterns import with_tolerant_anchors
from kbgen.checks.search_run import COUNTED, Counted, form_of, pathspecs_for
from kbgen.evidence.git import grep, selections
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.models import OnlyIn, Search


class Likeness(NamedTuple):
    """Trees with equal numbers are alike."""

    verdict: int
    """The search holds in all of them or in none."""
    lines: int
    """The same lines match, in the same files."""


_LIKENESSES = Namespace("search-likeness", list[Likeness])


def likenesses(search: Search, store: Store, cache: Cache, trees: Sequence[str]) -> list[Likeness]:
    """One for each tree. Raises UnavailableError."""
    asked = (search.pattern, search.ignore_case, search.paths)
    key = (*asked, repr(search.expect), *trees)
    if known := cache.peek(_LIKENESSES, key):
        return known
    specs = [[pathspecs_for([path], store, tree) for tree in trees] for path in search.paths]
    if any(each != mine[0] or not each for mine in specs for each in mine):
        # A path such as `app/[id]` is a folder in some trees and a pattern in others.
        return [Likeness(number, number) for number in range(len(trees))]
    by_path = [selections.steps(store, trees, mine[0]) for mine in specs or [[[]]]]
    blobs = {blob for steps in by_path for step in steps for blob in step.values() if blob}
    if len(blobs) > limits.SEARCHED_FILES:
        reason = f"the search covers over {limits.SEARCHED_FILES:,} files in these releases"
        raise UnavailableError(reason, "narrow its `paths`")
    # A file that can't be read must leave unknown only the trees that have it.
    with contextlib.suppress(UnavailableError):
        store.require(blobs)
    unread = store.lacking(blobs)
    matches, doubtful = _matches(search, store, cache, blobs - unread)
    found = _numbered(search, store, by_path, matches, doubtful | unread)
    if not unread:
        cache.put(_LIKENESSES, key, found)
        cache.put(COUNTED, asked, Counted([*trees], {b: len(hits) for b, hits in matches.items()}))
    return found


def _numbered(
    search: Search,
    store: Store,
    by_path: Sequence[Sequence[Mapping[str, str]]],
    matches: Mapping[str, tuple[bytes, ...]],
    doubtful: set[str],
) -> list[Likeness]:
    """`by_path` has the `selections.steps` of each of the search's `paths`."""

    @functools.cache
    def is_text(blob: str) -> bool:
        try:
            return bool((text := store.text(blob)).data) and not text.not_text
        except UnavailableError:
            return True

    numbers: dict[Hashable, int] = {}
    selected: list[dict[str, str]] = [{} for _ in by_path]
    notable: dict[str, str] = {}
    found = []
    for steps in zip(*by_path, strict=True):
        for files, step in zip(selected, steps, strict=True):
            for path, blob in step.items():
                files.pop(path, None)
                notable.pop(path, None)
                files.update({path: blob} if blob else {})
                notable.update({path: blob} if blob in matches or blob in doubtful else {})
        lines = {path: matches[blob] for path, blob in notable.items() if blob in matches}
        verdict = (
            tuple(map(bool, selected)),
            any(is_text(blob) for files in selected for blob in files.values()),
            frozenset(file for file in notable.items() if file[1] in doubtful),
            _tally(search, lines),
        )
        keys = (verdict, frozenset(lines.items()))
        found.append(Likeness(*(numbers.setdefault(key, len(numbers)) for key in keys)))
    return found


def _matches(
    search: Search, store: Store, cache: Cache, blobs: set[str]
) -> tuple[dict[str, tuple[bytes, ...]], set[str]]:
    """Each blob's matching lines, and the blobs where a CRLF, BOM or encoding may hide more."""
    pattern, ignore_case = search.pattern, search.ignore_case
    tree = selections.tree_of_blobs(store, blobs)
    matches = grep.matching_lines(store, tree, pattern, ignore_case)
    others = []
    if odd := [blob for blob in blobs if form_of(store, cache, blob) in ("marked", "legacy")]:
        tree = selections.tree_of_blobs(store, odd)
        others.append(grep.count(store, tree, pattern, ignore_case, (), as_bytes=True))
        if (tolerant := with_tolerant_anchors(pattern)) != pattern:
            others.append(grep.count(store, tree, tolerant, ignore_case, ()))
    doubtful = {b for more in others for b, n in more.items() if n > len(matches.get(b, ()))}
    return {blob: tuple(lines) for blob, lines in matches.items()}, doubtful


def _tally(search: Search, lines: Mapping[str, Sequence[bytes]]) -> Hashable:
    """As much of the matches as `expect` can tell apart."""
    if isinstance(search.expect, OnlyIn):
        return frozenset(lines)
    most = search.expect if isinstance(search.expect, int) else 0
    return min(sum(map(len, lines.values())), most + 1)
