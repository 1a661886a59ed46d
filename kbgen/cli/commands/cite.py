"""`kbgen cite`."""

import argparse
import sys
from pathlib import Path

from kbgen.authoring.add_receipt import add_receipt
from kbgen.authoring.cite import Request, cite
from kbgen.authoring.config_access import require_settings, settings_only
from kbgen.authoring.record_edit import edit_record, record_named
from kbgen.authoring.yaml_writer import block
from kbgen.cli import arguments
from kbgen.cli.arguments import add_dry_run
from kbgen.cli.editing import say_waiting
from kbgen.cli.printing import say
from kbgen.errors import KbgenError
from kbgen.records.base import Base, find_root
from kbgen.report.terminal import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="PATH[:FIRST[-LAST]]|URL",
        nargs="?",
        help="a file in your checkout, a path in the source, or a link copied from a forge",
    )
    parser.add_argument(
        "--quote",
        "--phrase",
        metavar="PHRASE",
        help="words in the lines (default: chosen for you); without lines, it finds them",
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
    parser.add_argument("--role", choices=("evidence", "context"), help="(default: evidence)")
    arguments.add_upstream(parser)
    add_dry_run(parser)
    parser.epilog = (
        "examples:\n  kbgen cite ../widget/jobs.py:10-20 --into retries\n"
        "  kbgen cite https://github.com/OWNER/widget/blob/main/jobs.py#L10-L20\n"
        '  kbgen cite --source widget --at v1.2.0 --quote "while True"'
    )


def run(args: argparse.Namespace) -> int:
    if args.into:
        # From a checkout, the path of a record is enough to tell its base.
        by_path = args.into.is_file() and not args.directory
        root = find_root(args.into.parent) if by_path else arguments.root_of(args)
        base, record = record_named(root, args.into, "receipts")
    else:
        base, record = _base_if_any(args), None
    require_settings(base)
    with arguments.upstream_options(args) as options:
        cited = cite(base, Request(args.target, args.quote, args.at, args.source, record), options)
    for kind, remarks in (("note", cited.notes), ("warning", cited.warnings)):
        for remark in remarks:
            print(f"kbgen: {kind}: {one_line(remark)}", file=sys.stderr)
    given = {"url": cited.url, "quote": cited.quote, "note": args.note, "role": args.role}
    receipt = {name: value for name, value in given.items() if value}
    if not (record and args.dry_run):
        say(*block([receipt]).rstrip("\n").split("\n"))
    if record:
        edit = edit_record(
            base.root,
            record.path,
            "receipts",
            lambda edit: add_receipt(edit, receipt, cited.tags),
            args.dry_run,
            say_waiting,
        )
        if args.dry_run:
            say(*edit.diff())
        else:
            say(f"Added to {edit.file}." if edit.changes else f"{edit.file} has it already.")
    return 0


def _base_if_any(args: argparse.Namespace) -> Base:
    """In a checkout that is in no base, its remote is enough to make a link."""
    try:
        return settings_only(arguments.root_of(args))
    except KbgenError:
        if args.directory:
            raise
        return settings_only(Path.cwd(), "")
