"""`Cargo.lock`, in versions 1 to 4, and `Cargo.toml`."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names, version_ranges
from kbgen.lockfiles.dependency import (
    FROM_ADDRESS,
    FROM_GIT,
    FROM_PATH,
    LockFile,
    Manifest,
    PackageRequest,
    locked,
)
from kbgen.lockfiles.parsing import NameLines, read_text, shaped, table_lines, toml_in, unreadable
from kbgen.records.purl import Package

_NEWEST = 4
_ORIGINS = {"": FROM_PATH, "path": FROM_PATH, "git": FROM_GIT, "registry": None, "sparse": None}
_GROUPS = (
    "dependencies",
    "dev-dependencies",
    "build-dependencies",
    "dev_dependencies",
    "build_dependencies",
)


class _Crate(TypedDict):
    name: str
    version: str
    source: NotRequired[str]


class _CargoLock(TypedDict, total=False):
    version: int
    package: list[_Crate]
    root: _Crate
    """Where Cargo listed the project's own crate before 2017."""


class _Wanted(TypedDict, total=False):
    package: str
    """The crate's real name, where the manifest uses another."""
    version: str
    git: str
    path: str
    workspace: bool


_Group = dict[str, str | _Wanted]


class _Workspace(TypedDict, total=False):
    dependencies: _Group


class _Named(TypedDict, total=False):
    name: str


class _CargoManifest(TypedDict, total=False):
    package: _Named
    target: dict[str, dict[str, Any]]
    workspace: _Workspace


def read(text: str, file: Path) -> LockFile:
    lock = shaped(_CargoLock, toml_in(text, file), file, "a Cargo lock file")
    if not lock:
        raise unreadable(file, None, "this is not a Cargo lock file: `package` is missing")
    if lock.get("version", 1) > _NEWEST:
        why = f"this kbgen reads Cargo's lock files up to version {_NEWEST}, not {lock['version']}"
        raise unreadable(file, None, why, "upgrade kbgen, or export the file as CycloneDX JSON")
    dependencies = []
    for crate, line in zip(lock.get("package", ()), table_lines("package", text), strict=False):
        origin = crate.get("source", "").partition("+")[0]
        package = Package.named("cargo", crate["name"])
        why_skipped = _ORIGINS.get(origin, FROM_ADDRESS)
        dependencies.append(locked(package, crate["version"], file, line, why_skipped))
    return LockFile(dependencies)


def read_manifest(text: str, file: Path) -> Manifest:
    data = toml_in(text, file)
    table = shaped(_CargoManifest, data, file, "a Cargo manifest")
    manifest = Manifest()
    if name := table.get("package", {}).get("name"):
        manifest.own_package = Package.named("cargo", name)
    lines = NameLines(text)
    shared: _Group | None = None
    for name, wanted in _wanted_in([data, *table.get("target", {}).values()], file):
        if wanted.get("workspace"):
            if shared is None:
                shared = _shared_dependencies(file)
            wanted = _as_table(shared.get(name, {}))
        manifest.requests.append(_request(name, wanted, file, lines.of(name)))
    return manifest


def _wanted_in(tables: list[dict[str, Any]], file: Path) -> Iterator[tuple[str, _Wanted]]:
    for table in tables:
        groups = {key: table[key] for key in _GROUPS if key in table}
        for group in shaped(dict[str, _Group], groups, file, "a Cargo manifest").values():
            for name, wanted in group.items():
                yield name, _as_table(wanted)


def _as_table(wanted: str | _Wanted) -> _Wanted:
    return {"version": wanted} if isinstance(wanted, str) else wanted


def _shared_dependencies(file: Path) -> _Group:
    """What `workspace = true` refers to: the table in the nearest manifest with a workspace."""
    for folder in file.resolve().parents:
        root = folder / "Cargo.toml"
        if root.is_file():
            shared = _workspace_table(read_text(root), root)
            if shared is not None:
                return shared
    return {}


# Each member of a workspace asks for its own manifest, and then for the same one above it.
@lru_cache(8)
def _workspace_table(text: str, file: Path) -> _Group | None:
    table = shaped(_CargoManifest, toml_in(text, file), file, "a Cargo manifest")
    if "workspace" not in table:
        return None
    return table["workspace"].get("dependencies", {})


def _request(name: str, wanted: _Wanted, file: Path, line: int) -> PackageRequest:
    package = Package.named("cargo", wanted.get("package", name))
    if "git" in wanted:
        return PackageRequest(locked(package, None, file, line, FROM_GIT))
    if "path" in wanted:
        return PackageRequest(locked(package, None, file, line, FROM_PATH))
    written = wanted.get("version", "*").strip()
    pin = None
    if written.startswith("="):
        pin = npm_names.exact(written.lstrip("= "))
    return PackageRequest(
        locked(package, pin, file, line, None), version_ranges.cargo_range(written)
    )
