"""`poetry.lock`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH, Dependency, locked
from kbgen.lockfiles.parsing import shaped, table_lines, toml_in
from kbgen.records.purl import Package

NAMES = ("poetry.lock",)

# `legacy` is Poetry's word for any index but PyPI.
_ORIGINS = {"legacy": None, "git": FROM_GIT, "directory": FROM_PATH, "file": FROM_PATH}


class _PoetryPackage(TypedDict):
    name: str
    version: str
    source: NotRequired[dict[str, object]]


class _PoetryLock(TypedDict):
    package: list[_PoetryPackage]


def read(text: str, file: Path) -> Iterator[Dependency]:
    lock = shaped(_PoetryLock, toml_in(text, file), file, "a Poetry lock file")
    for entry, line in zip(lock["package"], table_lines("package", text), strict=False):
        why = _ORIGINS.get(str(entry.get("source", {}).get("type", "legacy")), FROM_ADDRESS)
        yield locked(Package.named("pypi", entry["name"]), entry["version"], file, line, why)
