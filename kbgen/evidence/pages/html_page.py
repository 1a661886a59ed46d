"""The visible text of an HTML page, and whether it is the page that was asked for.

All of the text is kept, menus and footers too: a copy must be able to show that a quote is absent.
"""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from bs4.dammit import EncodingDetector
from bs4.element import NavigableString, PageElement, PreformattedString

from kbgen.evidence.download import DownloadError
from kbgen.phrasing import shorten

_NEVER_SHOWN = re.compile("script|style|template|title|noscript|iframe|datalist|desc|metadata")
_PARAGRAPHS = re.compile(
    "address|article|aside|blockquote|caption|center|details|dialog|div|d[ldt]|fieldset"
    "|figcaption|figure|footer|form|h[1-6r]|header|hgroup|legend|li|main|menu|nav|[ou]l|p|pre"
    "|section|summary|table|tr"
)
_LINES = re.compile("br|t[dh]|option|button|textarea|text")
# HTML lets these go unclosed: the next one ends them. Python's parser nests them instead.
_ENDED_BY = {
    "p": _PARAGRAPHS,
    "li": re.compile("li"),
    "dd": re.compile("d[dt]"),
    "dt": re.compile("d[dt]"),
    "tr": re.compile("tr"),
    "td": re.compile("t[dhr]"),
    "th": re.compile("t[dhr]"),
    "option": re.compile("option"),
}
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
# React sends the later parts of a page hidden, and a script moves them into place.
_STREAMED_ID = re.compile(r"S:\w+")
_SECTION_MARKS = ("\u00b6", "\U0001f517")
# Soft hyphens and spaces of no width, which nobody types in a quote.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))

# A notice has little text. A long page that has a login box, or is about errors, is a real page.
_NOTICE_CHARS = 1500
# A shell holds no more than a product's name, a menu or "Loading".
_SHELL_CHARS = 300
_ERROR_TITLE = re.compile(
    r"(?:(?:http )?(?:error )?[45]\d\d\b\W*)?"
    r"(?:(?:(?:this )?page|file|document)? ?(?:not found|could not be found|does not exist)"
    r"|access denied|forbidden|unauthori[sz]ed|(?:internal )?server error|bad gateway"
    r"|service (?:temporarily )?unavailable|too many requests|something went wrong)"
    r"|(?:error )?(?:40[34]|410|50[023])(?: error)?|error",
    re.I,
)
_ROBOT_TEST_TITLE = re.compile(
    "just a moment|attention required|checking your browser|verify(?:ing)? you are (?:a )?human",
    re.I,
)
_LOGIN_TITLE = re.compile(r"(?:please )?(?:log|sign)[ -]?(?:in|on)\b.*", re.I)
_WAITING = re.compile(r"(?:enable|requires?|needs?|turn on) javascript|^loading\W*$", re.I | re.M)
_SCRIPT_ROOTS = ("root", "app", "__next", "__nuxt", "___gatsby", "swagger-ui")
_REFRESH = re.compile(r"\s*\d+(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.I)


class HtmlPage:
    def __init__(self, content: bytes, charset: str | None) -> None:
        declared = charset or EncodingDetector.find_declared_encoding(content, is_html=True)
        try:
            with warnings.catch_warnings(action="ignore"):
                self._soup = BeautifulSoup(content, "html.parser", from_encoding=codec(declared))
        except ParserRejectedMarkup:
            raise DownloadError("its HTML can't be parsed") from None
        self.text = _visible_text(self._soup)

    @property
    def forwards_to(self) -> str | None:
        """Where a `<meta http-equiv="refresh">` leads: the redirect of a static site."""
        if len(self.text) > _SHELL_CHARS:
            return None
        for meta in self._soup.select('meta[http-equiv="refresh" i]'):
            match = _REFRESH.match(str(meta.get("content", "")))
            if match and not meta.find_parent("noscript"):
                return match[1].strip()
        return None

    def why_not_content(self) -> str | None:
        """Why this is an error, a login or an empty shell, if it is one."""
        if len(self.text) > _NOTICE_CHARS:
            return None
        headings = list(self._headings())
        has_password = self._soup.select_one('input[type="password" i]')
        is_titled_login = any(map(_LOGIN_TITLE.fullmatch, headings))
        is_only_a_prompt = self._soup.find("form") or len(self.text) <= _SHELL_CHARS
        if has_password or (is_titled_login and is_only_a_prompt):
            return "it is a login page"
        for heading in headings:
            if _ERROR_TITLE.fullmatch(heading):
                return f'it is an error page, "{shorten(heading)}"'
            if _ROBOT_TEST_TITLE.fullmatch(heading):
                return "it is a test for robots, and not the page"
        if self._is_shell():
            return "it is an empty shell, whose text a script would load"
        return None

    def _headings(self) -> Iterator[str]:
        """The parts of its title, as in "Not found | Acme", and its main heading."""
        for name in ("title", "h1"):
            if element := self._soup.find(name):
                words = " ".join(element.get_text().split())[:_SHELL_CHARS]
                for part in re.split(" [-|\u00b7\u2013\u2014] |: ", words):
                    yield part.strip(" .!\u2026")

    def _is_shell(self) -> bool:
        if len(self.text) > _SHELL_CHARS or not self._soup.find("script"):
            return False
        if not self.text or _WAITING.search(self.text):
            return True
        roots = self._soup.find_all(id=list(_SCRIPT_ROOTS))
        return any(not root.get_text().strip() for root in roots)


def codec(charset: str | None) -> str:
    """The encoding that a browser reads for this label. It takes Latin-1 for Windows-1252."""
    if charset in ("iso-8859-1", "latin1", "us-ascii"):
        return "windows-1252"
    return charset or "utf-8"


class _Step(NamedTuple):
    node: PageElement | str
    """A plain string is the break that ends an element."""
    keeps_spaces: bool = False


def _visible_text(soup: BeautifulSoup) -> str:
    writer = _TextWriter()
    # A stack and no recursion, since unclosed tags nest thousands deep.
    stack = [_Step(soup)]
    while stack:
        node, keeps_spaces = stack.pop()
        if isinstance(node, PreformattedString):
            continue  # A comment or a doctype.
        if isinstance(node, NavigableString):
            writer.add(node.translate(_INVISIBLE), keeps_spaces)
        elif isinstance(node, str):
            writer.separate(node)
        elif isinstance(node, Tag):
            edge = _break_at(node)
            children = node.contents
            if _is_hidden(node):
                edge = ""
                children = _after_implied_end(node)
            writer.separate(edge)
            stack.append(_Step(edge))
            keeps_spaces = keeps_spaces or node.name == "pre"
            stack += [_Step(child, keeps_spaces) for child in reversed(children)]
    return writer.text()


def _break_at(element: Tag) -> str:
    if _PARAGRAPHS.fullmatch(element.name):
        return "\n\n"
    if _LINES.fullmatch(element.name):
        return "\n"
    return ""


def _is_hidden(element: Tag) -> bool:
    if _NEVER_SHOWN.fullmatch(element.name):
        return True
    if element.name == "a" and _is_section_mark(element):
        return True
    # A reader opens these with a click, as with <details>.
    if element.get("role") == "tabpanel" or element.get("hidden") == "until-found":
        return False
    # Some pages hide everything until a script has run.
    if element.name in ("html", "body") or _STREAMED_ID.fullmatch(str(element.get("id"))):
        return False
    return element.has_attr("hidden") or bool(_HIDING_STYLE.search(str(element.get("style"))))


def _is_section_mark(link: Tag) -> bool:
    """The pilcrow that documentation tools put after a heading, which a style sheet hides."""
    if not str(link.get("href")).startswith("#") or len(link.contents) != 1:
        return False
    words = link.contents[0]
    return isinstance(words, NavigableString) and words.strip() in _SECTION_MARKS


def _after_implied_end(element: Tag) -> list[PageElement]:
    """Those of its children that a browser would take for its later siblings."""
    if ends := _ENDED_BY.get(element.name):
        for index, child in enumerate(element.contents):
            if isinstance(child, Tag) and ends.fullmatch(child.name):
                return element.contents[index:]
    return []


class _TextWriter:
    """Joins pieces of text with the widest separator that came between them."""

    _WIDTHS = ("", " ", "\n", "\n\n")

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._separator = ""

    def separate(self, separator: str) -> None:
        self._separator = max(self._separator, separator, key=self._WIDTHS.index)

    def add(self, text: str, keeps_spaces: bool) -> None:
        if keeps_spaces:
            self._write(text)
            return
        if text[:1].isspace():
            self.separate(" ")
        self._write(" ".join(text.split()))
        if text[-1:].isspace():
            self.separate(" ")

    def text(self) -> str:
        lines = [line.rstrip() for line in "".join(self._pieces).splitlines()]
        return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip()

    def _write(self, text: str) -> None:
        if text:
            self._pieces += [self._separator, text]
            self._separator = ""
