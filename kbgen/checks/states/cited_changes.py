"""A finding that cites only changes: the releases that have its commits, tags or changelog entries.

Such a finding doesn't say whether its changes made a defect or mended it. So lacking them clears a
release only of a capability.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.weighing import Answer
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import series
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.presence import presence
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.results import Ground

_MOST_TAGS_NAMED = 4


class _Holders(NamedTuple):
    """The releases that have one change, and those that are proved not to."""

    having: ReleaseSet
    lacking: ReleaseSet


def by_cited_changes(
    finding: PlacedFinding, among: ReleaseSet, applying: ReleaseSet
) -> Iterator[tuple[ReleaseSet, Answer]]:
    """`applying` are the releases in which other signs show that the finding applies."""
    evidence = finding.evidence
    if evidence.cites_code or not (evidence.changes or evidence.tags):
        return
    holders = _holders(finding, among | (finding.index.releases.tagged & finding.versions.all))
    having_all = lacking_all = finding.versions.all
    for having, lacking in holders:
        having_all &= having
        lacking_all &= lacking
    what = _in_words(finding)
    has, lacks = f"it has {what}{finding.caveat}", f"it doesn't have {what}{finding.caveat}"
    ground: Ground = "changelog" if evidence.by_changelog else "commit"

    if finding.record.meta.half != "capability":
        unsaid = "the finding doesn't say whether that caused the problem or fixed it"
        yield having_all, Answer("unknown", None, f"{has}, but {unsaid}", "has")
        yield lacking_all, Answer("unknown", None, f"{lacks}, but {unsaid}", "lacks")
    else:
        yield having_all, Answer("included", ground, has, "has")
        if evidence.left_out:
            yield lacking_all, Answer("unknown", None, lacks, "lacks")
        if _may_be_its_end(finding, _Holders(having_all, lacking_all), applying):
            yield lacking_all, Answer("unknown", None, f"{lacks}, but that may be its end", "lacks")
        yield lacking_all, Answer("not-yet", ground, lacks, "lacks")
    having_one = ReleaseSet.union(each.having for each in holders)
    lacking_one = ReleaseSet.union(each.lacking for each in holders)
    yield having_one & lacking_one, Answer("unknown", None, f"it has only some of {what}")


def _holders(finding: PlacedFinding, among: ReleaseSet) -> list[_Holders]:
    changes = finding.evidence.changes
    if not changes:
        return [_since_the_tag(finding, name) for name in finding.evidence.tags]
    found = gather(lambda change: presence(finding.index, change, among), changes)
    return [_Holders(each.held, each.absent) for each in found]


def _in_words(finding: PlacedFinding) -> str:
    evidence = finding.evidence
    if not evidence.changes:
        return _whole_releases(evidence.tags)
    what = "the cited changes" if len(evidence.changes) > 1 else "the cited change"
    return f"{what}, going by the changelog" if evidence.by_changelog else what


def _whole_releases(tags: Sequence[str]) -> str:
    names = series(tags) if len(tags) <= _MOST_TAGS_NAMED else "the cited releases"
    return f"the changes of {names}"


def _may_be_its_end(finding: PlacedFinding, holders: _Holders, applying: ReleaseSet) -> bool:
    """A capability that has ended may cite the change that ended it."""
    stated, versions = finding.stated, finding.versions
    if holders.lacking & (applying | stated.started):
        return True
    if not stated.fixes and not stated.covered:
        return False
    before_the_end = stated.before_a_fix
    for version in stated.covered:
        before_the_end |= versions.below(version) - versions.made_after(version)
    before_the_end -= stated.holding_a_fix | stated.said_fixed | versions.releases.preview
    # A change that was released before the end is not the end.
    last = versions.in_order(before_the_end)[-1:]
    return not last or last[0] not in holders.having


def _since_the_tag(finding: PlacedFinding, name: str) -> _Holders:
    """For what a release brought, when no commit says which change that is."""
    versions, releases = finding.versions, finding.index.releases
    own = versions.named(name)
    if not own:
        return _Holders(NO_RELEASES, NO_RELEASES)
    release = releases[own.first]
    # A newer patch of an older line may have the change as a backport, and a release's own
    # previews usually have it.
    earlier = versions.below(release.version) & releases.until(release.time or 0)
    earlier -= versions.previews_of(name)
    later = versions.at_least(release.version)
    if release.tree:
        later &= descending_from(finding.index, release.commit or "")
    else:
        later &= versions.on_line(name) | versions.made_after(name)
    return _Holders(own | later, earlier)
