"""YAML as text, lists and mappings, with the line of every value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from kbgen import limits
from kbgen.records.scalars import field_name

Location = tuple[str | int, ...]

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# YAML also ends a line at these; editors and forges don't.
ODD_BREAK = re.compile("[\r\x85\u2028\u2029]")
_ANY_BREAK = re.compile(f"\n|{ODD_BREAK.pattern}")
_COMMENT = re.compile("#(?<=[ \t]#)")
_NULLS = frozenset(("null", "Null", "NULL", "~"))
_AS_WRITTEN = ("quote", "pattern", "expect", "extra")
"""In and under these fields, `null` is a word like any other."""
_COMMENT_CHARS = 80
"""How much of a comment that cut a value short is shown."""
_DEEPEST_FIELD = 6
"""The models nest no deeper, so no message needs the line of anything below this."""
_QUOTE_HINT = "put text that holds `: ` or ` #`, or starts with a symbol, in single quotes"


class UnreadableError(Exception):
    """A file whose structure can't be read."""

    def __init__(self, line: int, message: str, hint: str) -> None:
        super().__init__(message)
        self.line, self.message, self.hint = line, message, hint


@dataclass(slots=True)
class Lines:
    """Where each value stands in its file."""

    first: int = 1
    known: dict[Location, int] = field(default_factory=dict)

    def of(self, *location: str | int) -> int:
        """The line of the value, or of the nearest one around it that the file has."""
        while location:
            if location in self.known:
                return self.known[location]
            location = location[:-1]
        return self.first

    def item(self, name: str, index: int) -> Location:
        """Where a list's item stands. A single value that stands for a list has no index."""
        if (name, index) in self.known:
            return (name, index)
        return (name,)


@dataclass(slots=True)
class Document:
    data: dict[str, Any]
    lines: Lines
    cut_short: list[tuple[int, str]]
    """Lines where a comment took what looks like part of the value, as in `Fixed in #12`."""


def parse_yaml(text: str, first_line: int = 1) -> Document:
    """Read a mapping. `first_line` is where `text` starts in its file. Lines end in LF."""
    try:
        reader = _Reader(text, first_line)
        data = reader.read()
    except yaml.MarkedYAMLError as error:
        raise reader.explain(error) from None
    except yaml.reader.ReaderError as error:
        line = first_line + text[: max(text.find(chr(error.character)), 0)].count("\n")
        message = f"YAML doesn't allow the control character U+{error.character:04X}"
        raise UnreadableError(line, message, "remove it") from None
    if data == "":
        data = {}
    if not isinstance(data, dict):
        raise UnreadableError(
            first_line, "this is not a list of fields", "write a `name: value` on each line"
        )
    return Document(data, reader.lines, reader.cut_short)


class _Reader:
    def __init__(self, text: str, first_line: int) -> None:
        self.text = text
        self.first_line = first_line
        self.lines = Lines(max(first_line - 1, 1))
        self.cut_short: list[tuple[int, str]] = []
        self.events: Iterator[Any] = iter(LOADER(text).get_event, None)
        self.rows = _ANY_BREAK.split(text) if _COMMENT.search(text) else None
        self.editor_rows: list[int] | None = None
        """For each line as YAML counts them, the line as an editor does, where they differ."""
        if "\r" in text or (not text.isascii() and ODD_BREAK.search(text)):
            self.editor_rows = [0]
            for end in _ANY_BREAK.findall(text):
                self.editor_rows.append(self.editor_rows[-1] + (end == "\n"))

    def line(self, mark: Any) -> int:
        row: int = mark.line
        if self.editor_rows:
            row = self.editor_rows[min(row, len(self.editor_rows) - 1)]
        return self.first_line + row

    def read(self) -> Any:
        data: Any = ""
        seen = False
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                start = next(self.events)
                value = self.value(start, ())
                if seen and value:
                    line = self.line(event.start_mark)
                    raise UnreadableError(line, "a second YAML document starts", "remove the `---`")
                if not seen:
                    data, seen = value, True
        return data

    def value(self, event: Any, at: Location) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent or event.anchor or event.tag:
            # Read as YAML means it, `quote: !ready x` would lose its first word unnoticed.
            message = "YAML aliases (*), anchors (&) and tags (!) are not read"
            raise UnreadableError(self.line(event.start_mark), message, _QUOTE_HINT)
        if kind is yaml.ScalarEvent:
            if self.rows and not event.style and event.end_mark.line < len(self.rows):
                rest = self.rows[event.end_mark.line][event.end_mark.column :][:_COMMENT_CHARS]
                if _is_cut_short(at, event.value, rest):
                    self.cut_short.append((self.line(event.end_mark), rest.strip()))
            return event.value
        if len(at) >= limits.NESTING:
            raise _too_deep(self.line(event.start_mark))
        if kind is yaml.MappingStartEvent:
            return self.mapping(at)
        return self.sequence(at)

    def sequence(self, at: Location) -> list[Any]:
        items: list[Any] = []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            here = (*at, len(items))
            self.lines.known[here] = self.line(event.start_mark)
            items.append(self.value(event, here))
        return items

    def mapping(self, at: Location) -> dict[str, Any]:
        items: dict[str, Any] = {}
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            line = self.line(event.start_mark)
            if type(event) is not yaml.ScalarEvent:
                raise UnreadableError(line, "a field's name must be plain text", _QUOTE_HINT)
            key = event.value
            if key in items:
                message = f"`{key}` is given twice, first at line {self.lines.of(*at, key)}"
                raise UnreadableError(line, message, "keep one of them")
            here = (*at, key)
            self.lines.known[here] = line
            event = next(self.events)
            is_scalar = type(event) is yaml.ScalarEvent
            if is_scalar and not (self.rows or event.anchor or event.tag):
                # Most values are plain text, and need none of the checks in `value`.
                items[key] = event.value
            else:
                items[key] = self.value(event, here)
            if is_scalar and event.value in _NULLS and not event.style and not _is_literal(here):
                items[key] = ""
        for key in items:
            if key.isidentifier() and key.islower():
                continue
            name = field_name(key)
            if name not in items:
                self.alias((*at, key), (*at, name), items[key])
        return items

    def alias(self, written: Location, meant: Location, value: Any) -> None:
        """Let `Receipts` be looked up as `receipts`, with all that is under it."""
        if written not in self.lines.known:
            return
        self.lines.known.setdefault(meant, self.lines.known[written])
        if isinstance(value, list):
            for index, item in enumerate(value):
                self.alias((*written, index), (*meant, index), item)
        elif isinstance(value, dict) and len(written) < _DEEPEST_FIELD:
            for key, item in value.items():
                for name in {key, field_name(key)}:
                    self.alias((*written, name), (*meant, name), item)

    def explain(self, error: yaml.MarkedYAMLError) -> UnreadableError:
        problem = error.problem or "invalid YAML"
        # An unclosed quote or a stray word is noticed only later, but it is where it began.
        began = "scanning" in (error.context or "") and "tab" not in problem
        mark = (began and error.context_mark) or error.problem_mark
        line = self.line(mark) if mark else self.first_line
        rows = self.text.split("\n")
        line = min(line, self.first_line + len(rows) - 1)
        row = rows[line - self.first_line]
        hint = _QUOTE_HINT
        if "nesting" in problem:
            return _too_deep(line)
        if "\t" in row[: len(row) - len(row.lstrip())]:
            hint = "indent with spaces, not tabs"
        elif "\xa0" in row + rows[max(line - self.first_line - 1, 0)]:
            hint = "a no-break space is on this line or the one above; type a plain space there"
        elif row.startswith("```"):
            hint = "remove the Markdown fence around the YAML"
        elif "escape" in problem:
            hint = "in double quotes a backslash starts an escape; use single quotes"
        elif "expected key" in problem or "'-' indicator" in problem:
            hint = f"check this line's indentation; {_QUOTE_HINT}"
        return UnreadableError(line, " ".join(filter(None, [problem, error.context])), hint)


def _is_literal(at: Location) -> bool:
    return any(field_name(str(step)) in _AS_WRITTEN for step in at)


def _is_cut_short(at: Location, value: str, rest: str) -> bool:
    """Whether the comment after a plain value was likely meant as a part of it."""
    name = ""
    if at and isinstance(at[-1], str) and at[0] != "extra":
        name = field_name(at[-1])
    if value and name in ("quote", "pattern"):
        # Code has comments too, and the half that is cut off would never be checked.
        return bool(re.match(r"[ \t]+#", rest))
    is_prose = value and (name in ("title", "consequence", "only_if") or name.endswith("note"))
    if is_prose:
        return bool(re.match(r" +#[^\s#]", rest))
    return bool(re.match(r" +#L?\d", rest))


def _too_deep(line: int) -> UnreadableError:
    message = f"values are nested more than {limits.NESTING} deep"
    return UnreadableError(line, message, "flatten them")
