"""The parts of a change that are compared by id, since they have no lines or were not read.

Those are submodules, symbolic links, modes, and the files of a sweep that are past the limit.
"""

from typing import NamedTuple

from kbgen.evidence.git.store import TreeEntry
from kbgen.releases.answers import Reason, ReasonFor
from kbgen.releases.commit_content import CommitContent, Span
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import ReleaseSet
from kbgen.tracking.patch import MOST_FILES
from kbgen.tracking.path_roles import Role, role_of


class EntryEdit(NamedTuple):
    """What stood at a path before a change, and after it."""

    path: str
    old: TreeEntry | None
    new: TreeEntry | None
    why_unknown: str | None = None
    """Why any third version is in doubt. None if it counts as a later reworking."""

    def is_undone_by(self, entry: TreeEntry | None) -> bool:
        if self.old and self.new and self.old.oid == self.new.oid:
            return bool(entry and entry.mode == self.old.mode)
        return entry == self.old


def entry_edits(content: CommitContent, change: Span) -> list[EntryEdit]:
    """Beside edits to code, those to tests and documents don't count. Raises UnavailableError."""
    if not change.base:
        return []
    outline = content.outline(change)
    role = min((role_of(file.path) for file in outline.files), default=Role.BOOKKEEPING)
    unread = set(outline.unread)
    edits = []
    for path, old_blob, new_blob in content.changes(change):
        if (old_blob != new_blob and path not in unread) or role_of(path) > role:
            continue
        old, new = content.entry(change.base, path), content.entry(change.tip, path)
        if path in unread:
            why = f"only {MOST_FILES} of its files were read, and others have changed since"
            edits.append(EntryEdit(path, old, new, why))
        elif new and new.is_submodule:
            why = f"the submodule {path} has changed since, and its history is not read"
            edits.append(EntryEdit(path, old, new, why))
        elif not old_blob or not outline.files:
            # Beside edits to lines, a file's mode is mostly changed by accident.
            edits.append(EntryEdit(path, old, new))
    return edits


def entry_doubts(edits: list[EntryEdit], files: FileVersions, held: ReleaseSet) -> list[ReasonFor]:
    """Those of the releases that a change reached, in which one of these edits may not stand."""
    undone: list[ReasonFor] = []
    unknown: list[ReasonFor] = []
    for edit in edits:
        for entry, releases in _versions(files, edit.path, held).items():
            if edit.is_undone_by(entry):
                why = f"it arrived, but {edit.path} is again as it was"
                undone.append((releases, Reason("maybe-reverted", why)))
            elif entry != edit.new and edit.why_unknown:
                unknown.append((releases, Reason("undecidable", edit.why_unknown)))
    return undone + unknown


def with_an_old_entry(edits: list[EntryEdit], files: FileVersions, among: ReleaseSet) -> ReleaseSet:
    doubts = entry_doubts(edits, files, among)
    return ReleaseSet.union(some for some, reason in doubts if reason.kind == "maybe-reverted")


def _versions(
    files: FileVersions, path: str, among: ReleaseSet
) -> dict[TreeEntry | None, ReleaseSet]:
    """What those releases have at a path. None is nothing."""
    versions: dict[TreeEntry | None, ReleaseSet] = {}
    for entry, releases in files.at(path).items():
        versions[entry] = releases & among
    versions[None] = among - ReleaseSet.union(versions.values())
    return {entry: releases for entry, releases in versions.items() if releases}
