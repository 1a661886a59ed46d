"""Where one change stands: its first releases, its channel on some day, and whether it was undone.

These functions read files, so call them inside `Run.each`. They raise UnavailableError.
"""

from typing import NamedTuple

from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.models import Channel
from kbgen.releases.answers import Evidence, Presence
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.default_branch import on_main
from kbgen.releases.landings import Landing, Landings
from kbgen.releases.picks import picks_and_reverts
from kbgen.releases.presence import presence
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex


class Standing(NamedTuple):
    """Releases are positions in the source's `ReleaseList`."""

    channel: Channel | None
    """None if it was reverted before any release, or if `doubt` says why that can't be told."""
    first_preview: int | None
    first_stable: int | None
    """These two are as of now."""
    reverted_by: str | None
    doubt: str | None


def standing_of(
    index: SourceIndex, evidence: Evidence, time: int, at_release: int | None
) -> Standing:
    """As of `time`. A revert counts if it is in `at_release`, or else on the default branch."""
    releases = index.releases
    commit = evidence.commit
    assert commit
    by_then = releases.until(time)
    found = presence(index, evidence, _worth_asking(index, commit, by_then))
    if unread := found.because("unreadable"):
        reason = found.reason(unread.first)
        raise UnavailableError(reason.text, reason.hint)

    reverted_by = _standing_revert(index, evidence, time, at_release)
    channel, doubt = _channel(index, found, by_then)
    landed = index.upstream.history.landed
    if channel == "main-unreleased":
        carriers = {commit, *picks_and_reverts(index, commit).picks}
        if reverted_by or not any(carrier in landed for carrier in carriers):
            channel = None
    first_preview = _first(found.held & releases.preview)
    first_stable = _first(found.held & releases.stable)
    return Standing(channel, first_preview, first_stable, reverted_by, doubt)


def originals_of(index: SourceIndex, landings: Landings, landing: Landing) -> list[Landing]:
    """The landings that this one only repeats; none, if it has any edit of its own.

    Of a change and its picks, the original is the earliest on the default branch.
    """
    wholly_picked = _original_commit(index, landings, landing.commit)
    if wholly_picked and not landing.is_rebased:
        picked = {wholly_picked}
    else:
        picked = set()
        for member in landing.members:
            if not (original := _original_commit(index, landings, member)):
                return []
            picked.add(original)

    originals = {each for commit in picked if (each := landings.of(commit))}
    for each in originals:
        is_picked_as_one = each.commit in picked and not each.is_rebased
        if not is_picked_as_one and not picked.issuperset(each.members):
            return []
    return sorted(originals - {landing}, key=lambda each: each.commit)


def _original_commit(index: SourceIndex, landings: Landings, commit: str) -> str | None:
    history = index.upstream.history
    own = landings.of(commit)
    copies = [commit]
    for pick in picks_and_reverts(index, commit).picks:
        if landings.of(pick) not in (None, own):
            copies.append(pick)

    def precedence(copy: str) -> tuple[bool, int, int]:
        return copy not in history.landed, history.time[copy], -history.rank[copy]

    original = min(copies, key=precedence)
    return None if original == commit else original


def _worth_asking(index: SourceIndex, commit: str, by_then: ReleaseSet) -> ReleaseSet:
    """The releases by then, and later ones of each class up to the first that descends from it."""
    releases = index.releases
    descendants = descending_from(index, commit)
    among = by_then & (releases.stable | releases.preview | releases.unreadable)
    for of_class in (releases.stable, releases.preview):
        if descendants & of_class:
            of_class -= of_class.after((descendants & of_class).first)
        among |= of_class
    return among


def _channel(
    index: SourceIndex, found: Presence, by_then: ReleaseSet
) -> tuple[Channel | None, str | None]:
    """The widest channel that had it, or else why that can't be told."""
    releases = index.releases
    if found.held & by_then & releases.stable:
        return "tagged-release", None
    if unclassed := (by_then & releases.unreadable) - found.absent:
        return None, releases.why_unreadable(unclassed.first).reason

    in_preview = found.held & by_then & releases.preview
    wider = releases.stable if in_preview else releases.stable | releases.preview
    if undecided := (by_then & wider) - found.absent:
        why = found.reason(undecided.first).text
        return None, f"{releases.label(undecided.first)} may hold it ({why})"
    return "preview-or-beta" if in_preview else "main-unreleased", None


def _standing_revert(
    index: SourceIndex, evidence: Evidence, time: int, at_release: int | None
) -> str | None:
    """The commit that had undone the change by then, unless the change had been made again."""
    assert evidence.commit
    history = index.upstream.history
    reverts = picks_and_reverts(index, evidence.commit).reverts
    if at_release is not None:
        arrived = [each for each in reverts if at_release in descending_from(index, each)]
        is_gone = arrived and not presence(index, evidence, ReleaseSet.of(at_release)).held
    else:
        on_default = [each for each in reverts if each in history.landed]
        arrived = [
            each for each in on_default if history.mainline_times[history.landed[each]] <= time
        ]
        is_gone = arrived and on_main(index, evidence, time, time).since is None
    if not is_gone:
        return None
    return min(arrived, key=history.rank.__getitem__)


def _first(releases: ReleaseSet) -> int | None:
    return releases.first if releases else None
