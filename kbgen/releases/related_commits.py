"""The commits that make or undo the same change as a given one."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git import patch_ids
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.graph import CommitGraph
from kbgen.evidence.git.patch_ids import PatchId
from kbgen.evidence.git.store import Store
from kbgen.releases.changed_paths import ChangedPaths
from kbgen.releases.commit_content import CommitContent
from kbgen.releases.commit_messages import CommitLinks, is_revert, title_of
from kbgen.tracking.path_roles import without_bookkeeping

_TELLING = 5
"""A patch of this many lines is taken for the same change even among other lines."""
_COMMON = 12
"""A title or an author date that more commits share says nothing."""

_PATCH = Namespace("patch", list[PatchId])


class RelatedCommits(NamedTuple):
    """The commits that bear on whether a change is present."""

    carriers: dict[str, str]
    """Commits that make the change, each with the route by which it is known to."""
    reverts: set[str]
    maybe_carriers: set[str]
    maybe_reverts: set[str]


class RelatedFinder:
    """Goes by equal patches, and by messages that the commits' content confirms."""

    def __init__(
        self,
        store: Store,
        cache: Cache,
        history: CommitGraph,
        messages: CommitLinks,
        paths: ChangedPaths,
        content: CommitContent,
    ) -> None:
        self._store, self._cache = store, cache
        self._history, self._messages = history, messages
        self._paths, self._content = paths, content
        self._patches: dict[str, PatchId | None] = {}
        self._families: dict[str, RelatedCommits] = {}

    def prepare(self, commits: Iterable[str]) -> None:
        """Work out at once the patches that questions about these commits will need."""
        near = {alias for commit in commits for alias in (commit, self._merge_of(commit)) if alias}
        for links in (self._messages.picks, self._messages.reverts, self._messages.picks):
            near |= {other for commit in near for other in links.get(commit, ())}
        self._paths.read(near)
        self._identify({other for commit in near for other in self._lookalikes(commit)})

    def of(self, commit: str) -> RelatedCommits:
        if commit in self._families:
            return self._families[commit]
        family = RelatedCommits({commit: "ancestor"}, set(), set(), set())
        self._grow(family, commit, commit)
        # The merge that landed it can be picked or reverted whole, and takes it along, unless it
        # had been undone on its branch by then.
        if merge := self._merge_of(commit):
            landed = self._history.landed
            if all(landed.get(revert) != landed[merge] for revert in family.reverts):
                self._grow(family, commit, merge)
        self._add_namesakes(commit, family)
        self._families[commit] = family
        return family

    def _grow(self, family: RelatedCommits, commit: str, start: str) -> None:
        """Add the commits that carry or revert `start`'s change, and so on from those."""
        messages, repeats = self._messages, self._content.repeats
        todo = [start]
        proofs: dict[str, str] = {}
        compared: set[PatchId] = set()
        while todo:
            member = todo.pop()
            picks = sorted(messages.picks.get(member, set()) - {commit})
            reverts = sorted(messages.reverts.get(member, ()))
            claims = [(other, False) for other in picks] + [(other, True) for other in reverts]
            confirmed = gather(lambda claim: repeats(commit, *claim), claims)
            found = {}
            for (other, is_undoing), is_true in zip(claims, confirmed, strict=True):
                if is_undoing:
                    (family.reverts if is_true else family.maybe_reverts).add(other)
                elif is_true:
                    found[other] = "its message"
                else:
                    family.maybe_carriers.add(other)
            family.maybe_carriers.update(messages.mentioned_picks.get(member, ()))
            family.maybe_reverts.update(messages.partial_reverts.get(member, ()))
            self._identify(self._lookalikes(member) if member not in self._patches else ())
            if (patch := self._patches.get(member)) and patch not in compared:
                compared.add(patch)
                found |= dict.fromkeys(self._compare(member, patch, family), "the same patch")
            for other, proof in found.items():
                if other != start and other not in family.carriers and other not in proofs:
                    proofs[other] = proof
                    todo.append(other)
        again = self._history.descendants_among(start, proofs.keys())
        for other, proof in proofs.items():
            how = "landed again" if other in again else "cherry-picked"
            family.carriers[other] = f"{how} as {other[:10]}, known by {proof}"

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

    def _add_namesakes(self, commit: str, family: RelatedCommits) -> None:
        """Commits of its title or author date may be picks that had conflicts, or a second try."""
        history, message = self._history, self._messages.of[commit]
        titled = set(self._messages.titled.get(title_of(message.subject), ()))
        dated = set(self._messages.written_at[message.authored])
        if not (titled | dated) - family.carriers.keys():
            return
        again = set().union(*(history.descendants_among(r, titled) for r in family.reverts))
        likely = again | (titled & dated)
        later, earlier = history.at_or_after(commit), history.at_or_before(commit)
        rare = (other for group in (titled, dated) if len(group) <= _COMMON for other in group)
        apart = {other for other in rare if not later(other) and not earlier(other)}
        asked = sorted((likely | apart) - family.carriers.keys())
        confirmed = gather(lambda other: self._content.repeats(commit, other, adapted=False), asked)
        for other in compress(asked, confirmed):
            how = "landed again" if other in again else "cherry-picked"
            sign = "title" if other in titled else "author date"
            family.carriers[other] = f"{how} as {other[:10]}, known by its {sign} and lines"
        family.maybe_carriers.update(likely)

    def _merge_of(self, commit: str) -> str | None:
        index = self._history.landed.get(commit)
        merge = None if index is None else self._history.mainline[index]
        return merge if merge != commit else None

    def _lookalikes(self, commit: str) -> list[str]:
        """It and the other commits that change the same paths; nothing, if it is alone."""
        group = self._paths.same_as(commit)
        group = group if commit in group else [commit, *group]
        return group if len(group) > 1 else []

    def _identify(self, commits: Iterable[str]) -> None:
        unknown = {}
        for commit, parent in self._paths.first_parents(
            c for c in commits if c not in self._patches
        ).items():
            if (row := self._cache.peek(_PATCH, (commit, parent))) is None:
                unknown[commit] = parent
            else:
                self._patches[commit] = row[0] if row else None
        found = patch_ids.patch_ids(self._store, unknown, without_bookkeeping) if unknown else {}
        for commit, parent in unknown.items():
            self._patches[commit] = found.get(commit)
            self._cache.put(_PATCH, (commit, parent), [found[commit]] if commit in found else [])
