"""What a record's search finds in other trees than the one that it names."""

import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from kbgen import limits
from kbgen.cache import Namespace
from kbgen.checks.search_patterns import with_tolerant_anchors
from kbgen.checks.search_run import judge, pathspecs_for
from kbgen.evidence.git import grep, selections
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.store import Store, TooLargeError
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import count, shorten
from kbgen.records.models import OnlyIn, Search
from kbgen.releases.answers import Presence, Reason, Ruling
from kbgen.releases.default_branch import OnMain
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import SearchRun

_FEW = 3
_HOLDS = Reason("same", "the search gives the expected result")


class _Likeness(NamedTuple):
    """Trees with equal numbers are alike."""

    verdict: int
    """The search holds in all of them or in none."""
    lines: int
    """The same lines match, in the same files."""


_LIKENESSES = Namespace("search-likeness", list[_Likeness])


@dataclass(frozen=True, slots=True)
class SearchPresence:
    presence: Presence
    """Held where the result is as expected, and absent where it is proved not to be."""
    differing: tuple[ReleaseSet, ...]
    """The releases where the result isn't as expected, grouped by the lines that match."""

    @property
    def holds(self) -> ReleaseSet:
        return self.presence.held

    @property
    def differs(self) -> ReleaseSet:
        return self.presence.absent


def search_presence(pinned: SearchRun, index: SourceIndex, among: ReleaseSet) -> SearchPresence:
    """`pinned` is the verified run at the search's own pin."""
    snapshots, unread = {}, []
    for release in among:
        try:
            snapshots[release] = index.releases.snapshot(release)
        except UnavailableError as fault:
            unread.append((ReleaseSet.of(release), Reason.unreadable(fault)))
    rulings, differing = _in_trees(pinned, index, snapshots)
    return SearchPresence(Presence.of([*unread, *rulings], among), differing)


def search_on_main(pinned: SearchRun, index: SourceIndex, start: int, end: int) -> OnMain:
    """As `default_branch.on_main`, for a search. Raises UnavailableError."""
    upstream, history = index.upstream, index.upstream.history
    times = history.mainline_times
    span = range(max(bisect.bisect_right(times, start) - 1, 0), bisect.bisect_right(times, end))
    commits = {moment: index.store.peel(history.mainline[moment]) for moment in span}
    snapshots = {m: Snapshot(each.tree, each.commit) for m, each in commits.items() if each}
    moments = ReleaseSet.of(*span)
    found = Presence.of(_in_trees(pinned, index, snapshots)[0], moments)
    if found.held:
        return OnMain(times[found.held.first])
    whole = bool(times) and upstream.complete_until(end) and not upstream.shallow
    return OnMain(None, whole and found.absent == moments)


def _in_trees(
    pinned: SearchRun, index: SourceIndex, snapshots: Mapping[int, Snapshot]
) -> tuple[list[Ruling], tuple[ReleaseSet, ...]]:
    """Each distinct file is searched once, and then one tree is judged for all that are alike."""
    search = pinned.search
    commits = {position: each for position, each in snapshots.items() if not each.package}
    alike: dict[int, _Likeness] = {}
    rulings: list[Ruling] = []
    if len(commits) > _FEW:
        trees = [each.tree for each in commits.values()]
        key = (search.pattern, search.ignore_case, search.paths, repr(search.expect), *trees)
        try:
            found = index.cache.get(_LIKENESSES, key, lambda: _compare(search, index.store, trees))
            alike = dict(zip(commits, found, strict=True))
        except UnavailableError as fault:
            rulings.append((ReleaseSet.of(*commits), Reason.unreadable(fault)))
            snapshots = {p: each for p, each in snapshots.items() if p not in commits}

    groups = _grouped(snapshots, {position: each.verdict for position, each in alike.items()})
    judged = gather(lambda group: _judge(pinned, index, snapshots[group.first]), groups)
    lines: dict[int, Hashable] = {}
    for group, (reason, matched) in zip(groups, judged, strict=True):
        rulings.append((group, reason))
        if reason.kind == "gone":
            lines |= {p: alike[p].lines if p in alike else matched for p in group}
    return rulings, tuple(_grouped(lines, lines))


def _grouped(positions: Iterable[int], labels: Mapping[int, Hashable]) -> list[ReleaseSet]:
    """Those with no label stay alone."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for position in positions:
        groups[labels.get(position, ("alone", position))].append(position)
    return [ReleaseSet.of(*group) for group in groups.values()]


def _judge(pinned: SearchRun, index: SourceIndex, read: Snapshot) -> tuple[Reason, Hashable]:
    """The answer in one tree, and the lines that match there."""
    try:
        result = judge(pinned.search, index, read)
    except UnavailableError as fault:
        return Reason.unreadable(fault), None
    lacks_files = result.state != "holds" and result.files == 0
    expects_none = pinned.search.expect in ("none", 0)
    if set(result.idle_paths) - set(pinned.idle_paths) or (lacks_files and expects_none):
        why = "an entry in the search's `paths` matches no file there"
        return Reason("undecidable", why, "add a search at that release, with its own paths"), None
    if result.state == "holds":
        return _HOLDS, None
    if result.state == "differs" or (lacks_files and result.state == "vacuous"):
        matched = tuple((hit.path, hit.text) for hit in result.hits)
        found = (
            f"it finds {count(result.matches, 'line')}" if result.matches else "it finds nothing"
        )
        paths = ", ".join(dict.fromkeys(hit.path for hit in result.hits))
        found += f", in {shorten(paths, 60)}" if paths else ""
        return Reason("gone", found), (result.matches, matched)
    return Reason("undecidable", result.message, result.hint), None


def _compare(search: Search, store: Store, trees: Sequence[str]) -> list[_Likeness]:
    """Raises UnavailableError."""
    specs = [[pathspecs_for([path], store, tree) for tree in trees] for path in search.paths]
    if any(each != mine[0] or not each for mine in specs for each in mine):
        # A path such as `app/[id]` is a folder in some trees and a pattern in others.
        return [_Likeness(number, number) for number in range(len(trees))]
    by_path = [selections.steps(store, trees, mine[0]) for mine in specs or [[[]]]]
    blobs = {blob for steps in by_path for step in steps for blob in step.values() if blob}
    if len(blobs) > limits.SEARCHED_FILES:
        reason = f"the search covers over {limits.SEARCHED_FILES:,} files in these releases"
        raise UnavailableError(reason, "narrow its `paths`")
    store.require(blobs)
    matches, doubtful = _matches(search, store, selections.tree_of_blobs(store, blobs))

    @cache
    def is_text(blob: str) -> bool:
        try:
            return bool((text := store.text(blob)).data) and not text.not_text
        except TooLargeError:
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
            frozenset(doubtful.intersection(notable.values())),
            _tally(search, lines),
        )
        keys = (verdict, frozenset(lines.items()))
        found.append(_Likeness(*(numbers.setdefault(key, len(numbers)) for key in keys)))
    return found


def _matches(
    search: Search, store: Store, tree: str
) -> tuple[dict[str, tuple[bytes, ...]], set[str]]:
    """Each blob's matching lines, and the blobs where a CRLF, BOM or encoding may hide more."""
    pattern, ignore_case = search.pattern, search.ignore_case
    matches = grep.matching_lines(store, tree, pattern, ignore_case)
    others = [grep.count(store, tree, pattern, ignore_case, (), as_bytes=True)]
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
