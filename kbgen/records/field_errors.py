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
        key = step if step in data else next((k for k in data if field_name(k) == step), None)
        if key is None:
            break
        found, data = (*found, key), data[key]
    return found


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
        if isinstance(index := at[depth], int) and index in new_index:
            lines.known[(*at[:depth], new_index[index], *at[depth + 1 :])] = line


def _explain(model: type[BaseModel], error: ErrorDetails, lines: Lines) -> FieldProblem:
    location = tuple(step for step in error["loc"] if step != "[key]")
    names = [step for step in location if isinstance(step, str)]
    name = shorten(names[-1] if names else "the file", 60)
    value = error["input"]
    shown = None
    if isinstance(value, str):
        shown = '"' + shorten(_CREDENTIALS.sub("://", value[:999]), 60) + '"'
    kind = error["type"]
    if kind == "extra_forbidden":
        known = _fields_at(model, location[:-1])
        if field_name(name) in known:
            message, hint = f"`{name}` is given twice, in two spellings", "keep one of them"
        else:
            message = f"`{name}` is not a known field"
            hint = did_you_mean(name, known) or f"the fields here are {', '.join(known)}"
    elif kind == "missing":
        message, hint = f"`{name}` is missing from `{names[-2]}`", f"add `{name}:`"
    elif kind == "literal_error":
        choices = re.findall(r"'([^']+)'", str(error.get("ctx", {}).get("expected")))
        message = f"`{name}` can't be {shown or 'a list or a mapping'}"
        near = did_you_mean(str(value), choices)
        hint = f"{near + ' ' if near else ''}The choices are {', '.join(choices)}"
        hint = hint[0].lower() + hint[1:]
    elif kind in _WANTED:
        found = shown or ("a list" if isinstance(value, list) else "a mapping")
        message, hint = f"`{name}` must be {_WANTED[kind]}, not {found}", f"give {_WANTED[kind]}"
        if kind == "model_type":
            hint = f"the fields here are {', '.join(_fields_at(model, location))}"
        if kind == "string_type":
            hint = "put text that holds `: `, or starts with [ or {, in single quotes"
    else:
        reason, _, hint = error["msg"].removeprefix("Value error, ").partition("; ")
        if shown and value and reason.startswith("it "):
            reason = shown + reason[2:]
        message, hint = f"`{name}`: {reason}", hint or "correct it or remove it"
    return FieldProblem(location, _line(lines, location), message, hint)


def _line(lines: Lines, location: Location) -> int:
    # A single value that stands for a list of one has no index in the file.
    bare = tuple(step for step in location if step != 0)
    return lines.of(*(bare if bare in lines.known else location))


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
