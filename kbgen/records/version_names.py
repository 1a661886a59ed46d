"""The one lookup from a version's name to the tag, pin or package release that it means."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from kbgen.records.version_order import VersionKey, order_key

_LONGEST = 256
_DOTTED = re.compile(
    r"(?<!\d)(?<!\d\.)(?:(?:\d+!)?\d+(?:\.\d+)+|(?<!\d_)\d+(?:_\d++)++(?!\.\d))", re.A
)
_PLAIN = re.compile(r"\d+(?:-\d+)*", re.A)


class NameParts(NamedTuple):
    prefix: str
    """Without a final `v`."""
    version: str
    """With dots between its numbers."""
    is_dotted: bool
    """False for `v255` and `build-2024-01`, whose form doesn't show that they are versions."""


def version_key(version: str, ecosystem: str | None = None) -> VersionKey | str:
    """Equal for two spellings of a version: `1.0.0-beta.1` and `1.0b1`."""
    return order_key(version, ecosystem) or version.lower().removeprefix("v")


def split_name(name: str) -> NameParts | None:
    """Part a name such as `widget-v1.2.0` or `REL_16_1`; None if it has no number."""
    name = name[:_LONGEST]
    for pattern in (_DOTTED, _PLAIN):
        for number in pattern.finditer(name):
            prefix, suffix = name[: number.start()], name[number.end() :]
            # The number is then part of a product's name, as in `python3.11-v1.2.0`.
            glued = re.search(r"[a-uw-z]$", prefix, re.I) and re.match(r"-\d+[._]\d", suffix)
            if glued or re.search(r"[-_]v\d|[@/]", suffix, re.I):
                continue
            if "." not in number[0]:
                suffix = suffix.replace("_", ".")
            version = re.sub("[-_]", ".", number[0]) + suffix
            prefix = re.sub(r"(?<![a-z])v$", "", prefix, flags=re.I)
            return NameParts(prefix, version, pattern is _DOTTED)
    return None


def version_in(name: str) -> str:
    parts = split_name(name)
    return parts.version if parts and (parts.is_dotted or not parts.prefix[-1:].isalpha()) else name


class VersionNames:
    def __init__(self, versions: Mapping[str, str], ecosystem: str | None = None) -> None:
        """`versions` gives each name's version."""
        self._ecosystem = ecosystem
        self._names: dict[object, list[str]] = defaultdict(list)
        for name, version in versions.items():
            for spelling in enumerate(self._spellings(name, version)):
                self._names[spelling].append(name)

    def find(self, asked: str) -> list[str]:
        """The names that are spelt most like `asked`: several, where series share a version."""
        found = map(self._names.get, enumerate(self._spellings(asked, asked)))
        return next(filter(None, found), [])

    def _spellings(self, name: str, version: str) -> tuple[object, ...]:
        bare = (text.lower().removeprefix("v") for text in (name, version))
        # The last is the loosest: to npm, `1.0.0-rc1` and `1.0.0-rc.1` are two versions.
        return name, *bare, version_key(version, self._ecosystem), version_key(version)
