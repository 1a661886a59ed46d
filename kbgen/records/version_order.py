"""Ordering versions: by PEP 440, by SemVer, and the forms that only tags have."""

import contextlib
import re
from collections.abc import Set
from functools import lru_cache
from typing import Literal, NamedTuple

import semver
from packaging.version import Version

from kbgen.records.ecosystems import ECOSYSTEMS

Ambiguity = Literal["letter", "number"]
"""A suffix that some projects put on a prerelease and others on a patch: `3.3a`, `2.0.3-1`."""

_LONGEST = 256
"""No real version is longer, and Python refuses to read a very long number."""
_BUILD_DIGITS = 20
"""The words of a build are padded to this, so that as text `9` comes before `10`."""
_VERSION = re.compile(
    r"v?(?P<numbers>\d+(?:\.\d+)*)(?P<suffix>[\w.-]*)(?:\+(?P<build>[\w.-]+))?", re.A
)
_FINAL = re.compile(r"(?:^|[._-])(?:final|ga|release|rel|stable|lts)(?![a-z\d])")
_PATCH = re.compile(
    r"[._-]?(?:(?:post|patch|pl|sp|sr|update|hotfix|fixed|fix|rev)(?:[._-]?\d++)*|[pru](?:[._-]?\d++)+)"
)
_PRERELEASE = re.compile(
    r"-.+|[._]?(?:(?:alpha|beta|preview|pre|rc|cr|milestone|ea|test|dev|nightly|canary|snapshot)"
    r"(?![a-z])|[abcm][._]?\d).*"
)
# As SemVer compares words by their letters, these give PEP 440's and Maven's order.
_STAGES = {"a": "alpha", "b": "beta", "c": "rc", "cr": "rc", "m": "milestone", "dev": "0dev"}


class VersionKey(NamedTuple):
    epoch: int
    numbers: tuple[int, ...]
    """Without trailing zeros, so that `1.2` is `1.2.0`."""
    phase: int
    """-1 for a prerelease of `numbers`, 0 for that release, 1 for a patch of it."""
    detail: tuple[()] | tuple[Literal[0], semver.Version] | tuple[Literal[1], Version] = ()
    """Orders the versions of one phase. Its first item keeps the two libraries' types apart."""
    build: tuple[str, ...] = ()

    @property
    def line(self) -> tuple[int, int]:
        major, minor, *_ = *self.numbers, 0, 0
        return major, minor


@lru_cache(8192)
def order_key(
    version: str, ecosystem: str | None = None, patches: Set[Ambiguity] = frozenset({"letter"})
) -> VersionKey | None:
    """A sort key, equal for two spellings of one version; None if it can't be read.

    `ecosystem` is a package URL's type. A version that it can't have is read as a tag's would be,
    and then `patches` are the ambiguous suffixes that come after their release.
    """
    if len(version := version.strip()) > _LONGEST:
        return None
    if row := ECOSYSTEMS.get(ecosystem or ""):
        with contextlib.suppress(ValueError):
            parsed = row.parse_version(version)
            if isinstance(parsed, Version):
                return _pep440_key(parsed)
            return _semver_key(parsed)
    return _tag_key(version.lower(), patches)


def version_line(version: str) -> tuple[int, int] | None:
    """Its major and minor numbers."""
    key = order_key(version, "pypi")
    return key and key.line


def ambiguity(version: str) -> Ambiguity | None:
    parts = _VERSION.fullmatch(version.lower())
    if not parts:
        return None
    suffix = _FINAL.sub("", parts["suffix"])
    if re.fullmatch("z?[a-z]", suffix):
        return "letter"
    if re.fullmatch(r"[-_]\d+", suffix):
        return "number"
    return None


def _pep440_key(version: Version) -> VersionKey:
    release = Version(version.base_version)
    numbers = _trimmed(version.release)
    if version == release:
        return VersionKey(version.epoch, numbers, 0)
    phase = 1 if version > release else -1
    return VersionKey(version.epoch, numbers, phase, (1, version))


def _semver_key(version: semver.Version) -> VersionKey:
    numbers = _trimmed((version.major, version.minor, version.patch))
    if not version.prerelease:
        return VersionKey(0, numbers, 0)
    return VersionKey(0, numbers, -1, (0, semver.Version(0, prerelease=version.prerelease)))


def _tag_key(version: str, patches: Set[Ambiguity]) -> VersionKey | None:
    if not (parts := _VERSION.fullmatch(version)):
        return None
    numbers = _trimmed(tuple(map(int, parts["numbers"].split("."))))
    build = tuple(word.zfill(_BUILD_DIGITS) for word in _words(parts["build"] or ""))
    suffix = _FINAL.sub("", parts["suffix"])
    if not suffix:
        return VersionKey(0, numbers, 0, (), build)
    if either := ambiguity(version):
        phase = 1 if either in patches else -1
    elif _PATCH.fullmatch(suffix):
        phase = 1
    elif _PRERELEASE.fullmatch(suffix) and _words(suffix):
        phase = -1
    else:
        return None
    # Letters and digits are parted, so that `rc9` comes before `rc10`.
    stage, *rest = _words(suffix)
    if phase < 0:
        stage = _STAGES.get(stage, stage)
    detail = semver.Version(0, prerelease=".".join([stage, *rest]))
    return VersionKey(0, numbers, phase, (0, detail), build)


def _words(text: str) -> list[str]:
    return [str(int(word)) if word.isdigit() else word for word in re.findall(r"[a-z]+|\d+", text)]


def _trimmed(numbers: tuple[int, ...]) -> tuple[int, ...]:
    while numbers and not numbers[-1]:
        numbers = numbers[:-1]
    return numbers
