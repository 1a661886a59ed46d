"""Which releases have a change, going by the changelog section that announces it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence

from kbgen.records.version_names import version_in, version_key
from kbgen.releases.answers import Presence, Reason, Ruling
from kbgen.releases.release_list import Order, ReleaseList
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet


def changelog_rulings(
    releases: ReleaseList,
    sections: Sequence[str],
    among: ReleaseSet,
    by_content: Callable[[ReleaseSet], Presence],
) -> Iterator[Ruling]:
    """`by_content` says which releases have the cited lines in their own changelog."""
    answers = {version: _by_section(releases, version) for version in sections}
    for version, (held, _) in answers.items():
        yield held, Reason("announced", f"the changelog has it under {version}")
    for version, (_, earlier) in answers.items():
        yield earlier, Reason("announced-later", f"the changelog has it under {version}")
    rest = among - ReleaseSet.union(held | earlier for held, earlier in answers.values())
    if previews := rest & (releases.preview | releases.nightly) & releases.tagged:
        yield by_content(previews).held, Reason("announced", "its own changelog has the entry")
    why = f"the changelog has it under {sections[0]}, which says nothing of this release"
    yield among, Reason("undecidable", why, "cite the commit, or that release's own entry")


def is_same_release(releases: ReleaseList, one: str, other: str) -> bool:
    """Whether two versions or tags' names mean one release, which may have no tag."""
    ones, others = releases.named(one), releases.named(other)
    if ones and others:
        return not set(ones).isdisjoint(others)
    return version_key(version_in(one)) == version_key(version_in(other))


def _by_section(releases: ReleaseList, version: str) -> tuple[ReleaseSet, ReleaseSet]:
    """The releases that have what a version announced, and those from before it was written."""
    own = next(iter(releases.named(version)), None)
    lower, higher = _sides(releases, version, own)
    if own is None and not higher:
        return NO_RELEASES, NO_RELEASES
    # A version with no tag was made before any higher one.
    moment = higher.first if own is None else own
    # A backport says nothing of the lines of development that were already ahead of it.
    if (higher & releases.stable).before(moment):
        line = releases.line_of(version)
        higher = ReleaseSet.of(*(i for i in higher if releases.line_of(releases[i].name) == line))
    held = higher - higher.before(moment) - releases.undated
    if own is None:
        return held, NO_RELEASES

    # A stable version's section also lists what its previews brought.
    kinds = releases.stable | (releases.preview if own in releases.preview else NO_RELEASES)
    before = (lower & kinds).before(own)
    last = next((index for index in reversed(releases.by_version) if index in before), None)
    if last is None:
        return held | ReleaseSet.of(own), NO_RELEASES
    _, after_last = _sides(releases, releases[last].name, last)
    earlier = ((lower - after_last) | releases.nightly).before(last + 1)
    # An old release may have been given a second tag since.
    old = {releases[index].commit for index in earlier} - {None}
    retagged = (index for index in lower - earlier if releases[index].commit in old)
    return held | ReleaseSet.of(own), earlier | ReleaseSet.of(*retagged)


def _sides(releases: ReleaseList, version: str, own: int | None) -> tuple[ReleaseSet, ReleaseSet]:
    """The stable and preview releases with a lower version, and those with a higher one."""
    ranked = releases.by_version
    if order := releases.order_of(version):

        def key(index: int) -> Order:
            return releases.order_of(releases[index].name) or order

        start, stop = bisect_left(ranked, order, key=key), bisect_right(ranked, order, key=key)
    elif own is not None and own in ranked:
        ranked = [index for index in ranked if releases[index].series == releases[own].series]
        start = ranked.index(own)
        stop = start + 1
    else:
        return NO_RELEASES, NO_RELEASES
    return ReleaseSet.of(*ranked[:start]), ReleaseSet.of(*ranked[stop:])
