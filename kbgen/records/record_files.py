"""Which files of a base are records, and which of them a command's arguments select."""

import os
import re
import unicodedata
from collections.abc import Set
from pathlib import Path

from kbgen.phrasing import did_you_mean
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.frontmatter import read_text, split
from kbgen.records.probe_fields import inside
from kbgen.records.yaml_reader import UnreadableError

FINDINGS = "findings"
README = "readme.md"
LEAVES_BASE = "this is a link to a place outside the knowledge base", "copy the content in"
_SUFFIXES = (".md", ".markdown")
_FINDING_FIELD = re.compile(r"^(?:source|receipts|consequence|channel|half|kind) *:", re.I | re.M)


def id_key(name: str) -> str:
    """Equal for two spellings of an id: in another case, or with accents stored as macOS may."""
    return unicodedata.normalize("NFC", name).casefold()


def list_record_files(root: Path, problems: list[Diagnostic]) -> tuple[list[str], set[str]]:
    """Every record's file, and those of them that are symbolic links."""
    files: list[str] = []
    links: set[str] = set()

    def refuse(file: str, message: str, hint: str) -> None:
        problems.append(Diagnostic("record-syntax", "error", file, 1, message, hint))

    if not inside(root / FINDINGS, root):
        refuse(FINDINGS, *LEAVES_BASE)
        return files, links
    folders = [FINDINGS] if (root / FINDINGS).is_dir() else []
    while folders:
        folder = folders.pop()
        try:
            entries = list(os.scandir(root / folder))
        except OSError as error:
            refuse(folder, f"the folder can't be read: {error.strerror}", "check its permissions")
            continue
        for entry in entries:
            file, name = f"{folder}/{entry.name}", entry.name.lower()
            if name.startswith(".") or (name == README and not _has_fields(root / file, root)):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(file)
            elif name.endswith(_SUFFIXES):
                if not file.isprintable():
                    refuse(ascii(file)[1:-1], "the file's name is not printable text", "rename it")
                    continue
                files.append(file)
                if entry.is_symlink():
                    links.add(file)
            elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112 (Path raises on loops)
                refuse(file, "links to folders are not followed", "move the records here")
    return sorted(files), links


def _has_fields(path: Path, root: Path) -> bool:
    """Whether a README is a record in all but its name."""
    try:
        return inside(path, root) and bool(_FINDING_FIELD.search(split(read_text(path)).front))
    except UnreadableError:
        return False


def select_files(
    root: Path, every: list[str], only: list[Path], problems: list[Diagnostic]
) -> list[str]:
    """`only` may hold paths from the current folder or from the base, or ids."""
    if not only:
        return every
    chosen: set[str] = set()
    known = set(every)
    for given in only:
        from_here = _path_in_base(given.absolute(), root)
        from_base = _path_in_base(root / given, root)
        if CONFIG_NAME in (from_here, from_base) or from_here == ".":
            return every
        matches = _files_meant(str(given), (from_here, from_base), known)
        if not matches and given.name.lower() != README:
            hint = did_you_mean(from_base, every) or f"records are .md files under {FINDINGS}/"
            message = f"{given} is not a record, nor a folder of records, in this base"
            problems.append(Diagnostic("no-records", "error", CONFIG_NAME, 1, message, hint))
        chosen.update(matches)
    return sorted(chosen)


def _path_in_base(path: Path, root: Path) -> str:
    # The last step isn't resolved, since a record may be a link.
    return Path(os.path.relpath(path.parent.resolve() / path.name, root)).as_posix()


def _files_meant(given: str, paths: tuple[str, str], files: Set[str]) -> list[str]:
    """The file at one of `paths`, or else the files under them and those with the id `given`."""
    for path in paths:
        if path in files:
            return [path]
    folders = tuple(f"{path}/" for path in paths)
    matches = [file for file in files if file.startswith(folders) or Path(file).stem == given]
    if matches or given.isascii():
        return matches
    # A shell and a file system may store the same accents in different ways.
    keys = set(map(id_key, (*paths, given)))
    return [file for file in files if id_key(file) in keys or id_key(Path(file).stem) in keys]
