"""The edits that make up a change, and how far another version of a file shows them."""

import bisect
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import filterfalse
from typing import NamedTuple

from kbgen.evidence.blob_text import BlobText, needle_of
from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store, TooLargeError
from kbgen.tracking.line_search import TELLING
from kbgen.tracking.path_roles import role_of

_FILES = 40
_CONTEXT = 12
_SHORTEST = 6
_RELEASE_EDIT = 3
"""A release commit may repeat its number in an edit of this many lines, such as Maven's <scm>."""
_EDGE = b"\0"
_WORD = re.compile(rb"[0-9A-Za-z\x80-\xff]")
_STYLE = b" \t\r\"'`,;"
_COMMENT = re.compile(rb"\s*(?:(?:#|\*|--)(?:\s|$)|//|/\*.*(?<!;)$|\*/$)")
_IMPORT = re.compile(rb"import|from\S+import|#include")
_NUMBER = re.compile(rb"(?<!\d)\d+(?:\.\d+)+")
_VERSION = re.compile(rb"\W*version\W+v?(\d+(?:\.\d+)++)\S*$", re.I)
_ROUTINE = re.compile(
    rb"\s*(?:import\s|from\s+\S+\s+import\s|#\s*include\b|use\s+\S+::)|" + _VERSION.pattern,
    re.I,
)


class Showing(NamedTuple):
    """How far some files show a change. Those of several files add up."""

    edits: int = 0
    made: int = 0
    """The edits that stand there as the change left them."""
    unmade: int = 0
    """The edits whose place stands there as the change found it."""
    lines: int = 0
    """The lines that the change brought to its files."""
    found: int = 0
    removed: int = 0
    """The longer lines that the change took out of its files."""
    back: int = 0

    @classmethod
    def total(cls, parts: Iterable["Showing"]) -> "Showing":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def is_whole(self) -> bool:
        return 0 < self.made == self.edits

    @property
    def is_partial(self) -> bool:
        """Enough of it is there that it can't be called absent."""
        return 0 < self.edits <= 2 * self.made or 0 < self.lines <= 3 * self.found

    @property
    def is_unmade(self) -> bool:
        return 0 < self.unmade == self.edits and not self.is_partial

    @property
    def is_undone(self) -> bool:
        """Looser than `is_unmade`: the old code may have been put back among other lines."""
        return self.is_unmade or (2 * self.back > self.removed and not self.is_partial)

    def exceeds(self, other: "Showing") -> bool:
        return self.made > other.made or self.found > other.found


class _Code:
    """A file's lines without the blank ones, and without comments unless they are asked for."""

    def __init__(self, text: BlobText, comments: bool) -> None:
        self.text = text
        self._comments = comments

    @cached_property
    def numbers(self) -> list[int]:
        """Where each of `lines` stands in the file."""
        kept = set(self.lines[1:-1])
        numbered = enumerate(map(bytes.rstrip, self.text.lines), 1)
        return [0, *(n for n, line in numbered if line in kept), len(self.text.lines) + 2]

    @cached_property
    def lines(self) -> list[bytes]:
        lines = filter(None, map(bytes.rstrip, self.text.lines))
        return [_EDGE, *(lines if self._comments else filterfalse(_COMMENT.match, lines)), _EDGE]

    @cached_property
    def body(self) -> bytes:
        return needle_of(self.lines)

    def span(self, first: int, count: int) -> tuple[int, int]:
        """A hunk's side, as a slice of `lines`."""
        return bisect.bisect_left(self.numbers, first), bisect.bisect_left(
            self.numbers, first + count
        )

    def sign(self, span: tuple[int, int], other: "_Code", up: int, down: int) -> bytes | None:
        """The lines of `span` with enough neighbours to stand once here, and nowhere in `other`."""
        start, stop = span
        for _ in range(_CONTEXT):
            start, stop = max(start - up, 0), min(stop + down, len(self.lines))
            ends = [self.lines[start]] * up + [self.lines[stop - 1]] * down
            if all(line == _EDGE or _WORD.search(line) for line in ends):
                needle = needle_of(self.lines[start:stop])
                if needle not in other.body and self.body.count(needle) == 1:
                    return needle
        return None


class _Edit(NamedTuple):
    before: bytes | None
    after: list[bytes]
    """Any of these shows that the edit was made."""
    added: set[bytes]
    """The lines that are new to the file, as they are indented."""
    is_routine: bool
    """Only imports or a version number, or a tiny edit that repeats the file's version."""


class FilePatch:
    """What a change does to one file."""

    def __init__(self, store: Store, change: diffs.Change, comments: bool) -> None:
        self.path, self.old, self.new = change
        self._store, self._comments = store, comments
        old, new = (_Code(_text(store, blob), comments) for blob in (self.old, self.new))
        hunks = [[1, len(old.text.lines), 1, len(new.text.lines)]]
        if old.text.data and new.text.data:
            hunks = diffs.hunks(store, old.text.oid, new.text.oid)
        self.edits = list(_edits(old, new, hunks))
        self._old_lines = plain_lines(old.text)
        self._new_lines = plain_lines(new.text)
        self._old_code = {line.translate(None, _STYLE) for line in old.lines}
        self._added: set[bytes] = set()
        self.showing = lru_cache(None)(self._showing)

    def keep(self, edits: list[_Edit]) -> None:
        self.edits = edits
        added = (line.translate(None, _STYLE) for edit in edits for line in edit.added)
        self._added = {line for line in added if len(line) >= _SHORTEST} - self._old_lines

    @property
    def weight(self) -> int:
        return len(self._added) + len(self.edits)

    @property
    def removed(self) -> set[bytes]:
        gone = {line for line in self._old_lines - self._new_lines if len(line) >= _SHORTEST}
        return gone if self._comments else {line for line in gone if line in self._old_code}

    @property
    def added(self) -> set[bytes]:
        return self._added

    @cached_property
    def _gone(self) -> set[bytes]:
        return {line for line in self.removed if len(line) >= TELLING and not _IMPORT.match(line)}

    def _showing(self, blob: str | None) -> Showing:
        """How far a version of the file shows the change. None stands for no file."""
        count, lines, gone = len(self.edits), len(self._added), len(self._gone)
        if blob == self.new:
            return Showing(count, count, 0, lines, lines, gone, 0)
        if blob == self.old:
            return Showing(count, 0, count, lines, 0, gone, gone)
        if blob is None:
            return Showing(count, 0, 0, lines, 0, gone, 0)
        body, present, plain = _digest(_text(self._store, blob), self._comments)
        made = unmade = 0
        is_mostly_there = _mostly(set().union(*(edit.added for edit in self.edits)), present)
        for edit in self.edits:
            before = bool(edit.before and edit.before in body)
            # Enough new lines vouch for each other, where a branch has other neighbours for them.
            after = _mostly(edit.added, present) or any(needle in body for needle in edit.after)
            after = after or (is_mostly_there and set() < edit.added <= present)
            made += after and not before
            unmade += before and not after
        found, back = len(self._added & plain), len(self._gone & plain)
        return Showing(count, made, unmade, lines, found, gone, back)


class Patch:
    """The edits between two trees that say most about what the software does.

    Those are its edits to code. Only if it has none do imports, comments, tests and documentation
    count, and only after those its changelog.
    """

    def __init__(self, store: Store, changes: Sequence[diffs.Change]) -> None:
        self.files: list[FilePatch] = []
        """The most edited first."""
        self.is_sample = False
        """It changes more files than were read."""
        changes = [change for change in changes if change.old != change.new]
        for role in sorted({role_of(change.path) for change in changes}):
            chosen = [change for change in changes if role_of(change.path) == role]
            self.is_sample, chosen = len(chosen) > _FILES, chosen[:_FILES]
            store.require(blob for change in chosen for blob in change[1:] if blob)
            for everything in (False, True):
                files = [FilePatch(store, change, comments=everything) for change in chosen]
                for file in files:
                    file.keep([edit for edit in file.edits if everything or not edit.is_routine])
                self.files = sorted((f for f in files if f.edits), key=lambda file: -file.weight)
                if self.files:
                    return


def plain_lines(text: BlobText) -> set[bytes]:
    """Its lines, less what formatters change: white space, quotes, commas and semicolons."""
    return set(text.data.translate(None, _STYLE).split(b"\n"))


def edit_marks(store: Store, old: str | None, new: str | None) -> frozenset[int]:
    """A number for each line added or removed. Two edits that share none have nothing in common."""
    lines = {line.translate(None, _STYLE) for line in diffs.edited_lines(store, old, new)}
    return frozenset(map(zlib.crc32, {line for line in lines if len(line) > _SHORTEST} or lines))


def line_changes(store: Store, changes: Sequence[diffs.Change]) -> tuple[set[bytes], set[bytes]]:
    """The `plain_lines` that some file gained, and those that some file lost."""
    store.require(blob for change in changes for blob in change[1:] if blob)
    gained: set[bytes] = set()
    lost: set[bytes] = set()
    for change in changes:
        old, new = (plain_lines(_text(store, blob)) for blob in change[1:])
        gained |= new - old
        lost |= old - new
    return gained, lost


def _edits(old: _Code, new: _Code, hunks: list[list[int]]) -> Iterator[_Edit]:
    known = set(old.lines)
    bumped = {found[1] for line in known ^ set(new.lines) if (found := _VERSION.match(line))}
    for hunk in hunks:
        here, there = old.span(*hunk[:2]), new.span(*hunk[2:])
        removed, added = old.lines[slice(*here)], new.lines[slice(*there)]
        if removed == added:
            continue
        # A deletion shows only in its neighbours, which then stand together.
        sides = [(1, 0), (0, 1)] if any(map(_WORD.search, added)) else [(1, 1)]
        after = [sign for side in sides if (sign := new.sign(there, old, *side))]
        fresh = {line for line in added if line not in known and _WORD.search(line)}
        both = [*removed, *added]
        repeats = len(both) <= _RELEASE_EDIT and bumped & {*_NUMBER.findall(b" ".join(both))}
        routine = bool(repeats) or all(map(_ROUTINE.match, both))
        yield _Edit(old.sign(here, new, 1, 1), after, fresh, routine)


def _mostly(lines: set[bytes], present: set[bytes]) -> bool:
    return len(lines) > 2 and 5 * len(lines & present) >= 4 * len(lines)


def _text(store: Store, blob: str | None) -> BlobText:
    """No file, and one that is not text, count as empty."""
    try:
        text = store.text(blob) if blob else None
    except TooLargeError:
        text = None
    return text if text and not text.not_text else BlobText("", b"")


@lru_cache(256)
def _digest(text: BlobText, comments: bool) -> tuple[bytes, set[bytes], set[bytes]]:
    code = _Code(text, comments)
    return code.body, set(code.lines), plain_lines(text)
