"""What a tag's name says by itself: its series, its version and its class."""

import json
import re
from collections.abc import Iterable, Mapping, Set
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from kbgen.records.config import TagClass
from kbgen.records.version_names import split_name
from kbgen.records.version_order import Ambiguity, VersionKey, order_key

_NIGHTLY = "(?:dev|nightly|canary|snapshot)"
_NIGHTLY_WORD = re.compile(rf"(?<![a-z]){_NIGHTLY}(?![a-z])", re.I)
_NIGHTLY_PREFIX = re.compile(rf"{_NIGHTLY}[-_/@.]?|.*[-_/](?:nightly|canary)[-_/@.]?", re.I)
_NIGHTLY_BUILD = re.compile(rf"{_NIGHTLY}(?:[-_/.]?\d[\w.-]*|[-_/.][\da-f]{{7,}})?", re.I)
_PREVIEW_PREFIX = re.compile(r"(alpha|beta|rc|preview|prerelease)[-_/.]", re.I)
_RELEASE_WORD = re.compile(r"(?<![a-z])(?:releases?|rel|version|ver|stable|tag|r|v)[-_/.]*$")
_WILDCARD = re.compile(r"[\d.]+(?:\.x)+|[\d.]+[-.]latest", re.I)
_LONGEST_SUFFIX = 99
"""No more of a version is read, since `order_key` refuses very long ones."""


class TagName(NamedTuple):
    series: str
    """Its prefix, as written."""
    version: str
    kind: TagClass | Literal["unreadable"]


def read_tag(
    name: str,
    rules: Mapping[str, TagClass],
    ecosystem: str | None = None,
    patches: Set[Ambiguity] = frozenset({"letter"}),
) -> TagName:
    """The first of `rules` that matches gives the class; with none, the name's own form does."""
    tag = _parse(name, ecosystem, patches)
    if rule := first_rule(rules, [name]):
        return tag._replace(kind=rules[rule])
    return tag


def _parse(name: str, ecosystem: str | None, patches: Set[Ambiguity]) -> TagName:
    parts = split_name(name)
    if _NIGHTLY_BUILD.fullmatch(name) and not (parts and parts.is_dotted):
        return TagName("", name, "nightly")
    if not parts or _WILDCARD.fullmatch(parts.version):
        return TagName("", name, "ignore")
    prefix, version = parts.prefix, parts.version
    if stage := _PREVIEW_PREFIX.fullmatch(prefix):
        prefix, version = "", re.sub(r"^[\d.]*\d", rf"\g<0>-{stage[1]}", version)
    kind = class_of(version, order_key(version, ecosystem, patches))
    if _NIGHTLY_PREFIX.fullmatch(prefix):
        kind = "nightly"
    return TagName(prefix, version, kind or "unreadable")


def class_of(version: str, key: VersionKey | None) -> TagClass | None:
    if _NIGHTLY_WORD.search(version):
        return "nightly"
    if key is None:
        return None
    if key.phase < 0:
        return "preview"
    return "stable"


def loose_key(version: str, kind: TagClass) -> VersionKey:
    """For a version that only a `tags` rule made a release: it goes by its number and class."""
    number = re.match(r"[\d.]{0,99}\d|", version)
    assert number
    suffix = version[number.end() :][:_LONGEST_SUFFIX]
    words = "-".join(re.findall(r"[A-Za-z0-9]+", suffix)) or "0"
    # Build metadata sorts with the release, and a stage before it.
    separator = "-x-"
    if kind == "stable":
        separator = "+"
    return order_key(f"{number[0] or 0}{separator}{words}") or VersionKey(0, (), -1)


def series_of(prefix: str) -> str:
    """Equal for two prefixes of one product: `c-ares-` and `CARES_REL_`; `v` and `release-`."""
    if _NIGHTLY_PREFIX.fullmatch(prefix):
        prefix = _NIGHTLY_WORD.sub("", prefix)
    return re.sub(r"[-_/@. ]", "", _RELEASE_WORD.sub("", prefix.lower()))


def series_name(prefix: str) -> str:
    return prefix.rstrip("-_/@.") or "unprefixed"


def rule_for(name: str) -> str:
    """A glob, quoted for YAML, for the tags that differ from this one only in their numbers."""
    return json.dumps(re.sub(r"\d+(?:[._-]\d+)*", "*", name), ensure_ascii=False)


def first_rule(rules: Mapping[str, TagClass], spellings: Iterable[str]) -> str | None:
    """The first glob of a source's `tags` that matches one of a release's names."""
    names = tuple(spellings)
    for glob in rules:
        if any(fnmatchcase(name, glob) for name in names):
            return glob
    return None
