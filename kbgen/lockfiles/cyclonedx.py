"""A CycloneDX bill of materials, as JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names
from kbgen.lockfiles.dependency import ANY, FROM_GIT, FROM_PATH, Dependency, locked
from kbgen.lockfiles.parsing import json_in, matches_by_line, shaped
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.purl import Package, Purl, parse_purl

NAMES = ("bom.json", "sbom.json", "*.cdx.json", "*.bom.json", "*.sbom.json")


class _Link(TypedDict, total=False):
    type: str
    url: str


class _Component(TypedDict, total=False):
    name: str | None
    version: str | None
    purl: str | None
    externalReferences: list[_Link] | None
    components: list["_Component"]


class _Bom(TypedDict):
    bomFormat: Literal["CycloneDX"]
    components: NotRequired[list[_Component]]


def read(text: str, file: Path) -> Iterator[Dependency]:
    bom = shaped(_Bom, json_in(text, file), file, "a CycloneDX bill of materials")
    lines = {key[1]: line for key, line in matches_by_line(r'"purl" ?: ?"([^"\n]*)"', text)}
    for component in _flattened(bom.get("components", [])):
        written = component.get("purl") or ""
        line, purl = lines.get(written, 1), parse_purl(written)
        if not purl:
            name = component.get("name") or "a component with no name"
            why = "it has no package URL"
            yield Dependency(Package(ANY, name), file, line, None, why, name)
            continue
        version = purl.version or component.get("version")
        yield locked(purl.package, version, file, line, _why(purl, version, component))


def _why(purl: Purl, version: str | None, component: _Component) -> str | None:
    if purl.package.type not in ECOSYSTEMS:
        return "not a PyPI or npm package"
    if "vcs_url" in purl.qualifiers:
        return FROM_GIT
    # `npm sbom` gives a local tarball the package URL of the published one.
    links = component.get("externalReferences") or ()
    places = [link.get("url", "") for link in links if link.get("type") == "distribution"]
    if places and all(place.startswith("file:") for place in places) and purl.package.type == "npm":
        return FROM_PATH
    return npm_names.why_not_registry(purl.qualifiers.get("download_url", ""), version)


def _flattened(components: list[_Component]) -> Iterator[_Component]:
    for component in components:
        yield component
        yield from _flattened(component.get("components", []))
