"""The signs that a release is clear, or may be. To add a kind, write a function and list it."""

from collections.abc import Iterator

from kbgen.checks.states.backport_signs import (
    BACKPORT_LEAD_SECONDS,
    UNLISTED_BACKPORT,
    first_fixed_release_time,
    may_have_a_backport_in_older_code,
    may_have_a_fix_of_its_own,
    may_have_an_unlisted_backport,
)
from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.signs import Sign, name_of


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
            kind = "maybe-fixed"
            if why.kind == "maybe-picked":
                kind = UNLISTED_BACKPORT
            yield Sign(
                kind,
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
    if (fixed_at := first_fixed_release_time(finding)) is not None:
        older |= releases.until(fixed_at - BACKPORT_LEAD_SECONDS)
        for version in stated.covered:
            older |= finding.versions.on_line(version) & finding.versions.below(version)
    reason = "it may have the fix: a link in `fixed` could not be placed in upstream's history"
    suspects = finding.versions.all - older
    yield Sign(
        "maybe-fixed", suspects, "fixed", "commit", reason, is_suspicion=True, is_unread=True
    )


CLEAR_SIGNS = (
    holds_a_fix,
    covered_by_a_fixed_version,
    after_a_fixed_review,
    before_introduced,
    may_hold_a_fix,
    may_hold_an_unread_fix,
    may_have_an_unlisted_backport,
    may_have_a_backport_in_older_code,
    may_have_a_fix_of_its_own,
)
