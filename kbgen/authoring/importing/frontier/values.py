"""A field's exact value within the looser words that state it."""

import re
from collections.abc import Collection
from datetime import date

from kbgen.records.dates import parse_date

_NUMBER = r"v?\d+(?:\.\d+)+(?:[-.]?(?:alpha|beta|rc|preview|pre|dev|nightly|a|b)[.\d]*)?"
_VERSION = re.compile(rf"(?:[\w@/.-]+@|(?!(?:post|pre|since|after|before)-)[a-z]+-(?=v))?{_NUMBER}")
_RANGE = re.compile(r"\.{2,3}| (?:to|through|-) |--|\u2013")
_PRESENT = re.compile(rf"(?:present|shipped|released) (?:at|in) ({_NUMBER})(?= ?[;,(]|$)", re.I)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<![\w./-])(?:\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}"
    rf"|{_DAY}[ -]{_MONTH},?[ -]\d{{4}}|{_MONTH} {_DAY},? \d{{4}})(?!\d)",
    re.I,
)


def versions_in(text: str, tags: Collection[str] = ()) -> list[str]:
    """The exact versions in a version, a list or a range, of which only the end counts.

    `tags` are names known to be releases, whatever their spelling.
    """

    def exact(word: str) -> list[str]:
        word = word.strip()
        if word in tags:
            return [word]
        return [word.lower()] if len(word) < 100 and _VERSION.fullmatch(word.lower()) else []

    found = []
    # An item with the remark in brackets after it, which may hold commas of its own.
    for item in re.finditer(r"([^,;()]+)(?:\(([^()]*)\))?", text.replace(" and ", ", ")):
        if version := exact(_RANGE.split(item[1])[-1]):
            found += version + exact(item[2] or "")
    return list(dict.fromkeys(found))


def version_present(text: str) -> list[str]:
    """The release in `present at 0.4.0`."""
    match = _PRESENT.match(text)
    return [match[1]] if match else []


def date_in(text: str) -> tuple[date | None, str]:
    """The day that `text` opens with or alone names, and `text` unless the day is all of it.

    Raises ValueError for a date that is ambiguous or impossible.
    """
    text = text.strip()
    found = list(_DATE.finditer(text))
    if found and (len(found) == 1 or found[0].start() == 0):
        return parse_date(found[0][0]), "" if found[0][0] == text else text
    try:
        return parse_date(text), ""
    except ValueError:
        return None, text


def choice_in(text: str, choices: Collection[str]) -> tuple[str | None, str]:
    """The choice that `text` opens with, and `text` unless that is all of it.

    Text that names two choices states neither.
    """
    plain = re.sub(r"[`*\"']", "", text.lower()).strip(" .")
    named = {c: re.search(rf"\b{c.replace('-', '[-_ ]')}(?![\w-])", plain) for c in choices}
    first = next((c for c, match in named.items() if match and match.start() == 0), None)
    if first is None:
        return None, text
    rest = plain[len(first) :]
    # `both (a capability and a defect)` explains itself, and `no tagged release` is only prose.
    if first != "both" and any(choice != first and choice in rest for choice in choices):
        return None, text
    return first, text if rest else ""
