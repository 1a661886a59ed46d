"""Typing a document by its model, keeping every field that is right."""

import re
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from kbgen import limits
from kbgen.phrasing import did_you_mean, shorten
from kbgen.records.scalars import field_name
from kbgen.records.yaml_reader import Document, Lines, Location

M = TypeVar("M", bound=BaseModel)

# Wider than a URL allows, since a password with a slash in it may be what is wrong.
_CREDENTIALS = re.compile(r"://\S*@")
_SHOWN_CHARS = 60
_SCANNED_CHARS = 999
"""Only this much of a value is searched for credentials, which is far more than is shown."""
_WANTED = {
    "string_type": "text",
    "dict_type": "a mapping of `name: value` lines",
    "model_type": "a mapping of `name: value` lines",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "date_type": "a date",
}


class FieldProblem(NamedTuple):
    location: Location
    line: int
    message: str
    hint: str


def typed(model: type[M], document: Document) -> tuple[M, list[FieldProblem]]:
    """The document as `model`, less whatever is wrong in it, and what that was.

    A list item with a wrong field goes whole: a receipt whose `quote` is misspelt must not be
    verified without it. `document.lines` is kept in step with what remains.
    """
    problems: list[FieldProblem] | None = None
    while True:
        try:
            return model.model_validate(document.data), problems or []
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        if problems is None:
            most = limits.WRONG_FIELDS
            problems = [_explain(model, error, document.lines) for error in errors[: most + 1]]
            if len(errors) > most:
                message = f"{len(errors) - most:,} more fields are wrong"
                problems[-1] = problems[-1]._replace(message=message, hint="fix the others first")
        _discard(document, [_culprit(document.data, error["loc"]) for error in errors])


def _culprit(data: Any, location: Location) -> Location:
    """The place to remove, as the file spells it: a list's item, else the innermost field."""
    found: Location = ()
    for step in location:
        if isinstance(data, list) and isinstance(step, int):
            return (*found, step)
        if not isinstance(data, dict) or isinstance(step, int):
            break
        key = _key_as_written(data, step)
        if key is None:
            break
        found, data = (*found, key), data[key]
    return found


def _key_as_written(data: dict[str, Any], name: str) -> str | None:
    if name in data:
        return name
    for key in data:
        if field_name(key) == name:
            return key
    return None


def _discard(document: Document, places: list[Location]) -> None:
    gone: dict[Location, set[str | int]] = {}
    for place in places:
        if not place:
            document.data.clear()
            return
        gone.setdefault(place[:-1], set()).add(place[-1])
    for parent in sorted(gone, key=len, reverse=True):
        holder: Any = document.data
        for step in parent:
            holder = holder[step]
        if isinstance(holder, dict):
            for key in gone[parent]:
                del holder[key]
        else:
            kept = [index for index in range(len(holder)) if index not in gone[parent]]
            holder[:] = [holder[index] for index in kept]
            _renumber(document.lines, parent, {old: new for new, old in enumerate(kept)})


def _renumber(lines: Lines, parent: Location, new_index: dict[int, int]) -> None:
    depth = len(parent)
    spellings = {parent, tuple(field_name(str(step)) for step in parent)}
    inside = [at for at in lines.known if len(at) > depth and at[:depth] in spellings]
    moved = {at: lines.known.pop(at) for at in inside}
    for at, line in moved.items():
        index = at[depth]
        if isinstance(index, int) and index in new_index:
            lines.known[(*at[:depth], new_index[index], *at[depth + 1 :])] = line


def _explain(model: type[BaseModel], error: ErrorDetails, lines: Lines) -> FieldProblem:
    location = tuple(step for step in error["loc"] if step != "[key]")
    names = ["the file", *(step for step in location if isinstance(step, str))]
    name = shorten(names[-1], _SHOWN_CHARS)
    kind = error["type"]
    if kind == "extra_forbidden":
        message, hint = _unknown_field(name, _fields_at(model, location[:-1]))
    elif kind == "missing":
        message, hint = f"`{name}` is missing from `{names[-2]}`", f"add `{name}:`"
    elif kind == "literal_error":
        message, hint = _wrong_choice(name, error)
    elif kind in _WANTED:
        message, hint = _wrong_type(name, error, _fields_at(model, location))
    else:
        message, hint = _refused_value(name, error)
    return FieldProblem(location, _line(lines, location), message, hint)


def _unknown_field(name: str, known: list[str]) -> tuple[str, str]:
    if field_name(name) in known:
        return f"`{name}` is given twice, in two spellings", "keep one of them"
    hint = did_you_mean(name, known) or f"the fields here are {', '.join(known)}"
    return f"`{name}` is not a known field", hint


def _wrong_choice(name: str, error: ErrorDetails) -> tuple[str, str]:
    value = error["input"]
    choices = re.findall(r"'([^']+)'", str(error.get("ctx", {}).get("expected")))
    message = f"`{name}` can't be {_quoted(value) or 'a list or a mapping'}"
    if suggestion := did_you_mean(str(value), choices):
        return message, f"{suggestion} The choices are {', '.join(choices)}"
    return message, f"the choices are {', '.join(choices)}"


def _wrong_type(name: str, error: ErrorDetails, inner_fields: list[str]) -> tuple[str, str]:
    kind, value = error["type"], error["input"]
    found = _quoted(value) or "a mapping"
    if isinstance(value, list):
        found = "a list"
    message = f"`{name}` must be {_WANTED[kind]}, not {found}"
    if kind == "model_type":
        return message, f"the fields here are {', '.join(inner_fields)}"
    if kind == "string_type":
        return message, "put text that holds `: `, or starts with [ or {, in single quotes"
    return message, f"give {_WANTED[kind]}"


def _refused_value(name: str, error: ErrorDetails) -> tuple[str, str]:
    """The models' own validators say `REASON; HINT`, in which "it" stands for the value."""
    reason, _, hint = error["msg"].removeprefix("Value error, ").partition("; ")
    quoted = _quoted(error["input"])
    if quoted and error["input"] and reason.startswith("it "):
        reason = quoted + reason.removeprefix("it")
    return f"`{name}`: {reason}", hint or "correct it or remove it"


def _quoted(value: object) -> str | None:
    """Text as a message shows it: short, and without credentials. None for anything else."""
    if not isinstance(value, str):
        return None
    safe = _CREDENTIALS.sub("://", value[:_SCANNED_CHARS])
    return f'"{shorten(safe, _SHOWN_CHARS)}"'


def _line(lines: Lines, location: Location) -> int:
    # A single value that stands for a list of one has no index in the file.
    bare = tuple(step for step in location if step != 0)
    if bare in lines.known:
        return lines.of(*bare)
    return lines.of(*location)


def _fields_at(model: type[BaseModel], location: Location) -> list[str]:
    for step in location:
        if isinstance(step, str) and step in model.model_fields:
            model = next(_models_in(model.model_fields[step].annotation), model)
    return list(model.model_fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _models_in(argument)
