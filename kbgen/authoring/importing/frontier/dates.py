"""A finding's date: the one that it states, else that of its id, else the end of its window."""

import datetime
import re
from contextlib import suppress

from kbgen.authoring.importing.frontier import values
from kbgen.authoring.importing.frontier.labels import Label
from kbgen.authoring.importing.frontier.original import Original
from kbgen.records.dates import parse_date

LEADING_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_]|$)")


def take_date(original: Original) -> None:
    remarks: list[str] = []

    def settle(day: datetime.date, whence: str) -> None:
        original.fields["date"] = day
        original.note("date", whence, *remarks)

    for label in original.stated("date", "event_date") + _dates_beside_channels(original):
        try:
            day, remark = values.date_in(label.value)
        except ValueError as error:
            warn_of_date(original, label.line, error)
            original.note("date", f"The original says: {label.value}")
            return
        if remark:
            remarks.append(f"The original says: {remark}")
        if day:
            settle(day, "Stated in the original.")
            return

    if in_id := LEADING_DATE.match(original.converted.stated_id):
        with suppress(ValueError):
            settle(parse_date(in_id[1]), "Taken from the original's id.")
            return
    if end := _window_end(original):
        try:
            settle(parse_date(end), "The end of the original's window.")
            return
        except ValueError as error:
            warn_of_date(original, original.item.lines.of("window", "end"), error)
    original.note("date", *remarks)


def split_off_date(text: str) -> tuple[str, str]:
    """`tagged-release, 2026-06-25` as its two halves. The second is empty if it isn't a date."""
    head, _, tail = text.partition(", ")
    try:
        _, other_words = values.date_in(tail)
    except ValueError:
        # It is a date, though an ambiguous one.
        return head, tail
    if tail and not other_words:
        return head, tail
    return text, ""


def warn_of_date(original: Original, line: int, error: ValueError) -> None:
    reason, _, advice = str(error).partition("; ")
    original.warn(line, reason, f"the record has no `date` until you {advice}")


def _dates_beside_channels(original: Original) -> list[Label]:
    dates = []
    for label in original.labels:
        if label.name == "channel":
            _, date = split_off_date(label.value)
            if date:
                dates.append(label._replace(value=date))
    return dates


def _window_end(original: Original) -> str | None:
    """A window is a start and an end, or the text `a..b`."""
    end = original.extra.get("window")
    if isinstance(end, dict):
        end = end.get("end")
    return end.rpartition("..")[2] if isinstance(end, str) else None
