"""`yarn.lock`: Yarn 1's own syntax, and the YAML of later versions."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names
from kbgen.lockfiles.dependency import FROM_GIT, Dependency, locked
from kbgen.lockfiles.parsing import shaped, unreadable, yaml_in
from kbgen.phrasing import shorten
from kbgen.records.purl import Package

NAMES = ("yarn.lock",)

_HEADING = re.compile(r'(?:"([^"]+)"|([^\s",]+))(?:,.*)?:')
_FIELD = re.compile(r'\s+(version|resolved)\s+"?([^"\s]*)"?')


class _Resolved(TypedDict):
    version: str
    resolution: str


def read(text: str, file: Path) -> Iterator[Dependency]:
    if re.search(r"(?m)^[\"']?__metadata[\"']?:", text):
        return _modern(text, file)
    return (_classic(*entry, file) for entry in _classic_entries(text, file))


def _modern(text: str, file: Path) -> Iterator[Dependency]:
    document = yaml_in(text, file)
    data = {key: entry for key, entry in document.data.items() if key != "__metadata"}
    for key, entry in shaped(dict[str, _Resolved], data, file, "a Yarn lock file").items():
        name, place = npm_names.split_name(entry["resolution"])
        while place.startswith("patch:"):
            patched = unquote(place.removeprefix("patch:").partition("#")[0])
            name, place = npm_names.split_name(patched)
        version = npm_names.exact(entry["version"])
        why = None if place.startswith("npm:") else npm_names.why_not_registry(place, version)
        yield locked(Package("npm", name), version, file, document.lines.of(key), why)


def _classic_entries(text: str, file: Path) -> list[tuple[str, dict[str, str], int]]:
    """Each entry's first request, its own fields, and its line."""
    entries: list[tuple[str, dict[str, str], int]] = []
    indent = 0
    for line, row in enumerate(map(str.rstrip, text.split("\n")), 1):
        depth = len(row) - len(row.lstrip())
        if not row or row[depth] == "#":
            continue
        if depth and entries:
            indent = indent or depth
            # Deeper lines list dependencies, and one of those may be called `version`.
            if depth == indent and (field := _FIELD.fullmatch(row)):
                entries[-1][1][field[1]] = field[2]
        elif heading := _HEADING.fullmatch(row):
            entries.append((heading[1] or heading[2], {}, line))
        else:
            raise unreadable(file, line, f"`{shorten(row, 40)}` is not an entry of a yarn.lock")
    return entries


def _classic(request: str, fields: dict[str, str], line: int, file: Path) -> Dependency:
    name, wanted = npm_names.split_name(request)
    if wanted.startswith("npm:"):
        name, wanted = npm_names.split_name(wanted.removeprefix("npm:"))
    version = npm_names.exact(fields.get("version", ""))
    # `resolutions` in package.json can send a request for a range to a fork.
    why = npm_names.why_not_registry(fields.get("resolved", ""), version)
    if not why and re.search("[:/]", wanted):
        why = (
            npm_names.why_not_registry(wanted, version) if re.search(r":|^\.", wanted) else FROM_GIT
        )
    return locked(Package("npm", name), version, file, line, why)
