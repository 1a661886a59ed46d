"""A field's exact value within the looser words that state it."""

import re
from collections.abc import Collection
from datetime import date

from kbgen.records.dates import parse_date

_NUMBER = r"v?\d+(?:\.\d+)+(?:[-.]?(?:alpha|beta|rc|preview|pre|dev|nightly|a|b)[.\d]*)?"
_VERSION = re.compile(rf"(?:[\w@/.-]+@|(?!(?:post|pre|since|after|before)-)[a-z]+-(?=v))?{_NUMBER}")
_RANGE = re.compile(r"\.{2,3}| (?:to|through|-) |--|\u2013")
# An item with the remark in brackets after it, which may hold commas of its own.
_LIST_ITEM = re.compile(r"(?P<version>[^,;()]+)(?:\((?P<remark>[^()]*)\))?")
# A record accepts no longer name, and the limit keeps `_VERSION` quick.
_LONGEST_VERSION = 100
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
    versions = []
    for item in _LIST_ITEM.finditer(text.replace(" and ", ", ")):
        range_end = _RANGE.split(item["version"])[-1]
        if version := _exact(range_end, tags):
            versions.append(version)
            # `0.17.0 (v2026.6.19)` gives a second name for the release.
            if other_name := _exact(item["remark"] or "", tags):
                versions.append(other_name)
    return list(dict.fromkeys(versions))


def _exact(word: str, tags: Collection[str]) -> str | None:
    word = word.strip()
    if word in tags:
        return word
    if len(word) < _LONGEST_VERSION and _VERSION.fullmatch(word.lower()):
        return word.lower()
    return None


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
        spelt = found[0][0]
        if spelt == text:
            return parse_date(spelt), ""
        return parse_date(spelt), text
    try:
        return parse_date(text), ""
    except ValueError:
        return None, text


def choice_in(text: str, choices: Collection[str]) -> tuple[str | None, str]:
    """The choice that `text` opens with, and `text` unless that is all of it.

    Text that names two choices states neither.
    """
    plain = re.sub(r"[`*\"']", "", text.lower()).strip(" .")
    first = next((choice for choice in choices if _opens_with(plain, choice)), None)
    if first is None:
        return None, text
    rest = plain[len(first) :]
    if not rest:
        return first, ""
    # `both (a capability and a defect)` explains itself, and `no tagged release` is only prose.
    names_another = any(choice != first and choice in rest for choice in choices)
    if names_another and first != "both":
        return None, text
    return first, text


def _opens_with(text: str, choice: str) -> bool:
    """`tagged release` and `tagged_release` are spellings of `tagged-release`."""
    spellings = choice.replace("-", "[-_ ]")
    return bool(re.match(rf"{spellings}(?![\w-])", text))
