"""Which releases hold cited lines, a file or a folder: a view of what the tracker finds."""

from kbgen.evidence.git import diffs
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Reason, ReasonFor
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.releases.tracker import TOO_MANY_FILES, Fates
from kbgen.tracking.cited_text import CitedText, Fate, Unread

_FOLDER_FILES = 5
"""A folder that has another name is known by this many of its files."""


def reasons_of(cited: CitedText, fates: Fates) -> list[ReasonFor]:
    return [(some, reason_of(cited, fate)) for fate, some in fates.items()]


def reason_of(cited: CitedText, fate: Fate) -> Reason:
    if fate.unread:
        return _unread(fate.unread)
    what, be = ("lines", "are") if cited.start else ("file", "is")
    elsewhere = fate.place.path if fate.place and fate.place.path != cited.path else None
    if fate.state == "same" and fate.is_certain:
        return Reason("same", f"the same {what}" + (f", in {elsewhere}" if elsewhere else ""))
    if fate.state == "same":
        where = f"in {elsewhere}" if elsewhere else "there"
        return Reason("changed", f"the same text stands {where}, but among other lines")
    if fate.state == "edited" and elsewhere:
        return Reason("changed", f"similar lines stand in {elsewhere}")
    if fate.state == "edited":
        return Reason("changed", f"the cited {what} {be} different there")
    if fate.candidates:
        return Reason("changed", f"similar lines stand in {fate.candidates[0].path}")
    if fate.state == "ambiguous":
        return Reason("changed", f"the cited {what} could not be followed there")
    return Reason("gone", f"the cited {what} {be} nowhere in it")


def folder_reasons(
    index: SourceIndex, cited: CitedText, files: FileVersions, among: ReleaseSet
) -> list[ReasonFor]:
    """The first reason that names a release decides."""
    try:
        versions = files.at(cited.path)
    except UnavailableError as fault:
        return [(among, Reason.unreadable(fault))]
    reasons = []
    for entry, some in versions.items():
        if entry.oid == cited.blob:
            reasons.append((some, Reason("same", "the same folder")))
        else:
            reasons.append((some, Reason("changed", "the cited folder is different there")))
    rest = among - ReleaseSet.union(some for some, _ in reasons)
    if not rest:
        return reasons
    searchable = files.searchable(rest)
    reasons.append((rest - searchable, _unread(TOO_MANY_FILES)))
    try:
        reasons += _under_another_name(index, cited, files, searchable)
    except UnavailableError as fault:
        reasons.append((rest, Reason.unreadable(fault)))
    return [*reasons, (rest, Reason("gone", "the cited folder is nowhere in it"))]


def _under_another_name(
    index: SourceIndex, folder: CitedText, files: FileVersions, among: ReleaseSet
) -> list[ReasonFor]:
    inside = list(diffs.files(index.store, folder.blob).items())
    chosen = inside[:: max(len(inside) // _FOLDER_FILES, 1)]
    index.store.require(blob for _, blob in chosen)
    renamed = Reason("changed", "some of the cited folder's files are in another folder there")
    reasons = []
    for name, blob in chosen:
        query = index.tracker.query(folder._replace(path=name, blob=blob))
        matches, unread = index.tracker.matches(query, files, among)
        reasons += unread
        for match, some in matches.items():
            if not index.store.lookup(folder.snapshot.tree, match.path):
                reasons.append((some, renamed))
    return reasons


def _unread(why: Unread) -> Reason:
    return Reason("unreadable" if why.is_fault else "undecidable", why.reason, why.hint)
