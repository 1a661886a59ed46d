"""What a finding states in its prose: labelled values, sections and sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.records.body import prose_lines, urls_in

BULLET = re.compile(r"\s*(?:[-*+\u2022\u25e6\u25aa\u2023]|\d{1,3}[.)])\s+")
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_RECEIPTS = re.compile(r"(?:receipts?|evidence)", re.I)
_CONSEQUENCE = r"consequences?|(?:the )?operator(?:-facing)? (?:consequence|implication)s?"
_NAMES = rf"(?P<name>(?:release )?channel|half|date|{_CONSEQUENCE})"
# A label opens a sentence or a bracket: "Release Date:" and "the consequence:" are only prose.
_LABEL = re.compile(
    rf"(?:^|(?<=[.!?|;)] )|(?<=[.!?][\"'\u201d\u2019] )|(?P<bracket>\())"
    rf"\*{{0,2}}{_NAMES}(?:\*\*)?(?::|\.(?=\*\*))(?:\*\*)? ?",
    re.I,
)
# Text copied from a page may have lost the blank lines between its paragraphs.
_STARTS_WITH_LABEL = re.compile(r"\*{0,2}(?:Channel|Half|Date|Operator [Cc]onsequence)\*{0,2}:")
_MARKS = re.compile(
    r"`[^`]*`|[()\[\]]|[.!?][\"'\u201d\u2019*]*(?= |$)|[:;](?= )| (?:--|\u2014) "
    r"|,(?= (?:so|which|with) )"
)
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs|cf|approx|incl)$|\.$", re.I)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_ASIDE = re.compile(r"(`[^`]*`)| \([^()]*\)")
# "Not yet on the … channel" says the opposite, so only a clause of its own counts.
_ON_CHANNEL = re.compile(r", on the (?:\w+ \()?(\w+(?:-\w+)+)\)? channel[.;]", re.I)
_BOLD = re.compile(r"(?<!/)\*\*(?!/)")
_ENDS_IN_PUNCTUATION = re.compile(r"[.!?:;,]\W{0,3}$")
# A title should fit two lines of a page. Up to three are better than a cut that loses the point.
_TITLE_CHARS = 160
_LONGEST_TITLE = 240
# A shorter opening clause, such as "In this release", is no claim.
_SHORTEST_TITLE = 40
# A consequence is a paragraph or a short list, and the limit keeps a huge file quick.
_MOST_BLOCKS = 50
_LONGEST_ABBREVIATION = 8


class Block(NamedTuple):
    """A heading, a list's item or a paragraph, on one line."""

    kind: str
    line: int
    text: str


class Label(NamedTuple):
    name: str
    line: int
    value: str


def blocks(body: str, first_line: int) -> list[Block]:
    found: list[tuple[str, int, list[str]]] = []
    last_text_line = -1
    for number, line in prose_lines(body, first_line):
        words = " ".join(line.split())
        if not words:
            continue
        follows_text = number == last_text_line + 1
        heading = _heading(line, follows_text)
        if heading is not None:
            found.append(("heading", number, [heading]))
            continue
        if bullet := BULLET.match(line):
            item = " ".join(line[bullet.end() :].split())
            found.append(("item", number, [item]))
        elif follows_text and not _STARTS_WITH_LABEL.match(words):
            _, _, rows = found[-1]
            rows.append(words)
        else:
            found.append(("paragraph", number, [words]))
        last_text_line = number
    return [Block(kind, line, " ".join(rows)) for kind, line, rows in found]


def _heading(line: str, follows_text: bool) -> str | None:
    """The words of a Markdown heading, or of a bare line that names a known section."""
    if heading := _HEADING.fullmatch(line):
        return " ".join(heading[1].split()).rstrip(": ")
    bare = " ".join(line.split()).strip("*: ")
    if _RECEIPTS.fullmatch(bare) or (not follows_text and _names_consequence(bare)):
        return bare
    return None


def _names_consequence(text: str) -> bool:
    return bool(re.fullmatch(_CONSEQUENCE, text, re.I))


def labelled(body: str, first_line: int) -> list[Label]:
    """Each `Channel: …`, `Half: …`, `Date: …` and consequence, inline or as a section."""
    found: list[Label] = []
    every = blocks(body, first_line)
    for index, block in enumerate(every):
        if block.kind != "heading":
            found += _inline(block, every, index)
        elif _names_consequence(block.text) and (text := _opening(every, index + 1)):
            found.append(Label("consequence", block.line, text))
    return found


def channels_in_passing(body: str, first_line: int) -> list[Label]:
    """What "…, on the stable (tagged-release) channel." names."""
    found = []
    for block in blocks(body, first_line):
        found += [Label("channel", block.line, name) for name in _ON_CHANNEL.findall(block.text)]
    return found


def _inline(block: Block, every: list[Block], index: int) -> Iterator[Label]:
    """The labels inside a block. Each one's value runs up to the next."""
    marks = list(_LABEL.finditer(block.text))
    ends = [mark.start() for mark in marks[1:]] + [len(block.text)]
    for mark, end in zip(marks, ends, strict=False):
        value = block.text[mark.end() : end].strip(" |;")
        if mark["bracket"]:
            value = _up_to_closing_bracket(value)
        if _names_consequence(mark["name"]):
            name = "consequence"
            leads_on = not value or value.endswith(":")
            if leads_on and mark is marks[-1]:
                value = f"{value} {_opening(every, index + 1)}".strip()
        else:
            name = mark["name"].lower().removeprefix("release ")
            value = first_sentence(value)
        if value:
            yield Label(name, block.line, value)


def _up_to_closing_bracket(text: str) -> str:
    depth = 1
    for bracket in re.finditer(r"[()]", text):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return text[: bracket.start()]
    return text


def _opening(every: list[Block], start: int) -> str:
    """A section's first paragraph and whatever it introduces, or its first list."""
    taken: list[str] = []
    in_list = False
    for kind, _, text in every[start : start + _MOST_BLOCKS]:
        is_introduced = not taken or taken[-1].endswith(":")
        continues_list = in_list and kind == "item"
        if kind == "heading" or not (is_introduced or continues_list):
            break
        in_list = kind == "item"
        if not _ENDS_IN_PUNCTUATION.search(text[-4:]):
            text += "."
        taken.append(text)
    return " ".join(taken)


def receipt_urls(body: str, first_line: int) -> list[str]:
    """The addresses under a `Receipt` heading or after a `Receipt:` label."""
    urls, inside = [], False
    for kind, _, text in blocks(body, first_line):
        if kind == "heading":
            inside = bool(_RECEIPTS.fullmatch(text))
        elif inside or re.match(r"\**receipts?\**:", text, re.I):
            # An address in a link's text is only a part of its label, and may be cut short.
            text = re.sub(r"\[[^\[\]]*\]\(", "(", text)
            urls += [found[0] for found in urls_in(text)]
    return urls


def _breaks(text: str) -> Iterator[re.Match[str]]:
    """The punctuation that ends a sentence or a clause, outside brackets and code."""
    depth = 0
    for mark in _MARKS.finditer(text):
        if mark[0] in "([":
            depth += 1
        elif mark[0] in ")]":
            depth = max(depth - 1, 0)
        elif not depth and not mark[0].startswith("`") and not _ends_abbreviation(text, mark):
            yield mark


def _ends_abbreviation(text: str, mark: re.Match[str]) -> bool:
    before = text[max(mark.start() - _LONGEST_ABBREVIATION, 0) : mark.start()]
    return mark[0].startswith(".") and bool(_ABBREVIATION.search(before))


def first_sentence(text: str) -> str:
    """Without its full stop."""
    for mark in _breaks(text):
        if mark[0][0] in ".!?":
            return text[: mark.start()] + mark[0].removeprefix(".")
    return text


def without_markup(text: str) -> str:
    """Without links' addresses and bold type. Code keeps its backticks."""
    pieces = re.split(r"(`[^`]*`)", _LINK.sub(r"\1", text))
    return "".join(piece if piece.startswith("`") else _BOLD.sub("", piece) for piece in pieces)


def title_from(paragraph: str) -> str:
    """The first sentence; of a long one, as many of its clauses as fit, or all but its asides."""
    if label := _LABEL.search(paragraph):
        paragraph = paragraph[: label.start()]
    title = first_sentence(without_markup(paragraph.strip()))
    if len(title) <= _TITLE_CHARS:
        return title

    cuts = [mark for mark in _breaks(title) if _SHORTEST_TITLE <= mark.start() <= _TITLE_CHARS]
    # What stands before a colon may be only a lead-in, so that is the last place to cut.
    if clause_ends := [mark for mark in cuts if mark[0] != ":"]:
        return title[: clause_ends[-1].start()]
    if len(title) <= _LONGEST_TITLE:
        return title
    if cuts:
        return title[: cuts[-1].start()]
    title = _ASIDE.sub(r"\1", title)
    if len(title) <= 2 * _TITLE_CHARS:
        return title
    whole_words = title[:_TITLE_CHARS].rsplit(" ", 1)[0]
    return whole_words.rstrip(",;:") + "\u2026"
