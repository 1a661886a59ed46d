"""What kbgen needs from a package registry."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from kbgen import limits
from kbgen.evidence.packages.unpack import Layout
from kbgen.evidence.unavailable import UnavailableError

VERSION = re.compile(r"\w[\w.!+-]{0,99}", re.A)
"""A registry's versions are untrusted, and become file names and arguments."""
REASON_CHARS = 200
"""How much of the reason for a yank is kept, since it is shown beside a version."""


def archive_too_large() -> UnavailableError:
    most = limits.PACKAGE_BYTES // limits.MIB
    return UnavailableError(f"the source archive is larger than {most} MiB")


class Digest(NamedTuple):
    algorithm: str
    hex: str

    @classmethod
    def of_integrity(cls, integrity: str) -> "Digest | None":
        """From the form `sha512-BASE64`."""
        found = re.search(r"\b(sha512|sha256|sha1)-([A-Za-z0-9+/]{27,86})=", integrity)
        return found and cls(found[1], base64.b64decode(f"{found[2]}===").hex())


class PackageRelease(NamedTuple):
    version: str
    time: int | None = None
    """Its first upload. Some registries don't say."""
    url: str | None = None
    """Where its archive is; None if it has none, as when there are only wheels."""
    digest: Digest | None = None
    yanked: str | None = None
    """Why the registry advises against it."""


class Registry(Protocol):
    """One package on the registry that the user's own tools ask. Raises UnavailableError."""

    name: str
    lists_every_release: bool
    downloads_at_once: int
    """More than 1 if several archives come quicker together than one by one."""
    rewritten: tuple[str, ...]
    """Globs of the files that may differ from the repository's, because a build made them."""

    def origin(self) -> str:
        """Which registry it is, so that the cache keeps two of them apart."""

    def list_releases(self) -> list[PackageRelease]: ...

    def download(self, releases: Sequence[PackageRelease], folder: Path) -> list[Path]:
        """Each release's archive, in order."""

    def layout(self) -> Layout:
        """How the files of one archive map to the repository's."""
