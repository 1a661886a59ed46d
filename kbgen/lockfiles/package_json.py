"""`package.json`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names, version_ranges
from kbgen.lockfiles.dependency import Manifest, PackageRequest, locked
from kbgen.lockfiles.parsing import NameLines, json_in, shaped, unreadable
from kbgen.records.purl import Package

_PEERS = "peerDependencies"
_GROUPS = ("dependencies", "devDependencies", "optionalDependencies", _PEERS)
# The last name in a key such as `gear>widget@1`, `**/@acme/widget` or `widget`.
_OVERRIDDEN = re.compile(r"(?:^|[/>])((?:@[^/@>]+/)?[^/@>]+)(?:@[^/]*)?$")
_WHOLE_NAME = re.compile(r"(?:@[^/@>]+/)?[^/@>]+")


class _Workspaces(TypedDict, total=False):
    packages: list[str]


class _Pnpm(TypedDict, total=False):
    overrides: dict[str, Any]


class _Settings(TypedDict, total=False):
    name: str | None
    workspaces: list[str] | _Workspaces | None
    overrides: dict[str, Any] | None
    resolutions: dict[str, Any] | None
    pnpm: _Pnpm | None


def read(text: str, file: Path) -> Manifest:
    data = json_in(text, file)
    if not isinstance(data, dict):
        raise unreadable(file, 1, "this is not a package.json: it is not an object")
    settings = shaped(_Settings, data, file, "a package.json")
    manifest = Manifest(overridden=_overridden(settings))
    if name := settings.get("name"):
        manifest.own_package = Package("npm", name)
    workspaces = settings.get("workspaces") or []
    if isinstance(workspaces, dict):
        workspaces = workspaces.get("packages", [])
    manifest.workspaces = workspaces

    lines = NameLines(text)
    written = {key: data[key] for key in _GROUPS if data.get(key)}
    for key, group in shaped(dict[str, dict[str, str]], written, file, "a package.json").items():
        for name, wanted in group.items():
            request = _request(name, wanted.strip(), file, lines.of(name))
            manifest.requests.append(request._replace(optional=key == _PEERS))
    manifest.requests += _forced_versions(settings, file, lines)
    return manifest


def _request(name: str, wanted: str, file: Path, line: int) -> PackageRequest:
    name, wanted = npm_names.without_alias(name, wanted)
    package = Package("npm", name)
    if why_skipped := npm_names.why_no_range(wanted):
        return PackageRequest(locked(package, None, file, line, why_skipped))
    pin = npm_names.exact(wanted.lstrip("=v "))
    return PackageRequest(locked(package, pin, file, line, None), version_ranges.npm_range(wanted))


def _tables_of_overrides(settings: _Settings) -> list[dict[str, Any]]:
    pnpm = settings.get("pnpm") or {}
    tables = (settings.get("overrides"), settings.get("resolutions"), pnpm.get("overrides"))
    return [table for table in tables if table]


def _overridden(settings: _Settings) -> set[Package]:
    overridden = set()
    for table in _tables_of_overrides(settings):
        # npm's `"widget": "$widget"` gives every copy the range that this file asks for.
        forcing = {key: value for key, value in table.items() if value != f"${key}"}
        overridden |= overridden_by(forcing)
    return overridden


def _forced_versions(settings: _Settings, file: Path, lines: NameLines) -> Iterator[PackageRequest]:
    """The overrides that give every copy of a package one range."""
    for table in _tables_of_overrides(settings):
        for key, wanted in table.items():
            name = key.removeprefix("**/")
            if not isinstance(wanted, str) or not _WHOLE_NAME.fullmatch(name):
                continue
            request = _request(name, wanted.strip(), file, lines.of(key))
            if request.allows:
                yield request._replace(is_override=True)


def overridden_by(table: object) -> set[Package]:
    """The packages that the keys of a table of overrides name."""
    packages = set()
    if isinstance(table, dict):
        for key in table:
            if name := _OVERRIDDEN.search(key):
                packages.add(Package("npm", name[1]))
    return packages
