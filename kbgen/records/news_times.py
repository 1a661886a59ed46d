"""When a base recorded each piece of news about a record: from its past versions, or its dates."""

import datetime as dt
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kbgen.records.models import Correction, FrontMatter

NEVER = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


class RecordVersion(NamedTuple):
    time: dt.datetime
    meta: FrontMatter


class CorrectionTime(NamedTuple):
    number: int
    """Its place among the corrections of its day. With the day, this is its id in a feed."""
    time: dt.datetime


class NewsTimes(NamedTuple):
    """A time is None where nothing tells it."""

    edited: dt.datetime
    """The last change to the record, or to a file that its answers rest on."""
    published: dt.datetime | None
    corrections: tuple[CorrectionTime, ...] = ()
    """In the order of the record's `corrections`."""
    retired: dt.datetime | None = None
    fix_recorded: dt.datetime | None = None


def start_of(day: dt.date) -> dt.datetime:
    return dt.datetime.combine(day, dt.time.min, dt.UTC)


def fixes_of(meta: FrontMatter) -> set[str]:
    """Each link and version that the record gives as a fix, in `fixed` or in a review."""
    named = {review.version for review in meta.reviews if review.result == "fixed"}
    for fix in meta.fixed:
        named.update(filter(None, (fix.url, fix.version)))
    return named


def needs_every_version(meta: FrontMatter) -> bool:
    """Whether it has news beyond its first publication."""
    is_retired = meta.status in ("superseded", "withdrawn")
    return bool(meta.corrections or fixes_of(meta)) or is_retired or meta.kind == "profile"


def recorded_times(versions: Sequence[RecordVersion], edited: dt.datetime) -> NewsTimes:
    """`versions` are those that were not drafts, oldest first, ending with today's."""
    published = versions[0].time
    if versions[-1].meta.kind == "profile":
        # A profile with a new date is a new account.
        published = _last_change(versions, lambda meta: meta.date)
    return NewsTimes(
        edited=edited,
        published=published,
        corrections=_correction_times(versions),
        retired=_last_change(versions, lambda meta: meta.status),
        fix_recorded=_newest_fix(versions),
    )


def stated_times(
    meta: FrontMatter, edited: dt.datetime = NEVER, successor_date: dt.date | None = None
) -> NewsTimes:
    """For a base with no history, what the record's own dates suggest."""
    corrections = []
    on_day: Counter[dt.date] = Counter()
    for correction in meta.corrections:
        time = start_of(correction.date) + dt.timedelta(seconds=on_day[correction.date])
        on_day[correction.date] += 1
        corrections.append(CorrectionTime(on_day[correction.date], time))

    corrected = [correction.date for correction in meta.corrections]
    reviewed = [review.date for review in meta.reviews]
    found_fixed = [review.date for review in meta.reviews if review.result == "fixed"]
    last_dated = _latest(meta.date, meta.status_date, *corrected, *reviewed)
    return NewsTimes(
        edited=max(edited, last_dated or NEVER),
        published=_latest(meta.date),
        corrections=tuple(corrections),
        retired=_latest(meta.status_date) or _latest(meta.date, successor_date, *corrected),
        fix_recorded=_latest(meta.date, *found_fixed),
    )


def _latest(*days: dt.date | None) -> dt.datetime | None:
    return max((start_of(day) for day in days if day), default=None)


def _last_change(
    versions: Sequence[RecordVersion], field: Callable[[FrontMatter], object]
) -> dt.datetime:
    """When the field took the value that it has now."""
    since = versions[0]
    for version in versions:
        if field(version.meta) != field(since.meta):
            since = version
    return since.time


def _newest_fix(versions: Sequence[RecordVersion]) -> dt.datetime | None:
    first_seen: dict[str, dt.datetime] = {}
    for version in versions:
        for fix in fixes_of(version.meta):
            first_seen.setdefault(fix, version.time)
    return max((first_seen[fix] for fix in fixes_of(versions[-1].meta)), default=None)


def _correction_times(versions: Sequence[RecordVersion]) -> tuple[CorrectionTime, ...]:
    """Corrections are numbered as they were recorded, wherever in the list they were typed.

    One that is reworded keeps its number: it takes that of one of its day that has just gone.
    """
    issued: Counter[dt.date] = Counter()
    known: list[tuple[Correction, CorrectionTime]] = []
    for version in versions:
        now = version.meta.corrections
        times: dict[int, CorrectionTime] = {}
        unmatched = list(known)
        for same_day_is_enough in (False, True):
            for position, correction in enumerate(now):
                if position in times:
                    continue
                if earlier := _take(unmatched, correction, same_day_is_enough):
                    times[position] = earlier
        for position, correction in enumerate(now):
            if position not in times:
                issued[correction.date] += 1
                times[position] = CorrectionTime(issued[correction.date], version.time)
        known = [(correction, times[position]) for position, correction in enumerate(now)]
    return tuple(time for _, time in known)


def _take(
    earlier: list[tuple[Correction, CorrectionTime]], wanted: Correction, same_day_is_enough: bool
) -> CorrectionTime | None:
    """Remove the first of `earlier` that matches, and give its time."""
    for position, (correction, time) in enumerate(earlier):
        if correction == wanted or (same_day_is_enough and correction.date == wanted.date):
            del earlier[position]
            return time
    return None
