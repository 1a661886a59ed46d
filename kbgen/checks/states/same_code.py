"""The releases in which a finding's cited code is as it was at the pin, or in another release."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kbgen import limits
from kbgen.checks.search_presence import search_presence
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.presence import Evidence, presence, versions_of, within_reach
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import SearchRun
from kbgen.tracking.follow import CitedText
from kbgen.tracking.quotes import find_quote, lines_of_quote


class CodeReceipt(NamedTuple):
    """Verified lines, a file or a folder."""

    evidence: Evidence
    cited: CitedText
    quote: str | None


class CodeComparison(NamedTuple):
    same: ReleaseSet = NO_RELEASES
    quotes_kept: ReleaseSet = NO_RELEASES
    """Some passages were edited, and each of those still has its quote."""
    unread: ReleaseSet = NO_RELEASES
    doubts: Sequence[tuple[ReleaseSet, str]] = ()
    """Why the others are neither, in a reader's words."""


@dataclass(frozen=True, slots=True)
class CitedCode:
    index: SourceIndex
    passages: Sequence[CodeReceipt]
    searches: Sequence[SearchRun]

    def __bool__(self) -> bool:
        return bool(self.passages or self.searches)

    def as_at_pin(self, among: ReleaseSet) -> CodeComparison:
        try:
            found = self._as_at_pin(among & (reach := self._within_reach()))
        except UnavailableError as fault:
            why = f"the cited code could not be compared: {fault.reason}"
            return CodeComparison(unread=among, doubts=[(among, why)])
        far = among - reach
        doubt = far, "it has no tag, and its package was not downloaded"
        return found._replace(unread=found.unread | far, doubts=[doubt, *found.doubts])

    def as_in(self, release: int, among: ReleaseSet) -> ReleaseSet:
        """Those of `among` whose code is the same as in `release`."""
        try:
            return self._as_in(release, among & self._within_reach())
        except UnavailableError:
            return NO_RELEASES

    def _as_at_pin(self, among: ReleaseSet) -> CodeComparison:
        placed = gather(
            lambda passage: presence(self.index, passage.evidence, among), self.passages
        )
        pairs = list(zip(self.passages, placed, strict=True))
        kept = gather(lambda pair: self._keeping_quote(pair[0], among - pair[1].held), pairs)
        same = alike = gone = among
        for found, edited in zip(placed, kept, strict=True):
            same &= found.held
            alike &= found.held | edited
            gone &= found.absent
        # Searching is the costly part, so it is left to the releases that are still in question.
        results = gather(lambda run: search_presence(run, self.index, alike), self.searches)
        failing = ReleaseSet.union(alike - result.holds for result in results)
        doubts = [
            (some, f"the cited code could not be read there: {reason.text}")
            for found in placed
            for some, reason in found.reasons
            if reason.kind == "unreadable"
        ]
        unread = ReleaseSet.union(some for some, _ in doubts)
        doubts += [
            (ReleaseSet.union(r.differs for r in results), "a search gives another result there"),
            (failing, "a search could not be run there"),
            (gone - alike, "the cited code is not there, but other code may do the same"),
            (among - alike, "the cited code differs there, and nobody has reviewed it"),
        ]
        return CodeComparison(same - failing, alike - same - failing, unread, doubts)

    def _as_in(self, release: int, among: ReleaseSet) -> ReleaseSet:
        own = ReleaseSet.of(release)
        among |= own
        matches = gather(lambda passage: self._matching(passage, release, among), self.passages)
        # Where every passage has left its file, nothing is known of the code that took over.
        if matches and not any(is_found for _, is_found in matches):
            return NO_RELEASES
        for matching, _ in matches:
            among &= matching
        asked = among | own
        for found in gather(lambda run: search_presence(run, self.index, asked), self.searches):
            groups = (found.holds, *found.differing)
            among &= next((group for group in groups if release in group), NO_RELEASES)
        return among - own

    def _within_reach(self) -> ReleaseSet:
        """A release that has no tag costs a download, so only those near a pin or the end count."""
        releases = self.index.releases
        near = (within_reach(self.index, passage.evidence) for passage in self.passages)
        pins = (releases.at_commit(run.commit) for run in self.searches)
        newest = ReleaseSet.of(*releases.by_version[-limits.PACKAGES_EACH_WAY :])
        return ReleaseSet.union([releases.tagged, newest, *near, *pins])

    def _matching(
        self, passage: CodeReceipt, release: int, among: ReleaseSet
    ) -> tuple[ReleaseSet, bool]:
        """The releases where the passage is as in `release`, and whether that has its file."""
        if release in (held := presence(self.index, passage.evidence, among).held & among):
            return held, True
        versions = versions_of(self.index, passage.cited, among)
        same_file = next((some for some in versions.values() if release in some), None)
        if same_file is None:
            return among - held - ReleaseSet.union(versions.values()), False
        there = moved_to(self.index, passage.cited, release)
        if there and there.start:
            evidence = Evidence("lines", there.snapshot.commit, there)
            return same_file | presence(self.index, evidence, among).held & among, True
        return same_file, True

    def _keeping_quote(self, passage: CodeReceipt, among: ReleaseSet) -> ReleaseSet:
        cited, quote, store = passage.cited, passage.quote, self.index.store
        if not quote or not among:
            return NO_RELEASES
        versions = versions_of(self.index, cited, among)
        store.require(blob for _, blob in versions)

        def keeps(blob: str) -> bool:
            text = store.text(blob)
            if max(quote.split(), key=len).encode(errors="replace") not in text.data:
                return False
            if not (cited.start and cited.end):
                return _has_quote(text.lines, quote)
            found = self.index.follower.within(cited, blob)
            if found.state != "changed":
                return False
            if _has_quote(text.cut(found.start, found.end), quote):
                return True
            # The passage may have been split, with the quote's own lines in the other part.
            before = decode(b"\n".join(store.text(cited.blob).cut(cited.start, cited.end)))
            first, last = (cited.start + n - 1 for n in lines_of_quote(quote, before, 1)[0])
            return self.index.follower.stands_in(cited._replace(start=first, end=last), blob)

        answers = gather(keeps, [blob for _, blob in versions])
        return ReleaseSet.union(
            some for some, kept in zip(versions.values(), answers, strict=True) if kept
        )


def moved_to(index: SourceIndex, cited: CitedText, release: int) -> CitedText | None:
    """What cited lines or a file became in a release; None if they are gone or can't be told."""
    try:
        snapshot = index.releases.snapshot(release)
        place = index.follower.follow(cited, snapshot).place
        entry = index.store.lookup(snapshot.tree, place.path) if place else None
    except UnavailableError:
        return None
    return (
        CitedText(snapshot, place.path, entry.oid, place.start, place.end)
        if place and entry
        else None
    )


def _has_quote(lines: list[bytes], quote: str) -> bool:
    """As whole words: `LIMIT = 4` is not kept by `LIMIT = 40`."""
    text = decode(b"\n".join(lines))
    while found := find_quote(quote, text):
        start, end = found
        cut_before = quote[0].isalnum() and text[start - 1 : start].isalnum()
        if not cut_before and not (quote[-1].isalnum() and text[end : end + 1].isalnum()):
            return True
        text = text[end:]
    return False
