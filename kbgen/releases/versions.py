"""What a tag's name says: its series, its version and its class."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from packaging.version import Version

from kbgen.records.config import TagClass
from kbgen.records.version_names import version_key

_NUMBER = re.compile(r"(?<![\d.])\d+(?:\.\d+)+")
_STAGE = r"[._]?(?:alpha|beta|preview|pre|rc|dev|post|nightly|canary|snapshot|a|b|c)[._]?\d*+"
_SUFFIX = re.compile(rf"(?:{_STAGE})*+(?:-[\w.-]++)?(?:\+[\w.-]++)?", re.I)
_POST = re.compile(r"[._-]?post[._]?\d*|-(?:final|stable|release|ga|lts)", re.I)
_NIGHTLY = "(?:dev|nightly|canary|snapshot)"
_NIGHTLY_WORD = re.compile(rf"(?<![a-z]){_NIGHTLY}(?![a-z])", re.I)
_NIGHTLY_SERIES = re.compile(rf"{_NIGHTLY}[-_/@.]?|.*[-_/](?:nightly|canary)[-_/@.]?", re.I)
_NIGHTLY_BUILD = re.compile(rf"{_NIGHTLY}(?:[-_/.]?\d[\w.-]*|[-_/.][\da-f]{{7,}})?", re.I)


class TagName(NamedTuple):
    series: str
    version: str
    kind: TagClass


def read_tag(name: str, rules: Mapping[str, TagClass]) -> TagName:
    """The first of `rules` that matches gives the class; with none, the name's own form does."""
    parsed = _parse(name)
    kind = next((kind for glob, kind in rules.items() if fnmatchcase(name, glob)), None)
    if kind and parsed.kind == "ignore" and (number := re.search(r"\d{1,30}$", name)):
        # A rule has made a release of a tag such as `v255`.
        return TagName(name[: number.start()].removesuffix("v"), number[0], kind)
    return parsed._replace(kind=kind) if kind else parsed


def read_package_version(version: str, rules: Mapping[str, TagClass], series: str) -> TagName:
    """Rules are written for tags, so the version is also tried as its tag would be spelt."""
    spellings = (f"{series}v{version}", f"{series}{version}", version)
    for glob, kind in rules.items():
        if any(fnmatchcase(spelling, glob) for spelling in spellings):
            return TagName(series, version, kind)
    return TagName(series, version, _parse(version if "." in version else f"{version}.0").kind)


def version_order(version: str) -> tuple[Version, str]:
    """Sorts versions, those that are not PEP 440's as prereleases of their number."""
    if isinstance(key := version_key(version), Version):
        return key, ""
    number = _NUMBER.match(key[:100])
    return Version(f"{number[0] if number else 0}.dev0"), re.sub(r"\d+", _padded, key)


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(12)


def _parse(name: str) -> TagName:
    for number in _NUMBER.finditer(name):
        prefix, suffix = name[: number.start()], name[number.end() :]
        if not _SUFFIX.fullmatch(suffix) or re.search(r"[-_]v\d+\.\d", suffix):
            continue
        series = re.sub(r"(?<![a-z])v$", "", prefix, flags=re.I)
        stage = suffix.partition("+")[0]
        kind: TagClass = "preview" if stage and not _POST.fullmatch(stage) else "stable"
        if _NIGHTLY_WORD.search(suffix) or _NIGHTLY_SERIES.fullmatch(series):
            kind = "nightly"
        return TagName(series, number[0] + suffix, kind)
    return TagName("", name, "nightly" if _NIGHTLY_BUILD.fullmatch(name) else "ignore")
