"""One source's changes in a window, each with its picks folded in and its standing."""

import contextlib
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from pathspec import GitIgnoreSpec

from kbgen.cache import Namespace
from kbgen.evidence.git import patch_ids
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.pipeline.source_hashes import SourceHashes
from kbgen.records.config import Watch
from kbgen.releases.change_standing import Standing, originals_of, standing_of
from kbgen.releases.change_window import ChangeWindow
from kbgen.releases.landings import Landing, Landings
from kbgen.releases.picks import picks_and_reverts, prepare
from kbgen.releases.presence import presence
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex

R = TypeVar("R")


class WindowChange(NamedTuple):
    """All that upstream and the source's settings decide about one change."""

    original: Landing
    picks: list[Landing]
    """Every other landing that makes the same change, in the window or not."""
    title: str
    time: int
    """When it, or else a pick of it, arrived in the window."""
    backports: list[Landing]
    """The picks of it that are in the window, if it isn't there itself."""
    standing: Standing
    watched: list[str]


class WindowChanges(NamedTuple):
    changes: list[WindowChange]
    """Oldest first."""
    fault: UnavailableError | None
    """Why some of them could not be placed."""


_CHANGES = Namespace("window-changes", list[WindowChange])


def window_changes(run: Run, index: SourceIndex, window: ChangeWindow) -> WindowChanges:
    """Raises UnavailableError if the history can't be read at all."""
    hashes = SourceHashes(index)
    key = (hashes.settings, hashes.refs, window)
    if hashes.settings and (changes := index.cache.peek(_CHANGES, key)) is not None:
        return WindowChanges(changes, None)
    finder = _ChangeFinder(run, index, window)
    changes = finder.find()
    fault = next(iter(finder.faults.values()), index.upstream.outage)
    if hashes.settings and not fault and hashes.was_read_whole():
        index.cache.put(_CHANGES, key, changes)
    return WindowChanges(changes, fault)


class _ChangeFinder:
    def __init__(self, run: Run, index: SourceIndex, window: ChangeWindow) -> None:
        self._run, self._index, self._window = run, index, window
        self.faults: dict[Landing, UnavailableError] = {}
        """A change whose files can't be read is still listed, with no standing."""

    def find(self) -> list[WindowChange]:
        index, window = self._index, self._window
        landings = Landings(index)
        if window.up_to_release is not None:
            # It may be a nightly, whose own commits are otherwise left out.
            landings.add_history_of(index.releases[window.up_to_release].commit or "")
        inside = [each for each in landings.all.values() if window.holds(index, landings, each)]
        commits = [commit for landing in inside for commit in (landing.commit, *landing.members)]
        with contextlib.suppress(UnavailableError):
            self._run.each("Reading history", partial(prepare, index), [commits])

        copies = self._fold_picks(landings, inside)
        is_new = self._ask("comparing with the first release", self._is_new, list(copies))
        originals = [original for original in copies if is_new.get(original, True)]
        picks = self._ask("finding picks", partial(self._picks_of, landings), originals)
        standings = self._ask("placing changes in releases", self._standing_of, originals)
        watched = _watched(index, originals)

        changes = []
        for original in originals:
            if fault := self.faults.get(original):
                standings[original] = Standing(None, None, None, None, fault.reason)
            folded = set(copies[original]) - {original}
            change = WindowChange(
                original=original,
                picks=sorted(picks.get(original, set()) | folded, key=lambda pick: pick.commit),
                title=landings.title(original),
                time=min(map(landings.arrival, copies[original])),
                backports=[] if original in copies[original] else copies[original],
                standing=standings[original],
                watched=watched[original],
            )
            changes.append(change)
        return sorted(changes, key=lambda change: change.time)

    def _ask(
        self, activity: str, job: Callable[[Landing], R], landings: Sequence[Landing]
    ) -> dict[Landing, R]:
        """The answers that could be had."""
        answers = {}

        def attempt(landing: Landing) -> None:
            try:
                answers[landing] = job(landing)
            except UnavailableError as fault:
                self.faults[landing] = fault

        self._run.each(f"{self._index.name}: {activity}", attempt, landings)
        return answers

    def _fold_picks(
        self, landings: Landings, inside: list[Landing]
    ) -> dict[Landing, list[Landing]]:
        """By original, the landings in the window that make its change."""
        history = self._index.upstream.history
        repeated = self._ask(
            "reading changes", partial(originals_of, self._index, landings), inside
        )
        copies: dict[Landing, list[Landing]] = {}
        in_window = set(inside)
        for landing in inside:
            originals = repeated.get(landing, [])
            # To land again what came and went before the window is news, and no backport.
            is_second_try = any(
                original not in in_window and history.descends(landing.commit, original.commit)
                for original in originals
            )
            if is_second_try or not originals:
                originals = [landing]
            for original in originals:
                copies.setdefault(original, []).append(landing)
        return copies

    def _is_new(self, landing: Landing) -> bool:
        """False if the release that the window starts from had the change by another route."""
        index, start = self._index, self._window.after_release
        if start is None:
            return True
        if not presence(index, landing.evidence, ReleaseSet.of(start)).held:
            return True
        # It was undone after that release, and this makes it again.
        history = index.upstream.history
        picks = picks_and_reverts(index, landing.commit).picks
        return any(history.descends(landing.commit, pick) for pick in picks - {*landing.members})

    def _picks_of(self, landings: Landings, original: Landing) -> set[Landing]:
        picks = picks_and_reverts(self._index, original.commit).picks
        found = {landing for pick in picks if (landing := landings.of(pick))}
        return found - {original}

    def _standing_of(self, landing: Landing) -> Standing:
        index, window = self._index, self._window
        end = window.end_time(index.releases)
        return standing_of(index, landing.evidence, end, window.up_to_release)


def _watched(index: SourceIndex, landings: Sequence[Landing]) -> dict[Landing, list[str]]:
    """For each, the entries of the source's `watch` that its files or its message match."""
    watch: Watch = index.source.watch
    history = index.upstream.history
    paths = {}
    if watch.paths:
        paths = _changed_paths(index, [commit for landing in landings for commit in landing.edits])
    path_tests = {entry: GitIgnoreSpec.from_lines([entry]) for entry in watch.paths}
    word_tests = {entry: _word_pattern(entry) for entry in watch.words}

    watched: dict[Landing, list[str]] = {}
    for landing in landings:
        watched[landing] = []
        edited = {path for commit in landing.edits for path in paths.get(commit, ())}
        for entry, spec in path_tests.items():
            if any(map(spec.match_file, edited)):
                watched[landing].append(entry)
        messages = [history.messages[commit] for commit in (landing.commit, *landing.members)]
        text = "\n".join(f"{message.subject}\n{message.body}" for message in messages)
        watched[landing] += [entry for entry, pattern in word_tests.items() if pattern.search(text)]
    return watched


def _changed_paths(index: SourceIndex, commits: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """What each commit changes from its first parent. One that has no parent is left out."""
    parents = index.upstream.history.parents
    first_parents = {commit: parents[commit][0] for commit in commits if parents[commit]}
    return patch_ids.touched(index.store, first_parents)


def _word_pattern(entry: str) -> re.Pattern[str]:
    """`sandbox` finds `Sandboxing` and `no_sandbox`, but `auth` doesn't find `author`."""
    words = r"\s+".join(map(re.escape, entry.split()))
    return re.compile(rf"(?<![^\W_]){words}(?:s|es|d|ed|ing)?(?![^\W_])", re.I)
