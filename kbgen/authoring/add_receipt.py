"""Adding a receipt to a record."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from kbgen.authoring import yaml_edit
from kbgen.authoring.edits import Edit
from kbgen.errors import KbgenError
from kbgen.records.base import Base, load_base
from kbgen.records.permalinks import SHORT_ID, Link, declared_repos, parse_link
from kbgen.records.record import Record, cited, read_record


def record_named(root: Path, name: Path) -> tuple[Base, Record]:
    """The base with only the record of this id or path, which must be fit to edit."""
    base = load_base(root, [name])
    for found in base.problems:
        unfit = found.rule in ("record-syntax", "no-records") or (
            found.severity == "error" and any("receipts" in r.wrong for r in base.records)
        )
        if unfit:
            where = "" if found.rule == "no-records" else f"{found.file}:{found.line}: "
            raise KbgenError(where + found.message, found.hint)
    if len(base.records) != 1:
        raise KbgenError(f"{name} is not one record", "give a record's id or its file")
    return base, base.records[0]


def add_receipt(base: Base, record: Record, receipt: dict[str, str], tags: Collection[str]) -> Edit:
    """Append `receipt`; if the record lists those lines, give that entry what it lacks.

    An entry may name their commit by a short id or by one of its `tags`, and is then pinned.
    """
    repos = declared_repos(base.config)
    new = parse_link(receipt["url"], repos)
    edit = Edit.of(base.root, record.file)
    text = edit.text
    details = {name: value for name, value in receipt.items() if name != "url"}
    try:
        for index, citation in enumerate(record.citations):
            has = citation.receipt.model_dump(exclude_unset=True)
            agrees = all(has.get(name, value) == value for name, value in details.items())
            if _same_place(citation.link, new, tags) and agrees and not citation.in_body:
                known = record.lines.known
                at = record.lines.item("receipts", index)
                if citation.link.ref != new.ref:
                    address = {(*at, "url") if (*at, "url") in known else at: new.url}
                    text = yaml_edit.in_front_matter(text, yaml_edit.replace, address)
                for name in [name for name in details if name not in has]:
                    text = yaml_edit.in_front_matter(
                        text, yaml_edit.add, (*at, name), details[name], "url"
                    )
                break
        else:
            item = receipt if details else receipt["url"]
            text = yaml_edit.in_front_matter(text, yaml_edit.append, ("receipts",), item)
    except yaml_edit.UnsafeEditError as error:
        hint = "run this without --into, and paste what it prints"
        raise KbgenError(f"{record.file}: {error}", hint) from None
    edited, problems = read_record(record.path, record.file, base.config, repos, text)
    if not edited or "receipts" in edited.wrong:
        raise KbgenError(f"{record.file} would be wrong: {problems[-1].message}", problems[-1].hint)
    return edit.to(text)


def _same_place(old: Link, new: Link, tags: Collection[str]) -> bool:
    is_short = SHORT_ID.fullmatch(old.ref) and len(old.ref) >= 7 and new.ref.startswith(old.ref)
    if new.commit and (is_short or old.ref in tags):
        old = replace(old, ref=new.ref)
    return cited(old) == cited(new)
