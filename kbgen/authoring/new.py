"""`kbgen new`: a draft with its fields explained."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from kbgen.authoring import ids, yaml_edit
from kbgen.authoring.config_access import source_named
from kbgen.authoring.digest_window import next_window
from kbgen.authoring.edits import Edit
from kbgen.authoring.init import template
from kbgen.errors import KbgenError
from kbgen.records.base import Base
from kbgen.records.models import REQUIRED, Kind
from kbgen.records.permalinks import DeclaredRepos
from kbgen.records.record import read_record
from kbgen.records.record_files import FINDINGS, id_key


class NewRecord(NamedTuple):
    id: str
    edit: Edit
    missing: list[str]
    """The fields that it needs before it can be published."""


def outline(
    base: Base,
    title: str,
    today: date,
    fields: Mapping[str, Any],
    kind: Kind = "finding",
    record_id: str | None = None,
    publish: bool = False,
) -> NewRecord:
    """A new record. `fields` holds those of its values that are already known."""
    if not title.strip():
        raise KbgenError("the title is empty", "state the claim in a sentence")
    name = _free_id(base, title, record_id)
    file = f"{FINDINGS}/{name}.md"

    known: dict[str, Any] = {"title": title.strip(), "date": str(today), **fields}
    if "versions" in known:
        listed = ",".join(known["versions"]).split(",")
        known["versions"] = tuple(dict.fromkeys(version.strip() for version in listed))
    needs_source = "source" in REQUIRED[kind]
    if "source" in known or (needs_source and len(base.config.sources) == 1):
        known["source"] = source_named(base, known.get("source"))
    blank = template(f"{kind}.md", status="published" if publish else "draft")

    text = _filled(blank, known)
    record, problems = read_record(base.root / file, file, base.config, DeclaredRepos({}), text)
    if problems or not record:
        raise KbgenError(problems[0].message, problems[0].hint)
    # Written again from the model, `21 Sep 2026` and `Defect` get their usual spelling.
    values = record.meta.model_dump(include=set(known))
    if "receipts" in known:
        values["receipts"] = known["receipts"]
    if kind == "digest" and not record.meta.window:
        values["window"] = next_window(base, record.meta.date or today).model_dump()

    missing = [field for field in REQUIRED[kind] if not values.get(field)]
    if kind == "finding" and "receipts" not in values:
        missing.append("receipts")
    return NewRecord(name, Edit(base.root, file, None, _filled(blank, values)), missing)


def _free_id(base: Base, title: str, chosen: str | None) -> str:
    name = (chosen or "").removesuffix(".md") or ids.id_of_title(title)
    if name != ids.record_id(name):
        raise KbgenError(f"`{name}` can't be an id", f"try `{ids.record_id(name)}`")
    if taken := base.files.get(id_key(name)):
        raise KbgenError(f"{taken[0]} already has the id `{name}`", "choose another with --id")
    return name


def _filled(text: str, values: Mapping[str, object]) -> str:
    for field, value in values.items():
        if field == "receipts" and isinstance(value, list):
            # Appended, each has a line of its own, to which a quote or a note can be added.
            for url in value:
                text = yaml_edit.in_front_matter(text, yaml_edit.append, (field,), url)
        else:
            text = yaml_edit.in_front_matter(text, yaml_edit.add, (field,), value)
    return text
