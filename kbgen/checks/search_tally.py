"""What a record's search finds in some trees. Each distinct file is searched only once."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kbgen import limits
from kbgen.cache import Namespace
from kbgen.checks.search_patterns import with_tolerant_anchors
from kbgen.evidence.git import grep, selections
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.store import Store
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.models import OnlyIn, Search
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Hit
from kbgen.tracking.blob_matches import MOST_HITS, BlobMatcher, Pattern

_WILDCARD = re.compile(r"[*?\[\\]")

_Pathspecs = tuple[str, ...] | None
"""What git is told for one of a search's paths. Empty selects all, and None selects nothing."""


class Tally(NamedTuple):
    files: int = 0
    """How many text files were searched."""
    skipped: int = 0
    matches: int = 0
    strays: int = 0
    """Matching lines outside `only_in`."""
    rewritten: int = 0
    """Of the lines that `expect` may find too many, those in files that a build may have made."""
    hits: tuple[Hit, ...] = ()
    fingerprint: str = ""
    """Equal for two trees in which the same lines match in the same files."""
    idle_paths: tuple[str, ...] = ()
    has_near_miss: bool = False
    refusal: str = ""
    """Why git refuses the pattern."""


_TALLIES = Namespace("search", Tally)


def tallies(
    search: Search, index: SourceIndex, snapshots: Sequence[Snapshot]
) -> dict[Snapshot, Tally | UnavailableError]:
    only_in = search.expect.only_in if isinstance(search.expect, OnlyIn) else ()

    def key(snapshot: Snapshot) -> tuple[object, ...]:
        asked = (search.pattern, search.ignore_case, search.paths, only_in)
        return snapshot.tree, snapshot.rewritten, *asked

    found: dict[Snapshot, Tally | UnavailableError] = {}
    # A path such as `app/[id]` is a folder in some trees and a pattern in others.
    groups: dict[tuple[_Pathspecs, ...], list[Snapshot]] = defaultdict(list)
    for snapshot in snapshots:
        if known := index.cache.peek(_TALLIES, key(snapshot)):
            found[snapshot] = known
            continue
        try:
            groups[_selectors(search, only_in, index.store, snapshot.tree)].append(snapshot)
        except UnavailableError as fault:
            found[snapshot] = fault

    def count(selectors: tuple[_Pathspecs, ...]) -> Mapping[Snapshot, Tally | UnavailableError]:
        try:
            return _count(search, index, selectors, groups[selectors])
        except grep.BadPatternError as error:
            return dict.fromkeys(groups[selectors], Tally(refusal=str(error)))
        except UnavailableError as fault:
            return dict.fromkeys(groups[selectors], fault)

    for counted in gather(count, groups):
        found |= counted
        for snapshot, tally in counted.items():
            if isinstance(tally, Tally):
                index.cache.put(_TALLIES, key(snapshot), tally)
    return found


def pathspecs_for(paths: Sequence[str], store: Store | None = None, tree: str = "") -> list[str]:
    """Each path as git must be told it. With a tree, `app/[id]` may name a real folder."""
    specs = []
    for given in paths:
        steps = [step for step in given.split("/") if step not in ("", ".")]
        # To git, `**.py` is only `*.py`.
        path = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", "/".join(steps)) or "**"
        if ".." in steps or "\0" in path:
            continue
        if not _WILDCARD.search(path) or (store and store.lookup(tree, path)):
            is_plain = re.fullmatch(r"\w[\w./-]*", path)
            specs.append(path if is_plain else f":(literal){path}")
        else:
            specs.append(f":(glob){path}")
            if "*" not in path.rpartition("/")[2] or given.endswith("/"):
                specs.append(f":(glob){path}/**")
    return specs


def _selectors(
    search: Search, only_in: Sequence[str], store: Store, tree: str
) -> tuple[_Pathspecs, ...]:
    """The pathspecs of `only_in`, and then those of each of the search's paths."""
    by_path = [tuple(pathspecs_for([path], store, tree)) or None for path in search.paths]
    return tuple(pathspecs_for(only_in, store, tree)) or None, *(by_path or [()])


def _count(
    search: Search, index: SourceIndex, selectors: Sequence[_Pathspecs], snapshots: list[Snapshot]
) -> dict[Snapshot, Tally | UnavailableError]:
    store = index.store
    trees = [snapshot.tree for snapshot in snapshots]
    allowed_steps, *steps_by_path = (_steps(store, trees, specs) for specs in selectors)
    blobs = {blob for steps in steps_by_path for step in steps for blob in step.values() if blob}
    if len(trees) > 1 and len(blobs) > limits.SEARCHED_FILES:
        reason = f"the search covers over {limits.SEARCHED_FILES:,} files in these releases"
        raise UnavailableError(reason, "narrow its `paths`")
    # A file that can't be read must leave unknown only the trees that have it.
    fault = store.why_no_blob
    try:
        store.require(blobs)
    except UnavailableError as why:
        fault = why
    unread = store.lacking(blobs)

    pattern = Pattern(search.pattern, with_tolerant_anchors(search.pattern), search.ignore_case)
    files = _SelectedFiles(
        search, index.matcher, *index.matcher.matches(pattern, blobs - unread), unread
    )
    counted = {}
    for snapshot, allowed, *by_path in zip(snapshots, allowed_steps, *steps_by_path, strict=True):
        files.advance(allowed, by_path)
        if not files.has_unread:
            counted[snapshot] = files.tally(snapshot)
    shown_blobs = {blob for _, shown in counted.values() for blob in shown.values()}
    hits = index.matcher.hits(pattern, shown_blobs)
    found: dict[Snapshot, Tally | UnavailableError] = dict.fromkeys(snapshots, fault)
    for snapshot, (tally, shown) in counted.items():
        found[snapshot] = _with_hits(tally, shown, hits)
    return found


def _steps(store: Store, trees: Sequence[str], specs: _Pathspecs) -> list[dict[str, str]]:
    if specs is None:
        return [{} for _ in trees]
    return selections.steps(store, trees, specs)


class _SelectedFiles:
    """The files that a search selects in one tree after another. Only what differs costs."""

    def __init__(
        self,
        search: Search,
        matcher: BlobMatcher,
        counts: Mapping[str, int],
        near_misses: set[str],
        unread: set[str],
    ) -> None:
        self._search = search
        self._matcher = matcher
        self._counts = counts
        self._near_misses = near_misses
        self._unread = unread
        self._allowed: set[str] = set()
        self._by_path: list[set[str]] = [set() for _ in search.paths or [""]]
        self._blobs: dict[str, str] = {}
        self._matching: dict[str, str] = {}
        self._kinds: Counter[str] = Counter()

    @property
    def has_unread(self) -> bool:
        return self._kinds["unread"] > 0

    def advance(self, allowed: Mapping[str, str], by_path: Sequence[Mapping[str, str]]) -> None:
        """Go to the next tree, given its `selections.steps`."""
        changed: dict[str, str] = {}
        for selected, step in zip(
            (self._allowed, *self._by_path), (allowed, *by_path), strict=True
        ):
            selected.difference_update(step)
            selected.update(path for path, blob in step.items() if blob)
        for step in by_path:
            changed |= step
        for path, blob in changed.items():
            if old := self._blobs.pop(path, None):
                self._kinds.subtract(self._kinds_of(old))
                self._matching.pop(path, None)
            if blob:
                self._blobs[path] = blob
                self._kinds.update(self._kinds_of(blob))
                if blob in self._counts:
                    self._matching[path] = blob

    def tally(self, snapshot: Snapshot) -> tuple[Tally, dict[str, str]]:
        """All but the hits, and the blob of each file that they are to be taken from."""
        lines = {path: self._counts[blob] for path, blob in sorted(self._matching.items())}
        strays = []
        suspects = list(lines)
        if isinstance(self._search.expect, OnlyIn):
            suspects = strays = [path for path in lines if path not in self._allowed]
        idle_paths = []
        if len(self._search.paths) > 1:
            selected = zip(self._search.paths, self._by_path, strict=True)
            idle_paths = [path for path, files in selected if not files]
        shown = {}
        room = MOST_HITS
        for path in strays or lines:
            if room > 0:
                shown[path] = self._matching[path]
                room -= lines[path]
        # The hits tell two results apart, unless there are too many to show.
        unshown = sorted(self._matching.items()) if sum(lines.values()) > MOST_HITS else []
        tally = Tally(
            files=self._kinds["plain"] + self._kinds["marked"] + self._kinds["legacy"],
            skipped=self._kinds["other"],
            matches=sum(lines.values()),
            strays=sum(lines[path] for path in strays),
            rewritten=sum(lines[path] for path in suspects if not snapshot.is_faithful(path)),
            fingerprint=ascii((lines, unshown)),
            idle_paths=tuple(idle_paths),
            has_near_miss=self._kinds["near miss"] > 0,
        )
        return tally, shown

    def _kinds_of(self, blob: str) -> list[str]:
        if blob in self._unread:
            return ["unread"]
        form = self._matcher.form(blob)
        return [form, "near miss"] if blob in self._near_misses else [form]


def _with_hits(
    tally: Tally, shown: Mapping[str, str], rows: Mapping[str, list[tuple[int, str]]]
) -> Tally | UnavailableError:
    if any(blob not in rows for blob in shown.values()):
        return UnavailableError("git gave two different answers to the search")
    hits = [Hit(path, *row) for path, blob in shown.items() for row in rows[blob]][:MOST_HITS]
    content = tally.fingerprint + ascii([hit.text for hit in hits])
    fingerprint = hashlib.sha256(content.encode()).hexdigest()[:32]
    return tally._replace(hits=tuple(hits), fingerprint=fingerprint)
