"""A changelog's sections: which lines stand under which version."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

_PLAIN = 99
"""The level of a line that has a version and no heading's markup."""
_LONGEST_HEADING = 300
_LONGEST_MARKUP = 900
"""A heading with its links' addresses."""
_LINES_BELOW = 3
"""How far under a heading a line such as "Released 2026-01-05" may stand."""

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
# As in "- Fixed a leak.## 1.1.0 - 2026-01-05", where a line break was lost.
_JOINED_HEADING = re.compile(
    r"(?:(?<=[^\s#])|(?<=[^\s#] ))(?P<marks>#{1,6}) +(?P<text>[^`#]{0,200}\d\.\d[^`#]{0,200})$"
)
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

    @property
    def title(self) -> str:
        return self.version or "the unreleased changes"


class _Heading(NamedTuple):
    start: int
    body: int
    level: int
    text: str


def read_sections(path: str, lines: Sequence[str]) -> list[Section]:
    """In the file's order. Lines under a heading that is not understood are in no section."""
    read_headings = _markdown_headings if _is_markdown(path, lines) else _underlined_headings
    sections: list[Section] = []
    open_level: int | None = None
    for heading in read_headings(lines):
        is_nested = open_level is not None and heading.level > open_level
        allowed_names = None
        if is_nested or heading.level == _PLAIN:
            allowed_names = {"", *(section.name.lower() for section in sections[-1:])}
        section = _section_at(heading, lines, allowed_names)
        if not section and (open_level is None or is_nested or not _ends_a_section(heading)):
            continue

        if open_level is not None:
            sections[-1] = sections[-1]._replace(end=heading.start - 1)
        if not section:
            open_level = None
            continue
        sections.append(section)
        if not (is_nested and heading.level == _PLAIN):
            open_level = heading.level
    return [_trimmed(section, lines) for section in sections]


def sections_of_lines(sections: Sequence[Section], start: int, end: int) -> list[Section]:
    """Those that the lines stand in. A heading that a range just runs on into doesn't count."""
    touched = [section for section in sections if section.start <= end and start <= section.end]
    return [section for section in touched if section.body <= end] or touched[:1]


def _is_markdown(path: str, lines: Sequence[str]) -> bool:
    if path.lower().endswith((".md", ".markdown", ".mdx")):
        return True
    if path.lower().endswith(".rst"):
        return False
    return any(re.match(r"#{1,3} .*\d\.\d", line) for line in lines)


def _ends_a_section(heading: _Heading) -> bool:
    """Some generators give "Bug Fixes" the level of the version that it stands under."""
    is_category = _CATEGORY.match(heading.text) and not _VERSION.search(heading.text)
    return heading.level != _PLAIN and not is_category


def _section_at(
    heading: _Heading, lines: Sequence[str], allowed_names: Set[str] | None
) -> Section | None:
    """With `allowed_names`, no other may precede the version: "Python 3.12" may be a topic."""
    # To git, a file whose lines end in a lone CR is one line.
    own_line = "".join(lines[heading.start - 1 : heading.start])
    if len(heading.text) > _LONGEST_MARKUP or "\r" in own_line.strip():
        return None
    text = _plain(heading.text)[:_LONGEST_HEADING]
    below = _line_below(heading, lines)
    words, dates = _DATE.subn(" ", text)
    versions = list(_VERSION.finditer(words))
    if not versions:
        is_next = _UNRELEASED.search(text) or _NEXT.fullmatch(text.strip("() "))
        if is_next and allowed_names is None:
            return Section(None, heading.start, heading.body, len(lines), released=False)
        return None

    is_span = re.match("changes (between|from)", words, re.I)
    version = versions[-1] if is_span else versions[0]
    lead = _LEAD.fullmatch(re.sub(r"^[^\w@]+|\W+$", "", words[: version.start()]))
    assert lead
    name = lead["name"]
    rest = words[version.end() :]
    if _is_about_several(version[0], name, rest):
        return None

    is_unreleased = bool(_UNRELEASED.search(text) or _UNRELEASED.fullmatch(below.strip(" .()")))
    has_remark = bool(re.sub(r"\(.*?\)|\b(?:released?|on|yanked)\b|[\W\d]", "", rest, flags=re.I))
    is_bold = re.fullmatch(r"\*\*.*\*\*\s*", heading.text)
    is_dated_title = dates and (heading.level != _PLAIN or is_bold)
    if allowed_names is not None and not is_dated_title:
        is_topic = name.lower() not in allowed_names or (has_remark and not is_unreleased)
        if is_topic:
            return None
    is_a_sentence = name and has_remark and not dates and re.match(r" \w", rest)
    if is_a_sentence:
        return None

    stage = re.sub(r"^ (\w+?) ?(\d*)$", r"-\1\2", version["stage"] or "")
    is_dated_below = re.match("released?", below, re.I) and _DATE.search(below)
    return Section(
        version=version["number"] + stage,
        start=heading.start,
        body=heading.body,
        end=len(lines),
        name=name,
        released=not is_unreleased,
        dated=bool(dates or is_dated_below),
    )


def _line_below(heading: _Heading, lines: Sequence[str]) -> str:
    below = lines[heading.body - 1 : heading.body - 1 + _LINES_BELOW]
    return _plain(next(filter(str.strip, below), "")[:_LONGEST_HEADING])


def _is_about_several(version: str, name: str, rest: str) -> bool:
    """As in "1.0 and earlier", "2.x" and "Upgrading from 1.0"."""
    return bool(
        _AND_OTHERS.match(_DOTTED_DATE.sub("", rest))
        or re.search(r"\.x\b", version, re.I)
        or _NOT_A_NAME.search(name.replace("-", "_").replace("/", "_"))
    )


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
        if not token or not token.map:
            continue
        first, after = token.map
        if token.type == "inline":
            yield from _joined_headings(lines, first, after)
        if token.level:
            continue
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


def _joined_headings(lines: Sequence[str], first: int, after: int) -> Iterator[_Heading]:
    """The line keeps the entry that it starts with, so the new section starts on the next."""
    for index in range(first, after):
        line = lines[index].rstrip()
        found = _JOINED_HEADING.search(line[-_LONGEST_MARKUP:]) if "# " in line else None
        # After a space, a single `#` is more often a comment or a number's sign.
        if not found or (found["marks"] == "#" and not _DATE.search(found["text"])):
            continue
        heading = _Heading(index + 2, index + 2, len(found["marks"]), found["text"])
        if _section_at(heading, lines, None):
            yield heading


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
