"""What one commit does to the change that another made. Only their edits decide that."""

import logging
from collections import Counter
from posixpath import basename
from typing import Literal, NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git.diffs import Change
from kbgen.evidence.git.store import Store
from kbgen.releases.commit_content import CommitContent, Span
from kbgen.releases.commit_entries import EntryEdit, entry_edits
from kbgen.tracking.edit_values import sets_other_values
from kbgen.tracking.edits import CodeEdit, EditState
from kbgen.tracking.facts import Facts
from kbgen.tracking.patch import FilePatch
from kbgen.tracking.path_roles import role_of, suffix_of
from kbgen.tracking.plain_code import PlainCode

log = logging.getLogger(__name__)

Effect = Literal[
    "made",  # With it, every edit of the change is there.
    "adapted",  # It edits the same places, skipping none, but not all in the same words.
    "altered",  # It would be one of those, but that it sets other numbers or strings.
    "undone",  # It puts the old code back, and leaves none of the new.
    "partly",  # It makes or undoes some of the change.
    "none",
]
_Step = Literal[
    "made",  # The edit is there now, and was not before.
    "adapted",  # Its place was edited in other words.
    "undone",  # The old code is back.
    "erased",  # The new code has gone, but the old is not back.
    "kept",  # The edit was there already.
    "skipped",  # The code that needs the edit is left as it was.
    "absent",  # There is no such code.
]

_OTHER_FILES = 100
"""How many of a commit's other files are read for code that has moved. Few picks edit more."""
_OLD_CODE: tuple[EditState, ...] = ("unmade", "missing")
_EFFECTS = Namespace("effects", dict[str, Effect])


class _EditEffect(NamedTuple):
    step: _Step
    is_same_edit: bool = False
    """It replaced the very code that the edit replaced, or only added the same lines."""
    lines_added: int = 0
    """How many lines the other commit adds to that file."""
    path: str = ""
    has_other_values: bool = False


class Effects:
    def __init__(self, store: Store, cache: Cache, content: CommitContent) -> None:
        self._store, self._content = store, content
        self._known = Facts(cache, _EFFECTS)

    def effect(self, change: Span, other: Span) -> Effect:
        """What `other` does to `change`. Raises UnavailableError."""
        if not other.base:
            return "none"
        name = f"{other.base} {other.tip}"
        return self._known.one(change, name, lambda: self._find(change, other))

    def _find(self, change: Span, other: Span) -> Effect:
        patch = self._content.patch(change)
        if not patch.files:
            return self._by_paths(change, other)
        changed = {each.path: each for each in self._content.changes(other)}
        for file in patch.files:
            changed.pop(file.path, None)
        own = [self._own_file(file, other) for file in patch.files]
        self._require(own)
        entries = entry_edits(self._content, change)
        effects = self._on_submodules(entries, other)
        has_the_helpers = True
        has_other_values = False
        for file, versions in zip(patch.files, own, strict=True):
            for edit, on_edit in self._on_file(file, versions, changed).items():
                has_other_values |= on_edit.has_other_values
                if edit.is_helper:
                    has_the_helpers &= on_edit.step in ("made", "kept")
                else:
                    effects.append(on_edit)
        edits = [edit for file in patch.files for edit in file.edits if not edit.is_helper]
        effect = _weigh(effects, sum(len(edit.fresh) for edit in edits))
        if effect in ("made", "adapted") and has_other_values:
            effect = "altered"
        if effect == "undone" and not all(self._is_undone(each, other) for each in entries):
            effect = "partly"
        if effect == "made" and (patch.unread or not has_the_helpers):
            # Not all of it was seen, so it takes a message or an equal patch as well.
            effect = "adapted"
        steps = dict(Counter(each.step for each in effects))
        log.debug("effect of %.10s on %.10s: %s %s", other.tip, change.tip, effect, steps)
        return effect

    def _by_paths(self, change: Span, other: Span) -> Effect:
        """For a change to only modes, links or submodules, which have no lines to compare."""
        assert other.base
        paths = [each.path for each in self._content.changes(change)]
        if not change.base or not paths:
            return "none"

        def entries(commit: str) -> list[object]:
            return [self._content.entry(commit, path) for path in paths]

        if entries(other.base) == entries(other.tip):
            return "none"
        if entries(other.tip) == entries(change.tip):
            return "made"
        if entries(other.tip) == entries(change.base):
            return "undone"
        return "partly"

    def _own_file(self, file: FilePatch, other: Span) -> Change:
        assert other.base
        blob = self._content.blob
        return Change(file.path, blob(other.base, file.path), blob(other.tip, file.path))

    def _on_file(
        self, file: FilePatch, own: Change, changed: dict[str, Change]
    ) -> dict[CodeEdit, _EditEffect]:
        """An edit is looked for in other files only if its own has no place for it."""
        effects = {edit: _on_edit(file, edit, own) for edit in file.edits}
        homeless = []
        for edit, effect in effects.items():
            if effect.step in ("absent", "erased") or not (own.old or own.new):
                homeless.append(edit)
        if homeless:
            others = _likely_files(file.path, changed)
            self._require(others)
            for other in others:
                for edit in list(homeless):
                    if effect_there := _on_moved_edit(file, edit, other, effects[edit]):
                        effects[edit] = effect_there
                        homeless.remove(edit)
        return effects

    def _on_submodules(self, entries: list[EntryEdit], other: Span) -> list[_EditEffect]:
        """A submodule has no lines, but a pick that leaves it as it was has skipped an edit."""
        assert other.base
        skipped = []
        for edit in entries:
            before = self._content.entry(other.base, edit.path)
            after = self._content.entry(other.tip, edit.path)
            if after and not after.is_file and before == after != edit.new:
                skipped.append(_EditEffect("skipped"))
        return skipped

    def _is_undone(self, edit: EntryEdit, other: Span) -> bool:
        return edit.is_undone_by(self._content.entry(other.tip, edit.path))

    def _require(self, changes: list[Change]) -> None:
        self._store.require(blob for each in changes for blob in (each.old, each.new) if blob)


def _likely_files(path: str, changed: dict[str, Change]) -> list[Change]:
    """The changed files to which code of `path` may have moved, those of the same name first."""
    alike = []
    for change in changed.values():
        is_same_kind = suffix_of(change.path) == suffix_of(path)
        if is_same_kind and role_of(change.path) <= role_of(path):
            alike.append(change)
    alike.sort(key=lambda change: basename(change.path) != basename(path))
    return alike[:_OTHER_FILES]


def _on_moved_edit(
    file: FilePatch, edit: CodeEdit, other: Change, at_home: _EditEffect
) -> _EditEffect | None:
    """None if the other file is not where the edit's code is."""
    if not other.new or not file.new:
        return None
    if not other.old and file.old and at_home.step != "erased":
        # A new file changes nothing that was there, though it may hold a copy.
        return None
    if basename(other.path) != basename(file.path):
        old, new = file.code(other.old), file.code(other.new)
        lines = edit.added_plain | edit.removed_plain
        is_edited_there = lines & new.gained_since(old) or lines & old.gained_since(new)
        if not is_edited_there and not edit.place_in(new):
            return None
    effect = _on_edit(file, edit, other)
    if effect.step == "absent":
        return None
    if at_home.step != "erased":
        return effect
    # The new code left one file, so what came to the other tells whether it was kept.
    if effect.step in ("undone", "skipped"):
        return _EditEffect("undone")
    return _EditEffect("kept")


def _on_edit(file: FilePatch, edit: CodeEdit, change: Change) -> _EditEffect:
    old, new = file.code(change.old), file.code(change.new)
    lines_added = len(new.gained_since(old))
    before = file.state(edit, change.old)
    is_same_edit = before == "unmade" or not edit.removed
    step = _step(file, edit, change, before)
    has_other_values = False
    if step in ("made", "adapted", "erased"):
        has_other_values = sets_other_values(edit, file.new_code, old, new)
    return _EditEffect(step, is_same_edit, lines_added, change.path, has_other_values)


def _step(file: FilePatch, edit: CodeEdit, change: Change, before: EditState) -> _Step:
    after = file.state(edit, change.new)
    old, new = file.code(change.old), file.code(change.new)
    if after == "made":
        if before == "made":
            return "kept"
        return "made"
    if after in _OLD_CODE:
        if before in _OLD_CODE or before == "doubtful":
            return "skipped"
        return "undone"
    may_have_moved = not edit.removed and after == "not-found"
    if _is_opposite(edit, old, new) and not may_have_moved:
        return "undone"
    if before == "made":
        return "erased"
    old_place, place = edit.place_in(old), edit.place_in(new)
    if place and old_place and place.lines == old_place.lines:
        if edit.is_needed_in(place):
            return "skipped"
        return "absent"
    if change.new and (before in _OLD_CODE or place or _has_its_lines(edit, old, new, after)):
        return "adapted"
    return "absent"


def _is_opposite(edit: CodeEdit, old: PlainCode, new: PlainCode) -> bool:
    """Whether a file loses all the lines that the edit adds, and gains all that it removes."""
    only_added = edit.added_plain - edit.removed_plain
    only_removed = edit.removed_plain - edit.added_plain
    if not only_added and not only_removed:
        return False
    return only_added <= old.gained_since(new) and only_removed <= new.gained_since(old)


def _has_its_lines(edit: CodeEdit, old: PlainCode, new: PlainCode, after: EditState) -> bool:
    """Whether a file gains or loses the same lines as by the edit, among other neighbours."""
    if edit.gone & old.gained_since(new):
        return True
    gained = edit.added_plain & new.gained_since(old)
    return bool(gained) and (gained == edit.added_plain or after != "not-found")


def _weigh(effects: list[_EditEffect], fresh_lines: int) -> Effect:
    steps = Counter(each.step for each in effects)
    half = len(effects) / 2
    if steps["undone"]:
        is_any_left = steps["made"] or steps["kept"]
        if not is_any_left and steps["undone"] + steps["skipped"] >= half:
            return "undone"
        return "partly"
    if steps["erased"] >= half:
        return "partly"
    if not steps["made"] and not steps["adapted"]:
        return "none"
    if steps["made"] + steps["kept"] == len(effects):
        if any(each.step == "made" and each.is_same_edit for each in effects):
            return "made"
        return "adapted"
    if steps["skipped"] or steps["absent"] > half:
        return "partly"
    # One line in the place of a dozen is a stub or a note, and not the same change.
    lines_added = {each.path: each.lines_added for each in effects}
    if not steps["kept"] and sum(lines_added.values()) < fresh_lines / 2:
        return "partly"
    return "adapted"
