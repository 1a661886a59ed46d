"""A source's history as a reader counts it: merged pull requests, and the other commits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.releases.answers import Evidence
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.source_index import SourceIndex

_MERGE_SUBJECT = re.compile(r"Merge (?:pull request #|branch )|Merged in ")
_TRAILING_NUMBER = re.compile(r" *\([#!]\d+\)$")
_PULLS_IN_A_BRANCH_MERGE = 2
"""A pull request that brings this many others merges a long-lived branch. With one, it may be a
backport whose commit kept its original's title."""


class Landing(NamedTuple):
    """A merged pull request, or a commit that came in by itself."""

    commit: str
    pull: int | None
    members: tuple[str, ...]
    """The commits that a merge brought, other than merges; or all those of a rebased one."""

    @property
    def is_rebased(self) -> bool:
        """Whether it is several commits in a row, of which `commit` is the last."""
        return self.commit in self.members

    @property
    def evidence(self) -> Evidence:
        earlier = self.members[:-1] if self.is_rebased else ()
        return Evidence("commit", self.commit, earlier=earlier)

    @property
    def edits(self) -> tuple[str, ...]:
        """The commits that make its edits."""
        return self.members or (self.commit,)


class Landings:
    """Those of the default branch and of the stable and preview releases.

    A merge of a long-lived branch is none, and nor is a merge with no pull request: what they bring
    is counted instead. Raises UnavailableError.
    """

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._history = index.upstream.history
        self._seen: set[str] = set()
        self.all: dict[str, Landing] = {}
        """By their commits. Each comes after its ancestors."""
        self._by_commit: dict[str, Landing] = {}
        releases = index.releases
        for tip in self._history.mainline[-1:]:
            self.add_history_of(tip)
        for position in (releases.stable | releases.preview) & releases.tagged:
            self.add_history_of(releases[position].commit or "")

    def of(self, commit: str) -> Landing | None:
        """The landing that `commit` is, or is a member of."""
        return self._by_commit.get(commit)

    def add_history_of(self, tip: str) -> None:
        parents = self._history.parents
        todo = [tip]
        while todo:
            commit = todo[-1]
            if commit in self._seen or commit not in parents:
                todo.pop()
                continue
            unseen = [parent for parent in parents[commit] if parent not in self._seen]
            if unseen and unseen[0] == parents[commit][0]:
                todo.append(unseen[0])
            elif len(parents[commit]) < 2:
                self._add(commit, self._rebased_up_to(commit))
            elif not unseen:
                self._seen.add(commit)
            elif brought := self._brought_as_one(commit, unseen):
                self._add(commit, brought)
            else:
                todo += unseen

    def title(self, landing: Landing) -> str:
        """Its subject without its number. A forge's merge commit has the title in its body."""
        message = self._history.messages[landing.commit]
        title = message.subject
        if landing.members and _MERGE_SUBJECT.match(title):
            title = message.body.strip().partition("\n")[0] or title
        if landing.pull:
            title = _TRAILING_NUMBER.sub("", title)
        return title.strip()

    def arrival(self, landing: Landing) -> int:
        """When it first reached the default branch or a release."""
        history, releases = self._history, self._index.releases
        times = []
        if landing.commit in history.landed:
            times.append(history.mainline_times[history.landed[landing.commit]])
        holding = descending_from(self._index, landing.commit)
        if shipped := holding & (releases.stable | releases.preview):
            times.append(releases[shipped.first].time or 0)
        return min(times, default=history.time[landing.commit])

    def _add(self, commit: str, brought: list[str]) -> None:
        members = tuple(other for other in brought if len(self._history.parents[other]) < 2)
        landing = Landing(commit, self._index.messages.pull_number(commit), members)
        for part in (commit, *brought):
            self._seen.add(part)
            self._by_commit[part] = landing
            self.all.pop(part, None)
        self.all[commit] = landing

    def _rebased_up_to(self, commit: str) -> list[str]:
        """Some projects put a pull request's number on each of its commits. Empty for just one."""
        parents = self._history.parents
        parent = next(iter(parents[commit]), "")
        previous = self.all.get(parent)
        if not previous or not previous.pull or len(parents[parent]) > 1:
            return []
        is_same_pull = previous.pull == self._index.messages.pull_number(commit)
        is_same_branch = (commit in self._history.landed) == (parent in self._history.landed)
        if not is_same_pull or not is_same_branch or self._index.releases.at_commit(parent):
            return []
        return [*previous.edits, commit]

    def _brought_as_one(self, merge: str, merged: list[str]) -> list[str]:
        """The commits of the pull request that `merge` lands; none, if it isn't one change."""
        pull_number = self._index.messages.pull_number
        if not (own_number := pull_number(merge)):
            return []
        brought = []
        pulls = set()
        for commit in self._unseen_ancestors(merged):
            if self._index.releases.at_commit(commit):
                # Some of these commits were released before they were merged.
                return []
            if (number := pull_number(commit)) and number != own_number:
                pulls.add(number)
                if len(self._history.parents[commit]) > 1:
                    return []
            brought.append(commit)
        if len(pulls) >= _PULLS_IN_A_BRANCH_MERGE:
            return []
        return brought

    def _unseen_ancestors(self, tips: list[str]) -> Iterator[str]:
        found = set(tips)
        todo = list(tips)
        while todo:
            commit = todo.pop()
            yield commit
            for parent in self._history.parents[commit]:
                if parent not in found and parent not in self._seen:
                    found.add(parent)
                    todo.append(parent)
