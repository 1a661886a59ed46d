"""Finding the two neighbouring releases between which a probe's outcome changes.

An outcome is `reproduced` or `differs`. A release that won't install, or on which the script
crashes, has none: it is skipped, and the answer names it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from kbgen.errors import KbgenError
from kbgen.evidence.packages.installable import listed_versions
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import did_you_mean
from kbgen.probes import saved
from kbgen.probes.probe_run import ProbeRun
from kbgen.probes.script import exact_version
from kbgen.probes.selection import Job, with_versions
from kbgen.records.config import CONFIG_NAME, Config

RunOnRelease = Callable[[Job, str, int], ProbeRun]
"""Runs a job without saving it. It is told the release, and how many are still in question."""


@dataclass(frozen=True, slots=True)
class BisectPlan:
    job: Job
    package: str
    pinned: Version
    """The version that the script itself asks for."""
    is_the_sources: bool


@dataclass(frozen=True, slots=True)
class TriedRelease:
    version: Version
    outcome: ProbeRun

    @property
    def counts(self) -> bool:
        return self.outcome.status in ("reproduced", "differs")


@dataclass(slots=True)
class Bisection:
    plan: BisectPlan
    runs: list[TriedRelease] = field(default_factory=list)
    """In the order in which they were made."""
    before: TriedRelease | None = None
    after: TriedRelease | None = None
    """With `before`, the nearest two releases whose outcomes differ."""
    fault: UnavailableError | None = None
    """Why the releases couldn't be listed."""

    @property
    def skipped(self) -> list[TriedRelease]:
        return sorted((run for run in self.runs if not run.counts), key=lambda run: run.version)

    @property
    def counted(self) -> list[TriedRelease]:
        return sorted((run for run in self.runs if run.counts), key=lambda run: run.version)

    @property
    def between(self) -> list[TriedRelease]:
        """The skipped releases in which the change may lie."""
        if not (self.before and self.after):
            return []
        low, high = self.before.version, self.after.version
        return [run for run in self.skipped if low < run.version < high]

    @property
    def status(self) -> Literal["found", "narrowed", "no-change", "unchecked"]:
        if self.after:
            return "narrowed" if self.between else "found"
        if len(self.counted) < 2 or self.skipped:
            return "unchecked"
        return "no-change"


def plan_bisections(jobs: Sequence[Job], config: Config) -> list[BisectPlan]:
    """For each probe that depends on its source's package, or else on just one package."""
    plans = [plan for job in jobs if (plan := _plan(job, config))]
    if jobs and not plans:
        hint = f"list it in the script's `dependencies`, and as `package` in {CONFIG_NAME}"
        raise KbgenError("no selected probe depends on its source's package on PyPI", hint)
    for plan in plans:
        if any(pin.startswith(f"{plan.package}==") for pin in plan.job.overrides):
            message = f"--with fixes the version of {plan.package}, which --bisect would vary"
            raise KbgenError(message, "give the ends of the search with --from and --to")
    return plans


def _plan(job: Job, config: Config) -> BisectPlan | None:
    pins = {}
    for requirement in job.metadata.dependencies:
        pins[str(canonicalize_name(requirement.name))] = Version(exact_version(requirement) or "")
    source = config.sources.get(job.record.source or "")
    package = source.readable_package if source else None
    if package and package.type == "pypi":
        name = str(canonicalize_name(package.name))
        return BisectPlan(job, name, pins[name], True) if name in pins else None
    if len(pins) == 1:
        name, pinned = pins.popitem()
        return BisectPlan(job, name, pinned, False)
    return None


def bisect(
    plan: BisectPlan, first: str | None, last: str | None, run: RunOnRelease, save: bool
) -> Bisection:
    """Search from `first` to `last`, or else all releases: after the script's own, then before."""
    result = Bisection(plan)
    try:
        versions = _versions(plan, first, last)
    except UnavailableError as fault:
        result.fault = fault
        return result
    _Search(result, run).find_change(versions)
    if save and result.before and result.after:
        result.before = _saved(result.before)
        result.after = _saved(result.after)
    return result


def _versions(plan: BisectPlan, first: str | None, last: str | None) -> list[Version]:
    """Lowest first. A prerelease is among them only if the script or the user names it."""
    listed = {plan.pinned}
    for name in listed_versions(plan.package):
        try:
            listed.add(Version(name))
        except InvalidVersion:
            continue  # No installer of today can be asked for it.
    lowest = _listed_version(first, listed, plan.package) if first else None
    highest = _listed_version(last, listed, plan.package) if last else None
    if lowest and highest and lowest > highest:
        lowest, highest = highest, lowest
    versions = []
    for version in sorted(listed):
        if (lowest and version < lowest) or (highest and version > highest):
            continue
        if not version.is_prerelease or version in (plan.pinned, lowest, highest):
            versions.append(version)
    return versions


def _listed_version(name: str, listed: set[Version], package: str) -> Version:
    try:
        if Version(name) in listed:
            return Version(name)
    except InvalidVersion:
        pass
    hint = did_you_mean(name, map(str, listed)) or "give a version that isn't yanked"
    raise KbgenError(f"the package index lists no {package} {name}", hint)


def _saved(release: TriedRelease) -> TriedRelease:
    outcome = release.outcome
    assert outcome.run
    path = saved.save(outcome.job.record, outcome.job.probe, outcome.run)
    return replace(release, outcome=replace(outcome, saved_to=path))


class _Search:
    def __init__(self, result: Bisection, run: RunOnRelease) -> None:
        self._result = result
        self._plan = result.plan
        self._run = run
        self._runs: dict[Version, TriedRelease] = {}

    def find_change(self, versions: list[Version]) -> None:
        start = self._start(versions)
        if not start:
            return
        later = [version for version in versions if version > start.version]
        newest = self._first_that_counts(later[::-1])
        if newest and _differ(start, newest):
            self._narrow(start, newest, later)
            return
        earlier = [version for version in versions if version < start.version]
        oldest = self._first_that_counts(earlier)
        if oldest and _differ(oldest, start):
            self._narrow(oldest, start, earlier)

    def _start(self, versions: list[Version]) -> TriedRelease | None:
        if self._plan.pinned not in versions:
            return self._first_that_counts(versions)
        # A probe that can't run as it is written would fail on every other release too.
        pinned = self._try(self._plan.pinned, len(versions))
        return pinned if pinned.counts else None

    def _first_that_counts(self, versions: list[Version]) -> TriedRelease | None:
        """The first release that has an outcome, or one near it.

        All of a package's early releases may fail to install. So where the first has no outcome,
        the edge of those that have one is itself found by halving.
        """
        found = None
        low, high = 0, len(versions)
        position = 0
        while low < high:
            run = self._try(versions[position], high - low)
            if run.counts:
                found, high = run, position
            else:
                low = position + 1
            position = (low + high) // 2
        return found

    def _narrow(self, before: TriedRelease, after: TriedRelease, versions: list[Version]) -> None:
        untried = list(versions)
        while untried := [v for v in untried if before.version < v < after.version]:
            middle = self._try(untried.pop(len(untried) // 2), len(untried) + 1)
            if not middle.counts:
                continue
            if _differ(before, middle):
                after = middle
            else:
                before = middle
        self._result.before, self._result.after = before, after

    def _try(self, version: Version, left: int) -> TriedRelease:
        if version not in self._runs:
            job = self._plan.job
            if version != self._plan.pinned:
                job = with_versions(job, {self._plan.package: str(version)})
            outcome = self._run(job, f"{self._plan.package} {version}", left)
            self._runs[version] = TriedRelease(version, outcome)
            self._result.runs.append(self._runs[version])
        return self._runs[version]


def _differ(one: TriedRelease, other: TriedRelease) -> bool:
    return one.outcome.status != other.outcome.status
