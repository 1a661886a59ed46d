"""`yarn.lock`: Yarn 1's own syntax, and the YAML or JSON of later versions."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names
from kbgen.lockfiles.dependency import Dependency, LockFile, locked
from kbgen.lockfiles.parsing import json_in, matches_by_line, shaped, unreadable, yaml_in
from kbgen.phrasing import shorten
from kbgen.records.purl import Package

_WHAT = "a Yarn lock file"
_REQUEST = re.compile(r'"([^"]+)"|([^\s",][^",]*)')
_HEADING = re.compile(r'(?:"[^"]+"|[^\s",]+)(?:,.*)?:')
# npm quotes the names of the fields when it rewrites this file.
_FIELD = re.compile(r'\s+"?(version|resolved)"?\s+"?([^"\s]*)"?')


class _YamlEntry(TypedDict):
    version: str
    resolution: str


class _JsonResolution(TypedDict):
    resolution: _YamlEntry


class _JsonLock(TypedDict):
    entries: dict[str, _JsonResolution]


class _ClassicEntry(NamedTuple):
    requests: list[str]
    """Such as `widget@^1`, or `alias@npm:widget@^1`."""
    fields: dict[str, str]
    line: int


def read(text: str, file: Path) -> LockFile:
    if text.lstrip().startswith("{"):
        return _from_json(text, file)
    if re.search(r"(?m)^[\"']?__metadata[\"']?:", text):
        return _from_yaml(text, file)
    dependencies = []
    for entry in _classic_entries(text, file):
        dependencies += _classic(entry, file)
    return LockFile(dependencies)


def _from_yaml(text: str, file: Path) -> LockFile:
    document = yaml_in(text, file)
    data = {key: entry for key, entry in document.data.items() if key != "__metadata"}
    entries = shaped(dict[str, _YamlEntry], data, file, _WHAT)
    return _modern([(entry, document.lines.of(key)) for key, entry in entries.items()], file)


def _from_json(text: str, file: Path) -> LockFile:
    lock = shaped(_JsonLock, json_in(text, file), file, _WHAT)
    line_of = {key[1]: line for key, line in matches_by_line(r'"([^"\n]+)": ?\{', text)}
    entries = [(each["resolution"], line_of.get(key, 1)) for key, each in lock["entries"].items()]
    return _modern(entries, file)


def _modern(entries: list[tuple[_YamlEntry, int]], file: Path) -> LockFile:
    dependencies, members = [], []
    for entry, line in entries:
        name, place = npm_names.split_name(entry["resolution"])
        while place.startswith("patch:"):
            patched = unquote(place.removeprefix("patch:").partition("#")[0])
            name, place = npm_names.split_name(patched)
        version = npm_names.exact(entry["version"])
        why = None
        if place.startswith("npm:"):
            name, _ = npm_names.without_alias(name, place)
        else:
            why = npm_names.why_not_registry(place, version)
        if place.startswith("workspace:"):
            members.append(place.removeprefix("workspace:"))
        dependencies.append(locked(Package("npm", name), version, file, line, why))
    return LockFile(dependencies, members)


def _classic_entries(text: str, file: Path) -> list[_ClassicEntry]:
    entries: list[_ClassicEntry] = []
    indent = 0
    for line, row in enumerate(map(str.rstrip, text.split("\n")), 1):
        depth = len(row) - len(row.lstrip())
        if not row or row[depth] == "#":
            continue
        if depth and entries:
            indent = indent or depth
            # Deeper lines list dependencies, and one of those may be called `version`.
            if depth == indent and (field := _FIELD.fullmatch(row)):
                entries[-1].fields[field[1]] = field[2]
        elif _HEADING.fullmatch(row):
            requests = [quoted or bare for quoted, bare in _REQUEST.findall(row[:-1])]
            entries.append(_ClassicEntry(requests, {}, line))
        else:
            raise unreadable(file, line, f"`{shorten(row, 40)}` is not an entry of a yarn.lock")
    return entries


def _classic(entry: _ClassicEntry, file: Path) -> list[Dependency]:
    """One heading may hold several names. All are one package, and its tarball says which."""
    version = npm_names.exact(entry.fields.get("version", ""))
    resolved = entry.fields.get("resolved", "")
    # `resolutions` in package.json can send a request for a range to a fork.
    why = npm_names.why_not_registry(resolved, version)
    names, aliased = [], []
    for request in entry.requests:
        written, wanted = npm_names.split_name(request)
        name, wanted = npm_names.without_alias(written, wanted)
        why = why or npm_names.why_no_range(wanted, version)
        names.append(name)
        if name != written:
            aliased.append(name)
    if published := npm_names.tarball_name(resolved, version):
        # A mirror may put its own folders where a scope would be, so a written name comes first.
        names = [name for name in names if f"/{name}/-/" in unquote(resolved)] or [published]
    else:
        names = aliased or names
    packages = [Package("npm", name) for name in dict.fromkeys(names)]
    return [locked(package, version, file, entry.line, why) for package in packages]
