"""The ecosystems that kbgen knows, a row for each. Nothing else tests a package URL's type."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import semver
from packaging.utils import canonicalize_name
from packaging.version import Version

RegistryName = Literal["simple-api", "npm"]
"""The clients in `evidence/packages/`."""


def _unchanged(name: str) -> str:
    return name


def _semver(version: str) -> semver.Version:
    return semver.Version.parse(version.removeprefix("v"))


def _crate_identity(name: str) -> str:
    return name.lower().replace("_", "-")


@dataclass(frozen=True, slots=True, kw_only=True)
class Ecosystem:
    type: str
    """In a package URL: the `pypi` of `pkg:pypi/requests`."""
    label: str
    """For people."""
    osv_name: str
    osv_range: Literal["ECOSYSTEM", "SEMVER"]
    name_pattern: str
    """What a package's name may look like."""
    normal_name: Callable[[str], str] = _unchanged
    """The spelling that is shown and exported."""
    identity: Callable[[str], str] = _unchanged
    """Equal for two normal names that mean one package."""
    parse_version: Callable[[str], Version | semver.Version] = _semver
    """Decides how versions are ordered and spelt. Raises ValueError."""
    has_module_paths: bool = False
    """Whether, as in Go, a name ends in the package's folder and then its major version."""
    registry: RegistryName | None = None
    """Without one, a source's tags are all its releases."""

    def is_name(self, name: str) -> bool:
        return re.fullmatch(self.name_pattern, name, re.A) is not None

    def spell(self, version: str) -> str | None:
        """A version in its normal form, with no prefix; None if no package here can have it."""
        try:
            return str(self.parse_version(version))
        except ValueError:
            return None

    def first_preview(self, version: str) -> str:
        """What sorts below every preview of a release: `1.2.0-0`, or `1.2.0.dev0`."""
        if isinstance(self.parse_version(version), Version):
            return f"{version}.dev0"
        return f"{version}-0"


_ROWS = (
    Ecosystem(
        type="pypi",
        label="PyPI",
        osv_name="PyPI",
        osv_range="ECOSYSTEM",
        name_pattern=r"[\w.-]+",
        normal_name=canonicalize_name,
        parse_version=Version,
        registry="simple-api",
    ),
    Ecosystem(
        type="npm",
        label="npm",
        osv_name="npm",
        osv_range="SEMVER",
        name_pattern=r"[\w@][\w@./~-]*",
        registry="npm",
    ),
    Ecosystem(
        type="golang",
        label="Go",
        osv_name="Go",
        osv_range="SEMVER",
        name_pattern=r"\w[\w./~+-]*",
        # A module's path keeps its capitals, but many tools write its package URL without them.
        identity=str.lower,
        has_module_paths=True,
    ),
    Ecosystem(
        type="cargo",
        label="Rust",
        osv_name="crates.io",
        osv_range="SEMVER",
        name_pattern=r"[\w-]+",
        # The registry lets only one crate have a name, whatever its case and its separators.
        identity=_crate_identity,
    ),
)

ECOSYSTEMS = {row.type: row for row in _ROWS}
"""By the type of a package URL."""
