"""Finding where a record's links are written, and rewriting them there and nowhere else."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from kbgen.authoring import yaml_edit
from kbgen.records.body import body_urls, urls_in
from kbgen.records.frontmatter import split
from kbgen.records.permalinks import BadLinkError, Link, parse_link
from kbgen.records.prose import prose_fields
from kbgen.records.record import Record
from kbgen.records.scalars import field_name
from kbgen.records.yaml_reader import Location, parse_yaml

_LINK_FIELDS = ("receipts", "introduced", "fixed")
_CODE_SPAN = re.compile("(`[^`]*`)")


class WrittenLink(NamedTuple):
    """A link, and where its address stands: in a field, or else on a line of the body."""

    link: Link
    line: int
    location: Location | None = None
    field_text: str = ""

    @property
    def is_listed(self) -> bool:
        """Whether it is a field's whole value, and not a link in prose."""
        return _bare(self.field_text) == self.link.url


def written_links(record: Record, text: str, repos: Mapping[str, str]) -> list[WrittenLink]:
    """Every link in a record whose file holds `text`. One that can't be read is left out."""
    links = []
    for url, line, location, field_text in _addresses(record, text):
        try:
            links.append(WrittenLink(parse_link(url, repos), line, location, field_text))
        except BadLinkError:
            continue
    return links


def with_new_links(text: str, new_urls: Mapping[WrittenLink, str]) -> str:
    """A record's text with these links replaced. Raises UnsafeEditError."""
    in_body = {written: url for written, url in new_urls.items() if not written.location}
    text = _with_new_body_links(text, in_body)
    values: dict[Location, str] = {}
    for written, url in new_urls.items():
        if not written.location:
            continue
        value = values.get(written.location, written.field_text)
        if written.is_listed:
            values[written.location] = value.replace(written.link.url, url)
        else:
            values[written.location] = _with_urls(value, {written.link.url: url})
    return yaml_edit.in_front_matter(text, yaml_edit.replace, values)


def _addresses(record: Record, text: str) -> Iterator[tuple[str, int, Location | None, str]]:
    parts = split(text)
    document = parse_yaml(parts.front, parts.front_line)
    prose = {(field.name, field.text) for field in prose_fields(record.meta, record.lines)}
    for location, value in _texts((), document.data):
        field, *within = [field_name(step) for step in location if isinstance(step, str)]
        line = document.lines.of(*location)
        if field in _LINK_FIELDS and within in ([], ["url"]):
            yield _bare(value), line, location, value
        elif within in ([], ["note"]) and (field, value.strip()) in prose:
            for _, url in body_urls(value, 0):
                yield url, line, location, value
    for line, url in body_urls(parts.body, parts.body_line):
        yield url, line, None, ""


def _bare(value: str) -> str:
    return value.strip().strip("<>")


def _texts(location: Location, value: Any) -> Iterator[tuple[Location, str]]:
    """Every piece of text in YAML data, with its location."""
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts((*location, index), item)
    else:
        for key, item in value.items():
            yield from _texts((*location, key), item)


def _with_new_body_links(text: str, new_urls: Mapping[WrittenLink, str]) -> str:
    by_old_url = {written.link.url: url for written, url in new_urls.items()}
    expected = [by_old_url.get(url, url) for url in _urls_of_body(text)]
    rows = text.split("\n")
    for line in {written.line for written in new_urls}:
        rows[line - 1] = _with_urls(rows[line - 1], by_old_url)
    text = "\n".join(rows)
    if _urls_of_body(text) != expected:
        raise yaml_edit.UnsafeEditError(("the body",))
    return text


def _urls_of_body(text: str) -> list[str]:
    return [url for _, url in body_urls(split(text).body, 1)]


def _with_urls(prose: str, by_old_url: Mapping[str, str]) -> str:
    pieces = []
    for piece in _CODE_SPAN.split(prose):
        # Code that holds more than an address is a command, which stays as it was run.
        is_command = _CODE_SPAN.fullmatch(piece) and piece[1:-1] not in by_old_url
        if not is_command:
            for found in reversed(list(urls_in(piece))):
                url = by_old_url.get(found[0], found[0])
                piece = piece[: found.start()] + url + piece[found.end() :]
        pieces.append(piece)
    return "".join(pieces)
