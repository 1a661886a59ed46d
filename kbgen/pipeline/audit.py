"""`audit`: a project's dependencies against published sites. It needs no git and no base."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.lockfiles.audit_results import AuditedSite, AuditReport, SkippedPackage, Upgrade
from kbgen.lockfiles.dependency import ANY, NO_VERSION, Dependency, locked
from kbgen.lockfiles.matching import PackageStates, worst_first
from kbgen.lockfiles.parsing import read_text
from kbgen.lockfiles.published import PublishedSite
from kbgen.lockfiles.reader import lock_files, read_dependencies, unlocked_manifests
from kbgen.phrasing import did_you_mean
from kbgen.records.base import find_root
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.purl import Package, packages_in, parse_purl
from kbgen.records.version_order import order_key

Coverage = Mapping[Package | None, Sequence[PackageStates]]


def audit(
    paths: Sequence[Path],
    sites: Sequence[str],
    packages: Sequence[str] = (),
    upgrades: Iterable[tuple[str, str]] = (),
) -> AuditReport:
    """With no `paths` and no `packages`, look in the current folder. With no `sites`, read the
    `build/` of the base that it is in. Each of `upgrades` is a source and a version."""
    dependencies = [_named(purl) for purl in packages]
    files: dict[Path, Path] = {}
    for path in paths or ([] if packages else [Path()]):
        for file in lock_files(path):
            if file.resolve() not in files:
                files[file.resolve()] = file
                dependencies += read_dependencies(file, asked_for=file == path)
        dependencies += list(unlocked_manifests(path, dependencies)) if path.is_dir() else []
    if not dependencies and not any(read_text(file).strip() for file in files):
        hint = "if a command should have written it, that command failed"
        raise KbgenError(f"{next(iter(files.values()))} is empty", hint)

    published = {site.root: site for site in map(PublishedSite, sites or [built_site(Path())])}
    coverage: dict[Package | None, list[PackageStates]] = defaultdict(list)
    for site in published.values():
        for source in site.sources:
            for package in packages_in(source.packages):
                coverage[package].append(PackageStates(site, source, package))

    versions: dict[tuple[Package | None, str], Dependency] = {}
    skipped: dict[tuple[str, str], SkippedPackage] = {}
    for dependency in dependencies:
        if dependency.version:
            versions.setdefault((dependency.package, dependency.version), dependency)
        else:
            entry = _skipped(dependency, coverage)
            skipped.setdefault((entry.package, entry.reason), entry)
    findings = [
        found
        for (key, version), dependency in versions.items()
        for states in coverage.get(key, ())
        for found in states.findings_at(version, dependency)
    ]
    return AuditReport(
        findings=tuple(sorted(findings, key=worst_first)),
        skipped=tuple(sorted(skipped.values(), key=lambda s: (not s.covered, s.name))),
        upgrades=tuple(u for asked in upgrades for u in _upgrades(*asked, versions, coverage)),
        sites=tuple(AuditedSite(s.title, s.place, s.checked_at) for s in published.values()),
        files=tuple(files.values()),
        packages=len(versions),
        covered=sum(key in coverage for key, _ in versions),
    )


def built_site(start: Path) -> str:
    """The `build/` of the base that `start` is in."""
    try:
        folder = find_root(start) / "build"
    except KbgenError:
        hint = "pass --from with the address or folder of a published site"
        raise KbgenError("there is no site to audit against", hint) from None
    if not folder.is_dir():
        raise KbgenError(f"there is no site in {folder}", "run `kbgen build`, or pass --from SITE")
    return str(folder)


def _named(text: str) -> Dependency:
    purl = parse_purl(text)
    if not purl or purl.package.type not in ECOSYSTEMS:
        hint = "write it as pkg:pypi/NAME@VERSION or pkg:npm/NAME@VERSION"
        raise KbgenError(f"`{text}` is not the package URL of a PyPI or npm package", hint)
    version = purl.version if purl.version and _is_exact(purl.version, purl.package) else None
    return locked(purl.package, version, None, 0, None)


def _is_exact(version: str, package: Package) -> bool:
    return order_key(version, package.type) is not None


def _skipped(dependency: Dependency, coverage: Coverage) -> SkippedPackage:
    package, written = dependency.package, dependency.written or ""
    purl, name = (package.purl, package.name) if package and not written else (written, written)
    why = dependency.why_skipped or NO_VERSION
    covered = bool(package and _may_be_covered(package, coverage))
    return SkippedPackage(purl, name, why, dependency.file, dependency.line, covered)


def _may_be_covered(guess: Package, coverage: Coverage) -> bool:
    if guess.name == ANY:
        return any(package and package.type == guess.type for package in coverage)
    types = ECOSYSTEMS if guess.type == ANY else [guess.type]
    return any(Package.named(each, guess.name) in coverage for each in types)


def _upgrades(
    name: str,
    target: str,
    versions: Mapping[tuple[Package | None, str], Dependency],
    coverage: Coverage,
) -> Iterator[Upgrade]:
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
    for states, version in starts:
        yield states.upgrade(version, target.removeprefix("v"), versions[states.package, version])
