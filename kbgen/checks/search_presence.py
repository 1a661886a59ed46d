"""What a record's search finds in other trees than the one that it names."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass

from kbgen.checks.search_run import SearchResult, judge_all
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import count, shorten
from kbgen.releases.answers import Presence, Reason, ReasonFor
from kbgen.releases.default_branch import OnMain
from kbgen.releases.release_set import ReleaseSet, add_to
from kbgen.releases.source_index import SourceIndex
from kbgen.results import SearchRun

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
) -> tuple[list[ReasonFor], tuple[ReleaseSet, ...]]:
    results = judge_all(pinned.search, index, list(snapshots.values()))
    reasons: dict[Reason, ReleaseSet] = {}
    differing: dict[str, ReleaseSet] = {}
    for position, snapshot in snapshots.items():
        result, own = results[snapshot], ReleaseSet.of(position)
        if isinstance(result, UnavailableError):
            add_to(reasons, Reason.unreadable(result), own)
            continue
        reason = _reason(pinned, result)
        add_to(reasons, reason, own)
        if reason.kind == "gone":
            add_to(differing, result.fingerprint, own)
    return [(some, reason) for reason, some in reasons.items()], tuple(differing.values())


def _reason(pinned: SearchRun, result: SearchResult) -> Reason:
    lacks_files = result.state != "holds" and result.files == 0
    expects_none = pinned.search.expect in ("none", 0)
    if set(result.idle_paths) - set(pinned.idle_paths) or (lacks_files and expects_none):
        why = "an entry in the search's `paths` matches no file there"
        return Reason("undecidable", why, "add a search at that release, with its own paths")
    if result.state == "holds":
        return _HOLDS
    if result.state == "differs" or (lacks_files and result.state == "vacuous"):
        if not result.matches:
            return Reason("gone", "it finds nothing")
        paths = ", ".join(dict.fromkeys(hit.path for hit in result.hits))
        return Reason("gone", f"it finds {count(result.matches, 'line')}, in {shorten(paths, 60)}")
    return Reason("undecidable", result.message, result.hint)
