"""`kbgen cite`."""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from kbgen.authoring.citing import record_fields
from kbgen.authoring.citing.changes import cite_fix, cite_start
from kbgen.authoring.citing.citer import CiteDefaults, Citer, refusing
from kbgen.authoring.citing.evidence_ids import checked_id, claim_link
from kbgen.authoring.citing.receipts import cite_receipt
from kbgen.authoring.citing.searches import cite_search
from kbgen.authoring.config_access import require_settings, settings_only
from kbgen.authoring.edits import Edit, apply_all
from kbgen.authoring.record_edit import RecordEdit, edit_record, record_named
from kbgen.authoring.yaml_writer import block
from kbgen.cli import arguments
from kbgen.cli.arguments import add_dry_run
from kbgen.cli.editing import say_waiting
from kbgen.cli.printing import say, warn
from kbgen.errors import KbgenError
from kbgen.records.base import Base, find_root
from kbgen.records.record import Record
from kbgen.report.cite_output import CitedField, CiteReport
from kbgen.report.terminal import one_line

# The flags that say something about each field's entry.
_FLAGS = {
    "receipts": ("quote", "note", "role", "id"),
    "searches": ("note", "path", "ignore_case", "expect", "only_in", "id"),
    "fixed": ("version",),
    "introduced": (),
}


class _Entry(NamedTuple):
    value: Any
    add: Callable[[RecordEdit], str | None]
    """Puts it in a record, and returns the id that it has there."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="PATH[:FIRST[-LAST]]|PATH::NAME|URL",
        nargs="?",
        help="a file in your checkout, a path in the source, a link copied from a forge, a commit, "
        "a release, a pull request as '#NUMBER', or a web page, which --quote saves a copy of",
    )
    parser.add_argument(
        "--quote",
        "--phrase",
        metavar="PHRASE",
        help="words in what is cited (default for lines: chosen for you); alone, it finds them",
    )
    parser.add_argument(
        "--at",
        "--ref",
        metavar="REF",
        help="a release, branch or commit (default: your checkout's, else the record's one "
        "version, else the default branch)",
    )
    parser.add_argument("--source", metavar="ID", help="(default: the record's, or the only one)")
    parser.add_argument("--into", metavar="RECORD", type=Path, help="add it to this id or file")
    parser.add_argument("--note", metavar="TEXT", help="what the reader should notice")
    parser.add_argument(
        "--id",
        metavar="ID",
        type=checked_id,
        help="for claims to link to (default with --into: chosen for you)",
    )
    parser.add_argument("--role", choices=("evidence", "context"), help="(default: evidence)")

    others = parser.add_argument_group("in the place of a receipt")
    kind = others.add_mutually_exclusive_group()
    change: dict[str, Any] = {"metavar": "CHANGE", "nargs": "?", "const": ""}
    kind.add_argument(
        "--fixed",
        **change,
        action="append",
        help="where it was fixed: a version, commit, link, '#NUMBER' or checkout",
    )
    kind.add_argument("--introduced", **change, help="where it began; 0 for the beginning")
    kind.add_argument("--search", metavar="PATTERN", help="an extended regular expression")
    others.add_argument("--version", help="with --fixed: the first release that has that change")
    others.add_argument(
        "--path", metavar="GLOB", action="append", help="with --search: where to look (repeatable)"
    )
    others.add_argument("-i", "--ignore-case", action="store_true", help="with --search")
    others.add_argument(
        "--expect", metavar="none|some|COUNT", help="with --search (default: what it finds)"
    )
    others.add_argument(
        "--only-in",
        metavar="GLOB",
        action="append",
        help="with --search: expect matches, and only in these files (repeatable)",
    )
    arguments.add_upstream(parser)
    arguments.add_format(parser, ("text", "json"))
    add_dry_run(parser)
    parser.epilog = (
        "examples:\n  kbgen cite ../widget/jobs.py:10-20 --into retries\n"
        "  kbgen cite jobs.py::Worker.run --at 1.2.0\n"
        "  kbgen cite https://github.com/OWNER/widget/blob/main/jobs.py#L10-L20\n"
        '  kbgen cite --source widget --at v1.2.0 --quote "while True"\n'
        "  kbgen cite --search max_retries --path src --at 1.2.0 --into retries\n"
        "  kbgen cite --fixed '#412' --version 1.3.0 --into retries"
    )


def run(args: argparse.Namespace) -> int:
    field = _field_of(args)
    base, record = _base_and_record(args, field)
    require_settings(base)
    with arguments.upstream_options(args) as options, refusing():
        citer = Citer(base, CiteDefaults(args.at, args.source, record), options)
        value, add = _ENTRIES[field](citer, args)

    def add_with_id(record_edit: RecordEdit) -> None:
        if name := add(record_edit):
            value["id"] = name

    edit = None
    if record:
        edit = edit_record(base.root, record.path, field, add_with_id, args.dry_run, say_waiting)
    # Last, so that a record that can't be edited leaves no stray copy of a page.
    if not args.dry_run:
        apply_all(citer.new_files)
    if args.format == "json":
        _print_json(citer, field, value, edit, args.dry_run)
    else:
        _print_text(citer, field, value, edit, args.dry_run)
    return 0


def _base_and_record(args: argparse.Namespace, field: CitedField) -> tuple[Base, Record | None]:
    if not args.into:
        return _base_if_any(args), None
    if args.into.is_file() and not args.directory:
        # From a checkout, the path of a record is enough to tell its base.
        root = find_root(args.into.parent)
    else:
        root = arguments.root_of(args)
    return record_named(root, args.into, field)


def _field_of(args: argparse.Namespace) -> CitedField:
    field: CitedField = "receipts"
    if args.fixed is not None:
        field = "fixed"
    elif args.introduced is not None:
        field = "introduced"
    elif args.search is not None:
        field = "searches"
    for flag in chain.from_iterable(_FLAGS.values()):
        if getattr(args, flag) not in (None, False) and flag not in _FLAGS[field]:
            message = f"--{flag.replace('_', '-')} says nothing about an entry of `{field}`"
            raise KbgenError(message, "see `kbgen cite --help`")
    return field


def _receipt(citer: Citer, args: argparse.Namespace) -> _Entry:
    cited = cite_receipt(citer, args.target or "", args.quote)
    receipt = _given(
        url=cited.url,
        quote=cited.quote,
        note=args.note,
        role=args.role,
        versions=cited.versions,
        id=args.id,
    )
    return _Entry(receipt, partial(record_fields.add_receipt, receipt=receipt, tags=citer.tags))


def _search(citer: Citer, args: argparse.Namespace) -> _Entry:
    paths = list(args.path or ())
    if args.target:
        paths.insert(0, args.target)
    only_in = args.only_in or ()
    search = cite_search(citer, args.search, paths, args.ignore_case, args.expect, only_in)
    search |= _given(note=args.note, id=args.id)
    return _Entry(search, partial(record_fields.add_search, search=search))


def _fix(citer: Citer, args: argparse.Namespace) -> _Entry:
    names = [name.strip() for name in (args.target, *args.fixed) if name]
    if not names:
        names.append("")  # The commit of the checkout that the user stands in.
    if args.version:
        names.append(args.version)
    fix = cite_fix(citer, names)
    return _Entry(record_fields.plain(fix), partial(record_fields.add_fix, fix=fix))


def _start(citer: Citer, args: argparse.Namespace) -> _Entry:
    if args.target and args.introduced:
        raise KbgenError("`introduced` is one version or one change, and this names two")
    start = cite_start(citer, (args.target or args.introduced).strip())
    record = citer.scope.record
    if record and record.meta.introduced not in (None, start):
        citer.notes.append(f"this replaces {record.meta.introduced}")
    return _Entry(start, partial(record_fields.set_introduced, value=start))


_ENTRIES = {"receipts": _receipt, "searches": _search, "fixed": _fix, "introduced": _start}


def _given(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _as_yaml(field: str, value: Any) -> str:
    """A receipt is pasted under `receipts`, which a record has. The others bring their name."""
    if field == "receipts":
        return block([value])
    if field == "introduced":
        return block({field: value})
    return block({field: [value]})


def _print_text(citer: Citer, field: str, value: Any, edit: Edit | None, dry_run: bool) -> None:
    for note in dict.fromkeys(citer.notes):
        print(f"kbgen: note: {one_line(note)}", file=sys.stderr)
    warn(dict.fromkeys(citer.warnings))
    if edit and dry_run:
        say(*edit.diff())
        return
    say(*_as_yaml(field, value).rstrip("\n").split("\n"))
    if edit:
        say(f"Added to {edit.file}." if edit.changes else f"{edit.file} has it already.")
        if link := _claim_link(value):
            say(f"To tie a sentence to it, write: {link}")


def _claim_link(value: Any) -> str | None:
    return claim_link(value["id"]) if isinstance(value, dict) and "id" in value else None


def _print_json(
    citer: Citer, field: CitedField, value: Any, edit: Edit | None, dry_run: bool
) -> None:
    result: CiteReport = {
        "format": 1,
        "field": field,
        "value": value,
        "yaml": _as_yaml(field, value),
        "link": _claim_link(value),
        "notes": list(dict.fromkeys(citer.notes)),
        "warnings": list(dict.fromkeys(citer.warnings)),
        "file": edit.file if edit else None,
        "diff": "".join(f"{line}\n" for line in edit.diff()) if edit else None,
        "written": bool(edit and edit.changes and not dry_run),
    }
    print(json.dumps(result, indent=2))


def _base_if_any(args: argparse.Namespace) -> Base:
    """In a checkout that is in no base, its remote is enough to make a link."""
    try:
        return settings_only(arguments.root_of(args))
    except KbgenError:
        if args.directory:
            raise
        return settings_only(Path.cwd(), "")
