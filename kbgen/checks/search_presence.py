"""What a record's search finds in other trees than the one that it names."""

import bisect
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from kbgen.checks.search_likeness import Likeness, likenesses
from kbgen.checks.search_run import judge
from kbgen.evidence.git.batching import gather
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import count, shorten
from kbgen.releases.answers import Presence, Reason, Ruling
from kbgen.releases.default_branch import OnMain
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import SearchRun

_FEW = 3
_HOLDS = Reason("same", "the search gives the expected result")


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
    index.releases.prefetch(among)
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
    alike: dict[int, Likeness] = {}
    rulings: list[Ruling] = []
    if len(commits) > _FEW:
        trees = [each.tree for each in commits.values()]
        try:
            alike = dict(
                zip(commits, likenesses(search, index.store, index.cache, trees), strict=True)
            )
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
