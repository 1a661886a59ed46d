"""Package URLs, such as `pkg:pypi/requests` and `pkg:npm/%40acme/widget@1.0.0`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from kbgen.records.ecosystems import ECOSYSTEMS, Ecosystem

# packageurl-python is not used: it keeps dots in PyPI names, and folds the case of npm names.
_PURL = re.compile(
    r"pkg:/*(?P<type>[a-z][a-z0-9.+-]*)/(?P<name>@?[^@?#\s]+)(?:@(?P<version>[^?#\s]+))?"
    r"(?:\?(?P<qualifiers>[^#]*))?(?:#(?P<subpath>.*))?",
    re.I,
)
_MAJOR_IN_PATH = re.compile(
    r".*/v(?P<slashed>[2-9]|[1-9]\d{1,8})|gopkg\.in/.*\.v(?P<dotted>\d{1,9})(?:-unstable)?", re.A
)


@dataclass(frozen=True, order=True, slots=True)
class Package:
    """A package's name in one ecosystem. Two spellings of one name are equal."""

    type: str
    name: str = field(compare=False)
    _identity: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        identity = self.name
        if ecosystem := self.ecosystem:
            identity = ecosystem.identity(self.name)
        object.__setattr__(self, "_identity", identity)

    @classmethod
    def named(cls, type: str, name: str) -> "Package":
        """The package of this name, spelt as its ecosystem prefers."""
        if ecosystem := ECOSYSTEMS.get(type):
            name = ecosystem.normal_name(name)
        return cls(type, name)

    @property
    def ecosystem(self) -> Ecosystem | None:
        return ECOSYSTEMS.get(self.type)

    @property
    def purl(self) -> str:
        return f"pkg:{self.type}/{quote(self.name, errors='replace')}"

    @property
    def is_module(self) -> bool:
        """Whether its name is a path, as a Go module's is."""
        return bool(self.ecosystem and self.ecosystem.has_module_paths)

    @property
    def major(self) -> int | None:
        """The major version in a module's path: 2 for `example.org/widget/v2`."""
        if self.is_module and (match := _MAJOR_IN_PATH.fullmatch(self.name)):
            return int(match["slashed"] or match["dotted"])
        return None

    @property
    def unversioned_name(self) -> str:
        """`example.org/widget` for the module `example.org/widget/v2`."""
        if self.major is None:
            return self.name
        return self.name.removesuffix(f"/v{self.major}")

    def spell(self, version: str) -> str | None:
        """A release's version as this package has it, with no prefix; None if it can't have it."""
        spelt = self.ecosystem.spell(version) if self.ecosystem else None
        if spelt and self.is_module and self.major is None and not spelt.startswith(("0.", "1.")):
            return f"{spelt.partition('+')[0]}+incompatible"
        return spelt


class Purl(NamedTuple):
    package: Package
    version: str | None
    qualifiers: dict[str, str]


def parse_purl(text: str) -> Purl | None:
    match = _PURL.fullmatch(text.strip())
    if not match:
        return None
    package = Package.named(match["type"].lower(), unquote(match["name"]).strip("/"))
    if package.is_module and package.major is None and match["subpath"]:
        # Some tools write the module `widget/v2` as `widget#v2`.
        first_folder = match["subpath"].strip("/").partition("/")[0]
        longer = Package(package.type, f"{package.name}/{first_folder}")
        if longer.major:
            package = longer
    version = match["version"] and unquote(match["version"])
    return Purl(package, version, dict(parse_qsl(match["qualifiers"] or "")))


def packages_in(purls: Iterable[str]) -> list[Package]:
    return list(dict.fromkeys(purl.package for purl in map(parse_purl, purls) if purl))
