"""The tracker: what became of cited text in each of many releases.

Releases share most of their files, so it works on each distinct version of a file, and answers
for all the releases that have that version at once.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from kbgen import limits
from kbgen.cache import Cache
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Reason, ReasonFor
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet, add_to, grouped
from kbgen.tracking.cited_text import CitedText, Fate, FileVersion, Unread
from kbgen.tracking.line_search import LineSearch, Match, Query, query_for
from kbgen.tracking.other_files import OtherFiles
from kbgen.tracking.same_definition import DefinitionComparer
from kbgen.tracking.within_file import WithinFile

Fates = dict[Fate, ReleaseSet]

CITE_THE_COMMIT = "cite the commit that made the change, and mark older lines `role: context`"
TOO_MANY_FILES = Unread(
    f"it was not searched, as the source's releases have over {limits.SEARCHED_FILES:,} files",
    CITE_THE_COMMIT,
    is_fault=False,
)


class Tracker:
    def __init__(self, store: Store, cache: Cache) -> None:
        self._store = store
        self._queries: dict[tuple[object, ...], Query] = {}
        self.search = LineSearch(store, cache)
        self.within = WithinFile(store, cache)
        self.definitions = DefinitionComparer(store, cache)

    def track(self, cited: CitedText, files: FileVersions, among: ReleaseSet) -> Fates:
        """Each of the releases `among` is in exactly one of the answer's sets."""
        versions = files.blobs(cited.path, among)
        local = self._in_files(cited, {FileVersion(cited.path, b): s for b, s in versions.items()})
        add_to(local, Fate("gone"), among - ReleaseSet.union(versions.values()))
        fates = {fate: some for fate, some in local.items() if not _may_be_elsewhere(fate)}
        unsettled = {fate: some for fate, some in local.items() if _may_be_elsewhere(fate)}
        if not unsettled:
            return fates
        try:
            searched = self._search_for(cited, files, unsettled)
        except UnavailableError as fault:
            searched = _unsearched(unsettled, among, Unread(fault.reason, fault.hint))
        for fate, some in searched.items():
            add_to(fates, fate, some)
        return fates

    def matches(
        self, query: Query, files: FileVersions, among: ReleaseSet
    ) -> tuple[dict[Match, ReleaseSet], list[ReasonFor]]:
        """The releases that have each matching file, and those that could not be searched."""
        found = self.search.find(query, [files.trees[release] for release in among])
        unread = []
        for release in among if found.unread else ():
            if fault := found.unread.get(files.trees[release]):
                unread.append((ReleaseSet.of(release), Reason.unreadable(fault)))
        matches = {}
        for match in found.matches:
            if having := files.having(match.path, match.blob) & among:
                matches[match] = having
        return matches, unread

    def query(self, cited: CitedText) -> Query:
        """What to search whole trees for, to find the cited lines or their file."""
        if cited.key not in self._queries:
            text = self._store.text(cited.blob)
            self._queries[cited.key] = query_for(text, cited.path, cited.start, cited.end)
        return self._queries[cited.key]

    def _in_files(self, cited: CitedText, versions: Mapping[FileVersion, ReleaseSet]) -> Fates:
        def follow(file: FileVersion) -> Fate:
            try:
                return self.within.fate(cited, file)
            except UnavailableError as fault:
                return Fate("unreadable", unread=Unread(fault.reason, fault.hint))

        return grouped(gather(follow, versions), versions)

    def _search_for(self, cited: CitedText, files: FileVersions, local: Fates) -> Fates:
        """Look through every file of the releases where the text isn't plainly in its own."""
        query = self.query(cited)
        if not (query.cited if cited.start else query.sample):
            # Punctuation could be anywhere. An empty file can't be.
            is_empty = not self._store.text(cited.blob).data
            return local if is_empty else grouped(map(_not_proved_gone, local), local)

        among = ReleaseSet.union(local.values())
        searchable = files.searchable(among)
        matches, unread = self.matches(query, files, searchable)
        fates = _unsearched(local, among - searchable, TOO_MANY_FILES)
        for some, reason in unread:
            searchable -= some
            for fate, part in _unsearched(local, some, Unread(reason.text, reason.hint)).items():
                add_to(fates, fate, part)

        local = self._with_renamed_files(cited, _only(local, searchable), matches)
        groups = _by_matching_files(local, matches)
        found = gather(lambda group: self._elsewhere(cited, *group), groups)
        for fate, some in zip(found, groups.values(), strict=True):
            add_to(fates, fate, some)
        return fates

    def _with_renamed_files(
        self, cited: CitedText, local: Fates, matches: Mapping[Match, ReleaseSet]
    ) -> Fates:
        nameless = local.get(Fate("gone"), NO_RELEASES)
        renamed = self._renamed(cited, matches, nameless)
        fates = self._in_files(cited, renamed)
        found = ReleaseSet.union(renamed.values())
        for fate, some in local.items():
            add_to(fates, fate, some - found)
        return fates

    def _renamed(
        self, cited: CitedText, matches: Mapping[Match, ReleaseSet], among: ReleaseSet
    ) -> dict[FileVersion, ReleaseSet]:
        """Where just one new file has half of the cited file's sample, it is that file."""
        sample = self.query(cited).sample
        likely = {}
        seen = twice = NO_RELEASES
        for match, some in matches.items():
            if (some & among) and 2 * match.sample >= len(sample) and self._is_new(cited, match):
                likely[FileVersion(match.path, match.blob)] = some & among
                twice |= seen & some
                seen |= some
        return {file: some - twice for file, some in likely.items() if some - twice}

    def _is_new(self, cited: CitedText, match: Match) -> bool:
        """Whether a file that resembles the cited one has a name that the pin didn't have."""
        return match.sample > 0 and not self._store.lookup(cited.snapshot.tree, match.path)

    def _elsewhere(self, cited: CitedText, local: Fate, matches: tuple[Match, ...]) -> Fate:
        if not _may_be_elsewhere(local):
            return local
        if not matches:
            return _not_proved_gone(local) if local.candidates else local

        def find() -> Fate:
            fate = local
            if cited.start:
                search_pin = partial(self._matches_at_pin, cited)
                others = OtherFiles(self._store, self.within, cited, self.query(cited), search_pin)
                fate = others.fate(local, matches)
            if fate == Fate("gone") and self._may_be_in_a_renamed_file(cited, matches):
                return Fate("ambiguous")
            return fate

        content = ascii((cited.snapshot.tree, local, matches)).encode()
        try:
            return self.within.remember(cited, hashlib.sha256(content).hexdigest()[:32], find)
        except UnavailableError as fault:
            return _or_unread(local, Unread(fault.reason, fault.hint))

    def _matches_at_pin(self, cited: CitedText) -> list[Match]:
        pin = FileVersions(self._store, {0: cited.snapshot.tree})
        matches, unread = self.matches(self.query(cited), pin, ReleaseSet.of(0))
        for _, why in unread:
            raise UnavailableError(why.text, why.hint)
        return list(matches)

    def _may_be_in_a_renamed_file(self, cited: CitedText, matches: tuple[Match, ...]) -> bool:
        """A file that was split or rewritten leaves only a third of its sample in one place."""
        sample = self.query(cited).sample
        files = [
            FileVersion(match.path, match.blob)
            for match in matches
            if 3 * match.sample >= len(sample) and self._is_new(cited, match)
        ]
        fates = gather(lambda file: self.within.fate(cited, file), files)
        return any(fate.state != "gone" or fate.candidates for fate in fates)


def _may_be_elsewhere(fate: Fate) -> bool:
    return fate.state == "gone" or (fate.state == "edited" and not fate.is_certain)


def _not_proved_gone(fate: Fate) -> Fate:
    return fate._replace(state="ambiguous") if fate.state == "gone" else fate


def _or_unread(local: Fate, why: Unread) -> Fate:
    """With no search, an edit is still an edit, but nothing is known to be gone."""
    return local if local.state == "edited" else Fate("unreadable", file=local.file, unread=why)


def _unsearched(local: Fates, among: ReleaseSet, why: Unread) -> Fates:
    chosen = _only(local, among)
    return grouped((_or_unread(fate, why) for fate in chosen), chosen)


def _only(fates: Fates, among: ReleaseSet) -> Fates:
    return {fate: some & among for fate, some in fates.items() if some & among}


def _by_matching_files(
    local: Fates, matches: Mapping[Match, ReleaseSet]
) -> dict[tuple[Fate, tuple[Match, ...]], ReleaseSet]:
    """The releases that agree both in the cited file and in the other files that match."""
    files_of: dict[int, list[Match]] = defaultdict(list)
    for match, some in matches.items():
        for release in some:
            files_of[release].append(match)
    groups: dict[tuple[Fate, tuple[Match, ...]], ReleaseSet] = {}
    for fate, some in local.items():
        own_path = fate.file.path if fate.file else None
        for release in some:
            others = tuple(match for match in files_of[release] if match.path != own_path)
            add_to(groups, (fate, others), ReleaseSet(1 << release))
    return groups
