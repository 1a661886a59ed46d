"""Adding a receipt to a record."""

from collections.abc import Collection
from dataclasses import replace

from kbgen.authoring import yaml_edit
from kbgen.authoring.record_edit import RecordEdit
from kbgen.records.permalinks import SHORT_ID, Link, parse_link
from kbgen.records.record import cited


def add_receipt(edit: RecordEdit, receipt: dict[str, str], tags: Collection[str]) -> None:
    """Append `receipt`; if the record lists those lines, give that entry what it lacks.

    An entry may name their commit by a short id or by one of its `tags`, and is then pinned.
    """
    record = edit.record
    new = parse_link(receipt["url"], edit.repos)
    details = {name: value for name, value in receipt.items() if name != "url"}
    for index, citation in enumerate(record.citations):
        has = citation.receipt.model_dump(exclude_unset=True)
        agrees = all(has.get(name, value) == value for name, value in details.items())
        if same_place(citation.link, new, tags) and agrees and not citation.in_body:
            at = record.lines.item("receipts", index)
            if citation.link.ref != new.ref:
                address = (*at, "url") if (*at, "url") in record.lines.known else at
                edit.change(yaml_edit.replace, {address: new.url})
            for name in [name for name in details if name not in has]:
                edit.change(yaml_edit.add, (*at, name), details[name], "url")
            return
    edit.change(yaml_edit.append, ("receipts",), receipt if details else receipt["url"])


def same_place(old: Link, new: Link, tags: Collection[str] = ()) -> bool:
    is_short = SHORT_ID.fullmatch(old.ref) and len(old.ref) >= 7 and new.ref.startswith(old.ref)
    if new.commit and (is_short or old.ref in tags):
        old = replace(old, ref=new.ref)
    return cited(old) == cited(new)
