"""Which releases have a change, going by the changelog section that announces it."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import reduce
from operator import and_

from kbgen.evidence.git.batching import gather
from kbgen.records.version_names import version_in, version_key
from kbgen.releases.answers import Evidence, Presence, Reason
from kbgen.releases.release_list import Order, ReleaseList
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet

_CITE_THE_COMMIT = "cite the commit, or that release's own entry"

AskPresence = Callable[[Evidence, ReleaseSet], Presence]


def changelog_reasons(
    releases: ReleaseList, evidence: Evidence, among: ReleaseSet, presence: AskPresence
) -> Iterator[tuple[ReleaseSet, Reason]]:
    """For evidence with `sections`. The first reason that names a release decides it."""
    announced = {version: _by_section(releases, version) for version in evidence.sections}
    held = ReleaseSet.union(having for having, _ in announced.values())
    earlier = ReleaseSet.union(lacking for _, lacking in announced.values()) - held
    yield from _against_history(releases, evidence, held & among, earlier & among, presence)
    for version in evidence.undone_in:
        having, _ = _by_section(releases, version)
        why = f"the changelog has an entry under {version} that may undo it"
        yield having & held, Reason("maybe-reverted", why, _CITE_THE_COMMIT)

    for version, (having, _) in announced.items():
        yield having, Reason("announced", f"the changelog has it under {version}")
    for version, (_, lacking) in announced.items():
        yield lacking, Reason("announced-later", f"the changelog has it under {version}")
    previews = (among - held - earlier) & (releases.preview | releases.nightly) & releases.tagged
    if previews:
        as_lines = evidence._replace(sections=(), entry_changes=(), undone_in=())
        yield (
            presence(as_lines, previews).held,
            Reason("announced", "its own changelog has the entry"),
        )
    why = f"the changelog has it under {evidence.sections[0]}, which says nothing of this release"
    yield among, Reason("undecidable", why, _CITE_THE_COMMIT)


def _against_history(
    releases: ReleaseList,
    evidence: Evidence,
    held: ReleaseSet,
    earlier: ReleaseSet,
    presence: AskPresence,
) -> Iterator[tuple[ReleaseSet, Reason]]:
    """Where the commits that an entry names contradict the section that it stands in."""
    asked = (held | earlier) & releases.tagged
    if not evidence.entry_changes or not asked:
        return
    commits = [change[-1] for change in evidence.entry_changes]
    changes = [Evidence("commit", each[-1], earlier=each[:-1]) for each in evidence.entry_changes]
    answers = gather(lambda change: presence(change, asked), changes)
    reverted_all = reduce(and_, (answer.because("reverted", "dropped") for answer in answers))
    has_all = reduce(and_, (answer.held for answer in answers))
    has_none = reduce(and_, (answer.absent for answer in answers))

    for commit, answer in zip(commits, answers, strict=True):
        for some, reason in answer.reasons:
            why = f"the changelog's entry names commit {commit[:7]}: {reason.text}"
            if reason.kind in ("reverted", "dropped"):
                yield some & held & reverted_all, Reason(reason.kind, why)
            if reason.kind in ("reverted", "dropped", "maybe-reverted"):
                yield some & held, Reason("maybe-reverted", why, _CITE_THE_COMMIT)
            elif reason.kind == "unreadable":
                yield some, reason
    listed = f"the changelog has it under {evidence.sections[0]}"
    why = f"{listed}, but this release lacks commit {commits[0][:7]}, which the entry names"
    yield held & has_none, Reason("undecidable", why, _CITE_THE_COMMIT)
    why = f"{listed}, but this release already has commit {commits[0][:7]}, which the entry names"
    yield earlier & has_all, Reason("maybe-picked", why, _CITE_THE_COMMIT)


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
    if own is not None:
        held = _following(releases, version, own, higher) | ReleaseSet.of(own)
        return held, _preceding(releases, own, lower)
    # A version with no tag was made before any higher one.
    if higher:
        return _following(releases, version, higher.first, higher), NO_RELEASES
    return NO_RELEASES, NO_RELEASES


def _following(releases: ReleaseList, version: str, made: int, higher: ReleaseSet) -> ReleaseSet:
    """Those of the higher releases that were made later, and on top of this version."""
    # A backport says nothing of the lines of development that were already ahead of it.
    is_backport = (higher & releases.stable).before(made)
    if is_backport:
        line = releases.line_of(version)
        higher = ReleaseSet.of(*(i for i in higher if releases.line_of(releases[i].name) == line))
    return higher - higher.before(made) - releases.undated


def _preceding(releases: ReleaseList, own: int, lower: ReleaseSet) -> ReleaseSet:
    """The releases up to the one that this version's section is compared with."""
    # A stable version's section also lists what its previews brought.
    comparable = releases.stable
    if own in releases.preview:
        comparable |= releases.preview
    before = (lower & comparable).before(own)
    previous = next((index for index in reversed(releases.by_version) if index in before), None)
    if previous is None:
        return NO_RELEASES
    _, above_previous = _sides(releases, releases[previous].name, previous)
    earlier = ((lower - above_previous) | releases.nightly).before(previous + 1)
    # An old release may have been given a second tag since.
    old_commits = {releases[index].commit for index in earlier} - {None}
    retagged = [index for index in lower - earlier if releases[index].commit in old_commits]
    return earlier | ReleaseSet.of(*retagged)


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
