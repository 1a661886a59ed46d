"""`kbgen cite` and `kbgen pin`."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from kbgen.authoring.citing import Request, cite
from kbgen.authoring.pinning import plan_pins
from kbgen.authoring.receipts import add_receipt, record_named
from kbgen.authoring.sources import require_settings, settings_only
from kbgen.authoring.yamlout import block
from kbgen.cli import common
from kbgen.cli.author import add_dry_run, carry_out, say
from kbgen.errors import KbgenError
from kbgen.records.base import Base, find_root
from kbgen.report.terminal import count, one_line


def add_cite(parser: argparse.ArgumentParser) -> None:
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
    common.add_upstream(parser)
    add_dry_run(parser)
    parser.epilog = (
        "examples:\n  kbgen cite ../widget/jobs.py:10-20 --into retries\n"
        "  kbgen cite https://github.com/OWNER/widget/blob/main/jobs.py#L10-L20\n"
        '  kbgen cite --source widget --at v1.2.0 --quote "while True"'
    )
    parser.set_defaults(run=_cite)


def add_pin(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    common.add_source(parser)
    parser.add_argument(
        "--release",
        metavar="[SOURCE=]VERSION",
        action="append",
        default=[],
        help="only record this release's commit and archive hash in kbgen.yml (repeatable)",
    )
    common.add_upstream(parser)
    add_dry_run(parser)
    parser.epilog = "examples:\n  kbgen pin --dry-run\n  kbgen pin --release widget=1.2.0"
    parser.set_defaults(run=_pin)


def _cite(args: argparse.Namespace) -> int:
    if args.into:
        # From a checkout, the path of a record is enough to tell its base.
        by_path = args.into.is_file() and not args.directory
        root = find_root(args.into.parent) if by_path else common.root_of(args)
        base, record = record_named(root, args.into)
    else:
        base, record = _base_if_any(args), None
    require_settings(base)
    with common.upstream_options(args) as options:
        cited = cite(base, Request(args.target, args.quote, args.at, args.source, record), options)
    for kind, remarks in (("note", cited.notes), ("warning", cited.warnings)):
        for remark in remarks:
            print(f"kbgen: {kind}: {one_line(remark)}", file=sys.stderr)
    given = {"url": cited.url, "quote": cited.quote, "note": args.note, "role": args.role}
    receipt = {name: value for name, value in given.items() if value}
    if not (record and args.dry_run):
        say(*block([receipt]).rstrip("\n").split("\n"))
    if record:
        edit = add_receipt(base, record, receipt, cited.tags)
        carry_out([edit], args)
        if not args.dry_run:
            say(f"Added to {edit.file}." if edit.changes else f"{edit.file} has it already.")
    return 0


def _base_if_any(args: argparse.Namespace) -> Base:
    """In a checkout that is in no base, its remote is enough to make a link."""
    try:
        return settings_only(common.root_of(args))
    except KbgenError:
        if args.directory:
            raise
        return settings_only(Path.cwd(), "")


def _pin(args: argparse.Namespace) -> int:
    if args.release and args.files:
        raise KbgenError("--release changes only kbgen.yml, so it takes no FILE")
    if len(args.source) == 1:
        args.release = [r if "=" in r else f"{args.source[0]}={r}" for r in args.release]
    with common.upstream_options(args) as options:
        plan = plan_pins(common.base_of(args), options, args.release)
    carry_out(plan.edits, args)
    for state, file, line, message, hint in plan.outcomes:
        say(f"{file}:{line}: {state}: {message}", *([f"  hint: {hint}"] if hint else []))
    states = Counter(outcome.state for outcome in plan.outcomes)
    if not states:
        say("There is nothing to pin.")
        return 0
    say(
        "",
        f"{'Would pin' if args.dry_run else 'Pinned'} "
        f"{count(states['pinned'] + states['estimate'], 'link')} "
        f"({states['estimate']:,} by estimate) and {count(states['recorded'], 'value')} in "
        f"kbgen.yml; {count(states['error'], 'error')}, {states['unchecked']:,} unchecked.",
    )
    return 1 if states["error"] else 3 if states["unchecked"] else 0
