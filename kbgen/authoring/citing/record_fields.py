"""Adding a receipt, a search, a fix or a start to a record, unless it is there."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from kbgen.authoring import yaml_edit
from kbgen.authoring.citing.evidence_ids import receipt_id, search_id
from kbgen.authoring.record_edit import RecordEdit
from kbgen.authoring.yaml_writer import as_read
from kbgen.errors import KbgenError
from kbgen.records.models import Search
from kbgen.records.permalinks import SHORT_ID, Link, parse_link
from kbgen.records.record import cited
from kbgen.records.version_names import version_key

# Fewer hex digits, such as `cafe` or `2024`, may well be a branch's name.
_SHORTEST_ID = 7


def add_receipt(edit: RecordEdit, receipt: dict[str, Any], tags: Collection[str]) -> str:
    """Append `receipt`; if the record lists those lines, give that entry what it lacks.

    An entry may name their commit by a short id or by one of its `tags`, and is then pinned.
    Returns the entry's id, which is chosen here if neither has one.
    """
    new = parse_link(receipt["url"], edit.repos)
    details = {name: value for name, value in receipt.items() if name != "url"}
    for index, citation in enumerate(edit.record.citations):
        if citation.in_body or not _same_place(citation.link, new, tags):
            continue
        existing = citation.receipt.model_dump(exclude_unset=True, exclude_none=True)
        if all(existing.get(name, value) == value for name, value in details.items()):
            return _complete_receipt(edit, index, new, details)
    name = receipt_id(edit.record, new, details.get("quote"), details.get("id"))
    edit.change(yaml_edit.append, ("receipts",), receipt | {"id": name})
    return name


def _complete_receipt(edit: RecordEdit, index: int, new: Link, details: dict[str, Any]) -> str:
    record = edit.record
    old = record.citations[index]
    entry = record.lines.item("receipts", index)
    if old.link.ref != new.ref:
        is_mapping = (*entry, "url") in record.lines.known
        address = (*entry, "url") if is_mapping else entry
        edit.change(yaml_edit.replace, {address: new.url})
    quote = old.receipt.quote or details.get("quote")
    name = old.receipt.id or receipt_id(record, new, quote, details.get("id"))
    existing = old.receipt.model_dump(exclude_unset=True, exclude_none=True)
    for field, value in (details | {"id": name}).items():
        if field not in existing:
            edit.change(yaml_edit.add, (*entry, field), value, "url")
    return name


def _same_place(old: Link, new: Link, tags: Collection[str] = ()) -> bool:
    is_an_id = SHORT_ID.fullmatch(old.ref) and len(old.ref) >= _SHORTEST_ID
    is_abbreviation = is_an_id and new.ref.startswith(old.ref)
    if new.commit and (is_abbreviation or old.ref in tags):
        old = replace(old, ref=new.ref)
    return cited(old) == cited(new)


def add_search(edit: RecordEdit, search: dict[str, Any]) -> str:
    """Append `search`, unless the record has it. Returns its id, as `add_receipt` does."""
    _require_source(edit)
    record = edit.record
    new = Search.model_validate(as_read(search))
    is_absence = new.expect in ("none", 0)
    for index, old in enumerate(record.meta.searches):
        if old.model_copy(update={"note": new.note, "id": new.id}) != new:
            continue
        if old.id:
            return old.id
        name = search_id(record, new.pattern, is_absence, new.id)
        edit.change(yaml_edit.add, (*record.lines.item("searches", index), "id"), name)
        return name
    name = search_id(record, new.pattern, is_absence, new.id)
    edit.change(yaml_edit.append, ("searches",), search | {"id": name})
    return name


def add_fix(edit: RecordEdit, fix: dict[str, str]) -> None:
    """Append `fix`; if the record has its link or its version alone, give that entry the other."""
    _require_source(edit)
    record = edit.record
    link = parse_link(fix["url"], edit.repos) if "url" in fix else None
    version = version_key(fix["version"]) if "version" in fix else None
    incomplete = []
    for index, (old, citation) in enumerate(zip(record.meta.fixed, record.fixes, strict=True)):
        has_link = bool(link and citation and _same_place(citation.link, link))
        has_version = bool(old.version and version_key(old.version) == version)
        if (has_link or not link) and (has_version or not version):
            return
        if (has_link and not old.version) or (has_version and not old.url):
            incomplete.append(index)
    if not incomplete:
        edit.change(yaml_edit.append, ("fixed",), plain(fix))
        return
    entry = record.lines.item("fixed", incomplete[0])
    if record.meta.fixed[incomplete[0]].url:
        edit.change(yaml_edit.add, (*entry, "version"), fix["version"], "url")
    else:
        edit.change(yaml_edit.add, (*entry, "url"), fix["url"], "version")


def set_introduced(edit: RecordEdit, value: str) -> None:
    _require_source(edit)
    if edit.record.meta.introduced:
        edit.change(yaml_edit.replace, {("introduced",): value})
    else:
        edit.change(yaml_edit.add, ("introduced",), value)


def plain(entry: dict[str, Any]) -> Any:
    """An entry with one field, as the bare value that stands for it."""
    return entry if len(entry) > 1 else next(iter(entry.values()))


def _require_source(edit: RecordEdit) -> None:
    if not edit.record.source:
        hint = "set its `source` to a key of `sources` in kbgen.yml"
        raise KbgenError(f"{edit.record.file} doesn't say which source it is about", hint)
