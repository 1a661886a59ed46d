"""Python's manifests in TOML: `pyproject.toml` and `Pipfile`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kbgen.lockfiles import pipenv, requirements, version_ranges
from kbgen.lockfiles.dependency import Manifest, PackageRequest, locked
from kbgen.lockfiles.parsing import NameLines, read_text, toml_in, unreadable
from kbgen.records.purl import Package

# Where `pyproject.toml` has lists of requirements. `*` is any key.
_LISTS = (
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "tool.uv.dev-dependencies",
    "tool.pdm.dev-dependencies.*",
    "tool.rye.dev-dependencies",
    "tool.flit.metadata.requires",
    "tool.flit.metadata.requires-extra.*",
    "tool.hatch.envs.*.dependencies",
    "tool.hatch.envs.*.extra-dependencies",
)
# Where it has requirements that are installed apart from the project's.
_OF_TOOLS = ("build-system.requires", "tool.tox.env_run_base.deps", "tool.tox.env.*.deps")
_OF_TOOLS_IN_OWN_FILE = (
    "envs.*.dependencies",
    "envs.*.extra-dependencies",
    "env_run_base.deps",
    "env.*.deps",
)
# Where it has tables from a name to a range.
_TABLES = (
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.pixi.pypi-dependencies",
    "tool.pixi.feature.*.pypi-dependencies",
)
# Where it names requirements files for the build to read.
_FILES = (
    "tool.setuptools.dynamic.dependencies.file",
    "tool.setuptools.dynamic.optional-dependencies.*.file",
    "tool.hatch.metadata.hooks.requirements_txt.files",
)
_NOT_PACKAGES_IN_PIPFILE = ("source", "requires", "scripts", "pipenv")


def read(text: str, file: Path) -> Manifest:
    data = toml_in(text, file)
    lines = NameLines(text)
    manifest = Manifest()
    for name in _values(data, "project.name", "tool.poetry.name"):
        manifest.own_package = Package.named("pypi", str(name))
    for written in _texts(data, _LISTS, file):
        manifest.requests.append(requirements.request(written, file, lines.of(written)))
    for table in _values(data, *_TABLES):
        manifest.requests += _table_requests(table, file, lines)
    for name in _texts(data, _FILES, file):
        include(manifest, file.parent / name)
    for written in _texts(data, ("tool.uv.override-dependencies",), file):
        if package := requirements.request(written, file, lines.of(written)).dependency.package:
            manifest.overridden.add(package)
    for sources in _values(data, "tool.uv.sources"):
        _redirect(manifest, _table_requests(sources, file, lines))
    for written in _texts(data, _OF_TOOLS, file):
        manifest.requests += requirements.pins(written, file, lines.of(written))
    if _is_left_to_the_build(data, file) and not manifest.included:
        manifest.why_incomplete = "its dependencies are worked out when it is built"
    return manifest


def read_tool_settings(text: str, file: Path) -> Manifest:
    """`hatch.toml` or `tox.toml`."""
    manifest = Manifest()
    lines = NameLines(text)
    for written in _texts(toml_in(text, file), _OF_TOOLS_IN_OWN_FILE, file):
        manifest.requests += requirements.pins(written, file, lines.of(written))
    return manifest


def read_pipfile(text: str, file: Path) -> Manifest:
    lines = NameLines(text)
    manifest = Manifest()
    for group, table in toml_in(text, file).items():
        if group not in _NOT_PACKAGES_IN_PIPFILE:
            manifest.requests += _table_requests(table, file, lines)
    return manifest


def include(manifest: Manifest, file: Path) -> None:
    """Add the requirements in a file that the manifest names."""
    other = requirements.read_as_manifest(read_text(file), file)
    manifest.requests += other.requests
    manifest.included += [file, *other.included]


def states_dependencies(folder: Path) -> bool:
    """Whether the folder's `pyproject.toml` leaves its `setup.py` no say in the dependencies."""
    file = folder / "pyproject.toml"
    if not file.is_file():
        return False
    data = toml_in(read_text(file), file)
    dynamic = set(_texts(data, ("project.dynamic",), file))
    return "project" in data and dynamic.isdisjoint(("dependencies", "optional-dependencies"))


def _is_left_to_the_build(data: dict[str, Any], file: Path) -> bool:
    """Poetry's table, `setup.py` and `setup.cfg` are read in their own right."""
    if "dependencies" not in _texts(data, ("project.dynamic",), file):
        return False
    if list(_values(data, "tool.poetry.dependencies")):
        return False
    return not any(file.with_name(name).is_file() for name in ("setup.py", "setup.cfg"))


def _redirect(manifest: Manifest, sources: list[PackageRequest]) -> None:
    """uv keeps a requirement's range in one table, and the fork that it comes from in another."""
    elsewhere = {each.dependency.package: each for each in sources if not each.allows}
    manifest.requests = [elsewhere.get(each.dependency.package, each) for each in manifest.requests]


def _values(data: object, *paths: str) -> Iterator[object]:
    """What stands at each of these dotted paths."""
    for path in paths:
        found = [data]
        for key in path.split("."):
            tables = [each for each in found if isinstance(each, dict)]
            if key == "*":
                found = [value for table in tables for value in table.values()]
            else:
                found = [table[key] for table in tables if key in table]
        yield from found


def _texts(data: dict[str, Any], paths: tuple[str, ...], file: Path) -> Iterator[str]:
    """The items of the lists at these paths, but for tables such as `{include-group = "dev"}`."""
    for path in paths:
        for value in _values(data, path):
            if isinstance(value, str):
                yield value
            elif isinstance(value, list):
                yield from (item for item in value if isinstance(item, str))
            else:
                raise unreadable(file, None, f"`{path}` is not a list", "write it as a list")


def _table_requests(table: object, file: Path, lines: NameLines) -> list[PackageRequest]:
    if not isinstance(table, dict):
        raise unreadable(file, None, "a group of dependencies is not a table", "write it as one")
    requests = []
    for name, value in table.items():
        if name.lower() == "python":
            continue
        # Poetry takes a list, with a range for each version of Python.
        alternatives = value if isinstance(value, list) else [value]
        for wanted in alternatives:
            requests.append(_request(Package.named("pypi", name), wanted, file, lines.of(name)))
    return requests


def _request(package: Package, wanted: object, file: Path, line: int) -> PackageRequest:
    if isinstance(wanted, dict):
        if why_skipped := pipenv.why_not_index(wanted):
            return PackageRequest(locked(package, None, file, line, why_skipped))
        wanted = wanted.get("version", "*")
    alternatives = version_ranges.poetry_specifiers(str(wanted))
    pin = None
    if len(alternatives) == 1:
        pin = version_ranges.python_pin(alternatives[0])

    def allows(version: str) -> bool:
        ranges = [version_ranges.python_range(specifiers) for specifiers in alternatives]
        return not ranges or any(in_range(version) for in_range in ranges)

    return PackageRequest(locked(package, pin, file, line, None), allows)
