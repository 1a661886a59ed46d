"""How recent a source's list of releases is, and so whether a quiet week was really quiet."""

import datetime as dt

from kbgen.records.news_times import start_of
from kbgen.releases.source_index import SourceIndex


def read_until(index: SourceIndex, today: dt.date) -> dt.date | None:
    """The last day for which the list lacks no release. None if upstream could not be read."""
    upstream, releases = index.upstream, index.releases
    if upstream.outage or (upstream.packages and upstream.packages.fault):
        return None
    if not releases.counted:
        was_read = not index.source.repo or not releases.fault
        return today if was_read else None

    # A checkout may be behind, but it was fetched no earlier than its newest release.
    newest = max((info.date for info in releases.counted_infos if info.date), default=today)
    for day in (today, min(newest - dt.timedelta(days=1), today)):
        day_ends = int(start_of(day + dt.timedelta(days=1)).timestamp()) - 1
        if not releases.why_incomplete(day_ends):
            return day
    return None
