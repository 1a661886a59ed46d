"""What a changelog's entries say of a name: that it was added, removed, or only something."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from kbgen.cache import Namespace
from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.outline import clauses_of
from kbgen.checks.prose.tied_names import TiedName
from kbgen.checks.prose.wording import KIND, NAME, cue_after, cue_before
from kbgen.records.sentences import split_sentences
from kbgen.releases.changelog_presence import is_same_release
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.changelogs import ChangelogFile, changelogs_in, default_tip

NoteKind = Literal["adds", "removes", "may-remove", "mentions"]

_HINTS_AT_REMOVAL = regex(
    r"\b(?:remov|drop|delet|retir|replac|renam|revert|no longer|gone|instead|moved)", re.I
)
_ONLY_WARNS = regex(r"\bwill be (?:removed|dropped)|\bfuture (?:release|version)", re.I)
_STARTS_THE_ENTRY = regex(r"(?:[\w/@ -]{1,30}: )?")
_IS_NEW = regex(rf"(?:[\w/@ -]{{1,30}}: )?new (?:[\w-]+ ){{0,2}}{NAME}(?: {KIND}\b|[.:,]|$)")
_ADDED_TO_SOMETHING = regex(rf"(?: [\w-]+){{0,2}}? (?:to|for|in|on) (?:the )?{NAME}")
_ROLE = regex(r":[\w:]+:(?=`)")
_MOST_ENTRIES = 200
"""A name that more entries mention is too common for any of them to be its arrival."""


class Note(NamedTuple):
    version: str
    kind: NoteKind

    @property
    def may_remove(self) -> bool:
        return self.kind in ("removes", "may-remove")


class NotesAround(NamedTuple):
    """The notes on a name, parted at one version. Each list has the lowest version first."""

    before: Sequence[Note] = ()
    own: Sequence[Note] = ()
    after: Sequence[Note] = ()
    has_section: bool = False
    """The changelog has a section for that version."""


_NOTES = Namespace("changelog-notes", list[Note])


def notes_around(index: SourceIndex, name: TiedName, version: str) -> NotesAround:
    """From the default branch's changelog. Raises UnavailableError."""
    upstream, releases = index.upstream, index.releases
    tip = default_tip(upstream) if upstream.has_history else None
    # Where tags have several series, versions have no order.
    if not tip or not releases.order_of(version):
        return NotesAround()
    changelog = next(changelogs_in(index.store, tip.tree, index.source.changelog.path), None)
    if not changelog:
        return NotesAround()
    pattern = name.pattern()
    key = (tip.tree, changelog.path, pattern.pattern)
    notes = index.cache.get(_NOTES, key, lambda: _notes_on(pattern, changelog))

    # A stable release also brings what its previews brought.
    its_preview = re.compile(rf"{re.escape(version.lstrip('vV'))}[-.]?[a-z]", re.I)
    before, own, after = [], [], []
    # Within one version, the entry that adds a name sorts before those that mention it.
    ordered = [
        (order, note.kind, note) for note in notes if (order := releases.order_of(note.version))
    ]
    for _, _, note in sorted(ordered):
        if is_same_release(releases, note.version, version) or its_preview.match(note.version):
            own.append(note)
        elif is_higher(releases, note.version, version):
            after.append(note)
        else:
            before.append(note)
    return NotesAround(before, own, after, bool(changelog.sections_for(version)))


def is_higher(releases: ReleaseList, version: str, other: str) -> bool:
    order, other_order = releases.order_of(version), releases.order_of(other)
    return bool(order and other_order and order > other_order)


def _notes_on(pattern: re.Pattern[str], changelog: ChangelogFile) -> list[Note]:
    """One for each entry of a released version in which `pattern` is found."""
    entries = list(changelog.entries(changelog.sections, pattern))
    notes = []
    for section, entry in entries:
        if section.version and section.released:
            kind = kind_of(entry.text, pattern) if len(entries) <= _MOST_ENTRIES else "may-remove"
            notes.append(Note(section.version, kind))
    return notes


def kind_of(entry: str, pattern: re.Pattern[str]) -> NoteKind:
    """What one entry says of the name that `pattern` finds."""
    said = set(_effects(entry, pattern))
    if _ONLY_WARNS.search(entry):
        return "mentions"
    if said == {"adds"}:
        return "adds"
    if said == {"removes"}:
        return "removes"
    return "may-remove" if _HINTS_AT_REMOVAL.search(entry) else "mentions"


def _effects(entry: str, pattern: re.Pattern[str]) -> Iterator[str]:
    for sentence in split_sentences(_ROLE.sub("", entry.strip()), 1):
        for clause in clauses_of(sentence):
            for offset, spans in clause.names():
                if not any(_is_the_name(span.text, pattern) for span in spans):
                    continue
                if effect := _effect_at(clause.text, offset):
                    yield effect


def _is_the_name(span: str, pattern: re.Pattern[str]) -> bool:
    """`flue logs --since` is about the flag, and `Client.send` is not about `Client`."""
    found = pattern.search(f"`{span}`")
    return bool(found and re.fullmatch(r"(?:\(.*\)| [<\[].*)?`", f"`{span}`"[found.end() :]))


def _effect_at(text: str, name: int) -> str | None:
    # "Added `--json` to `logs`" leaves open that other commands had it before.
    if _ADDED_TO_SOMETHING.match(text, name + 1):
        return None
    if _IS_NEW.match(text) and text.index(NAME) == name:
        return "adds"
    cue = cue_after(text, name)
    if not cue:
        cue = cue_before(text, name)
        if cue and not _STARTS_THE_ENTRY.fullmatch(text, 0, cue.start):
            return None
    return cue.effect if cue and cue.effect in ("adds", "removes") else None
