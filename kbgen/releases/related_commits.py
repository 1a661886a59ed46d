"""The commits that make or undo the same change as a given one.

Messages, patch ids, titles, dates and shared words only nominate a commit. Its `effect` decides.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from posixpath import basename

from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.graph import CommitGraph
from kbgen.releases.changed_paths import ChangedPaths
from kbgen.releases.commit_content import CommitContent, FileOutline, Span
from kbgen.releases.commit_effect import Effect, Effects
from kbgen.releases.commit_messages import CommitLinks, title_of
from kbgen.releases.equal_patches import EqualPatches

log = logging.getLogger(__name__)

_COMMON = 12
"""A title or an author date that more commits share says nothing."""
_MAIN_FILES = 3
"""Any commit that makes most of a change edits one of its few most edited files."""
_SAME_WORDS = 0.8
"""A commit that has this share of one edit's words is worth reading, however it wraps its lines."""
_IS_A_PICK: tuple[Effect, ...] = ("made", "adapted")


@dataclass
class RelatedCommits:
    """The commits that bear on whether a change is present."""

    carriers: dict[str, str]
    """The commits that make the change, each with how it is known to."""
    reverts: set[str] = field(default_factory=set)
    maybe_carriers: set[str] = field(default_factory=set)
    maybe_reverts: set[str] = field(default_factory=set)


class RelatedFinder:
    """Every method raises UnavailableError."""

    def __init__(
        self,
        history: CommitGraph,
        messages: CommitLinks,
        paths: ChangedPaths,
        patches: EqualPatches,
        content: CommitContent,
        effects: Effects,
        other_paths: Callable[[Span], dict[str, set[str]]],
    ) -> None:
        """`other_paths` gives, for each of a change's files, where other branches have its code."""
        self._history, self._messages = history, messages
        self._paths, self._patches = paths, patches
        self._content, self._effects = content, effects
        self._other_paths = other_paths
        self._announced: dict[Span, RelatedCommits] = {}
        self._all: dict[Span, RelatedCommits] = {}

    def prepare(self, commits: Iterable[str]) -> None:
        """Work out at once the patches that questions about these commits will need."""
        near = set(commits)
        near.update(filter(None, map(self._merge_of, list(near))))
        for links in (self._messages.picks, self._messages.reverts, self._messages.picks):
            for commit in list(near):
                near.update(links.get(commit, ()))
        self._patches.prepare(near)

    def of(self, commit: str) -> RelatedCommits:
        """Those that a message or an equal patch points to, which are quick to find."""
        return self._find_announced(self._content.span(commit))

    def with_namesakes(self, commit: str) -> RelatedCommits:
        """Those, and the picks that have only its title or author date. No release is searched."""
        return self._with_unannounced(self._content.span(commit), by_words=False)

    def on_every_branch(self, change: Span) -> RelatedCommits:
        """Those, and the commits on other branches that bring the change without saying so."""
        if change not in self._all:
            related = self._with_unannounced(change, by_words=True)
            log.debug("related to %.10s: %s", change.tip, related)
            self._all[change] = related
        return self._all[change]

    def _find_announced(self, change: Span) -> RelatedCommits:
        if change in self._announced:
            return self._announced[change]
        related = RelatedCommits({change.tip: "ancestor"})
        self._add_linked(change, change.tip, related)
        # The merge that landed it can be picked or reverted whole, and takes it along, unless it
        # had been undone on its branch by then.
        if merge := self._merge_of(change.tip):
            landed = self._history.landed
            if all(landed.get(revert) != landed[merge] for revert in related.reverts):
                self._add_linked(change, merge, related)
        self._add_second_tries(change, related)
        self._announced[change] = related
        return related

    def _add_linked(self, change: Span, start: str, related: RelatedCommits) -> None:
        """Add the commits that pick or revert `start`, and so on from each pick."""
        signs: dict[str, str] = {}
        todo = [start]
        while todo:
            carrier = todo.pop()
            picks = self._linked_by_message(change, carrier, related)
            picks |= self._linked_by_patch(change, carrier, related)
            for pick, sign in picks.items():
                if pick != start and pick not in related.carriers and pick not in signs:
                    signs[pick] = sign
                    todo.append(pick)
        for pick, sign in signs.items():
            related.carriers[pick] = self._describe(pick, start, sign)

    def _linked_by_message(
        self, change: Span, carrier: str, related: RelatedCommits
    ) -> dict[str, str]:
        """The confirmed picks of `carrier`. Reverts and doubtful picks are added to `related`."""
        messages = self._messages
        related.maybe_carriers.update(messages.mentioned_picks.get(carrier, ()))
        related.maybe_reverts.update(messages.partial_reverts.get(carrier, ()))
        picks = messages.picks.get(carrier, set()) - {change.tip}
        confirmed = self._confirm(change, picks, messages.reverts.get(carrier, set()), related)
        return dict.fromkeys(confirmed, "its message")

    def _linked_by_patch(
        self, change: Span, carrier: str, related: RelatedCommits
    ) -> dict[str, str]:
        """The same for commits with the same patch or the opposite one.

        The same lines may be added in another place, so an equal patch needs confirming too.
        """
        same, opposite = self._patches.same_and_opposite(carrier)
        if carrier != change.tip:
            # Later commits of its pull request may have edited the change's own lines.
            change = self._content.span(carrier)
        return dict.fromkeys(self._confirm(change, same, opposite, related), "the same patch")

    def _confirm(
        self, change: Span, picks: set[str], reverts: set[str], related: RelatedCommits
    ) -> list[str]:
        effects = self._effects_of(change, picks | reverts)
        for revert in reverts:
            if effects[revert] == "undone":
                related.reverts.add(revert)
            else:
                related.maybe_reverts.add(revert)
        confirmed = sorted(pick for pick in picks if effects[pick] in _IS_A_PICK)
        related.maybe_carriers.update(picks.difference(confirmed))
        return confirmed

    def _add_second_tries(self, change: Span, related: RelatedCommits) -> None:
        """After a revert, a commit with the same title may land the change again."""
        tries: set[str] = set()
        for revert in related.reverts:
            tries |= self._history.descendants_among(revert, self._with_its_title(change.tip))
        for pick in self._confirm(change, tries - related.carriers.keys(), set(), related):
            related.carriers[pick] = self._describe(pick, change.tip, "its title and lines")

    def _with_unannounced(self, change: Span, by_words: bool) -> RelatedCommits:
        related = deepcopy(self._find_announced(change))
        history = self._history
        is_later, is_earlier = history.at_or_after(change.tip), history.at_or_before(change.tip)

        def is_on_another_branch(other: str) -> bool:
            return not is_later(other) and not is_earlier(other) and other not in related.carriers

        def is_pick_of_an_ancestor(other: str) -> bool:
            """Then its lines had gone again by the time that the change was written."""
            originals = self.of(other).carriers.keys() - related.carriers.keys()
            return any(is_earlier(each) and not self._is_in(each, change) for each in originals)

        titled = self._with_its_title(change.tip)
        dated = set(self._messages.written_at[self._messages.of[change.tip].authored])
        namesakes: set[str] = set()
        for group in (titled, dated):
            if len(group) <= _COMMON:
                namesakes.update(filter(is_on_another_branch, group))
        related.maybe_carriers.update(titled & dated)
        worded: set[str] = set()
        if by_words:
            worded = self._with_its_words(change, is_on_another_branch)
        for other, effect in self._effects_of(change, namesakes | worded).items():
            # Many commits edit the same places, so one in other words needs two signs.
            signs = [group for group in (titled, dated, worded) if other in group]
            is_pick = effect == "made" or (effect == "adapted" and len(signs) > 1)
            if other in namesakes and is_pick:
                sign = "its author date and lines"
                if other in titled:
                    sign = "its title and lines"
                related.carriers[other] = self._describe(other, change.tip, sign)
            elif effect == "made" and not is_pick_of_an_ancestor(other):
                related.carriers[other] = f"made again by {other[:10]}, known by its lines"
            elif effect in (*_IS_A_PICK, "altered"):
                related.maybe_carriers.add(other)
        return related

    def _with_its_words(self, change: Span, is_wanted: Callable[[str], bool]) -> set[str]:
        """The commits that edit one of the change's main files in the words of its edits."""
        other_paths = self._other_paths(change)

        def in_file(file: FileOutline) -> set[str]:
            paths = {file.path, *other_paths.get(file.path, ())}
            editors = defaultdict(list)
            for name in sorted(set(map(basename, paths))):
                for commit, path in self._paths.changing(name):
                    # A new file may be put in another folder.
                    if (path in paths or not file.old) and is_wanted(commit):
                        editors[path].append(commit)
            found: set[str] = set()
            for edited in gather(lambda p: self._content.edited_words(p, editors[p]), editors):
                found.update(commit for commit in edited if _has_most_edits(edited[commit], file))
            return found

        return set().union(*gather(in_file, self._content.outline(change).files[:_MAIN_FILES]))

    def _effects_of(self, change: Span, others: set[str]) -> dict[str, Effect]:
        def effect(other: str) -> tuple[str, Effect]:
            return other, self._effects.effect(change, self._content.span(other))

        return dict(gather(effect, sorted(others)))

    def _is_in(self, commit: str, change: Span) -> bool:
        """Whether an ancestor of the change's last commit is one of the change's own commits."""
        return bool(change.base) and not self._history.descends(change.base or "", commit)

    def _with_its_title(self, commit: str) -> set[str]:
        return set(self._messages.titled.get(title_of(self._messages.of[commit].subject), ()))

    def _describe(self, pick: str, original: str, sign: str) -> str:
        if self._history.descendants_among(original, {pick}):
            return f"landed again as {pick[:10]}, known by {sign}"
        return f"cherry-picked as {pick[:10]}, known by {sign}"

    def _merge_of(self, commit: str) -> str | None:
        """The merge that brought a commit to the default branch."""
        position = self._history.landed.get(commit)
        if position is None or self._history.mainline[position] == commit:
            return None
        return self._history.mainline[position]


def _has_most_edits(words: frozenset[int], file: FileOutline) -> bool:
    having = sum(len(edit.words & words) >= _SAME_WORDS * len(edit.words) for edit in file.edits)
    return having >= len(file.edits) / 2
