"""`Pipfile.lock`."""

from collections.abc import Mapping
from pathlib import Path

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH, LockFile, locked
from kbgen.lockfiles.parsing import NameLines, json_in, shaped, unreadable
from kbgen.records.purl import Package

_WHAT = "a Pipenv lock file"
_ORIGINS = {
    **dict.fromkeys(("git", "hg", "svn", "bzr"), FROM_GIT),
    **dict.fromkeys(("path", "workspace"), FROM_PATH),
    **dict.fromkeys(("file", "url"), FROM_ADDRESS),
}


def read(text: str, file: Path) -> LockFile:
    """Beside `default` and `develop`, a project may have groups of its own."""
    data = json_in(text, file)
    if not isinstance(data, dict) or "default" not in data:
        raise unreadable(file, None, f"this is not {_WHAT}: `default` is missing")
    data.pop("_meta", None)
    lines = NameLines(text)
    dependencies = []
    for group in shaped(dict[str, dict[str, dict[str, object]]], data, file, _WHAT).values():
        for name, entry in group.items():
            written = str(entry.get("version", ""))
            version = None
            if written.startswith("==") and "*" not in written:
                version = written.lstrip("=")
            package = Package.named("pypi", name)
            dependencies.append(
                locked(package, version, file, lines.of(name), why_not_index(entry))
            )
    return LockFile(dependencies)


def why_not_index(entry: Mapping[str, object]) -> str | None:
    """Pipenv, PDM, Poetry and uv all give a package's origin under the same keys."""
    for key, why in _ORIGINS.items():
        if key in entry:
            return why
    return None
