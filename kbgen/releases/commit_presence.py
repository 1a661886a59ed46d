"""What history says of a change: ancestry and picks bring it, and reverts and merges undo it."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.graph import CommitGraph
from kbgen.releases.answers import Presence, Reason, ReasonFor, ReasonKind
from kbgen.releases.changed_paths import ChangedPaths
from kbgen.releases.commit_content import CommitContent, Span
from kbgen.releases.commit_effect import Effect, Effects
from kbgen.releases.related_commits import RelatedCommits, RelatedFinder
from kbgen.releases.release_set import ReleaseSet
from kbgen.tracking.path_roles import Role, role_of

MOST_COMMITS = 100
"""A merge of more commits brings a whole branch, whose commits are not followed one by one."""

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
        effects: Effects,
        related: RelatedFinder,
    ) -> None:
        self._history, self._paths = history, paths
        self._content, self._effects, self._related = content, effects, related
        self._merges_bringing = lru_cache(None)(self._find_merges_bringing)

    def trace(
        self, commit: str, contains: Contains, among: ReleaseSet, earlier: Sequence[str] = ()
    ) -> Presence:
        """`earlier` are the other commits of a pull request that has no merge to stand for it.

        The commits of a pull request can be picked or reverted all together, or one by one.
        """
        change = self._content.span(commit, earlier)
        whole = self._trace(commit, self._related.on_every_branch(change), contains, among)
        members = self._history.merged_by(commit, MOST_COMMITS)
        if earlier:
            members = [each for each in (*earlier, commit) if len(self._history.parents[each]) == 1]
        members = self._that_count(members, commit)
        if not members:
            return whole
        parts = gather(lambda m: self._trace(m, self._related.of(m), contains, among), members)
        return _of_pull_request(whole, parts, among)

    def stands_at(self, commit: str, later: str) -> bool:
        """Whether its change had arrived at the `later` commit, with no sign of an undoing."""

        def contains(other: str) -> ReleaseSet:
            return ReleaseSet.where([self._history.at_or_before(later)(other)])

        return bool(self._trace(commit, self._related.of(commit), contains, ReleaseSet.of(0)).held)

    def _that_count(self, members: list[str], last: str) -> list[str]:
        """Not the commits undone before the `last`, nor those to tests if others change code."""
        self._related.prepare(members)
        roles = {}
        for member in members:
            roles[member] = min(map(role_of, self._paths.of(member)), default=Role.BOOKKEEPING)
        members = [member for member in members if roles[member] == min(roles.values())]
        standing = gather(lambda member: self.stands_at(member, last), members)
        return [member for member, stands in zip(members, standing, strict=True) if stands]

    def _trace(
        self, commit: str, related: RelatedCommits, contains: Contains, among: ReleaseSet
    ) -> Presence:
        standing = _Standing(lambda each: self._undoing(each, related)[0], contains)
        held: list[ReasonFor] = []
        unsure: list[ReasonFor] = []
        undone: list[ReasonFor] = []
        carriers = [carrier for carrier in related.carriers if contains(carrier)]
        dropping = gather(lambda carrier: self._dropping(carrier, contains, among), carriers)
        for carrier, merges in zip(carriers, dropping, strict=True):
            releases = standing.of(carrier)
            reverts, maybe_reverts = self._undoing(carrier, related)
            for revert in reverts:
                reason = Reason("reverted", f"reverted by {revert[:10]}")
                undone.append((standing.of(revert), reason))
            doubts = {other: f"{other[:10]} may have reverted it" for other in maybe_reverts}
            for merge, effect in merges.items():
                if effect == "undone":
                    reason = Reason("dropped", f"the merge {merge[:10]} left its change out")
                    undone.append((releases & contains(merge), reason))
                    releases -= contains(merge)
                else:
                    doubts[merge] = f"the merge {merge[:10]} may have left it out"
            for other, doubt in doubts.items():
                unsure.append((releases & contains(other), Reason("maybe-reverted", doubt)))
                releases -= contains(other)
            kind: ReasonKind = "picked"
            if carrier == commit:
                kind = "ancestor"
            held.append((releases, Reason(kind, related.carriers[carrier])))
        was_undone = ReleaseSet.union(releases for releases, _ in undone)
        for other in sorted(related.maybe_carriers - related.carriers.keys()):
            why = f"{other[:10]} may have made some or all of its change"
            doubt = f"it was undone, though {why}"
            unsure.append((standing.of(other) & was_undone, Reason("maybe-reverted", doubt)))
            unsure.append((standing.of(other), Reason("maybe-picked", why)))
        return Presence.of([*held, *unsure, *undone, (among, _NEVER)], among)

    def _undoing(self, commit: str, subject: RelatedCommits) -> tuple[list[str], list[str]]:
        """The later commits that undo it, and those that may. `subject` is what is traced."""
        own = self._related.of(commit)
        reverts, maybe_reverts = set(own.reverts), set(own.maybe_reverts)
        if commit in subject.carriers:
            reverts |= subject.reverts
            maybe_reverts |= subject.maybe_reverts
        sure: set[str] = set()
        for revert in sorted(reverts):
            if revert not in sure:
                sure |= self._related.of(revert).carriers.keys()
        others = (sure | maybe_reverts) - own.carriers.keys()
        later = self._history.descendants_among(commit, others)
        return sorted(later & sure), sorted(later - sure)

    def _dropping(self, carrier: str, contains: Contains, among: ReleaseSet) -> dict[str, Effect]:
        """The merges that left its change out, wholly or partly, as `git merge -s ours` does."""
        change = self._content.span(carrier)
        merges = [merge for merge in self._merges_bringing(carrier) if contains(merge.tip) & among]

        def blobs_at(commit: str) -> list[str | None]:
            files = self._content.outline(change).files
            return [self._content.blob(commit, file.path) for file in files]

        def effect_of(merge: Span) -> Effect:
            assert merge.base
            result = blobs_at(merge.tip)
            if result == blobs_at(merge.base):
                return "none"
            effect = self._effects.effect(change, merge)
            is_one_sided = result in map(blobs_at, self._history.parents[merge.tip])
            if effect == "undone" or not is_one_sided or not all(result):
                return effect
            # The merge took these files from its other side, which needs a pick of its own.
            if self._effects.effect(change, Span(change.base, merge.tip)) == "made":
                return "none"
            return "partly"

        dropping: dict[str, Effect] = {}
        for merge, effect in zip(merges, gather(effect_of, merges), strict=True):
            if effect in ("undone", "partly"):
                dropping[merge.tip] = effect
        return dropping

    def _find_merges_bringing(self, commit: str) -> list[Span]:
        """The merges that have it from only some of their parents, each from one of those."""
        has_it = self._history.at_or_after(commit)
        landed = self._history.landed.get(commit, len(self._history.mainline))
        merges = []
        for merge, oldest_fork in self._merges:
            if oldest_fork < landed and merge != commit and has_it(merge):
                parents = self._history.parents[merge]
                having = list(filter(has_it, parents))
                if len(having) < len(parents):
                    merges.append(Span(having[0], merge))
        return merges

    @cached_property
    def _merges(self) -> list[tuple[str, int]]:
        """Each shipped merge, with the earliest of its parents' places on the default branch."""
        merges = []
        for commit in self._paths.shipped:
            parents = self._history.parents[commit]
            if len(parents) > 1:
                merges.append((commit, min(self._history.forked[parent] for parent in parents)))
        return merges


class _Standing:
    """Where a commit came in and was not reverted, or the revert was itself undone."""

    def __init__(self, reverts_of: Callable[[str], list[str]], contains: Contains) -> None:
        self._reverts_of, self._contains = reverts_of, contains
        self._known: dict[str, ReleaseSet] = {}

    def of(self, commit: str) -> ReleaseSet:
        # A chain of reverts can be longer than Python's stack is deep.
        todo = [commit]
        while todo:
            current = todo[-1]
            reverts = []
            if self._contains(current):
                reverts = self._reverts_of(current)
            waiting = [revert for revert in reverts if revert not in self._known]
            if waiting:
                todo += waiting
                continue
            reverted = ReleaseSet.union(self._known[revert] for revert in reverts)
            self._known[todo.pop()] = self._contains(current) - reverted
        return self._known[commit]


def _of_pull_request(whole: Presence, parts: list[Presence], among: ReleaseSet) -> Presence:
    """From what is known of it as one change, and of each of its commits."""
    has_all = lacks_all = among
    for part in parts:
        has_all &= part.held
        lacks_all &= part.absent
    has_some = among - lacks_all
    undone = ReleaseSet.union(p.because("reverted", "dropped", "maybe-reverted") for p in parts)
    held = whole.held - (undone - has_all)
    partly_undone = has_some & undone

    reasons = [(releases & held, reason) for releases, reason in whole.reasons]
    reasons += [(some, reason) for some, reason in whole.reasons if reason.kind == "maybe-reverted"]
    reasons.append((partly_undone, Reason("maybe-reverted", "some of it may have been undone")))
    reasons.append((has_all, Reason("picked", "each of its commits was cherry-picked")))
    reasons.append((has_some, Reason("maybe-picked", "only some of its commits were found there")))
    for part in parts:
        reasons += [(some & undone, reason) for some, reason in part.reasons if reason != _NEVER]
    return Presence.of([*reasons, *whole.reasons], among)
