"""References in prose that look like receipts or searches, and that nothing checks."""

import re
import shlex
from collections.abc import Iterator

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
_REFERENCES = [
    re.compile(rf"(?P<path>{_PATH})?#L{_RANGE}"),
    re.compile(rf"(?P<path>{_PATH}):{_RANGE}"),
    re.compile(rf"(?:(?P<path>{_PATH})`?,?\s)?(?<![\w-])[Ll]ines?\s{_RANGE}"),
]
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


def _lines(record: Record, text: str) -> Iterator[tuple[int, str, str, str]]:
    for form in _REFERENCES:
        path, after = "", 0
        for found in form.finditer(text):
            # In `app.py#L10, #L20`, the second is of the same file.
            goes_on = form is _REFERENCES[0] and _AND.fullmatch(text, after, found.start())
            path, after = found["path"] or (path if goes_on else ""), found.end()
            words = " ".join(found[0].replace("`", "").split())
            if form is not _REFERENCES[0] and not _IS_A_FILE.search(path):
                if form is _REFERENCES[1] or _OTHER_LINE.match(path):
                    continue
                path, words = "", words.removeprefix(path).lstrip(", ")
            start, end = int(found["start"]), int(found["end"] or found["start"])
            if not _is_cited(record, path, start, end):
                place = place_label(path or "PATH", start, end)
                command = (
                    f"kbgen cite {shlex.quote(place)} --at REF --into {shlex.quote(record.id)}"
                )
                yield found.start(), words, "a receipt", f"`{command}` makes it one"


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


def _searches(record: Record, text: str) -> Iterator[tuple[int, str, str, str]]:
    for found in _GREP.finditer(text):
        flags, pattern = found[1], found[2] or found[3] or found[4].rstrip(".,;")
        in_code = text[found.start() - 1 : found.start()] == "`"
        # Unmarked, as in "git grep finds nothing", it names the tool and no search.
        if not (flags or in_code or found[4] is None):
            continue
        extended = pattern.replace("\\|", "|")
        if any(search.pattern.lower() == extended.lower() for search in record.meta.searches):
            continue
        quoted = "'" + extended.replace("'", "''") + "'"
        case = ", ignore_case: true" if re.search(r" -\w*i|--ignore-case", flags) else ""
        hint = f"add `- {{pattern: {quoted}{case}, at: PIN, expect: none|some}}` to `searches`"
        if re.search(r"(?<!\\)\|", pattern) and not re.search(r" -\w*[EPF]|-regexp", flags):
            hint += "; as written, without -E, the bar is a literal and not a choice"
        yield found.start(), " ".join(found[0].split()), "a search", hint
