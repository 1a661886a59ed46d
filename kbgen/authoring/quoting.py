"""Choosing a receipt's quote, and finding the lines that hold a phrase."""

import re
from collections import Counter

from kbgen.checks.quotes import lines_of_quote
from kbgen.evidence.text import Text, decode

_QUOTE_CHARS = 60
_TELLING_CHARS = 12
_MOST_PLACES = 1000


def choose_quote(text: Text, start: int, end: int) -> str | None:
    """A few words of the first line that says something, and that the file has only once."""
    times = Counter(line.strip() for line in text.lines)
    candidates = [
        (len(words) < _TELLING_CHARS, times[line.strip()] > 1, number, words)
        for number, line in enumerate(text.cut(start, end))
        if re.search(r"\w", words := _few_words(decode(line)))
    ]
    return min(candidates)[-1] if candidates else None


def _few_words(line: str) -> str:
    # Bytes that aren't UTF-8, and control characters, could not be typed or compared.
    pieces = re.split("[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f]", line[:1000])
    words = " ".join(max(pieces, key=len).split())
    if len(words) > _QUOTE_CHARS:
        words = words[: _QUOTE_CHARS + 1].rpartition(" ")[0] or words[:_QUOTE_CHARS]
    return words


def places_of(phrase: str, text: Text) -> list[tuple[int, int]]:
    """The first and last line of its first occurrences. Runs of white space compare equal."""
    return lines_of_quote(phrase, "\n".join(map(decode, text.lines)), _MOST_PLACES)
