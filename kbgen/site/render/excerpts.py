"""Upstream's lines as HTML: numbered, highlighted, the quote marked, a long range folded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from html import escape
from itertools import accumulate

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType

from kbgen.phrasing import count
from kbgen.results import Excerpt

UNFOLDED_LINES = 24
AROUND_QUOTE = 6
MOST_LINES = 400
MOST_COLUMNS = 500
MOST_DIFF_LINES = 120

# Upstream's text is escaped, so it can't spell this.
_ANCHOR = "<anchor>"
# The class of a line's indentation, which a phone draws narrower.
_INDENT = "i"
_SHORTEST_FOLD = 4
_LEADING = re.compile(" {3,}")
_IN_A_FILE = ("lines", "changelog")
_DIFF_TAGS = {"+": "ins", "-": "del", "@": "i"}
_CLASSES = (
    (Comment, "c"),
    (String.Doc, "c"),
    (String, "s"),
    (Number, "n"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Name.Tag, "k"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "f"),
    (Generic.Heading, "f"),
    (Generic.Subheading, "f"),
)

Span = tuple[int, int]


def published(excerpt: Excerpt) -> Excerpt:
    """As much of an excerpt as a page holds: the lines and columns nearest its quote."""
    lines = excerpt.lines
    if len(lines) <= MOST_LINES and max(map(len, lines), default=0) <= MOST_COLUMNS:
        return excerpt
    marks = _marks(excerpt)
    first = max(0, min(min(marks, default=0) - MOST_LINES // 4, len(lines) - MOST_LINES))
    kept: list[str] = []
    edges: list[int] = []
    offset = 0
    for index in range(first, min(len(lines), first + MOST_LINES)):
        line, mark = _cut(lines[index], marks.get(index))
        edges += [offset + edge for edge in mark or ()]
        offset += len(line) + 1
        kept.append(line)
    quote = (edges[0], edges[-1]) if edges else None
    return replace(excerpt, start=excerpt.start + first, lines=tuple(kept), quote=quote)


def excerpt_html(excerpt: Excerpt, path: str) -> str:
    """The same wherever it is cited. `anchored` then gives its lines their ids."""
    shown = published(excerpt)
    marks = _marks(shown)
    kind, path = excerpt.kind, excerpt.path or path
    code = [
        _line(tokens, marks.get(index))
        for index, tokens in enumerate(_tokens(shown, path if kind in _IN_A_FILE else ""))
    ]
    if kind in _IN_A_FILE:
        rows = [
            f'<div id="{_ANCHOR}-L{n}"><a href="#{_ANCHOR}-L{n}">{n}</a><code>{html}</code></div>'
            for n, html in enumerate(code, shown.start)
        ]
    else:
        tags = [
            _DIFF_TAGS.get(line[:1], "div") if kind == "diff" else "div" for line in shown.lines
        ]
        rows = [f"<{tag}><code>{html}</code></{tag}>" for tag, html in zip(tags, code, strict=True)]
    first, last = _window(len(rows), marks)
    before = shown.start - excerpt.start
    after = len(excerpt.lines) - len(rows) - before
    parts = [
        _omitted(before),
        _folded(rows[:first], "above"),
        *rows[first:last],
        _folded(rows[last:], "below"),
        _omitted(after),
    ]
    return f'<div class="kb-code"><div>{"".join(parts)}</div></div>'


def anchored(html: str, anchor: str) -> str:
    """Each line's id is `anchor`, `-L` and its number upstream."""
    return html.replace(_ANCHOR, anchor)


def diff_html(diff: str) -> str:
    lines = diff.removesuffix("\n").split("\n")
    rows = []
    for line in lines[:MOST_DIFF_LINES]:
        tag = _DIFF_TAGS.get(line[:1], "span")
        text = escape(_cut(line.removesuffix("\r"), None)[0], quote=False)
        rows.append(f"<{tag}>{text}\n</{tag}>")
    if (more := len(lines) - len(rows)) > 0:
        rows.append(f"<i>{count(more, 'more line')} not shown</i>")
    return f'<pre class="kb-diff"><code>{"".join(rows)}</code></pre>'


def _marks(excerpt: Excerpt) -> dict[int, Span]:
    """The quote's columns in each line that it touches."""
    if not excerpt.quote:
        return {}
    start, end = excerpt.quote
    offsets = accumulate((len(line) + 1 for line in excerpt.lines), initial=0)
    return {
        index: (max(start - offset, 0), min(end - offset, len(line)))
        for index, (line, offset) in enumerate(zip(excerpt.lines, offsets, strict=False))
        if start < offset + len(line) and end > offset
    }


def _cut(line: str, mark: Span | None) -> tuple[str, Span | None]:
    if len(line) <= MOST_COLUMNS:
        return line, mark
    left = max(0, mark[0] - MOST_COLUMNS // 5) if mark and mark[1] > MOST_COLUMNS else 0
    right = left + MOST_COLUMNS
    lead = "…" if left else ""
    if mark:
        mark = (mark[0] - left + len(lead), min(mark[1], right) - left + len(lead))
    return lead + line[left:right] + ("…" if right < len(line) else ""), mark


def _window(total: int, marks: dict[int, Span]) -> Span:
    if total <= UNFOLDED_LINES:
        return 0, total
    first, last = 0, 2 * AROUND_QUOTE + 1
    if marks:
        first, last = min(marks) - AROUND_QUOTE, max(marks) + AROUND_QUOTE + 1
    return 0 if first < _SHORTEST_FOLD else first, total if total - last < _SHORTEST_FOLD else last


def _folded(rows: Sequence[str], where: str) -> str:
    if not rows:
        return ""
    return f"<details><summary>{len(rows)} lines {where}</summary>{''.join(rows)}</details>"


def _omitted(lines: int) -> str:
    return f"<p>{count(lines, 'more cited line')}, at the permalink</p>" if lines else ""


def _line(tokens: Sequence[tuple[str, str]], mark: Span | None) -> str:
    if not mark:
        return "".join(_span(style, text) for style, text in tokens)
    parts = ["", "", ""]
    column = 0
    for style, text in tokens:
        start, end = (max(edge - column, 0) for edge in mark)
        for place, piece in enumerate((text[:start], text[start:end], text[end:])):
            parts[place] += _span(style, piece)
        column += len(text)
    return "{}<mark>{}</mark>{}".format(*parts)


def _span(style: str, text: str) -> str:
    shows = text if style == _INDENT else text.strip()
    text = escape(text, quote=False)
    return f'<span class="{style}">{text}</span>' if style and shows else text


def _tokens(excerpt: Excerpt, path: str) -> list[list[tuple[str, str]]]:
    """For each line, its runs of one style."""
    lines: list[list[tuple[str, str]]] = [[]]
    for style, text in _styled(excerpt.text + "\n", path):
        for index, piece in enumerate(text.split("\n")):
            if index:
                lines.append([])
            if lines[-1] and lines[-1][-1][0] == style:
                lines[-1][-1] = (style, lines[-1][-1][1] + piece)
            elif piece:
                lines[-1].append((style, piece))
    for line in lines:
        if line and (indent := _LEADING.match(line[0][1])):
            line[:1] = [(_INDENT, indent[0]), (line[0][0], line[0][1][indent.end() :])]
    return lines[: len(excerpt.lines)]


def _styled(text: str, path: str) -> Iterator[tuple[str, str]]:
    name = path.rpartition("/")[2]
    lexer = _lexer("file." + name.rpartition(".")[2] if "." in name else name)
    opener = _opener(text, name)
    tokens = list(lexer.get_tokens_unprocessed(opener + text)) if lexer else []
    # Some lexers drop or reorder text, and the page must show exactly what upstream has.
    if "".join(token[2] for token in tokens) != opener + text:
        yield "", text
        return
    skip = len(opener)
    for _, kind, value in tokens:
        yield _style(kind), value[skip:]
        skip = max(0, skip - len(value))


def _opener(text: str, name: str) -> str:
    """What opens the docstring or comment that the range seems to start inside."""
    if name.endswith((".py", ".pyi")):
        before, found, after = text.partition('"""')
        opens = re.search(r"[:=(,]\s*[rbfu]{0,2}\Z", before[-200:]) or not before.strip()
        return '"""' if found and not opens and after.startswith("\n") else ""
    return "/*" if re.match(r"(?:[ \t]*\*(?: .*)?\n)*[ \t]*\*/", text) else ""


@cache
def _lexer(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


@cache
def _style(kind: _TokenType) -> str:
    return next((style for family, style in _CLASSES if kind[: len(family)] == family), "")
