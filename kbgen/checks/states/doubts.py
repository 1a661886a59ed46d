"""The doubts that cancel a clear sign. To add a kind, write a function and list it at the end.

A doubt that comes with a diagnostic is raised by its rule, in `range_rules.py`.
"""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import permutations

from kbgen.checks.states.lost_guards import without_the_guard
from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.signs import CLEAR, FIXED, FIXED_ON_SOMEONES_WORD, Doubt, Sign
from kbgen.checks.states.stated_range import PlacedCommit
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.models import FrontMatter
from kbgen.releases.answers import ReasonKind
from kbgen.releases.commit_releases import descending_from, lacks_an_edit
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.tracking.path_roles import ships_no_behaviour

_UNDONE: tuple[ReasonKind, ...] = ("reverted", "dropped", "maybe-reverted")
_FIELDS_THAT_PLACE = (
    "introduced",
    "fixed",
    "reviews",
    "receipts",
    "searches",
    "versions",
    "probes",
)


def fix_was_undone(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    commits = finding.stated.fix_commits
    said_fixed = ReleaseSet.union(map(finding.versions.named, finding.stated.covered))
    for commit in commits:
        # Another listed commit, or a version from after the revert, may have fixed it all the same.
        is_only_fix = len(commits) == 1 and not said_fixed & commit.presence.because(*_UNDONE)
        second_attempts = [other for other in commits if _replaces(finding, other, commit)]
        fixed_again = ReleaseSet.union(other.presence.held for other in second_attempts)
        for releases, why in commit.presence.reasons:
            if why.kind in _UNDONE:
                was = "may have been" if why.kind == "maybe-reverted" else "was"
                is_proof = is_only_fix and why.kind != "maybe-reverted"
                reason = f"the fix, {commit.id[:7]}, {was} undone: {why.text}"
                yield Doubt(releases - fixed_again, reason, FIXED, is_proof=is_proof)


def fix_is_partly_there(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    """Commits that meet in one history are parts of a fix. Others are one for each line."""
    for had, other in permutations(finding.stated.fix_commits, 2):
        if _share_a_history(finding, had, other) and not _replaces(finding, had, other):
            lacking = had.presence.held - other.presence.held - other.presence.because(*_UNDONE)
            reason = f"it has one fix commit, {had.id[:7]}, but was not seen to have {other.id[:7]}"
            yield Doubt(lacking, reason, FIXED)


def fix_reached_only_its_own_line(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    """A fixed 1.4.1 speaks for 1.5.0, unless 1.5.0 is seen to lack an edit of the fix."""
    stated, versions = finding.stated, finding.versions
    for commit in stated.fix_commits:
        suspects = stated.said_fixed - stated.holding_a_fix - commit.presence.because(*_UNDONE)
        for version in stated.covered:
            if versions.named(version) & commit.presence.absent:
                # The author says that this line was fixed in another way.
                suspects -= versions.on_line(version)
        lacking = lacks_an_edit(finding.index, commit.evidence, suspects)
        reason = f"one of the edits of the fix, {commit.id[:7]}, was not seen to be made there"
        yield Doubt(lacking, reason, FIXED_ON_SOMEONES_WORD)


def fix_changes_no_code(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    for commit in finding.stated.fix_commits:
        if _changes_no_code(finding, commit):
            reason = f"the fix, {commit.id[:7]}, changes only tests, documents or tools' settings"
            yield Doubt(commit.presence.held, reason, ("fix-commit",), commit.id)


def start_changes_no_code(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    start = finding.stated.introduced
    if not (start and start.commit and finding.record.meta.may_be_defect):
        return
    if not finding.stated.reviewed_as("not-yet") and _changes_no_code(finding, start.commit):
        reason = (
            f"{start.name}, where this is said to begin, "
            "changes only tests, documents or tools' settings"
        )
        yield Doubt(finding.stated.not_started, reason, ("before-introduced",))


def link_was_not_read(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    """What wasn't read might have shown a revert, or the old code before `introduced`."""
    stated = finding.stated
    if any(fix.is_unread for fix in stated.fixes):
        reason = "a link in `fixed` could not be placed in upstream's history"
        yield Doubt(finding.versions.all, reason, CLEAR, is_unread=True)
    for commit in stated.fix_commits:
        unread = commit.presence.because("unreadable")
        if finding.index.upstream.shallow:
            # Even where the fix is held, the hidden history may have a revert of it.
            unread = finding.versions.all - finding.index.releases.at_commit(commit.id)
        reason = f"the fix, {commit.id[:7]}, could not be looked for there"
        yield Doubt(unread, reason, CLEAR, is_unread=True)


def code_was_not_read(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    """The cited code may be there still, and would then dispute any clear sign."""
    evidence, code = finding.evidence, finding.code
    if evidence.cites_code and not evidence.code:
        yield Doubt(finding.versions.all, evidence.why_undecided, CLEAR, is_unread=True)
    for reason, releases in code.unread.items():
        yield Doubt(releases & _may_have_the_code(finding), reason, CLEAR, is_unread=True)


def record_has_a_slip(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    for name in sorted(finding.record.wrong):
        if name in _FIELDS_THAT_PLACE or name not in FrontMatter.model_fields:
            # What was lost may be a newer review, or a probe.
            against = (*CLEAR, "review") if name in ("reviews", "probes") else CLEAR
            reason = f"the record's `{name}` could not be read"
            yield Doubt(finding.versions.all, reason, against, is_unread=True)


def version_lacks_the_fix(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    stated, versions = finding.stated, finding.versions
    lacking = stated.before_a_fix - stated.holding_a_fix
    for version, covered in stated.covered.items():
        own = versions.named(version)
        # A fixed version that lacks the commit too was fixed in another way, and so was its line.
        if own - stated.holding_a_fix:
            covered -= versions.on_line(version) | own
        reason = f"it is later than the fixed version {version}, but came before the fix commit"
        yield Doubt(covered & lacking, reason, FIXED_ON_SOMEONES_WORD, version, is_proof=True)


def release_is_older_than_the_fix(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    """A fix in 1.26.19 says nothing of a 2.0 that was already out."""
    versions, releases = finding.versions, finding.index.releases
    for version, covered in finding.stated.covered.items():
        higher = covered - versions.on_line(version)
        older = higher & versions.made_before(version)
        their_lines = ReleaseSet.union(
            versions.on_line(releases[release].version) for release in older & releases.stable
        )
        reason = (
            f"the fix in {version} was released for an older line, "
            "and the finding names no fix for this one"
        )
        yield Doubt(older, reason, FIXED_ON_SOMEONES_WORD, version, is_proof=True)
        yield Doubt(higher & their_lines, reason, FIXED_ON_SOMEONES_WORD, version)


def someone_saw_it_there(finding: PlacedFinding, signs: Sequence[Sign]) -> Iterator[Doubt]:
    """A sign that would clear a release in which the finding was seen can't be relied on."""
    versions, releases = finding.versions, finding.index.releases
    cleared = [finding.stated.reviewed_as(result) for result in ("fixed", "not-yet")]
    seen = finding.seen | ReleaseSet.union(map(versions.named, finding.record.meta.versions))
    seen = (seen - ReleaseSet.of(*cleared[0], *cleared[1])) | finding.probed
    for sign in signs:
        if sign.kind not in CLEAR:
            continue
        if not (wrong := versions.in_order(_with_the_whole_fix(finding, sign) & seen)):
            continue
        lowest = releases[wrong[0]].version
        doubted = sign.releases & (versions.at_least(lowest) | ReleaseSet.of(*wrong))
        is_mistyped = sign.ground == "stated" and not versions.named(sign.subject or "")
        if is_mistyped or (sign.state == "not-yet" and wrong[0] not in _early_arrivals(finding)):
            doubted = sign.releases
        what = "is fixed there" if sign.state == "fixed" else "began later"
        reason = f"the finding says both that it applies to {lowest} and that it {what}"
        yield Doubt(doubted, reason, (sign.kind,), sign.subject, is_from_the_author=True)


def fix_left_the_code_alone(finding: PlacedFinding, signs: Sequence[Sign]) -> Iterator[Doubt]:
    """If the first fixed release still has the code, a later change to it proves nothing."""
    unchanged = finding.code.same | finding.with_replaced_code
    unread = finding.code.all_unread & _may_have_the_code(finding)
    reviewed = ReleaseSet.of(*finding.stated.reviewed_as("fixed"))
    for sign in signs:
        if sign.kind not in ("fix-commit", "fixed-version"):
            continue
        if not (whole := _with_the_whole_fix(finding, sign)):
            continue
        first = finding.versions.in_order(whole)[0]
        if sign.releases & reviewed & (unchanged | ReleaseSet.of(first)):
            continue
        name = finding.index.releases[first].version
        if first in unchanged:
            reason = f"{name} is said to be fixed but has the old code, and nobody has reviewed it"
            yield Doubt(sign.releases - unchanged, reason, (sign.kind,), sign.subject)
        elif first in unread:
            reason = f"the cited code could not be read in {name}, which is said to be fixed"
            yield Doubt(sign.releases, reason, (sign.kind,), sign.subject, is_unread=True)


def guard_was_lost(finding: PlacedFinding, signs: Sequence[Sign]) -> Iterator[Doubt]:
    """With no fix commit to look for, the first fixed release shows what the fix added."""
    edited = finding.code.edited - finding.stated.holding_a_fix
    for sign in signs:
        if sign.kind not in FIXED_ON_SOMEONES_WORD:
            continue
        first = finding.versions.in_order(sign.releases)[0]
        later = (sign.releases & edited) - ReleaseSet.of(first)
        if not later or first not in finding.among:
            continue
        name = finding.index.releases[first].version
        try:
            lost = without_the_guard(finding, first, later)
        except UnavailableError as fault:
            reason = f"its code could not be compared with that of {name}: {fault.reason}"
            yield Doubt(later, reason, (sign.kind,), sign.subject, is_unread=True)
        else:
            reason = f"it has the cited lines, but not what {name} added around them"
            yield Doubt(lost, reason, (sign.kind,), sign.subject)


def code_is_older_than_the_start(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    """If the release before `introduced` has the cited code, an earlier change proves nothing."""
    stated = finding.stated
    if not stated.introduced or stated.reviewed_as("not-yet"):
        return
    earlier = stated.not_started - _early_arrivals(finding)
    if stated.started:
        earlier = earlier.before(stated.started.first)
    for last in finding.versions.in_order(earlier)[-1:]:
        if last in finding.code.same:
            name = finding.index.releases[last].version
            reason = f"{name} is before `introduced` but has the cited code, and has no review"
            yield Doubt(stated.not_started - finding.code.same, reason, ("before-introduced",))


def began_in_a_preview_or_backport(finding: PlacedFinding, _: Sequence[Sign]) -> Iterator[Doubt]:
    """What began in 2.0.0 is often in 2.0.0rc1 too, and may be backported to a later 1.9.4."""
    start, releases = finding.stated.introduced, finding.index.releases
    suspects = _early_arrivals(finding)
    if not (suspects and start and start.version):
        return
    for first in finding.versions.named(start.version):
        alike = releases.at_commit(releases[first].commit)
        if finding.evidence.code:
            # Code that was always there says nothing of a backport.
            previous = finding.versions.in_order(finding.stated.not_started - suspects)[-1:]
            same = finding.evidence.code.as_in(first, suspects | ReleaseSet.of(*previous))
            alike |= NO_RELEASES if previous and previous[0] in same else same
        reason = f"its code is as in {start.version}, where this began"
        yield Doubt(suspects & alike, reason, ("before-introduced",))


def _with_the_whole_fix(finding: PlacedFinding, sign: Sign) -> ReleaseSet:
    """A release that has one commit of several says nothing of those that have them all."""
    if sign.kind != "fix-commit":
        return sign.releases
    partly_fixed = ReleaseSet.union(doubt.releases for doubt in fix_is_partly_there(finding, ()))
    return sign.releases - partly_fixed


def _early_arrivals(finding: PlacedFinding) -> ReleaseSet:
    """The previews of the version in `introduced`, and lower versions that were made after it."""
    start, versions = finding.stated.introduced, finding.versions
    if not start or not start.version:
        return NO_RELEASES
    suspects = versions.previews_of(start.version) | versions.made_after(start.version)
    return suspects & finding.stated.not_started


def _may_have_the_code(finding: PlacedFinding) -> ReleaseSet:
    """All but the packages that weren't downloaded and lie between two whose code differs.

    During an outage a tag looks like a package, so then none is left out.
    """
    code, versions = finding.code, finding.versions
    if not code.not_downloaded or finding.index.upstream.outage:
        return versions.all
    differing = finding.among - code.same - code.all_unread
    excused = stretch = NO_RELEASES
    follows_a_difference = True
    for release in finding.index.releases.by_version:
        if release in code.not_downloaded:
            stretch |= ReleaseSet.of(release)
        elif release in finding.among:
            if follows_a_difference and release in differing:
                excused |= stretch
            stretch, follows_a_difference = NO_RELEASES, release in differing
    return versions.all - excused


def _replaces(finding: PlacedFinding, later: PlacedCommit, undone: PlacedCommit) -> bool:
    """Whether one commit is a second attempt at a fix that had been undone."""
    if later.id == undone.id or later.presence.held & undone.presence.held:
        return False
    was_undone = bool(later.presence.held & undone.presence.because(*_UNDONE))
    if not was_undone or finding.index.upstream.history.descends(undone.id, later.id):
        return False
    with contextlib.suppress(UnavailableError):
        # One that was made while the other still stood is a second part.
        return not finding.index.tracer.stands_at(undone.id, later.id)
    return False


def _share_a_history(finding: PlacedFinding, one: PlacedCommit, other: PlacedCommit) -> bool:
    index = finding.index
    if descending_from(index, one.id) & descending_from(index, other.id):
        return True
    history = index.upstream.history
    if one.id in history.landed and other.id in history.landed:
        return True
    return history.descends(one.id, other.id) or history.descends(other.id, one.id)


def _changes_no_code(finding: PlacedFinding, commit: PlacedCommit) -> bool:
    """A file that the finding cites counts as code, whatever it is."""
    cited = {passage.cited.path for passage in finding.evidence.code.passages}
    paths = _changed_paths(finding, commit)
    return paths is not None and all(map(ships_no_behaviour, paths)) and cited.isdisjoint(paths)


def _changed_paths(finding: PlacedFinding, commit: PlacedCommit) -> list[str] | None:
    """None if they can't be told."""
    index = finding.index
    with contextlib.suppress(UnavailableError):
        if commit.id in index.upstream.history:
            span = index.content.span(commit.id, commit.evidence.earlier)
            if span.base:
                return [change.path for change in index.content.changes(span)]
    return None


DOUBTS = (
    record_has_a_slip,
    link_was_not_read,
    code_was_not_read,
    fix_was_undone,
    fix_is_partly_there,
    fix_reached_only_its_own_line,
    fix_changes_no_code,
    start_changes_no_code,
    version_lacks_the_fix,
    release_is_older_than_the_fix,
    someone_saw_it_there,
    fix_left_the_code_alone,
    guard_was_lost,
    code_is_older_than_the_start,
    began_in_a_preview_or_backport,
)
