"""`kbgen init` and `kbgen new`, and how every command that edits shows its changes."""

import argparse
import shlex
from collections.abc import Iterable
from pathlib import Path

from kbgen.authoring.edits import Edit
from kbgen.checks.validation import now
from kbgen.cli import common
from kbgen.report.terminal import one_line


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would change, and write nothing"
    )


def say(*lines: str) -> None:
    for line in lines:
        print(one_line(line))


def carry_out(edits: Iterable[Edit], args: argparse.Namespace) -> None:
    """Write the edits, or under --dry-run print them as a diff."""
    for edit in edits:
        if args.dry_run:
            say(*edit.diff())
        else:
            edit.apply()


def add_init(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        default=".",
        type=Path,
        help="no file in it is overwritten (default: here)",
    )
    parser.add_argument("--title", help="the site's title")
    parser.add_argument(
        "--source",
        metavar="[ID=]URL",
        action="append",
        default=[],
        help="the repository of software that the findings are about (repeatable)",
    )
    parser.add_argument(
        "--install-from", metavar="URL", help="where the GitHub workflows get kbgen"
    )
    add_dry_run(parser)
    parser.epilog = (
        "example:\n  kbgen init notes --source https://github.com/withastro/flue \\\n"
        "    --install-from git+https://github.com/OWNER/kbgen@COMMIT"
    )
    parser.set_defaults(run=_init)


def add_new(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE", help="the claim, as a sentence")
    parser.add_argument("--id", help="the file's name less .md (default: from the title)")
    parser.add_argument("--kind", choices=("finding", "guide"), default="finding")
    parser.add_argument("--source", metavar="ID", help="(default: the only source)")
    parser.add_argument("--date", help="the day that it speaks for (default: today)")
    parser.add_argument("--channel", help="such as tagged-release or main-unreleased")
    parser.add_argument("--half", help="capability, defect or both")
    parser.add_argument("--consequence", metavar="TEXT", help="what an operator should do")
    parser.add_argument("--publish", action="store_true", help="start as published, not as a draft")
    add_dry_run(parser)
    parser.epilog = 'example:\n  kbgen new "A failed job is retried without limit" --id retries'
    parser.set_defaults(run=_new)


def _init(args: argparse.Namespace) -> int:
    from kbgen.authoring.scaffold import VARIABLE, scaffold
    from kbgen.evidence.worktree import top_of
    from kbgen.schemas import schema_files

    root = (args.directory or Path()) / args.folder
    edits, kept = scaffold(
        root, schema_files(), now().date(), args.title, args.source, args.install_from
    )
    for edit in edits:
        if not args.dry_run:
            edit.apply()
        say(f"{'Would write' if args.dry_run else 'Wrote'} {root / edit.file}")
    say(*(f"Kept {root / name}, which was there" for name in kept), "")
    if any(edit.file.startswith(".github/") for edit in edits):
        if not args.install_from:
            say(f"No --install-from: set the repository variable {VARIABLE} for the workflows.")
        if (outer := top_of(root)) and outer != root.resolve():
            say(f"GitHub runs only the workflows in {outer / '.github'}: move them, and add -C.")
    first = "" if root == Path() else f"cd {shlex.quote(str(root))}, then "
    say(f'Next: {first}`kbgen new "TITLE"` or `kbgen import PATH`.')
    return 0


def _new(args: argparse.Namespace) -> int:
    from kbgen.authoring.outline import outline
    from kbgen.authoring.sources import require_settings

    base = common.base_of(args)
    require_settings(base)
    names = ("source", "date", "channel", "half", "consequence")
    fields = {name: getattr(args, name) for name in names}
    edit = outline(base, args.title, now().date(), fields, args.kind, args.id, args.publish)
    carry_out([edit], args)
    if not args.dry_run:
        say(f"Wrote {edit.file}. The explanation goes below its closing `---`.")
    return 0
