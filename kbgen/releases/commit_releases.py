"""Which releases hold a commit or a pull request. Ask through `presence`."""

import contextlib
from posixpath import basename

from kbgen import limits
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Evidence, Presence, Reason, ReasonKind, Ruling
from kbgen.releases.release_files import ReleaseFiles, files_of, worth_downloading
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex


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
            earlier = (
                r.commit and r.commit in history and is_earlier(r.commit) for r in releases.releases
            )
            return ReleaseSet.where(earlier) - releases.at_commit(commit)
    return NO_RELEASES


def branched_before(index: SourceIndex, commit: str, among: ReleaseSet) -> ReleaseSet:
    """Older releases that are not behind `commit` only because their tags are on side branches.

    Such a branch left the commit's own history, and changed no file with the name of one of its.
    """
    releases = index.releases
    with contextlib.suppress(UnavailableError):
        if among and commit in (history := index.upstream.history):
            among &= releases.tagged & releases.until(index.messages.of[commit].authored)
            lacking = _presence(index, commit, among).because("never-arrived")
            names = {basename(file.path) for file in index.content.outline(commit).files}
            if names and not index.content.outline(commit).is_sample:
                forks = ((at, history.forked.get(releases[at].commit or "", -1)) for at in lacking)
                # Two branches that left at one point may share more history than is compared here.
                latest = history.forked[commit] - (commit not in history.landed)
                cut = (at for at, fork in forks if 0 <= fork <= latest)
                return ReleaseSet.of(*(at for at in cut if not names & index.changed_aside(at)))
    return NO_RELEASES


def still_has_replaced_code(index: SourceIndex, commit: str, among: ReleaseSet) -> ReleaseSet:
    """The releases where each place that the commit edits stands as the commit found it.

    Left out are those that hold the commit or may, and all for a commit that only adds files.
    """
    found = _presence(index, commit, among)
    among = found.absent | found.because("undecidable")
    with contextlib.suppress(UnavailableError):
        if among and commit in index.upstream.history:
            unmade, shelves = index.commit_lines.unmade, files_of(index, among, [])
            if not index.content.outline(commit).is_sample:
                return ReleaseSet.union(gather(lambda s: unmade(commit, s[0], s[1], []), shelves))
    return NO_RELEASES


def commit_reasons(index: SourceIndex, evidence: Evidence, among: ReleaseSet) -> list[Ruling]:
    """Why each release holds or lacks a commit of the history. Raises UnavailableError."""
    commit = evidence.commit
    assert commit
    releases, history = index.releases, index.upstream.history
    walked = ReleaseSet.where(release.commit in history for release in releases.releases)
    # What an earlier release shows can bear on a later one.
    shipped = (releases.stable | releases.preview).before(among.last)
    traced = index.tracer.trace(commit, index.containing, (among | shipped) & walked)
    rulings = _against_content(index, commit, traced, among)
    if index.upstream.shallow:
        why = "a shallow history can't prove that a commit is absent"
        rulings.append((among - traced.held, Reason("undecidable", why)))
    # A package can't hold what had not been written when it was uploaded.
    earlier = releases.until(index.messages.of[commit].authored - 1)
    return [
        *rulings,
        *traced.reasons,
        (earlier, Reason("never-arrived", "it was published before the commit was written")),
        *_commit_in_packages(
            index, commit, releases.all - walked - earlier - releases.tagged, among
        ),
        (among, Reason("undecidable", "a commit can't be placed in a release that has no tag")),
    ]


def _commit_in_packages(
    index: SourceIndex, commit: str, later: ReleaseSet, among: ReleaseSet
) -> list[Ruling]:
    """A release with no tag has no history, so only its files can tell. The newest few are read."""
    newest = list(later - index.releases.nightly)[-limits.PACKAGES_EACH_WAY :]
    rulings: list[Ruling] = []

    def look(shelf: ReleaseFiles) -> None:
        files, one, package = shelf
        outline = index.content.outline(commit)
        if not package or outline.is_sample or not all(files.at(f.path) for f in outline.files):
            return
        for showing in index.commit_lines.shown(commit, files, one, rulings):
            if showing.is_whole:
                rulings.append((one, Reason("picked", "its package has the commit's lines")))
            elif showing.is_unmade and all(package.is_faithful(f.path) for f in outline.files):
                why = "its package still has the code that the commit replaced"
                rulings.append((one, Reason("never-arrived", why)))

    if among & ReleaseSet.of(*newest):
        paths = [file.path for file in index.content.outline(commit).files]
        gather(look, files_of(index, worth_downloading(index, newest[::-1], paths, among), rulings))
    return rulings


def _against_content(
    index: SourceIndex, commit: str, traced: Presence, among: ReleaseSet
) -> list[Ruling]:
    """Where a release's files contradict its history, which can't show every undoing or redoing."""
    releases, files, lines = index.releases, index.file_versions, index.commit_lines
    rulings: list[Ruling] = []
    undone = traced.because("reverted", "dropped") & releases.tagged
    earlier = releases.until(index.messages.of[commit].authored) | leading_to(index, commit)

    def undone_in_silence() -> None:
        back = lines.undone(commit, files, traced.held & releases.tagged, rulings)
        why = "it arrived, but the code is again as it was before it"
        rulings.append((back, Reason("maybe-reverted", why)))
        # Later edits hide that it was undone, so the doubt lasts until its lines return.
        rest = traced.held & among - back
        for first in back & (releases.stable | releases.preview):
            later = rest and rest & index.following(first)
            rest -= later
            showings = lines.shown(commit, files, later, rulings) if later else {}
            why = f"it had been undone in {releases[first].name}, and its lines are not back"
            doubt = Reason("maybe-reverted", why)
            rulings.extend((some, doubt) for each, some in showings.items() if not each.is_partial)

    def made_in_silence() -> None:
        asked = (undone | (traced.absent - earlier) & releases.tagged) & among
        if there := lines.anywhere(commit, files, asked, rulings):
            for some, reason in traced.reasons:
                kind: ReasonKind = "maybe-reverted" if some & undone else "maybe-picked"
                text = f"{reason.text}, yet many of its lines are there"
                rulings.append((some & there, Reason(kind, text)))

    gather(lambda look: look(), (undone_in_silence, made_in_silence))
    return rulings


def _presence(index: SourceIndex, commit: str, among: ReleaseSet) -> Presence:
    with contextlib.suppress(UnavailableError):
        if among and commit in index.upstream.history:
            return Presence.of(commit_reasons(index, Evidence("commit", commit), among), among)
    return Presence.of([], among)
