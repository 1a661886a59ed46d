"""The one lookup from a version's name to the tag, pin or package release that it means."""

import re
from collections import defaultdict
from collections.abc import Mapping

from packaging.version import InvalidVersion, Version


def version_key(version: str) -> Version | str:
    """Equal for two spellings of a version: `1.0.0-beta.1` and `1.0b1`."""
    try:
        return Version(version[:100])
    except InvalidVersion:
        return version.lower().removeprefix("v")


def version_in(name: str) -> str:
    """The version at the end of a name such as `widget-v1.2.0`."""
    number = re.search(r"(?:^|[-_@/])v?(\d[\w.!+-]*)$", name[:100], re.I)
    return number[1] if number else name


class VersionNames:
    def __init__(self, versions: Mapping[str, str]) -> None:
        """`versions` gives each name's version."""
        self._names: dict[object, list[str]] = defaultdict(list)
        for name, version in versions.items():
            for spelling in enumerate(_spellings(name, version)):
                self._names[spelling].append(name)

    def find(self, asked: str) -> list[str]:
        """The names that are spelt most like `asked`: several, where series share a version."""
        found = map(self._names.get, enumerate(_spellings(asked, asked)))
        return next(filter(None, found), [])


def _spellings(name: str, version: str) -> tuple[object, ...]:
    bare = (text.lower().removeprefix("v") for text in (name, version))
    return name, *bare, version_key(version)
