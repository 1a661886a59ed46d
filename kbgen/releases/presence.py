"""Which releases hold a piece of evidence. Every check that needs to know asks here.

These functions read files, so call them inside `Run.each`. None raises UnavailableError: what can't
be read is unknown. A release's answer never depends on which others are asked about.
"""

import contextlib
from collections.abc import Iterator
from functools import partial

from kbgen import limits
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import NeedsFetch, UnavailableError
from kbgen.releases.answers import Evidence, Presence, Reason, Ruling
from kbgen.releases.changelog_presence import changelog_rulings
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.follow import CitedText

__all__ = [
    "Evidence",
    "Presence",
    "Reason",
    "descending_from",
    "leading_to",
    "presence",
    "still_has_replaced_code",
    "versions_of",
    "within_reach",
]

_PINNED = Reason("pinned", "the release is the pinned commit")


def presence(index: SourceIndex, evidence: Evidence, among: ReleaseSet) -> Presence:
    """Whether each of the releases `among` holds the evidence, and why.

    A release that has only a package is downloaded if it is among them: see `within_reach`.
    """
    key = evidence, among
    if key not in index.answers:
        index.answers[key] = answer = Presence.of(_rulings(index, evidence, among), among)
        if answer.because("unreadable"):
            index.partly_read.add(evidence)
    return index.answers[key]


def within_reach(index: SourceIndex, evidence: Evidence) -> ReleaseSet:
    """The releases worth asking about unless one is named: few of those that cost a download."""
    releases = index.releases
    if not evidence.cited or releases.all == releases.tagged:
        return releases.all
    pinned, time = releases.at_commit(evidence.commit), 2**62
    with contextlib.suppress(UnavailableError):
        time = index.upstream.history.time.get(evidence.commit or "", time)
    middle = pinned.first if pinned else len(releases.until(time))
    packages, most = releases.all - releases.tagged, limits.PACKAGES_EACH_WAY
    near = [*list(packages.before(middle))[-most:], *list(packages.after(middle - 1))[: most + 1]]
    return releases.tagged | pinned | ReleaseSet.of(*near)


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


def still_has_replaced_code(index: SourceIndex, commit: str, among: ReleaseSet) -> ReleaseSet:
    """The releases where each place that the commit edits stands as the commit found it.

    Left out are those that hold the commit or may, and all for a commit that only adds files.
    """
    found = presence(index, Evidence("commit", commit), among)
    among = found.absent | found.because("undecidable")
    try:
        if not among or commit not in index.upstream.history:
            return NO_RELEASES
        outline = index.content.outline(commit)
        if outline.is_sample or not any(file.old for file in outline.files):
            return NO_RELEASES
    except UnavailableError:
        return NO_RELEASES
    unmade = NO_RELEASES
    for files, some, _ in _shelves(index, among, []):
        with contextlib.suppress(UnavailableError):
            unmade |= _unmade(index, commit, files, some)
    return unmade


def versions_of(
    index: SourceIndex, cited: CitedText, among: ReleaseSet
) -> dict[tuple[str, str], ReleaseSet]:
    """The path and blob of the cited file in those releases, under this name or another."""
    versions: dict[tuple[str, str], ReleaseSet] = {}
    for files, some, package in _shelves(index, among, []):
        with contextlib.suppress(UnavailableError):
            found = index.finder.versions(cited, files, some, None if package else index.searchable)
            for version, having in found.items():
                versions[version] = versions.get(version, NO_RELEASES) | having
    return versions


def _rulings(index: SourceIndex, evidence: Evidence, among: ReleaseSet) -> Iterator[Ruling]:
    if evidence.sections:
        by_content = partial(presence, index, evidence._replace(sections=()))
        yield from changelog_rulings(index.releases, evidence.sections, among, by_content)
        return
    pinned = index.releases.at_commit(evidence.commit)
    try:
        if evidence.kind == "commit" and evidence.commit in index.upstream.history:
            assert evidence.commit
            yield from _of_commit(index, evidence.commit, among)
    except UnavailableError as fault:
        yield pinned, _PINNED
        yield among, Reason.unreadable(fault)
    yield pinned, _PINNED
    if evidence.cited:
        yield from _of_content(index, evidence, evidence.cited, among - pinned)
    why = "a tag speaks only for its own release" if evidence.tag else "its receipt is unchecked"
    yield among, Reason("undecidable", why)


def _of_commit(index: SourceIndex, commit: str, among: ReleaseSet) -> list[Ruling]:
    releases, history = index.releases, index.upstream.history
    walked = ReleaseSet.where(release.commit in history for release in releases.releases)
    traced = index.tracer.trace(commit, index.containing, among & walked)
    rulings = _against_content(index, commit, traced)
    if index.upstream.shallow:
        why = "a shallow history can't prove that a commit is absent"
        rulings.append((among - traced.held, Reason("undecidable", why)))
    # A package can't hold what had not been written when it was uploaded.
    earlier = releases.until(index.messages.of[commit].authored - 1)
    return [
        *rulings,
        *traced.reasons,
        (earlier, Reason("never-arrived", "it was published before the commit was written")),
        (among, Reason("undecidable", "a commit can't be placed in a release that has no tag")),
    ]


def _against_content(index: SourceIndex, commit: str, traced: Presence) -> list[Ruling]:
    """Where a release's files contradict its history, which can't show every undoing or redoing."""
    files, tagged = index.file_versions, index.releases.tagged
    rulings: list[Ruling] = []
    undone, doubted = traced.because("reverted", "dropped"), traced.because("maybe-reverted")
    if asked := (undone | doubted) & tagged:
        for showing, some in index.content.in_releases(commit, files, asked).items():
            for releases, reason in traced.reasons:
                if releases & undone and showing.is_partial:
                    text = f"{reason.text}, yet many of its lines are there"
                    rulings.append((some & releases, Reason("maybe-reverted", text)))
    held = traced.held & tagged
    if held and index.content.outline(commit).replaces_code:
        reason = Reason("maybe-reverted", "it arrived, but the code that it replaced is back")
        rulings.append((_unmade(index, commit, files, held), reason))
    return rulings


def _unmade(index: SourceIndex, commit: str, files: FileVersions, among: ReleaseSet) -> ReleaseSet:
    showings = index.content.in_releases(commit, files, among, only_unmade=True)
    return ReleaseSet.union(some for showing, some in showings.items() if showing.is_unmade)


def _of_content(
    index: SourceIndex, evidence: Evidence, cited: CitedText, among: ReleaseSet
) -> list[Ruling]:
    rulings: list[Ruling] = []
    waiting = None
    for files, some, package in _shelves(index, among, rulings):
        try:
            searchable = None if package else index.searchable
            found = Presence.of(
                index.finder.rulings(cited, evidence.kind, files, some, searchable), some
            )
            if package and not files.at(cited.path):
                why = "its package doesn't ship this file"
                rulings.append((found.absent, Reason("undecidable", why)))
        except UnavailableError as fault:
            rulings.append((some, Reason.unreadable(fault)))
        except NeedsFetch as need:
            waiting = need
        else:
            if not all(each.is_faithful(cited.path) for each in (package, cited.snapshot) if each):
                why = "a package's build may have rewritten this file"
                rulings.append((found.absent, Reason("undecidable", why)))
            rulings += found.reasons
    if waiting:
        raise waiting
    return rulings


def _shelves(
    index: SourceIndex, among: ReleaseSet, faults: list[Ruling]
) -> Iterator[tuple[FileVersions, ReleaseSet, Snapshot | None]]:
    """The files of the tagged releases together, then those of each package that can be had."""
    if tagged := among & index.releases.tagged:
        yield index.file_versions, tagged, None
    for release in among - tagged:
        try:
            package = index.releases.snapshot(release)
        except UnavailableError as fault:
            faults.append((ReleaseSet.of(release), Reason.unreadable(fault)))
        else:
            yield (
                FileVersions(index.store, {release: package.tree}),
                ReleaseSet.of(release),
                package,
            )
