"""The links in a record's Markdown, with their lines."""

import re
from collections.abc import Iterator

from kbgen import limits

_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_URL = re.compile(rf"https?://[^\s<>\"`|]{{1,{limits.URL_CHARS}}}", re.I)
_CODE_SPAN = re.compile(r"`([^`]*)`")
_CLOSERS = {")": "(", "]": "["}


def prose_lines(body: str, first_line: int) -> Iterator[tuple[int, str]]:
    """The numbered lines that are outside fenced code."""
    fence = ""
    for number, line in enumerate(body.split("\n"), first_line):
        mark = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if fence:
            if mark and mark[1].startswith(fence) and not line[mark.end() :].strip():
                fence = ""
        elif mark:
            fence = mark[1]
        else:
            yield number, line


def urls_in(line: str) -> Iterator[re.Match[str]]:
    """The web addresses in a line of Markdown, less the punctuation around them."""
    position = 0
    while found := _URL.search(line, position):
        position = found.start() + _length(found[0])
        if exact := _URL.fullmatch(line, found.start(), position):
            yield exact
        position = max(position, found.start() + 1)


def body_urls(body: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Each address with its line. One inside a command, such as `curl URL`, cites nothing."""
    if "://" not in body:
        return
    for number, line in prose_lines(body, first_line):
        if "://" in line:
            line = _CODE_SPAN.sub(lambda s: s[0] if _URL.fullmatch(s[1]) else " ", line)
            for found in urls_in(line):
                yield number, found[0]


def _length(url: str) -> int:
    """Up to the bracket that closes a Markdown link, and without a sentence's punctuation."""
    open_brackets = {"(": 0, "[": 0}
    for mark in re.finditer(r"[()\[\]]", url):
        if mark[0] in open_brackets:
            open_brackets[mark[0]] += 1
        elif open_brackets[_CLOSERS[mark[0]]]:
            open_brackets[_CLOSERS[mark[0]]] -= 1
        else:
            return len(url[: mark.start()].rstrip(".,;"))
    return len(url.rstrip(".,;:!?*_~'\u2019\u201d\u2026"))
