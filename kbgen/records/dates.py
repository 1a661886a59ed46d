"""Dates as people spell them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?:[T ]\d\d?:\d\d.*)?", re.I)
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})")
_NOISE = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b|[-,./]")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%Y %B %d")
# git has no earlier dates, and a later one is a slip of the hand.
_FIRST_YEAR, _LAST_YEAR = 1970, 2999
_SHOWN_CHARS = 40


def parse_date(text: str) -> date:
    """The day that `text` names. Raises ValueError, saying why, if it names none or two."""
    text = text.strip()
    days = sorted(_readings(text))
    if len(days) > 1:
        first, second = days
        raise ValueError(
            f'"{text}" is ambiguous: it could be {spell(first)} or {spell(second)}; '
            f"write {first} or {second}"
        )
    shown = f'"{text[:_SHOWN_CHARS]}"'
    if not days:
        raise ValueError(f"{shown} is not a date; write it as YYYY-MM-DD")
    if not _FIRST_YEAR <= days[0].year <= _LAST_YEAR:
        years = f"{_FIRST_YEAR} to {_LAST_YEAR}"
        raise ValueError(f"{shown} is outside the years {years}; check the year")
    return days[0]


def spell(day: date) -> str:
    """`18 June 2026`."""
    return f"{day.day} {day:%B %Y}"


def is_future(day: date) -> bool:
    """Whether it is after tomorrow, and so has not begun in any time zone."""
    return day > datetime.now(UTC).date() + timedelta(days=1)


def _readings(text: str) -> set[date]:
    days: set[date] = set()
    if match := _YEAR_FIRST.fullmatch(text):
        with suppress(ValueError):
            days.add(date(*map(int, match.groups())))
    elif match := _YEAR_LAST.fullmatch(text):
        one, other, year = map(int, match.groups())
        for month, day in ((one, other), (other, one)):
            with suppress(ValueError):
                days.add(date(year, month, day))
    else:
        words = " ".join(_NOISE.sub(" ", text.lower()).replace("sept ", "sep ").split())
        forms = list(_WITH_MONTH_NAME)
        if len(words) == len("YYYYMMDD"):
            forms.append("%Y%m%d")
        for form in forms:
            with suppress(ValueError):
                days.add(datetime.strptime(words, form).date())
    return days
