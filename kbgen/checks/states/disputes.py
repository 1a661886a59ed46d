"""The releases that a record calls fixed or not yet affected, though upstream suggests otherwise.

Nobody need have made a mistake here, so these give no diagnostic, and a review may settle them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from kbgen.checks.states.finding_evidence import FindingEvidence
from kbgen.checks.states.stated_range import PlacedCommit, StatedRange
from kbgen.releases.answers import ReasonKind
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex

_UNDONE: tuple[ReasonKind, ...] = ("reverted", "dropped", "maybe-reverted")


class Dispute(NamedTuple):
    releases: ReleaseSet
    why: str


def by_history(index: SourceIndex, stated: StatedRange, named: ReleaseSet) -> list[Dispute]:
    """`named` are the releases that the record says it applies to."""
    found = [
        *_undone_fixes(index, stated),
        *_lacking_the_fix(index, stated),
        *_older_than_the_fix(stated, named),
    ]
    if any(fix.version for fix in stated.fixes):
        why = "it has one fix commit but not a later one, and no fixed version covers it"
        found.append(Dispute(stated.partly_fixed(index) - stated.said_fixed, why))
    return [dispute for dispute in found if dispute.releases]


def by_code(index: SourceIndex, stated: StatedRange, evidence: FindingEvidence) -> list[Dispute]:
    return [
        *_mistyped_versions(stated, evidence),
        *_unfixed_code(stated, evidence),
        *_early_arrivals(index, stated, evidence),
    ]


def _undone_fixes(index: SourceIndex, stated: StatedRange) -> Iterator[Dispute]:
    def replaces(other: PlacedCommit, undone: PlacedCommit) -> bool:
        """An earlier commit, or one that was released with it, may be only a part of the fix."""
        together = other.presence.held & undone.presence.held
        return not together and not index.upstream.history.descends(undone.id, other.id)

    for commit in stated.fix_commits:
        others = (other for other in stated.fix_commits if other.id != commit.id)
        fixed_again = ReleaseSet.union(o.presence.held for o in others if replaces(o, commit))
        for releases, reason in commit.presence.reasons:
            if reason.kind not in _UNDONE:
                continue
            # A review of a release from before the revert says nothing of those after it.
            since = (r.version for p, r in stated.reviewed_as("fixed").items() if p in releases)
            reviewed = ReleaseSet.union(map(stated.versions.at_least, since))
            why = f"the fix, {commit.id[:7]}, may have been undone: {reason.text}"
            yield Dispute(releases - fixed_again - reviewed, why)


def _lacking_the_fix(index: SourceIndex, stated: StatedRange) -> Iterator[Dispute]:
    versions = stated.versions
    undone = ReleaseSet.union(commit.presence.because(*_UNDONE) for commit in stated.fix_commits)
    lacking = stated.before_a_fix - stated.holding_a_fix
    lacking |= stated.with_replaced_code(index, stated.said_fixed - undone)
    for version, covered in stated.covered.items():
        own = versions.named(version)
        # A fixed version that lacks the commit too was fixed in another way, and so was its line.
        if own - stated.holding_a_fix:
            covered -= versions.on_line(version) | own
        why = f"it is later than the fixed version {version}, but doesn't have the fix commit"
        yield Dispute(covered & lacking, why)


def _older_than_the_fix(stated: StatedRange, named: ReleaseSet) -> Iterator[Dispute]:
    """A fix in 1.26.19 says nothing of a 2.0 that was already out."""
    versions, releases = stated.versions, stated.versions.releases
    for version, covered in stated.covered.items():
        higher = covered - versions.on_line(version) - stated.holding_a_fix
        older = higher & versions.made_before(version)
        lines = {versions.line_of(releases[p].version): p for p in older & releases.stable}
        older |= higher & ReleaseSet.union(
            versions.on_line(releases[position].version) for position in lines.values()
        )
        why = (
            f"the fix in {version} was released for an older line, "
            "and the finding names no fix for this one"
        )
        yield Dispute(higher if older & named & releases.stable else older, why)


def _mistyped_versions(stated: StatedRange, evidence: FindingEvidence) -> Iterator[Dispute]:
    """A version that names no release, and would clear the very release that the finding cites."""
    cleared = {version: some - stated.holding_a_fix for version, some in stated.covered.items()}
    if stated.introduced and stated.introduced.version:
        cleared[stated.introduced.version] = stated.not_started
    for version, releases in cleared.items():
        if releases & evidence.pinned and not stated.versions.named(version):
            yield Dispute(releases, f"the finding names {version}, which is not a known release")


def _unfixed_code(stated: StatedRange, evidence: FindingEvidence) -> Iterator[Dispute]:
    """The cited code is not in a fixed version, yet it is in releases that this speaks for."""
    versions, on_word = stated.versions, stated.said_fixed - stated.holding_a_fix
    if not evidence.code or not on_word:
        return
    found = evidence.code.as_at_pin(on_word | ReleaseSet.union(map(versions.named, stated.covered)))
    # Someone read that code, and found the defect fixed elsewhere.
    cleared = (r.version for p, r in stated.reviewed_as("fixed").items() if p in found.same)
    back = found.same & on_word - ReleaseSet.union(map(versions.at_least, cleared))
    for version, covered in stated.covered.items():
        if not (own := versions.named(version) - found.same - found.unread):
            continue
        if not own & evidence.before_pin and not covered & evidence.pinned:
            why = f"the cited code changed in the fixed version {version}, but is unchanged here"
            yield Dispute(covered & back, why)
        # A finding may cite the code of its fix. But a reviewer can mistake "not yet" for "fixed".
        elif all(fix.version != version for fix in stated.fixes) and own & on_word:
            why = f"{version} was reviewed as fixed, but the cited code came after it"
            yield Dispute(covered & on_word, why)


def _early_arrivals(
    index: SourceIndex, stated: StatedRange, evidence: FindingEvidence
) -> Iterator[Dispute]:
    """What began in 2.0.0 is often in 2.0.0rc1 too, and may be backported to a later 1.9.4."""
    versions, code = stated.versions, evidence.code
    if not stated.introduced or not (version := stated.introduced.version):
        return
    first, earlier = versions.named(version), stated.not_started
    previews = earlier & versions.previews_of(version)
    patches = earlier & versions.made_after(version) - previews
    if not previews | patches:
        return
    rest = earlier - previews - patches
    before = ReleaseSet.of(*versions.in_order(rest)[-1:])
    among = previews | patches | before
    alike = stated.with_replaced_code(index, among)
    if first:
        alike |= index.releases.at_commit(index.releases[first.first].commit)
    if code:
        alike |= code.as_at_pin(among).same
        alike |= code.as_in(first.first, among) if first else NO_RELEASES
    why = f"it is a preview of {version}, where this began, and may already have it"
    yield Dispute(previews & alike, why)
    if before - alike:
        why = f"it is lower than {version}, where this began, but may have it as a backport"
        yield Dispute(patches & alike, why)
