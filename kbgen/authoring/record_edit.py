"""Changing the front matter of one record."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from kbgen.authoring import yaml_edit
from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import Edit, FileChangedError, exclusively
from kbgen.errors import KbgenError
from kbgen.records.base import Base, load_base
from kbgen.records.permalinks import declared_repos
from kbgen.records.record import Record, read_record


class RecordEdit:
    """A record, and its text with the changes made so far to one of its fields."""

    def __init__(self, base: Base, record: Record) -> None:
        self.record = record
        self.repos = declared_repos(base.config).preferring(record.source)
        self._config = base.config
        self._edit = Edit.of(base.root, record.file)
        self._text = self._edit.text
        if self._read().digest != record.digest:
            raise FileChangedError(record.file)

    def change(self, edit: Callable[..., str], *args: Any) -> None:
        """Make one of `yaml_edit`'s edits."""
        try:
            self._text = yaml_edit.in_front_matter(self._text, edit, *args)
        except yaml_edit.UnsafeEditError as error:
            hint = "write that field as plain indented lines, or make this change by hand"
            raise KbgenError(f"{self.record.file}: {error}", hint) from None

    def result(self) -> Edit:
        self._read()
        return self._edit.to(self._text)

    def _read(self) -> Record:
        old = self.record
        new, problems = read_record(old.path, old.file, self._config, self.repos, self._text)
        if not new or new.wrong - old.wrong:
            if self._text == self._edit.text:
                raise FileChangedError(old.file)
            known = read_record(old.path, old.file, self._config, self.repos, self._edit.text)[1]
            messages = {found.message for found in known}
            found = next((p for p in problems if p.message not in messages), problems[-1])
            raise KbgenError(f"{old.file} would be wrong: {found.message}", found.hint)
        return new


def record_named(root: Path, name: Path, field: str) -> tuple[Base, Record]:
    """The base with only the record of this id or path, whose `field` must be fit to edit."""
    base = load_base(root, [name])
    is_wrong = any(field in record.wrong for record in base.records)
    for found in base.problems:
        if found.rule in ("record-syntax", "no-records") or (
            found.severity == "error" and is_wrong
        ):
            where = "" if found.rule == "no-records" else f"{found.file}:{found.line}: "
            raise KbgenError(where + found.message, found.hint)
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
