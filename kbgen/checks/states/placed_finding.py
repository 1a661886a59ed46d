"""All that signs are read from: a finding's record and evidence, placed in the releases."""

from dataclasses import dataclass
from functools import cached_property

from kbgen import limits
from kbgen.checks.states.cited_code import CodeComparison
from kbgen.checks.states.finding_evidence import FindingEvidence
from kbgen.checks.states.stated_range import PlacedCommit, StatedRange
from kbgen.checks.states.version_sets import VersionSets
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import count
from kbgen.records.record import Record
from kbgen.releases.commit_releases import still_has_replaced_code
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex


@dataclass(frozen=True)
class PlacedFinding:
    """Its properties read files when first used, so use it inside `Run.each`."""

    record: Record
    index: SourceIndex
    stated: StatedRange
    evidence: FindingEvidence
    among: ReleaseSet
    """The releases whose files may be read."""

    @property
    def versions(self) -> VersionSets:
        return self.stated.versions

    @cached_property
    def code(self) -> CodeComparison:
        if not self.evidence.code:
            return CodeComparison()
        return self.evidence.code.as_at_pin(self.among)

    @cached_property
    def replaced_by(self) -> dict[str, ReleaseSet]:
        """For each fix commit, the releases that still have the code that it replaced."""
        # Each release without a tag is a download, so only the newest few are read.
        untagged = list(self.among - self.index.releases.tagged)
        among = self.among - ReleaseSet.of(*untagged[: -limits.PACKAGES_EACH_WAY])

        def find(commit: PlacedCommit) -> ReleaseSet:
            lacking = among - commit.presence.held
            fixed = self.stated.holding_a_fix
            return still_has_replaced_code(self.index, commit.evidence, lacking, fixed)

        commits = self.stated.fix_commits
        return dict(zip((commit.id for commit in commits), gather(find, commits), strict=True))

    @property
    def with_replaced_code(self) -> ReleaseSet:
        return ReleaseSet.union(self.replaced_by.values())

    @cached_property
    def named(self) -> ReleaseSet:
        """The releases in `versions`, if the finding cites code that they could have."""
        if not self.evidence.cites_code:
            return NO_RELEASES
        return ReleaseSet.union(map(self.versions.named, self.evidence.named))

    @cached_property
    def probed(self) -> ReleaseSet:
        return ReleaseSet.union(map(self.versions.named, self.evidence.reproduced))

    @cached_property
    def seen(self) -> ReleaseSet:
        """The releases in which someone saw the finding."""
        reviewed = ReleaseSet.of(*self.stated.reviewed_as("applies"))
        return (self.evidence.pinned & self.versions.all) | self.named | self.probed | reviewed

    @property
    def caveat(self) -> str:
        """What an answer that rests on the receipts had to leave out."""
        if not self.evidence.left_out:
            return ""
        return (
            f" (leaving out {count(self.evidence.left_out, 'receipt')} that could not be checked)"
        )
