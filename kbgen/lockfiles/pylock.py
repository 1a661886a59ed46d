"""`pylock.toml`, the standard lock file for Python."""

from pathlib import Path

from kbgen.lockfiles.dependency import FROM_ADDRESS, FROM_GIT, FROM_PATH, LockFile, locked
from kbgen.lockfiles.parsing import table_lines, toml_in, unreadable
from kbgen.records.purl import Package


def read(text: str, file: Path) -> LockFile:
    from packaging.pylock import Pylock, PylockValidationError

    try:
        lock = Pylock.from_dict(toml_in(text, file))
    except PylockValidationError as error:
        raise unreadable(file, None, f"this is not a valid pylock.toml: {error}") from None
    dependencies, members = [], []
    for entry, line in zip(lock.packages, table_lines("packages", text), strict=False):
        why = None
        if entry.vcs:
            why = FROM_GIT
        elif entry.directory or (entry.archive and entry.archive.path):
            why = FROM_PATH
        elif entry.archive:
            why = FROM_ADDRESS
        version = str(entry.version) if entry.version else None
        dependencies.append(locked(Package.named("pypi", entry.name), version, file, line, why))
        if entry.directory:
            members.append(entry.directory.path)
    return LockFile(dependencies, members)
