"""The releases that have the commits, tags or changelog entries that a finding cites."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kbgen.checks.states.version_sets import VersionSets
from kbgen.evidence.git.batching import gather
from kbgen.releases.presence import Evidence, descending_from, presence
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex


class Inclusion(NamedTuple):
    """The releases that have all of the changes, and those proved to have none."""

    included: ReleaseSet
    not_yet: ReleaseSet
    partly: ReleaseSet


def of_changes(index: SourceIndex, changes: Sequence[Evidence], among: ReleaseSet) -> Inclusion:
    found = gather(lambda change: presence(index, change, among), changes)
    return _together([(each.held, each.absent) for each in found], among)


def of_tags(index: SourceIndex, versions: VersionSets, names: Sequence[str]) -> Inclusion:
    """For what a release brought, when no commit says which change that is."""
    return _together([_since(index, versions, name) for name in names], versions.all)


def _since(index: SourceIndex, versions: VersionSets, name: str) -> tuple[ReleaseSet, ReleaseSet]:
    releases, own = versions.releases, versions.named(name)
    if not own:
        return NO_RELEASES, NO_RELEASES
    release = releases[own.first]
    later, earlier = versions.at_least(release.version), versions.below(release.version)
    # A newer patch of an older line may have the change as a backport, and a release's own
    # previews usually have it.
    earlier &= releases.until(release.time or 0)
    earlier -= ReleaseSet.of(
        *(
            p
            for p in earlier & releases.preview
            if _number(releases[p].version) == _number(release.version)
        )
    )
    if not release.tree:
        return own | later & versions.on_line(release.version) | later - releases.until(
            release.time or 2**62
        ), earlier
    held = descending_from(index, release.commit or "") & later
    return own | held, earlier


def _number(version: str) -> str:
    return re.split(r"[^\d.]", version)[0].rstrip(".")


def _together(found: Sequence[tuple[ReleaseSet, ReleaseSet]], among: ReleaseSet) -> Inclusion:
    included = not_yet = among
    for held, absent in found:
        included, not_yet = included & held, not_yet & absent
    some = ReleaseSet.union(held for held, _ in found) & ReleaseSet.union(
        absent for _, absent in found
    )
    return Inclusion(included, not_yet, some & among)
