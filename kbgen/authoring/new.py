"""`kbgen new`: a draft with its fields explained."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from kbgen.authoring import ids, yaml_edit
from kbgen.authoring.config_access import source_named
from kbgen.authoring.digest_window import next_window
from kbgen.authoring.edits import Edit
from kbgen.authoring.init import template
from kbgen.errors import KbgenError
from kbgen.records.base import FINDINGS, Base, id_key
from kbgen.records.models import Kind
from kbgen.records.permalinks import DeclaredRepos
from kbgen.records.record import read_record


def outline(
    base: Base,
    title: str,
    today: date,
    fields: Mapping[str, Any],
    kind: Kind = "finding",
    record_id: str | None = None,
    publish: bool = False,
) -> Edit:
    """A new record. `fields` holds those of its values that are already known."""
    if not title.strip():
        raise KbgenError("the title is empty", "state the claim in a sentence")
    name = (record_id or "").removesuffix(".md") or ids.id_of_title(title)
    if name != ids.record_id(name):
        raise KbgenError(f"`{name}` can't be an id", f"try `{ids.record_id(name)}`")
    if taken := base.files.get(id_key(name)):
        raise KbgenError(f"{taken[0]} already has the id `{name}`", "choose another with --id")

    known: dict[str, Any] = {"title": title.strip(), "date": str(today)}
    known |= {field: value for field, value in fields.items() if value is not None}
    if "versions" in known:
        listed = (version.strip() for given in known["versions"] for version in given.split(","))
        known["versions"] = tuple(dict.fromkeys(listed))
    if "source" in known or (kind in ("finding", "profile") and len(base.config.sources) == 1):
        known["source"] = source_named(base, known.get("source"))
    file = f"{FINDINGS}/{name}.md"
    blank = template(f"{kind}.md", status="published" if publish else "draft")

    def filled(values: Mapping[str, object]) -> str:
        text = blank
        for field, value in values.items():
            text = yaml_edit.in_front_matter(text, yaml_edit.add, (field,), value)
        return text

    record, problems = read_record(
        base.root / file, file, base.config, DeclaredRepos({}), filled(known)
    )
    if problems or not record:
        raise KbgenError(problems[0].message, problems[0].hint)
    # Written again from the model, `21 Sep 2026` and `Defect` get their usual spelling.
    values = record.meta.model_dump(include=set(known))
    if kind == "digest" and not record.meta.window:
        values["window"] = next_window(base, record.meta.date or today).model_dump()
    return Edit(base.root, file, None, filled(values))
