"""A source's stable and preview releases, selected by comparing their versions."""

from collections.abc import Callable
from functools import cache
from typing import Any

from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.stated_fixes import covering_fix


class VersionSets:
    """A version that can't be compared with the releases selects none but the one that it names."""

    def __init__(self, releases: ReleaseList) -> None:
        self.releases = releases
        self.all = ReleaseSet.of(*releases.by_version)
        self.order_of = cache(releases.order_of)
        self.line_of = cache(releases.line_of)
        self.below = cache(lambda version: self._compared(version, lambda own, to: own < to))
        self.at_least = cache(lambda version: self._compared(version, lambda own, to: own >= to))
        self.covered_by = cache(self._covered_by)

    def named(self, version: str) -> ReleaseSet:
        """The release of that name; none, if there is none or several could be meant."""
        found = self.releases.named(version)
        return ReleaseSet.of(*found) if len(found) == 1 else NO_RELEASES

    def up_to(self, version: str) -> ReleaseSet:
        return self.below(version) | self.named(version)

    def on_line(self, version: str) -> ReleaseSet:
        """The releases with the same major and minor numbers."""
        line = self.line_of(version)
        return self._where(lambda own: line is not None and self.line_of(own) == line)

    def _compared(self, version: str, test: Callable[[Any, Any], bool]) -> ReleaseSet:
        if (key := self.order_of(version)) is None:
            return NO_RELEASES
        return self._where(lambda own: test(self.order_of(own), key))

    def _covered_by(self, fixed: tuple[str, ...]) -> dict[str, ReleaseSet]:
        """For each fixed version, the releases that are taken to be fixed on its word."""
        covered = {version: self.named(version) for version in fixed}
        usable = [version for version in fixed if self.order_of(version) is not None]
        for position in self._where(lambda own: True):
            own = self.releases[position].version
            if fix := covering_fix(own, usable, self.order_of, self.line_of):
                covered[fix] |= ReleaseSet.of(position)
        return covered

    def _where(self, test: Callable[[str], bool]) -> ReleaseSet:
        versions = ((position, self.releases[position].version) for position in self.all)
        return ReleaseSet.of(*(p for p, v in versions if self.order_of(v) is not None and test(v)))
