"""What a record's search finds in other releases than the one that it names."""

from dataclasses import dataclass

from kbgen.checks.search_run import judge
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import SearchRun


@dataclass(frozen=True, slots=True)
class SearchPresence:
    """In any other release, the search could not be run or proves nothing."""

    holds: ReleaseSet
    differing: tuple[ReleaseSet, ...]
    """The releases where the result isn't as expected, grouped by the lines that match."""

    @property
    def differs(self) -> ReleaseSet:
        return ReleaseSet.union(self.differing)


def search_presence(pinned: SearchRun, index: SourceIndex, among: ReleaseSet) -> SearchPresence:
    """`pinned` is the verified run at the search's own pin."""
    search = pinned.search

    def outcome(position: int) -> object:
        try:
            result = judge(search, index, index.releases.snapshot(position))
        except UnavailableError:
            return None
        if set(result.idle_paths) - set(pinned.idle_paths):
            return None
        if result.state == "holds":
            return True
        lacks_files = result.state == "vacuous" and result.files == 0
        if result.state == "differs" or (lacks_files and search.expect not in ("none", 0)):
            return result.matches, tuple((hit.path, hit.text) for hit in result.hits)
        return None

    groups: dict[object, list[int]] = {}
    for position, found in zip(among, gather(outcome, among), strict=True):
        groups.setdefault(found, []).append(position)
    groups.pop(None, None)
    holds = ReleaseSet.of(*groups.pop(True, ()))
    return SearchPresence(holds, tuple(ReleaseSet.of(*group) for group in groups.values()))
