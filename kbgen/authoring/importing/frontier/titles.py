"""A finding's id and title, which its fields, its first lines or its file's name may give."""

import re

from kbgen.authoring.ids import record_id
from kbgen.authoring.importing.frontier import labels
from kbgen.authoring.importing.frontier.dates import LEADING_DATE
from kbgen.authoring.importing.frontier.original import Original
from kbgen.records.body import prose_lines

_SLUG = re.compile(r"[\w.@+]+(?:-[\w.@+]*){2,}")
# An index stub's first sentence says only that it is one.
_NO_TITLE = re.compile(r"index stub\b|http", re.I)
_ROUND_BULLET = re.compile(r"^([ \t]*)[\u2022\u25e6\u25aa\u2023][ \t]*")
_DUNDER = re.compile(r"(?<![\w/\\])__(?=\w)")
_WORD = re.compile(r"cve-\d{4}-\d+|[^_-]+(?:(?<=\d)-(?:alpha|beta|rc)\.\d+)?", re.I)
_CAPITALS = re.compile(r"cve(?:-[\d-]+)?|ai|api|cli|csrf|http|jwt|llm|mcp|sdk|ui|url")
# In plain text, a longer line is a paragraph.
_LONGEST_TITLE_LINE = 120


def take_id_and_title(original: Original) -> None:
    """The body is what is left after the lines that only gave the id or the title."""
    item, converted = original.item, original.converted
    name = original.take("finding_id", "id")
    title = original.take("title")
    rows = item.body.split("\n")
    filled = [index for index, row in enumerate(rows) if row.strip()]
    for index in filled[:2]:
        row = " ".join(rows[index].split())
        text = row.removeprefix("# ")
        is_heading = row.startswith("# ") or (item.form == "text" and _is_title(rows, index))
        if _is_id(text, name, item.path.stem):
            name = name or text
        elif title is None and is_heading:
            title = text
        elif text != title:
            break
        rows[index] = ""

    converted.stated_id = name or item.path.stem
    converted.id = record_id(converted.stated_id)
    body = re.sub(r"\A(?:[ \t]*\n)+", "", "\n".join(rows)).rstrip()
    converted.body = body + "\n"
    if item.path.suffix.lower() == ".txt":
        converted.body = _as_markdown(converted.body)

    title = title or _title_in(body)
    converted.untitled = not title
    original.fields["title"] = title or title_of_id(converted.id)


def _is_id(text: str, stated_id: str | None, file_stem: str) -> bool:
    folded = text.casefold()
    if stated_id:
        return folded in (stated_id.casefold(), file_stem.casefold())
    # "Retries" at the top of retries.md is a title.
    repeats_file_name = "-" in text and folded == file_stem.casefold()
    return repeats_file_name or bool(_SLUG.fullmatch(text))


def _title_in(body: str) -> str:
    for block in labels.blocks(body, 1):
        if block.kind == "paragraph":
            return "" if _NO_TITLE.match(block.text) else labels.title_from(block.text)
    return ""


def _is_title(rows: list[str], index: int) -> bool:
    """Whether a line of plain text is short, stands alone above the rest, and is no sentence."""
    if len(rows) <= index + 2:
        return False
    row, following = rows[index].strip(), rows[index + 1]
    if following.strip() and not LEADING_DATE.match(following):
        return False
    if len(row) > _LONGEST_TITLE_LINE or row[-1] in ".:," or row[0] in "#`~" or "://" in row:
        return False
    if labels.labelled(row, 1) or labels.BULLET.match(row):
        return False
    # A line such as "Receipts" is a section's heading.
    return [block.kind for block in labels.blocks(row, 1)] == ["paragraph"]


def _as_markdown(text: str) -> str:
    """Plain text that keeps its lists, and its `__init__.py`, when read as Markdown."""
    rows = text.split("\n")
    for index, row in prose_lines(text, 0):
        row = _ROUND_BULLET.sub(r"\1- ", row)
        if "`" not in row and "://" not in row:
            row = _DUNDER.sub(r"\\_\\_", row)
        rows[index] = row
    return "\n".join(rows)


def title_of_id(name: str, source: str | None = None, label: str | None = None) -> str:
    """For want of a title, the id's words: less its date, and with its source's proper name."""
    slug = name
    if date := LEADING_DATE.match(name):
        slug = name[date.end() :]
    if source and label:
        first_word = source.partition("-")[0]
        for prefix in (f"{source}-", f"{first_word}-"):
            if slug.lower().startswith(prefix.lower()):
                return f"{label}: {_words(slug[len(prefix) :])}"
    words = _words(slug)
    if not words:
        return name
    return words[0].upper() + words[1:]


def _words(slug: str) -> str:
    words = []
    for word in _WORD.findall(slug):
        words.append(word.upper() if _CAPITALS.fullmatch(word) else word)
    return " ".join(words)
