"""The signs that a release is clear, or may be. To add a kind, write a function and list it."""

import contextlib
from collections.abc import Iterator

from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.signs import Sign, name_of
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.commit_releases import leading_to
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet

UNLISTED_BACKPORT = "unlisted-backport"

_BACKPORT_LEAD_SECONDS = 7 * 86400
"""A fix for several lines is prepared for all of them at once, and any may be released first."""


def holds_a_fix(finding: PlacedFinding) -> Iterator[Sign]:
    for fix in finding.stated.fixes:
        if commit := fix.commit:
            reason = f"it has the fix, commit {commit.id[:7]}"
            held = commit.presence.held
            yield Sign("fix-commit", held, "fixed", "commit", reason, commit.id, fix.line)


def covered_by_a_fixed_version(finding: PlacedFinding) -> Iterator[Sign]:
    stated = finding.stated
    for fix in stated.fixes:
        if fix.version:
            reason = f"the author says that it is fixed in {fix.version}"
            covered = stated.covered[fix.version]
            yield Sign("fixed-version", covered, "fixed", "stated", reason, fix.version, fix.line)


def after_a_fixed_review(finding: PlacedFinding) -> Iterator[Sign]:
    stated, versions = finding.stated, finding.versions
    for release, (review, line) in stated.reviewed.items():
        if review.result == "fixed":
            version = review.version
            later_patches = versions.on_line(version) & versions.at_least(version)
            covered = stated.covered[version] | later_patches
            reason = f"{name_of(review)} says that it is fixed in {version}"
            yield Sign(
                "fixed-review", covered, "fixed", "stated", reason, version, line, reviewed=release
            )


def before_introduced(finding: PlacedFinding) -> Iterator[Sign]:
    start, earlier = finding.stated.introduced, finding.stated.not_started
    if start and start.commit:
        reason = f"it doesn't have {start.name}, where this began"
        yield Sign("before-introduced", earlier, "not-yet", "commit", reason, None, start.line)
    elif start:
        reason = f"the author says that it began in {start.name}"
        yield Sign(
            "before-introduced", earlier, "not-yet", "stated", reason, start.name, start.line
        )


def may_hold_a_fix(finding: PlacedFinding) -> Iterator[Sign]:
    """A fix may lie outside the cited code, so the same code there would prove nothing."""
    for fix in finding.stated.fixes:
        if not (commit := fix.commit):
            continue
        decided = commit.presence.held | commit.presence.absent | commit.ancestors
        decided |= finding.replaced_by[commit.id] | finding.seen
        for releases, why in commit.presence.reasons:
            yield Sign(
                "maybe-fixed",
                releases - decided,
                "fixed",
                "commit",
                f"it may or may not have the fix, {commit.id[:7]}: {why.text}",
                line=fix.line,
                is_suspicion=True,
                is_unread=why.kind in ("unreadable", "undecidable"),
            )


def may_hold_an_unread_fix(finding: PlacedFinding) -> Iterator[Sign]:
    """Only a release that is older than the fix can't have it."""
    stated, releases = finding.stated, finding.index.releases
    if not any(fix.is_unread for fix in stated.fixes):
        return
    older = finding.evidence.before_pin
    if finding.seen:
        older |= releases.all.before(finding.seen.last) | finding.seen
    if (fixed_at := _first_fixed_release_time(finding)) is not None:
        older |= releases.until(fixed_at - _BACKPORT_LEAD_SECONDS)
        for version in stated.covered:
            older |= finding.versions.on_line(version) & finding.versions.below(version)
    reason = "it may have the fix: a link in `fixed` could not be placed in upstream's history"
    suspects = finding.versions.all - older
    yield Sign(
        "maybe-fixed", suspects, "fixed", "commit", reason, is_suspicion=True, is_unread=True
    )


def may_have_an_unlisted_backport(finding: PlacedFinding) -> Iterator[Sign]:
    """A backport that was written afresh shares nothing with the fix, but the old code goes.

    So 1.1.2 is suspect if 1.1.1 had the code, it doesn't, and it is no older than the fix.
    """
    stated, versions = finding.stated, finding.versions
    fixed_at = _fix_time(finding)
    if fixed_at is None:
        return
    suspects = (stated.below_a_fixed_version | _below_a_holder(finding)) & finding.among
    suspects -= finding.index.releases.until(fixed_at - _BACKPORT_LEAD_SECONDS)
    suspects -= _on_the_way_to_a_fix(finding) | finding.seen | stated.not_started
    suspects -= stated.holding_a_fix | stated.said_fixed | finding.code.all_unread
    if finding.with_replaced_code:
        had_it, what = finding.with_replaced_code, "the code that the fix replaced"
        suspects &= finding.index.releases.tagged
    else:
        had_it, what = finding.code.same, "the cited code"
    if not (lowest := versions.in_order(had_it)[:1]):
        return
    suspects &= versions.at_least(versions.releases[lowest[0]].version)
    reason = f"it may have a backport of the fix, since {what} changed on its line"
    line = stated.fixes[0].line if stated.fixes else finding.record.lines.of("reviews")
    yield Sign(
        UNLISTED_BACKPORT, suspects - had_it, "fixed", "code", reason, line=line, is_suspicion=True
    )


def _first_fixed_release_time(finding: PlacedFinding) -> int | None:
    fixed = ReleaseSet.union(map(finding.versions.named, finding.stated.covered))
    return finding.index.releases[fixed.first].time if fixed else None


def _fix_time(finding: PlacedFinding) -> int | None:
    """When the fix was first known."""
    times = [_first_fixed_release_time(finding)]
    with contextlib.suppress(UnavailableError):
        for commit in finding.stated.fix_commits:
            times.append(finding.index.upstream.history.time.get(commit.id))
    return min((time for time in times if time is not None), default=None)


def _below_a_holder(finding: PlacedFinding) -> ReleaseSet:
    holders = finding.versions.in_order(finding.stated.holding_a_fix)
    if not holders:
        return finding.versions.all if finding.stated.fix_commits else NO_RELEASES
    return finding.versions.below(finding.index.releases[holders[-1]].version)


def _on_the_way_to_a_fix(finding: PlacedFinding) -> ReleaseSet:
    """The releases that a known fix came after, on their own line."""
    stated, versions, index = finding.stated, finding.versions, finding.index
    earlier = stated.before_a_fix
    for version in stated.covered:
        earlier |= versions.on_line(version)
        for release in versions.named(version):
            fixed = index.releases[release]
            if fixed.tree and fixed.commit:
                earlier |= leading_to(index, fixed.commit)
            else:
                earlier |= versions.made_before(version) & versions.first_of_lines
    return earlier


CLEAR_SIGNS = (
    holds_a_fix,
    covered_by_a_fixed_version,
    after_a_fixed_review,
    before_introduced,
    may_hold_a_fix,
    may_hold_an_unread_fix,
    may_have_an_unlisted_backport,
)
