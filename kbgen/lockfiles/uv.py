"""`uv.lock`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH, Dependency, locked
from kbgen.lockfiles.parsing import shaped, table_lines, toml_in, unreadable
from kbgen.records.purl import Package

NAMES = ("uv.lock", "*.py.lock")

_ORIGINS = {"registry": None, "git": FROM_GIT, "url": FROM_ADDRESS}


class _UvPackage(TypedDict):
    name: str
    version: NotRequired[str]
    source: dict[str, object]


class _UvLock(TypedDict):
    version: Literal[1]
    package: NotRequired[list[_UvPackage]]


def read(text: str, file: Path) -> Iterator[Dependency]:
    data = toml_in(text, file)
    if "distribution" in data:
        raise unreadable(file, None, "this format is from before uv 0.3", "run `uv lock`")
    lock = shaped(_UvLock, data, file, "version 1 of uv's lock file")
    for entry, line in zip(lock.get("package", ()), table_lines("package", text), strict=False):
        why = next((_ORIGINS[key] for key in entry["source"] if key in _ORIGINS), FROM_PATH)
        yield locked(Package.named("pypi", entry["name"]), entry.get("version"), file, line, why)
