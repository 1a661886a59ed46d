"""References in prose that look like receipts or searches, and that nothing checks."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.checks.prose.spans import EXTENSIONS
from kbgen.phrasing import shorten
from kbgen.records.body import prose_lines
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.permalinks import place_label
from kbgen.records.record import Record

_FIELDS = ("consequence", "date_note", "channel_note", "half_note")
# Apart, each starts with fixed text, which `re` finds many times faster than it tries a choice.
_TELLTALES = [re.compile(p) for p in (r"#L\d", r"\.\w{1,6}:\d", r"ines?\s\d", r"git\sgrep")]

_PATH = r"(?<![\w./@-])[\w./@-]++"
_N = r"\d{1,7}"
_RANGE = rf"(?P<start>{_N})(?:(?:[-\u2013]L?| to )(?P<end>{_N}))?(?![\w%]|[.,-]\d)"
_ANCHOR = re.compile(rf"(?P<path>{_PATH})?#L{_RANGE}")
_PATH_AND_LINE = re.compile(rf"(?P<path>{_PATH}):{_RANGE}")
_IN_WORDS = re.compile(rf"(?:(?P<path>{_PATH})`?,?\s)?(?<![\w-])[Ll]ines?\s{_RANGE}")
_AND = re.compile(r"`?,?(?:\sand)?\s`?")
# `host.example:8080` has the same shape as `app.py:80`, so only the extension tells them apart.
_IS_A_FILE = re.compile(rf"\w\.(?:{EXTENSIONS})$")
_OTHER_LINE = re.compile(r"(?:command|release|product|status|stable|beta|one|a|per|\d\S*)$", re.I)
_GREP = re.compile(
    r"""git\sgrep((?: -[\w=-]+)*+) (?:"([^"\n]{1,200})"|'([^'\n]{1,200})'|([^\s`)]{1,200}))"""
)
_LINK_TEXT = r"\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]"
_LINKS = re.compile(
    rf"{_LINK_TEXT}(?:\(\s*<?(?=https?://)|\[[^\[\]]*+\])|(?i:https?)://[^\s<>`|]++"
)
_DEFINITION = re.compile(r"^ {0,3}(\[[^\[\]]+\]):\s*<?https?://", re.M)


class _Reference(NamedTuple):
    start: int
    words: str
    what: str
    hint: str


def prose_references(record: Record) -> Iterator[Diagnostic]:
    if record.meta.status == "withdrawn":
        return
    seen = set()
    texts = [(record.body, None), *((getattr(record.meta, name), name) for name in _FIELDS)]
    for text, field in texts:
        if not text or not any(telltale.search(text) for telltale in _TELLTALES):
            continue
        text = _outside_links(text)
        line, counted = record.body_line, 0
        for start, words, what, hint in sorted([*_lines(record, text), *_searches(record, text)]):
            line += text.count("\n", counted, start)
            counted = start
            if words not in seen:
                seen.add(words)
                message = f'"{shorten(words)}" looks like {what}, and nothing checks it'
                at = record.lines.of(field) if field else line
                yield record.problem("prose-reference", at, message, hint)


def _outside_links(text: str) -> str:
    """The same lines, less fenced code and real links, their text included."""
    rows = [""] * (text.count("\n") + 1)
    for number, row in prose_lines(text, 0):
        rows[number] = row
    text = "\n".join(rows)

    def blank(found: re.Match[str]) -> str:
        return "\0" + "\n" * found[0].count("\n")

    defined = {label.lower() for label in _DEFINITION.findall(text)}
    text = _LINKS.sub(blank, text)
    if defined:
        text = re.sub(_LINK_TEXT, lambda m: blank(m) if m[0].lower() in defined else m[0], text)
    return text


def _lines(record: Record, text: str) -> Iterator[_Reference]:
    for found, path, words in _line_references(text):
        start = int(found["start"])
        end = int(found["end"] or start)
        if not _is_cited(record, path, start, end):
            place = shlex.quote(place_label(path or "PATH", start, end))
            hint = f"`kbgen cite {place} --at REF --into {shlex.quote(record.id)}` makes it one"
            yield _Reference(found.start(), words, "a receipt", hint)


def _line_references(text: str) -> Iterator[tuple[re.Match[str], str, str]]:
    """Each with its file, if it names one, and its words."""
    path = ""
    previous_end = 0
    for found in _ANCHOR.finditer(text):
        # In `app.py#L10, #L20`, the second is of the same file.
        if found["path"] or not _AND.fullmatch(text, previous_end, found.start()):
            path = found["path"] or ""
        previous_end = found.end()
        yield found, path, _words(found)
    for found in _PATH_AND_LINE.finditer(text):
        if _IS_A_FILE.search(found["path"]):
            yield found, found["path"], _words(found)
    for found in _IN_WORDS.finditer(text):
        word_before = found["path"] or ""
        if _IS_A_FILE.search(word_before):
            yield found, word_before, _words(found)
        elif not _OTHER_LINE.match(word_before):
            yield found, "", _words(found).removeprefix(word_before).lstrip(", ")


def _words(found: re.Match[str]) -> str:
    return " ".join(found[0].replace("`", "").split())


def _is_cited(record: Record, path: str, start: int, end: int) -> bool:
    """Whether a receipt has those lines. Prose often shortens a path, or puts a name before it."""
    name = path.rpartition("/")[2]
    return any(
        link.start <= start
        and end <= link.end
        and (not path or link.path.rpartition("/")[2] == name)
        for link in (citation.link for citation in record.citations)
        if link.start and link.end
    )


def _searches(record: Record, text: str) -> Iterator[_Reference]:
    listed = {search.pattern.lower() for search in record.meta.searches}
    for found in _GREP.finditer(text):
        flags, double_quoted, single_quoted, bare = found.groups()
        is_in_code = text.endswith("`", 0, found.start())
        # Unmarked, as in "git grep finds nothing", it names the tool and no search.
        if bare and not flags and not is_in_code:
            continue
        pattern = double_quoted or single_quoted or bare.rstrip(".,;")
        if pattern.replace("\\|", "|").lower() not in listed:
            words = " ".join(found[0].split())
            yield _Reference(found.start(), words, "a search", _search_hint(pattern, flags))


def _search_hint(pattern: str, flags: str) -> str:
    extended = pattern.replace("\\|", "|")
    fields = "pattern: '" + extended.replace("'", "''") + "'"
    if re.search(r" -\w*i|--ignore-case", flags):
        fields += ", ignore_case: true"
    hint = f"add `- {{{fields}, at: PIN, expect: none|some}}` to `searches`"
    has_bare_bar = re.search(r"(?<!\\)\|", pattern)
    if has_bare_bar and not re.search(r" -\w*[EPF]|-regexp", flags):
        hint += "; as written, without -E, the bar is a literal and not a choice"
    return hint
