"""What a lock file says about one package."""

from pathlib import Path
from typing import NamedTuple

from kbgen.records.purl import Package

FROM_GIT = "installed from git or other version control"
FROM_PATH = "installed from a local path"
FROM_ADDRESS = "installed from an address that is not a registry's"
NO_VERSION = "no exact version"
ANY = "*"
"""In a guess at a package, the type or the name that isn't known."""


class Dependency(NamedTuple):
    """It has either a `version` or a `why_skipped`."""

    package: Package | None
    file: Path | None
    """None for a package that the command line names."""
    line: int
    version: str | None = None
    why_skipped: str | None = None
    written: str | None = None
    """What stands in the file, where that is not a package's name. `package` is then a guess."""


def locked(
    package: Package, version: str | None, file: Path | None, line: int, why_skipped: str | None
) -> Dependency:
    """A fork keeps its original's version number, so a skipped package's version is dropped."""
    if why_skipped or not version:
        return Dependency(package, file, line, why_skipped=why_skipped or NO_VERSION)
    return Dependency(package, file, line, version)


def unread_list(ecosystem: str, written: str, file: Path, line: int, why: str) -> Dependency:
    """A list of dependencies that wasn't read, and so may hold any package of its ecosystem."""
    return Dependency(Package(ecosystem, ANY), file, line, None, why, written)
