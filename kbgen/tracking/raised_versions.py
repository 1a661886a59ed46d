"""An edit that raises a version, such as a dependency's, holds only while it is that high."""

import re
from collections.abc import Iterable

_VERSION = re.compile(rb"\d{1,20}(?:\.\d{1,20})+")


def falls_short(removed: list[bytes], added: list[bytes], lines: Iterable[bytes]) -> bool:
    """Whether `lines` have a line that the edit raised, with a lower version than it set."""
    before = dict(map(_split, removed))
    raised = {}
    for rest, versions in map(_split, added):
        if rest in before and before[rest] < versions:
            raised[rest] = versions
    if not raised:
        return False
    return any(rest in raised and versions < raised[rest] for rest, versions in map(_split, lines))


def _split(line: bytes) -> tuple[bytes, list[tuple[int, ...]]]:
    """`lib>=2.17` as `lib>=#` and its versions."""
    versions = [tuple(map(int, found.split(b"."))) for found in _VERSION.findall(line)]
    return _VERSION.sub(b"#", line.strip()), versions
