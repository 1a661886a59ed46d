"""Which releases hold a commit's change, through ancestry, cherry-picks and reverts."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from operator import and_
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git import patch_ids
from kbgen.evidence.git.graph import CommitGraph
from kbgen.evidence.git.patch_ids import PatchId
from kbgen.evidence.git.store import Store
from kbgen.releases.commit_messages import CommitLinks, is_revert, title_of
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet

_TELLING = 5
"""A patch of this many lines is taken for the same change even among other lines."""
_LARGEST_MERGE = 100
_MONTH = 30 * 86400

Contains = Callable[[str], ReleaseSet]


_TOUCHED = Namespace("touched", dict[str, int])
_PATCH = Namespace("patch", list[PatchId])


class RelatedCommits(NamedTuple):
    """The commits that bear on whether a change is present."""

    carriers: dict[str, str]
    """Commits that make the change, each with the route by which it is known to."""
    reverts: set[str]
    maybe_carriers: set[str]
    maybe_reverts: set[str]


class CommitTrace(NamedTuple):
    held: ReleaseSet
    unsure: ReleaseSet
    routes: list[tuple[ReleaseSet, str]]
    """What proved it, for each part of `held`."""
    reverted: list[tuple[ReleaseSet, str]]
    """Where the change came in and was taken out, and by which commit."""


class CommitTracer:
    def __init__(
        self,
        store: Store,
        cache: Cache,
        history: CommitGraph,
        messages: CommitLinks,
        releases: ReleaseList,
    ) -> None:
        self._store, self._cache = store, cache
        self._history, self._messages = history, messages
        self._in_releases = history.spread(
            {r.commit: releases.at_commit(r.commit).bits for r in releases.releases if r.commit}
        )
        self._patches: dict[str, PatchId | None] = {}
        self._families: dict[str, RelatedCommits] = {}
        self._undoers: dict[str, tuple[list[str], list[str]]] = {}

    def in_releases(self, commit: str) -> CommitTrace:
        return self._presence(commit, lambda other: ReleaseSet(self._in_releases.get(other, 0)))

    def on_mainline(self, commit: str) -> CommitTrace:
        """As if each commit of `CommitGraph.mainline` were a release."""
        landed, end = self._history.landed, len(self._history.mainline)
        return self._presence(commit, lambda other: ReleaseSet.span(landed.get(other, end), end))

    def prepare(self, commits: Iterable[str]) -> None:
        """Work out at once the patches that questions about these commits will need."""
        near = {alias for commit in commits for alias in (commit, self._merge_of(commit)) if alias}
        for links in (self._messages.picks, self._messages.reverts, self._messages.picks):
            near |= {other for commit in near for other in links.get(commit, ())}
        self._mark(near)
        self._identify({other for commit in near for other in self._lookalikes(commit)})

    def _presence(self, commit: str, contains: Contains) -> CommitTrace:
        """A merge's change is that of its commits, which can be picked or reverted one by one."""
        own = self._own_presence(commit, contains)
        members = self._history.merged_by(commit, _LARGEST_MERGE)
        self._mark(members)
        self._identify({other for member in members for other in self._lookalikes(member)})
        parts = [self._own_presence(m, contains) for m in members if self._outlived(m, commit)]
        if not parts:
            return own
        held = reduce(and_, (part.held for part in parts))
        some = ReleaseSet.union(part.held | part.unsure for part in parts) | own.unsure
        reverted = [pair for part in (own, *parts) for pair in part.reverted]
        routes = [*own.routes, (held, "each of its commits was cherry-picked")]
        return CommitTrace(held, some - held, routes, reverted)

    def _outlived(self, commit: str, merge: str) -> bool:
        """Whether a commit's change was still there when its branch was merged."""
        landed = self._history.landed
        in_branch = self._own_presence(
            commit, lambda c: ReleaseSet.where([landed.get(c) == landed[merge]])
        )
        return bool(in_branch.held | in_branch.unsure)

    def _own_presence(self, commit: str, contains: Contains) -> CommitTrace:
        alive: dict[str, ReleaseSet] = {}

        def standing(carrier: str) -> ReleaseSet:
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
                    alive[current] -= alive[other]
            return alive[carrier]

        family = self._family(commit)
        held = unsure = NO_RELEASES
        routes, reverted = [], []
        for carrier, route in family.carriers.items():
            mask = standing(carrier)
            undoers, maybe = self._undone_by(carrier) if contains(carrier) else ([], [])
            for other in maybe:
                unsure |= mask & contains(other)
                mask -= contains(other)
            if mask - held:
                routes.append((mask - held, route))
            held |= mask
            reverted += [(standing(other), other) for other in undoers]
        for other in family.maybe_carriers:
            unsure |= standing(other)
        return CommitTrace(held, unsure - held, routes, reverted)

    def _undone_by(self, commit: str) -> tuple[list[str], list[str]]:
        """The later commits that undo it, and those that may."""
        if commit not in self._undoers:
            family = self._family(commit)
            sure: set[str] = set()
            for revert in sorted(family.reverts):
                if revert not in sure:
                    sure |= self._family(revert).carriers.keys()
            others = (sure | family.maybe_reverts) - family.carriers.keys()
            later = self._history.descendants_among(commit, others)
            self._undoers[commit] = sorted(later & sure), sorted(later - sure)
        return self._undoers[commit]

    def _family(self, commit: str) -> RelatedCommits:
        if commit in self._families:
            return self._families[commit]
        family = RelatedCommits({commit: "ancestor"}, set(), set(), set())
        self._grow(family, commit)
        # The merge that landed it can be picked or reverted whole, and takes it along, unless it
        # had been undone on its branch by then.
        if merge := self._merge_of(commit):
            landed = self._history.landed
            if all(landed.get(revert) != landed[merge] for revert in family.reverts):
                self._grow(family, merge)
        family.maybe_carriers.update(self._namesakes(commit, family))
        self._families[commit] = family
        return family

    def _grow(self, family: RelatedCommits, start: str) -> None:
        """Add the commits that carry or revert `start`'s change, and so on from those."""
        messages = self._messages
        todo = [start]
        proofs: dict[str, str] = {}
        compared: set[PatchId] = set()
        while todo:
            member = todo.pop()
            found = dict.fromkeys(sorted(messages.picks.get(member, ())), "its message")
            for other in sorted(messages.hinted_picks.get(member, ())):
                if (member, other) not in messages.asides and self._same_paths(member, other):
                    found[other] = "its message"
                else:
                    family.maybe_carriers.add(other)
            self._identify(self._lookalikes(member) if member not in self._patches else ())
            if (patch := self._patches.get(member)) and patch not in compared:
                compared.add(patch)
                found |= dict.fromkeys(self._compare(member, patch, family), "the same patch")
            family.reverts.update(messages.reverts.get(member, ()))
            family.maybe_reverts.update(messages.partial_reverts.get(member, ()))
            for other in messages.hinted_reverts.get(member, ()):
                sure = self._same_paths(member, other)
                (family.reverts if sure else family.maybe_reverts).add(other)
            for other, proof in found.items():
                if other != start and other not in family.carriers and other not in proofs:
                    proofs[other] = proof
                    todo.append(other)
        again = self._history.descendants_among(start, proofs.keys())
        for other, proof in proofs.items():
            how = "landed again" if other in again else "cherry-picked"
            family.carriers[other] = f"{how} as {other[:10]}, known by {proof}"

    def _same_paths(self, one: str, other: str) -> bool:
        self._mark([one, other])
        return self._marks.get(one) == self._marks.get(other)

    def _compare(self, commit: str, mine: PatchId, family: RelatedCommits) -> list[str]:
        """The commits with the same patch. Those with the inverse, or a doubtful one, are noted."""
        others = self._lookalikes(commit)
        self._identify(others)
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

    def _namesakes(self, commit: str, family: RelatedCommits) -> list[str]:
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
        keys = {month: tuple(sorted(pairs.items())) for month, pairs in months.items()}
        known = {month: self._cache.peek(_TOUCHED, key) for month, key in keys.items()}
        new = {c: p for month in months if known[month] is None for c, p in months[month].items()}
        marks = patch_ids.touched(self._store, new)
        for month, remembered in known.items():
            if remembered is None:
                self._cache.put(
                    _TOUCHED, keys[month], {commit: marks[commit] for commit in months[month]}
                )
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
        self._marks.update(patch_ids.touched(self._store, others))

    def _identify(self, commits: Iterable[str]) -> None:
        unknown = {}
        for commit, parent in self._parents(c for c in commits if c not in self._patches).items():
            if (row := self._cache.peek(_PATCH, (commit, parent))) is None:
                unknown[commit] = parent
            else:
                self._patches[commit] = row[0] if row else None
        found = patch_ids.patch_ids(self._store, unknown) if unknown else {}
        for commit, parent in unknown.items():
            self._patches[commit] = found.get(commit)
            self._cache.put(_PATCH, (commit, parent), [found[commit]] if commit in found else [])

    def _parents(self, commits: Iterable[str]) -> dict[str, str]:
        parents = self._history.parents
        return {commit: parents[commit][0] for commit in commits if parents.get(commit)}
