"""A changelog's sections: which lines stand under which version."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

_PLAIN = 99
"""The level of a line that has a version and no heading's markup."""
_LONGEST_HEADING = 300

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?<![\w.])(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/]\d\d?[-/]\d{{4}}"
    rf"|(?:{_DAY}[ -])?{_MONTH}[ -](?:{_DAY},? )?\d{{4}})\b",
    re.I,
)
_DOTTED_DATE = re.compile(r"\d{4}\.\d\d\.\d\d|\d\d?\.\d\d?\.\d{4}")
_STAGE = r"(?:alpha|beta|rc|preview|pre|dev|post)"
_VERSION = re.compile(
    rf"(?<![\w.])v?(?P<number>\d+(?:\.\d+)+|(?:(?<=\bv)|(?<=version )|(?<=release ))\d+)"
    rf"(?P<stage>[ ]{_STAGE}(?:[ .]?\d+)?\b|(?:[-.+]?[a-z]|[-+]\d)(?:[\w.+-]*\w)?)?",
    re.I,
)
_LEAD = re.compile(
    r"(?:(?:noteworthy |notable |major )?changes (?:in|for|with)|what.s new in|new in"
    r"|changes (?:between|from) \S+ (?:and|to)|(?:release notes|changelog)(?: for)?)?"
    r" ?(?P<name>.*?) ?(?:\b(?:version|release|released))?",
    re.I,
)
_NOT_A_NAME = re.compile(
    r"\b(?:from|to|in|on|of|for|with|since|before|after|until|than|pre|older|earlier|prior"
    r"|support\w*|upgrad\w+|migrat\w+)\b",
    re.I,
)
_AND_OTHERS = re.compile(
    r"[^\w(]*(?:(?:and|or) (?:earlier|older|before|prior|below)|(?:to |and )?v?\d+\.\d)", re.I
)
_UNRELEASED = re.compile(
    r"\b(?:unreleased|not yet released|upcoming|in development|in progress|tb[ad])\b"
    r"|\b(?:\d{4}|yyyy|xxxx)-(?:xx|mm|\?\?)",
    re.I,
)
_NEXT = re.compile(r"(?:next(?: release| version)?|main|master|head|dev|latest changes)", re.I)
_CATEGORY = re.compile(
    r"\W*(?:added|changed|deprecat|remov|fix|security|(?:new )?features?|bug ?fix|breaking"
    r"|performance|revert|doc|chore|refactor|code refactoring|test|build|ci\b|continuous|misc"
    r"|style|dependenc|improve|enhancement|other|internal|highlight|incompatible|what.s changed"
    r"|(?:new )?contributors|(?:major|minor|patch) changes)",
    re.I,
)
_RULE = re.compile(r"([=\-~^\"'`#*+_.:])\1{2,}\s*")
_NOT_AN_ENTRY = re.compile(r"\s*$|\[[^\]]+\]: |\.\. _|<a (?:name|id)=|[-=*_]{3,}\s*$")


class Section(NamedTuple):
    version: str | None
    """As the heading spells it, less any `v`. None under a heading such as "Unreleased"."""
    start: int
    """The heading's line, counted from 1."""
    body: int
    """The first line after the heading that isn't blank."""
    end: int
    name: str = ""
    """The package or project that the heading names before the version."""
    released: bool = True
    dated: bool = False


class _Heading(NamedTuple):
    start: int
    body: int
    level: int
    text: str


def read_sections(path: str, lines: Sequence[str]) -> list[Section]:
    """In the file's order. Lines under a heading that is not understood are in no section."""
    is_markdown = path.lower().endswith((".md", ".markdown", ".mdx"))
    if not is_markdown and not path.lower().endswith(".rst"):
        is_markdown = any(re.match(r"#{1,3} .*\d\.\d", line) for line in lines)
    sections: list[Section] = []
    level: int | None = None
    for heading in _markdown_headings(lines) if is_markdown else _underlined_headings(lines):
        is_nested = level is not None and heading.level > level
        names = {"", sections[-1].name.lower() if sections else ""}
        section = _section_at(
            heading, lines, names if is_nested or heading.level == _PLAIN else None
        )
        if not section:
            # Some generators give "Bug Fixes" the level of the version that it stands under.
            if level is None or is_nested or heading.level == _PLAIN:
                continue
            if _CATEGORY.match(heading.text) and not _VERSION.search(heading.text):
                continue
        if level is not None:
            sections[-1] = sections[-1]._replace(end=heading.start - 1)
        if section:
            sections.append(section)
            level = level if is_nested and heading.level == _PLAIN else heading.level
        else:
            level = None
    return [_trimmed(section, lines) for section in sections]


def sections_of_lines(sections: Sequence[Section], start: int, end: int) -> list[Section]:
    """Those that the lines stand in. A heading that a range just runs on into doesn't count."""
    touched = [section for section in sections if section.start <= end and start <= section.end]
    return [section for section in touched if section.body <= end] or touched[:1]


def _section_at(heading: _Heading, lines: Sequence[str], names: Set[str] | None) -> Section | None:
    """With `names`, no other name may precede the version: "Python 3.12" may be only a topic."""
    # To git, a file whose lines end in a lone CR is one line.
    if len(heading.text) > _LONGEST_HEADING * 3 or "\r" in lines[heading.start - 1].strip():
        return None
    text = _plain(heading.text)[:_LONGEST_HEADING]
    below = _plain(next(filter(str.strip, lines[heading.body - 1 : heading.body + 2]), "")[:60])
    unreleased = bool(_UNRELEASED.search(text) or _UNRELEASED.fullmatch(below.strip(" .()")))
    words, dates = _DATE.subn(" ", text)
    found = list(_VERSION.finditer(words))
    if not found:
        is_next = _UNRELEASED.search(text) or _NEXT.fullmatch(text.strip("() "))
        if is_next and names is None:
            return Section(None, heading.start, heading.body, len(lines), released=False)
        return None
    version = found[-1] if re.match("changes (between|from)", words, re.I) else found[0]
    lead = _LEAD.fullmatch(re.sub(r"^[^\w@]+|\W+$", "", words[: version.start()]))
    assert lead
    name, rest = lead["name"], words[version.end() :]
    remark = re.sub(r"\(.*?\)|\b(?:released?|on|yanked)\b|[\W\d]", "", rest, flags=re.I)
    is_topic = names is not None and (name.lower() not in names or (remark and not unreleased))
    is_title = dates and (heading.level != _PLAIN or re.fullmatch(r"\*\*.*\*\*\s*", heading.text))
    if (
        _AND_OTHERS.match(_DOTTED_DATE.sub("", rest))
        or re.search(r"\.x\b", version[0], re.I)
        or _NOT_A_NAME.search(name.replace("-", "_").replace("/", "_"))
        or (is_topic and not is_title)
        or (name and remark and not dates and re.match(r" \w", rest))
    ):
        return None
    stage = re.sub(r"^ (\w+?) ?(\d*)$", r"-\1\2", version["stage"] or "")
    dated = bool(dates or (re.match("released?", below, re.I) and _DATE.search(below)))
    number = version["number"] + stage
    return Section(number, heading.start, heading.body, len(lines), name, not unreleased, dated)


def _plain(text: str) -> str:
    """A heading's words, without links' addresses and emphasis."""
    text = re.sub(r"\]\([^)]*\)|\]\[[^\]]*\]|<[^>]*>|\{[#:][^}]*\}|:\w+:(?=`)|`_+", " ", text)
    return " ".join(re.sub(r"[\[\]*`\\]|\b_+|_+\b", " ", text).split())


def _markdown_headings(lines: Sequence[str]) -> Iterator[_Heading]:
    # The import is slow, and most runs read no changelog.
    from markdown_it import MarkdownIt

    blocks = MarkdownIt("commonmark").disable(["inline", "text_join"])
    # To Markdown a lone CR ends a line, and to git it doesn't.
    tokens = blocks.parse("\n".join(lines).replace("\r", " "))
    for token, inner in pairwise([*tokens, None]):
        if not token or token.level or not token.map:
            continue
        first, after = token.map
        if token.type == "heading_open" and inner:
            # With no blank line before it, an underlined heading takes in the lines above.
            above, _, text = inner.content.rpartition("\n")
            start = after - 1 if above else first + 1
            yield _Heading(start, after + 1, int(token.tag[1]), text)
        elif token.type == "paragraph_open":
            yield _Heading(first + 1, first + 2, _PLAIN, lines[first])
        elif token.type == "html_block":
            for index in range(first, after):
                if tag := re.search(r"<h([1-6])\b|<summary\b", lines[index]):
                    yield _Heading(index + 1, index + 2, int(tag[1] or _PLAIN), lines[index])


def _underlined_headings(lines: Sequence[str]) -> Iterator[_Heading]:
    """reStructuredText and plain text: a style's level is its order of first use."""
    styles: dict[tuple[str, bool], int] = {}
    padded = ["", *lines, ""]
    underline = 0
    for number, line in enumerate(lines, 1):
        above, below = padded[number - 1], padded[number + 1]
        if not line.strip() or _RULE.fullmatch(line):
            continue
        overlined = above.rstrip() == below.rstrip() and underline != number - 1
        if _RULE.fullmatch(below) and (overlined or not line[0].isspace()):
            level = styles.setdefault((below[0], overlined), len(styles) + 1)
            underline = number + 1
            yield _Heading(number - overlined, number + 2, level, line)
        elif not above.strip() and re.match(r"\w|\*\*|\* (?:Noteworthy|Changes)", line):
            yield _Heading(number, number + 1, _PLAIN, line)


def _trimmed(section: Section, lines: Sequence[str]) -> Section:
    end = section.end
    while end >= section.body and _NOT_AN_ENTRY.match(lines[end - 1]):
        end -= 1
    filled = (number for number in range(section.body, end + 1) if lines[number - 1].strip())
    return section._replace(body=next(filled, section.body), end=end)
