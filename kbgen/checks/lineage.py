"""Which releases hold a commit's change, through ancestry, cherry-picks and reverts."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from kbgen.checks.messages import Messages, is_revert, title_of
from kbgen.checks.releases import Catalogue
from kbgen.evidence import patches
from kbgen.evidence.history import History
from kbgen.evidence.memo import Memo
from kbgen.evidence.patches import PatchId
from kbgen.evidence.store import Store

_TELLING = 5
"""A patch of this many lines is taken for the same change even among other lines."""
_MONTH = 30 * 86400

Contains = Callable[[str], int]


class Family(NamedTuple):
    """The commits that bear on whether a change is present."""

    carriers: dict[str, str]
    """Commits that make the change, each with the route by which it is known to."""
    reverts: set[str]
    maybe_carriers: set[str]
    maybe_reverts: set[str]


class Presence(NamedTuple):
    held: int
    unsure: int
    routes: list[tuple[int, str]]
    """What proved it, for each part of `held`."""
    reverted: list[tuple[int, str]]
    """Where the change came in and was taken out, and by which commit."""


class Lineage:
    def __init__(
        self, store: Store, memo: Memo, history: History, messages: Messages, releases: Catalogue
    ) -> None:
        self._store, self._memo = store, memo
        self._history, self._messages = history, messages
        self._in_releases = history.spread(releases.of_commit)
        self._patches: dict[str, PatchId | None] = {}
        self._families: dict[str, Family] = {}
        self._undoers: dict[str, tuple[list[str], list[str]]] = {}

    def in_releases(self, commit: str) -> Presence:
        """With a bit for each release."""
        return self._presence(commit, lambda other: self._in_releases.get(other, 0))

    def on_mainline(self, commit: str) -> Presence:
        """With a bit for each commit of `History.mainline`, and for all that will follow."""
        landed = self._history.landed
        return self._presence(commit, lambda c: -1 << landed[c] if c in landed else 0)

    def prepare(self, commits: Iterable[str]) -> None:
        """Work out at once the patches that questions about these commits will need."""
        near = {alias for commit in commits for alias in (commit, self._merge_of(commit)) if alias}
        for links in (self._messages.picks, self._messages.reverts, self._messages.picks):
            near |= {other for commit in near for other in links.get(commit, ())}
        self._mark(near)
        self._identify({other for commit in near for other in self._lookalikes(commit)})

    def _presence(self, commit: str, contains: Contains) -> Presence:
        alive: dict[str, int] = {}

        def standing(carrier: str) -> int:
            """Where it came in and nothing that still stands has undone it."""
            todo = [carrier]
            while todo:
                undoers = self._undone_by(todo[-1])[0] if contains(todo[-1]) else []
                if waiting := [other for other in undoers if other not in alive]:
                    todo += waiting
                    continue
                current = todo.pop()
                alive[current] = contains(current)
                for other in undoers:
                    alive[current] &= ~alive[other]
            return alive[carrier]

        family = self._family(commit)
        held = unsure = 0
        routes, reverted = [], []
        for carrier, route in family.carriers.items():
            mask = standing(carrier)
            undoers, maybe = self._undone_by(carrier) if contains(carrier) else ([], [])
            for other in maybe:
                unsure |= mask & contains(other)
                mask &= ~contains(other)
            if mask & ~held:
                routes.append((mask & ~held, route))
            held |= mask
            reverted += [(standing(other), other) for other in undoers]
        for other in family.maybe_carriers:
            unsure |= standing(other)
        return Presence(held, unsure & ~held, routes, reverted)

    def _undone_by(self, commit: str) -> tuple[list[str], list[str]]:
        """The later commits that undo it, and those that may."""
        if commit not in self._undoers:
            family = self._family(commit)
            sure = {pick for revert in family.reverts for pick in self._family(revert).carriers}

            def following(others: set[str]) -> list[str]:
                others = others - family.carriers.keys()
                return sorted(other for other in others if self._history.descends(other, commit))

            self._undoers[commit] = following(sure), following(family.maybe_reverts - sure)
        return self._undoers[commit]

    def _family(self, commit: str) -> Family:
        if commit in self._families:
            return self._families[commit]
        family = Family({commit: "ancestor"}, set(), set(), set())
        merge = self._merge_of(commit)
        # The merge that landed it can be picked or reverted whole, and takes it along.
        todo = [*([merge] if merge else []), commit]
        seen = set(todo)
        while todo:
            member = todo.pop()
            found = dict.fromkeys(sorted(self._messages.picks.get(member, ())), "its message")
            found |= dict.fromkeys(self._compare(member, family), "the same patch")
            family.reverts.update(self._messages.reverts.get(member, ()))
            family.maybe_reverts.update(self._messages.partial_reverts.get(member, ()))
            for other, proof in found.items():
                if other not in seen:
                    seen.add(other)
                    todo.append(other)
                    again = self._history.descends(other, commit)
                    how = "landed again" if again else "cherry-picked"
                    family.carriers[other] = f"{how} as {other[:10]}, known by {proof}"
        family.maybe_carriers.update(self._namesakes(commit, family))
        self._families[commit] = family
        return family

    def _compare(self, commit: str, family: Family) -> list[str]:
        """The commits with the same patch. Those with the inverse, or a doubtful one, are noted."""
        others = self._lookalikes(commit)
        self._identify(others)
        if not others or not (mine := self._patches[commit]):
            return []
        same = []
        message = self._messages.of[commit]
        for other in others:
            theirs = self._patches[other]
            if other == commit or not theirs or theirs.edits not in (mine.edits, mine.inverse):
                continue
            # One line added in two places of a file is the same edit, and not the same change.
            telling = theirs.context == mine.context or mine.size >= _TELLING
            subject = self._messages.of[other].subject
            if theirs.edits != mine.edits:
                sure = telling or is_revert(subject)
                (family.reverts if sure else family.maybe_reverts).add(other)
            elif telling or title_of(subject) == title_of(message.subject):
                same.append(other)
            else:
                family.maybe_carriers.add(other)
        return same

    def _namesakes(self, commit: str, family: Family) -> list[str]:
        """Commits of the same title that may be a conflicted pick, or a second try."""
        message = self._messages.of[commit]
        return [
            other
            for other in self._messages.titled.get(title_of(message.subject), ())
            if other not in family.carriers
            and (
                self._messages.of[other].authored == message.authored
                or any(self._history.descends(other, revert) for revert in family.reverts)
            )
        ]

    def _merge_of(self, commit: str) -> str | None:
        index = self._history.landed.get(commit)
        merge = None if index is None else self._history.mainline[index]
        return merge if merge != commit else None

    def _lookalikes(self, commit: str) -> list[str]:
        """It and the other commits that change the same paths; nothing, if it is alone."""
        self._mark([commit])
        mark = self._marks.get(commit)
        group = self._groups.get(mark, []) if mark else []
        group = group if commit in group else [commit, *group]
        return group if len(group) > 1 else []

    @cached_property
    def _marks(self) -> dict[str, int]:
        """`patches.touched` of what releases or the default branch hold, remembered by month."""
        months: dict[int, dict[str, str]] = defaultdict(dict)
        for commit, parent in self._parents(self._history.parents).items():
            if commit in self._in_releases or commit in self._history.landed:
                months[self._history.time[commit] // _MONTH][commit] = parent
        keys = {month: ("touched", sorted(pairs.items())) for month, pairs in months.items()}
        known = {month: self._memo.peek(key) for month, key in keys.items()}
        new = {c: p for month in months if known[month] is None for c, p in months[month].items()}
        marks = patches.touched(self._store, new)
        for month, remembered in known.items():
            if remembered is None:
                self._memo.put(keys[month], {commit: marks[commit] for commit in months[month]})
            else:
                marks |= remembered
        return marks

    @cached_property
    def _groups(self) -> dict[int, list[str]]:
        groups = defaultdict(list)
        for commit in self._history.parents:
            if commit in self._in_releases or commit in self._history.landed:
                groups[self._marks.get(commit, 0)].append(commit)
        return groups

    def _mark(self, commits: Iterable[str]) -> None:
        others = self._parents(commit for commit in commits if commit not in self._marks)
        self._marks.update(patches.touched(self._store, others))

    def _identify(self, commits: Iterable[str]) -> None:
        unknown = {}
        for commit, parent in self._parents(c for c in commits if c not in self._patches).items():
            if (row := self._memo.peek(("patch", commit, parent))) is None:
                unknown[commit] = parent
            else:
                self._patches[commit] = PatchId(*row) if row else None
        found = patches.patch_ids(self._store, unknown) if unknown else {}
        for commit, parent in unknown.items():
            self._patches[commit] = found.get(commit)
            self._memo.put(("patch", commit, parent), found.get(commit, []))

    def _parents(self, commits: Iterable[str]) -> dict[str, str]:
        parents = self._history.parents
        return {commit: parents[commit][0] for commit in commits if parents.get(commit)}
