"""The days that a new digest covers, where its author doesn't say."""

from datetime import date, timedelta

from kbgen.records.base import Base
from kbgen.records.models import DigestWindow

# A first digest covers a week, its last day included.
FIRST_WINDOW_DAYS = 7


def next_window(base: Base, last_day: date) -> DigestWindow:
    """From the day after the previous digest's window, so that no day is left out."""
    ends = []
    for record in base.records:
        window = record.meta.window
        if window and window.end < last_day and record.meta.status != "withdrawn":
            ends.append(window.end)
    previous_end = max(ends, default=last_day - timedelta(days=FIRST_WINDOW_DAYS))
    return DigestWindow(start=previous_end + timedelta(days=1), end=last_day)
