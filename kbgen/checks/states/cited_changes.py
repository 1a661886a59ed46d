"""The releases that have the commits, tags or changelog entries that a finding cites."""

from collections.abc import Sequence
from typing import NamedTuple

from kbgen.checks.states.stated_range import StatedRange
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


def may_be_the_fix(found: Inclusion, stated: StatedRange, applying: ReleaseSet) -> bool:
    """A finding often cites its fix, and the releases without that are the affected ones."""
    if found.not_yet & (applying | stated.started):
        return True
    if not stated.fixes and not stated.covered:
        return False
    versions = stated.versions
    unfixed = stated.before_a_fix | ReleaseSet.union(
        versions.below(version) - versions.made_after(version) for version in stated.covered
    )
    unfixed -= stated.holding_a_fix | stated.said_fixed | versions.releases.preview
    # A change that was released before the fix is not the fix.
    return not ReleaseSet.of(*versions.in_order(unfixed)[-1:]) & found.included


def _since(index: SourceIndex, versions: VersionSets, name: str) -> tuple[ReleaseSet, ReleaseSet]:
    releases, own = versions.releases, versions.named(name)
    if not own:
        return NO_RELEASES, NO_RELEASES
    release = releases[own.first]
    later, earlier = versions.at_least(release.version), versions.below(release.version)
    # A newer patch of an older line may have the change as a backport, and a release's own
    # previews usually have it.
    earlier = earlier & releases.until(release.time or 0) - versions.previews_of(name)
    if release.tree:
        return own | later & descending_from(index, release.commit or ""), earlier
    return own | later & (versions.on_line(name) | versions.made_after(name)), earlier


def _together(found: Sequence[tuple[ReleaseSet, ReleaseSet]], among: ReleaseSet) -> Inclusion:
    included = not_yet = among
    for held, absent in found:
        included, not_yet = included & held, not_yet & absent
    has_one, lacks_one = map(ReleaseSet.union, zip(*found, strict=True))
    return Inclusion(included, not_yet, has_one & lacks_one & among)
