"""The releases in which a finding's cited code is as it was at the pin, or in another release."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kbgen import limits
from kbgen.checks.search_presence import search_presence
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Evidence
from kbgen.releases.fates import fate_in_release, fates_in_releases
from kbgen.releases.presence import presence, within_reach
from kbgen.releases.release_files import worth_downloading
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet, add_to
from kbgen.releases.source_index import SourceIndex
from kbgen.results import SearchRun
from kbgen.tracking.cited_text import CitedText, Fate

Reasons = dict[str, ReleaseSet]
"""The releases that each reason is true of. The first reason that names a release counts."""


class CodeReceipt(NamedTuple):
    """Verified lines, a file or a folder."""

    evidence: Evidence
    cited: CitedText
    line: int
    """The receipt's line in the record."""


class _Match(NamedTuple):
    """How one receipt stands in a reviewed release."""

    alike: ReleaseSet
    """The releases that have the same definition as that one, or lack it too."""
    is_found: bool = False
    same_file: ReleaseSet = NO_RELEASES
    """If it lacks the definition, the releases with its very version of the file."""


@dataclass(slots=True)
class CodeComparison:
    """How one receipt, or all of a finding's code, stands in some releases."""

    same: ReleaseSet = NO_RELEASES
    edited: ReleaseSet = NO_RELEASES
    """The cited lines or their quotes are there, but their definition changed."""
    gone: ReleaseSet = NO_RELEASES
    unread: Reasons = field(default_factory=dict)
    """It may be the same: something wasn't read, and nothing that was read differs."""
    searches_differ: ReleaseSet = NO_RELEASES
    by_neighbours: Reasons = field(default_factory=dict)
    """Why neighbouring lines stood in for a definition."""
    not_downloaded: ReleaseSet = NO_RELEASES
    """Those of `unread` that have only a package, and are far from any pin."""

    @property
    def all_unread(self) -> ReleaseSet:
        return ReleaseSet.union(self.unread.values())


@dataclass(frozen=True, slots=True)
class CitedCode:
    index: SourceIndex
    passages: Sequence[CodeReceipt]
    searches: Sequence[SearchRun]

    def __bool__(self) -> bool:
        return bool(self.passages or self.searches)

    def as_at_pin(self, among: ReleaseSet) -> CodeComparison:
        near = among & self._within_reach()
        parts = gather(lambda passage: self._compare(passage, near), self.passages)
        whole = _together(parts, near)
        self._add_searches(whole)
        whole.not_downloaded = among - near
        add_to(whole.unread, "it has no tag, and its package was not downloaded", among - near)
        return whole

    def as_in(self, release: int, among: ReleaseSet) -> ReleaseSet:
        """Those of `among` whose code is the same as in `release`, which is one of them."""
        among = (among & self._within_reach()) | ReleaseSet.of(release)
        try:
            matches = gather(lambda passage: self._like(passage, release, among), self.passages)
        except UnavailableError:
            return NO_RELEASES
        # Where no passage was found, nothing is known of the code that took over, unless the
        # very files are the same.
        if matches and not any(match.is_found for match in matches):
            same_files = [match.same_file for match in matches if match.same_file]
            if not same_files:
                return NO_RELEASES
            for releases in same_files:
                among &= releases
        for match in matches:
            among &= match.alike
        asked = among
        for found in gather(lambda run: search_presence(run, self.index, asked), self.searches):
            groups = (found.holds, *found.differing)
            among &= next((group for group in groups if release in group), NO_RELEASES)
        return among

    def _within_reach(self) -> ReleaseSet:
        """A release that has no tag costs a download, so only those near a pin or the end count."""
        releases = self.index.releases
        near = (within_reach(self.index, passage.evidence) for passage in self.passages)
        pins = (releases.at_commit(run.commit) for run in self.searches)
        highest = reversed(releases.by_version[-limits.PACKAGES_EACH_WAY :])
        untagged = [release for release in highest if release not in releases.tagged]
        newest = ReleaseSet.of(*untagged)
        if paths := [passage.cited.path for passage in self.passages]:
            newest = worth_downloading(self.index, untagged, paths, newest)
        return ReleaseSet.union([releases.tagged, newest, *near, *pins])

    def _compare(self, passage: CodeReceipt, among: ReleaseSet) -> CodeComparison:
        if passage.evidence.kind == "tree":
            return self._compare_folder(passage, among)
        pinned = self.index.releases.at_commit(passage.evidence.commit) & among
        untagged = pinned - self.index.releases.tagged
        found = CodeComparison(same=untagged)
        fates = fates_in_releases(self.index, passage.cited, among - untagged)
        gather(lambda fate: self._add_fate(found, passage, fate, fates[fate]), fates)
        return found

    def _add_fate(
        self, found: CodeComparison, passage: CodeReceipt, fate: Fate, releases: ReleaseSet
    ) -> None:
        if fate.unread:
            self._add_unread(found, passage, fate.unread.reason, releases, fate.unread.is_fault)
            return
        is_same = fate.state == "same"
        if passage.cited.start:
            try:
                counterpart = self.index.tracker.definitions.counterpart(passage.cited, fate)
            except UnavailableError as fault:
                self._add_unread(found, passage, fault.reason, releases, is_fault=True)
                return
            is_same = counterpart.is_same
            if counterpart.why_neighbours:
                add_to(found.by_neighbours, counterpart.why_neighbours, releases)
        if is_same:
            found.same |= releases
        elif fate.state == "same" or fate.quote_kept:
            found.edited |= releases
        elif fate.state == "gone":
            found.gone |= releases

    def _add_unread(
        self,
        found: CodeComparison,
        passage: CodeReceipt,
        reason: str,
        releases: ReleaseSet,
        is_fault: bool,
    ) -> None:
        add_to(found.unread, f"the cited code could not be read there: {reason}", releases)
        if is_fault:
            self.index.partly_read.add(passage.evidence)

    def _compare_folder(self, passage: CodeReceipt, among: ReleaseSet) -> CodeComparison:
        folder = presence(self.index, passage.evidence, among)
        found = CodeComparison(same=folder.held, gone=folder.absent)
        for releases, reason in folder.reasons:
            if reason.kind in ("unreadable", "undecidable"):
                self._add_unread(found, passage, reason.text, releases, is_fault=False)
        return found

    def _add_searches(self, whole: CodeComparison) -> None:
        # Searching is the costly part, so it is left to the releases that are still in question.
        asked = whole.same | whole.edited
        results = gather(lambda run: search_presence(run, self.index, asked), self.searches)
        unsure = ReleaseSet.union(asked - result.holds for result in results)
        whole.searches_differ = ReleaseSet.union(result.differs for result in results)
        add_to(whole.unread, "a search could not be run there", unsure - whole.searches_differ)
        whole.same -= unsure
        whole.edited -= unsure

    def _like(self, passage: CodeReceipt, release: int, among: ReleaseSet) -> _Match:
        as_cited = self._compare(passage, among).same
        if release in as_cited:
            return _Match(as_cited, is_found=True)
        if passage.evidence.kind == "tree":
            return _Match(NO_RELEASES)
        if there := cited_in(self.index, passage.cited, release):
            evidence = Evidence(passage.evidence.kind, there.snapshot.commit, there)
            alike = self._compare(CodeReceipt(evidence, there, passage.line), among).same
            return _Match(alike, is_found=True)
        own = fate_in_release(self.index, passage.cited, release)
        lacking = same_file = NO_RELEASES
        for fate, releases in fates_in_releases(self.index, passage.cited, among).items():
            if fate.unread and fate.unread.is_fault:
                continue
            if not cited_in(self.index, passage.cited, releases.first):
                lacking |= releases
            if own.file and fate.file == own.file:
                same_file |= releases
        return _Match(lacking if release in lacking else NO_RELEASES, same_file=same_file)


def cited_in(index: SourceIndex, cited: CitedText, release: int) -> CitedText | None:
    """The receipt as it would be written for a release. Raises UnavailableError."""
    fate = fate_in_release(index, cited, release)
    if fate.unread:
        return None
    return index.tracker.definitions.relocated(cited, fate, index.releases.snapshot(release))


def _together(parts: Sequence[CodeComparison], among: ReleaseSet) -> CodeComparison:
    """The code is the same where every receipt's is, and gone where every receipt's is."""
    whole = CodeComparison(same=among, gone=among if parts else NO_RELEASES)
    recognised = undecided = among
    for part in parts:
        whole.same &= part.same
        whole.gone &= part.gone
        recognised &= part.same | part.edited
        undecided &= part.same | part.all_unread
        for why, releases in part.by_neighbours.items():
            add_to(whole.by_neighbours, why, releases)
    whole.edited = recognised - whole.same
    for part in parts:
        for why, releases in part.unread.items():
            add_to(whole.unread, why, releases & undecided)
    return whole
