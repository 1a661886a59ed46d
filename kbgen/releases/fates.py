"""What became of cited text in a source's releases, whether they are tags or only packages.

Presence, states, drift, `review` and `trace` all start here. Call these inside `Run.each`.
"""

from kbgen.evidence.git.batching import gather
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import ReasonFor
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_files import ReleaseFiles, files_of
from kbgen.releases.release_set import ReleaseSet, add_to, grouped
from kbgen.releases.source_index import SourceIndex
from kbgen.releases.tracker import Fates
from kbgen.tracking.cited_text import CitedText, Fate, Unread

_NOT_SHIPPED = Unread("its package doesn't ship this file", is_fault=False)
_REWRITTEN = Unread("a package's build may have rewritten this file", is_fault=False)


def fates_in_releases(index: SourceIndex, cited: CitedText, among: ReleaseSet) -> Fates:
    """A release that has only a package is downloaded if it is among them."""
    known = index.fates.setdefault(cited, {})
    if new := among - ReleaseSet.union(known.values()):
        unopened: list[ReasonFor] = []
        parts = gather(lambda files: _track(index, cited, files), files_of(index, new, unopened))
        for some, reason in unopened:
            unread = Unread(reason.text, reason.hint, reason.kind == "unreadable")
            add_to(known, Fate("unreadable", unread=unread), some)
        for part in parts:
            for fate, some in part.items():
                add_to(known, fate, some)
    return {fate: both for fate, some in known.items() if (both := some & among)}


def fate_in_release(index: SourceIndex, cited: CitedText, release: int) -> Fate:
    (fate,) = fates_in_releases(index, cited, ReleaseSet.of(release))
    return fate


def fate_in_commit(index: SourceIndex, cited: CitedText, commit: Snapshot) -> Fate:
    files = FileVersions(index.store, {0: commit.tree})
    (fate,) = _track(index, cited, ReleaseFiles(files, ReleaseSet.of(0), None))
    return fate


def _track(index: SourceIndex, cited: CitedText, where: ReleaseFiles) -> Fates:
    files, among, package = where
    try:
        fates = index.tracker.track(cited, files, among)
    except UnavailableError as fault:
        return {Fate("unreadable", unread=Unread(fault.reason, fault.hint)): among}
    return grouped((_allowing_for_packaging(fate, cited, package) for fate in fates), fates)


def _allowing_for_packaging(fate: Fate, cited: CitedText, package: Snapshot | None) -> Fate:
    """A package may leave out or rewrite a file, so what it lacks may not be gone."""
    if fate.state != "gone":
        return fate
    if package and not fate.file:
        return Fate("unreadable", unread=_NOT_SHIPPED)
    if not all(each.is_faithful(cited.path) for each in (package, cited.snapshot) if each):
        return Fate("unreadable", unread=_REWRITTEN)
    return fate
