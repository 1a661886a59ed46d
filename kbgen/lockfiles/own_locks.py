"""Which lock files are a manifest's own, and what it asks for that they don't settle."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kbgen.lockfiles import formats, requirements
from kbgen.lockfiles.dependency import (
    FROM_PATH,
    NO_VERSION,
    Dependency,
    LockFile,
    Manifest,
    PackageRequest,
    unread_list,
)
from kbgen.lockfiles.formats import Format
from kbgen.lockfiles.ignoring import IgnoreRules
from kbgen.lockfiles.parsing import UnreadableFileError, read_text
from kbgen.records.purl import Package

_log = logging.getLogger(__name__)

NOT_LOCKED = "a manifest asks for it, and no lock file of that manifest has it"
LOCKED_OTHERWISE = "a manifest asks for other versions than its lock file has"
_NO_LOCK_FILE = "it has no lock file, so what its dependencies bring in is not known"
# A requirements file with only these words in its name is the project's own, unlike `docs.txt`.
_WORDS_OF_MAIN_LIST = frozenset(
    "requirements txt lock locked frozen pinned base main common prod production dev all".split()  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class ReadLock:
    file: Path
    form: Format
    content: LockFile

    @cached_property
    def folder(self) -> Path:
        return self.file.parent.resolve()

    @cached_property
    def entries(self) -> dict[Package | None, list[Dependency]]:
        by_package = defaultdict(list)
        for dependency in self.content.dependencies:
            by_package[dependency.package].append(dependency)
        return dict(by_package)

    @cached_property
    def member_folders(self) -> set[Path]:
        return {Path(os.path.normpath(self.folder / member)) for member in self.content.members}


@dataclass(frozen=True, eq=False)
class ReadManifest:
    file: Path
    form: Format
    content: Manifest

    @cached_property
    def folder(self) -> Path:
        return self.file.parent.resolve()


FilesBeyond = Callable[[Path, Path], Iterable[tuple[Path, Format]]]
"""Given a manifest and a folder at or above it, the files there that the audit hasn't read."""


class LockIndex:
    def __init__(
        self, locks: list[ReadLock], manifests: list[ReadManifest], beyond: FilesBeyond
    ) -> None:
        self._locks: dict[Path, list[ReadLock]] = defaultdict(list)
        self._by_member: dict[Path, list[ReadLock]] = defaultdict(list)
        for lock in locks:
            self._add(lock)
        self._manifests = {(each.folder, each.file.name): each.content for each in manifests}
        self._beyond = beyond
        self._looked_in: set[tuple[Path, str]] = set()
        self._unnamed: set[ReadLock] = set()
        self.borrowed: list[ReadLock] = []
        """Lock files outside what the user named, which turned out to be some manifest's own."""

    def locks_of(self, manifest: ReadManifest) -> list[ReadLock]:
        """Those beside it, and those of a workspace that it is a member of."""
        own: list[ReadLock] = []
        for folder in (manifest.folder, *manifest.folder.parents):
            self._look_beyond(manifest, folder)
            near = self._locks.get(folder, [])
            if folder == manifest.folder:
                near = [*near, *self._locks.get(folder / "requirements", ())]
            if own := [lock for lock in near if self._is_own(manifest, lock)]:
                break
        # A workspace's lock file counts beside any that the member has kept from before it joined.
        # It may also be in a folder beside the member, as with `../shared`.
        for lock in self._by_member.get(manifest.folder, ()):
            if lock not in own and _can_lock(lock.form, manifest):
                own.append(lock)
        for lock in own:
            if lock in self._unnamed:
                self._unnamed.remove(lock)
                self.borrowed.append(lock)
        _log.debug("%s is locked by %s", manifest.file, [str(lock.file) for lock in own])
        return own

    def overridden_for(self, manifest: ReadManifest, locks: list[ReadLock]) -> set[Package]:
        """Only the manifest at the top of a workspace can force a version."""
        overridden: set[Package] = set()
        for lock in locks:
            overridden.update(lock.content.overridden)
            if top := self._manifests.get((lock.folder, manifest.file.name)):
                overridden |= top.overridden
        return overridden

    def _add(self, lock: ReadLock) -> None:
        self._locks[lock.folder].append(lock)
        for folder in lock.member_folders:
            self._by_member[folder].append(lock)

    def _look_beyond(self, manifest: ReadManifest, folder: Path) -> None:
        if (folder, manifest.file.name) in self._looked_in:
            return
        self._looked_in.add((folder, manifest.file.name))
        known = {lock.file.name for lock in self._locks.get(folder, ())}
        for file, form in self._beyond(manifest.file, folder):
            is_list_beside = form is formats.REQUIREMENTS and folder == manifest.folder
            is_wanted = _can_lock(form, manifest) or is_list_beside or form is manifest.form
            if not (is_wanted and form.read) or file.name in known:
                continue
            try:
                content = form.read(read_text(file), file)
            except UnreadableFileError as error:
                _log.debug("%s can't lock %s: %s", file, manifest.file, error.why)
                continue
            if isinstance(content, Manifest):
                self._manifests.setdefault((folder, file.name), content)
            else:
                lock = ReadLock(file, form, content)
                self._add(lock)
                self._unnamed.add(lock)

    def _is_own(self, manifest: ReadManifest, lock: ReadLock) -> bool:
        if lock.form.read is requirements.read:
            return manifest.form.ecosystem == "pypi" and _is_compiled_from(manifest, lock)
        if not _can_lock(lock.form, manifest):
            return False
        if lock.folder == manifest.folder or manifest.folder in lock.member_folders:
            return True
        if manifest.form.ecosystem == "cargo":
            # Cargo's lock file names its members, and doesn't say where they are.
            entries = lock.entries.get(manifest.content.own_package, ())
            return any(entry.why_skipped == FROM_PATH for entry in entries)
        # Yarn 1 doesn't record its workspaces, so their globs are all that there is to go by.
        top = self._manifests.get((lock.folder, manifest.file.name))
        if not top or lock.content.members or not manifest.folder.is_relative_to(lock.folder):
            return False
        return _is_among(manifest.folder.relative_to(lock.folder), top.workspaces)


def _can_lock(form: Format, manifest: ReadManifest) -> bool:
    return manifest.file.name.lower() in form.locks.split()


def _is_among(folder: Path, globs: Iterable[str]) -> bool:
    patterns = [re.sub(r"^(!?)(?:\./)?", r"\1/", glob) for glob in globs]
    return bool(IgnoreRules(patterns).ignores(folder.as_posix(), is_folder=True))


def _is_compiled_from(manifest: ReadManifest, lock: ReadLock) -> bool:
    """Whether a requirements file is a manifest's own: by its comments, or else by its name."""
    is_beside = lock.folder == manifest.folder
    if not is_beside and lock.folder != manifest.folder / "requirements":
        return False
    if manifest.file.name in lock.content.compiled_from or _is_same_project(manifest, lock):
        return True
    if manifest.form is formats.COMPILED_FROM:
        return is_beside and lock.file.stem == manifest.file.stem
    return _WORDS_OF_MAIN_LIST.issuperset(re.split(r"[-_.]", lock.file.name.lower()))


def _is_same_project(manifest: ReadManifest, lock: ReadLock) -> bool:
    """A build reads `pyproject.toml`, `setup.py` and `setup.cfg` together, whichever is named."""
    project_files = set(formats.PYTHON_PROJECT.split())
    return manifest.file.name in project_files and bool(project_files & lock.content.compiled_from)


def unsettled(
    manifest: ReadManifest,
    locks: list[ReadLock],
    local: set[Package | None],
    overridden: set[Package],
) -> Iterator[Dependency]:
    """What a manifest asks for and its lock files don't give. `local` are the project's own."""
    is_top = any(lock.folder == manifest.folder for lock in locks)
    for request in manifest.content.requests:
        wanted = request.dependency
        if request.is_apart:
            yield wanted
            continue
        entries = [entry for lock in locks for entry in lock.entries.get(wanted.package, ())]
        is_overruled = wanted.package in overridden and not request.is_override
        if entries and (is_overruled or _settles(entries, request)):
            continue
        if request.is_override and not (entries and is_top):
            continue
        if locks and request.optional:
            continue
        if wanted.package and wanted.package == manifest.content.own_package:
            # One of its extras asks for another.
            continue
        if wanted.why_skipped != NO_VERSION:
            yield wanted
        elif entries:
            yield wanted._replace(why_skipped=LOCKED_OTHERWISE)
        elif locks and wanted.package in local:
            yield wanted._replace(why_skipped=FROM_PATH)
        else:
            yield wanted._replace(why_skipped=NOT_LOCKED)


def _settles(entries: list[Dependency], request: PackageRequest) -> bool:
    """An entry with no version is already listed as skipped."""
    for entry in entries:
        if not entry.version or (request.allows and request.allows(entry.version)):
            return True
    return False


def indirect_dependencies(manifest: ReadManifest, is_alone: bool) -> Iterator[Dependency]:
    """What stays unknown of a manifest that has no lock file.

    It keeps an audit from passing if the manifest `is_alone`, with nothing of its ecosystem locked
    anywhere in the project, or if even its direct dependencies can't be listed.
    """
    file, ecosystem = manifest.file, manifest.form.ecosystem
    if why := manifest.content.why_incomplete:
        yield unread_list(ecosystem, file.as_posix(), file, 1, f"{why}, and it has no lock file")
    elif any(request.allows for request in manifest.content.requests):
        unknown = unread_list(ecosystem, file.as_posix(), file, 1, _NO_LOCK_FILE)
        yield unknown if is_alone else unknown._replace(package=None)
