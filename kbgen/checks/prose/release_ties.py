"""`name-not-in-release`: a sentence says that a release has, adds or removes a name, wrongly.

The code is asked first. The changelog is asked where the code can't tell: for a command, for a
release with no tag, and for a product whose repository holds only its changelog.
"""

import logging
from functools import cached_property
from typing import NamedTuple

from kbgen.checks.prose.changelog_notes import NoteKind, NotesAround, is_higher, notes_around
from kbgen.checks.prose.name_history import NameHistory, Usage
from kbgen.checks.prose.scope import Scope
from kbgen.checks.prose.spans import spellings
from kbgen.checks.prose.tied_names import TiedName
from kbgen.checks.prose.verbs import Effect
from kbgen.checks.prose.word_search import WordSearch
from kbgen.evidence.git.batching import gather
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex

_log = logging.getLogger(__name__)

_HINT = "correct the version or the name; if the sentence means something else, reword it"
_BEARS_OUT: dict[Effect, tuple[NoteKind, ...]] = {
    "adds": ("adds", "mentions", "may-remove"),
    "has": ("adds", "mentions", "may-remove"),
    "involves": ("adds", "mentions", "may-remove", "removes"),
    "removes": ("removes", "may-remove"),
    "lacks": ("removes", "may-remove"),
}
"""Where the version's own section has such an entry, upstream agrees with the sentence."""


class ReleaseTie(NamedTuple):
    name: TiedName
    effect: Effect
    version: str
    line: int


class _Answer(NamedTuple):
    is_decided: bool
    doubt: str | None = None


def wrong_release(
    record: Record, tie: ReleaseTie, scope: Scope, words: WordSearch
) -> Diagnostic | None:
    """Raises UnavailableError."""
    assert scope.index
    name = tie.name.written
    doubts = []
    for version in _versions_meant(scope.index, tie.version):
        doubt = _doubt(tie, version, scope, words)
        _log.debug(
            "%s: %s %s `%s`: %s", record.file, version, tie.effect, name, doubt or "no doubt"
        )
        if not doubt:
            return None
        doubts.append(doubt)
    return record.problem("name-not-in-release", tie.line, f"`{name}` {doubts[0]}", _HINT)


def _versions_meant(index: SourceIndex, version: str) -> list[str]:
    """`1.2` may mean any 1.2.x, and in a monorepo `1.2.0` may be any package's."""
    releases = index.releases
    meant = [releases[each].name for each in releases.named(version)]
    if version.count(".") == 1:
        line = version.lstrip("vV") + "."
        for release in releases.stable:
            if releases[release].version.startswith(line):
                meant.append(releases[release].name)
    return list(dict.fromkeys(meant)) or [version]


def _doubt(tie: ReleaseTie, version: str, scope: Scope, words: WordSearch) -> str | None:
    """What follows the name in the message, if the sentence is wrong of this version."""
    assert scope.index
    releases = scope.index.releases
    notes = notes_around(scope.index, tie.name, version)
    is_announced = any(note.kind in _BEARS_OUT[tie.effect] for note in notes.own)
    release = releases.index_of.get(version)
    if tie.name.name and tie.name.is_countable and release in releases.by_version:
        history = NameHistory(scope.index, words, spellings(tie.name.name, scope.own_names))
        code = _CodeCheck(tie.effect, releases.index_of[version], history, notes, scope)
        if is_announced:
            return code.announced_too_soon()
        if (answer := code.answer()).is_decided:
            return answer.doubt
    if is_announced:
        return None
    if release is None and not notes.has_section:
        return None
    return _by_changelog(tie.effect, version, notes)


def _by_changelog(effect: Effect, version: str, notes: NotesAround) -> str | None:
    so_far = [*notes.before, *notes.own]
    every = [*so_far, *notes.after]
    removals = [note for note in every if note.kind == "removes"]
    if not every:
        return None
    if effect == "removes" and removals:
        return f"is removed under {removals[-1].version} in the changelog, not under {version}"
    if effect == "lacks":
        was_there = so_far and not any(note.may_remove for note in so_far)
        if was_there and removals:
            return f"is removed only under {removals[0].version} in the changelog"
        return None
    if every[0].kind == "adds" and (effect == "adds" or not so_far):
        return f"is added under {every[0].version} in the changelog, not under {version}"
    is_gone_for_good = every[-1].kind == "removes" and not notes.after
    if is_gone_for_good and effect in ("has", "adds"):
        return f"is not in {version}; the changelog removes it under {every[-1].version}"
    return None


class _CodeCheck:
    """Whether one release's code does what a sentence says."""

    def __init__(
        self, effect: Effect, release: int, history: NameHistory, notes: NotesAround, scope: Scope
    ) -> None:
        assert scope.index
        self._effect = effect
        self._release = release
        self._history = history
        self._notes = notes
        self._scope = scope
        self._source = scope.index.name
        self._releases = scope.index.releases
        self._version = self._releases.label(release)

    @cached_property
    def _usage(self) -> Usage:
        return self._history.in_release(self._release)

    def announced_too_soon(self) -> str | None:
        """An entry may be filed under the release before its own.

        A name that comes to the code later than that may only be used there, as in an example.
        """
        if self._effect not in ("adds", "has") or self._notes.before:
            return None
        if self._usage.in_code or self._usage.in_tests_and_docs:
            return None
        following = self._history.next_if_it_has_it(self._release)
        if following is None:
            return None
        first = self._releases.label(following)
        return f"is not in {self._version}, whatever the changelog says; it is first in {first}"

    def answer(self) -> _Answer:
        if self._usage.in_code:
            if self._effect == "adds":
                return _Answer(True, self._already_there())
            if self._effect in ("removes", "lacks"):
                return _Answer(True, self._still_there())
            return _Answer(True)

        if self._effect == "lacks":
            return _Answer(self._history.last_with_it(self._release) is not None)
        if self._effect in ("removes", "involves"):
            before = self._usage_before()
            if not before or any(usage.in_code for usage in before):
                return _Answer(True)
        # The code may build the name from parts.
        if self._usage.in_tests_and_docs and self._effect != "removes":
            return _Answer(False)
        doubt = self._not_there()
        return _Answer(bool(doubt), doubt)

    def _usage_before(self) -> list[Usage]:
        return gather(self._history.in_release, self._history.predecessors(self._release))

    def _already_there(self) -> str | None:
        """A name that gains a use may have been added to something else."""
        before = self._usage_before()
        if not before or any(self._usage.exceeds(usage) for usage in before):
            return None
        previous = self._history.predecessors(self._release)[0]
        first = self._releases.label(self._history.start_of_run(previous))
        return f"is not new in {self._version}; {first} already has it"

    def _still_there(self) -> str | None:
        """A name that loses a use may be gone, but for a message that says so."""
        if any(usage.exceeds(self._usage) for usage in self._usage_before()):
            return None
        gone = self._history.first_without_it(self._release)
        may_have_gone_sooner = gone is None or any(note.may_remove for note in self._notes.before)
        if self._effect == "lacks" and may_have_gone_sooner:
            return None
        doubt = f"is still in {self._version}"
        for note in self._notes.after:
            if note.kind == "removes":
                return f"{doubt}; the changelog removes it under {note.version}"
        if gone is None:
            return doubt
        return f"{doubt}; it is gone in {self._releases.label(gone)}"

    def _not_there(self) -> str | None:
        """Only a name that the source's code has at some other time is known to be its own.

        If the changelog spoke of it while the code lacked it, the code isn't where it lives.
        """
        doubt = f"is not in {self._version}"
        if self._effect == "removes":
            doubt = f"is not in the release before {self._version}"
        last_note = self._notes.before[-1] if self._notes.before else None
        announced = last_note.version if last_note and not last_note.may_remove else None

        if not announced and (later := self._history.first_with_it(self._release)) is not None:
            return f"{doubt}; it is first in {self._releases.label(later)}"
        if (earlier := self._history.last_with_it(self._release)) is not None:
            if announced and is_higher(self._releases, announced, self._releases[earlier].name):
                return None
            return f"{doubt}; it was last in {self._releases.label(earlier)}"
        if announced:
            return None
        is_tagged = self._release in self._releases.tagged
        for tree in self._scope.cited:
            is_comparable = tree.source == self._source and is_tagged != bool(tree.snapshot.package)
            if is_comparable and self._history.in_tree(tree.snapshot.tree).in_code:
                return f"{doubt}; it is in {tree.label}"
        return None
