"""A finding's states as OSV's `affected`.

A scanner takes every version that a record leaves out for safe. So only the releases that kbgen
clears are left out, and those in which the state is unknown are listed with the affected ones.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from kbgen.records.config import Source
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.purl import Package, packages_in
from kbgen.records.version_names import version_in
from kbgen.records.version_order import VersionKey, order_key
from kbgen.releases.package_releases import releases_of
from kbgen.results import ReleaseInfo, SourceResult, State, StateRange

_CLEAR: tuple[State, ...] = ("fixed", "not-yet")
_BEGINNING = "0"


class _Listed(NamedTuple):
    release: ReleaseInfo
    version: str
    """As its ecosystem spells it, since scanners compare listed versions letter by letter."""
    key: VersionKey | None
    """None for a version that no package there could have."""


class _Step(NamedTuple):
    """One version, which a range may start or end at."""

    version: str
    state: State
    is_offered: bool = True
    """Whether a scanner may advise it, if it is fixed."""


class AffectedVersions:
    """Writes `affected` for the findings of one source."""

    def __init__(self, source: Source, result: SourceResult | None) -> None:
        result = result or SourceResult()
        self.packages = [package for package in packages_in(source.packages) if package.ecosystem]
        self._listed: dict[Package | None, list[_Listed]] = {}
        for package in self.packages:
            self._listed[package] = _in_order(package, self.packages, result.releases)
        if not self.packages:
            self._listed[None] = [_Listed(each, each.name, None) for each in result.by_version]
        self._known: dict[object, list[dict[str, Any]]] = {}

    def affected(
        self, states: Sequence[StateRange], fixed_versions: Sequence[str]
    ) -> list[dict[str, Any]]:
        shape = tuple((len(part.releases), part.state) for part in states), tuple(fixed_versions)
        if shape not in self._known:
            self._known[shape] = self._affected(states, fixed_versions)
        return self._known[shape]

    def unaffected(self) -> list[dict[str, Any]]:
        """The packages alone, for a withdrawn record."""
        return [{"package": _package(package)} for package in self.packages]

    def _affected(
        self, states: Sequence[StateRange], fixed_versions: Sequence[str]
    ) -> list[dict[str, Any]]:
        state_of = {release.name: part.state for part in states for release in part.releases}
        entries = []
        for package, listed in self._listed.items():
            judged = list(zip(listed, _states_of(listed, state_of), strict=True))
            reported = [each for each, state in judged if state not in _CLEAR]
            entry: dict[str, Any] = {"versions": _versions(reported)}
            if package:
                entry = {"package": _package(package), **entry}
                steps = _steps(package, judged, fixed_versions)
                for events in _ranges(steps):
                    kind = ECOSYSTEMS[package.type].osv_range
                    entry.setdefault("ranges", []).append({"type": kind, "events": events})
            unsure = [each for each, state in judged if state not in (*_CLEAR, "applies", "likely")]
            entry["database_specific"] = {
                "likely": _versions([each for each, state in judged if state == "likely"]),
                "unknown": _versions(unsure),
            }
            entries.append(entry)
        return entries


def _package(package: Package) -> dict[str, str]:
    ecosystem = ECOSYSTEMS[package.type].osv_name
    return {"ecosystem": ecosystem, "name": package.name, "purl": package.purl}


def _versions(listed: list[_Listed]) -> list[str]:
    return list(dict.fromkeys(each.version for each in listed))


def _in_order(
    package: Package, siblings: list[Package], releases: Sequence[ReleaseInfo]
) -> list[_Listed]:
    """The package's releases, nightlies included, in the order that a scanner puts them in."""
    readable = []
    unreadable = []
    for index in releases_of(package, siblings, releases):
        release = releases[index]
        # `version` is as one registry spells it, which may not be this package's.
        spellings = (release.version, version_in(release.name), f"{release.version}.0")
        if version := next(filter(None, map(package.spell, spellings)), None):
            readable.append(_Listed(release, version, order_key(version, package.type)))
        else:
            unreadable.append(_Listed(release, release.version, None))
    readable.sort(key=lambda each: (each.key or (), each.version))
    return readable + unreadable


def _states_of(listed: list[_Listed], state_of: Mapping[str, State]) -> list[State]:
    """A nightly has no state of its own. It is clear if the releases on both sides of it are."""
    states: list[State] = [state_of.get(each.release.name, "unknown") for each in listed]
    ordered = [index for index, each in enumerate(listed) if each.key]
    start = 0
    for is_nightly, group in groupby(ordered, lambda i: listed[i].release.kind == "nightly"):
        run = list(group)
        end = start + len(run)
        below = ordered[start - 1] if start else None
        above = ordered[end] if end < len(ordered) else None
        start = end
        if not is_nightly:
            continue
        if above is not None and states[above] not in _CLEAR:
            continue
        sides = {states[side] for side in (below, above) if side is not None}
        is_before_it = above is not None and sides == {"not-yet"}
        for index in run:
            if below is not None and states[below] == "fixed":
                # 1.1.0.dev1 sorts after 1.0.5, but may be older than the fix in it.
                if _is_later(listed[index].release, listed[below].release):
                    states[index] = "fixed"
            elif is_before_it:
                states[index] = "not-yet"
    return states


def _is_later(release: ReleaseInfo, other: ReleaseInfo) -> bool:
    return bool(release.date and other.date and release.date > other.date)


def _steps(
    package: Package, judged: list[tuple[_Listed, State]], fixed_versions: Sequence[str]
) -> list[_Step]:
    """The package's releases, and what is known of the versions before, between and after them."""
    readable = [(each, state) for each, state in judged if each.key]
    known = [each.key for each, _ in readable if each.key]
    fixes = _own_fixes(package, fixed_versions)
    # Among several series, a stated fix may be another package's.
    if any(each.release.series for each, _ in judged):
        fixes = {}

    steps = []
    first_state = readable[0][1] if readable else None
    if first_state != "not-yet":
        steps.append(_Step(_BEGINNING, "unknown"))
    if first_state == "fixed" and fixes and max(fixes) < known[0]:
        steps.append(_Step(fixes[max(fixes)], "fixed"))
    for step in _release_steps(readable):
        is_turn = bool(steps) and steps[-1].state in _CLEAR and steps[-1].state != step.state
        if package.is_module and is_turn:
            steps.append(_Step(_first_pseudo_version(package, steps[-1].version), "unknown"))
        steps.append(step)
    beyond = {key: version for key, version in fixes.items() if not known or key > known[-1]}
    return [*steps, *_stated_steps(package, beyond)]


def _release_steps(judged: list[tuple[_Listed, State]]) -> Iterator[_Step]:
    """A version whose several tags disagree is unknown."""
    for _, group in groupby(judged, lambda pair: pair[0].key):
        (first, state), *others = group
        if any(other != state for _, other in others):
            state = "unknown"
        is_offered = not first.release.yanked and first.release.kind != "nightly"
        yield _Step(first.version, state, is_offered)


def _own_fixes(package: Package, fixed_versions: Sequence[str]) -> dict[VersionKey, str]:
    fixes = {}
    for stated in fixed_versions:
        version = package.spell(stated)
        key = order_key(stated, package.type)
        if version and key and package.major in (None, key.line[0]):
            fixes[key] = version
    return fixes


def _stated_steps(package: Package, fixes: Mapping[VersionKey, str]) -> Iterator[_Step]:
    """A stated fix speaks for the rest of its own line, and the highest for all later versions."""
    line = None
    for key in sorted(fixes):
        if line == key.line:
            continue
        if line:
            next_line = ECOSYSTEMS[package.type].first_preview(f"{line[0]}.{line[1] + 1}.0")
            yield _Step(next_line, "unknown")
        yield _Step(fixes[key], "fixed")
        line = key.line


def _ranges(steps: list[_Step]) -> Iterator[list[dict[str, str]]]:
    """The events of each run of versions that are not clear."""
    position = 0
    for is_clear, group in groupby(steps, lambda step: step.state in _CLEAR):
        run = list(group)
        position += len(run)
        if is_clear:
            continue
        start = {"introduced": run[0].version}
        if position == len(steps):
            yield [start]
            continue
        following = steps[position]
        is_fix = following.state == "fixed" and following.is_offered
        if is_fix or run[-1].version == _BEGINNING:
            yield [start, {"fixed": following.version}]
        else:
            yield [start, {"last_affected": run[-1].version}]


def _first_pseudo_version(module: Package, release: str) -> str:
    """What sorts below every commit after a release. Any of those commits may have the defect."""
    key = order_key(release, module.type)
    assert key
    if key.phase < 0:
        return f"{release.partition('+')[0]}.0"
    major, minor, patch, *_ = *key.numbers, 0, 0, 0
    return f"{major}.{minor}.{patch + 1}-0"
