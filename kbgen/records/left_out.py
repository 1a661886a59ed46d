"""Defects that a site built in spite of errors can't speak of.

Readers are told that there is one, and never which: its record may be a draft.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kbgen.records.base import Base
from kbgen.records.frontmatter import read_text
from kbgen.records.probe_fields import inside
from kbgen.records.record import Record
from kbgen.records.record_files import FINDINGS, id_key
from kbgen.records.yaml_reader import UnreadableError

_FIELD = re.compile(r"""(?im)^(source|status|half|kind)[ \t]*:[ \t]*["']?([^\s"'#]+)""")
_NO_CURRENT_DEFECT = {
    "status": ("draft", "withdrawn"),
    "half": ("capability",),
    "kind": ("guide", "digest", "profile"),
}


class LeftOut(NamedTuple):
    source: str | None
    """None if it may be about any source."""
    reason: str


def left_out(base: Base) -> list[LeftOut]:
    """One for each record that may be a current defect, and that no source's answers include."""
    found: list[LeftOut] = []
    read = {record.file for record in base.records}
    failed = dict.fromkeys(each.file for each in base.problems if each.severity == "error")
    for file in failed:
        if file not in read and file.startswith(FINDINGS):
            found += _unreadable(base, file)
    published: set[str] = set()
    for record in base.records:
        if record.meta.may_be_defect:
            found += _misplaced(record, id_key(record.id) in published)
        if record.meta.status != "draft":
            published.add(id_key(record.id))
    return found


def _misplaced(record: Record, has_namesake: bool) -> Iterator[LeftOut]:
    meta = record.meta
    if "status" in record.wrong:
        reason = "its `status` is not understood"
    elif not meta.has_states:
        return
    elif has_namesake:
        reason = "another record has the same id"
    elif not record.source and (meta.source or meta.status == "published"):
        reason = "its `source` is not understood"
    else:
        return
    # With no source of its own, it is likely about one of those that it cites.
    cited = {citation.link.source for citation in record.citations if citation.link.source}
    if record.source or not cited:
        yield LeftOut(record.source, reason)
    else:
        yield from (LeftOut(source, reason) for source in sorted(cited))


def _unreadable(base: Base, file: str) -> Iterator[LeftOut]:
    """Its fields can't be parsed, but a plain line may still say what it is about."""
    fields: dict[str, set[str]] = {}
    for name, value in _FIELD.findall(_front_matter(base, file)):
        fields.setdefault(name.lower(), set()).add(value)
    for name, harmless in _NO_CURRENT_DEFECT.items():
        if name in fields and all(value.lower() in harmless for value in fields[name]):
            return
    sources = {base.config.source_id(name) for name in fields.get("source", ())}
    yield LeftOut(sources.pop() if len(sources) == 1 else None, "its record can't be read")


def _front_matter(base: Base, file: str) -> str:
    path = base.root / file
    try:
        text = read_text(path) if inside(path, base.root) else ""
    except UnreadableError:
        return ""
    return text.lstrip().partition("\n---")[0]
