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
    innermost = value
    for step in reversed(spot.rest):
        value = {step: value}
    old = _get(data, spot.found)
    if old in ("", {}, []):
        return _checked(_fill(text, spot, value), data, spot.found, value)
    if isinstance(old, str) and spot.rest and short_form:
        wrapped = _wrap(text, spot, f"{short_form}: ", "{}")
        return add(_checked(wrapped, data, spot.found, {short_form: old}), location, innermost)
    if not spot.rest or not isinstance(old, dict):
        raise UnsafeEditError(location)
    return _checked(_extend(text, spot, value), data, spot.found, old | value)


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
        wrapped = _checked(_wrap(text, spot, "- ", "[]"), data, spot.found, [old])
        return append(wrapped, location, item)
    return _checked(_extend(text, spot, [item]), data, spot.found, [*old, item])


def replace(text: str, values: Mapping[Location, str]) -> str:
    """Change texts that are there, in the quotes that they have."""
    data, root = parse_yaml(text).data, yaml.compose(text, LOADER)
    spots = [(_walk(root, location), value) for location, value in values.items()]
    for spot, value in sorted(spots, key=lambda pair: -pair[0].node.start_mark.index):
        if spot.rest or not isinstance(spot.node, ScalarNode):
            raise UnsafeEditError(spot.found)
        start, end = spot.node.start_mark.index, spot.node.end_mark.index
        text = text[:start] + _respelt(text[start:end], spot.node.value, value) + text[end:]
        _get(data, spot.found[:-1])[spot.found[-1]] = value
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
    return above + edit(parts.front, *args) + text[len(above) + len(parts.front) :]


def _respelt(written: str, old: str, new: str) -> str:
    """Word by word, so that text which is folded over several lines stays so."""
    alike, done = written, 0
    for was, word in zip(old.split(), new.split(), strict=False):
        if (at := alike.find(was, done)) >= 0:
            alike, done = alike[:at] + word + alike[at + len(was) :], at + len(word)
    with suppress(UnreadableError):
        if parse_yaml(f"v: {alike}").data == {"v": new}:
            return alike
    return flow(new) + written[len(written.rstrip()) :]


def _find(text: str, location: Location) -> tuple[dict[str, Any], _Spot]:
    # The reader goes first: it refuses the nesting and the aliases that `compose` would follow.
    return parse_yaml(text).data, _walk(yaml.compose(text, LOADER), location)


def _walk(root: Any, location: Location) -> _Spot:
    spot = _Spot(root, None, False, (), location)
    for step in location:
        node, key = spot.node, None
        if isinstance(node, MappingNode):
            pairs = [pair for pair in node.value if pair[0].value == step]
            pairs += [pair for pair in node.value if field_name(pair[0].value) == step]
            if not pairs:
                break
            key, inner = pairs[0]
            step = key.value
        elif isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
            inner = node.value[step]
        else:
            break
        spot = _Spot(inner, key, bool(node.flow_style), (*spot.found, step), spot.rest[1:])
    return spot


def _get(data: Any, location: Location) -> Any:
    for step in location:
        data = data[step]
    return data


def _checked(text: str, data: Any, location: Location, value: Any) -> str:
    if location:
        _get(data, location[:-1])[location[-1]] = as_read(value)
    try:
        if parse_yaml(text).data == (data if location else as_read(value)):
            return text
    except UnreadableError:
        pass
    raise UnsafeEditError(location)


def _fill(text: str, spot: _Spot, value: Any) -> str:
    """Write `value` in the place of a blank or an empty collection."""
    if spot.node is None:
        return _insert_lines(text, len(text), block(value), 0)
    start, end = spot.node.start_mark.index, spot.node.end_mark.index
    before = text[:start].rstrip(" ")
    if spot.in_flow or spot.key is None or not isinstance(value, dict | list):
        return f"{before} {flow(value)}{text[end:]}"
    indent = spot.key.start_mark.column + 2
    return _insert_lines(before + text[end:], len(before), block(value), indent)


def _extend(text: str, spot: _Spot, more: Any) -> str:
    """Write the entries of `more` after those of a list or a mapping."""
    node = spot.node
    last = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    if node.flow_style:
        end = last.end_mark.index
        return f"{text[:end]}, {flow(more)[1:-1]}{text[end:]}"
    return _insert_lines(text, _end(last), block(more), node.start_mark.column)


def _wrap(text: str, spot: _Spot, lead: str, brackets: str) -> str:
    """Make a value the first entry of a new list or mapping."""
    start, end = spot.node.start_mark.index, _end(spot.node)
    written = text[start:end]
    if spot.in_flow:
        entry = lead.removeprefix("- ") + written
        return text[:start] + brackets[0] + entry + brackets[1] + text[end:]
    before = text[:start]
    if spot.key and spot.node.start_mark.line == spot.key.start_mark.line:
        before = before.rstrip(" ") + "\n" + " " * (spot.key.start_mark.column + 2)
    first, newline, others = written.partition("\n")
    return before + lead + first + newline + textwrap.indent(others, "  ") + text[end:]


def _end(node: Any) -> int:
    """Just after a value's last character. A block's own end mark lies past any comments."""
    while not isinstance(node, ScalarNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    end: int = node.end_mark.index
    return end


def _insert_lines(text: str, after: int, lines: str, indent: int) -> str:
    """Put `lines` below the line that holds the character before `after`."""
    if text and not text.endswith("\n") and "\n" not in text[max(after - 1, 0) :]:
        text += "\n"
    at = text.find("\n", max(after - 1, 0)) + 1
    return text[:at] + textwrap.indent(lines, " " * indent) + text[at:]
