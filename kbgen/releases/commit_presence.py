"""Which releases hold a commit's change, through ancestry, cherry-picks, reverts and merges."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache, reduce
from operator import and_
from posixpath import basename

from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.graph import CommitGraph
from kbgen.releases.answers import Presence, Reason, ReasonKind, Ruling
from kbgen.releases.changed_paths import ChangedPaths
from kbgen.releases.commit_content import CommitContent, Degree
from kbgen.releases.related_commits import RelatedCommits, RelatedFinder
from kbgen.releases.release_set import ReleaseSet

_LARGEST_MERGE = 100

Contains = Callable[[str], ReleaseSet]
"""The releases that descend from a commit."""

_NEVER = Reason("never-arrived", "no commit in it makes this change")


class CommitTracer:
    """Every method raises UnavailableError."""

    def __init__(
        self,
        history: CommitGraph,
        paths: ChangedPaths,
        content: CommitContent,
        related: RelatedFinder,
        other_paths: Callable[[str], list[set[str]]],
    ) -> None:
        """`other_paths` gives the names that a commit's main files have on other branches."""
        self._history, self._paths = history, paths
        self._content, self._related = content, related
        self._other_paths = other_paths
        self._with_unannounced = lru_cache(None)(self._add_unannounced)
        self._bringing = lru_cache(None)(self._merges_bringing)

    def trace(self, commit: str, contains: Contains, among: ReleaseSet) -> Presence:
        """A merge's change is that of its commits, which can be picked or reverted one by one."""
        own = self._trace(commit, self._with_unannounced(commit), contains, among)
        members = self._history.merged_by(commit, _LARGEST_MERGE)
        self._related.prepare(members)
        traced = gather(lambda m: self._trace_member(m, commit, contains, among), members)
        if not (parts := [part for part in traced if part]):
            return own
        every = reduce(and_, (part.held for part in parts))
        undone = ReleaseSet.union(p.because("reverted", "dropped", "maybe-reverted") for p in parts)
        some = among - reduce(and_, (part.absent for part in parts))
        whole = own.held - (undone - every)
        rulings = [
            *((releases & whole, reason) for releases, reason in own.reasons),
            (
                own.because("maybe-reverted") | (some & undone),
                _unsure("some of its commits were undone"),
            ),
            (every, Reason("picked", "each of its commits was cherry-picked")),
            (some, Reason("maybe-picked", "only some of its commits are known to be there")),
            *(
                (releases & undone, reason)
                for part in parts
                for releases, reason in part.reasons
                if reason != _NEVER
            ),
            *own.reasons,
        ]
        return Presence.of(rulings, among)

    def _trace_member(
        self, member: str, merge: str, contains: Contains, among: ReleaseSet
    ) -> Presence | None:
        """None for a commit that had been undone by the time that its branch was merged."""
        landed, family = self._history.landed, self._related.of(member)
        branch = ReleaseSet.of(0)

        def in_branch(other: str) -> ReleaseSet:
            return ReleaseSet.where([landed.get(other) == landed[merge]])

        if self._trace(member, family, in_branch, branch).absent:
            return None
        return self._trace(member, family, contains, among)

    def _trace(
        self, commit: str, family: RelatedCommits, contains: Contains, among: ReleaseSet
    ) -> Presence:
        alive: dict[str, ReleaseSet] = {}

        def standing(start: str) -> ReleaseSet:
            """Where a commit came in, and nothing that still stands has undone it."""
            todo = [start]
            while todo:
                current = todo[-1]
                undoers = self._undone_by(current, family)[0] if contains(current) else []
                if waiting := [other for other in undoers if other not in alive]:
                    todo += waiting
                    continue
                alive[todo.pop()] = contains(current) - ReleaseSet.union(
                    map(alive.__getitem__, undoers)
                )
            return alive[start]

        held: list[Ruling] = []
        unsure: list[Ruling] = []
        undone: list[Ruling] = []
        carriers = [carrier for carrier in family.carriers if contains(carrier)]

        def dropping(carrier: str) -> dict[str, Degree]:
            """The merges that left its change out, or may have, as `git merge -s ours` does."""
            merges = {m: p for m, p in self._bringing(carrier).items() if contains(m) & among}
            degrees = self._content.dropped_by(carrier, merges)
            return {merge: degree for merge, degree in degrees.items() if degree != "no"}

        for carrier, droppers in zip(carriers, gather(dropping, carriers), strict=True):
            releases = standing(carrier)
            reverts, maybe = self._undone_by(carrier, family)
            undone += [(standing(r), Reason("reverted", f"reverted by {r[:10]}")) for r in reverts]
            for merge in (merge for merge, degree in droppers.items() if degree == "yes"):
                reason = Reason("dropped", f"the merge {merge[:10]} left its change out")
                undone.append((releases & contains(merge), reason))
                releases -= contains(merge)
            doubts = {other: f"{other[:10]} may have reverted it" for other in maybe}
            doubts |= {merge: f"the merge {merge[:10]} may have left it out" for merge in droppers}
            for other, text in doubts.items():
                unsure.append((releases & contains(other), _unsure(text)))
                releases -= contains(other)
            kind: ReasonKind = "ancestor" if carrier == commit else "picked"
            held.append((releases, Reason(kind, family.carriers[carrier])))
        for other in sorted(family.maybe_carriers - family.carriers.keys()):
            reason = Reason("maybe-picked", f"{other[:10]} may have made some or all of its change")
            unsure.append((standing(other), reason))
        return Presence.of([*held, *unsure, *undone, (among, _NEVER)], among)

    def _undone_by(self, commit: str, subject: RelatedCommits) -> tuple[list[str], list[str]]:
        """The later commits that undo it, and those that may."""
        families = [self._related.of(commit), *([subject] if commit in subject.carriers else [])]
        sure: set[str] = set()
        for revert in sorted(set().union(*(family.reverts for family in families))):
            if revert not in sure:
                sure |= self._related.of(revert).carriers.keys()
        others = sure.union(*(family.maybe_reverts for family in families))
        later = self._history.descendants_among(commit, others - families[0].carriers.keys())
        return sorted(later & sure), sorted(later - sure)

    def _add_unannounced(self, commit: str) -> RelatedCommits:
        """Its related commits, and those on other branches that bring its lines unannounced."""
        family = self._related.of(commit)
        files = self._content.outline(commit).files
        later, earlier = self._history.at_or_after(commit), self._history.at_or_before(commit)
        renamed = self._other_paths(commit)
        carriers, maybe = dict(family.carriers), set(family.maybe_carriers)

        def search(number: int) -> dict[str, Degree]:
            own, is_new = files[number].path, not files[number].old
            paths = {own, *renamed[number]}
            others = defaultdict(list)
            for name in sorted(set(map(basename, paths))):
                for other, path in self._paths.changing(name):
                    if (is_new or path in paths) and not (later(other) or earlier(other)):
                        others[path].append(other)
            return self._content.brought_by(commit, number, others)

        def is_from_its_past(other: str) -> bool:
            """A pick of an ancestor, whose lines were gone again when the commit was written."""
            return any(
                map(earlier, self._related.of(other).carriers.keys() - family.carriers.keys())
            )

        for degrees in gather(search, range(len(renamed))):
            for other, degree in degrees.items():
                if degree == "yes" and not is_from_its_past(other):
                    carriers.setdefault(other, f"made again by {other[:10]}, known by its lines")
                else:
                    maybe.add(other)
        return family._replace(carriers=carriers, maybe_carriers=maybe)

    def _merges_bringing(self, commit: str) -> dict[str, str]:
        """The merges that have it from only some of their parents, each with one of those."""
        has_it, merges = self._history.at_or_after(commit), {}
        landed = self._history.landed.get(commit, len(self._history.mainline))
        for merge, oldest_fork in self._merges:
            if oldest_fork < landed and merge != commit and has_it(merge):
                parents = self._history.parents[merge]
                if len(having := list(filter(has_it, parents))) < len(parents):
                    merges[merge] = having[0]
        return merges

    @cached_property
    def _merges(self) -> list[tuple[str, int]]:
        """Each shipped merge, with the earliest of its parents' places on the default branch."""
        parents, forked = self._history.parents, self._history.forked
        merges = (commit for commit in self._paths.shipped if len(parents[commit]) > 1)
        return [(merge, min(forked[parent] for parent in parents[merge])) for merge in merges]


def _unsure(text: str) -> Reason:
    return Reason("maybe-reverted", text)
