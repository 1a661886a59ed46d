"""What a project's files say about its packages."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kbgen.records.purl import Package

FROM_GIT = "installed from git or other version control"
FROM_PATH = "installed from a local path"
FROM_ADDRESS = "installed from an address that is not a registry's"
REPLACED_BY = "replaced by"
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
    implied: bool = False
    """No file lists it, so it is worth a mention only if a site covers it."""

    @property
    def is_unpublished_copy(self) -> bool:
        """Whether it is one definite copy, such as a fork, whose version only its user knows."""
        origins = (FROM_GIT, FROM_PATH, FROM_ADDRESS, REPLACED_BY)
        return self.implied or (self.why_skipped or "").startswith(origins)


@dataclass(slots=True)
class LockFile:
    """A list of what gets installed: a lock file, a requirements file or a bill of materials."""

    dependencies: list[Dependency]
    members: Sequence[str] = ()
    """The folders of the workspace members that it locks, relative to its own."""
    included: Sequence[Path] = ()
    """The other files that were read with it."""
    overridden: Set[Package] = frozenset()
    """Packages whose versions the project forces, whatever range asks for them."""
    compiled_from: Set[str] = frozenset()
    """The names of the manifests that its comments say it was made from."""


class PackageRequest(NamedTuple):
    """A manifest asks for a package, usually as a range of versions."""

    dependency: Dependency
    """What is known of it without a lock file."""
    allows: Callable[[str], bool] | None = None
    """Whether a version is in that range. None for a request of a path, a repository or a file."""
    optional: bool = False
    """A lock file may rightly leave it out, as Yarn does with a peer dependency."""
    is_apart: bool = False
    """It is installed whatever the lock file has, as a pinned build tool is."""
    is_override: bool = False
    """It installs nothing, and only sets the version of a package that is locked."""


@dataclass(slots=True)
class Manifest:
    """A file in which people say what a project needs, such as `package.json`."""

    requests: list[PackageRequest] = field(default_factory=list)
    own_package: Package | None = None
    workspaces: Sequence[str] = ()
    """Globs for the folders of its workspace's members."""
    overridden: set[Package] = field(default_factory=set)
    """Packages whose versions it forces, whatever range asks for them."""
    why_incomplete: str | None = None
    """Why it may have more dependencies than `requests`."""
    included: list[Path] = field(default_factory=list)
    """The other files that were read with it."""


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
