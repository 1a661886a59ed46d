"""The links in a record's Markdown, with their lines."""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kbgen import limits

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_URL = re.compile(rf"https?://[^\s<>\"`|]{{1,{limits.URL_CHARS}}}", re.I)
_AFTER_ANCHOR = re.compile(r"[^#]*#(?:L|lines-)\d[\dLC:-]*(?=[^\x00-\x7f]|['\[*])")
# Chinese and Japanese put no space after a link. A path may have brackets, as in a file's name.
_WIDE_MARK = re.compile(
    "(?P<in_path>[\uff08\u3010\u300c][\\w.-]*+[\uff09\u3011\u300d](?=[\\w-]*+(?:/|\\.[a-zA-Z])))"
    "|[\u3001\u3002\u3008-\u301f\uff01\uff08\uff09\uff0c\uff0e\uff1a\uff1b\uff1f\uff3b\uff3d"
    "\uff5e-\uff64\u201c\u201d]"
)
_WIDE_WORDS = re.compile(
    r"(.*(?:\.[A-Za-z\d]{1,8}|/[\da-f]+))[\u3040-\u9fff\uac00-\ud7af][^/.#]*", re.S
)
_SPANNED_ROWS = 20
"""How far an address is looked for below its expected line, so that the work stays linear."""
_ADDRESS_END_CHARS = 24
"""An address is recognised in a line by its end, since links to one repository start alike."""
_SLASHES_BEFORE_A_PATH = 5
"""As in `https://HOST/OWNER/REPO/blob`. Only a longer address ends in a file or a commit."""
_CLOSERS = {")": "(", "]": "["}


def prose_lines(body: str, first_line: int) -> Iterator[tuple[int, str]]:
    """The numbered lines that are outside fenced code."""
    fenced: set[int] = set()
    if "```" in body or "~~~" in body:
        for block in parser().parse(body):
            if block.type == "fence" and block.map:
                fenced.update(range(*block.map))
    for row, line in enumerate(body.split("\n")):
        if row not in fenced:
            yield first_line + row, line


def urls_in(line: str) -> Iterator[re.Match[str]]:
    """The web addresses in a line of Markdown, less the punctuation around them."""
    position = 0
    while found := _URL.search(line, position):
        position = found.start() + _length(found[0])
        if exact := _URL.fullmatch(line, found.start(), position):
            yield exact
        position = max(position, found.start() + 1)


def body_urls(body: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Each address that a reader can follow, with its line. One in a command cites nothing."""
    if "://" not in body:
        return
    rows = body.split("\n")
    found: dict[str, Any] = {}
    blocks = parser().parse(body, found)
    defined = {each["href"]: each["map"][0] for each in found.get("references", {}).values()}
    for block in blocks:
        if block.type != "inline" or not block.map:
            continue
        row, in_link = block.map[0], False
        for token in block.children or ():
            urls = []
            if token.type == "link_open":
                in_link = True
                urls = [str(token.attrs["href"])]
            elif token.type == "link_close":
                in_link = False
            elif token.type in ("softbreak", "hardbreak"):
                row += 1
            elif token.type == "text" and not in_link:
                urls = [bare[0] for bare in urls_in(token.content)]
            elif token.type == "code_inline" and not in_link and _URL.fullmatch(token.content):
                urls = [token.content]
            for url in urls:
                # A code span may have taken line breaks with it.
                near = range(row, min(block.map[1], row + _SPANNED_ROWS))
                row = next((n for n in near if url[-_ADDRESS_END_CHARS:] in rows[n]), row)
                if not url.lower().startswith(("http://", "https://")):
                    continue
                if url in rows[row]:
                    yield first_line + row, url
                else:
                    # A reference link has its address where the reference is defined.
                    yield first_line + defined.get(url, row), url


@functools.cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class AsWritten(MarkdownIt):
        def normalizeLink(self, url: str) -> str:
            return url

    # Emphasis would cut `__init__.py` out of a bare address.
    return AsWritten("commonmark", {"html": False}).disable("emphasis")


def _length(url: str) -> int:
    """Up to the bracket that closes a Markdown link, and without a sentence's punctuation."""
    if anchored := _AFTER_ANCHOR.match(url):
        url = anchored[0]
    if not url.isascii():
        marks = (mark.start() for mark in _WIDE_MARK.finditer(url) if not mark["in_path"])
        url = url[: next(marks, None)]
        if url.count("/") > _SLASHES_BEFORE_A_PATH and (worded := _WIDE_WORDS.fullmatch(url)):
            url = worded[1]
    open_brackets = {"(": 0, "[": 0}
    for mark in re.finditer(r"[()\[\]]", url):
        if mark[0] in open_brackets:
            open_brackets[mark[0]] += 1
        elif open_brackets[_CLOSERS[mark[0]]]:
            open_brackets[_CLOSERS[mark[0]]] -= 1
        else:
            return len(url[: mark.start()].rstrip(".,;"))
    return len(url.rstrip(".,;:!?*_~'\u2019\u201d\u2026"))
