"""What an import will write, worked out in full before anything is written."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kbgen.authoring import yaml_edit
from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import Edit
from kbgen.authoring.importing.frontier import ledger
from kbgen.authoring.importing.frontier.contracts import Sources, read_contract
from kbgen.authoring.importing.frontier.convert import Converted, convert, title_of_id
from kbgen.authoring.importing.inputs import Input, scan, unreadable
from kbgen.authoring.yaml_writer import as_read, block
from kbgen.errors import KbgenError
from kbgen.records.base import FINDINGS, Base, id_key, read_config
from kbgen.records.config import CONFIG_NAME, Config
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.frontmatter import read_text, split
from kbgen.records.models import REQUIRED, Correction, FrontMatter
from kbgen.records.permalinks import declared_repos
from kbgen.records.record import Record, read_record
from kbgen.records.yaml_reader import UnreadableError, parse_yaml

# A comment, so that it is no part of the record's data, and survives edits and a new file name.
_STAMP = "# kbgen import {}: keep this line, and importing the same text again adds nothing.\n"
_STAMPED = re.compile(r"^# kbgen import ([0-9a-f]{16})\b", re.M)


@dataclass(slots=True)
class ImportPlan:
    edits: list[Edit] = field(default_factory=list)
    """kbgen.yml first, so that an import cut short leaves no record without its source."""
    problems: list[Diagnostic] = field(default_factory=list)
    added: Counter[str] = field(default_factory=Counter)
    """How many of each: finding, guide, receipt, source, correction."""
    statuses: Counter[str] = field(default_factory=Counter)
    extended: int = 0
    """Sources that kbgen.yml had, and that gained settings."""
    present: int = 0
    skipped: list[Path] = field(default_factory=list)
    lacking: Counter[str] = field(default_factory=Counter)
    """How many of the new findings lack each required field."""
    unpinned: int = 0
    untitled: int = 0
    unattached: int = 0
    advice: list[str] = field(default_factory=list)


def plan_import(
    base: Base, paths: Iterable[Path], credit: Mapping[str, str] | None = None
) -> ImportPlan:
    require_settings(base)
    for problem in base.problems:
        # Records that the base can't see would come in again on every run.
        if problem.file == FINDINGS:
            raise KbgenError(f"{FINDINGS}: {problem.message}", problem.hint)
    found = scan(paths, base.root)
    if not found.inputs and not found.problems:
        hint = "it takes findings as .md or .txt files, source contracts and a corrections ledger"
        raise KbgenError("there is nothing to import there", hint)
    plan = ImportPlan(problems=found.problems, skipped=found.skipped)
    converted = [convert(item) for item in found.inputs if item.form != "contract"]
    config = _add_sources(plan, base, found.inputs, converted)
    writer = _Writer(plan, base, config, credit)
    for finding in converted:
        writer.add(finding)
    for item in found.inputs:
        if item.form == "ledger":
            for entry in ledger.entries(item, plan.problems):
                writer.correct(entry)
    plan.edits = [edit for edit in (*plan.edits, *writer.edits.values()) if edit.changes]
    return plan


def _add_sources(
    plan: ImportPlan, base: Base, inputs: list[Input], findings: list[Converted]
) -> Config:
    sources = Sources(base.config)
    for item in inputs:
        if item.form == "contract":
            try:
                sources.declare(*read_contract(item))
            except UnreadableError as error:
                plan.problems.append(unreadable(item.path, error))
    sources.place(findings)
    edit = Edit.of(base.root, CONFIG_NAME)
    try:
        edit = edit.to(sources.write_into(edit.text))
    except yaml_edit.UnsafeEditError as error:
        raise KbgenError(f"{CONFIG_NAME}: {error}", "write it as plain indented lines") from None
    config, _, problems = read_config(base.root, edit.text)
    for problem in problems:
        if problem.severity == "error":
            raise KbgenError(f"{CONFIG_NAME} would be wrong after the import: {problem.message}")
    plan.edits.append(edit)
    plan.added["source"] = len(config.sources) - len(base.config.sources)
    plan.extended = sum(config.sources[key] != old for key, old in base.config.sources.items())
    plan.advice += sources.advice
    return config


class _Writer:
    def __init__(
        self, plan: ImportPlan, base: Base, config: Config, credit: Mapping[str, str] | None
    ) -> None:
        self.plan, self.base, self.config, self.credit = plan, base, config, credit
        self.repos = declared_repos(config)
        self.edits: dict[str, Edit] = {}
        self.files = {name: files[0] for name, files in base.files.items()}
        self.stated: dict[str, set[str]] = {}
        """The files of this import's findings, by the id that each had in its original."""
        self.digests: dict[str, str] = {}
        for file in base.selected:
            with suppress(UnreadableError):
                self.digests |= dict.fromkeys(_STAMPED.findall(read_text(base.root / file)), file)

    def add(self, finding: Converted) -> None:
        file = self.digests.get(finding.digest)
        if file:
            self.plan.present += 1
        else:
            try:
                file = self.write(finding)
            except UnreadableError as error:
                error.line = 1
                self.plan.problems.append(unreadable(finding.origin.path, error))
                return
        self.stated.setdefault(id_key(finding.stated_id), set()).add(file)

    def write(self, finding: Converted) -> str:
        name = self.free_id(finding)
        file = f"{FINDINGS}/{name}.md"
        fields = dict(finding.fields)
        if finding.untitled and (source := self.config.sources.get(fields.get("source", ""))):
            fields["title"] = title_of_id(finding.id, fields["source"], source.label)
        if self.credit and "credit" in fields:
            finding.extra["credit"] = fields["credit"]
        if self.credit:
            fields["credit"] = dict(self.credit)
        if name != finding.stated_id:
            finding.extra.setdefault(
                "finding_id", finding.stated_id.encode(errors="replace").decode()
            )
        if finding.extra:
            fields["extra"] = finding.extra
        record, problems = self.read(file, _text(finding, fields))
        lacking = [f for f in REQUIRED[record.meta.kind] if getattr(record.meta, f) is None]
        if record.meta.kind == "finding" and not record.citations:
            lacking.append("receipts")
        unpinned = sum(citation.link.unpinned for citation in record.citations)
        if lacking or unpinned or problems or finding.untitled:
            fields.setdefault("status", "imported")
        try:
            self.edits[file] = Edit(self.base.root, file, None, "").to(_text(finding, fields))
        except KbgenError as error:
            raise UnreadableError(1, error.message, "split it") from None
        self.files[id_key(name)] = self.digests[finding.digest] = file

        plan = self.plan
        plan.added.update({record.meta.kind: 1, "receipt": len(record.citations)})
        if record.meta.kind == "finding":
            plan.statuses[fields.get("status", "published")] += 1
            plan.lacking.update(lacking)
        plan.unpinned += unpinned
        plan.untitled += finding.untitled
        plan.problems += finding.problems
        for problem in problems:
            plan.advice.append(f"{file}: {problem.message}.")
        if name != finding.id:
            other = self.files.get(id_key(finding.id), "another file")
            plan.advice.append(f"{finding.origin.path} is {file}, since {other} has its id.")
        return file

    def free_id(self, finding: Converted) -> str:
        day = str(finding.fields.get("date", ""))
        names = [finding.id, *([f"{finding.id}-{day}"] if day not in finding.id else [])]
        numbered = (f"{finding.id}-{number}" for number in itertools.count(2))
        return next(
            name
            for name in itertools.chain(names, numbered)
            if id_key(name) not in self.files
            and not (self.base.root / FINDINGS / f"{name}.md").exists()
        )

    def read(self, file: str, text: str) -> tuple[Record, list[Diagnostic]]:
        record, problems = read_record(self.base.root / file, file, self.config, self.repos, text)
        if not record:
            raise UnreadableError(1, problems[0].message, problems[0].hint or "mend it")
        return record, problems

    def correct(self, entry: ledger.LedgerEntry) -> None:
        """Attach a correction to each finding that it names, unless it is there."""
        files = []
        for name in map(id_key, entry.ids):
            named = self.stated.get(name) or ({self.files[name]} if name in self.files else set())
            files += list(named) if len(named) == 1 else []
        self.plan.unattached += not files
        new = Correction.model_validate(entry.correction)
        for file in files:
            try:
                if file not in self.edits and all(r.file != file for r in self.base.records):
                    raise UnreadableError(1, "it can't be read", "")
                edit = self.edits.get(file) or Edit.of(self.base.root, file)
                known = self.read(file, edit.text)[0].meta.corrections
                if not any(_same(old, new) for old in known):
                    change = (yaml_edit.append, ("corrections",), entry.correction)
                    self.edits[file] = edit.to(yaml_edit.in_front_matter(edit.text, *change))
                    self.plan.added["correction"] += 1
            except (UnreadableError, yaml_edit.UnsafeEditError) as error:
                self.plan.advice.append(f"{file} lacks its correction of {new.date}: {error}.")


def _same(one: Correction, other: Correction) -> bool:
    return (one.date, one.field, one.before) == (other.date, other.field, other.before)


def _text(finding: Converted, fields: dict[str, Any]) -> str:
    ordered = {name: fields[name] for name in FrontMatter.model_fields if name in fields}
    text = f"---\n{_STAMP.format(finding.digest)}{block(ordered)}---\n{finding.body}"
    parts = split(text)
    if parse_yaml(parts.front).data != as_read(ordered) or parts.body != finding.body:
        raise UnreadableError(1, "its fields don't read back as written", "copy it in by hand")
    return text
