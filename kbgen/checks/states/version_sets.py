"""A source's stable and preview releases, selected by comparing their versions."""

import operator
import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from kbgen.phrasing import did_you_mean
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
        self.below = cache(self._below)
        self.at_least = cache(self._at_least)
        self.on_line = cache(self._on_line)
        self.covered_by = cache(self._covered_by)

    def named(self, version: str) -> ReleaseSet:
        """The release of that name; none, if there is none or several could be meant."""
        found = self.releases.named(version)
        if len(found) != 1:
            return NO_RELEASES
        return ReleaseSet.of(*found)

    def up_to(self, version: str) -> ReleaseSet:
        return self.below(version) | self.named(version)

    def previews_of(self, version: str) -> ReleaseSet:
        """`2.0.0a1` and `2.0.0rc1`, for `2.0`. A preview has none of its own."""
        named = self.named(version)
        if named & self.releases.preview:
            return NO_RELEASES
        number = _number(version)
        if named:
            number = _number(self.releases[named.first].version)
        own_previews = []
        for position in self.below(version) & self.releases.preview:
            if _number(self.releases[position].version) == number:
                own_previews.append(position)
        return ReleaseSet.of(*own_previews)

    def made_before(self, version: str) -> ReleaseSet:
        time = self._time(version)
        if time is None:
            return NO_RELEASES
        return self.all & self.releases.until(time - 1)

    def made_after(self, version: str) -> ReleaseSet:
        time = self._time(version)
        if time is None:
            return NO_RELEASES
        dated = self.all - self.releases.undated
        return dated - self.releases.until(time)

    def in_order(self, among: ReleaseSet) -> list[int]:
        """The lowest version first."""
        return [position for position in self.releases.by_version if position in among]

    @cached_property
    def first_of_lines(self) -> ReleaseSet:
        """The lowest stable release with each major and minor number."""
        lowest: dict[object, int] = {}
        for position in self.in_order(self.releases.stable):
            lowest.setdefault(self.line_of(self.releases[position].version), position)
        return ReleaseSet.of(*lowest.values())

    @cached_property
    def newest(self) -> list[int]:
        """The preview of what comes next, if there is one, and the highest stable release.

        A preview that a new line of stable releases has overtaken was abandoned.
        """
        every = self.releases.by_version
        not_yanked = [position for position in every if not self.releases[position].yanked]
        candidates = not_yanked or every
        stable = [position for position in candidates if position in self.releases.stable]
        if not stable:
            return candidates[-1:]
        highest, highest_stable = candidates[-1], stable[-1]
        # Positions are in the order of release.
        is_overtaken = highest < self.first_of_lines.last
        if highest == highest_stable or is_overtaken:
            return [highest_stable]
        return [highest, highest_stable]

    def nearest(self, version: str) -> str | None:
        """A hint for a version that names no release."""
        known = [self.releases[position].version for position in self.releases.by_version]
        if self.below(version) and not self.at_least(version):
            return f"the highest is {known[-1]}"
        return did_you_mean(version, known)

    def _time(self, version: str) -> int | None:
        named = self.named(version)
        if not named:
            return None
        return self.releases[named.first].time

    def _below(self, version: str) -> ReleaseSet:
        return self._compared(version, operator.lt)

    def _at_least(self, version: str) -> ReleaseSet:
        return self._compared(version, operator.ge)

    def _on_line(self, version: str) -> ReleaseSet:
        """The releases with the same major and minor numbers."""
        line = self.line_of(version)
        if line is None:
            return NO_RELEASES
        return self._where(lambda own: self.line_of(own) == line)

    def _compared(self, version: str, test: Callable[[Any, Any], bool]) -> ReleaseSet:
        key = self.order_of(version)
        if key is None:
            return NO_RELEASES
        return self._where(lambda own: test(self.order_of(own), key))

    def _covered_by(self, fixed: tuple[str, ...]) -> dict[str, ReleaseSet]:
        """For each fixed version, the releases that are taken to be fixed on its word."""
        covered = {version: self.named(version) for version in fixed}
        usable = [version for version in fixed if self.order_of(version) is not None]
        for position, own in self._comparable.items():
            if fix := covering_fix(own, usable, self.order_of, self.line_of):
                covered[fix] |= ReleaseSet.of(position)
        if len(usable) < len(fixed):
            # The version that can't be read may be the highest.
            for version in usable:
                covered[version] &= self.on_line(version)
        return covered

    def _where(self, test: Callable[[str], bool]) -> ReleaseSet:
        """The releases whose version passes `test`."""
        passing = [position for position, version in self._comparable.items() if test(version)]
        return ReleaseSet.of(*passing)

    @cached_property
    def _comparable(self) -> dict[int, str]:
        """The version of each release that has a place in the order, by position."""
        versions = {}
        for position in self.all:
            version = self.releases[position].version
            if self.order_of(version) is not None:
                versions[position] = version
        return versions


def _number(version: str) -> str:
    """`2.1` for each of `2.1.0`, `2.1rc1` and `2.1.0-beta.2`."""
    leading_digits = re.split(r"[^\d.]", version.removeprefix("v"))[0]
    return re.sub(r"(\.0*)+$", "", leading_digits)
