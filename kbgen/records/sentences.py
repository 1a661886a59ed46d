"""Markdown as sentences, each with its line, its code spans and its links."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from kbgen.records.body import parser, urls_in
from kbgen.records.permalinks import Link

if TYPE_CHECKING:
    from markdown_it.token import Token

CODE = "\ufffc"
"""Stands for a code span in a sentence's text."""
ADDRESS = "\ufffb"
"""Stands for a web address that is written out."""

_ABBREVIATIONS = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\bapprox)(?<!\.\.)"
_SENTENCE_END = re.compile(
    rf"{_ABBREVIATIONS}[.!?][\"')\u201d\u2019_]{{0,3}}\s+|[\u3002\uff01\uff1f]\s*|\n(?=\|)"
)
_CLAUSE_END = re.compile(r";(?=\s|$)|\|")
_TABLE_RULE = re.compile(r"[\s|:-]*")
_VERSION = re.compile(r"v?\d+(?:\.\d+)+[\w.+-]*")
_CONTEXT_CHARS = 300
"""How much of a clause is read on each side of a word. It keeps a huge sentence cheap."""


class Code(NamedTuple):
    """A code span or a fenced line, and the rest of the clause that it stands in."""

    text: str
    line: int
    before: str
    after: str = ""
    fenced: bool = False
    start: int = 0
    """Where a span's mark is in the sentence's text."""


class TextLink(NamedTuple):
    """A link, and the slice of its sentence's text that it covers."""

    target: str
    start: int
    end: int
    line: int
    cites: Link | None = None
    """What the address, or the receipt with that id, cites. `SentenceReader` fills it in."""

    @property
    def is_elsewhere(self) -> bool:
        """Whether it leads outside the sources, so that its words speak of another page."""
        if self.cites:
            return not self.cites.source
        return not self.target.startswith("#")


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence, a heading or a table's row. A code span that is a version is plain text."""

    field: str | None
    """The front matter's field that it is in. None in the body."""
    line: int
    text: str
    """Without markup, and with a mark for each code span and each written-out address."""
    code: tuple[Code, ...] = ()
    links: tuple[TextLink, ...] = ()
    breaks: tuple[int, ...] = ()
    """Where in `text` each further line of the file starts."""
    fenced: tuple[Code, ...] = ()
    """The lines of a code block that follows it."""
    opens_paragraph: bool = False
    is_heading: bool = False
    source: str | None = None
    """The source that it speaks of. `SentenceReader` fills it in."""

    def line_at(self, offset: int) -> int:
        return self.line + bisect_right(self.breaks, offset)

    def around(self, start: int, end: int) -> tuple[str, str]:
        """The words of its clause that come before and after this slice of `text`."""
        before = _CLAUSE_END.split(self.text[max(start - _CONTEXT_CHARS, 0) : start] + CODE)
        after = _CLAUSE_END.split(self.text[end : end + _CONTEXT_CHARS], maxsplit=1)
        return before[-1].removesuffix(CODE), after[0]

    def link_at(self, offset: int) -> TextLink | None:
        position = bisect_right(self.links, offset, key=lambda link: link.start) - 1
        if position >= 0 and offset < self.links[position].end:
            return self.links[position]
        return None

    def is_elsewhere(self, offset: int) -> bool:
        """Whether that part of `text` is in a link that leads outside the sources."""
        link = self.link_at(offset)
        return bool(link and link.is_elsewhere)

    def code_in(self, start: int, end: int) -> Sequence[Code]:
        first = bisect_left(self.code, start, key=lambda code: code.start)
        last = bisect_left(self.code, end, key=lambda code: code.start)
        return self.code[first:last]

    def words(self, start: int = 0, end: int | None = None) -> str:
        """A slice of `text` for people to read, with its code in backticks."""
        end = len(self.text) if end is None else end
        spans = iter(self.code_in(start, end))

        def written(mark: re.Match[str]) -> str:
            if mark[0] == CODE:
                return f"`{next(spans).text}`"
            link = self.link_at(start + mark.start())
            return link.target if link else ""

        return re.sub(f"[{CODE}{ADDRESS}]", written, self.text[start:end]).strip()


def split_sentences(markdown: str, line: int, field: str | None = None) -> list[Sentence]:
    """The sentences of a body that starts at `line`, or of a field, which all have that line."""
    sentences: list[Sentence] = []
    fenced: dict[int, list[Code]] = defaultdict(list)
    is_heading = False
    for block in parser().parse(markdown):
        first_line = line
        if block.map and not field:
            first_line += block.map[0]
        if block.type == "inline":
            sentences += _Paragraph(block, first_line, field, is_heading).sentences()
        elif block.type in ("fence", "code_block"):
            if not sentences:
                sentences.append(Sentence(field, first_line, ""))
            fenced[len(sentences) - 1] += _lines_of(block, first_line, sentences[-1])
        is_heading = block.type == "heading_open"
    for position, lines in fenced.items():
        sentences[position] = replace(sentences[position], fenced=tuple(lines))
    return sentences


def _lines_of(block: "Token", line: int, above: Sentence) -> Iterator[Code]:
    """A code block goes with the sentence that introduces it."""
    end = len(above.text.rstrip(".: "))
    lead, _ = above.around(end, end)
    if block.type == "fence":
        line += 1
    for number, row in enumerate(block.content.split("\n"), line):
        if row.strip():
            yield Code(row.strip(), above.line if above.field else number, lead, fenced=True)


class _Paragraph:
    """One block's text, with the offsets of its code spans, links and line breaks."""

    def __init__(self, block: "Token", line: int, field: str | None, is_heading: bool) -> None:
        self._markdown = block.content
        self._line = line
        self._field = field
        self._is_heading = is_heading
        self._parts: list[str] = []
        self._length = 0
        self._read_to = 0
        """How far into the Markdown its line breaks have been counted."""
        self._spans: dict[int, str] = {}
        self._links: list[TextLink] = []
        self._breaks: list[int] = []
        self._open_link: TextLink | None = None
        for token in block.children or ():
            self._read(token)

    def sentences(self) -> Iterator[Sentence]:
        text = "".join(self._parts)
        whole = Sentence(self._field, self._line, text, links=tuple(self._links))
        start = 0
        for end in self._ends(whole):
            if not _TABLE_RULE.fullmatch(text, start, end):
                yield self._sentence(text, start, end)
            start = end

    def _ends(self, whole: Sentence) -> Iterator[int]:
        """A link's text is never cut, so a claim stays in one piece."""
        for found in _SENTENCE_END.finditer(whole.text):
            link = whole.link_at(found.start())
            if not link or link.end < found.end():
                yield found.end()
        yield len(whole.text)

    def _sentence(self, text: str, start: int, end: int) -> Sentence:
        first_break = bisect_right(self._breaks, start)
        breaks = self._breaks[first_break : bisect_left(self._breaks, end)]
        sentence = Sentence(
            self._field,
            self._line + first_break,
            text[start:end].replace("\n", " ").rstrip(),
            breaks=tuple(offset - start for offset in breaks),
            opens_paragraph=start == 0,
            is_heading=self._is_heading,
        )
        code = []
        for mark in re.finditer(CODE, sentence.text):
            offset = mark.start()
            before, after = sentence.around(*mark.span())
            span = self._spans[start + offset]
            code.append(Code(span, sentence.line_at(offset), before, after, start=offset))
        links = []
        first_link = bisect_left(self._links, start, key=lambda link: link.start)
        last_link = bisect_left(self._links, end, key=lambda link: link.start)
        for link in self._links[first_link:last_link]:
            line = sentence.line_at(link.start - start)
            links.append(TextLink(link.target, link.start - start, link.end - start, line))
        return replace(sentence, code=tuple(code), links=tuple(links))

    def _read(self, token: "Token") -> None:
        if token.type == "link_open":
            self._open_link = TextLink(str(token.attrs["href"]), self._length, self._length, 0)
        elif token.type == "link_close" and self._open_link:
            self._links.append(self._open_link._replace(end=self._length))
            self._open_link = None
        elif token.type in ("softbreak", "hardbreak"):
            self._add("\n")
            self._read_to = self._markdown.find("\n", self._read_to) + 1
            self._add_breaks(1)
        elif token.type == "code_inline":
            self._read_code(token)
        else:
            self._read_words(token.content)

    def _read_code(self, token: "Token") -> None:
        span = token.content.strip()
        if _VERSION.fullmatch(span):
            self._add(span)
        else:
            self._spans[self._length] = span
            self._add(CODE)
        # The parser drops the line breaks inside a code span.
        opening = self._markdown.find(token.markup, self._read_to)
        closing = self._markdown.find(token.markup, opening + len(token.markup))
        if 0 <= opening < closing:
            self._add_breaks(self._markdown.count("\n", opening, closing))
            self._read_to = closing + len(token.markup)

    def _read_words(self, words: str) -> None:
        done = 0
        for address in urls_in(words):
            self._add(_plain(words[done : address.start()]))
            if not self._open_link:
                self._links.append(TextLink(address[0], self._length, self._length + 1, 0))
            self._add(ADDRESS)
            done = address.end()
        self._add(_plain(words[done:]))

    def _add(self, text: str) -> None:
        self._parts.append(text)
        self._length += len(text)

    def _add_breaks(self, count: int) -> None:
        if not self._field:
            self._breaks += [self._length] * count


def _plain(words: str) -> str:
    """Without the stars of emphasis, and without characters that would pass for a mark."""
    return re.sub(rf"[{CODE}{ADDRESS}]|\*+(?=\S)|(?<=\S)\*+", "", words)
