"""`audit`: a project's dependencies against published sites. It needs no base."""

import datetime as dt
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.lockfiles.accepting import apply_acceptances
from kbgen.lockfiles.audit_results import (
    AuditedFinding,
    AuditedSite,
    AuditReport,
    SkippedPackage,
    Upgrade,
)
from kbgen.lockfiles.dependency import ANY, NO_VERSION, Dependency, locked
from kbgen.lockfiles.matching import PackageStates, report_order
from kbgen.lockfiles.project import STANDARD_INPUT, Project
from kbgen.lockfiles.published import PublishedSite
from kbgen.lockfiles.settings import (
    SETTINGS_NAME,
    Acceptance,
    AuditSettings,
    find_settings,
    read_settings,
)
from kbgen.phrasing import did_you_mean, series
from kbgen.records.base import find_root
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.purl import Package, packages_in, parse_purl
from kbgen.records.version_order import order_key

Coverage = Mapping[Package | None, Sequence[PackageStates]]
Versions = Mapping[tuple[Package | None, str], Sequence[Dependency]]
"""Where the project has each version of each package: once for each file."""


def audit(
    paths: Sequence[Path],
    sites: Sequence[str],
    packages: Sequence[str] = (),
    upgrades: Iterable[tuple[str, str]] = (),
    *,
    environments: Sequence[Path] = (),
    accept: Sequence[str] = (),
    settings_file: Path | None = None,
) -> AuditReport:
    """With nothing to audit, look in the current folder.

    With no `sites`, read those that the settings name, or else the `build/` of the base that the
    current folder is in. Each of `upgrades` is a source and a version.
    """
    named = [_named(purl) for purl in packages]
    if not (paths or packages or environments):
        paths = [Path()]
    settings = _settings(paths, settings_file)
    project = _read_project(paths, environments, settings)
    dependencies = [*named, *(_as_based(each, settings) for each in project.dependencies)]

    places = sites or settings.sites or [built_site(Path())]
    published = {site.root: site for site in map(PublishedSite, places)}.values()
    coverage = _coverage(published)
    versions = _versions(dependencies)

    findings: list[AuditedFinding] = []
    skipped = _skipped(dependencies, project.unread, coverage)
    for (package, version), where in versions.items():
        for states in coverage.get(package, ()):
            findings += states.findings_at(version, where)
            if why := states.why_incomplete(version):
                purl, name = states.package.purl, f"{states.package.name} {version}"
                skipped.append(SkippedPackage(purl, name, why, where[0].file, where[0].line, True))
    findings.sort(key=report_order)

    for_this_run = [Acceptance(name.strip(), "accepted with --accept") for name in accept]
    every_id = (name for site in published for name in site.finding_ids)
    today = dt.datetime.now(dt.UTC).date()
    outcome = apply_acceptances(findings, [*settings.acceptances, *for_this_run], every_id, today)
    return AuditReport(
        findings=tuple(outcome.remaining),
        skipped=tuple(sorted(skipped, key=lambda entry: (not entry.covered, entry.name))),
        upgrades=tuple(u for asked in upgrades for u in _upgrades(*asked, versions, coverage)),
        sites=tuple(AuditedSite(site.title, site.place, site.checked_at) for site in published),
        files=tuple(project.files),
        packages=len(versions),
        covered=sum(package in coverage for package, _ in versions),
        accepted=tuple(outcome.accepted),
        notes=tuple(outcome.notes),
        passed_over=tuple(project.passed_over),
        settings=settings.file,
    )


def built_site(start: Path) -> str:
    """The `build/` of the base that `start` is in."""
    try:
        folder = find_root(start) / "build"
    except KbgenError:
        hint = f"pass --from with a published site's address, or list `sites` in {SETTINGS_NAME}"
        raise KbgenError("there is no site to audit against", hint) from None
    if not folder.is_dir():
        raise KbgenError(f"there is no site in {folder}", "run `kbgen build`, or pass --from SITE")
    return str(folder)


def _settings(paths: Sequence[Path], file: Path | None) -> AuditSettings:
    """One project's acceptances never reach another project's folder."""
    if not file:
        file = _settings_file(paths)
    return read_settings(file) if file else AuditSettings()


def _settings_file(paths: Sequence[Path]) -> Path | None:
    current = find_settings(Path())
    found = set()
    for path in paths:
        if path.is_dir():
            found.add(find_settings(path))
        elif path != STANDARD_INPUT:
            # A file outside any project is often an export of this one's dependencies.
            found.add(find_settings(path.parent) or current)
    if len(found) > 1:
        names = sorted(str(file) if file else "none" for file in found)
        message = f"these paths have different settings: {series(names)}"
        raise KbgenError(message, "audit each project on its own, or choose one with --config")
    file = found.pop() if found else current
    if file and Path.cwd().is_relative_to(file.parent):
        return Path(os.path.relpath(file))
    return file


def _read_project(
    paths: Sequence[Path], environments: Sequence[Path], settings: AuditSettings
) -> Project:
    project = Project(settings)
    for path in dict.fromkeys(paths):
        if path == STANDARD_INPUT:
            project.add_stream(sys.stdin.buffer)
        else:
            project.add_path(path)
    for environment in environments:
        project.add_environment(environment)
    project.finish()
    return project


def _as_based(dependency: Dependency, settings: AuditSettings) -> Dependency:
    """A fork is audited as the version that the reader says it was made from."""
    if dependency.is_unpublished_copy and (version := settings.based_on.get(dependency.package)):
        return Dependency(dependency.package, dependency.file, dependency.line, version)
    return dependency


def _coverage(sites: Iterable[PublishedSite]) -> Coverage:
    coverage: dict[Package | None, list[PackageStates]] = defaultdict(list)
    for site in sites:
        for source in site.sources:
            for package in packages_in(source.packages):
                coverage[package].append(PackageStates(site, source, package))
    return coverage


def _versions(dependencies: Iterable[Dependency]) -> Versions:
    by_file: dict[tuple[Package | None, str], dict[Path | None, Dependency]] = defaultdict(dict)
    for dependency in dependencies:
        if dependency.version:
            by_file[dependency.package, dependency.version].setdefault(dependency.file, dependency)
    return {key: list(places.values()) for key, places in by_file.items()}


def _named(text: str) -> Dependency:
    purl = parse_purl(text)
    if not purl or not purl.package.ecosystem:
        hint = f"write it as pkg:TYPE/NAME@VERSION; the types are {series(list(ECOSYSTEMS))}"
        raise KbgenError(f"`{text}` is not a package URL that kbgen can audit", hint)
    version = None
    if purl.version and _is_exact(purl.version, purl.package):
        version = purl.version
    return locked(purl.package, version, None, 0, None)


def _is_exact(version: str, package: Package) -> bool:
    return order_key(version, package.type) is not None


def _skipped(
    dependencies: Iterable[Dependency], unread: Iterable[Dependency], coverage: Coverage
) -> list[SkippedPackage]:
    """What a site covers is listed for each file that has it, and the rest only once."""
    entries: dict[tuple[object, ...], SkippedPackage] = {}
    for dependency in dependencies:
        if dependency.version:
            continue
        entry = _skipped_entry(dependency, coverage, is_unread_file=False)
        if entry.covered:
            entries.setdefault((entry.package, entry.reason, entry.file), entry)
        elif not dependency.implied:
            entries.setdefault((entry.package, entry.reason), entry)
    files = [_skipped_entry(file, coverage, is_unread_file=True) for file in unread]
    return [*entries.values(), *files]


def _skipped_entry(skipped: Dependency, coverage: Coverage, is_unread_file: bool) -> SkippedPackage:
    package = skipped.package
    purl = name = skipped.written or ""
    if package and not skipped.written:
        purl, name = package.purl, package.name
    why = skipped.why_skipped or NO_VERSION
    covered = bool(package and _may_be_covered(package, coverage))
    return SkippedPackage(purl, name, why, skipped.file, skipped.line, covered, is_unread_file)


def _may_be_covered(guess: Package, coverage: Coverage) -> bool:
    types = list(ECOSYSTEMS) if guess.type == ANY else [guess.type]
    if guess.name == ANY:
        return any(package and package.type in types for package in coverage)
    return any(Package.named(each, guess.name) in coverage for each in types)


def _upgrades(name: str, target: str, versions: Versions, coverage: Coverage) -> Iterator[Upgrade]:
    """A reader may know a source only by its package's name, so that is taken too."""
    every = [states for group in coverage.values() for states in group]
    meant = [s for s in every if s.source.id.casefold() == name.casefold()]
    meant = meant or [s for s in every if s.package == Package.named(s.package.type, name)]
    if not meant:
        hint = did_you_mean(name, {states.source.id for states in every}) or "give a package's name"
        raise KbgenError(f"no site has a source or a package called `{name}`", hint)
    if not _is_exact(target, meant[0].package):
        raise KbgenError(f"`{target}` is not a version", f"write it as {name}=1.2.3")
    starts = [(s, version) for s in meant for package, version in versions if package == s.package]
    if not starts:
        hint = f"name the version that you run: --package {meant[0].package.purl}@VERSION"
        raise KbgenError(f"no exact version of `{name}` is locked, to upgrade from", hint)
    # The crates of a workspace each have their own versions, and one may share the source's name.
    namesakes = [(s, version) for s, version in starts if s.package.name == name]
    for states, version in namesakes or starts:
        yield states.upgrade(version, target.removeprefix("v"), versions[states.package, version])
