"""Bills of materials, as CycloneDX or SPDX JSON."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names
from kbgen.lockfiles.dependency import ANY, FROM_GIT, FROM_PATH, Dependency, LockFile, locked
from kbgen.lockfiles.parsing import json_in, matches_by_line, shaped
from kbgen.records.purl import Package, Purl, parse_purl

_MARK = re.compile(r'"(?:bomFormat|spdxVersion)"|cyclonedx\.org/schema|spdx\.org/rdf')
_COMMIT_AT_END = re.compile(r"[#@][0-9a-f]{7,64}$")
_MODIFIED = "a component is a modified copy of it"


class _Link(TypedDict, total=False):
    type: str
    url: str


class _Holder(TypedDict, total=False):
    components: list["_Component"] | None


class _Pedigree(TypedDict, total=False):
    ancestors: list["_Component"] | None


class _Component(_Holder, total=False):
    type: str | None
    group: str | None
    name: str | None
    version: str | None
    purl: str | None
    externalReferences: list[_Link] | None
    pedigree: _Pedigree | None


class _Metadata(TypedDict, total=False):
    component: _Component | None


class _CycloneDx(_Holder):
    bomFormat: Literal["CycloneDX"]
    metadata: NotRequired[_Metadata | None]
    formulation: NotRequired[list[_Holder] | None]


class _SpdxReference(TypedDict, total=False):
    referenceType: str
    referenceLocator: str


class _SpdxPackage(TypedDict, total=False):
    name: str
    versionInfo: str | None
    externalRefs: list[_SpdxReference] | None


class _Spdx(TypedDict):
    packages: list[_SpdxPackage]


def is_sbom(text: str) -> bool:
    return _MARK.search(text) is not None


def read(text: str, file: Path) -> LockFile:
    data = json_in(text, file)
    lines: dict[str, int] = {}
    for key, line in matches_by_line(r'"(?:purl|referenceLocator)" ?: ?"([^"\n]*)"', text):
        lines.setdefault(key[1], line)
    if isinstance(data, dict) and "spdxVersion" in data:
        components = _of_spdx(shaped(_Spdx, data, file, "an SPDX bill of materials"))
    else:
        components = _of_cyclonedx(shaped(_CycloneDx, data, file, "a CycloneDX bill of materials"))
    dependencies = []
    for component, why_skipped in components:
        line = lines.get(component.get("purl") or "", 1)
        dependencies.append(_dependency(component, why_skipped, file, line))
    return LockFile(dependencies)


def _of_spdx(document: _Spdx) -> Iterator[tuple[_Component, str | None]]:
    for entry in document["packages"]:
        component = _Component(name=entry.get("name"), version=entry.get("versionInfo"))
        for reference in entry.get("externalRefs") or ():
            if reference.get("referenceType") == "purl":
                component["purl"] = reference.get("referenceLocator")
        yield component, None


def _of_cyclonedx(bom: _CycloneDx) -> Iterator[tuple[_Component, str | None]]:
    """The product that it describes, its components, and those that it was built with."""
    metadata = bom.get("metadata") or {}
    if product := metadata.get("component"):
        yield from _with_parts(product)
    for holder in (bom, *(bom.get("formulation") or ())):
        for component in holder.get("components") or ():
            yield from _with_parts(component)


def _with_parts(component: _Component) -> Iterator[tuple[_Component, str | None]]:
    yield component, None
    pedigree = component.get("pedigree") or {}
    for ancestor in pedigree.get("ancestors") or ():
        yield ancestor, _MODIFIED
    for part in component.get("components") or ():
        yield from _with_parts(part)


def _dependency(
    component: _Component, why_skipped: str | None, file: Path, line: int
) -> Dependency:
    purl = parse_purl(component.get("purl") or "")
    if not purl:
        name = component.get("name") or "a component with no name"
        group = component.get("group") or ""
        if group.startswith("@") or "." in group:
            name = f"{group}/{name}"
        return Dependency(Package(ANY, name), file, line, None, "it has no package URL", name)
    version = purl.version or component.get("version")
    why_skipped = why_skipped or _why_not_published(purl, version, component)
    return locked(purl.package, version, file, line, why_skipped)


def _why_not_published(purl: Purl, version: str | None, component: _Component) -> str | None:
    if not purl.package.ecosystem:
        return "kbgen doesn't audit this kind of package"
    is_npm = purl.package.type == "npm"
    # The plugins for webpack and esbuild give every package its repository's address. For a
    # package that was really installed from git, the address ends in a commit.
    repository = purl.qualifiers.get("vcs_url")
    if repository and (not is_npm or _COMMIT_AT_END.search(repository)):
        return FROM_GIT
    # `npm sbom` gives a local tarball the package URL of the published one.
    links = component.get("externalReferences") or ()
    places = [link.get("url", "") for link in links if link.get("type") == "distribution"]
    if is_npm and places and all(place.startswith("file:") for place in places):
        return FROM_PATH
    bare_version = version and version.removeprefix("v")
    return npm_names.why_not_registry(purl.qualifiers.get("download_url", ""), bare_version)
