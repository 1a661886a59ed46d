"""A record's `introduced`, `fixed` and `reviews`, placed in its source's releases."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.states.version_sets import VersionSets
from kbgen.evidence.git.batching import gather
from kbgen.records.models import RangeGap, Review, ReviewResult
from kbgen.records.record import Citation, Record
from kbgen.records.scalars import is_link
from kbgen.releases.answers import Evidence, Presence
from kbgen.releases.commit_releases import leading_to
from kbgen.releases.presence import presence
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex


@dataclass(frozen=True, slots=True)
class PlacedCommit:
    id: str
    evidence: Evidence
    presence: Presence
    ancestors: ReleaseSet
    """The releases that it descends from, and which therefore came before it."""


@dataclass(frozen=True, slots=True)
class Bound:
    """`introduced`, or one of `fixed`."""

    line: int
    version: str | None
    commit: PlacedCommit | None
    is_unread: bool = False
    """It links to a change that could not be placed."""

    @property
    def name(self) -> str:
        if self.version:
            return "the beginning" if self.version == "0" else self.version
        return f"commit {self.commit.id[:7]}" if self.commit else ""


@dataclass(frozen=True)
class StatedRange:
    versions: VersionSets
    introduced: Bound | None
    fixes: tuple[Bound, ...]
    reviews: tuple[tuple[Review, int], ...]
    """Each with its line, the newest first. On one day, `applies` comes before `fixed`."""
    gaps: tuple[RangeGap, ...] = ()

    @cached_property
    def fix_commits(self) -> list[PlacedCommit]:
        return [fix.commit for fix in self.fixes if fix.commit]

    @cached_property
    def holding_a_fix(self) -> ReleaseSet:
        return ReleaseSet.union(commit.presence.held for commit in self.fix_commits)

    @cached_property
    def before_a_fix(self) -> ReleaseSet:
        return ReleaseSet.union(commit.ancestors for commit in self.fix_commits)

    @cached_property
    def reviewed(self) -> dict[int, tuple[Review, int]]:
        """The newest review of each release that has one."""
        newest: dict[int, tuple[Review, int]] = {}
        for review, line in reversed(self.reviews):
            for release in self.versions.named(review.version):
                newest[release] = review, line
        return newest

    def reviewed_as(self, result: ReviewResult) -> dict[int, Review]:
        return {at: review for at, (review, _) in self.reviewed.items() if review.result == result}

    @cached_property
    def covered(self) -> dict[str, ReleaseSet]:
        """For each fixed version, the releases that it speaks for."""
        stated = [fix.version for fix in self.fixes if fix.version]
        stated += [review.version for review in self.reviewed_as("fixed").values()]
        return self.versions.covered_by(tuple(dict.fromkeys(stated)))

    @cached_property
    def said_fixed(self) -> ReleaseSet:
        return ReleaseSet.union(self.covered.values())

    @cached_property
    def below_a_fixed_version(self) -> ReleaseSet:
        return ReleaseSet.union(map(self.versions.below, self.covered))

    @cached_property
    def started(self) -> ReleaseSet:
        """The releases from `introduced` on."""
        if not (start := self.introduced):
            return NO_RELEASES
        if start.version == "0":
            return self.versions.all
        if start.version:
            return self.versions.at_least(start.version) | self.versions.named(start.version)
        return start.commit.presence.held if start.commit else NO_RELEASES

    @cached_property
    def in_gaps(self) -> ReleaseSet:
        versions = self.versions
        return ReleaseSet.union(
            versions.at_least(gap.first) & versions.below(gap.before) for gap in self.gaps
        )

    @property
    def spoken_for(self) -> ReleaseSet:
        """The releases from `introduced` on, but for those in `range_gaps`."""
        return self.started - self.in_gaps

    @cached_property
    def not_started(self) -> ReleaseSet:
        if not (start := self.introduced) or start.version == "0":
            return NO_RELEASES
        if start.version:
            return self.versions.below(start.version)
        return start.commit.presence.absent if start.commit else NO_RELEASES


def stated_range(
    record: Record,
    results: Mapping[Citation, ReceiptResult],
    index: SourceIndex,
    versions: VersionSets,
) -> StatedRange:
    """`results` are those of the record's `range_citations`."""
    meta, lines = record.meta, record.lines
    written = []
    for number, (fix, citation) in enumerate(zip(meta.fixed, record.fixes, strict=True)):
        written.append((Bound(lines.of(*lines.item("fixed", number)), fix.version, None), citation))
    if meta.introduced:
        version = None if is_link(meta.introduced) else meta.introduced
        written.append((Bound(lines.of("introduced"), version, None), record.introduced))

    def place(pair: tuple[Bound, Citation | None]) -> Bound:
        bound, citation = pair
        return (
            _with_link(bound, citation, results[citation], index, versions) if citation else bound
        )

    bounds = gather(place, written)
    introduced = bounds.pop() if meta.introduced else None
    reviews = [
        (review, lines.of(*lines.item("reviews", number)))
        for number, review in enumerate(meta.reviews)
    ]
    reviews.sort(key=lambda entry: (entry[0].date, entry[0].result == "applies"))
    reviews.reverse()
    return StatedRange(versions, introduced, tuple(bounds), tuple(reviews), meta.range_gaps)


def _with_link(
    bound: Bound,
    citation: Citation,
    result: ReceiptResult,
    index: SourceIndex,
    versions: VersionSets,
) -> Bound:
    link, evidence = citation.link, result.evidence
    is_own = link.source == index.name
    if is_own and link.kind == "tag":
        if not bound.version and result.check.status == "failed":
            return replace(bound, is_unread=True)
        return replace(bound, version=bound.version or link.ref)
    if is_own and evidence and evidence.kind == "commit" and evidence.commit:
        found = presence(index, evidence, versions.all)
        ancestors = leading_to(index, evidence.commit) - found.held
        return replace(bound, commit=PlacedCommit(evidence.commit, evidence, found, ancestors))
    # Beside a version, a link to anything but a change is only for the reader.
    return replace(bound, is_unread=link.kind in ("commit", "pull") or not bound.version)
