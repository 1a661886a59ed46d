"""`poetry.lock`."""

from pathlib import Path
from typing import NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH, LockFile, locked
from kbgen.lockfiles.parsing import shaped, table_lines, toml_in
from kbgen.records.purl import Package

# `legacy` is Poetry's word for any index but PyPI.
_ORIGINS = {"legacy": None, "git": FROM_GIT, "directory": FROM_PATH, "file": FROM_PATH}


class _PoetryPackage(TypedDict):
    name: str
    version: str
    source: NotRequired[dict[str, object]]


class _PoetryLock(TypedDict):
    package: list[_PoetryPackage]


def read(text: str, file: Path) -> LockFile:
    lock = shaped(_PoetryLock, toml_in(text, file), file, "a Poetry lock file")
    dependencies, members = [], []
    for entry, line in zip(lock["package"], table_lines("package", text), strict=False):
        source = entry.get("source", {})
        kind = str(source.get("type", "legacy"))
        package = Package.named("pypi", entry["name"])
        why = _ORIGINS.get(kind, FROM_ADDRESS)
        dependencies.append(locked(package, entry["version"], file, line, why))
        if kind == "directory":
            members.append(str(source.get("url", "")))
    return LockFile(dependencies, members)
