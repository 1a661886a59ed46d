"""The files of releases, whether they come from tags or from packages."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Reason, ReasonFor
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex

_log = logging.getLogger(__name__)


class ReleaseFiles(NamedTuple):
    files: FileVersions
    releases: ReleaseSet
    package: Snapshot | None
    """The package, if these are the files of one release that has no tag."""


def files_of(
    index: SourceIndex, among: ReleaseSet, faults: list[ReasonFor]
) -> Iterator[ReleaseFiles]:
    """The files of the tagged releases together, then those of each package that can be had."""
    tagged = among & index.releases.tagged
    if tagged:
        yield ReleaseFiles(index.file_versions, tagged, None)
    index.releases.prefetch(among)
    for release in among - tagged:
        try:
            package = index.releases.snapshot(release)
        except UnavailableError as fault:
            faults.append((ReleaseSet.of(release), Reason.unreadable(fault)))
        else:
            files = FileVersions(index.store, {release: package.tree})
            yield ReleaseFiles(files, ReleaseSet.of(release), package)


def worth_downloading(
    index: SourceIndex, packages: list[int], paths: list[str], among: ReleaseSet
) -> ReleaseSet:
    """Of some releases with no tag, most telling first, those that may ship one of these files.

    Many packages hold only built code. If the first lacks the files, the others are not fetched,
    and so stay unknown.
    """
    wanted = ReleaseSet.of(*packages) & among
    if not wanted:
        return wanted
    try:
        sample = index.releases.snapshot(packages[0])
        for path in paths:
            if sample.is_faithful(path) or index.store.lookup(sample.tree, path):
                return wanted
    except UnavailableError:
        return wanted
    _log.debug("%s lacks %s, so its neighbours are not downloaded", sample.label, paths)
    return wanted & ReleaseSet.of(packages[0])
