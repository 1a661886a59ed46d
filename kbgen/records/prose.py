"""The fields of a record that an author writes in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from kbgen.records.models import FrontMatter
from kbgen.records.yaml_reader import Lines

_FIELDS = (
    "title",
    "consequence",
    "only_if",
    "date_note",
    "channel_note",
    "half_note",
    "status_note",
)
_LISTS_WITH_NOTES = ("receipts", "searches", "reviews", "corrections")


class ProseField(NamedTuple):
    name: str
    """The top-level field that it is, or is in."""
    text: str
    line: int


def prose_fields(meta: FrontMatter, lines: Lines) -> Iterator[ProseField]:
    """Every field that an author writes in sentences."""
    for name in _FIELDS:
        if text := getattr(meta, name):
            yield ProseField(name, text, lines.of(name))
    for name in _LISTS_WITH_NOTES:
        for index, item in enumerate(getattr(meta, name)):
            if item.note:
                yield ProseField(name, item.note, lines.of(*lines.item(name, index), "note"))
    for index, text in enumerate(meta.not_reached):
        yield ProseField("not_reached", text, lines.of("not_reached", index))
