"""Finding a quote in text, with runs of white space equal."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import accumulate, islice

from kbgen.evidence.unavailable import UnavailableError

Span = tuple[int, int]

_MOST_TRIED = 10_000
"""A quote of a letter or two can stand in millions of places in a large file."""
_LONGEST_WORD = 40
"""How far `widened` goes each way, since minified code may be one endless word."""
_MARKUP = re.compile(
    r"\]\([^()\s]{0,2000}\)"  # The address of a Markdown link.
    r"|\]\[[^\][]{0,99}\]"  # The label of a reference link.
    r"|\s<[^<>\s]{1,2000}>`__?"  # The address of a reStructuredText link.
    r"|:[\w:]{1,30}:`~?"  # A role, such as :func:`.
    r"|[\[\]*`\\]"
    r"|(?<!\w)_+|(?<!_)_++(?!\w)"  # Underscores for emphasis, but none inside a name.
    r"|^[ \t]*+[-+\u2022](?= )",  # A bullet.
    re.M,
)
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def find_quote(quote: str, text: str) -> Span | None:
    """Where `quote` first stands in `text`, as a slice; inside a word only if nowhere else."""
    start = text.find(quote)
    inside_a_word = None
    if start >= 0:
        exact = (start, start + len(quote))
        if not cuts_a_word(text, exact):
            return exact
        inside_a_word = exact
    for place in islice(_places(quote, text), _MOST_TRIED):
        if not cuts_a_word(text, place):
            return place
        inside_a_word = inside_a_word or place
    return inside_a_word


def has_whole_quote(quote: str, text: str) -> bool:
    """As whole words and numbers: `LIMIT = 4` is not in `LIMIT = 40`."""
    place = find_quote(quote, text)
    return place is not None and not cuts_a_word(text, place)


def find_rendered_quote(quote: str, text: str) -> Span | None:
    """As `find_quote`, for a quote that may have been copied from a page that renders `text`."""
    literal = find_quote(quote, text)
    if literal and not cuts_a_word(text, literal):
        return literal
    wanted = _without_markup(quote).strip()
    if not wanted:
        return literal
    place = find_quote(wanted, _without_markup(text))
    if not place:
        return literal
    start, end = place
    offsets = _offsets_outside_markup(text)
    return offsets[start], offsets[end - 1] + 1


class RenderedText:
    """A long text in which many quotes are sought, as `find_rendered_quote` would seek them."""

    def __init__(self, text: str) -> None:
        self._as_written = " ".join(text.split())
        self._as_shown = self._shown(text)

    def has(self, quote: str) -> bool:
        if " ".join(quote.split()) in self._as_written:
            return True
        shown = self._shown(quote)
        return bool(shown) and shown in self._as_shown

    @staticmethod
    def _shown(text: str) -> str:
        return " ".join(_without_markup(text).split())


def places_of_quote(quote: str, text: str) -> Iterator[tuple[Span, Span]]:
    """Each place where it stands: the slice, and its first and last line."""
    line, counted = 1, 0
    for start, end in _places(quote, text):
        line += text.count("\n", counted, start)
        counted = start
        yield (start, end), (line, line + text.count("\n", start, end))


def lines_of_quote(quote: str, text: str, most: int) -> list[Span]:
    """The first and last line of each place where it stands."""
    return list(dict.fromkeys(lines for _, lines in islice(places_of_quote(quote, text), most)))


def cuts_a_word(text: str, place: Span) -> bool:
    """Whether the slice starts or ends inside a word or number: `= 4` in `= 40` or `= 4.5`."""
    start, end = place
    return _is_inside_a_word(text, start) or _is_inside_a_word(text, end)


def widened(text: str, place: Span) -> str:
    """The slice, with the rest of the words or numbers that it cuts."""
    start, end = place
    while start > place[0] - _LONGEST_WORD and _is_inside_a_word(text, start):
        start -= 1
    while end < place[1] + _LONGEST_WORD and _is_inside_a_word(text, end):
        end += 1
    return text[start:end]


def undecodable(quote: str, text: str) -> UnavailableError | None:
    """Why a quote that wasn't found in `text` may be there all the same."""
    if quote.isascii() or "\ufffd" not in text:
        return None
    reason = "the file is not UTF-8, so a quote with other than ASCII can't be compared"
    return UnavailableError(reason, "quote words that are plain ASCII")


def _is_inside_a_word(text: str, at: int) -> bool:
    before, after = text[max(at - 2, 0) : at], text[at : at + 5]
    if not before or not after:
        return False
    # The letter of an escape, such as a string's line break, is no part of the next word.
    if re.fullmatch(r"\\[nrt]", before):
        return False
    # Just before the point of 4.5 or the comma of 4,000, and then just after it.
    if re.search(r"\d$", before) and re.match(r"\.\d|,\d{3}(?!\d)", after):
        return True
    if re.match(r"\d\.\d|\d,\d{3}(?!\d)", before + after) and len(before) == 2:
        return True
    return _is_letter(before[-1]) and _is_letter(after[0])


def _is_letter(character: str) -> bool:
    """Scripts without letter case, such as Chinese and Thai, often have no spaces either."""
    return character == "_" or unicodedata.category(character) in ("Ll", "Lu", "Nd")


def _without_markup(text: str) -> str:
    """The text less Markdown's and reStructuredText's marks, and with straight quotation marks."""
    return _MARKUP.sub("", text).translate(_TYPOGRAPHY)


def _offsets_outside_markup(text: str) -> list[int]:
    """Where each character of `_without_markup(text)` stands in `text`."""
    offsets: list[int] = []
    kept_from = 0
    for mark in _MARKUP.finditer(text):
        offsets += range(kept_from, mark.start())
        kept_from = mark.end()
    offsets += range(kept_from, len(text))
    return offsets


def _places(quote: str, text: str) -> Iterator[Span]:
    wanted, folded = " ".join(quote.split()), " ".join(text.split())
    at = folded.find(wanted)
    if at < 0:
        return
    # Walks the words of both forms together, to turn offsets in one into offsets in the other.
    words = re.finditer(r"\S+", text)
    ends = accumulate(len(word) + 1 for word in folded.split(" "))
    word, word_end = next(words), next(ends)

    def original(offset: int) -> int:
        nonlocal word, word_end
        while offset >= word_end:
            word, word_end = next(words), next(ends)
        return word.end() - (word_end - 1 - offset)

    while at >= 0:
        yield original(at), original(at + len(wanted))
        at = folded.find(wanted, at + len(wanted))
