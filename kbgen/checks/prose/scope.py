"""What a record's prose may be speaking of: the commits that it cites and the releases it names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from kbgen.checks.changelog_receipts import latest_commit
from kbgen.checks.prose.spans import fold
from kbgen.checks.ref_receipts import compare_ends
from kbgen.evidence.git import diffs
from kbgen.evidence.git.batching import gather
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.config import Source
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


class CitedFile(NamedTuple):
    source: str
    path: str
    blob: str


def own_names(name: str, source: Source) -> set[str]:
    """What prose and commands may call a source, folded."""
    names = [name, source.label or "", source.home or "", *source.packages]
    names = [each.rpartition("/")[2] for each in names]
    starts = [each.replace("-", " ").partition(" ")[0] for each in names]
    return {fold(each).replace(" ", "") for each in (*names, *starts)} - {""}


class Scope:
    """Each part is read when first asked for, and may raise UnavailableError."""

    def __init__(
        self,
        record: Record,
        checks: Sequence[Check],
        sources: Mapping[str, SourceIndex],
        named: Sequence[str],
    ) -> None:
        """`checks` are of its receipts and searches. `named` are the versions in its prose."""
        self.sources = sources
        self._record, self._named = record, named
        self.read = [c for c in checks if c.status == "verified" and c.source in sources]
        self._unread = any(check.status in ("unchecked", "failed") for check in checks)
        self._has_pages = any(c.status == "listed" or c.basis == "saved-page" for c in checks)

    @cached_property
    def files(self) -> list[CitedFile]:
        files = []
        for check in self.read:
            if (path := _cited_path(check)) and (tree := self._tree(check)):
                entry = self.sources[tree.source].store.lookup(tree.snapshot.tree, path)
                files += (
                    [CitedFile(tree.source, path, entry.oid)] if entry and entry.is_file else []
                )
        return list(dict.fromkeys(files))

    @cached_property
    def edits(self) -> list[tuple[str, diffs.Change]]:
        """The source files that each cited commit or pull request changes, if they are few."""
        edits: list[tuple[str, diffs.Change]] = []
        for source, commit in self._cited_changes:
            for parent in self._parent_tree(source, commit):
                store, (after,) = self.sources[source].store, self._commit_tree(source, commit)
                changes = diffs.changes(store, parent.snapshot.tree, after.snapshot.tree)
                code = [each for each in changes if each.new and role_of(each.path) == Role.CODE]
                edits += [(source, each) for each in code] if len(code) <= _MOST_EDITED else []
        return edits

    @cached_property
    def near_files(self) -> list[CitedFile]:
        """The files that the author had in front of them: cited, or changed by a cited commit."""
        edited = (CitedFile(source, each.path, each.new) for source, each in self.edits if each.new)
        return list(dict.fromkeys((*self.files, *edited)))

    @cached_property
    def cited(self) -> list[SourceTree]:
        """The trees of the receipts, the searches, and the links in `introduced` and `fixed`."""
        changed = (tree for change in self._changes for tree in self._commit_tree(*change))
        return list(dict.fromkeys(filter(None, (*map(self._tree, self.read), *changed))))

    @cached_property
    def others(self) -> list[SourceTree]:
        """The trees before the cited changes, which hold what they removed; and named releases."""
        trees = [tree for change in self._changes for tree in self._parent_tree(*change)]
        if own := self.sources.get(self._record.source or ""):
            named = (i for name in (*self._stated, *self._named) for i in own.releases.named(name))
            snapshots = gather(own.releases.snapshot, dict.fromkeys(named))
            trees += [SourceTree(own.name, snapshot) for snapshot in snapshots]
        return [tree for tree in dict.fromkeys(trees) if tree not in self.cited]

    @cached_property
    def messages(self) -> bytes:
        """Those of the cited commits and tags."""
        objects = list(self._changes)
        for check in self.read:
            if check.kind == "tag" and check.source and check.citation:
                tags = self.sources[check.source].upstream.refs.tags
                objects += [
                    (check.source, oid) for oid in [tags.get(check.citation.link.ref)] if oid
                ]
        read = filter(None, (self.sources[source].store.read(oid) for source, oid in objects))
        return b"\n".join(data.partition(b"\n\n")[2] for _, data in read)

    @cached_property
    def spells_out_flags(self) -> bool:
        """Whether a cited file writes flags with their dashes."""
        texts = (self.sources[file.source].store.text(file.blob) for file in self.files)
        return any(re.search(rb"--(?<=[\s\"'`]--)[a-z]{2}", text.data) for text in texts)

    @property
    def is_whole(self) -> bool:
        """Whether git showed all that the record rests on. A package may leave out any file."""
        own = self.sources.get(self._record.source or "")
        return not (
            self._unread
            or self._has_pages
            or any(tree.snapshot.package for tree in self.cited)
            or (own and not all(own.releases.named(name) for name in self._stated))
        )

    @cached_property
    def _stated(self) -> list[str]:
        meta = self._record.meta
        return [
            *meta.versions,
            *(version for receipt in meta.receipts for version in receipt.versions or ()),
            *(fix.version for fix in meta.fixed if fix.version),
            *(review.version for review in meta.reviews),
        ]

    @cached_property
    def _cited_changes(self) -> list[tuple[str, str]]:
        """The source and commit of each receipt for a commit or a pull request."""
        return [
            (check.source, check.commit)
            for check in self.read
            if check.kind in ("commit", "pull") and check.source and check.commit
        ]

    @cached_property
    def _changes(self) -> list[tuple[str, str]]:
        """Those, the ends of comparisons, and the commits in `introduced` and `fixed`."""
        changes = [*self._cited_changes]
        links = [c.citation.link for c in self.read if c.citation and c.kind == "compare"]
        for link in (*links, *(citation.link for citation in self._record.range_citations)):
            if link.source and link.source in self.sources:
                changes += ((link.source, c) for c in _commits(link, self.sources[link.source]))
        return list(dict.fromkeys(changes))

    def _tree(self, check: Check) -> SourceTree | None:
        assert check.source
        upstream, commit = self.sources[check.source].upstream, check.commit
        if check.package and upstream.packages:
            return SourceTree(check.source, upstream.packages.snapshot(check.package))
        if not commit and check.basis == "changelog" and check.citation:
            latest = latest_commit(upstream, check.citation.link)
            commit = latest and latest.commit
        return next(self._commit_tree(check.source, commit), None) if commit else None

    def _parent_tree(self, source: str, commit: str) -> Iterator[SourceTree]:
        for parent in self.sources[source].upstream.history.parents.get(commit, [])[:1]:
            yield from self._commit_tree(source, parent)

    def _commit_tree(self, source: str, commit: str) -> Iterator[SourceTree]:
        if peeled := self.sources[source].store.peel(commit):
            yield SourceTree(source, Snapshot(peeled.tree, peeled.commit))


def _cited_path(check: Check) -> str | None:
    if check.excerpt and check.excerpt.kind == "changelog":
        return check.excerpt.path
    return check.citation.link.path if check.citation and check.kind in ("lines", "file") else None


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
