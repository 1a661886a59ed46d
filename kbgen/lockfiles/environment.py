"""What is installed in a virtual environment. Only its metadata is read, and nothing is run."""

import re
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.lockfiles.dependency import (
    FROM_ADDRESS,
    FROM_GIT,
    FROM_PATH,
    Dependency,
    LockFile,
    locked,
    unread_list,
)
from kbgen.lockfiles.parsing import UnreadableFileError, json_in, read_bytes, read_text
from kbgen.records.purl import Package

_SITE_PACKAGES = ("lib*/*/site-packages", "Lib/site-packages")
_METADATA_FILES = {".dist-info": "METADATA", ".egg-info": "PKG-INFO", ".egg": "EGG-INFO/PKG-INFO"}
_SEES_SYSTEM = re.compile(r"(?im)^include-system-site-packages\s*=\s*true")


def read(path: Path) -> LockFile:
    """`path` is the environment, or a folder of installed packages such as `site-packages`."""
    dependencies = []
    for folder in _package_folders(path):
        for entry in sorted(folder.iterdir()):
            if entry.suffix in _METADATA_FILES:
                dependencies.append(_installed(entry))
            elif entry.suffix == ".egg-link":
                package = Package.named("pypi", entry.stem)
                dependencies.append(locked(package, None, entry, 1, FROM_PATH))
    settings = path / "pyvenv.cfg"
    if settings.is_file() and _SEES_SYSTEM.search(read_text(settings)):
        why = "the environment also uses the system's packages, which were not read"
        dependencies.append(unread_list("pypi", settings.name, settings, 1, why))
    if not dependencies:
        hint = "give the folder that holds pyvenv.cfg, after installing the project in it"
        raise KbgenError(f"no Python package is installed in {path}", hint)
    return LockFile(dependencies)


def _package_folders(path: Path) -> list[Path]:
    if not path.is_dir():
        hint = "give the environment's folder, such as .venv"
        raise KbgenError(f"{path} is not a folder", hint)
    # `lib64` is often a link to `lib`.
    folders: dict[Path, Path] = {}
    for pattern in _SITE_PACKAGES:
        for folder in sorted(path.glob(pattern)):
            folders.setdefault(folder.resolve(), folder)
    return list(folders.values()) or [path]


def _installed(entry: Path) -> Dependency:
    file = entry
    if entry.is_dir():
        file = entry / _METADATA_FILES[entry.suffix]
    name = entry.stem.partition("-")[0]
    try:
        # Only the headers matter, and the description after them may be in any encoding.
        headers = re.split(rb"\r?\n\r?\n", read_bytes(file), maxsplit=1)[0]
        why_skipped = _why_not_index(entry / "direct_url.json")
    except UnreadableFileError as error:
        why = f"its metadata can't be read: {error.why}"
        return locked(Package.named("pypi", name), None, entry, 1, why)
    package = Package.named("pypi", _header(headers, b"Name") or name)
    return locked(package, _header(headers, b"Version"), file, 1, why_skipped)


def _header(headers: bytes, name: bytes) -> str | None:
    found = re.search(rb"(?im)^%s:[ \t]*(\S+)" % name, headers)
    return found[1].decode(errors="replace") if found else None


def _why_not_index(origin_file: Path) -> str | None:
    """An installer writes this file for a package that didn't come from an index."""
    if not origin_file.is_file():
        return None
    origin = json_in(read_text(origin_file), origin_file)
    if not isinstance(origin, dict):
        return FROM_ADDRESS
    if "vcs_info" in origin:
        return FROM_GIT
    return FROM_PATH if str(origin.get("url")).startswith("file:") else FROM_ADDRESS
