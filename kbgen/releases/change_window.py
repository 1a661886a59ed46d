"""The stretch of a source's history that `changes` lists. Each end is a day or a release."""

from dataclasses import dataclass
from datetime import date, timedelta

from kbgen.records.news_times import start_of
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.landings import Landing, Landings
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex

_NEVER = 2**62


@dataclass(frozen=True, slots=True)
class ChangeWindow:
    """Releases are positions in the source's `ReleaseList`. With no end, it runs until now."""

    since: date | None = None
    until: date | None = None
    """Days are in UTC, and both are in the window."""
    after_release: int | None = None
    """What this release holds is outside the window."""
    up_to_release: int | None = None

    def start_time(self, releases: ReleaseList) -> int:
        if self.after_release is not None:
            return (releases[self.after_release].time or 0) + 1
        return int(start_of(self.since).timestamp()) if self.since else 0

    def end_time(self, releases: ReleaseList) -> int:
        if self.up_to_release is not None:
            return releases[self.up_to_release].time or _NEVER
        if self.until:
            return int(start_of(self.until + timedelta(days=1)).timestamp()) - 1
        return _NEVER

    def releases_in(self, releases: ReleaseList) -> ReleaseSet:
        """Between two releases, those whose versions lie between; else those made in its days."""
        made_by_end = releases.until(self.end_time(releases))
        made_within = made_by_end - releases.until(self.start_time(releases) - 1)
        order, first, last = releases.by_version, self.after_release, self.up_to_release
        if first is None or first not in order:
            return made_within & releases.counted

        higher = order[order.index(first) + 1 :]
        same_series = [p for p in higher if releases[p].series == releases[first].series]
        if last is not None and last in same_series:
            between = ReleaseSet.of(*same_series[: same_series.index(last) + 1])
            return between | (made_within & releases.nightly)
        return (made_within & releases.counted) | (ReleaseSet.of(*same_series) & made_by_end)

    def holds(self, index: SourceIndex, landings: Landings, landing: Landing) -> bool:
        """Whether its commits lie in the window. It may still be a pick of an earlier change."""
        releases = index.releases
        start_tag = _if_tagged(releases, self.after_release)
        end_tag = _if_tagged(releases, self.up_to_release)
        holders = [descending_from(index, commit) for commit in landing.edits]
        if start_tag is not None:
            holders = [some for some in holders if start_tag not in some]
        if end_tag is not None:
            holders = [some for some in holders if end_tag in some]
        if not holders:
            return False

        arrival = landings.arrival(landing)
        if end_tag is None and arrival > self.end_time(releases):
            return False
        if arrival >= self.start_time(releases):
            return True
        # A release is often cut from a branch, and so lacks some earlier changes.
        is_on_the_way = end_tag is not None or landing.commit in index.upstream.history.landed
        return start_tag is not None and is_on_the_way


def _if_tagged(releases: ReleaseList, release: int | None) -> int | None:
    """A release that has only a package has no history, so its time stands for it."""
    if release is not None and release in releases.tagged:
        return release
    return None
