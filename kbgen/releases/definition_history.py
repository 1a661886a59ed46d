"""The commits that changed a cited definition, found by following it from commit to commit."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kbgen.evidence.git import diffs
from kbgen.evidence.git.file_history import FileEdit, edits_of
from kbgen.evidence.git.graph import CommitGraph
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.tracker import Tracker
from kbgen.tracking.cited_text import CitedText, FileVersion
from kbgen.tracking.line_search import squeezed
from kbgen.tracking.path_roles import role_of, suffix_of
from kbgen.tracking.range_diff import BlobLines

log = logging.getLogger(__name__)

_MOST_FILES_OF_A_MOVE = 400
"""A commit that changes more files is a vendoring or a reformatting, and too costly to search."""


class DefinitionEdit(NamedTuple):
    commit: str
    path: str
    old: BlobLines
    new: BlobLines
    """Where the commit adds or removes the definition, one of these has no lines."""


class DefinitionHistory:
    """Call its methods inside `Run.each`. They raise UnavailableError."""

    def __init__(
        self, store: Store, tracker: Tracker, history: CommitGraph, commits: Sequence[str]
    ) -> None:
        """`commits` are those to search, children first."""
        self.store = store
        self.tracker = tracker
        self.history = history
        self._commits = [commit for commit in commits if len(history.parents[commit]) < 2]
        self._awaited: set[str] = set()
        self._edits: dict[str, list[FileEdit] | UnavailableError] = {}

    def edits(self, cited: CitedText, is_wanted: Callable[[str], bool]) -> list[DefinitionEdit]:
        """Those of the wanted commits that changed the definitions around `cited`.

        A commit that only moved or reformatted them is left out, and so is a merge.
        """
        if not cited.snapshot.commit or cited.snapshot.commit not in self.history:
            raise UnavailableError("the cited commit is not in the history that was read")
        return _Walk(self, cited, cited.snapshot.commit, is_wanted).edits()

    def of_file(self, path: str) -> list[FileEdit]:
        """Children come before their parents."""
        if path not in self._edits:
            self._awaited.add(path)
            if self.store.batch:
                self.store.batch.wait_for_work(self._read_awaited)
            self._read_awaited()
        if isinstance(found := self._edits[path], UnavailableError):
            raise found.with_traceback(None)
        return found

    def _read_awaited(self) -> None:
        """One pass over the history serves all the files that jobs are waiting for."""
        paths, self._awaited = sorted(self._awaited), set()
        try:
            self._edits |= edits_of(self.store, self._commits, paths)
        except UnavailableError as fault:
            self._edits |= dict.fromkeys(paths, fault)


class _Walk:
    """Goes outwards from the pin: back through its ancestors, and forward through the rest."""

    def __init__(
        self, owner: DefinitionHistory, cited: CitedText, pin: str, is_wanted: Callable[[str], bool]
    ) -> None:
        self._owner = owner
        self._store = owner.store
        self._within = owner.tracker.within
        self._definitions = owner.tracker.definitions
        self._is_wanted = is_wanted
        self._is_ancestor = owner.history.at_or_before(pin)
        self._starts = {cited.path: cited}
        """For each file that has held the definition, a version to start looking from."""
        self._alike: dict[FileVersion, CitedText | None] = {}
        """For each version of a file, a receipt for the same definition, maybe in another."""
        self._moves: set[str] = set()
        self._found: list[DefinitionEdit] = []

    def edits(self) -> list[DefinitionEdit]:
        walked: set[str] = set()
        while paths := [path for path in self._starts if path not in walked]:
            walked.add(paths[0])
            self._walk_file(paths[0])
        return self._found

    def _walk_file(self, path: str) -> None:
        edits = [edit for edit in self._owner.of_file(path) if self._is_wanted(edit.commit)]
        self._store.require(blob for edit in edits for blob in (edit.old, edit.new) if blob)
        for edit in edits:
            if self._is_ancestor(edit.commit):
                self._step(edit.commit, path, edit.new, edit.old, is_back=True)
        for edit in reversed(edits):
            if not self._is_ancestor(edit.commit):
                self._step(edit.commit, path, edit.old, edit.new, is_back=False)

    def _step(
        self, commit: str, path: str, near: str | None, far: str | None, is_back: bool
    ) -> None:
        """`near` is the file's blob on the side of the commit that is nearer to the pin."""
        if commit in self._moves or near == far:
            return
        known = self._receipt_for(FileVersion(path, near)) if near else None
        far_file = FileVersion(path, far) if far else None
        if known and far_file and self._is_same(known, far_file):
            self._alike.setdefault(far_file, known)
            return
        here = self._found_in(known, FileVersion(path, near)) if known and near else None
        there = None
        if far_file:
            there = self._found_in(here or self._starts[path], far_file)
            self._alike.setdefault(far_file, there)
        if here and not there and (there := self._moved(here, commit, is_back)):
            log.debug("%s moved the cited code between %s and %s", commit[:7], path, there.path)
            self._moves.add(commit)
            self._starts.setdefault(there.path, there)
            if self._is_same(here, FileVersion(there.path, there.blob)):
                return
        if is_back:
            self._record(commit, before=there, after=here)
        else:
            self._record(commit, before=here, after=there)

    def _record(self, commit: str, before: CitedText | None, after: CitedText | None) -> None:
        if present := after or before:
            nothing = BlobLines(present.blob, 0, 0)
            old = self._lines(before) if before else nothing
            new = self._lines(after) if after else nothing
            self._found.append(DefinitionEdit(commit, present.path, old, new))

    def _lines(self, cited: CitedText) -> BlobLines:
        if not cited.start:
            return BlobLines(cited.blob, 1, len(self._store.text(cited.blob).lines))
        surroundings = self._definitions.surroundings(cited)
        return BlobLines(cited.blob, surroundings.start, surroundings.end)

    def _receipt_for(self, file: FileVersion) -> CitedText | None:
        if file not in self._alike:
            start = self._starts[file.path]
            self._alike[file] = start if self._is_same(start, file) else self._found_in(start, file)
        return self._alike[file]

    def _is_same(self, cited: CitedText, file: FileVersion) -> bool:
        fate = self._within.fate(cited, file)
        if not cited.start:
            return fate.state == "same"
        return self._definitions.counterpart(cited, fate).is_same

    def _found_in(self, cited: CitedText, file: FileVersion) -> CitedText | None:
        """The receipt for another version of the file. Other code in its place doesn't count."""
        fate = self._within.fate(cited, file)
        found = self._definitions.relocated(cited, fate, cited.snapshot)
        if not found or fate.is_certain:
            return found
        names = self._definitions.surroundings(cited).names
        if not names:
            return found
        return found if set(names) & set(self._definitions.surroundings(found).names) else None

    def _moved(self, cited: CitedText, commit: str, is_back: bool) -> CitedText | None:
        """Where the definition is on the commit's far side, if the commit moved it."""
        parents = self._owner.history.parents[commit]
        old, new = self._store.peel(parents[0]) if parents else None, self._store.peel(commit)
        if not old or not new:
            return None
        near_tree, far_tree = (new.tree, old.tree) if is_back else (old.tree, new.tree)
        kind = role_of(cited.path), suffix_of(cited.path)
        others = [
            change
            for change in diffs.changes(self._store, near_tree, far_tree)
            if change.new and change.path != cited.path
            if (role_of(change.path), suffix_of(change.path)) == kind
        ]
        for change in others:
            if change.new == cited.blob:
                return cited._replace(path=change.path)
        if len(others) > _MOST_FILES_OF_A_MOVE:
            return None
        self._store.require(blob for change in others for blob in change[1:] if blob)
        wanted = self._telling_lines(cited)
        gains = {change: self._count(wanted, change.new) for change in others}
        for change in others:
            gains[change] -= self._count(wanted, change.old)
        best = max(others, key=gains.__getitem__, default=None)
        if not best or not best.new or 2 * gains[best] < max(len(wanted), 1):
            return None
        return self._found_in(cited, FileVersion(best.path, best.new))

    def _telling_lines(self, cited: CitedText) -> set[bytes]:
        lines = self._lines(cited)
        return set(
            self._owner.tracker.query(cited._replace(start=lines.start, end=lines.end)).cited
        )

    def _count(self, wanted: set[bytes], blob: str | None) -> int:
        return len(wanted.intersection(squeezed(self._store.text(blob).data))) if blob else 0
