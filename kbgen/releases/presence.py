"""Which releases hold a piece of evidence. Every check that needs to know asks here.

These functions read files, so call them inside `Run.each`. None raises UnavailableError: what can't
be read is unknown. A release's answer never depends on which others are asked about.
"""

import contextlib
from collections.abc import Iterator
from functools import partial

from kbgen import limits
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Evidence, Presence, Reason, ReasonFor
from kbgen.releases.changelog_presence import changelog_reasons
from kbgen.releases.commit_releases import (
    commit_reasons,
)
from kbgen.releases.content_presence import folder_reasons, reasons_of
from kbgen.releases.fates import fates_in_releases
from kbgen.releases.release_files import worth_downloading
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex

_PINNED = Reason("pinned", "the release is the pinned commit")


def presence(index: SourceIndex, evidence: Evidence, among: ReleaseSet) -> Presence:
    """Whether each of the releases `among` holds the evidence, and why.

    A release that has only a package is downloaded if it is among them: see `within_reach`.
    """
    known = index.answers.get(evidence, ())
    if new := among - ReleaseSet.union(some for some, _ in known):
        answer = Presence.of(_reasons(index, evidence, new), new)
        known = index.answers[evidence] = (*known, *answer.reasons)
        if answer.because("unreadable"):
            index.partly_read.add(evidence)
    return Presence.of(known, among)


def within_reach(
    index: SourceIndex, evidence: Evidence, among: ReleaseSet | None = None
) -> ReleaseSet:
    """The releases worth asking about unless one is named: few of those that cost a download."""
    releases = index.releases
    if not evidence.cited or releases.all == releases.tagged:
        return releases.all
    pinned, time = releases.at_commit(evidence.commit), 2**62
    with contextlib.suppress(UnavailableError):
        time = index.upstream.history.time.get(evidence.commit or "", time)
    middle = pinned.first if pinned else len(releases.until(time))
    packages, most = releases.all - releases.tagged, limits.PACKAGES_EACH_WAY
    earlier = list(packages.before(middle))[::-1][:most]
    later = list(packages.after(middle - 1))[: most + 1]
    asked = releases.all if among is None else among
    reach = releases.tagged | pinned
    for side in (earlier, later):
        reach |= worth_downloading(index, side, [evidence.cited.path], asked)
    return reach


def _reasons(index: SourceIndex, evidence: Evidence, among: ReleaseSet) -> Iterator[ReasonFor]:
    if evidence.sections:
        yield from changelog_reasons(index.releases, evidence, among, partial(presence, index))
        return
    pinned = index.releases.at_commit(evidence.commit)
    try:
        if evidence.kind == "commit" and evidence.commit in index.upstream.history:
            yield from commit_reasons(index, evidence, among)
    except UnavailableError as fault:
        yield pinned, _PINNED
        yield among, Reason.unreadable(fault)
    yield pinned, _PINNED
    if evidence.cited and evidence.kind == "tree":
        tagged = (among & index.releases.tagged) - pinned
        yield from folder_reasons(index, evidence.cited, index.file_versions, tagged)
        yield among, Reason("undecidable", "a package may ship only part of a folder")
    elif evidence.cited:
        fates = fates_in_releases(index, evidence.cited, among - pinned)
        yield from reasons_of(evidence.cited, fates)
    why = "a tag speaks only for its own release" if evidence.tag else "its receipt is unchecked"
    yield among, Reason("undecidable", why)
