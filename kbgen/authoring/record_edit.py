"""Changing the front matter of one record."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from kbgen.authoring import yaml_edit
from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import Edit, FileChangedError, exclusively
from kbgen.errors import KbgenError
from kbgen.records.base import Base, load_base
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.permalinks import declared_repos
from kbgen.records.record import Record, digest_of, read_record


def unchanged_since_read(record: Record) -> Edit:
    """No change yet to a record's file. Raises FileChangedError if it holds something else now."""
    edit = Edit.of(record.root, record.file)
    if digest_of(edit.text) != record.digest:
        raise FileChangedError(record.file)
    return edit


class RecordEdit:
    """A record, and its text with the changes made so far to one of its fields."""

    def __init__(self, base: Base, record: Record) -> None:
        self.record = record
        self.repos = declared_repos(base.config).preferring(record.source)
        self._config = base.config
        self._edit = unchanged_since_read(record)
        self._text = self._edit.text

    def change(self, edit: Callable[..., str], *args: Any) -> None:
        """Make one of `yaml_edit`'s edits."""
        try:
            self._text = yaml_edit.in_front_matter(self._text, edit, *args)
        except yaml_edit.UnsafeEditError as error:
            hint = "write that field as plain indented lines, or make this change by hand"
            raise KbgenError(f"{self.record.file}: {error}", hint) from None

    def result(self) -> Edit:
        """The edit, unless it would leave a field wrong that was right."""
        new, problems = self._read(self._text)
        if new and new.wrong <= self.record.wrong:
            return self._edit.to(self._text)
        _, known = self._read(self._edit.text)
        old_messages = {found.message for found in known}
        new_problems = [found for found in problems if found.message not in old_messages]
        found = new_problems[0] if new_problems else problems[-1]
        raise KbgenError(f"{self.record.file} would be wrong: {found.message}", found.hint)

    def _read(self, text: str) -> tuple[Record | None, list[Diagnostic]]:
        return read_record(self.record.path, self.record.file, self._config, self.repos, text)


def record_named(root: Path, name: Path, field: str) -> tuple[Base, Record]:
    """The base with only the record of this id or path, whose `field` must be fit to edit."""
    base = load_base(root, [name])
    is_wrong = any(field in record.wrong for record in base.records)
    for found in base.problems:
        if found.rule == "no-records":
            raise KbgenError(found.message, found.hint)
        if found.rule == "record-syntax" or (is_wrong and found.severity == "error"):
            raise KbgenError(f"{found.file}:{found.line}: {found.message}", found.hint)
    if len(base.records) != 1:
        raise KbgenError(f"{name} is not one record", "give a record's id or its file")
    require_settings(base)
    return base, base.records[0]


def edit_record(
    root: Path,
    name: Path,
    field: str,
    change: Callable[[RecordEdit], None],
    dry_run: bool = False,
    waiting: Callable[[], None] = lambda: None,
) -> Edit:
    """Read a record afresh, let `change` alter `field`, and write it, all under the base's lock."""

    def work() -> Edit:
        record_edit = RecordEdit(*record_named(root, name, field))
        change(record_edit)
        edit = record_edit.result()
        if not dry_run:
            edit.apply()
        return edit

    return exclusively(root, work, waiting)
