"""`pnpm-lock.yaml`, in versions 5, 6 and 9."""

import re
from collections.abc import Iterator
from pathlib import Path

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names, package_json
from kbgen.lockfiles.dependency import (
    FROM_GIT,
    FROM_PATH,
    Dependency,
    LockFile,
    locked,
    unread_list,
)
from kbgen.lockfiles.parsing import shaped, unreadable, yaml_in
from kbgen.records.purl import Package
from kbgen.records.yaml_reader import Document, Location

_NEWEST = 9
_GROUPS = ("dependencies", "devDependencies", "optionalDependencies")
# `/widget/1.0.0_peer@2.0.0` in version 5, `/widget@1.0.0(peer@2.0.0)` in 6, `widget@1.0.0` in 9.
_KEY = re.compile(r"/?(?P<name>(?:@[^/]+/)?[^/@]+)(?:@(?P<rest>[^(]*)|/(?P<old>\d[^_/]*)(?:_|$))")
# `widget@work:1.0.0` is version 1.0.0 from the registry that the project calls `work`.
_NAMED_REGISTRY = re.compile(r"(?!(?:file|link|runtime):)[A-Za-z][\w.-]*:(?=\d+\.\d+\.\d+)")
_ORIGINS = {"git": FROM_GIT, "directory": FROM_PATH}


class _Resolution(TypedDict, total=False):
    type: str
    tarball: str


class _PnpmPackage(TypedDict, total=False):
    name: str
    version: str
    resolution: _Resolution


class _PnpmLock(TypedDict, total=False):
    packages: dict[str, _PnpmPackage]
    importers: dict[str, dict[str, object]]


def read(text: str, file: Path) -> LockFile:
    """pnpm's own version and plugins may be locked in a YAML document before the project's."""
    line, documents = 1, []
    for part in re.split(r"(?m)^---[ \t]*$", text):
        documents.append(yaml_in(part, file, line))
        line += part.count("\n")
    dependencies: list[Dependency] = []
    members: list[str] = []
    overridden: set[Package] = set()
    for document in [each for each in documents if each.data] or documents:
        dependencies += _read(document, file)
        members += document.data.get("importers") or ()
        overridden |= package_json.overridden_by(document.data.get("overrides"))
    return LockFile(dependencies, members, overridden=overridden)


def _read(document: Document, file: Path) -> Iterator[Dependency]:
    version = re.match(r"\d{1,3}", str(document.data.get("lockfileVersion")))
    if not version:
        raise unreadable(file, None, "this is not a pnpm lock file: `lockfileVersion` is missing")
    if int(version[0]) > _NEWEST:
        why = f"this kbgen reads pnpm's lock files up to version {_NEWEST}, not {version[0]}"
        raise unreadable(file, None, why, "upgrade kbgen, or export the file as CycloneDX JSON")
    data = {key: value for key, value in document.data.items() if value}
    lock = shaped(_PnpmLock, data, file, "a pnpm lock file")
    for key, entry in lock.get("packages", {}).items():
        yield _dependency(key, entry, file, document.lines.of("packages", key))
    importers: dict[Location, dict[str, object]] = {(): data}
    importers |= {("importers", name): entry for name, entry in lock.get("importers", {}).items()}
    for at, importer in importers.items():
        for group in _GROUPS:
            for name in _linked(importer.get(group)):
                line = document.lines.of(*at, group, name)
                yield locked(Package("npm", name), None, file, line, FROM_PATH)


def _dependency(key: str, entry: _PnpmPackage, file: Path, line: int) -> Dependency:
    parts = _KEY.match(key)
    name, rest = entry.get("name"), ""
    if parts:
        name = name or parts["name"]
        rest = parts["rest"] or parts["old"] or ""
    if registry := _NAMED_REGISTRY.match(rest):
        rest = rest[registry.end() :]
    version = npm_names.exact(entry.get("version") or rest)
    resolution = entry.get("resolution", {})
    why = _ORIGINS.get(resolution.get("type", ""))
    # A key with a plain version is from a registry, wherever that keeps its tarballs.
    if not why and not npm_names.exact(rest):
        why = npm_names.why_not_registry(resolution.get("tarball", ""), version)
    if not name:
        return unread_list("npm", key, file, line, why or "its name is not given")
    return locked(Package("npm", name), version, file, line, why)


def _linked(group: object) -> Iterator[str]:
    """Links to workspaces and folders are not among `packages`."""
    for name, entry in group.items() if isinstance(group, dict) else ():
        if str(entry.get("version") if isinstance(entry, dict) else entry).startswith("link:"):
            yield name
