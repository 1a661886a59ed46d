"""Package URLs, such as `pkg:pypi/requests` and `pkg:npm/%40acme/widget@1.0.0`."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote

from packaging.utils import canonicalize_name

ECOSYSTEMS = {"pypi": "PyPI", "npm": "npm"}
"""The types of package that kbgen knows, with the names that OSV gives them."""

# packageurl-python is not used: it keeps dots in PyPI names, and folds the case of npm names.
_PURL = re.compile(
    r"pkg:/*(?P<type>[a-z][a-z0-9.+-]*)/(?P<name>@?[^@?#\s]+)(?:@(?P<version>[^?#\s]+))?"
    r"(?:\?(?P<qualifiers>[^#]*))?(?:#.*)?",
    re.I,
)


class Package(NamedTuple):
    """Make it with `named`, so that two spellings of a name are equal."""

    type: str
    name: str

    @classmethod
    def named(cls, type: str, name: str) -> "Package":
        return cls(type, canonicalize_name(name) if type == "pypi" else name)

    @property
    def purl(self) -> str:
        return f"pkg:{self.type}/{quote(self.name, errors='replace')}"


class Purl(NamedTuple):
    package: Package
    version: str | None
    qualifiers: dict[str, str]


def parse_purl(text: str) -> Purl | None:
    match = _PURL.fullmatch(text.strip())
    if not match:
        return None
    package = Package.named(match["type"].lower(), unquote(match["name"]).strip("/"))
    version = match["version"] and unquote(match["version"])
    return Purl(package, version, dict(parse_qsl(match["qualifiers"] or "")))


def packages_in(purls: Iterable[str]) -> list[Package]:
    return list(dict.fromkeys(purl.package for purl in map(parse_purl, purls) if purl))
