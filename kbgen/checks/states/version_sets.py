"""A source's stable and preview releases, selected by comparing their versions."""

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
        self.below = cache(lambda version: self._compared(version, lambda own, to: own < to))
        self.at_least = cache(lambda version: self._compared(version, lambda own, to: own >= to))
        self.on_line = cache(self._on_line)
        self.covered_by = cache(self._covered_by)

    def named(self, version: str) -> ReleaseSet:
        """The release of that name; none, if there is none or several could be meant."""
        found = self.releases.named(version)
        return ReleaseSet.of(*found) if len(found) == 1 else NO_RELEASES

    def up_to(self, version: str) -> ReleaseSet:
        return self.below(version) | self.named(version)

    def previews_of(self, version: str) -> ReleaseSet:
        """`2.0.0a1` and `2.0.0rc1`, for `2.0`. A preview has none of its own."""
        if self.named(version) & self.releases.preview:
            return NO_RELEASES
        number = _number(next((self.releases[p].version for p in self.named(version)), version))
        previews = self.below(version) & self.releases.preview
        return ReleaseSet.of(*(p for p in previews if _number(self.releases[p].version) == number))

    def made_before(self, version: str) -> ReleaseSet:
        time = self._time(version)
        return NO_RELEASES if time is None else self.all & self.releases.until(time - 1)

    def made_after(self, version: str) -> ReleaseSet:
        time, dated = self._time(version), self.all - self.releases.undated
        return NO_RELEASES if time is None else dated - self.releases.until(time)

    def in_order(self, among: ReleaseSet) -> list[int]:
        """The lowest version first."""
        return [position for position in self.releases.by_version if position in among]

    @cached_property
    def first_of_lines(self) -> ReleaseSet:
        """The lowest stable release with each major and minor number."""
        stable = reversed(self.in_order(self.releases.stable))
        return ReleaseSet.of(*{self.line_of(self.releases[p].version): p for p in stable}.values())

    @cached_property
    def newest(self) -> list[int]:
        """The preview of what comes next, if there is one, and the highest stable release.

        A preview that a new line of stable releases has overtaken was abandoned.
        """
        usable = [p for p in self.releases.by_version if not self.releases[p].yanked]
        order = usable or self.releases.by_version
        stable = [position for position in order if position in self.releases.stable][-1:]
        if not stable or order[-1] in stable or order[-1] < self.first_of_lines.last:
            return stable or order[-1:]
        return [order[-1], *stable]

    def nearest(self, version: str) -> str | None:
        """A hint for a version that names no release."""
        known = [self.releases[position].version for position in self.releases.by_version]
        if self.below(version) and not self.at_least(version):
            return f"the highest is {known[-1]}"
        return did_you_mean(version, known)

    def _time(self, version: str) -> int | None:
        return next((self.releases[position].time for position in self.named(version)), None)

    def _on_line(self, version: str) -> ReleaseSet:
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
        if len(usable) < len(fixed):
            # The version that can't be read may be the highest.
            covered |= {version: covered[version] & self.on_line(version) for version in usable}
        return covered

    def _where(self, test: Callable[[str], bool]) -> ReleaseSet:
        versions = ((position, self.releases[position].version) for position in self.all)
        return ReleaseSet.of(*(p for p, v in versions if self.order_of(v) is not None and test(v)))


def _number(version: str) -> str:
    """`2.1` for each of `2.1.0`, `2.1rc1` and `2.1.0-beta.2`."""
    return re.sub(r"(\.0*)+$", "", re.split(r"[^\d.]", version.removeprefix("v"))[0])
