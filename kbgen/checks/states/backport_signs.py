"""The signs that a release may have a backport of the fix that the record doesn't list."""

import contextlib
from collections.abc import Iterator

from kbgen.checks.states.cited_code import CitedCode, CodeReceipt
from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.signs import Sign
from kbgen.checks.states.stated_range import PlacedCommit
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Evidence
from kbgen.releases.commit_releases import descending_from, leading_to
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.cited_text import CitedText
from kbgen.tracking.path_roles import Role, role_of

UNLISTED_BACKPORT = "unlisted-backport"

BACKPORT_LEAD_SECONDS = 7 * 86400
"""A fix for several lines is prepared for all of them at once, and any may be released first."""
_MOST_EDITS = 4
"""Each edit of a fix that is followed costs a parse, and a backport shows in the first few."""


def may_have_an_unlisted_backport(finding: PlacedFinding) -> Iterator[Sign]:
    """A backport that was written afresh shares nothing with the fix, but the old code goes.

    So 1.1.2 is suspect if 1.1.1 had the code, it doesn't, and it is no older than the fix.
    """
    versions = finding.versions
    suspects = _could_have_a_backport(finding)
    if finding.with_replaced_code:
        had_it, why = finding.with_replaced_code, "the code that the fix replaced was not found"
        suspects &= finding.index.releases.tagged
    else:
        had_it, why = finding.code.same, "the cited code differs there"
    if not (lowest := versions.in_order(had_it)[:1]):
        return
    suspects &= versions.at_least(versions.releases[lowest[0]].version)
    yield _backport_sign(finding, suspects - had_it, why)


def may_have_a_backport_in_older_code(finding: PlacedFinding) -> Iterator[Sign]:
    """An old line has its own form of the code, and a guard may leave the fix's lines alone.

    So 1.1.2 is also suspect if the definitions aren't as in the last 1.1.x before the fix. They
    are the cited ones or, with none, those that the fix edits.
    """
    versions = finding.versions
    candidates = _could_have_a_backport(finding)
    readable = finding.among - finding.code.all_unread - finding.code.gone
    code, what = finding.evidence.code, "the cited code"
    remaining = candidates - finding.code.same
    if not code.passages:
        readable &= finding.index.releases.tagged
        remaining = candidates & readable & finding.with_replaced_code
        if remaining:
            code, what = _edited_by_the_fix(finding), "a definition that the fix edits"
    while remaining and code.passages:
        lowest = versions.in_order(remaining)[0]
        version = versions.releases[lowest].version
        on_line = versions.on_line(version) | ReleaseSet.of(lowest)
        suspects = remaining & on_line
        remaining -= on_line
        earlier = (on_line & versions.below(version) & readable) - candidates
        if not earlier:
            continue
        last = versions.in_order(earlier)[-1]
        if alike := code.as_in(last, suspects):
            why = f"{what} changed after {versions.releases[last].version}"
            yield _backport_sign(finding, suspects - alike, why)


def may_have_a_fix_of_its_own(finding: PlacedFinding) -> Iterator[Sign]:
    """The listed commit may itself be the backport, and a higher line be fixed in another way."""
    stated, versions, code = finding.stated, finding.versions, finding.evidence.code
    holders = versions.in_order(stated.holding_a_fix)
    if not holders or not code.passages:
        return
    highest = versions.releases[holders[-1]].version
    suspects = finding.with_replaced_code & versions.at_least(highest)
    suspects -= stated.holding_a_fix | stated.said_fixed | stated.before_a_fix
    suspects -= finding.code.same | finding.code.all_unread | finding.seen
    for commit in stated.fix_commits:
        suspects -= descending_from(finding.index, commit.id)
    for release in finding.seen:
        suspects -= versions.below(versions.releases[release].version)
        if suspects and release in finding.among:
            suspects -= code.as_in(release, suspects)
    reason = "it may have a fix of its own, since the cited code differs there"
    line = stated.fixes[0].line
    yield Sign(UNLISTED_BACKPORT, suspects, "fixed", "code", reason, line=line, is_suspicion=True)


def _edited_by_the_fix(finding: PlacedFinding) -> CitedCode:
    passages: list[CodeReceipt] = []
    for commit in finding.stated.fix_commits:
        with contextlib.suppress(UnavailableError):
            passages += _edits_as_receipts(finding.index, commit)
    return CitedCode(finding.index, passages[:_MOST_EDITS], ())


def _edits_as_receipts(index: SourceIndex, commit: PlacedCommit) -> Iterator[CodeReceipt]:
    if commit.id not in index.upstream.history:
        return
    snapshot = Snapshot(index.content.tree(commit.id), commit.id)
    change = index.content.span(commit.id, commit.evidence.earlier)
    for file in index.content.outline(change).files:
        if not (file.old and file.new) or role_of(file.path) != Role.CODE:
            continue
        for edit in file.edits:
            if not edit.is_helper:
                cited = CitedText(snapshot, file.path, file.new, edit.line, edit.line)
                yield CodeReceipt(Evidence("lines", commit.id, cited), cited, line=1)


def _could_have_a_backport(finding: PlacedFinding) -> ReleaseSet:
    """The releases below a fixed one that are no older than the fix, and not otherwise placed."""
    stated = finding.stated
    fixed_at = _fix_time(finding)
    if fixed_at is None:
        return NO_RELEASES
    suspects = (stated.below_a_fixed_version | _below_a_holder(finding)) & finding.among
    suspects -= finding.index.releases.until(fixed_at - BACKPORT_LEAD_SECONDS)
    suspects -= _on_the_way_to_a_fix(finding) | finding.seen | stated.not_started
    return suspects - stated.holding_a_fix - stated.said_fixed - finding.code.all_unread


def _backport_sign(finding: PlacedFinding, suspects: ReleaseSet, why: str) -> Sign:
    fixes = finding.stated.fixes
    line = fixes[0].line if fixes else finding.record.lines.of("reviews")
    reason = f"it may have a backport of the fix, since {why}"
    return Sign(UNLISTED_BACKPORT, suspects, "fixed", "code", reason, line=line, is_suspicion=True)


def first_fixed_release_time(finding: PlacedFinding) -> int | None:
    fixed = ReleaseSet.union(map(finding.versions.named, finding.stated.covered))
    return finding.index.releases[fixed.first].time if fixed else None


def _fix_time(finding: PlacedFinding) -> int | None:
    """When the fix was first known."""
    times = [first_fixed_release_time(finding)]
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
