"""The one lookup from a version's name to the tag, pin or package release that it means."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from kbgen.records.version_order import VersionKey, order_key

_LONGEST_NAME = 256
"""Upstream chooses its tags' names, and splitting one takes more than linear time."""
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
    name = name[:_LONGEST_NAME]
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
    """`1.2.0` for `widget-v1.2.0`. In a name such as `sha256`, the number is no version."""
    parts = split_name(name)
    if parts and (parts.is_dotted or not parts.prefix[-1:].isalpha()):
        return parts.version
    return name


class VersionNames:
    def __init__(self, versions: Mapping[str, str], ecosystem: str | None = None) -> None:
        """`versions` gives each name's version."""
        self._ecosystem = ecosystem
        self._names: dict[tuple[int, object], list[str]] = defaultdict(list)
        """By a spelling, with its place in `_spellings`."""
        for name, version in versions.items():
            for spelling in enumerate(self._spellings(name, version)):
                self._names[spelling].append(name)

    def find(self, asked: str) -> list[str]:
        """The names that are spelt most like `asked`: several, where series share a version."""
        for spelling in enumerate(self._spellings(asked, asked)):
            if spelling in self._names:
                return self._names[spelling]
        return []

    def _spellings(self, name: str, version: str) -> tuple[object, ...]:
        """From the strictest to the loosest. To npm, `1.0.0-rc1` is not `1.0.0-rc.1`."""
        return (
            name,
            name.lower().removeprefix("v"),
            version.lower().removeprefix("v"),
            version_key(version, self._ecosystem),
            version_key(version),
        )
