"""`pdm.lock`."""

from pathlib import Path
from typing import NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles import pipenv
from kbgen.lockfiles.dependency import LockFile, locked
from kbgen.lockfiles.parsing import shaped, table_lines, toml_in
from kbgen.records.purl import Package


class _PdmPackage(TypedDict):
    name: str
    version: NotRequired[str]


class _PdmLock(TypedDict):
    metadata: dict[str, object]
    package: NotRequired[list[_PdmPackage]]


def read(text: str, file: Path) -> LockFile:
    data = toml_in(text, file)
    shaped(_PdmLock, data, file, "a PDM lock file")
    dependencies, members = [], []
    for entry, line in zip(data.get("package", ()), table_lines("package", text), strict=False):
        package = Package.named("pypi", entry["name"])
        why = pipenv.why_not_index(entry)
        dependencies.append(locked(package, entry.get("version"), file, line, why))
        if "path" in entry:
            members.append(str(entry["path"]))
    return LockFile(dependencies, members)
