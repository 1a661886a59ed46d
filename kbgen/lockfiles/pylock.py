"""`pylock.toml`, the standard lock file for Python.

`packaging.pylock` is not used: it refuses what PDM writes, whose files have names and no addresses.
"""

from pathlib import Path
from typing import NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH, LockFile, locked
from kbgen.lockfiles.parsing import shaped, table_lines, toml_in, unreadable
from kbgen.records.purl import Package


class _Place(TypedDict, total=False):
    path: str


class _PylockPackage(TypedDict):
    name: str
    version: NotRequired[str]
    vcs: NotRequired[_Place]
    directory: NotRequired[_Place]
    archive: NotRequired[_Place]


_Pylock = TypedDict("_Pylock", {"lock-version": str, "packages": list[_PylockPackage]})


def read(text: str, file: Path) -> LockFile:
    lock = shaped(_Pylock, toml_in(text, file), file, "a pylock.toml")
    if lock["lock-version"].partition(".")[0] != "1":
        why = f"version {lock['lock-version']} of pylock.toml is not supported"
        raise unreadable(file, None, why, "upgrade kbgen")
    dependencies, members = [], []
    for entry, line in zip(lock["packages"], table_lines("packages", text), strict=False):
        package = Package.named("pypi", entry["name"])
        dependencies.append(locked(package, entry.get("version"), file, line, _why(entry)))
        if folder := entry.get("directory", {}).get("path"):
            members.append(folder)
    return LockFile(dependencies, members)


def _why(entry: _PylockPackage) -> str | None:
    if "vcs" in entry:
        return FROM_GIT
    if "directory" in entry or "path" in entry.get("archive", {}):
        return FROM_PATH
    return FROM_ADDRESS if "archive" in entry else None
