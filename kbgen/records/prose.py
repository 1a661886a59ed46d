"""What a record says in words: its prose fields, and its paragraphs with their code spans."""

import re
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, NamedTuple

from kbgen.records.body import parser
from kbgen.records.models import FrontMatter
from kbgen.records.yaml_reader import Lines

if TYPE_CHECKING:
    from markdown_it.token import Token

CODE = "\ufffc"
"""Stands for a code span in a passage's text."""

_FIELDS = ("title", "consequence", "date_note", "channel_note", "half_note", "status_note")
_LISTS_WITH_NOTES = ("receipts", "searches", "reviews", "corrections")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;](?=\s|$)|\|")
_SENTENCE_CHARS = 300
_ADDRESS = re.compile(r"https?://\S+", re.I)
_VERSION = re.compile(r"v?\d+(?:\.\d+)+[\w.+-]*")


class ProseField(NamedTuple):
    name: str
    """The top-level field that it is, or is in."""
    text: str
    line: int


class Code(NamedTuple):
    """A code span or a fenced line, and the rest of the sentence that it stands in."""

    text: str
    line: int
    before: str
    after: str = ""
    fenced: bool = False


class Passage(NamedTuple):
    """A paragraph, a heading or a field. A code span that is a version counts as plain text."""

    field: str | None
    text: str
    code: list[Code]
    first_line: int
    markdown: str

    def around(self, start: int, end: int) -> tuple[str, str]:
        """The words of its sentence that come before and after this slice of `text`."""
        before = _SENTENCE_END.split(self.text[max(start - _SENTENCE_CHARS, 0) : start] + CODE)
        after = _SENTENCE_END.split(self.text[end : end + _SENTENCE_CHARS], 1)
        return before[-1][:-1], after[0]

    def line_of(self, words: str) -> int:
        if self.field:
            return self.first_line
        return self.first_line + self.markdown.count("\n", 0, max(self.markdown.find(words), 0))


def prose_fields(meta: FrontMatter, lines: Lines) -> Iterator[ProseField]:
    """Every field that an author writes in sentences."""
    for name in _FIELDS:
        if text := getattr(meta, name):
            yield ProseField(name, text, lines.of(name))
    for name in _LISTS_WITH_NOTES:
        for index, item in enumerate(getattr(meta, name)):
            if item.note:
                yield ProseField(name, item.note, lines.of(*lines.item(name, index), "note"))
    for index, text in enumerate(meta.not_reached):
        yield ProseField("not_reached", text, lines.of("not_reached", index))


def passages(field: str | None, markdown: str, line: int, cited: Container[str]) -> list[Passage]:
    """The passages of a field, or of the body. Fenced lines go with the passage above them.

    The text of a link is left out unless its address is in `cited`: it speaks of another page.
    """
    found = [Passage(field, "", [], line, "")]
    for block in parser().parse(markdown):
        first = line + (block.map[0] if block.map and not field else 0)
        if block.type == "inline":
            found.append(_passage(field, block, first, cited))
        elif block.type in ("fence", "code_block"):
            above, first = found[-1], first + (block.type == "fence")
            end = len(above.text.rstrip(".: "))
            lead = above.around(end, end)[0]
            above.code.extend(
                Code(row.strip(), line if field else number, lead, fenced=True)
                for number, row in enumerate(block.content.split("\n"), first)
                if row.strip()
            )
    return found


def _passage(field: str | None, block: "Token", line: int, cited: Container[str]) -> Passage:
    parts, spans = [], []
    elsewhere = False
    for token in block.children or ():
        if token.type in ("link_open", "link_close"):
            elsewhere = token.type == "link_open" and token.attrs["href"] not in cited
        elif elsewhere:
            parts.append("…")
        elif token.type == "code_inline" and not _VERSION.fullmatch(token.content):
            parts.append(CODE)
            spans.append(token.content.strip())
        else:
            words = _ADDRESS.sub("…", token.content).replace("*", "").replace(CODE, "")
            parts.append(" " if token.type.endswith("break") else words)
    passage = Passage(field, "".join(parts), [], line, block.content)
    for mark, span in zip(re.finditer(CODE, passage.text), spans, strict=True):
        passage.code.append(Code(span, passage.line_of(f"`{span}"), *passage.around(*mark.span())))
    return passage
