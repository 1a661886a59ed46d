"""The edits of commits, read once for all the questions about them."""

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git import diffs
from kbgen.evidence.git.graph import CommitGraph
from kbgen.evidence.git.store import Store, TreeEntry
from kbgen.tracking.edits import CodeEdit
from kbgen.tracking.facts import Facts
from kbgen.tracking.line_search import TELLING, squeezed
from kbgen.tracking.patch import Patch
from kbgen.tracking.plain_code import words_of

_NEIGHBOURS = 2
"""The lines on each side by which an edit is searched for. More would leave its function."""
_SEARCHED_LINES = 3
"""How many of the lines that an edit adds, and of those that it removes, are searched for."""


class Span(NamedTuple):
    """The change from one commit to a later one: usually from a commit's parent to the commit."""

    base: str | None
    """None for a first commit, and for one whose parent a shallow clone hides."""
    tip: str


class EditOutline(NamedTuple):
    """Lines are `squeezed`, and read as Latin-1 so that the cache can keep them."""

    line: int
    neighbours: list[str]
    heading: list[str]
    """The first line of its function, which formatters and nearby edits usually leave alone."""
    lines: list[str]
    """The longest that it adds and removes."""
    adds_lines: bool
    """Whether it brings any line that the file didn't have."""
    is_helper: bool
    words: frozenset[int]
    """Those of the lines that it adds, or else of those that it removes, as `edited_words` has."""


class FileOutline(NamedTuple):
    path: str
    old: str | None
    new: str | None
    edits: list[EditOutline]


class PatchOutline(NamedTuple):
    """What is needed of a `Patch` to tell where to look, without reading its files again."""

    files: list[FileOutline]
    unread: list[str]


_OUTLINES = Namespace("outline", PatchOutline)
_EDITED_WORDS = Namespace("edited-words", dict[str, frozenset[int]])


class CommitContent:
    """Every method raises UnavailableError."""

    def __init__(self, store: Store, cache: Cache, history: CommitGraph) -> None:
        self._store, self._cache, self._history = store, cache, history
        self._edited_words = Facts(cache, _EDITED_WORDS)
        self.changes = lru_cache(256)(self._changes)
        self.patch = lru_cache(256)(self._patch)
        self.outline = lru_cache(None)(self._outline)

    def span(self, commit: str, earlier: Sequence[str] = ()) -> Span:
        """The change that a commit makes, together with the `earlier` ones, oldest first."""
        first = [*earlier, commit][0]
        return Span(next(iter(self._history.parents[first]), None), commit)

    def tree(self, commit: str) -> str:
        peeled = self._store.peel(commit)
        assert peeled
        return peeled.tree

    def entry(self, commit: str, path: str) -> TreeEntry | None:
        return self._store.lookup(self.tree(commit), path)

    def blob(self, commit: str, path: str) -> str | None:
        entry = self.entry(commit, path)
        if entry and entry.is_file:
            return entry.oid
        return None

    def edited_words(self, path: str, commits: Iterable[str]) -> dict[str, frozenset[int]]:
        """For each commit, a number for each word in the lines of `path` that it edits."""

        def find(commit: str) -> frozenset[int]:
            old = self.blob(self._history.parents[commit][0], path)
            return _numbered_words(diffs.edited_lines(self._store, old, self.blob(commit, path)))

        return self._edited_words.about((path,), commits, find)

    def _changes(self, span: Span) -> list[diffs.Change]:
        if not span.base:
            return []
        return diffs.changes(self._store, self.tree(span.base), self.tree(span.tip))

    def _patch(self, span: Span) -> Patch:
        return Patch(self._store, self.changes(span))

    def _outline(self, span: Span) -> PatchOutline:
        def compute() -> PatchOutline:
            patch = self.patch(span)
            files = []
            for file in patch.files:
                edits = [_outline_of(edit) for edit in file.edits]
                files.append(FileOutline(file.path, file.old, file.new, edits))
            return PatchOutline(files, patch.unread)

        return self._cache.get(_OUTLINES, span, compute)


def _outline_of(edit: CodeEdit) -> EditOutline:
    added = _searchable(edit.added)[:_SEARCHED_LINES]
    removed = _searchable(edit.removed)[:_SEARCHED_LINES]
    return EditOutline(
        line=edit.line,
        neighbours=_searchable(edit.neighbours(_NEIGHBOURS)),
        heading=_searchable(edit.heading()),
        lines=sorted({*added, *removed}),
        adds_lines=bool(edit.fresh),
        is_helper=edit.is_helper,
        words=_numbered_words(edit.added) or _numbered_words(edit.removed),
    )


def _searchable(lines: list[bytes]) -> list[str]:
    """Those that are long enough to search for, the longest first."""
    telling = {line for line in squeezed(b"\n".join(lines)) if len(line) >= TELLING}
    return [line.decode("latin-1") for line in sorted(telling, key=lambda x: (-len(x), x))]


def _numbered_words(lines: list[bytes]) -> frozenset[int]:
    return frozenset(map(zlib.crc32, words_of(lines)))
