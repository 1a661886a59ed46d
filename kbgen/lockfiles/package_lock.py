"""npm's `package-lock.json`, in versions 1 to 3."""

from collections.abc import Iterator
from pathlib import Path

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names
from kbgen.lockfiles.dependency import FROM_PATH, Dependency, LockFile, locked
from kbgen.lockfiles.parsing import json_in, matches_by_line, shaped, unreadable
from kbgen.records.purl import Package


class _Installed(TypedDict, total=False):
    name: str
    """The real name of a package that is installed under an alias."""
    version: str
    resolved: str | bool | None
    link: bool


class _Nested(_Installed, total=False):
    dependencies: dict[str, "_Nested"]


class _FlatLock(TypedDict):
    packages: dict[str, _Installed]


class _NestedLock(TypedDict, total=False):
    dependencies: dict[str, _Nested]


def read(text: str, file: Path) -> LockFile:
    data, what = json_in(text, file), "an npm lock file"
    if not isinstance(data, dict) or not data.keys() & {"lockfileVersion", "packages"}:
        raise unreadable(file, None, f"this is not {what}: `lockfileVersion` is missing")
    keys = matches_by_line(r'\n[ \t]*"([^"\n]+)": ?\{', text)
    dependencies = []
    if "packages" not in data and (data["lockfileVersion"] == 1 or "dependencies" in data):
        # A name may come many times, so its lines are used up in order.
        lines: dict[str, list[int]] = {}
        for key, line in reversed(list(keys)):
            lines.setdefault(key[1], []).append(line + 1)
        for name, nested in _flattened(shaped(_NestedLock, data, file, what)):
            line = lines[name].pop() if lines.get(name) else 1
            dependencies.append(_version_1(name, nested, file, line))
        return LockFile(dependencies)
    members = []
    line_of = {key[1]: line + 1 for key, line in keys}
    packages = shaped(_FlatLock, data, file, what)["packages"]
    linked = {entry.get("resolved") for entry in packages.values() if entry.get("link")}
    for folder, entry in packages.items():
        line = line_of.get(folder, 1)
        _, installed, name = folder.rpartition("node_modules/")
        if installed:
            dependencies.append(_dependency(name, entry, file, line))
            continue
        # This is the project, or a folder of it. Such a folder usually has a link too.
        members.append(folder)
        if folder and folder not in linked:
            package = Package("npm", entry.get("name") or folder.rpartition("/")[2])
            dependencies.append(locked(package, None, file, line, FROM_PATH))
    return LockFile(dependencies, members)


def _flattened(parent: _NestedLock | _Nested) -> Iterator[tuple[str, _Nested]]:
    for name, entry in parent.get("dependencies", {}).items():
        yield name, entry
        yield from _flattened(entry)


def _version_1(name: str, entry: _Nested, file: Path, line: int) -> Dependency:
    """There, `version` may be an alias, a path or an address."""
    version, place = entry.get("version", ""), entry.get("resolved")
    if version.startswith("npm:"):
        name, version = npm_names.split_name(version.removeprefix("npm:"))
    elif ":" in version:
        version, place = npm_names.tarball_version(name, version) or "", version
    return _dependency(name, {"version": version, "resolved": place}, file, line)


def _dependency(name: str, entry: _Installed, file: Path, line: int) -> Dependency:
    version, place = npm_names.exact(entry.get("version", "")), entry.get("resolved")
    why = npm_names.why_not_registry(place if isinstance(place, str) else "", version)
    package = Package("npm", entry.get("name") or name)
    return locked(package, version, file, line, FROM_PATH if entry.get("link") else why)
