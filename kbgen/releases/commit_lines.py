"""Looking for a commit's edits in the files of releases."""

from functools import reduce

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.diffs import Change
from kbgen.evidence.git.store import Store
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Reason, Ruling
from kbgen.releases.commit_content import CommitContent
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.tracker import Tracker
from kbgen.tracking.cited_text import CitedText
from kbgen.tracking.facts import Facts
from kbgen.tracking.line_search import FileTypes, Match, Query, squeezed
from kbgen.tracking.patch import Showing
from kbgen.tracking.path_roles import Role, role_of, suffix_of

_SHOWINGS = Namespace("showings", dict[str, Showing])
_MAIN_FILES = 3
"""Any commit that makes most of a change edits one of its few most edited files."""
_ENOUGH_BYTES = 30
"""Less new text than this turns up in other files by chance."""


class CommitLines:
    """A release that can't be read goes to `faults`. Such a commit raises UnavailableError."""

    def __init__(
        self, store: Store, cache: Cache, content: CommitContent, tracker: Tracker
    ) -> None:
        self._store, self._content, self._tracker = store, content, tracker
        self._showings = Facts(cache, _SHOWINGS)

    def unmade(
        self, commit: str, files: FileVersions, among: ReleaseSet, faults: list[Ruling]
    ) -> ReleaseSet:
        """The releases where every place that the commit edits stands as the commit found it."""
        showings = self._if_undone(commit, files, among, faults)
        return ReleaseSet.union(some for showing, some in showings.items() if showing.is_unmade)

    def undone(
        self, commit: str, files: FileVersions, among: ReleaseSet, faults: list[Ruling]
    ) -> ReleaseSet:
        """Those, and the releases with most of the lines that it removed and few of its own."""
        showings = self._if_undone(commit, files, among, faults)
        return ReleaseSet.union(some for showing, some in showings.items() if showing.is_undone)

    def anywhere(
        self, commit: str, files: FileVersions, among: ReleaseSet, faults: list[Ruling]
    ) -> ReleaseSet:
        """The releases that have many of the commit's lines, in their own files or in others."""
        if not among or not self._content.outline(commit).files:
            return NO_RELEASES

        def in_place() -> ReleaseSet:
            showings = self.shown(commit, files, among, faults)
            return ReleaseSet.union(some for each, some in showings.items() if each.is_partial)

        def elsewhere() -> ReleaseSet:
            return self._elsewhere(commit, files, among, faults)

        return ReleaseSet.union(gather(lambda look: look(), (in_place, elsewhere)))

    def shown(
        self, commit: str, files: FileVersions, among: ReleaseSet, faults: list[Ruling]
    ) -> dict[Showing, ReleaseSet]:
        """How far those releases show the commit's edits, in its files under any name."""
        numbers = range(len(self._content.outline(commit).files))
        parts = gather(lambda n: self._in_file(commit, n, files, among, faults), numbers)
        return reduce(_combined, parts, {Showing(): among})

    def paths(self, commit: str, files: FileVersions, among: ReleaseSet) -> list[set[str]]:
        """For each of the commit's most edited files, the names that it has in those releases."""

        def names(file: Change) -> set[str]:
            return {path for path, _ in self._versions(commit, file, files, among)}

        return gather(names, self._content.outline(commit).files[:_MAIN_FILES])

    def _if_undone(
        self, commit: str, files: FileVersions, among: ReleaseSet, faults: list[Ruling]
    ) -> dict[Showing, ReleaseSet]:
        """`shown`, for the few releases whose version of the most edited file suggests it."""
        # That a file is missing says nothing of whether the commit that added it was undone.
        if not among or not any(file.old for file in self._content.outline(commit).files):
            return {}
        among = ReleaseSet.union(
            some
            for first, some in self._in_file(commit, 0, files, among, faults).items()
            if first.unmade == first.edits
            or (2 * first.back >= first.removed and not first.is_partial)
        )
        return self.shown(commit, files, among, faults) if among else {}

    def _versions(
        self, commit: str, file: Change, files: FileVersions, among: ReleaseSet
    ) -> dict[tuple[str, str], ReleaseSet]:
        """A file that the commit adds or deletes is looked for only under its own name."""
        if not (file.old and file.new):
            return {(file.path, blob): some for blob, some in files.blobs(file.path, among).items()}
        cited = CitedText(Snapshot(self._content.tree(commit)), file.path, file.new)
        return {
            (*file,): some for file, some in self._tracker.versions(cited, files, among).items()
        }

    def _in_file(
        self, commit: str, number: int, files: FileVersions, among: ReleaseSet, faults: list[Ruling]
    ) -> dict[Showing, ReleaseSet]:
        file = self._content.outline(commit).files[number]
        versions: dict[str, ReleaseSet] = {}
        for (_, blob), some in self._versions(commit, file, files, among).items():
            versions[blob] = versions.get(blob, NO_RELEASES) | some
        if rest := among - ReleaseSet.union(versions.values()):
            versions[""] = rest

        def find(blob: str) -> Showing | None:
            try:
                return self._content.patch(commit).files[number].showing(blob or None)
            except UnavailableError as fault:
                faults.append((versions[blob], Reason.unreadable(fault)))
                return None

        shown: dict[Showing, ReleaseSet] = {}
        subject = (self._content.key(commit), number)
        for blob, showing in self._showings.about(subject, versions, find).items():
            shown[showing] = shown.get(showing, NO_RELEASES) | versions[blob]
        return shown

    def _elsewhere(
        self, commit: str, files: FileVersions, among: ReleaseSet, faults: list[Ruling]
    ) -> ReleaseSet:
        """Where a file has half the lines that the commit added to its most edited one."""
        outline = self._content.outline(commit)
        path, lines = outline.files[0].path, tuple(line.encode("latin-1") for line in outline.added)
        if sum(map(len, lines)) < _ENOUGH_BYTES:
            return NO_RELEASES
        types = FileTypes(suffix_of(path), others=False, test_cases=role_of(path) != Role.CODE)
        query = Query(lines, (), types)
        matches, unread = self._tracker.matches(query, files, files.searchable(among))
        faults += unread
        parent = self._content.tree(self._content.key(commit)[-1])

        def is_new(match: Match) -> bool:
            if match.path == path or role_of(match.path) != role_of(path):
                return False
            entry = self._store.lookup(parent, match.path)
            before = squeezed(self._store.text(entry.oid).data) if entry and entry.is_file else []
            return 2 * len(set(lines).intersection(before)) < len(lines)

        answers = zip(matches.values(), gather(is_new, matches), strict=True)
        return ReleaseSet.union(some for some, answer in answers if answer)


def _combined(
    ones: dict[Showing, ReleaseSet], others: dict[Showing, ReleaseSet]
) -> dict[Showing, ReleaseSet]:
    groups: dict[Showing, ReleaseSet] = {}
    for one, these in ones.items():
        for other, those in others.items():
            if both := these & those:
                total = Showing.total([one, other])
                groups[total] = groups.get(total, NO_RELEASES) | both
    return groups
