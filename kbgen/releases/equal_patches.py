"""The commits whose patch is the same as a given commit's, or its opposite."""

from collections.abc import Iterable

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git import patch_ids
from kbgen.evidence.git.patch_ids import PatchId
from kbgen.evidence.git.store import Store
from kbgen.releases.changed_paths import ChangedPaths
from kbgen.tracking.path_roles import without_bookkeeping

_PATCH_IDS = Namespace("patch", list[PatchId])
"""Empty for a commit that changes nothing."""


class EqualPatches:
    """Changelogs and lock files are left out. Every method raises UnavailableError."""

    def __init__(self, store: Store, cache: Cache, paths: ChangedPaths) -> None:
        self._store, self._cache, self._paths = store, cache, paths
        self._ids: dict[str, list[PatchId]] = {}

    def prepare(self, commits: set[str]) -> None:
        """Read at once all that questions about these commits will need."""
        self._paths.read(commits)
        self._identify({other for commit in commits for other in self._with_same_paths(commit)})

    def same_and_opposite(self, commit: str) -> tuple[set[str], set[str]]:
        group = self._with_same_paths(commit)
        self._identify(group)
        same: set[str] = set()
        opposite: set[str] = set()
        for own in self._ids.get(commit, ()):
            for other in group - {commit}:
                edits = [theirs.edits for theirs in self._ids[other]]
                if own.edits in edits:
                    same.add(other)
                elif own.inverse in edits:
                    opposite.add(other)
        return same, opposite

    def _with_same_paths(self, commit: str) -> set[str]:
        """It and the other commits that change the same paths; nothing, if it is alone."""
        group = {commit, *self._paths.same_as(commit)}
        if len(group) == 1:
            return set()
        return group

    def _identify(self, commits: Iterable[str]) -> None:
        unknown = {}
        new = [commit for commit in commits if commit not in self._ids]
        for commit, parent in self._paths.first_parents(new).items():
            remembered = self._cache.peek(_PATCH_IDS, (commit, parent))
            if remembered is None:
                unknown[commit] = parent
            else:
                self._ids[commit] = remembered
        if not unknown:
            return
        found = patch_ids.patch_ids(self._store, unknown, without_bookkeeping)
        for commit, parent in unknown.items():
            self._ids[commit] = []
            if commit in found:
                self._ids[commit].append(found[commit])
            self._cache.put(_PATCH_IDS, (commit, parent), self._ids[commit])
