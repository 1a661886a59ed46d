"""Holding a commit's edits against other commits, to confirm what history suggests."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from posixpath import basename
from typing import Literal, NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git import diffs
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.graph import CommitGraph
from kbgen.evidence.git.store import Store
from kbgen.releases.tracker import Tracker
from kbgen.tracking.facts import Facts
from kbgen.tracking.line_search import longest_of, squeezed
from kbgen.tracking.patch import Patch, Showing, edit_marks, line_changes
from kbgen.tracking.path_roles import role_of

Degree = Literal["yes", "maybe", "no"]
_LARGEST_PICK = 400
_EDITS_PER_SKIP = 10
"""The pick of a large commit is seldom exact, and may skip one edit in this many."""


class Outline(NamedTuple):
    """What is needed of a commit's `Patch` to tell where to look, without reading its files."""

    files: list[diffs.Change]
    added: list[str]
    """The longest lines that are new to the first file: squeezed, and read as Latin-1."""
    is_sample: bool


_OUTLINES = Namespace("outline", Outline)
_REPEATS = Namespace("repeats", dict[str, bool])
_MARKS = Namespace("marks", dict[str, frozenset[int]])
_DEGREES = Namespace("degrees", dict[str, Degree])


class CommitContent:
    """Every method raises UnavailableError."""

    def __init__(self, store: Store, cache: Cache, history: CommitGraph, tracker: Tracker) -> None:
        self._store, self._cache = store, cache
        self._history, self._tracker = history, tracker
        self._repeats = Facts(cache, _REPEATS)
        self._degrees = Facts(cache, _DEGREES)
        self._marks = Facts(cache, _MARKS)
        self.patch = lru_cache(256)(lambda commit: Patch(store, self._changes(commit)))
        self.outline = lru_cache(None)(self._outline)

    def key(self, commit: str) -> tuple[str, ...]:
        """With its parent, which a shallow clone may hide."""
        return commit, *self._history.parents[commit][:1]

    def tree(self, commit: str) -> str:
        peeled = self._store.peel(commit)
        assert peeled
        return peeled.tree

    def repeats(
        self, commit: str, other: str, inverted: bool = False, adapted: bool = True
    ) -> bool:
        """Whether `other` makes half of the commit's edits or more; if `inverted`, undoes them.

        If it may be `adapted`, then removing the same lines counts as much as adding the same.
        It is no pick if it has under half as many new lines, whatever they say, or if it skips an
        edit, leaving that place just as the commit found it.
        """

        def find(_: str) -> bool:
            patch, ours, theirs = self.patch(commit), self._changes(commit), self._changes(other)
            if not patch.files:
                # Only binary files or modes, which have no lines to compare.
                return {change.path for change in ours} <= {change.path for change in theirs}
            role = role_of(patch.files[0].path)
            names = {basename(file.path) for file in patch.files}
            theirs = [change for change in theirs if role_of(change.path) <= role]
            theirs.sort(key=lambda change: basename(change.path) not in names)
            gained, lost = line_changes(self._store, theirs[:_LARGEST_PICK])[
                :: -1 if inverted else 1
            ]
            added = set().union(*(file.added for file in patch.files))
            removed = set().union(*(file.removed for file in patch.files))
            made, taken = len(added & gained), len(removed & lost) * adapted
            sides = (other, self._history.parents[other][0])
            now, before = gather(lambda side: self._in(commit, side), sides)
            skips = _EDITS_PER_SKIP * now.unmade > now.edits or 2 * len(gained) < len(added)
            if skips and not inverted:
                return False
            change = before.made - now.made if inverted else now.made - before.made
            most = 0 < len(added) <= 2 * made or 0 < len(added) + len(removed) <= 2 * (made + taken)
            return most or 2 * change >= now.edits

        if not self._history.parents[other]:
            return False
        return self._repeats.about((self.key(commit), inverted, adapted), [other], find)[other]

    def brought_by(
        self, commit: str, number: int, others: Mapping[str, Sequence[str]]
    ) -> dict[str, Degree]:
        """Whether other commits bring the commit's edits to a branch that lacked them.

        `others` has, for each path that the outline's file `number` may have, commits that edit it.
        """

        def find(name: str) -> Degree:
            other, path = name.split(" ", 1)
            parents = self._history.parents[other]
            file = self.patch(commit).files[number]
            blobs = [self._blob(self.tree(each), path) for each in (other, *parents)]
            self._store.require(filter(None, blobs))
            now = file.showing(blobs[0])
            if not all(now.exceeds(file.showing(blob)) for blob in blobs[1:]):
                return "no"
            moves = {file.path: path}
            now, *before = gather(lambda each: self._in(commit, each, moves), [other, *parents])
            if now.is_whole and not self.patch(commit).is_sample:
                # One more line for a change that was all but there is not that change.
                return "yes" if not any(each.is_whole for each in before) else "no"
            return "maybe" if now.is_partial else "no"

        if not any(others.values()):
            return {}
        own = self.outline(commit).files[number].path
        asked = [(own, [commit]), *others.items()]
        ours, *theirs = gather(lambda pair: self._marks_in(*pair), asked)
        names = {
            f"{other} {path}": other
            for path, marks in zip(others, theirs, strict=True)
            for other in marks
            if not ours[commit].isdisjoint(marks[other])
        }
        degrees = self._degrees.about((self.key(commit), number), names, find)
        return {names[name]: degree for name, degree in degrees.items() if degree != "no"}

    def dropped_by(self, commit: str, merges: Mapping[str, str]) -> dict[str, Degree]:
        """Whether each merge left out the commit's edits. Each maps to its parent that has it."""

        def find(merge: str) -> Degree:
            paths = [file.path for file in self.outline(commit).files]
            sides = (merge, merges[merge], *self._history.parents[merge])
            result, having, *parents = ([self._blob(self.tree(c), p) for p in paths] for c in sides)
            if result == having:
                return "no"
            moves = {}
            if any(old and not new for old, new in zip(having, result, strict=True)):
                moves = self._tracker.renames(self.tree(sides[1]), self.tree(merge))
            now, before = gather(
                lambda side: self._in(commit, *side), [(merge, moves), (sides[1], {})]
            )
            if now.is_unmade and not before.is_unmade:
                return "yes"
            ignored = result in parents and not any(path in moves for path in paths)
            lost = before.is_partial or ignored
            return "maybe" if now.unmade > before.unmade or (lost and not now.is_partial) else "no"

        return self._degrees.about((self.key(commit), "dropped"), merges, find)

    def _marks_in(self, path: str, commits: Sequence[str]) -> dict[str, frozenset[int]]:
        """The `edit_marks` of one file in each commit, which all questions about the file share."""

        def find(commit: str) -> frozenset[int]:
            trees = map(self.tree, (self._history.parents[commit][0], commit))
            return edit_marks(self._store, *(self._blob(tree, path) for tree in trees))

        return self._marks.about((path,), commits, find)

    def _in(self, commit: str, other: str, moves: Mapping[str, str] | None = None) -> Showing:
        """How far the tree of `other` shows the commit's edits. `moves` are known renames."""
        tree, files = self.tree(other), self.patch(commit).files
        blobs = []
        for file in files:
            # Where one file has moved to another folder, the others have usually gone with it.
            guesses = (_moved_alike(file.path, old, new) for old, new in (moves or {}).items())
            paths = ((moves or {}).get(file.path, file.path), *filter(None, guesses))
            blobs.append(next(filter(None, (self._blob(tree, path) for path in paths)), None))
        self._store.require(filter(None, blobs))
        return Showing.total(file.showing(blob) for file, blob in zip(files, blobs, strict=True))

    def _outline(self, commit: str) -> Outline:
        def compute() -> Outline:
            patch = self.patch(commit)
            files = [diffs.Change(file.path, file.old, file.new) for file in patch.files]
            new = (line for file in patch.files[:1] for edit in file.edits for line in edit.added)
            added = [line.decode("latin-1") for line in longest_of(squeezed(b"\n".join(new)))]
            return Outline(files, added, patch.is_sample)

        return self._cache.get(_OUTLINES, self.key(commit), compute)

    def _changes(self, commit: str) -> list[diffs.Change]:
        parents = self._history.parents[commit]
        return (
            diffs.changes(self._store, self.tree(parents[0]), self.tree(commit)) if parents else []
        )

    def _blob(self, tree: str, path: str) -> str | None:
        entry = self._store.lookup(tree, path)
        return entry.oid if entry and entry.is_file else None


def _moved_alike(path: str, old: str, new: str) -> str | None:
    """Where `path` would be if the folder that took `old` to `new` had taken it too."""
    before, after = old.split("/"), new.split("/")
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    parts = path.split("/")
    return "/".join(after + parts[len(before) :]) if parts[: len(before)] == before else None
