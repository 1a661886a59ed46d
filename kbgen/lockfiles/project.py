"""Reading a reader's project: each dependency file is read, or is listed as unread."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from kbgen.errors import KbgenError
from kbgen.evidence.git.worktree import top_of
from kbgen.lockfiles import environment, formats, own_locks
from kbgen.lockfiles.dependency import ANY, Dependency, LockFile, Manifest, unread_list
from kbgen.lockfiles.formats import KNOWN, OTHER, Format
from kbgen.lockfiles.own_locks import ReadLock, ReadManifest
from kbgen.lockfiles.parsing import UnreadableFileError, decoded, read_stream, read_text
from kbgen.lockfiles.settings import AuditSettings
from kbgen.lockfiles.walk import Candidate, PassedOver, walk

STANDARD_INPUT = Path("-")
# How much of a file with no telling name is looked at, to see whether it lists dependencies.
_START_BYTES = 64 * 1024


class Project:
    """Add what the user names, then call `finish`."""

    def __init__(self, settings: AuditSettings) -> None:
        self.settings = settings
        self.dependencies: list[Dependency] = []
        self.unread: list[Dependency] = []
        """One for each file or folder that could not be read."""
        self.passed_over: list[PassedOver] = []
        self._files: dict[Path, Path] = {}
        self._tried: set[Path] = set()
        self._locks: list[ReadLock] = []
        self._manifests: list[ReadManifest] = []
        self._walked: list[Path] = []
        self._empty: set[Path] = set()
        self._locked_ecosystems: set[str] = set()

    @property
    def files(self) -> list[Path]:
        """Those that were read."""
        return list(self._files.values())

    def add_path(self, path: Path) -> None:
        if path.is_dir():
            self._add_folder(path)
        elif _identity(path) not in self._tried:
            self._add_text(read_text(path), path)

    def add_stream(self, stream: BinaryIO) -> None:
        """Requirements, as `pip freeze` prints them, or a bill of materials."""
        text = decoded(read_stream(stream, STANDARD_INPUT), STANDARD_INPUT)
        if not text.strip():
            raise _empty_error("standard input")
        form = formats.SBOM if text.lstrip().startswith("{") else formats.REQUIREMENTS
        self._keep(STANDARD_INPUT, form, _parsed(text, STANDARD_INPUT, form))

    def add_environment(self, path: Path) -> None:
        self.dependencies += environment.read(path).dependencies
        self._locked_ecosystems.add("pypi")
        self._files[_identity(path)] = path

    def finish(self) -> None:
        """Hold each manifest against its own lock files."""
        # An empty file is what a failed export leaves, so it locks nothing.
        locks = [lock for lock in self._locks if lock.file not in self._empty]
        has_requests = any(manifest.content.requests for manifest in self._manifests)
        if self._empty and not (locks or has_requests or self.dependencies):
            raise _empty_error(str(min(self._empty)))
        index = own_locks.LockIndex(locks, self._manifests, self._beyond_the_walk)
        matched = [(manifest, index.locks_of(manifest)) for manifest in self._manifests]
        for lock in index.borrowed:
            self._keep(lock.file, lock.form, lock.content)
        local = {manifest.content.own_package for manifest in self._manifests}
        for manifest, own in matched:
            overridden = index.overridden_for(manifest, own)
            self.dependencies += own_locks.unsettled(manifest, own, local, overridden)
            if not own:
                is_alone = manifest.form.ecosystem not in self._locked_ecosystems
                self.dependencies += own_locks.indirect_dependencies(manifest, is_alone)

    def _add_text(self, text: str, file: Path) -> None:
        """A file that the user names must be read, or the audit can't run."""
        form = formats.format_asked_for(file, text)
        if not form or not form.read:
            raise KbgenError(f"{file}: this is not a dependency file that kbgen reads", KNOWN)
        self._tried.add(_identity(file))
        self._keep(file, form, _parsed(text, file, form))
        if not text.strip():
            self._empty.add(file)

    def _add_folder(self, folder: Path) -> None:
        found = walk(folder, self.settings)
        self._walked.append(folder.resolve())
        self.passed_over += [each for each in found.passed_over if _is_worth_listing(each.path)]
        for closed, why in found.closed_folders:
            self._note_unread(closed, ANY, 1, f"the folder can't be listed: {why}")
        candidates = [each for each in found.candidates if _lists_dependencies(each)]
        errors = [self._add_candidate(candidate) for candidate in candidates]
        first_error = next(filter(None, errors), None)
        if first_error and all(errors):
            raise first_error
        if not found.closed_folders and all(each.form.ecosystem == OTHER for each in candidates):
            raise _nothing_to_read(folder)

    def _add_candidate(self, candidate: Candidate) -> UnreadableFileError | None:
        """One file that can't be read doesn't hide what the others list."""
        file, form, why_unread = candidate
        identity = _identity(file)
        if identity in self._tried:
            return None
        self._tried.add(identity)
        if why_unread or not form.read:
            self._note_unread(file, form.ecosystem, 1, why_unread or _why_no_reader(form))
            return None
        try:
            text = read_text(file)
            self._keep(file, form, _parsed(text, file, form))
        except UnreadableFileError as error:
            if error.file == file:
                self._note_unread(file, form.ecosystem, error.line or 1, error.why)
            else:
                self._note_unread(file, form.ecosystem, 1, error.message)
            return error
        if not text.strip():
            self._empty.add(file)
        return None

    def _keep(self, file: Path, form: Format, content: LockFile | Manifest) -> None:
        for each in (file, *content.included):
            self._files.setdefault(_identity(each), each)
        if form.speaks_for_included:
            self._tried.update(map(_identity, content.included))
        if isinstance(content, Manifest):
            self._manifests.append(ReadManifest(file, form, content))
            return
        self._locks.append(ReadLock(file, form, content))
        self.dependencies += content.dependencies
        for dependency in content.dependencies:
            if dependency.package:
                self._locked_ecosystems.add(dependency.package.type)

    def _note_unread(self, file: Path, ecosystem: str, line: int, why: str) -> None:
        self.unread.append(unread_list(ecosystem, file.as_posix(), file, line, why))

    def _beyond_the_walk(self, manifest: Path, folder: Path) -> Iterator[tuple[Path, Format]]:
        """The dependency files in a manifest's folder, or one above it, that nobody named.

        A member of a workspace is locked by a file above it.
        """
        top = top_of(manifest.parent)
        was_walked = any(folder.is_relative_to(root) for root in self._walked)
        if was_walked or (top and not folder.is_relative_to(top)):
            return
        for name in _names_in(folder):
            form = formats.format_named(name)
            if form and folder / name not in self._tried:
                steps = os.path.relpath(folder, manifest.parent.resolve())
                yield Path(os.path.normpath(manifest.parent / steps / name)), form


def _parsed(text: str, file: Path, form: Format) -> LockFile | Manifest:
    assert form.read
    return form.read(text, file)


def _identity(file: Path) -> Path:
    """Equal for two spellings of a path. A link to a file is apart from what it leads to."""
    return Path(os.path.realpath(file.parent), file.name)


def _names_in(folder: Path) -> Iterable[str]:
    try:
        return sorted(entry.name for entry in folder.iterdir())
    except OSError:
        return ()


def _lists_dependencies(candidate: Candidate) -> bool:
    """A file whose name doesn't tell is judged by its start. If that can't be read, it may."""
    file, form, why_unread = candidate
    if not form.has_content:
        return True
    if why_unread or not os.path.isfile(file):  # noqa: PTH113 (Path raises on loops)
        return formats.is_named_for_dependencies(file)
    try:
        with file.open("rb") as stream:
            start = stream.read(_START_BYTES)
    except OSError:
        return True
    text = start.decode(json.detect_encoding(start), errors="replace")
    return form.has_content(text.replace("\r\n", "\n").replace("\r", "\n"), file)


def _is_worth_listing(path: Path) -> bool:
    """An ignored `notes.txt` is of no interest, and an ignored list of requirements is."""
    form = formats.format_named(path.name, str(path.parent))
    if not form or path.is_dir():
        return True
    return _lists_dependencies(Candidate(path, form, "a link" if path.is_symlink() else None))


def _why_no_reader(form: Format) -> str:
    if form.ecosystem == OTHER:
        return "kbgen doesn't audit this kind of package"
    return "kbgen doesn't read this format; export it as CycloneDX JSON, and exclude this file"


def _nothing_to_read(folder: Path) -> KbgenError:
    hint = KNOWN
    if (folder / "pyvenv.cfg").exists():
        hint = f"to audit what is installed there, write --env {folder}"
    return KbgenError(f"there is no lock file that kbgen reads in {folder.resolve()}", hint)


def _empty_error(what: str) -> KbgenError:
    return KbgenError(
        f"{what} is empty", "if a command should have written it, that command failed"
    )
