"""Changing one value in YAML text, and no other character.

Each function reads its result back, and raises UnsafeEditError unless that is the data intended.
Lines end in LF. A field's name finds any spelling of it that the reader accepts.
"""

import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import yaml
from yaml import MappingNode, ScalarNode, SequenceNode

from kbgen.authoring.yaml_writer import as_read, block, flow
from kbgen.records.frontmatter import split
from kbgen.records.scalars import field_name
from kbgen.records.yaml_reader import LOADER, Location, UnreadableError, parse_yaml

_INDENT = 2


class UnsafeEditError(Exception):
    """The text is laid out in a way that the edit would damage."""

    def __init__(self, location: Location) -> None:
        name = f"`{'.'.join(map(str, location))}`" if location else "the YAML"
        super().__init__(f"{name} is laid out in a way that kbgen can't edit safely")


class _Spot(NamedTuple):
    """As far as a location leads in the text."""

    node: Any
    key: Any
    """The node of the name that `node` stands under, if it does."""
    in_flow: bool
    found: Location
    """The steps taken, as the file spells them."""
    rest: Location


def add(text: str, location: Location, value: Any, short_form: str | None = None) -> str:
    """Set a field that is absent or blank, making the mappings above it as needed.

    `short_form` names the field that bare text stands for, where the mapping should be.
    """
    data, spot = _find(text, location)
    nested = value
    for step in reversed(spot.rest):
        nested = {step: nested}
    old = _get(data, spot.found)
    if old in ("", {}, []):
        return _checked(_fill(text, spot, nested), data, spot.found, nested)
    if isinstance(old, str) and spot.rest and short_form:
        wrapped = _wrap(text, spot, short_form)
        as_mapping = _checked(wrapped, data, spot.found, {short_form: old})
        return add(as_mapping, location, value)
    if not spot.rest or not isinstance(old, dict):
        raise UnsafeEditError(location)
    return _checked(_extend(text, spot, nested), data, spot.found, old | nested)


def extend(text: str, location: Location, fields: dict[str, Any]) -> str:
    """Add new fields to a mapping, which may be absent, all in one step."""
    data, spot = _find(text, location)
    old = _get(data, spot.found)
    if spot.rest or not old or not isinstance(old, dict):
        return add(text, location, fields)
    return _checked(_extend(text, spot, fields), data, spot.found, old | fields)


def append(text: str, location: Location, item: Any) -> str:
    """Add an item to a list, which may be absent, or a single value that stands for a list."""
    data, spot = _find(text, location)
    old = _get(data, spot.found)
    if spot.rest or old in ("", []):
        return add(text, location, [item])
    if not isinstance(old, list):
        wrapped = _checked(_wrap(text, spot, None), data, spot.found, [old])
        return append(wrapped, location, item)
    return _checked(_extend(text, spot, [item]), data, spot.found, [*old, item])


def replace(text: str, values: Mapping[Location, str]) -> str:
    """Change texts that are there, in the quotes that they have."""
    data = parse_yaml(text).data
    root = yaml.compose(text, LOADER)
    changes = [(_walk(root, location), value) for location, value in values.items()]
    # From the end backwards, so that no change moves the place of one still to be made.
    changes.sort(key=lambda change: change[0].node.start_mark.index, reverse=True)
    for spot, value in changes:
        if spot.rest or not isinstance(spot.node, ScalarNode):
            raise UnsafeEditError(spot.found)
        start, end = spot.node.start_mark.index, spot.node.end_mark.index
        text = text[:start] + _respelt(text[start:end], spot.node.value, value) + text[end:]
        _set(data, spot.found, value)
    return _checked(text, data, (), data)


def overwrite(text: str, location: Location, value: dict[str, Any]) -> str:
    """Put a mapping in the place of the one that is there, in the same style."""
    data, spot = _find(text, location)
    if spot.rest or not isinstance(spot.node, MappingNode):
        raise UnsafeEditError(location)
    start, end = spot.node.start_mark.index, _end(spot.node)
    written = flow(value)
    if not spot.node.flow_style:
        written = textwrap.indent(block(value), " " * spot.node.start_mark.column).strip()
        end = len(text[:end].rstrip())
    return _checked(text[:start] + written + text[end:], data, spot.found, value)


def in_front_matter(text: str, edit: Callable[..., str], *args: Any) -> str:
    """A record's text with one of the edits above made in its front matter."""
    parts = split(text)
    rows = text.split("\n")
    above = "".join(f"{row}\n" for row in rows[: parts.front_line - 1])
    below = text[len(above) + len(parts.front) :]
    return above + edit(parts.front, *args) + below


def _respelt(written: str, old: str, new: str) -> str:
    """Word by word, so that text which is folded over several lines stays so."""
    in_same_style = written
    position = 0
    for old_word, new_word in zip(old.split(), new.split(), strict=False):
        start = in_same_style.find(old_word, position)
        if start >= 0:
            end = start + len(old_word)
            in_same_style = in_same_style[:start] + new_word + in_same_style[end:]
            position = start + len(new_word)
    with suppress(UnreadableError):
        if parse_yaml(f"v: {in_same_style}").data == {"v": new}:
            return in_same_style
    trailing_space = written[len(written.rstrip()) :]
    return flow(new) + trailing_space


def _find(text: str, location: Location) -> tuple[dict[str, Any], _Spot]:
    # The reader goes first: it refuses the nesting and the aliases that `compose` would follow.
    return parse_yaml(text).data, _walk(yaml.compose(text, LOADER), location)


def _walk(root: Any, location: Location) -> _Spot:
    spot = _Spot(root, None, False, (), location)
    for step in location:
        node = spot.node
        if isinstance(node, MappingNode) and (entry := _entry_named(node, step)):
            key, inner = entry
            spelling = key.value
        elif isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
            key, inner = None, node.value[step]
            spelling = step
        else:
            break
        spot = _Spot(inner, key, bool(node.flow_style), (*spot.found, spelling), spot.rest[1:])
    return spot


def _entry_named(mapping: MappingNode, name: str | int) -> tuple[Any, Any] | None:
    """The nodes of a key and its value. The exact spelling comes before any other."""
    for key, value in mapping.value:
        if key.value == name:
            return key, value
    for key, value in mapping.value:
        if field_name(key.value) == name:
            return key, value
    return None


def _get(data: Any, location: Location) -> Any:
    for step in location:
        data = data[step]
    return data


def _set(data: Any, location: Location, value: Any) -> None:
    *above, last = location
    _get(data, tuple(above))[last] = value


def _checked(text: str, old_data: Any, location: Location, value: Any) -> str:
    """`text`, if it reads as the old data with `value` at `location`."""
    intended = as_read(value)
    if location:
        _set(old_data, location, intended)
        intended = old_data
    with suppress(UnreadableError):
        if parse_yaml(text).data == intended:
            return text
    raise UnsafeEditError(location)


def _fill(text: str, spot: _Spot, value: Any) -> str:
    """Write `value` in the place of a blank or an empty collection."""
    if spot.node is None:
        return _insert_lines(text, len(text), block(value), 0)
    start, end = spot.node.start_mark.index, spot.node.end_mark.index
    before = text[:start].rstrip(" ")
    if spot.in_flow or spot.key is None or not isinstance(value, dict | list):
        return f"{before} {flow(value)}{text[end:]}"
    indent = spot.key.start_mark.column + _INDENT
    return _insert_lines(before + text[end:], len(before), block(value), indent)


def _extend(text: str, spot: _Spot, more: Any) -> str:
    """Write the entries of `more` after those of a list or a mapping."""
    node = spot.node
    last = _last_value(node)
    if node.flow_style:
        end = last.end_mark.index
        without_brackets = flow(more)[1:-1]
        return f"{text[:end]}, {without_brackets}{text[end:]}"
    return _insert_lines(text, _end(last), block(more), node.start_mark.column)


def _wrap(text: str, spot: _Spot, key: str | None) -> str:
    """Make a value the first entry of a new mapping, under `key`, or with none, of a new list."""
    start, end = spot.node.start_mark.index, _end(spot.node)
    before, written, after = text[:start], text[start:end], text[end:]
    if spot.in_flow:
        wrapped = f"{{{key}: {written}}}" if key else f"[{written}]"
        return before + wrapped + after
    shares_line_with_key = spot.key and spot.node.start_mark.line == spot.key.start_mark.line
    if shares_line_with_key:
        indent = spot.key.start_mark.column + _INDENT
        before = before.rstrip(" ") + "\n" + " " * indent
    lead = f"{key}: " if key else "- "
    first, newline, others = written.partition("\n")
    return before + lead + first + newline + textwrap.indent(others, " " * _INDENT) + after


def _last_value(collection: Any) -> Any:
    if isinstance(collection, MappingNode):
        _key, value = collection.value[-1]
        return value
    return collection.value[-1]


def _end(node: Any) -> int:
    """Just after a value's last character. A block's own end mark lies past any comments."""
    while not isinstance(node, ScalarNode) and not node.flow_style:
        node = _last_value(node)
    end: int = node.end_mark.index
    return end


def _insert_lines(text: str, after: int, lines: str, indent: int) -> str:
    """Put `lines` below the line that holds the character before `after`."""
    last_character = max(after - 1, 0)
    if text and "\n" not in text[last_character:] and not text.endswith("\n"):
        text += "\n"
    next_line = text.find("\n", last_character) + 1
    return text[:next_line] + textwrap.indent(lines, " " * indent) + text[next_line:]
