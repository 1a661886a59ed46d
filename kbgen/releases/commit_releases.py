"""Which releases hold a commit or a pull request: what history suggests, held against their files.

Ask through `presence`.
"""

import contextlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from posixpath import basename

from kbgen import limits
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import series
from kbgen.releases.answers import Evidence, Presence, Reason, ReasonFor, ReasonKind
from kbgen.releases.commit_content import Span
from kbgen.releases.commit_entries import entry_doubts, entry_edits, with_an_old_entry
from kbgen.releases.commit_lines import EditInReleases, EditsInReleases
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_files import ReleaseFiles, files_of, worth_downloading
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.path_roles import Role, role_of, ships_no_behaviour

log = logging.getLogger(__name__)

_MOST_NAMED = 4
"""A reason stands in one line of a message, so it names no more edits than this."""


def commit_reasons(index: SourceIndex, evidence: Evidence, among: ReleaseSet) -> list[ReasonFor]:
    """Why each release holds or lacks a commit of the history. The first reason for it decides.

    Raises UnavailableError.
    """
    commit = evidence.commit
    assert commit
    releases, history = index.releases, index.upstream.history
    change = index.content.span(commit, evidence.earlier)
    in_history = ReleaseSet.where(release.commit in history for release in releases.releases)
    # What an earlier release shows can bear on a later one.
    earlier_shipped = (releases.stable | releases.preview).before(among.last)
    asked = (among | earlier_shipped) & in_history
    traced = index.tracer.trace(commit, index.containing, asked, evidence.earlier)

    reasons = _against_files(index, change, traced, among)
    reasons += _undone_one_by_one(index, evidence, traced.held & releases.tagged)
    if index.upstream.shallow:
        why = "a shallow history can't prove that a commit is absent"
        reasons.append((among - traced.held, Reason("undecidable", why)))
    reasons += traced.reasons
    too_early = releases.until(index.messages.of[commit].authored - 1)
    why = "it was published before the commit was written"
    reasons.append((too_early, Reason("never-arrived", why)))
    packages = releases.all - in_history - too_early - releases.tagged
    reasons += _in_packages(index, change, packages, among)
    why = "a commit can't be placed in a release that has no tag"
    reasons.append((among, Reason("undecidable", why)))
    return reasons


def descending_from(index: SourceIndex, commit: str) -> ReleaseSet:
    """The releases that have `commit` in their history, whatever became of its change."""
    with contextlib.suppress(UnavailableError):
        return index.containing(commit)
    return NO_RELEASES


def leading_to(index: SourceIndex, commit: str) -> ReleaseSet:
    """The releases that `commit` descends from, less any that was made from that very commit."""
    with contextlib.suppress(UnavailableError):
        history, releases = index.upstream.history, index.releases
        if commit in history:
            is_earlier = history.at_or_before(commit)
            commits = [release.commit or "" for release in releases.releases]
            earlier = ReleaseSet.where(each in history and is_earlier(each) for each in commits)
            return earlier - releases.at_commit(commit)
    return NO_RELEASES


def branched_before(index: SourceIndex, commit: str, among: ReleaseSet) -> ReleaseSet:
    """Older releases that are not behind `commit` only because their tags are on side branches.

    Such a branch left the commit's own history, and changed no file with the name of one of its.
    """
    with contextlib.suppress(UnavailableError):
        if among and commit in index.upstream.history:
            return _branched_before(index, commit, among)
    return NO_RELEASES


def still_has_replaced_code(
    index: SourceIndex, fix: Evidence, among: ReleaseSet, fixed_otherwise: ReleaseSet = NO_RELEASES
) -> ReleaseSet:
    """The releases that still have the code that a commit or a pull request replaced or guarded.

    Most of its edits stand unmade there, and none is made. If the commit had arrived, or the
    release has another fix and so is in `fixed_otherwise`, all do.
    """
    with contextlib.suppress(UnavailableError):
        if among and fix.commit and fix.commit in index.upstream.history:
            return _with_replaced_code(index, fix, among, fixed_otherwise)
    return NO_RELEASES


def lacks_an_edit(index: SourceIndex, fix: Evidence, among: ReleaseSet) -> ReleaseSet:
    """The tags that have the old code in the place of one of a fix's edits, or couldn't be read."""
    with contextlib.suppress(UnavailableError):
        if among and fix.commit and fix.commit in index.upstream.history:
            change = index.content.span(fix.commit, fix.earlier)
            tags = among & index.releases.tagged
            edits = index.edits.find(change, index.file_versions, tags)
            unread = ReleaseSet.union(some for some, _ in edits.unread)
            entries = entry_edits(index.content, change)
            with_old_entry = with_an_old_entry(entries, index.file_versions, tags)
            return edits.any_edit("unmade", "missing") | with_old_entry | unread
    return NO_RELEASES


def _with_replaced_code(
    index: SourceIndex, fix: Evidence, among: ReleaseSet, fixed_otherwise: ReleaseSet
) -> ReleaseSet:
    assert fix.commit
    # Git may not show where a pull request began, so its last change to code must agree.
    changes = [index.content.span(fix.commit, fix.earlier), *_changes_to_code(index, fix)[-1:]]
    found = Presence.of(commit_reasons(index, fix, among), among)
    among -= found.held
    lacking = found.absent | (among - index.releases.tagged)

    outline = index.content.outline(changes[0])
    if outline.unread:
        return NO_RELEASES
    if all(ships_no_behaviour(file.path) for file in outline.files):
        # Tests and tools' settings are put back for many reasons.
        among &= lacking

    def look(each: ReleaseFiles) -> ReleaseSet:
        old = each.releases
        for change in changes:
            edits = index.edits.find(change, each.files, old)
            nearly = edits.most_edits("unmade", "missing") - _with_new_lines(edits)
            # Where the fix may have been, code that is only like the old may be a reworking of it.
            old = edits.every_edit("unmade") | ((nearly & lacking) - fixed_otherwise)
            old -= ReleaseSet.union(some for some, _ in edits.unread)
        return old

    return ReleaseSet.union(gather(look, files_of(index, among, [])))


def _branched_before(index: SourceIndex, commit: str, among: ReleaseSet) -> ReleaseSet:
    releases, history = index.releases, index.upstream.history
    among &= releases.tagged & releases.until(index.messages.of[commit].authored)
    outline = index.content.outline(index.content.span(commit))
    if not among or not outline.files or outline.unread:
        return NO_RELEASES
    names = {basename(file.path) for file in outline.files}
    latest_fork = history.forked[commit]
    if commit not in history.landed:
        # Two branches that left at one point may share more history than is compared here.
        latest_fork -= 1
    found = Presence.of(commit_reasons(index, Evidence("commit", commit), among), among)
    untouched = []
    for release in found.because("never-arrived"):
        fork = history.forked.get(releases[release].commit or "", -1)
        if 0 <= fork <= latest_fork and not names & index.changed_aside(release):
            untouched.append(release)
    return ReleaseSet.of(*untouched)


def _against_files(
    index: SourceIndex, change: Span, traced: Presence, among: ReleaseSet
) -> list[ReasonFor]:
    """Where a release's files contradict its history, which can't show every undoing or redoing."""
    releases = index.releases
    held = (traced.held & releases.tagged) - releases.at_commit(change.tip)
    undone = traced.because("reverted", "dropped")
    written = index.messages.of[change.tip].authored
    older = releases.until(written) | leading_to(index, change.tip)
    lacking = (undone | (traced.absent - older)) & releases.tagged & among
    edits = index.edits.find(change, index.file_versions, held | lacking)

    reasons = list(edits.unread)
    if index.upstream.shallow:
        why = "a shallow history may hide a revert, and not all of the commit's edits were found"
        reasons.append((held - edits.every_edit("made"), Reason("undecidable", why)))
    reasons += _undone_in_silence(index, edits, held)
    reasons += entry_doubts(entry_edits(index.content, change), index.file_versions, held)
    for some, reason in traced.reasons:
        kind: ReasonKind = "maybe-picked"
        if some & undone:
            kind = "maybe-reverted"
        text = f"{reason.text}, yet some of its lines are there"
        reasons.append((some & lacking & _with_new_lines(edits), Reason(kind, text)))
    unproved = lacking - undone - edits.any_edit("unmade", "missing")
    why = "no commit in it is known to make this change, but the code that it edits has changed"
    reasons.append((_edited_apart(index, change, edits, unproved), Reason("maybe-picked", why)))
    for some, reason in Presence.of(reasons, among).reasons:
        log.debug("%.10s in %d releases: %s", change.tip, len(some), reason.text)
    return reasons


def _undone_one_by_one(index: SourceIndex, pull: Evidence, held: ReleaseSet) -> list[ReasonFor]:
    """The commits before a fast-forwarded pull request may be taken for part of it.

    If they added the code that it fixes, then only its own commits show what the fix was.
    """
    assert pull.commit
    head = ReleaseSet.of(0)
    at_head = FileVersions(index.store, {0: index.content.tree(pull.commit)})

    def undone(change: Span) -> list[ReasonFor]:
        jobs = ((at_head, head), (index.file_versions, held))
        merged, found = gather(lambda job: index.edits.find(change, *job), jobs)
        kept = []
        for as_merged, edit in zip(merged.edits, found.edits, strict=True):
            if as_merged.where("made"):
                kept.append(edit)
        if not kept:
            return []
        return [*found.unread, *_undone_in_silence(index, EditsInReleases(kept, [], []), held)]

    if not held:
        return []
    return list(chain.from_iterable(gather(undone, _changes_to_code(index, pull))))


def _changes_to_code(index: SourceIndex, pull: Evidence) -> list[Span]:
    """Those of the commits of a pull request with no merge, oldest first."""
    if not pull.commit or not pull.earlier:
        return []
    changes = [index.content.span(commit) for commit in (*pull.earlier, pull.commit)]
    to_code = []
    for change in changes:
        if any(role_of(each.path) == Role.CODE for each in index.content.changes(change)):
            to_code.append(change)
    return to_code


def _undone_in_silence(
    index: SourceIndex, edits: EditsInReleases, held: ReleaseSet
) -> Iterator[ReasonFor]:
    """Each reason names the edits in doubt, so that a review settles only the doubt that it saw."""
    places: dict[int, list[str]] = defaultdict(list)
    for each in edits.edits + edits.helpers:
        for release in _lacking_the_edit(index, each, held):
            places[release].append(f"{each.file.path}:{each.edit.line}")
    for release, lacking in places.items():
        if len(lacking) > _MOST_NAMED:
            lacking = [*lacking[:_MOST_NAMED], f"{len(lacking) - _MOST_NAMED} more"]
        why = f"it arrived, but what it did at {series(lacking)} was not found whole there"
        yield ReleaseSet.of(release), Reason("maybe-reverted", why)
    if all(not each.file.old and role_of(each.file.path) == Role.CODE for each in edits.edits):
        why = "it arrived, but the files that it added were not found"
        yield edits.every_edit("not-found") & held, Reason("maybe-reverted", why)


def _lacking_the_edit(index: SourceIndex, edit: EditInReleases, held: ReleaseSet) -> ReleaseSet:
    """Later changes can hide that an edit was undone, so the doubt lasts until the edit returns."""
    lacking = edit.where("unmade", "missing", "doubtful") & held
    unclear = edit.where("rewritten", "not-found") & held
    for release in lacking & (index.releases.stable | index.releases.preview):
        if unclear.after(release):
            hidden = unclear & index.inheriting(release, {edit.file.path, *edit.paths})
            lacking |= hidden
            unclear -= hidden
    return lacking


def _with_new_lines(edits: EditsInReleases) -> ReleaseSet:
    """An edit that only removes code also looks made on a branch that never had that code."""
    adding = [edit.where("made") for edit in edits.edits if edit.edit.adds_lines]
    return ReleaseSet.union(adding) | edits.every_edit("made")


def _edited_apart(
    index: SourceIndex, change: Span, edits: EditsInReleases, among: ReleaseSet
) -> ReleaseSet:
    """The releases whose branch edited the change's files, and so may have a fix of its own."""
    history, content = index.upstream.history, index.content
    paths: set[str] = set()
    for edit in edits.edits:
        paths |= {edit.file.path, *edit.paths}
    edited = []
    for release in among:
        commit = index.releases[release].commit
        assert commit
        fork = min(history.forked[commit], history.forked[change.tip])
        for path in paths:
            blob = content.blob(commit, path)
            if blob and (fork < 0 or blob != content.blob(history.mainline[fork], path)):
                edited.append(release)
                break
    return ReleaseSet.of(*edited)


def _in_packages(
    index: SourceIndex, change: Span, packages: ReleaseSet, among: ReleaseSet
) -> list[ReasonFor]:
    """A release with no tag has no history, so only its files can tell. The newest few are read."""
    newest = list(packages - index.releases.nightly)[-limits.PACKAGES_EACH_WAY :]
    if not among & ReleaseSet.of(*newest):
        return []
    outline = index.content.outline(change)
    paths = [file.path for file in outline.files]
    reasons: list[ReasonFor] = []

    def look(each: ReleaseFiles) -> None:
        files, release, package = each
        if not package or outline.unread or not all(map(files.at, paths)):
            return
        edits = index.edits.find(change, files, release)
        reasons.extend(edits.unread)
        if edits.every_edit("made"):
            if entry_edits(index.content, change):
                # A package doesn't show submodules, links or modes as git has them.
                return
            reasons.append((release, Reason("picked", "its package has the commit's lines")))
        elif all(map(package.is_faithful, paths)):
            why = "its package still has code that the commit replaced"
            unmade = edits.any_edit("unmade") - _with_new_lines(edits)
            reasons.append((unmade, Reason("never-arrived", why)))

    gather(look, files_of(index, worth_downloading(index, newest[::-1], paths, among), reasons))
    return reasons
