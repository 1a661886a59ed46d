"""A finding's `channel`: whether its evidence was in that channel within a day of its date."""

from datetime import UTC, date, datetime
from typing import NamedTuple

from kbgen.checks.check_result import CheckResult
from kbgen.checks.placed_receipts import (
    PlacedReceipt,
    PlacedSearch,
    held_by_all,
    where_it_is,
    without_later_packages,
)
from kbgen.checks.release_checks import UNREAD, StatedValue, Verdict, conclude, unchecked
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.dates import is_future, spell
from kbgen.records.models import Channel
from kbgen.records.record import Record
from kbgen.releases.default_branch import OnMain
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.tracker import CITE_THE_COMMIT

DAY = 86400
CHECKED: tuple[Channel, ...] = ("tagged-release", "preview-or-beta", "main-unreleased")
_MAIN_UNKNOWN = "what the default branch held on that day can't be told"
_IN_WORDS = {
    "tagged-release": "in a stable release",
    "preview-or-beta": "in a preview and in no stable release",
    "main-unreleased": "on the default branch and in no release",
}


class Window(NamedTuple):
    """From the start of the day before to the end of the day after, which covers any time zone."""

    start: int
    end: int

    @classmethod
    def around(cls, day: date) -> "Window":
        midnight = int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())
        return cls(midnight - DAY, midnight + 2 * DAY - 1)


def check_channel(record: Record, stated: StatedValue) -> CheckResult | None:
    releases, day = stated.index.releases, record.meta.date
    if stated.value not in CHECKED or not day:
        return None
    channel: Channel = stated.value
    window = Window.around(day)
    if is_future(day):
        return unchecked(record, stated, "the record's date is in the future", "correct `date`")
    only_searches = all(isinstance(placed, PlacedSearch) for placed in stated.receipts)

    def answer_of(placed: PlacedReceipt) -> tuple[PlacedReceipt, Verdict] | None:
        if not placed.is_read and not releases.at_commit(placed.evidence.commit):
            return placed, UNREAD
        if placed.outcome.sections == () and not placed.evidence.cited:
            return placed, Verdict("unknown", why=placed.outcome.why_no_section)
        if isinstance(placed, PlacedSearch) and (channel == "tagged-release" or not only_searches):
            return placed, _search_held(placed, channel, window)
        if not placed.tag:
            return placed, _in_channel(placed, channel, window)
        own = releases.nightly if channel != "tagged-release" else releases.stable
        own |= releases.preview if channel == "preview-or-beta" else NO_RELEASES
        for index in releases.named(placed.tag):
            if releases[index].name == placed.tag and index in own:
                in_time = index in releases.until(window.end)
                return placed, Verdict("yes" if in_time else "no", index)
        return None

    def wrong(receipts: list[PlacedReceipt]) -> str:
        shipped = held_by_all(
            receipts, (releases.stable | releases.preview) & releases.until(window.end)
        )
        why = " (the default branch lacked it)" * (channel == "main-unreleased" and not shipped)
        return f"not {channel} on {spell(day)}{why}; {where_it_is(releases, receipts, dated=True)}"

    answers = [voted for voted in gather(answer_of, stated.receipts) if voted]
    return conclude(record, stated, answers, f"{_IN_WORDS[channel]} on {spell(day)}", wrong)


def _in_channel(placed: PlacedReceipt, channel: Channel, window: Window) -> Verdict:
    releases = placed.index.releases
    by_then = releases.until(window.end)
    if channel == "tagged-release":
        candidates = without_later_packages([placed], releases.stable & by_then)
        if held := placed.presence(candidates).held:
            return Verdict("yes", held.first)
        return _if_none(placed, releases.stable, by_then, window, Verdict("no"))

    is_main = channel == "main-unreleased"
    wider = releases.stable | (releases.preview if is_main else NO_RELEASES)
    own = releases.nightly | (NO_RELEASES if is_main else releases.preview)
    held = placed.presence((wider | own) & by_then).held
    deadline, shipped = window.end, None
    if held & wider:
        shipped = (held & wider).first
        deadline = releases[shipped].time or 0
        if deadline < window.start:
            return _already_shipped(releases, held & wider, window)

    carriers = held & own & releases.until(deadline)
    carrier = (carriers - releases.nightly or carriers).first if carriers else None
    arrivals = [releases[carriers.first].time or 0] if carriers else []
    main = OnMain(None, never=True)
    unread = UnavailableError(_MAIN_UNKNOWN)
    if is_main:
        try:
            main = placed.on_main(window.start, deadline)
        except UnavailableError as fault:
            main, unread = OnMain(None), fault
        if main.since is not None:
            carrier = None
            arrivals.append(main.since)
    if arrivals:
        before = releases.until(max(window.start, min(arrivals)) - 1)
        return _if_none(placed, wider, before, window, Verdict("yes", carrier))
    if not main.never:
        return Verdict("unknown", why=unread.reason, hint=unread.hint)
    return _if_none(placed, own, releases.until(deadline), window, Verdict("no", shipped))


def _search_held(placed: PlacedSearch, channel: Channel, window: Window) -> Verdict:
    """Whether it held in the channel. It may have held before: the receipts show what is new."""
    releases = placed.index.releases
    if channel == "main-unreleased":
        try:
            main = placed.on_main(window.start, window.end)
        except UnavailableError as fault:
            return Verdict("unknown", why=fault.reason, hint=fault.hint)
        if main.since is not None or main.never:
            return Verdict("no" if main.never else "yes")
        return Verdict("unknown", why=_MAIN_UNKNOWN)
    kinds = releases.stable if channel == "tagged-release" else releases.preview | releases.nightly
    by_then = releases.until(window.end)
    if asked := kinds & by_then:
        likeliest = (asked & releases.at_commit(placed.evidence.commit) or asked).last
        if held := placed.at(likeliest).held or placed.presence(asked).held:
            return Verdict("yes", held.first if releases[held.first].basis != "git" else None)
    return _if_none(placed, kinds, by_then, window, Verdict("no"))


def _already_shipped(releases: ReleaseList, held: ReleaseSet, window: Window) -> Verdict:
    shipped = held & releases.until(window.start - 1)
    recent = releases.lightweight - releases.until(window.start - 6 * DAY - 1)
    if certain := shipped - recent:
        return Verdict("no", certain.first)
    return Verdict("doubtful", shipped.first)


def _if_none(
    placed: PlacedReceipt, kinds: ReleaseSet, by_then: ReleaseSet, window: Window, then: Verdict
) -> Verdict:
    """`then`, if it is proved that no release of these kinds held the evidence by then."""
    releases = placed.index.releases
    if gap := releases.why_incomplete(window.end - DAY):
        return Verdict("unknown", why=gap.reason, hint=gap.hint)
    asked = (kinds | releases.unreadable) & (by_then | releases.undated)
    found = placed.presence(asked)
    if not (open_ones := asked - found.absent):
        return then
    release = (open_ones - releases.unreadable or open_ones).last
    if release in releases.unreadable:
        fault = releases.why_unreadable(release)
        return Verdict("unknown", why=fault.reason, hint=fault.hint)
    reason = found.reason(release)
    why = "the package index gives no date for it" if release in found.held else reason.text
    why = f"{releases.label(release)} may have held it ({why})"
    return Verdict("unknown", why=why, hint=reason.hint or CITE_THE_COMMIT)
