"""Which releases hold cited lines, a file or a folder."""

from collections.abc import Iterator
from itertools import compress
from typing import Literal

from kbgen import limits
from kbgen.cache import Cache, Namespace
from kbgen.evidence.blob_text import BlobText, needle_of
from kbgen.evidence.git import diffs
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Reason, Ruling
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.tracking.facts import Facts
from kbgen.tracking.follow import CitedText, Follower
from kbgen.tracking.line_map import has_its_neighbours, is_distinctive
from kbgen.tracking.line_search import TELLING, Match, Query
from kbgen.tracking.path_roles import role_of, suffix_of

_Fate = Literal["same", "changed", "deleted"]
_FATES = Namespace("fates", dict[str, _Fate])
_FOLDER_FILES = 5
_PROBED = 30

CITE_THE_COMMIT = "cite the commit that made the change, and mark older lines `role: context`"
_TOO_MANY = Reason(
    "undecidable",
    f"it was not searched, as the source's releases have over {limits.SEARCHED_FILES:,} files",
    CITE_THE_COMMIT,
)


class ContentFinder:
    def __init__(self, store: Store, cache: Cache, follower: Follower) -> None:
        self._store, self._follower = store, follower
        self._fates = Facts(cache, _FATES)

    def rulings(
        self,
        cited: CitedText,
        kind: str,
        files: FileVersions,
        among: ReleaseSet,
    ) -> list[Ruling]:
        """Where `cited` is, in the releases `among`. `kind` is that of its `Evidence`."""
        what = "folder" if kind == "tree" else kind
        be = "are" if what == "lines" else "is"
        same = Reason("same", f"the same {what}")
        changed = Reason(
            "changed", f"the cited {what} {be} different there, or could not be followed"
        )
        rulings: list[Ruling] = []
        versions = files.blobs(cited.path, among)
        if what == "folder":
            versions = {entry.oid: some & among for entry, some in files.at(cited.path).items()}
        fates = self._fates_in(cited, versions, rulings)
        for blob, fate in fates.items():
            if fate != "deleted":
                rulings.append((versions[blob], same if fate == "same" else changed))
        rest = among - ReleaseSet.union(some for some, _ in rulings)
        if rest and (unsearched := rest - files.searchable(rest)):
            rulings.append((unsearched, _TOO_MANY))
            rest -= unsearched
        if rest:
            nameless = rest - ReleaseSet.union(versions.values())
            try:
                if what == "folder":
                    rulings += self._folder_elsewhere(cited, files, rest, changed)
                else:
                    rulings += self._elsewhere(cited, files, rest, nameless, same, changed)
            except UnavailableError as fault:
                rulings.append((rest, Reason.unreadable(fault)))
        return [*rulings, (rest, Reason("gone", f"the cited {what} {be} nowhere in it"))]

    def versions(
        self,
        cited: CitedText,
        files: FileVersions,
        among: ReleaseSet,
    ) -> dict[tuple[str, str], ReleaseSet]:
        """The path and blob of the cited file in each release, renamed or not."""
        versions = {(cited.path, b): some for b, some in files.blobs(cited.path, among).items()}
        nameless = among - ReleaseSet.union(versions.values())
        if nameless and (nameless := files.searchable(nameless)):
            query = self._follower.query(cited)
            renamed = self._renamed(cited, query, self.matches(query, files, nameless)[0])
            versions |= {match[:2]: some for match, some in _surely(query, renamed).items()}
        return versions

    def matches(
        self, query: Query, files: FileVersions, among: ReleaseSet
    ) -> tuple[dict[Match, ReleaseSet], list[Ruling]]:
        """The releases that have each matching file, and those that could not be searched."""
        found = self._follower.search.find(query, [files.trees[release] for release in among])
        faults = ((i, found.unread.get(files.trees[i])) for i in (among if found.unread else ()))
        unread = [(ReleaseSet.of(i), Reason.unreadable(fault)) for i, fault in faults if fault]
        having = ((match, files.having(match.path, match.blob) & among) for match in found.matches)
        return {match: some for match, some in having if some}, unread

    def _renamed(
        self, cited: CitedText, query: Query, matches: dict[Match, ReleaseSet]
    ) -> dict[Match, ReleaseSet]:
        """Of the matches in releases that lack the cited path, those that may be that file."""
        return {
            match: some
            for match, some in matches.items()
            if some and 3 * match.sample >= len(query.sample) > 0
            if not self._store.lookup(cited.snapshot.tree, match.path)
        }

    def _fates_in(
        self, cited: CitedText, versions: dict[str, ReleaseSet], faults: list[Ruling]
    ) -> dict[str, _Fate]:
        """What became of `cited` in each version of its file. Unreadable ones go to `faults`."""
        if not cited.start:
            return {blob: "same" if blob == cited.blob else "changed" for blob in versions}

        def find(blob: str) -> _Fate | None:
            try:
                return self._fate(cited, blob)
            except UnavailableError as fault:
                faults.append((versions[blob], Reason.unreadable(fault)))
                return None

        return self._fates.about(cited[2:], versions, find)

    def _fate(self, cited: CitedText, blob: str) -> _Fate:
        assert cited.start and cited.end
        if blob == cited.blob:
            return "same"
        old, new = self._store.text(cited.blob), self._store.text(blob)
        if new.not_text or _is_edited(old, new, cited.start, cited.end):
            return "changed"
        match = self._follower.within(cited, blob)
        if match.state == "same" and has_its_neighbours(
            old, new, cited.start, cited.end, match.start
        ):
            return "same"
        return "deleted" if match.state == "deleted" and not match.candidates else "changed"

    def _elsewhere(
        self,
        cited: CitedText,
        files: FileVersions,
        among: ReleaseSet,
        nameless: ReleaseSet,
        same: Reason,
        changed: Reason,
    ) -> list[Ruling]:
        """Search the releases that lack `cited` at its path, or (`nameless`) the path."""
        query = self._follower.query(cited)
        if not (query.cited if cited.start else query.sample):
            # Nothing but punctuation, which could be anywhere. An empty file can't be anywhere.
            return [(among, changed)] if self._store.text(cited.blob).data else []
        matches, rulings = self.matches(query, files, among)
        renamed = self._renamed(cited, query, {m: some & nameless for m, some in matches.items()})
        copies = {m: some for m, some in matches.items() if m.cited == len(query.cited) > 0}
        copied = ReleaseSet.union(copies.values())
        near = {m: some for m, some in matches.items() if m.cited and some - copied}
        likeness = gather(lambda match: self._follower.is_likeness(cited, match), near)
        alike = copies | dict(compress(near.items(), likeness))
        versions: dict[str, ReleaseSet] = {}
        for match, some in renamed.items():
            versions[match.blob] = versions.get(match.blob, NO_RELEASES) | some
        fates = self._fates_in(cited, versions, rulings)
        for match, some in _surely(query, renamed).items():
            if fates.get(match.blob) == "same":
                rulings.append((some, same._replace(text=f"{same.text}, in {match.path}")))
        once = _once(copies)
        for match, some in copies.items():
            if some & once and self._has_moved(cited, query, match):
                rulings.append((some & once, same._replace(text=f"{same.text}, in {match.path}")))
        rulings += [
            (some, changed) for m, some in renamed.items() if fates.get(m.blob) != "deleted"
        ]
        for match, some in alike.items():
            rulings.append((some, Reason("changed", f"similar lines stand in {match.path}")))
        return rulings

    def _folder_elsewhere(
        self, cited: CitedText, files: FileVersions, among: ReleaseSet, changed: Reason
    ) -> Iterator[Ruling]:
        """A folder that had another name is known by a few of its files."""
        inside = diffs.files(self._store, cited.blob)
        chosen = list(inside.items())[:: max(len(inside) // _FOLDER_FILES, 1)]
        self._store.require(blob for _, blob in chosen)
        for name, blob in chosen:
            query = self._follower.query(cited._replace(path=name, blob=blob))
            matches, unread = self.matches(query, files, among)
            yield from unread
            for match, some in matches.items():
                if not self._store.lookup(cited.snapshot.tree, match.path):
                    yield some, changed

    def _has_moved(self, cited: CitedText, query: Query, match: Match) -> bool:
        """Whether the only copy in a release is the cited block, of which the pin had no other."""
        assert cited.start and cited.end
        kinds = {(role_of(path), suffix_of(path)) for path in (cited.path, match.path)}
        lines = self._store.text(cited.blob).cut(cited.start, cited.end)
        if len(kinds) > 1 or len(query.cited) < 3 or not is_distinctive(lines):
            return False
        faults: list[Ruling] = []
        if self._fates_in(cited, {match.blob: NO_RELEASES}, faults).get(match.blob) != "same":
            return False
        pin = ReleaseSet.of(0)
        at_pin, unread = self.matches(
            query, FileVersions(self._store, {0: cited.snapshot.tree}), pin
        )
        return not unread and sum(other.cited == len(query.cited) for other in at_pin) == 1


def _is_edited(old: BlobText, new: BlobText, start: int, end: int) -> bool:
    """Whether the block isn't in `new` as it was, but half of the lines that only it had are.

    That takes no diff, and a diff would call the block deleted if it had also moved in its file.
    """
    block = old.cut(start, end)
    if new.occurrences(needle_of(block)):
        return False
    own = [line for line in map(bytes.strip, block[:_PROBED]) if len(line) >= TELLING]
    own = [line for line in own if old.data.count(line) == 1]
    return 0 < len(own) <= 2 * sum(line in new.data for line in own)


def _surely(query: Query, renamed: dict[Match, ReleaseSet]) -> dict[Match, ReleaseSet]:
    """Where just one file has half of the cited file's sample, it is that file."""
    likely = {
        match: some for match, some in renamed.items() if 2 * match.sample >= len(query.sample)
    }
    once = _once(likely)
    return {match: some & once for match, some in likely.items() if some & once}


def _once(matches: dict[Match, ReleaseSet]) -> ReleaseSet:
    """The releases that have exactly one of these files."""
    seen = again = NO_RELEASES
    for some in matches.values():
        again |= seen & some
        seen |= some
    return seen - again
