"""The passage of a saved web page that a receipt shows, and the link that leads to it."""

from typing import NamedTuple
from urllib.parse import quote

from kbgen.results import Check
from kbgen.tracking.quotes import widened

# A long quote is given by its ends, which keeps the link short and survives small edits between.
_MOST_WORDS = 12
_WORDS_AT_AN_END = 5


class PagePassage(NamedTuple):
    before: str
    quoted: str
    after: str
    url: str
    """The live page, with a text fragment that a browser scrolls to and marks."""


def page_passage(check: Check) -> PagePassage | None:
    excerpt = check.excerpt
    if not (excerpt and excerpt.kind == "page" and excerpt.quote):
        return None
    text = excerpt.text
    start, end = excerpt.quote
    # A browser matches only whole words.
    url = with_text_fragment(check.target, widened(text, excerpt.quote))
    return PagePassage(text[:start], text[start:end], text[end:], url)


def with_text_fragment(url: str, text: str) -> str:
    """As https://wicg.github.io/scroll-to-text-fragment/ has it. A term can't span paragraphs."""
    lines = [line.split() for line in text.split("\n") if line.strip()]
    if len(lines) == 1 and len(lines[0]) <= _MOST_WORDS:
        terms = [lines[0]]
    else:
        terms = [lines[0][:_WORDS_AT_AN_END], lines[-1][-_WORDS_AT_AN_END:]]
    directive = ",".join(_encoded(" ".join(words)) for words in terms)
    address, _, anchor = url.partition("#")
    return f"{address}#{anchor.partition(':~:')[0]}:~:text={directive}"


def _encoded(term: str) -> str:
    # A hyphen marks a prefix or a suffix there, and `quote` leaves it as it is.
    return quote(term, safe="", errors="replace").replace("-", "%2D")
