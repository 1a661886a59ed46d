"""The edits of a change that say what the software does."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from kbgen.evidence.blob_text import BlobText
from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store, TooLargeError
from kbgen.tracking.edits import CodeEdit, EditState
from kbgen.tracking.path_roles import role_of, suffix_of
from kbgen.tracking.plain_code import PlainCode, words_of

log = logging.getLogger(__name__)

MOST_FILES = 300
"""A commit that edits more files is a sweep, such as a reformatting. Only this many are read."""

_IMPORT = re.compile(rb"\s*(?:import\s|from\s+\S+\s+import\s|#\s*include\b|use\s+\S+::|\w+,$|\)$)")
"""The last two forms are the rest of an import that is wrapped over several lines."""
_FROM_IMPORT = re.compile(rb"\s*from\s+(\S+)\s+import\s(.*)")
_VERSION = re.compile(rb"\W*version\W+v?\d+(?:\.\d+)++\S*$", re.I)
_OF_ANOTHER_PROJECT = re.compile(rb"depend|parent|plugin|requir", re.I)
_QUOTES_ALIKE = bytes.maketrans(b"'", b'"')


class FilePatch:
    """What a change does to one file."""

    def __init__(self, store: Store, change: diffs.Change, with_comments: bool) -> None:
        self.path, self.old, self.new = change
        self._store, self._with_comments = store, with_comments
        self.old_code, self.new_code = self.code(self.old), self.code(self.new)
        self.edits = self._find_edits()

    def code(self, blob: str | None) -> PlainCode:
        """A version of the file. None stands for no file."""
        is_python = suffix_of(self.path) in (".py", ".pyi", ".pyx")
        return _plain_code(_text(self._store, blob), is_python, self._with_comments)

    def state(self, edit: CodeEdit, blob: str | None) -> EditState:
        if not edit.is_helper:
            return self._state(edit, blob)
        if self.code(blob).counts.keys().isdisjoint(edit.fresh):
            return "not-found"
        state = self._state(edit, blob)
        if state in ("unmade", "missing"):
            return "not-found"
        return state

    def _state(self, edit: CodeEdit, blob: str | None) -> EditState:
        if blob == self.new:
            return "made"
        if blob == self.old:
            return "unmade"
        if blob is None:
            return "not-found"
        if not edit.added and not edit.removed:
            return "rewritten"
        return edit.state_in(self.code(blob))

    def _find_edits(self) -> list[CodeEdit]:
        old, new = self.old_code, self.new_code
        old_text, new_text = _text(self._store, self.old), _text(self._store, self.new)
        if not old_text.data and not new_text.data:
            # A binary file has no lines, so its one edit is known only by the file's id.
            return [CodeEdit(old, new, slice(1, 1), slice(1, 1))]
        hunks = [[1, len(old_text.lines), 1, len(new_text.lines)]]
        if old_text.data and new_text.data:
            hunks = diffs.hunks(self._store, old_text.oid, new_text.oid)
        edits = []
        for old_first, old_count, new_first, new_count in hunks:
            old_part = old.slice_of(old_first, old_count)
            new_part = new.slice_of(new_first, new_count)
            if old.lines[old_part] != new.lines[new_part]:
                edits.append(CodeEdit(old, new, old_part, new_part))
        return edits


class Patch:
    """The edits between two trees that count: those to code, less any that only serve the others.

    If there are none, its comments count; failing those, its tests and documentation; and last its
    changelog.
    """

    def __init__(self, store: Store, changes: Sequence[diffs.Change]) -> None:
        self.files: list[FilePatch] = []
        """The most edited first."""
        self.unread: list[str] = []
        """The paths of the files that count, but are past the limit."""
        changes = [change for change in changes if change.old != change.new]
        for role in sorted({role_of(change.path) for change in changes}):
            chosen = [change for change in changes if role_of(change.path) == role]
            self.unread += [change.path for change in chosen[MOST_FILES:]]
            chosen = chosen[:MOST_FILES]
            store.require(blob for change in chosen for blob in (change.old, change.new) if blob)
            for with_comments in (False, True):
                files = [FilePatch(store, change, with_comments) for change in chosen]
                _drop_incidental_edits(files)
                self.files = sorted((file for file in files if file.edits), key=_size, reverse=True)
                if self.files:
                    return


def _drop_incidental_edits(files: list[FilePatch]) -> None:
    """Leave out the edits that change nothing, unless there are no others, and mark the helpers."""
    added_words: Counter[bytes] = Counter()
    removed_words: Counter[bytes] = Counter()
    added_lines: set[bytes] = set()
    for file in files:
        for edit in file.edits:
            added_words.update(words_of(edit.added))
            removed_words.update(words_of(edit.removed))
            added_lines |= edit.added_plain
    shared_added = {word for word, edits in added_words.items() if edits > 1}
    shared_removed = {word for word, edits in removed_words.items() if edits > 1}

    def why_incidental(file: FilePatch, edit: CodeEdit) -> str | None:
        if _is_only_layout(edit):
            return "it changes only layout"
        if _is_own_version(file, edit):
            return "it sets the project's own version"
        if _is_import_for_others(file, edit, shared_added, shared_removed):
            return "it imports what other edits use"
        if not edit.added and edit.gone and edit.gone <= added_lines:
            return "its lines moved to another file"
        return None

    kept: list[list[CodeEdit]] = []
    for file in files:
        kept.append([])
        for edit in file.edits:
            if why := why_incidental(file, edit):
                log.debug("an edit to %s doesn't count: %s", file.path, why)
            else:
                kept[-1].append(edit)
    if any(kept):
        for file, edits in zip(files, kept, strict=True):
            file.edits = edits
    helpers = [e for file in files for e in file.edits if _is_helper(file, e, shared_added)]
    if len(helpers) < sum(len(file.edits) for file in files):
        for edit in helpers:
            edit.is_helper = True


def _is_only_layout(edit: CodeEdit) -> bool:
    """Indentation alone is not layout: it may move a line into another block."""
    if list(map(bytes.lstrip, edit.removed)) == list(map(bytes.lstrip, edit.added)):
        return False
    before = b"".join(edit.removed).translate(_QUOTES_ALIKE, b" \t")
    after = b"".join(edit.added).translate(_QUOTES_ALIKE, b" \t")
    return before == after


def _is_own_version(file: FilePatch, edit: CodeEdit) -> bool:
    """A file gives its project's version first, before it speaks of any dependency."""
    if len(edit.added) != 1 or len(edit.removed) != 1 or not _VERSION.match(edit.removed[0]):
        return False
    for line in file.new_code.lines:
        if _VERSION.match(line):
            return line == edit.added[0]
        if _OF_ANOTHER_PROJECT.search(line):
            break
    return False


def _is_import_for_others(
    file: FilePatch, edit: CodeEdit, shared_added: set[bytes], shared_removed: set[bytes]
) -> bool:
    """Whether it only imports names that other edits begin to use, or drops those they stop using.

    Taking the same name from another module, as `defusedxml` for `xml`, may be the whole fix.
    """
    lines = edit.added + edit.removed
    if not lines or not all(map(_IMPORT.match, lines)):
        return False
    before, after = _modules_by_name(edit.removed), _modules_by_name(edit.added)
    if any(before[name] != after[name] for name in before.keys() & after.keys()):
        return False
    are_added_for_others = _are_for_others(edit.added, file.old_code, shared_added)
    return are_added_for_others and _are_for_others(edit.removed, file.new_code, shared_removed)


def _are_for_others(imports: list[bytes], other_side: PlainCode, shared: set[bytes]) -> bool:
    """Whether each line was only moved, or has a name that another edit has too."""
    for line in imports:
        names = words_of([line]) - other_side.words - {b"from", b"import"}
        if names and not names & shared:
            return False
    return True


def _modules_by_name(imports: list[bytes]) -> dict[bytes, bytes]:
    modules = {}
    module = b""
    for line in imports:
        if match := _FROM_IMPORT.match(line):
            module, line = match.groups()
        elif not line[:1].isspace():
            module = b""
        if module:
            modules.update(dict.fromkeys(words_of([line]), module))
    return modules


def _is_helper(file: FilePatch, edit: CodeEdit, shared_added: set[bytes]) -> bool:
    """Whether it only adds helpers. A method that no edit calls may override one, so it counts."""
    if not edit.defines or not file.old_code.words.isdisjoint(edit.defines):
        return False
    text = b"\n".join(edit.added)
    unshared = [name for name in edit.defines if name not in shared_added]
    return len(unshared) < len(edit.defines) and all(text.count(name) > 1 for name in unshared)


def _size(file: FilePatch) -> int:
    return sum(1 + len(edit.fresh) for edit in file.edits if not edit.is_helper)


_NO_TEXT = BlobText("", b"")


def _text(store: Store, blob: str | None) -> BlobText:
    """No file, and one that is not text, count as empty."""
    if not blob:
        return _NO_TEXT
    try:
        text = store.text(blob)
    except TooLargeError:
        return _NO_TEXT
    if text.not_text:
        return _NO_TEXT
    return text


_plain_code = lru_cache(128)(PlainCode)
