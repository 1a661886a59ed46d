"""Which releases hold a piece of evidence. Every check that needs to know asks here.

These functions read files, so call them inside `Run.each`. None raises UnavailableError: what can't
be read is unknown. A release's answer never depends on which others are asked about.
"""

import contextlib
from collections.abc import Iterator
from functools import partial

from kbgen import limits
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Evidence, Presence, Reason, Ruling
from kbgen.releases.changelog_presence import changelog_rulings
from kbgen.releases.commit_releases import (
    branched_before,
    commit_reasons,
    descending_from,
    leading_to,
    still_has_replaced_code,
)
from kbgen.releases.release_files import ReleaseFiles, files_of, worth_downloading
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.follow import CitedText

__all__ = [
    "Evidence",
    "Presence",
    "Reason",
    "branched_before",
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
    known = index.answers.get(evidence, ())
    if new := among - ReleaseSet.union(some for some, _ in known):
        answer = Presence.of(_rulings(index, evidence, new), new)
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


def versions_of(
    index: SourceIndex, cited: CitedText, among: ReleaseSet
) -> dict[tuple[str, str], ReleaseSet]:
    """The path and blob of the cited file in those releases, under this name or another."""
    versions: dict[tuple[str, str], ReleaseSet] = {}

    def look(shelf: ReleaseFiles) -> None:
        files, some, _ = shelf
        with contextlib.suppress(UnavailableError):
            found = index.finder.versions(cited, files, some)
            for version, having in found.items():
                versions[version] = versions.get(version, NO_RELEASES) | having

    gather(look, files_of(index, among, []))
    return versions


def _rulings(index: SourceIndex, evidence: Evidence, among: ReleaseSet) -> Iterator[Ruling]:
    if evidence.sections:
        by_content = partial(presence, index, evidence._replace(sections=()))
        yield from changelog_rulings(index.releases, evidence.sections, among, by_content)
        return
    pinned = index.releases.at_commit(evidence.commit)
    try:
        if evidence.kind == "commit" and evidence.commit in index.upstream.history:
            yield from commit_reasons(index, evidence, among)
    except UnavailableError as fault:
        yield pinned, _PINNED
        yield among, Reason.unreadable(fault)
    yield pinned, _PINNED
    if evidence.cited:
        yield from _of_content(index, evidence, evidence.cited, among - pinned)
    why = "a tag speaks only for its own release" if evidence.tag else "its receipt is unchecked"
    yield among, Reason("undecidable", why)


def _of_content(
    index: SourceIndex, evidence: Evidence, cited: CitedText, among: ReleaseSet
) -> list[Ruling]:
    rulings: list[Ruling] = []

    def look(shelf: ReleaseFiles) -> None:
        files, some, package = shelf
        try:
            ruled = index.finder.rulings(cited, evidence.kind, files, some)
            found = Presence.of(ruled, some)
            if package and not files.at(cited.path):
                why = "its package doesn't ship this file"
                rulings.append((found.absent, Reason("undecidable", why)))
            if not all(each.is_faithful(cited.path) for each in (package, cited.snapshot) if each):
                why = "a package's build may have rewritten this file"
                rulings.append((found.absent, Reason("undecidable", why)))
            rulings.extend(found.reasons)
        except UnavailableError as fault:
            rulings.append((some, Reason.unreadable(fault)))

    gather(look, files_of(index, among, rulings))
    return rulings
