"""Whether one piece of evidence was in a channel within a day of a date."""

from datetime import UTC, date, datetime
from typing import Literal, NamedTuple

from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.models import Channel
from kbgen.releases.presence import Holding, OnMain
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet

DAY = 86400
CHECKED: tuple[Channel, ...] = ("tagged-release", "preview-or-beta", "main-unreleased")


class Window(NamedTuple):
    """From the start of the day before to the end of the day after, which covers any time zone."""

    start: int
    end: int

    @classmethod
    def around(cls, day: date) -> "Window":
        midnight = int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())
        return cls(midnight - DAY, midnight + 2 * DAY - 1)


class Verdict(NamedTuple):
    """`doubtful` is a no that rests only on the date of a recent lightweight tag."""

    answer: Literal["yes", "no", "doubtful", "unknown"]
    release: int | None = None
    """The release that settles it."""
    why: str | None = None
    hint: str | None = None


def in_channel(holding: Holding, channel: Channel, window: Window) -> Verdict:
    releases, held = holding.releases, holding.held
    by_then = releases.until(window.end)
    if channel == "tagged-release":
        if mask := held & releases.stable & by_then:
            return Verdict("yes", mask.first)
        return _if_none(holding, releases.stable, by_then, window, Verdict("no"))

    on_main = channel == "main-unreleased"
    wider = releases.stable | (releases.preview if on_main else NO_RELEASES)
    own = releases.nightly | (NO_RELEASES if on_main else releases.preview)
    deadline, shipped = window.end, None
    if held & wider & by_then:
        shipped = (held & wider).first
        deadline = releases[shipped].time or 0
        if deadline < window.start:
            return _already_shipped(holding, wider, window)

    carriers = held & own & releases.until(deadline)
    carrier = (carriers - releases.nightly or carriers).first if carriers else None
    arrivals = [releases[carriers.first].time or 0] if carriers else []
    main = OnMain(None, never=True)
    unread = UnavailableError("what the default branch held on that day can't be told")
    if on_main:
        try:
            main = holding.on_main(window.start, deadline)
        except UnavailableError as fault:
            main, unread = OnMain(None), fault
        if main.since is not None:
            carrier = None
            arrivals.append(main.since)
    if arrivals:
        before = releases.until(max(window.start, min(arrivals)) - 1)
        return _if_none(holding, wider, before, window, Verdict("yes", carrier))
    if not main.never:
        return Verdict("unknown", why=unread.reason, hint=unread.hint)
    return _if_none(holding, own, releases.until(deadline), window, Verdict("no", shipped))


def _already_shipped(holding: Holding, wider: ReleaseSet, window: Window) -> Verdict:
    releases = holding.releases
    shipped = holding.held & wider & releases.until(window.start - 1)
    recent = releases.lightweight - releases.until(window.start - 6 * DAY - 1)
    if certain := shipped - recent:
        return Verdict("no", certain.first)
    return Verdict("doubtful", shipped.first)


def _if_none(
    holding: Holding, kinds: ReleaseSet, by_then: ReleaseSet, window: Window, then: Verdict
) -> Verdict:
    """`then`, if it is proved that no release of these kinds held the evidence by then."""
    releases = holding.releases
    if gap := releases.why_incomplete(window.end - DAY):
        return Verdict("unknown", why=gap.reason, hint=gap.hint)
    asked = kinds & (by_then | releases.undated)
    if open_ones := asked - holding.lacks(asked):
        index = open_ones.last
        why = holding.why
        if index in releases.undated & holding.held:
            why = "the package index gives no date for it"
        return Verdict(
            "unknown",
            why=f"{releases.label(index)} may have held it ({why})",
            hint="cite the commit that made the change, and mark older lines `role: context`",
        )
    return then
