"""The signs that a release is affected. To add a kind, write a function and list it at the end."""

from collections.abc import Iterator
from typing import Literal

from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.signs import Sign, name_of
from kbgen.evidence.git.batching import gather
from kbgen.records.dates import spell
from kbgen.releases.commit_releases import branched_before
from kbgen.releases.release_set import ReleaseSet


def reproduced_by_a_probe(finding: PlacedFinding) -> Iterator[Sign]:
    for version, day in finding.evidence.reproduced.items():
        reason = f"a probe reproduced it on this release on {spell(day)}"
        yield Sign("probe", finding.versions.named(version), "applies", "probe", reason)


def before_the_fix(finding: PlacedFinding) -> Iterator[Sign]:
    """From `introduced` on, and behind a fix commit in upstream's history."""
    stated = finding.stated
    if stated.fix_commits and finding.index.upstream.shallow:
        # The same fix may have landed before, in the part of the history that is cut off.
        return
    # A release that is behind one listed commit may have been fixed by another.
    unfixed = stated.started
    for commit in stated.fix_commits:
        unfixed &= commit.presence.absent | commit.ancestors
    ancestors = unfixed & stated.before_a_fix
    yield Sign("before-fix", ancestors, "applies", "commit", "it came before the fix commit")

    others = (unfixed & finding.among) - ancestors - finding.with_replaced_code
    found = gather(lambda fix: branched_before(finding.index, fix.id, others), stated.fix_commits)
    reason = "its branch began before the fix commit, and left the fix's files alone"
    yield Sign("before-fix", ReleaseSet.union(found), "applies", "commit", reason)


def has_the_replaced_code(finding: PlacedFinding) -> Iterator[Sign]:
    for commit, releases in finding.replaced_by.items():
        fix = f"commit {commit[:7]}" if len(finding.replaced_by) > 1 else "the fix"
        reason = f"it still has the code that {fix} replaced"
        yield Sign("replaced-code", releases, "applies", "commit", reason, subject=commit)


def has_the_cited_code(finding: PlacedFinding) -> Iterator[Sign]:
    reason = f"{_sameness(finding)} as in the version that the author read"
    yield from _by_code(finding, "same-code", finding.code.same, "applies", reason)
    pinned = finding.evidence.pinned & finding.versions.all
    yield Sign("cited", pinned, "applies", "code", "the finding cites this release's code")


def has_reviewed_code(finding: PlacedFinding) -> Iterator[Sign]:
    code = finding.evidence.code
    reviews = finding.stated.reviewed_as("applies") if code else {}
    matches = gather(lambda release: code.as_in(release, finding.among), reviews)
    for review, alike in zip(reviews.values(), matches, strict=True):
        reason = f"{_sameness(finding)} as in {review.version}, which has {name_of(review)}"
        reason += finding.caveat
        yield Sign("reviewed-code", alike, "applies", "code", reason, subject=review.version)


def named_by_the_author(finding: PlacedFinding) -> Iterator[Sign]:
    yield Sign("named", finding.named, "applies", "stated", "the author names this release")


def inside_the_stated_range(finding: PlacedFinding) -> Iterator[Sign]:
    stated, evidence = finding.stated, finding.evidence
    if not stated.introduced:
        return
    claim = f"the author says that it applies from {stated.introduced.name}"
    until_fixed = (stated.spoken_for & stated.below_a_fixed_version) - stated.said_fixed
    reason = f"{claim} until it was fixed"
    yield Sign("in-range", until_fixed, "applies", "stated", reason, is_weak=True)

    seen = list(evidence.named)
    seen += [review.version for review in stated.reviewed_as("applies").values()]
    seen += [finding.index.releases[release].version for release in evidence.pinned]
    until_seen = ReleaseSet.union(map(finding.versions.up_to, seen)) | evidence.before_pin
    reason = f"{claim}, and saw it here or later"
    yield Sign(
        "in-range", stated.spoken_for & until_seen, "applies", "stated", reason, is_weak=True
    )


def has_edited_code(finding: PlacedFinding) -> Iterator[Sign]:
    reason = "the cited lines or their quotes are there, but the code around them changed"
    yield from _by_code(finding, "edited-code", finding.code.edited, "likely", reason)


def _by_code(
    finding: PlacedFinding,
    kind: str,
    releases: ReleaseSet,
    state: Literal["applies", "likely"],
    reason: str,
) -> Iterator[Sign]:
    """Signs that say where neighbouring lines had to stand in for a definition."""
    is_weak = state == "likely"
    for why, some in finding.code.by_neighbours.items():
        qualified = f"{reason} (going by neighbouring lines, since {why}){finding.caveat}"
        yield Sign(kind, releases & some, state, "code", qualified, is_weak=is_weak)
        releases -= some
    yield Sign(kind, releases, state, "code", reason + finding.caveat, is_weak=is_weak)


def _sameness(finding: PlacedFinding) -> str:
    if finding.evidence.code.passages:
        return "the cited code is the same"
    return "the searches give the same results"


AFFECTED_SIGNS = (
    reproduced_by_a_probe,
    before_the_fix,
    has_the_replaced_code,
    has_the_cited_code,
    has_reviewed_code,
    named_by_the_author,
    inside_the_stated_range,
    has_edited_code,
)
