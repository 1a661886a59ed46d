"""`uv.lock`."""

from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH, LockFile, locked
from kbgen.lockfiles.parsing import shaped, table_lines, toml_in, unreadable
from kbgen.records.purl import Package

_ORIGINS = {"registry": None, "git": FROM_GIT, "url": FROM_ADDRESS}
_FOLDERS = ("editable", "virtual", "directory")


class _UvPackage(TypedDict):
    name: str
    version: NotRequired[str]
    source: dict[str, object]


class _UvLock(TypedDict):
    version: Literal[1]
    package: NotRequired[list[_UvPackage]]


def read(text: str, file: Path) -> LockFile:
    data = toml_in(text, file)
    if "distribution" in data:
        raise unreadable(file, None, "this format is from before uv 0.3", "run `uv lock`")
    lock = shaped(_UvLock, data, file, "version 1 of uv's lock file")
    dependencies, members = [], []
    for entry, line in zip(lock.get("package", ()), table_lines("package", text), strict=False):
        why: str | None = FROM_PATH
        for kind, place in entry["source"].items():
            why = _ORIGINS.get(kind, why)
            if kind in _FOLDERS:
                members.append(str(place))
        package = Package.named("pypi", entry["name"])
        dependencies.append(locked(package, entry.get("version"), file, line, why))
    return LockFile(dependencies, members)
