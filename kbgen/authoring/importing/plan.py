"""What an import will write, worked out in full before anything is written."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kbgen.authoring import yaml_edit
from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import Edit, FileChangedError
from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.formats import WHAT_IS_READ
from kbgen.authoring.importing.frontier import ledger
from kbgen.authoring.importing.frontier.contracts import place_findings, read_contract
from kbgen.authoring.importing.frontier.convert import convert
from kbgen.authoring.importing.frontier.lookups import Lookups, read_lookups
from kbgen.authoring.importing.frontier.overviews import convert_overview
from kbgen.authoring.importing.frontier.references import References
from kbgen.authoring.importing.frontier.titles import title_of_id
from kbgen.authoring.importing.inputs import scan, unreadable
from kbgen.authoring.importing.osv.convert import read_findings
from kbgen.authoring.importing.osv.pairing import pair_fixes
from kbgen.authoring.importing.sources import Sources
from kbgen.authoring.importing.stamps import Stamp, is_later, stamped, stamps_in
from kbgen.authoring.note_phrases import lacks_a_quote
from kbgen.authoring.wording import some
from kbgen.authoring.yaml_writer import as_read, block
from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.phrasing import count
from kbgen.records.base import Base, read_config
from kbgen.records.config import CONFIG_NAME, Config
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.frontmatter import read_text, split
from kbgen.records.models import REQUIRED, Correction, FrontMatter
from kbgen.records.permalinks import declared_repos
from kbgen.records.record import Record, read_record
from kbgen.records.record_files import FINDINGS, id_key
from kbgen.records.yaml_reader import UnreadableError, parse_yaml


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
    revised: int = 0
    """Records that were replaced by a later revision of their original."""
    incomplete: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the findings that say less than their original, by the reason."""
    skipped: list[Path] = field(default_factory=list)
    lacking: Counter[str] = field(default_factory=Counter)
    """How many of the new findings lack each required field."""
    quotable: int = 0
    """How many receipts have no quote, and a note that may hold one."""
    unpinned: int = 0
    untitled: int = 0
    unattached: int = 0
    advice: list[str] = field(default_factory=list)


def plan_import(
    base: Base,
    paths: Iterable[Path],
    credit: Mapping[str, str] | None = None,
    options: Options | None = None,
) -> ImportPlan:
    require_settings(base)
    for problem in base.problems:
        # Records that the base can't see would come in again on every run.
        if problem.file == FINDINGS:
            raise KbgenError(f"{FINDINGS}: {problem.message}", problem.hint)
    found = scan(paths, base.root)
    if not found.inputs and not found.problems:
        raise KbgenError("there is nothing to import there", WHAT_IS_READ)
    plan = ImportPlan(problems=found.problems, skipped=found.skipped)
    sources = Sources(base.config)
    for item in found.inputs:
        if item.form == "contract":
            try:
                sources.declare(*read_contract(item))
            except UnreadableError as error:
                plan.problems.append(unreadable(item.path, error))
    converted = [
        convert(item) for item in found.inputs if item.form in ("record", "text", "ledger")
    ]
    overviews = [
        convert_overview(item, sources)
        for item in found.inputs
        if item.form in ("digest", "profile")
    ]
    place_findings(sources, converted)
    advisories = (item for item in found.inputs if item.form == "osv")
    from_advisories = read_findings(advisories, sources, plan.problems)
    config = _add_sources(plan, base, sources)
    fixes = [each.fixes for each in from_advisories]
    if unread := pair_fixes(fixes, replace(base, config=config), options or Options()):
        plan.advice.append(
            f"{count(len(unread), 'source')} whose history could not be read, so fixed versions "
            f"are not paired with their commits: import again when it can be ({some(unread)})."
        )
    converted += [each.converted() for each in from_advisories]
    writer = _Writer(plan, base, config, credit)
    for finding in converted:
        writer.add(finding)
    if overviews:
        writer.add_overviews(overviews, read_lookups(found.skipped))
    for item in found.inputs:
        if item.form == "ledger":
            for entry in ledger.entries(item, plan.problems):
                writer.correct(entry)
    plan.edits = [edit for edit in (*plan.edits, *writer.edits.values()) if edit.changes]
    return plan


def _add_sources(plan: ImportPlan, base: Base, sources: Sources) -> Config:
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
        self.plan = plan
        self.base = base
        self.config = config
        self.credit = credit
        self.repos = declared_repos(config)
        self.edits: dict[str, Edit] = {}
        self.files = {name: files[0] for name, files in base.files.items()}
        self.stated: dict[str, set[str]] = {}
        """The files of this import's findings, by the id and the path of each one's original."""
        self.stamps: dict[str, tuple[str, Stamp]] = {}
        """The file and the stamp of each record that was imported, by its original's digest."""
        for file in base.selected:
            with suppress(UnreadableError):
                self.stamps |= {s.digest: (file, s) for s in stamps_in(read_text(base.root / file))}

    def add(self, finding: Converted) -> None:
        file, stamp = self.stamps.get(finding.digest, (None, None))
        is_revised = stamp and is_later(finding.revision, than=stamp.revision)
        may_say_more = stamp and finding.rests_on_history and finding.revision == stamp.revision
        try:
            if not file or not stamp or ((is_revised or may_say_more) and stamp.is_untouched):
                file = self.write(finding, file)
            elif is_revised:
                self.plan.advice.append(
                    f"{finding.origin.path} has been revised, and {file} has been edited: bring "
                    "the change in by hand, or delete the record and import it again."
                )
            else:
                self.plan.present += 1
        except UnreadableError as error:
            error.line = 1
            self.plan.problems.append(unreadable(finding.origin.path, error))
            return
        for name in (finding.stated_id, str(finding.origin.path.absolute())):
            self.stated.setdefault(id_key(name), set()).add(file)

    def add_overviews(self, overviews: list[Converted], lookups: Lookups) -> None:
        """They link to each other, so all their ids are settled before any is written."""
        ids = {}
        for overview in overviews:
            file, _ = self.stamps.get(overview.digest, (None, None))
            ids[id_key(overview.stated_id)] = Path(file).stem if file else self.free_id(overview)

        def find(name: str) -> str | None:
            file = self.file_of(name)
            return ids.get(id_key(name)) or (file and Path(file).stem)

        references = References(lookups, find)
        for overview in overviews:
            if overview.digest not in self.stamps:
                references.carry_over(overview)
            self.add(overview)
        self.plan.advice += references.report()

    def file_of(self, name: str) -> str | None:
        """The one record that had this id in its original, or else has it in the base."""
        files = self.stated.get(id_key(name))
        if not files:
            return self.files.get(id_key(name))
        return next(iter(files)) if len(files) == 1 else None

    def write(self, finding: Converted, replaced: str | None) -> str:
        """Plan the finding's file, which is a new one unless it is to replace `replaced`."""
        file = replaced or f"{FINDINGS}/{self.free_id(finding)}.md"
        name = Path(file).stem
        fields = self.fields_of(finding, name)
        text = _text(finding, fields)
        record, problems = self.read(file, text)
        is_unfinished = _lacking(record) or _unpinned(record) or problems or finding.untitled
        if is_unfinished and "status" not in fields:
            fields["status"] = "imported"
            text = _text(finding, fields)
        self.edits[file] = self.edit_to(file, text, is_new=not replaced)
        self.files[id_key(name)] = file
        self.stamps[finding.digest] = (file, Stamp(finding.digest, finding.revision))

        plan = self.plan
        if not self.edits[file].changes:
            plan.present += 1
            return file
        for reason in finding.advice:
            plan.incomplete.setdefault(reason, []).append(name)
        if replaced:
            plan.revised += 1
            return file
        self.count_new(finding, record, fields.get("status", "published"))
        for problem in problems:
            plan.advice.append(f"{file}: {problem.message}.")
        if name != finding.id:
            other = self.files.get(id_key(finding.id), "another file")
            plan.advice.append(f"{finding.origin.path} is {file}, since {other} has its id.")
        return file

    def fields_of(self, finding: Converted, name: str) -> dict[str, Any]:
        """With what only the base and the command line can tell."""
        fields = dict(finding.fields)
        extra = dict(finding.extra)
        source = self.config.sources.get(fields.get("source", ""))
        if source and finding.untitled and finding.origin.form != "osv":
            fields["title"] = title_of_id(finding.id, fields["source"], source.label)
        if self.credit:
            if "credit" in fields:
                extra["credit"] = fields["credit"]
            fields["credit"] = dict(self.credit)
        if name != finding.stated_id:
            extra.setdefault("finding_id", finding.stated_id.encode(errors="replace").decode())
        if extra:
            fields["extra"] = extra
        return fields

    def edit_to(self, file: str, text: str, is_new: bool) -> Edit:
        if is_new:
            edit = Edit(self.base.root, file, None, "")
        else:
            edit = Edit.of(self.base.root, file)
            if not all(stamp.is_untouched for stamp in stamps_in(edit.text)):
                raise FileChangedError(file)
        try:
            return edit.to(text)
        except KbgenError as error:
            raise UnreadableError(1, error.message, "split it") from None

    def count_new(self, finding: Converted, record: Record, status: str) -> None:
        plan = self.plan
        plan.added.update({record.meta.kind: 1, "receipt": len(record.citations)})
        if record.meta.kind == "finding":
            plan.statuses[status] += 1
            plan.lacking.update(_lacking(record))
        plan.quotable += sum(map(lacks_a_quote, record.citations))
        plan.unpinned += _unpinned(record)
        plan.untitled += finding.untitled
        plan.problems += finding.problems

    def free_id(self, finding: Converted) -> str:
        """Its own id, or else that with its date, or with a number."""
        names = [finding.id]
        day = str(finding.fields.get("date", ""))
        if day not in finding.id:
            names.append(f"{finding.id}-{day}")
        numbered = (f"{finding.id}-{number}" for number in itertools.count(2))
        return next(filter(self.is_free, itertools.chain(names, numbered)))

    def is_free(self, name: str) -> bool:
        is_on_disk = (self.base.root / FINDINGS / f"{name}.md").exists()
        return id_key(name) not in self.files and not is_on_disk

    def read(self, file: str, text: str) -> tuple[Record, list[Diagnostic]]:
        record, problems = read_record(self.base.root / file, file, self.config, self.repos, text)
        if not record:
            raise UnreadableError(1, problems[0].message, problems[0].hint or "mend it")
        return record, problems

    def correct(self, entry: ledger.LedgerEntry) -> None:
        """Attach a correction to each record that it names, unless it is there."""
        files = list(filter(None, map(self.file_of, entry.ids)))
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


def _lacking(record: Record) -> list[str]:
    """What a published record must have, and this one doesn't."""
    meta = record.meta
    lacking = [name for name in REQUIRED[meta.kind] if getattr(meta, name) is None]
    if meta.kind == "finding" and not (record.citations or record.range_citations):
        lacking.append("receipts")
    if meta.is_overview and not record.body.strip():
        lacking.append("body")
    return lacking


def _unpinned(record: Record) -> int:
    return sum(citation.link.unpinned for citation in record.citations)


def _same(one: Correction, other: Correction) -> bool:
    return (one.date, one.field, one.before) == (other.date, other.field, other.before)


def _text(finding: Converted, fields: dict[str, Any]) -> str:
    ordered = {name: fields[name] for name in FrontMatter.model_fields if name in fields}
    text = stamped(f"{block(ordered)}---\n{finding.body}", finding.digest, finding.revision)
    parts = split(text)
    if parse_yaml(parts.front).data != as_read(ordered) or parts.body != finding.body:
        raise UnreadableError(1, "its fields don't read back as written", "copy it in by hand")
    return text
