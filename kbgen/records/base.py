"""A knowledge base: its settings and its records."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path

from kbgen.errors import KbgenError
from kbgen.phrasing import did_you_mean
from kbgen.records.config import CONFIG_NAME, Config
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.field_errors import typed
from kbgen.records.frontmatter import read_text
from kbgen.records.permalinks import DeclaredRepos, declared_repos
from kbgen.records.probe_fields import inside
from kbgen.records.record import Record, cut_short, read_record, read_records
from kbgen.records.record_files import LEAVES_BASE, README, id_key, list_record_files, select_files
from kbgen.records.yaml_reader import Lines, UnreadableError, parse_yaml

_IS_README = "it has a record's fields, but a file of this name is never a record", "rename it"
_LONGEST_CHAIN = 20
"""Of `superseded_by`. Each link may cost a read of a file, and no real chain is this long."""
_FILES_AT_ONCE = 200
"""Enough for `read_records` to gain, without every file's text in memory together."""


@dataclass(frozen=True, slots=True)
class Base:
    root: Path
    config: Config
    config_lines: Lines
    config_ok: bool
    """False if kbgen.yml has errors: then `config` holds only the part that is right."""
    records: tuple[Record, ...]
    """The selected records that could be read, in the order of their paths."""
    files: Mapping[str, tuple[str, ...]]
    """The files of every id in the base, selected or not, by `id_key`."""
    selected: tuple[str, ...]
    """The files of the selected records, readable or not."""
    problems: tuple[Diagnostic, ...]
    """What reading found. `validate` adds the rules that need more than one field."""
    may_be_empty: bool = False

    def record_id(self, name: str) -> str | None:
        """The id that `name` means, ignoring case."""
        files = self.files.get(id_key(name))
        if not files:
            return None
        return Path(files[0]).stem

    def successors(self, record: Record) -> list[Record]:
        """The records that `superseded_by` leads through, selected or not. A circle closes once."""
        chain = [record]
        seen = {record.file}
        while len(chain) <= _LONGEST_CHAIN:
            successor = self._successor(chain[-1])
            if not successor:
                break
            chain.append(successor)
            if successor.file in seen:
                break
            seen.add(successor.file)
        return chain[1:]

    def with_predecessors(self, files: Set[str]) -> set[str]:
        """`files`, and those of the selected records whose `superseded_by` leads through them."""
        keys = {id_key(Path(file).stem) for file in files}
        found = set(files)
        for record in self.records:
            if not record.meta.superseded_by:
                continue
            for step in (record, *self.successors(record)):
                if id_key(step.meta.superseded_by or "") in keys:
                    found.add(record.file)
        return found

    def _successor(self, record: Record) -> Record | None:
        name = record.meta.superseded_by
        if not name or id_key(name) not in self.files:
            return None
        return self._read(self.files[id_key(name)][0])

    def _read(self, file: str) -> Record | None:
        # `records` is in the order of the files.
        at = bisect_left(self.records, file, key=lambda record: record.file)
        if at < len(self.records) and self.records[at].file == file:
            return self.records[at]
        path = self.root / file
        if not inside(path, self.root):
            return None
        return read_record(path, file, self.config, DeclaredRepos({}))[0]

    def only(self, records: Iterable[Record], may_be_empty: bool = False) -> "Base":
        """A narrower selection. Unreadable records stay in it, since they might belong."""
        kept = tuple(records)
        dropped = {record.file for record in self.records} - {record.file for record in kept}
        return replace(
            self,
            records=kept,
            selected=tuple(file for file in self.selected if file not in dropped),
            problems=tuple(found for found in self.problems if found.file not in dropped),
            may_be_empty=may_be_empty,
        )

    def of_sources(self, names: Iterable[str]) -> "Base":
        """The records about these sources. One with no known source is in every selection."""
        wanted: set[str | None] = set()
        problems = list(self.problems)
        for name in names:
            if key := self.config.source_id(name):
                wanted.add(key)
            else:
                message = f"--source {name} selects nothing: there is no such source"
                hint = did_you_mean(name, self.config.sources) or "give a key of `sources`"
                line = self.config_lines.of("sources")
                problems.append(Diagnostic("no-records", "error", CONFIG_NAME, line, message, hint))
        if self.may_be_empty or any(record.source in wanted for record in self.records):
            wanted.add(None)
        kept = []
        for record in self.records:
            if record.source in wanted or wanted.intersection(record.covers):
                kept.append(record)
        return replace(self, problems=tuple(problems)).only(kept, self.may_be_empty)


def find_root(start: Path, upwards: bool = True) -> Path:
    """The folder that holds kbgen.yml: `start`, or the nearest above it."""
    start = start.resolve()
    folders, where = [start], str(start)
    if upwards:
        folders += start.parents
        where += " or above it"
    for folder in folders:
        if (folder / CONFIG_NAME).exists():
            return folder
    raise KbgenError(f"there is no {CONFIG_NAME} in {where}", "`kbgen init DIR` makes a new base")


def read_config(root: Path, text: str | None = None) -> tuple[Config, Lines, list[Diagnostic]]:
    """The base's kbgen.yml, or `text` in its place, less whatever is wrong in it."""
    path = root / CONFIG_NAME
    try:
        if text is None:
            if not path.resolve().is_relative_to(root):
                raise UnreadableError(1, *LEAVES_BASE)
            text = read_text(path)
        document = parse_yaml(text)
    except UnreadableError as e:
        found = Diagnostic("record-syntax", "error", CONFIG_NAME, e.line, e.message, e.hint)
        return Config(), Lines(), [found]
    config, problems = typed(Config, document)
    wrong = [
        Diagnostic("record-field", "error", CONFIG_NAME, p.line, p.message, p.hint)
        for p in problems
    ]
    return config, document.lines, wrong + cut_short(document, CONFIG_NAME, None)


def load_base(root: Path, only: Iterable[Path] = ()) -> Base:
    """Read the base at `root`; with `only`, just the records in those files or folders."""
    root = root.resolve()
    config, lines, problems = read_config(root)
    config_ok = not any(found.severity == "error" for found in problems)
    every, links = list_record_files(root, problems)
    files: dict[str, tuple[str, ...]] = {}
    for file in every:
        key = id_key(file.rpartition("/")[2].rpartition(".")[0])
        files[key] = (*files.get(key, ()), file)
    selected = select_files(root, every, list(only), problems)

    paths = {}
    for file in selected:
        path = root / file
        if file in links and not inside(path, root):
            problems.append(Diagnostic("record-syntax", "error", file, 1, *LEAVES_BASE, path.stem))
            continue
        if path.name.lower() == README:
            problems.append(Diagnostic("record-syntax", "error", file, 1, *_IS_README, path.stem))
            continue
        paths[file] = path
    records, found = _read_in_batches(paths, config)
    problems += found
    base = Base(
        root, config, lines, config_ok, tuple(records), files, tuple(selected), tuple(problems)
    )
    return replace(base, records=tuple(_kept_until_replaced(base, record) for record in records))


def _kept_until_replaced(base: Base, record: Record) -> Record:
    """A defect stays in force while what supersedes it is a draft, is missing or leads back to it.

    Otherwise it would vanish from readers' audits, with nothing in its place.
    """
    meta = record.meta
    if meta.status != "superseded" or not meta.may_be_defect:
        return record
    chain = base.successors(record)
    if chain and chain[0].meta.status != "draft" and chain[-1].file != record.file:
        return record
    in_force = meta.model_copy(update={"status": "published"})
    return replace(record, meta=in_force, awaits_successor=True)


def _read_in_batches(
    paths: Mapping[str, Path], config: Config
) -> tuple[list[Record], list[Diagnostic]]:
    repos = declared_repos(config)
    every = list(paths.items())
    records: list[Record] = []
    problems: list[Diagnostic] = []
    for start in range(0, len(every), _FILES_AT_ONCE):
        read, found = read_records(dict(every[start : start + _FILES_AT_ONCE]), config, repos)
        records += read
        problems += found
    return records, problems
