"""`name-not-in-release`: a sentence says that a release has, adds or removes a name, wrongly.

The code is asked first. The changelog is asked where the code can't tell: for a command, for a
release with no tag, and for a product whose repository holds only its changelog.
"""

import logging
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from kbgen.cache import Namespace
from kbgen.checks.prose.changelog_notes import Note, notes_on
from kbgen.checks.prose.name_history import NameHistory, comparable_releases
from kbgen.checks.prose.scope import Scope
from kbgen.checks.prose.spans import spellings
from kbgen.checks.prose.tied_names import TiedName
from kbgen.checks.prose.word_search import WordSearch
from kbgen.checks.prose.wording import Effect
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.changelog_presence import is_same_release
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.changelogs import ChangelogFile, changelogs_in, default_tip

_log = logging.getLogger(__name__)

_HINT = "correct the version or the name; if the sentence means something else, reword it"
_NOTES = Namespace("changelog-notes", list[Note])


class ReleaseTie(NamedTuple):
    name: TiedName
    effect: Effect
    version: str
    line: int


def wrong_release(
    record: Record, tie: ReleaseTie, scope: Scope, words: WordSearch
) -> Diagnostic | None:
    """Raises UnavailableError."""
    assert scope.index
    doubts = []
    for version in _versions_meant(scope.index, tie.version):
        doubt = _Question(tie, version, scope, words).doubt()
        _log.debug(
            "%s:%d: %s %s `%s`: %s",
            record.file,
            tie.line,
            version,
            tie.effect,
            tie.name.written,
            doubt or "no doubt",
        )
        if not doubt:
            return None
        doubts.append(doubt)
    if not doubts:
        return None
    return record.problem(
        "name-not-in-release", tie.line, f"`{tie.name.written}` {doubts[0]}", _HINT
    )


def _versions_meant(index: SourceIndex, version: str) -> list[str]:
    """`1.2` may mean any 1.2.x, and in a monorepo `1.2.0` may be any package's."""
    releases = index.releases
    meant = [releases[each].name for each in releases.named(version)]
    if version.count(".") == 1:
        prefix = version.lstrip("vV") + "."
        meant += (
            releases[r].name for r in releases.stable if releases[r].version.startswith(prefix)
        )
    return list(dict.fromkeys(meant)) or [version]


class _Question:
    """Whether one release does what a sentence says. Each doubt follows the name in a message."""

    def __init__(self, tie: ReleaseTie, version: str, scope: Scope, words: WordSearch) -> None:
        assert scope.index
        self._tie = tie
        self._version = version
        self._scope = scope
        self._index = scope.index
        self._releases = scope.index.releases
        self._release = self._releases.index_of.get(version)
        self._history: NameHistory | None = None
        if tie.name.name and tie.name.is_countable and self._release in self._releases.by_version:
            self._history = NameHistory(
                scope.index, words, spellings(tie.name.name, scope.own_names)
            )

    def doubt(self) -> str | None:
        effect = self._tie.effect
        if effect in ("removes", "lacks"):
            if any(note.kind in ("removes", "may-remove") for note in self._own_notes):
                return None
        elif any(note.kind != "removes" or effect == "involves" for note in self._own_notes):
            return None

        if self._history and self._release is not None:
            is_decided, doubt = self._by_code(self._history, self._release)
            if is_decided:
                return doubt
        return self._by_changelog()

    def _by_code(self, history: NameHistory, release: int) -> tuple[bool, str | None]:
        """Whether the code decides it, and if so the doubt."""
        effect = self._tie.effect
        usage = history.in_release(release)
        if usage.in_code:
            if effect == "adds":
                return True, self._already_there(history, release)
            if effect in ("removes", "lacks"):
                return True, self._still_there(history, release)
            return True, None

        if effect == "lacks":
            return history.last_with_it(release) is not None, None
        if effect in ("removes", "involves"):
            earlier = self._earlier(release)
            if not earlier or any(history.in_release(each).in_code for each in earlier):
                return True, None
        if usage.in_tests_and_docs and effect != "removes":
            return False, None
        doubt = self._not_there(history, release)
        return bool(doubt), doubt

    def _already_there(self, history: NameHistory, release: int) -> str | None:
        """A name that gains a use may have been added to something else."""
        usage = history.in_release(release)
        earlier = self._earlier(release)
        if not earlier or any(usage.exceeds(history.in_release(each)) for each in earlier):
            return None
        first = self._releases.label(history.start_of_run(earlier[0]))
        return f"is not new in {self._version}; {first} already has it"

    def _still_there(self, history: NameHistory, release: int) -> str | None:
        """A name that loses a use may be gone, but for a message that says so."""
        usage = history.in_release(release)
        if any(history.in_release(each).exceeds(usage) for each in self._earlier(release)):
            return None
        removals = [note for note in self._notes if note.kind in ("removes", "may-remove")]
        gone = history.first_without_it(release)
        if self._tie.effect == "lacks" and (gone is None or any(map(self._is_before, removals))):
            return None
        doubt = f"is still in {self._version}"
        if later := [n for n in removals if n.kind == "removes" and self._is_after(n)]:
            return f"{doubt}; the changelog removes it under {later[0].version}"
        return doubt if gone is None else f"{doubt}; it is gone in {self._releases.label(gone)}"

    def _not_there(self, history: NameHistory, release: int) -> str | None:
        """Only a name that the source's code has at some other time is known to be its own."""
        doubt = f"is not in {self._version}"
        if self._tie.effect == "removes":
            doubt = f"is not in the release before {self._version}"
        before = [note for note in self._notes if self._is_before(note)]
        is_documented = bool(before) and before[-1].kind in ("adds", "mentions")

        later = history.first_with_it(release)
        if later is not None and not is_documented:
            return f"{doubt}; it is first in {self._releases.label(later)}"
        earlier = history.last_with_it(release)
        if earlier is not None:
            name = self._releases[earlier].name
            if is_documented and self._compare(before[-1].version, name) > 0:
                return None
            return f"{doubt}; it was last in {self._releases.label(earlier)}"
        if is_documented:
            return None
        for tree in self._scope.cited:
            is_alike = (tree.snapshot.package is None) == (release in self._releases.tagged)
            is_comparable = is_alike and tree.source == self._index.name
            if is_comparable and history.in_tree(tree.snapshot.tree).in_code:
                return f"{doubt}; it is in {tree.label}"
        return None

    def _by_changelog(self) -> str | None:
        effect = self._tie.effect
        if not self._notes or not self._has_section:
            return None
        removals = [note for note in self._notes if note.kind == "removes"]
        not_after = [note for note in self._notes if not self._is_after(note)]
        first = self._notes[0]
        not_here = f"not under {self._version}"
        if effect == "removes" and removals:
            return f"is removed under {removals[-1].version} in the changelog, {not_here}"
        if effect == "lacks":
            if removals and all(n.kind in ("adds", "mentions") for n in not_after) and not_after:
                return f"is removed only under {removals[0].version} in the changelog"
            return None
        if first.kind == "adds" and (effect == "adds" or not not_after):
            return f"is added under {first.version} in the changelog, {not_here}"
        if effect in ("has", "adds") and not_after and not_after[-1] == self._notes[-1] in removals:
            return (
                f"is not in {self._version}; the changelog removes it under {removals[-1].version}"
            )
        return None

    def _earlier(self, release: int) -> list[int]:
        """The releases that an author may have compared this one with, nearest first.

        That is the one before it. If that is a patch on a side branch, it may hold a backport,
        so the start of its line counts too.
        """
        releases = self._releases
        line = comparable_releases(self._index, release)
        lower = line[: line.index(release)]
        if release in releases.stable:
            lower = [each for each in lower if each in releases.stable] or lower
        lower = [each for each in lower if each < release] or lower
        if not lower:
            return []
        previous = lower[-1]
        commit = releases[previous].commit
        its_line = releases.line_of(releases[previous].name)
        is_side_branch = (
            commit and release in releases.tagged and release not in self._index.containing(commit)
        )
        if not is_side_branch or its_line == releases.line_of(self._version):
            return [previous]
        start = next(each for each in lower if releases.line_of(releases[each].name) == its_line)
        return list(dict.fromkeys((previous, start)))

    @cached_property
    def _changelog(self) -> tuple[str, ChangelogFile] | None:
        """With its tree. Where tags have several series, a section's package can't be told."""
        upstream = self._index.upstream
        tip = default_tip(upstream) if upstream.has_history else None
        if not tip or len(self._releases.series) > 1:
            return None
        for changelog in changelogs_in(upstream.store, tip.tree, upstream.source.changelog.path):
            return tip.tree, changelog
        return None

    @cached_property
    def _has_section(self) -> bool:
        is_released = self._release is not None
        return is_released or bool(
            self._changelog and self._changelog[1].sections_for(self._version)
        )

    @cached_property
    def _notes(self) -> Sequence[Note]:
        """What the changelog says of the name, lowest version first."""
        order_of = self._releases.order_of
        if not self._changelog or not order_of(self._version):
            return []
        tree, changelog = self._changelog
        pattern = self._tie.name.pattern()
        key = (tree, changelog.path, pattern.pattern)
        notes = self._index.cache.get(_NOTES, key, lambda: notes_on(pattern, changelog))
        ordered = [(order, note) for note in notes if (order := order_of(note.version))]
        # Within one version, the entry that adds it comes before those that mention it.
        return [note for _, note in sorted(ordered, key=lambda pair: (pair[0], pair[1].kind))]

    @cached_property
    def _own_notes(self) -> list[Note]:
        """A stable release also brings what its previews brought."""
        a_preview = re.compile(rf"{re.escape(self._version.lstrip('vV'))}[-.]?[a-z]", re.I)
        own = []
        for note in self._notes:
            is_same = is_same_release(self._releases, note.version, self._version)
            if is_same or a_preview.match(note.version):
                own.append(note)
        return own

    def _is_before(self, note: Note) -> bool:
        return self._compare(note.version, self._version) < 0

    def _is_after(self, note: Note) -> bool:
        return self._compare(note.version, self._version) > 0

    def _compare(self, one: str, other: str) -> int:
        first, second = self._releases.order_of(one), self._releases.order_of(other)
        if not first or not second or first == second:
            return 0
        return -1 if first < second else 1
