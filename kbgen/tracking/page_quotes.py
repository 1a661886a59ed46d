"""Finding a quote in a web page, with the passage around it."""

import re

from kbgen.records.saved_pages import WebPage
from kbgen.results import Excerpt
from kbgen.tracking.quotes import Span, cuts_a_word, find_quote, find_rendered_quote

# About a sentence on each side: enough to judge the quote by, and too little to be a copy.
_AROUND_QUOTE_CHARS = 160
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n")
_ELLIPSIS = "\u2026"
# Each stays one character, so a place in the plain form is the same place in the page.
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2011", "''\"\"--")


def find_in_page(quote: str, page: WebPage) -> Span | None:
    """Where the quote is in the page's text. Curly and straight quotation marks are equal."""
    if page.type == "markdown":
        return find_rendered_quote(quote, page.text)
    return find_quote(quote.translate(_PLAIN_PUNCTUATION), page.text.translate(_PLAIN_PUNCTUATION))


def passage_in(quote: str, page: WebPage) -> Excerpt | None:
    """The quote with the nearest words of its paragraph; None if the page doesn't have it."""
    place = find_in_page(quote, page)
    if not place:
        return None
    start, end = place
    before = _words_before(page.text[max(start - _AROUND_QUOTE_CHARS - 1, 0) : start])
    after = _words_after(page.text[end : end + _AROUND_QUOTE_CHARS + 1])
    passage = before + page.text[start:end] + after
    marked = (len(before), len(before) + end - start)
    return Excerpt(1, tuple(passage.split("\n")), marked, "page")


def is_whole(passage: Excerpt) -> bool:
    """Whether its quote is whole words and numbers there, unlike "is 30" in "is 300"."""
    return bool(passage.quote and not cuts_a_word(passage.text, passage.quote))


def _words_before(text: str) -> str:
    own = _PARAGRAPH_BREAK.split(text)[-1]
    if len(own) <= _AROUND_QUOTE_CHARS:
        return own.lstrip()
    _cut_word, space, rest = own.partition(" ")
    if not space:
        return _ELLIPSIS + own
    return f"{_ELLIPSIS} {rest}"


def _words_after(text: str) -> str:
    own = _PARAGRAPH_BREAK.split(text)[0]
    if len(own) <= _AROUND_QUOTE_CHARS:
        return own.rstrip()
    rest, space, _cut_word = own.rpartition(" ")
    if not space:
        return own + _ELLIPSIS
    return f"{rest} {_ELLIPSIS}"
