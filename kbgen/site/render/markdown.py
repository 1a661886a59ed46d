"""A record's Markdown as HTML. It never meets MkDocs' Markdown, which can include local files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from html import escape, unescape
from itertools import islice
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kbgen.records.body import urls_in
from kbgen.records.permalinks import parse_link
from kbgen.site.render.claim_links import ClaimLinks, Targets
from kbgen.site.render.escaping import plain

_WEB = re.compile("https?://", re.I)
_RECORD_FILE = re.compile(r"(?:[^:#]*/)?([^/#]+)\.(?:md|markdown)(?:#.*)?", re.I)
_MARKDOWN_NAME = re.compile(r"\.(?:md|markdown)", re.I)
# Text is escaped, so only `body_html` can have written this.
_RECORD_LINK = re.compile(r'<a data-record="([^"]*)">(.*?)</a>', re.S)
_BLOCK_TAG = re.compile(r"</?(?:p|li|h\d|t[dh]|pre|br)\b[^>]*>")
_PARAGRAPH = re.compile("<p>.*?</p>", re.S)
_TAG = re.compile("<[^>]*>")


def body_html(body: str, title: str, record_id: str, evidence: Targets = ()) -> str:
    """Links to other records are left for `link_records`, so this depends on no other file."""
    # Looking for bare addresses takes longer than all the rest.
    markdown = _markdown(linkify="://" in body)
    tokens = markdown.parse(body)
    if tokens and tokens[0].type == "heading_open":
        heading = _words(tokens[1].content)
        if heading in (_words(title), _words(record_id)):
            del tokens[:3]
    anchors = _place_headings(tokens)
    claims = ClaimLinks(evidence)
    for token in tokens:
        if token.children:
            token.children = list(_safe_links(_ending_bare_links(token.children), anchors, claims))
        elif token.type in ("fence", "code_block"):
            token.info = ""
    html: str = markdown.renderer.render(tokens, markdown.options, {})
    # What scrolls sideways must be reachable by keyboard.
    html = html.replace("<table>", '<div class="kb-scroll" tabindex="0"><table>')
    html = html.replace("</table>", "</table></div>")
    return html.replace("<pre><code>", '<pre><code tabindex="0">')


def may_link_records(body: str) -> bool:
    """A quick look, which spares rendering most bodies only to learn their links."""
    return _MARKDOWN_NAME.search(body) is not None


def linked_records(html: str) -> list[str]:
    return [unescape(found[1]) for found in _RECORD_LINK.finditer(html)]


def link_records(
    html: str,
    address_of: Callable[[str], str | None],
    remark_on: Callable[[str], str] = lambda name: "",
) -> str:
    """Point links at their records. One to a draft, or to nothing, becomes plain text.

    `remark_on` gives the HTML that follows a link to that record.
    """

    def link(found: re.Match[str]) -> str:
        name = unescape(found[1])
        address = address_of(name)
        return f'<a href="{address}">{found[2]}</a>{remark_on(name)}' if address else found[2]

    return _RECORD_LINK.sub(link, html)


def text_of(html: str) -> str:
    return " ".join(unescape(_TAG.sub("", _BLOCK_TAG.sub(" ", html))).split())


def opening(html: str, title: str) -> str:
    """The first paragraphs as text, less a first sentence that only repeats the title."""
    text = text_of(" ".join(found[0] for found in islice(_PARAGRAPH.finditer(html), 3)))
    stated = plain(title).rstrip(".") + "."
    return text[len(stated) :].lstrip() if text.startswith(stated) else text


@cache
def _markdown(linkify: bool) -> MarkdownIt:
    markdown = MarkdownIt("js-default", {"html": False, "linkify": linkify})
    assert markdown.linkify
    # Otherwise `setup.py` and `README.md` are taken for hosts.
    markdown.linkify.set({"fuzzy_link": False, "fuzzy_email": False})
    return markdown


def _words(text: str) -> str:
    return plain(text).casefold().rstrip(".")


def _place_headings(tokens: Sequence[Token]) -> set[str]:
    """Put the headings under the page's title, and give them ids that the page doesn't use."""
    levels = sorted({token.tag for token in tokens if token.type == "heading_open"})
    anchors: set[str] = set()
    repeats: dict[str, int] = {}
    for index, token in enumerate(tokens):
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(levels.index(token.tag) + 2, 6)}"
        if token.type == "heading_open":
            slug = name = re.sub(r"[^\w-]", "", tokens[index + 1].content.lower().replace(" ", "-"))
            while name in anchors:
                repeats[slug] = repeats.get(slug, 0) + 1
                name = f"{slug}-{repeats[slug]}"
            anchors.add(name)
            token.attrSet("id", f"on-{name}")
    return anchors


def _ending_bare_links(tokens: Sequence[Token]) -> Iterator[Token]:
    """A bare link ends where it does for the checks, such as at full-width punctuation."""
    rest = iter(tokens)
    for token in rest:
        if token.type != "link_open" or token.markup != "linkify":
            yield token
            continue
        words, close = next(rest), next(rest)
        text, done = words.content, 0
        for found in urls_in(text):
            url, start = found[0], found.start()
            href = token.attrs["href"] if url == text else url
            yield words.copy(content=text[done:start])
            yield from (token.copy(attrs={"href": href}), words.copy(content=url), close)
            done = found.end()
        yield words.copy(content=text[done:])


def _safe_links(tokens: Iterable[Token], anchors: set[str], claims: ClaimLinks) -> Iterator[Token]:
    closers: list[str] = []
    for token in tokens:
        if token.type == "link_open":
            opener = "" if any(closers) else _opener(token, anchors, claims)
            closers.append(opener and "</a>")
            yield _html(opener)
        elif token.type == "link_close":
            yield _html(closers.pop())
        elif token.type == "image":
            # Loading it would tell another host who reads the page.
            words = escape(f"Image: {token.content}" if token.content else "Image")
            address = str(token.attrs["src"])
            linked = _WEB.match(address) and not any(closers)
            yield _html(f'<a href="{escape(address)}">{words}</a>' if linked else words)
        else:
            yield token


def _opener(link: Token, anchors: set[str], claims: ClaimLinks) -> str:
    address = str(link.attrs["href"])
    is_written_out = link.markup in ("linkify", "autolink")
    if not is_written_out and (claim := claims.opener(address, _as_source(address))):
        return claim
    if _WEB.match(address):
        return f'<a href="{escape(_as_source(address))}">'
    if address.startswith("#") and (name := unquote(address[1:]).lower()) in anchors:
        return f'<a href="#on-{name}">'
    if found := _RECORD_FILE.fullmatch(address):
        return f'<a data-record="{escape(unquote(found[1]))}">'
    return ""


def _as_source(address: str) -> str:
    """A forge shows Markdown as a page, which has no lines, unless it is asked for the source."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.fragment and not parts.query and (link := parse_link(address)).kind == "lines":
            permalink = link.moved(link.ref, link.path, link.start, link.end)
            return parts._replace(query=urlsplit(permalink).query).geturl()
    return address


def _html(content: str) -> Token:
    return Token("html_inline", "", 0, content=content)
