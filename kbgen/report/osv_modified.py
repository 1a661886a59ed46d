"""An OSV record's `modified`. A database reads a record again only when this is later."""

import datetime as dt

from kbgen.records.news_times import NEVER, start_of
from kbgen.results import RecordResult, Report


class ModifiedTimes:
    """A record changes when it is edited, and may change with each release of its source."""

    def __init__(self, report: Report) -> None:
        self._last_release: dict[str | None, dt.datetime] = {}
        self._events: dict[str | None, int] = {}
        today = report.checked_at.date()
        for key, source in report.sources.items():
            # A tag made with a wrong clock would hold `modified` still until that day.
            days = [each.date for each in source.releases if each.date and each.date <= today]
            self._last_release[key] = max(map(start_of, days), default=NEVER)
            yanked = [each for each in source.releases if each.yanked]
            self._events[key] = len(source.releases) + len(yanked)

    def of(self, result: RecordResult) -> str:
        source = result.record.source
        time = max(result.news_times.edited, self._last_release.get(source, NEVER))
        # Only a release's day is known, and that may be the day of the last edit, or earlier.
        # So each release, and each one that is yanked, also adds a microsecond.
        time += dt.timedelta(microseconds=self._events.get(source, 0))
        return f"{time:%Y-%m-%dT%H:%M:%S.%f}Z"
