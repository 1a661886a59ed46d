"""The graph of every commit on a branch or a tag, read with one git process."""

import bisect
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cached_property, lru_cache
from typing import NamedTuple

from kbgen.evidence.git import process
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError

_KEPT_TESTS = 64
"""A finding asks about the same few commits many times, and each test holds a set of commits."""


class Message(NamedTuple):
    subject: str
    body: str
    authored: int


class CommitGraph:
    def __init__(self, store: Store, tips: Iterable[str], default_tip: str | None) -> None:
        self._store = store
        self._tips = "".join(f"{tip}\n" for tip in sorted(set(tips))).encode()
        self._default_tip = default_tip
        self.parents: dict[str, list[str]] = {}
        """Children come before their parents."""
        self.time: dict[str, int] = {}
        self.at_or_after = lru_cache(_KEPT_TESTS)(self._at_or_after)
        self.at_or_before = lru_cache(_KEPT_TESTS)(self._at_or_before)
        for line in self._walk("rev-list", "--topo-order", "--parents", "--timestamp").splitlines():
            stamp, commit, *parents = line.split()
            self.parents[commit] = parents
            self.time[commit] = int(stamp)

    def __contains__(self, commit: object) -> bool:
        return commit in self.parents

    def starting_with(self, prefix: str) -> list[str]:
        ids = self._sorted
        first = bisect.bisect_left(ids, prefix)
        # "g" sorts after every hexadecimal digit.
        end = bisect.bisect_left(ids, prefix + "g")
        return ids[first:end]

    def spread(self, marks: Mapping[str, int]) -> dict[str, int]:
        """For each commit, the union of the marks on itself and its descendants.

        With a bit for each release, that answers "which releases contain it?" for all at once.
        """
        masks = dict(marks)
        for commit, parents in self.parents.items():
            if mask := masks.get(commit):
                for parent in parents:
                    if parent in masks:
                        masks[parent] |= mask
                    else:
                        masks[parent] = mask
        return masks

    def descends(self, commit: str, ancestor: str) -> bool:
        """Whether `ancestor` is `commit` or behind it."""
        rank = self.rank
        if commit not in rank or ancestor not in rank:
            return False
        seen, todo = {commit}, [commit]
        while todo and ancestor not in seen:
            for parent in self.parents[todo.pop()]:
                if parent not in seen and rank[parent] <= rank[ancestor]:
                    seen.add(parent)
                    todo.append(parent)
        return ancestor in seen

    def descendants_among(self, ancestor: str, others: Set[str]) -> set[str]:
        """Those of `others` that `ancestor` is behind."""
        if not others or ancestor not in self:
            return set()
        return set(filter(self.at_or_after(ancestor), others)) - {ancestor}

    def merged_by(self, merge: str, most: int) -> list[str]:
        """The commits, other than merges, that a merge on the default branch brought to it.

        Empty if there are more than `most`.
        """
        index = self.landed.get(merge)
        if index is None or self.mainline[index] != merge:
            return []
        seen, todo = {merge}, [merge]
        # The walk allows for a merge beside each commit.
        while todo and len(seen) <= 2 * most:
            for parent in self.parents[todo.pop()]:
                if parent not in seen and self.landed[parent] == index:
                    seen.add(parent)
                    todo.append(parent)
        commits = sorted(commit for commit in seen - {merge} if len(self.parents[commit]) == 1)
        if todo or len(commits) > most:
            return []
        return commits

    def first_parents(self, tip: str | None) -> Iterable[str]:
        while tip in self.parents:
            assert tip
            yield tip
            tip = next(iter(self.parents[tip]), None)

    @cached_property
    def rank(self) -> dict[str, int]:
        """Lower for a commit than for any of its ancestors."""
        return {commit: index for index, commit in enumerate(self.parents)}

    @cached_property
    def mainline(self) -> list[str]:
        """The commits that the default branch has pointed at, oldest first."""
        return list(self.first_parents(self._default_tip))[::-1]

    @cached_property
    def mainline_times(self) -> list[int]:
        """When the default branch moved to each, at the earliest. Never decreasing."""
        times = [self.time[commit] for commit in self.mainline]
        # One clock set far ahead must not delay all that follows it.
        for index in range(len(times) - 2, -1, -1):
            times[index] = min(times[index], times[index + 1])
        return times

    @cached_property
    def landed(self) -> dict[str, int]:
        """For each commit on the default branch, the index in `mainline` that brought it."""
        landed: dict[str, int] = {}
        for index, commit in enumerate(self.mainline):
            todo = [commit]
            while todo:
                next_commit = todo.pop()
                if next_commit not in landed:
                    landed[next_commit] = index
                    todo += self.parents[next_commit]
        return landed

    @cached_property
    def forked(self) -> dict[str, int]:
        """For each commit, the index of the newest in `mainline` that it descends from, or -1."""
        forked = {commit: index for index, commit in enumerate(self.mainline)}
        for commit in reversed(self._order):
            if commit not in forked:
                forked[commit] = max((forked[p] for p in self.parents[commit]), default=-1)
        return forked

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {commit: [] for commit in self.parents}
        for commit, parents in self.parents.items():
            for parent in parents:
                children[parent].append(commit)
        return children

    @cached_property
    def messages(self) -> dict[str, Message]:
        fields = self._walk("log", "-z", "--encoding=UTF-8", "--format=%H%n%at%n%s%n%b")
        messages = {}
        for entry in fields.split("\0")[:-1]:
            commit, authored, subject, body = entry.split("\n", 3)
            messages[commit] = Message(subject.strip(), body, int(authored or 0))
        return messages

    @cached_property
    def _order(self) -> list[str]:
        return list(self.parents)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.parents)

    def _at_or_after(self, commit: str) -> Callable[[str], bool]:
        """A test for `commit` and its descendants. It walks only until the default branch."""
        forked, landed = self.forked, self.landed.get(commit, len(self.mainline))
        near = _reach(commit, self.children, lambda other: forked[other] < landed)
        return lambda other: forked[other] >= landed or other in near

    def _at_or_before(self, commit: str) -> Callable[[str], bool]:
        """The same for `commit` and its ancestors."""
        landed, forked, never = self.landed, self.forked[commit], len(self.mainline)
        near = _reach(commit, self.parents, lambda other: landed.get(other, never) > forked)
        return lambda other: landed.get(other, never) <= forked or other in near

    def _walk(self, *args: str) -> str:
        if not self._tips:
            return ""
        try:
            listing = process.read(self._store.path, *args, "--stdin", stdin=self._tips)
        except UnavailableError:
            raise self._store.damage() from None
        return listing.decode(errors="replace")


def _reach(start: str, edges: Mapping[str, list[str]], allowed: Callable[[str], bool]) -> set[str]:
    """The commits that `edges` lead to from `start`, passing only through `allowed` ones."""
    seen, todo = {start}, [start]
    while todo:
        for other in edges[todo.pop()]:
            if other not in seen and allowed(other):
                seen.add(other)
                todo.append(other)
    return seen
