"""A finding's states as OSV's `affected`: versions, and ranges that say no more than they do."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from kbgen.records.config import Source
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.purl import Package, packages_in
from kbgen.records.version_order import VersionKey, order_key
from kbgen.releases.package_releases import releases_of
from kbgen.results import ReleaseInfo, SourceResult, State, StateRange

_APPLYING: tuple[State, ...] = ("applies", "likely")


class Affected(NamedTuple):
    entries: list[dict[str, Any]]
    released: dt.date | None
    """The day of the newest release that the entries name."""


class _Listed(NamedTuple):
    release: ReleaseInfo
    version: str
    """As the registry spells it, since scanners compare versions letter by letter."""
    key: VersionKey | None
    """None for a version that the registry could not have."""


class AffectedVersions:
    """Writes `affected` for the findings of one source."""

    def __init__(self, source: Source, result: SourceResult | None) -> None:
        self.packages = [p for p in packages_in(source.packages) if p.type in ECOSYSTEMS]
        releases = result.releases if result else ()
        self._listed: dict[Package | None, list[_Listed]] = {
            package: _in_order(package, self.packages, releases) for package in self.packages
        } or {None: [_Listed(r, r.name, None) for r in (result.by_version if result else ())]}
        self._known: dict[object, Affected] = {}

    def affected(self, states: Sequence[StateRange]) -> Affected:
        shape = tuple((len(part.releases), part.state) for part in states)
        if shape not in self._known:
            self._known[shape] = self._affected(states)
        return self._known[shape]

    def unaffected(self) -> list[dict[str, Any]]:
        """The packages alone, for a withdrawn record."""
        return [{"package": _package(package)} for package in self.packages]

    def _affected(self, states: Sequence[StateRange]) -> Affected:
        state_of = {release.name: part.state for part in states for release in part.releases}
        entries, named = [], []
        for package, listed in self._listed.items():
            applying, likely, unknown = (
                [each for each in listed if state_of.get(each.release.name) in wanted]
                for wanted in (_APPLYING, ("likely",), ("unknown",))
            )
            entry: dict[str, Any] = {"package": _package(package)} if package else {}
            entry["versions"] = _versions(applying)
            ranges = list(_ranges(listed, state_of)) if package else []
            if package and ranges:
                entry["ranges"] = [
                    {
                        "type": ECOSYSTEMS[package.type].osv_range,
                        "events": [{"introduced": first.version}, {event: last.version}],
                    }
                    for first, event, last in ranges
                ]
            entry["database_specific"] = {
                "likely": _versions(likely),
                "unknown": _versions(unknown),
            }
            entries.append(entry)
            named += [*applying, *unknown, *(last for _, _, last in ranges)]
        return Affected(entries, max(filter(None, (n.release.date for n in named)), default=None))


def _package(package: Package) -> dict[str, str]:
    return {
        "ecosystem": ECOSYSTEMS[package.type].osv_name,
        "name": package.name,
        "purl": package.purl,
    }


def _versions(listed: list[_Listed]) -> list[str]:
    return list(dict.fromkeys(each.version for each in listed))


def _in_order(
    package: Package, siblings: list[Package], releases: Sequence[ReleaseInfo]
) -> list[_Listed]:
    """The package's releases, nightlies included, in the order that a scanner puts them in."""
    listed = []
    for index in releases_of(package, siblings, releases):
        release = releases[index]
        try:
            version = str(ECOSYSTEMS[package.type].parse_version(release.version))
            listed.append(_Listed(release, version, order_key(version, package.type)))
        except ValueError:
            listed.append(_Listed(release, release.version, None))
    return sorted(listed, key=lambda each: (each.key is None, each.key or (), each.version))


def _ranges(
    listed: list[_Listed], state_of: Mapping[str, State]
) -> Iterator[tuple[_Listed, str, _Listed]]:
    """Closed ranges in which every release applies. A nightly has no state, so it ends one."""
    versions: list[tuple[_Listed, set[State | None]]] = []
    for key, group in groupby(listed, lambda each: each.key):
        if key:
            same = list(group)
            versions.append((same[0], {state_of.get(each.release.name) for each in same}))
    stretches = [
        (applies, list(group))
        for applies, group in groupby(versions, lambda version: version[1] <= set(_APPLYING))
    ]
    for (applies, stretch), (_, after) in zip(
        stretches, [*stretches[1:], (False, [])], strict=False
    ):
        first, last = stretch[0][0], stretch[-1][0]
        if applies and after and after[0][1] == {"fixed"} and not after[0][0].release.yanked:
            yield first, "fixed", after[0][0]
        elif applies:
            yield first, "last_affected", last
