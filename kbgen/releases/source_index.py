"""A source as the checks see it. Each costly part is worked out when first needed, and once."""

from functools import cached_property, lru_cache
from posixpath import basename

from kbgen.cache import Cache
from kbgen.evidence.git import diffs
from kbgen.evidence.upstream import Upstream
from kbgen.records.forges import forge_of
from kbgen.releases.answers import Evidence, ReasonFor
from kbgen.releases.changed_paths import ChangedPaths
from kbgen.releases.commit_content import CommitContent, Span
from kbgen.releases.commit_effect import Effects
from kbgen.releases.commit_lines import EditFinder
from kbgen.releases.commit_messages import CommitLinks
from kbgen.releases.commit_presence import CommitTracer
from kbgen.releases.definition_history import DefinitionHistory
from kbgen.releases.equal_patches import EqualPatches
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.related_commits import RelatedFinder
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.tracker import Fates, Tracker
from kbgen.tracking.blob_matches import BlobMatcher
from kbgen.tracking.cited_text import CitedText


class SourceIndex:
    """The parts that rest on the source's history raise UnavailableError."""

    def __init__(self, upstream: Upstream, cache: Cache) -> None:
        self.name = upstream.name
        self.upstream = upstream
        self.source = upstream.source
        self.store = upstream.store
        self.cache = cache
        self.matcher = BlobMatcher(upstream.store, cache)
        self.tracker = Tracker(upstream.store, cache)
        self.changed_aside = lru_cache(None)(self._changed_aside)
        self._affordable = lru_cache(None)(self._count_affordable)
        self.answers: dict[Evidence, tuple[ReasonFor, ...]] = {}
        """What `presence` has said in this run."""
        self.fates: dict[CitedText, Fates] = {}
        """What the tracker has found in this run."""
        self.partly_read: set[Evidence] = set()
        """Evidence for which something that should have been readable was not."""

    @cached_property
    def releases(self) -> ReleaseList:
        return ReleaseList(self.upstream)

    @cached_property
    def file_versions(self) -> FileVersions:
        """Of the tagged releases."""
        trees = enumerate(release.tree for release in self.releases.releases)
        return FileVersions(
            self.store, {release: tree for release, tree in trees if tree}, self._searchable
        )

    @cached_property
    def messages(self) -> CommitLinks:
        history = self.upstream.history
        tips = [*history.mainline[-1:], *(tag.commit for tag in self.upstream.tags.values())]
        return CommitLinks(history, forge_of(self.source.home or "///", self.source.forge), tips)

    @cached_property
    def content(self) -> CommitContent:
        return CommitContent(self.store, self.cache, self.upstream.history)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.store, self.cache, self.content)

    @cached_property
    def edits(self) -> EditFinder:
        return EditFinder(self.cache, self.content, self.tracker.search)

    @cached_property
    def related(self) -> RelatedFinder:
        return RelatedFinder(
            self.upstream.history,
            self.messages,
            self._paths,
            EqualPatches(self.store, self.cache, self._paths),
            self.content,
            self.effects,
            self._other_paths,
        )

    @cached_property
    def tracer(self) -> CommitTracer:
        history = self.upstream.history
        return CommitTracer(history, self._paths, self.content, self.effects, self.related)

    @cached_property
    def definition_history(self) -> DefinitionHistory:
        return DefinitionHistory(self.store, self.tracker, self.upstream.history, self._shipped)

    def containing(self, commit: str) -> ReleaseSet:
        """The releases that descend from `commit`."""
        return ReleaseSet(self._containing.get(commit, 0))

    def inheriting(self, release: int, paths: set[str]) -> ReleaseSet:
        """The later releases that descend from the commit that last changed these files in it."""
        for commit in self.upstream.history.first_parents(self.releases[release].commit):
            if not paths.isdisjoint(self._paths.of(commit)):
                return self.containing(commit).after(release)
        return self.releases.tagged.after(release)

    def _changed_aside(self, release: int) -> set[str]:
        """The names of the files that a tag's branch changed since it left the default branch."""
        history, tagged = self.upstream.history, self.releases[release]
        assert tagged.commit and tagged.tree
        fork = self.content.tree(history.mainline[history.forked[tagged.commit]])
        return {basename(change.path) for change in diffs.changes(self.store, fork, tagged.tree)}

    def _searchable(self, among: ReleaseSet) -> ReleaseSet:
        return among & self._affordable(bool(among & self.releases.nightly))

    def _count_affordable(self, with_nightlies: bool) -> ReleaseSet:
        """As many releases as the limit on files allows: the newest first, and nightlies last."""
        nightly, trees = self.releases.nightly, self.file_versions.trees
        order = sorted(trees, key=lambda release: (release in nightly, -release))
        order = [release for release in order if with_nightlies or release not in nightly]
        listed = [trees[release] for release in order]
        return ReleaseSet.of(*order[: self.tracker.search.affordable(listed)])

    @cached_property
    def _containing(self) -> dict[str, int]:
        commits = filter(None, (release.commit for release in self.releases.releases))
        return self.upstream.history.spread({c: self.releases.at_commit(c).bits for c in commits})

    @cached_property
    def _shipped(self) -> list[str]:
        """The commits that a release or the default branch has. Others are work in progress."""
        history = self.upstream.history
        return [c for c in history.parents if c in self._containing or c in history.landed]

    @cached_property
    def _paths(self) -> ChangedPaths:
        history = self.upstream.history
        return ChangedPaths(self.store, self.cache, history, self._shipped)

    def _other_paths(self, change: Span) -> dict[str, set[str]]:
        """For each of a change's files, where later releases on other branches have its code."""
        releases = self.releases
        later = releases.tagged - releases.until(self.messages.of[change.tip].authored)
        apart = later - self.containing(change.tip)
        paths: dict[str, set[str]] = {}
        for edit in self.edits.find(change, self.file_versions, apart).edits:
            paths.setdefault(edit.file.path, set()).update(edit.paths)
        return paths
