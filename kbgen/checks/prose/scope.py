"""What a record's prose may be speaking of: the commits that it cites and the releases it names."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbgen.checks.changelog_receipts import latest_commit
from kbgen.checks.prose.reading import own_names
from kbgen.checks.ref_receipts import compare_ends
from kbgen.evidence.git import diffs
from kbgen.evidence.git.batching import gather
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.permalinks import Link
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check
from kbgen.tracking.path_roles import Role, role_of

_MOST_EDITED = 20
"""A change to more source files than this says little about where a name or a number is from."""


class SourceTree(NamedTuple):
    source: str
    snapshot: Snapshot

    @property
    def label(self) -> str:
        return self.snapshot.label if self.snapshot.package else f"commit {self.snapshot.label}"


class CitedFile(NamedTuple):
    source: str
    path: str
    blob: str


class Scope:
    """Each part is read when first asked for, and may raise UnavailableError."""

    def __init__(
        self,
        record: Record,
        source: str | None,
        checks: Sequence[Check],
        sources: Mapping[str, SourceIndex],
        named: Sequence[str],
        is_english: bool,
    ) -> None:
        """For the sentences about `source`, which name the versions in `named`.

        `checks` are of the receipts and searches that those sentences may rest on.
        """
        self.sources = sources
        self.index = sources.get(source or "")
        self.own_names = (
            own_names(self.index.name, self.index.source) if self.index else frozenset()
        )
        self.read = [c for c in checks if c.status == "verified" and c.source in sources]
        self.is_english = is_english
        self._record = record
        self._named = named
        self._is_all_read = len(self.read) == len(checks)

    @cached_property
    def files(self) -> list[CitedFile]:
        files = []
        for check in self.read:
            path = _cited_path(check)
            tree = self.tree_of(check) if path else None
            if path and tree:
                entry = self.sources[tree.source].store.lookup(tree.snapshot.tree, path)
                if entry and entry.is_file:
                    files.append(CitedFile(tree.source, path, entry.oid))
        return list(dict.fromkeys(files))

    @cached_property
    def edits(self) -> list[tuple[str, diffs.Change]]:
        """The source files that each cited commit or pull request changes, if they are few."""
        edits: list[tuple[str, diffs.Change]] = []
        for source, commit in self._cited_changes:
            before = self._parent_tree(source, commit)
            after = self._commit_tree(source, commit)
            if not (before and after):
                continue
            store = self.sources[source].store
            changes = diffs.changes(store, before.snapshot.tree, after.snapshot.tree)
            code = [each for each in changes if each.new and role_of(each.path) == Role.CODE]
            if len(code) <= _MOST_EDITED:
                edits += [(source, each) for each in code]
        return edits

    @cached_property
    def near_files(self) -> list[CitedFile]:
        """The files that the author had in front of them: cited, or changed by a cited commit."""
        edited = (CitedFile(source, each.path, each.new) for source, each in self.edits if each.new)
        return list(dict.fromkeys((*self.files, *edited)))

    @cached_property
    def cited(self) -> list[SourceTree]:
        """The trees of the receipts, the searches, and the links in `introduced` and `fixed`."""
        trees = [self.tree_of(check) for check in self.read]
        trees += [self._commit_tree(source, commit) for source, commit in self._changes]
        return list(dict.fromkeys(filter(None, trees)))

    @cached_property
    def others(self) -> list[SourceTree]:
        """The trees before the cited changes, which hold what they removed; and named releases."""
        trees = [self._parent_tree(source, commit) for source, commit in self._changes]
        if self.index:
            releases = self.index.releases
            named: list[int] = []
            for version in (*self._stated, *self._named):
                named += releases.named(version)
            for snapshot in gather(releases.snapshot, dict.fromkeys(named)):
                trees.append(SourceTree(self.index.name, snapshot))
        return [tree for tree in dict.fromkeys(trees) if tree and tree not in self.cited]

    @cached_property
    def messages(self) -> bytes:
        """Those of the cited commits and tags."""
        objects = list(self._changes)
        for check in self.read:
            if check.kind == "tag" and check.source and check.citation:
                tags = self.sources[check.source].upstream.refs.tags
                if tag := tags.get(check.citation.link.ref):
                    objects.append((check.source, tag))
        messages = []
        for source, oid in objects:
            if found := self.sources[source].store.read(oid):
                messages.append(found[1].partition(b"\n\n")[2])
        return b"\n".join(messages)

    @property
    def is_whole(self) -> bool:
        """Whether git showed all that the record rests on. A package may leave out any file."""
        if not self._is_all_read or any(tree.snapshot.package for tree in self.cited):
            return False
        return not self.index or all(map(self.index.releases.named, self._stated))

    def tree_of(self, check: Check) -> SourceTree | None:
        """The tree in which a receipt or a search was checked."""
        assert check.source
        upstream = self.sources[check.source].upstream
        if check.package and upstream.packages:
            return SourceTree(check.source, upstream.packages.snapshot(check.package))
        if check.commit:
            return self._commit_tree(check.source, check.commit)
        if check.basis == "changelog" and check.citation:
            latest = latest_commit(upstream, check.citation.link)
            return self._commit_tree(check.source, latest.commit) if latest else None
        return None

    @cached_property
    def _stated(self) -> list[str]:
        """The versions in the record's fields."""
        meta = self._record.meta
        stated = list(meta.versions)
        for receipt in meta.receipts:
            stated += receipt.versions or ()
        stated += (fix.version for fix in meta.fixed if fix.version)
        stated += (review.version for review in meta.reviews)
        return stated

    @cached_property
    def _cited_changes(self) -> list[tuple[str, str]]:
        """The source and commit of each receipt for a commit or a pull request."""
        changes = []
        for check in self.read:
            has_diff = check.citation and check.citation.link.traits.has_diff
            if has_diff and check.source and check.commit:
                changes.append((check.source, check.commit))
        return changes

    @cached_property
    def _changes(self) -> list[tuple[str, str]]:
        """Those, the ends of comparisons, and the commits in `introduced` and `fixed`."""
        changes = list(self._cited_changes)
        links = [c.citation.link for c in self.read if c.citation and c.kind == "compare"]
        links += (citation.link for citation in self._record.range_citations)
        for link in links:
            if link.source and link.source in self.sources:
                changes += ((link.source, c) for c in _commits(link, self.sources[link.source]))
        return list(dict.fromkeys(changes))

    def _parent_tree(self, source: str, commit: str) -> SourceTree | None:
        parents = self.sources[source].upstream.history.parents.get(commit)
        return self._commit_tree(source, parents[0]) if parents else None

    def _commit_tree(self, source: str, commit: str) -> SourceTree | None:
        peeled = self.sources[source].store.peel(commit)
        return SourceTree(source, Snapshot(peeled.tree, peeled.commit)) if peeled else None


def _cited_path(check: Check) -> str | None:
    if check.excerpt and check.excerpt.kind == "changelog":
        return check.excerpt.path
    if check.citation and check.citation.link.traits.is_text:
        return check.citation.link.path
    return None


def _commits(link: Link, index: SourceIndex) -> Iterator[str]:
    """The commit that a link to a change means; both ends of a comparison."""
    upstream = index.upstream
    for name in compare_ends(link.ref):
        if link.kind == "pull":
            commit = index.messages.pulls.get(int(name)) or upstream.refs.pulls.get(int(name))
        else:
            found = upstream.tags.get(name) or upstream.locate(name.lower()).commit
            commit = found.commit if found else None
        if not commit:
            raise UnavailableError(f"{link.label} can't be read")
        yield commit
