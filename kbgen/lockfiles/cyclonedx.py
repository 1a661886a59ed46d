"""A CycloneDX bill of materials, as JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names
from kbgen.lockfiles.dependency import FROM_GIT, Dependency, locked
from kbgen.lockfiles.parsing import json_in, matches_by_line, shaped
from kbgen.records.purl import ECOSYSTEMS, Package, parse_purl

NAMES = ("bom.json", "sbom.json", "*.cdx.json", "*.bom.json", "*.sbom.json")


class _Component(TypedDict, total=False):
    name: str | None
    version: str | None
    purl: str | None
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
            yield Dependency(Package.named("pypi", name), file, line, None, why, name)
            continue
        version = purl.version or component.get("version")
        yield locked(
            purl.package, version, file, line, _why(purl.package, version, purl.qualifiers)
        )


def _why(package: Package, version: str | None, qualifiers: dict[str, str]) -> str | None:
    if package.type not in ECOSYSTEMS:
        return "not a PyPI or npm package"
    if "vcs_url" in qualifiers:
        return FROM_GIT
    address = qualifiers.get("download_url", "")
    return npm_names.why_not_registry(address, version)


def _flattened(components: list[_Component]) -> Iterator[_Component]:
    for component in components:
        yield component
        yield from _flattened(component.get("components", []))
