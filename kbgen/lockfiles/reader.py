"""Finding lock files, and the reader for each. A new format is a module and a row in FORMATS."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Protocol

from kbgen.errors import KbgenError
from kbgen.lockfiles import cyclonedx, package_lock, pnpm, poetry, pylock, requirements, uv, yarn
from kbgen.lockfiles.dependency import Dependency, unread_list
from kbgen.lockfiles.parsing import read_text


class LockFormat(Protocol):
    @property
    def NAMES(self) -> tuple[str, ...]:
        """Globs, in lower case, for the files to read in a folder."""

    def read(self, text: str, file: Path) -> Iterable[Dependency]:
        """Every package in the file. Raises KbgenError if the file is not of this format."""


FORMATS: tuple[LockFormat, ...] = (
    uv,
    poetry,
    pylock,
    requirements,
    package_lock,
    pnpm,
    yarn,
    cyclonedx,
)
# These have no fixed names, so any such file is read when it is asked for by name.
_BY_SUFFIX: dict[str, LockFormat] = {".txt": requirements, ".in": requirements, ".json": cyclonedx}
# By name, with the type of package that each holds.
_UNREAD = {
    **dict.fromkeys(("pipfile.lock", "pdm.lock", "pixi.lock"), "pypi"),
    **dict.fromkeys(("bun.lock", "bun.lockb", "deno.lock"), "npm"),
}
_MANIFESTS = {"package.json": "npm", "pyproject.toml": "pypi"}
_HAS_DEPENDENCIES = re.compile(r'dependencies(?:]|"?\s*[:=]\s*[\[{]\s*[^\s\]}])', re.I)
KNOWN = (
    "kbgen reads uv.lock, poetry.lock, pylock.toml, requirements files, package-lock.json, "
    "pnpm-lock.yaml, yarn.lock and CycloneDX JSON"
)


def lock_files(path: Path) -> list[Path]:
    """`path` itself, or the lock files in it and in its `requirements/`."""
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.iterdir())
        if (_format_named(file) or file.name.lower() in _UNREAD) and not file.is_dir()
    ]
    listed = path if path.resolve().name == "requirements" else path / "requirements"
    found = list(dict.fromkeys([*found, *sorted(listed.glob("*.txt"))]))
    if all(file.name.lower() in _UNREAD for file in found):
        where = f"there is no lock file that kbgen reads in {path.resolve()}"
        raise KbgenError(where, f"{KNOWN}; name the folders or files that hold them")
    return found


def read_dependencies(file: Path, asked_for: bool) -> Iterator[Dependency]:
    name = file.name.lower()
    if name in _UNREAD and not asked_for:
        why = "kbgen doesn't read this format; export it as CycloneDX JSON"
        yield unread_list(_UNREAD[name], file.name, file, 1, why)
        return
    text = read_text(file)
    form = _format_named(file) or _BY_SUFFIX.get(file.suffix.lower())
    if not form or name in _MANIFESTS:
        raise KbgenError(f"{file}: this is not a lock file that kbgen reads", KNOWN)
    yield from form.read(text, file)


def unlocked_manifests(folder: Path, found: Iterable[Dependency]) -> Iterator[Dependency]:
    """A project in two languages may lock only one, and the other must not pass in silence."""
    own = (each for each in found if each.file and each.file.is_relative_to(folder))
    types = {each.package.type for each in own if each.package}
    for name, ecosystem in _MANIFESTS.items():
        file = folder / name
        is_unlocked = ecosystem not in types and file.is_file()
        if is_unlocked and _HAS_DEPENDENCIES.search(read_text(file)):
            yield unread_list(ecosystem, name, file, 1, "its dependencies are in no lock file here")


def _format_named(file: Path) -> LockFormat | None:
    name = file.name.lower()
    return next((f for f in FORMATS if any(fnmatchcase(name, glob) for glob in f.NAMES)), None)
