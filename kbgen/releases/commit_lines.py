"""What the files of releases have in the place of each of a commit's edits."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from posixpath import basename
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Reason, ReasonFor
from kbgen.releases.commit_content import CommitContent, EditOutline, FileOutline, Span
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.tracking.edits import EditState
from kbgen.tracking.facts import Facts
from kbgen.tracking.line_search import FileTypes, LineSearch, Match, Query
from kbgen.tracking.path_roles import Role, role_of, suffix_of

_ENOUGH_BYTES = 30
"""Less text than this turns up in other files by chance."""
_HEADING_BYTES = 20
"""A shorter first line of a function, such as `def __init__(self):`, is in most files."""
_WORST_FIRST: tuple[EditState, ...] = ("doubtful", "missing", "unmade", "made", "rewritten")
"""Of two files that fit an edit equally well, the one that clears less is taken."""
_NOT_SEARCHED = Reason("undecidable", "its files were too many to search for the commit's code")

_IN_OWN_FILE = Namespace("edit-states", dict[str, list[EditState]])
_IN_OTHER_FILES = Namespace("moved-edit-states", dict[str, EditState])
_CALLED = Namespace("edit-called", dict[str, bool])


class EditInReleases(NamedTuple):
    file: FileOutline
    edit: EditOutline
    states: dict[EditState, ReleaseSet]
    """A release that couldn't be read is in none of them."""
    paths: set[str]
    """The other files in which its place was found."""

    def where(self, *states: EditState) -> ReleaseSet:
        return ReleaseSet.union(self.states.get(state, NO_RELEASES) for state in states)


class EditsInReleases(NamedTuple):
    edits: list[EditInReleases]
    helpers: list[EditInReleases]
    """The edits that only define what the others use."""
    unread: list[ReasonFor]
    """The releases in which some edit could not be looked for, and why."""

    def any_edit(self, *states: EditState) -> ReleaseSet:
        return ReleaseSet.union(edit.where(*states) for edit in self.edits)

    def most_edits(self, *states: EditState) -> ReleaseSet:
        """The releases where more than half of the edits are in one of these states."""
        counts = Counter(release for edit in self.edits for release in edit.where(*states))
        return ReleaseSet.of(*(each for each in counts if counts[each] > len(self.edits) / 2))

    def every_edit(self, *states: EditState) -> ReleaseSet:
        releases = self.any_edit(*states)
        for edit in self.edits:
            releases &= edit.where(*states)
        return releases


class _EditId(NamedTuple):
    span: Span
    file: int
    edit: int


class EditFinder:
    def __init__(self, cache: Cache, content: CommitContent, search: LineSearch) -> None:
        self._content, self._search = content, search
        self._in_own_file = Facts(cache, _IN_OWN_FILE)
        self._in_other_files = Facts(cache, _IN_OTHER_FILES)
        self._called = Facts(cache, _CALLED)

    def find(self, span: Span, files: FileVersions, among: ReleaseSet) -> EditsInReleases:
        """Each edit is looked for in its own file, and failing that in the others.

        Raises UnavailableError if the commit itself can't be read.
        """
        if not among:
            return EditsInReleases([], [], [])
        unread: list[ReasonFor] = []
        numbers = range(len(self._content.outline(span).files))
        by_file = gather(
            lambda number: self._read_file(span, number, files, among, unread), numbers
        )
        found = {}
        for file_number, edits in enumerate(by_file):
            for edit_number, edit in enumerate(edits):
                found[_EditId(span, file_number, edit_number)] = edit
        for follow in (self._follow, self._follow_function):
            jobs = [partial(follow, name, edit, files, unread) for name, edit in found.items()]
            gather(lambda job: job(), jobs)
        helpers = [each for each in found.values() if each.edit.is_helper]
        others = [each for each in found.values() if not each.edit.is_helper]
        return EditsInReleases(others, helpers, unread)

    def _read_file(
        self,
        span: Span,
        number: int,
        files: FileVersions,
        among: ReleaseSet,
        unread: list[ReasonFor],
    ) -> list[EditInReleases]:
        outline = self._content.outline(span).files[number]
        versions = files.blobs(outline.path, among)

        def read(blob: str) -> list[EditState] | None:
            try:
                file = self._content.patch(span).files[number]
                return [file.state(edit, blob) for edit in file.edits]
            except UnavailableError as fault:
                unread.append((versions[blob], Reason.unreadable(fault)))
                return None

        alike: dict[tuple[EditState, ...], ReleaseSet] = defaultdict(ReleaseSet)
        for blob, states in self._in_own_file.about((span, number), versions, read).items():
            alike[tuple(states)] |= versions[blob]
        without_the_file = among - ReleaseSet.union(versions.values())
        edits = []
        for position, edit in enumerate(outline.edits):
            by_state: dict[EditState, ReleaseSet] = defaultdict(ReleaseSet)
            by_state["not-found"] = without_the_file
            for row, releases in alike.items():
                by_state[row[position]] |= releases
            edits.append(EditInReleases(outline, edit, by_state, set()))
        return edits

    def _follow(
        self, edit_id: _EditId, found: EditInReleases, files: FileVersions, unread: list[ReasonFor]
    ) -> None:
        """Bring `found` up to date with what other files have: its code may have moved there."""
        lost = found.where("not-found")
        if found.edit.is_helper:
            lost = NO_RELEASES
        bare = NO_RELEASES
        if found.edit.adds_lines:
            bare = found.where("doubtful", "missing")
        query = _query_for(found.file, found.edit)
        if not query or not (lost or bare):
            return
        searched = files.searchable(lost | bare)
        unread.append((lost - searched, _NOT_SEARCHED))
        matches = self._matches(query, files, searched, unread)
        matches = {match: some for match, some in matches.items() if match.path != found.file.path}
        moved = {match: some & lost for match, some in matches.items() if some & lost}
        with_lines = {m: some & bare for m, some in matches.items() if m.sample and some & bare}
        self._take_best_files(edit_id, found, query, moved)
        called = self._calling(edit_id, files.blobs(found.file.path, bare), with_lines)
        _move(found, called, "rewritten")

    def _follow_function(
        self, edit_id: _EditId, found: EditInReleases, files: FileVersions, unread: list[ReasonFor]
    ) -> None:
        """Code that was reformatted as well as moved is found by its function's first line."""
        lost = found.where("not-found")
        heading = tuple(line.encode("latin-1") for line in found.edit.heading)
        if not lost or found.edit.is_helper or sum(map(len, heading)) < _HEADING_BYTES:
            return
        query = Query(heading, (), _types_like(found.file))
        moved = {}
        for match, releases in self._matches(query, files, files.searchable(lost), unread).items():
            if releases and match.path != found.file.path:
                moved[match] = releases
        self._take_best_files(edit_id, found, query, moved)

    def _matches(
        self, query: Query, files: FileVersions, among: ReleaseSet, unread: list[ReasonFor]
    ) -> dict[Match, ReleaseSet]:
        if not among:
            return {}
        found = self._search.find(query, [files.trees[release] for release in among])
        if found.unread:
            for release in among:
                if fault := found.unread.get(files.trees[release]):
                    unread.append((ReleaseSet.of(release), Reason.unreadable(fault)))
        return {match: files.having(match.path, match.blob) & among for match in found.matches}

    def _take_best_files(
        self, edit_id: _EditId, found: EditInReleases, query: Query, moved: dict[Match, ReleaseSet]
    ) -> None:
        """In each release, the file with the same name or the most neighbours gives the state."""
        own_path = found.file.path
        at_commit = {}
        for path in {match.path for match in moved}:
            if blob := self._content.blob(edit_id.span.tip, path):
                at_commit[path] = blob
        states = self._states(edit_id, {*at_commit.values(), *(match.blob for match in moved)})

        def has_same_name(match: Match) -> bool:
            return basename(match.path) == basename(own_path)

        def is_its_place(match: Match) -> bool:
            state = states[match.blob]
            if state == "not-found" or role_of(match.path) > role_of(own_path):
                return False
            if match.path in at_commit and states[at_commit[match.path]] != "not-found":
                # That file had such code already, so this is a twin and not a move.
                return False
            has_neighbours = match.cited > 0 and match.cited >= len(query.cited) / 2
            return has_neighbours or has_same_name(match) or state in ("made", "rewritten")

        def fit(match: Match) -> tuple[bool, int, int, str]:
            state = _WORST_FIRST.index(states[match.blob])
            return not has_same_name(match), -match.cited, state, match.path

        for match in sorted(filter(is_its_place, moved), key=fit):
            if releases := moved[match] & found.where("not-found"):
                _move(found, releases, states[match.blob])
                found.paths.add(match.path)

    def _states(self, edit_id: _EditId, blobs: Iterable[str]) -> dict[str, EditState]:
        def read(blob: str) -> EditState:
            file = self._content.patch(edit_id.span).files[edit_id.file]
            return file.state(file.edits[edit_id.edit], blob)

        return self._in_other_files.about(edit_id, sorted(blobs), read)

    def _calling(
        self, edit_id: _EditId, versions: dict[str, ReleaseSet], matches: dict[Match, ReleaseSet]
    ) -> ReleaseSet:
        """The releases where the edit's place calls a function, in another file, with its lines."""

        def is_called(pair: str) -> bool:
            own, other = pair.split()
            file = self._content.patch(edit_id.span).files[edit_id.file]
            edit = file.edits[edit_id.edit]
            place = edit.place_in(file.code(own))
            return bool(place and edit.is_called_from(place, file.code(other)))

        pairs: dict[str, ReleaseSet] = defaultdict(ReleaseSet)
        for blob, releases in versions.items():
            for match, having in matches.items():
                if releases & having:
                    pairs[f"{blob} {match.blob}"] |= releases & having
        called = self._called.about(edit_id, pairs, is_called)
        return ReleaseSet.union(pairs[pair] for pair in pairs if called[pair])


def _query_for(file: FileOutline, edit: EditOutline) -> Query | None:
    if sum(map(len, edit.neighbours + edit.lines)) < _ENOUGH_BYTES:
        return None
    neighbours = tuple(line.encode("latin-1") for line in edit.neighbours)
    lines = tuple(line.encode("latin-1") for line in edit.lines)
    return Query(neighbours, lines, _types_like(file))


def _types_like(file: FileOutline) -> FileTypes:
    is_support = role_of(file.path) != Role.CODE
    return FileTypes(suffix_of(file.path), others=False, test_cases=is_support)


def _move(found: EditInReleases, releases: ReleaseSet, state: EditState) -> None:
    for other in found.states:
        found.states[other] -= releases
    found.states[state] = found.where(state) | releases
