"""`kbgen init`."""

import argparse
import shlex
from pathlib import Path

from kbgen.authoring.edits import Edit, apply_all, exclusively
from kbgen.cli.arguments import add_dry_run
from kbgen.cli.editing import say_waiting
from kbgen.cli.printing import say
from kbgen.pipeline.validate import now


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(args: argparse.Namespace) -> int:
    from kbgen.authoring.init import VARIABLE, scaffold
    from kbgen.evidence.git.worktree import top_of
    from kbgen.schemas import schema_files

    root = (args.directory or Path()) / args.folder

    def write() -> tuple[list[Edit], list[str]]:
        edits, kept = scaffold(
            root, schema_files(), now().date(), args.title, args.source, args.install_from
        )
        if not args.dry_run:
            apply_all(edits)
        return edits, kept

    edits, kept = exclusively(root, write, say_waiting)
    for edit in edits:
        say(f"{'Would write' if args.dry_run else 'Wrote'} {root / edit.file}")
    say(*(f"Kept {root / name}, which was there" for name in kept), "")
    if any(edit.file.startswith(".github/") for edit in edits):
        if not args.install_from:
            say(f"No --install-from: set the repository variable {VARIABLE} for the workflows.")
        if (outer := top_of(root)) and outer != root.resolve():
            say(f"GitHub runs only the workflows in {outer / '.github'}: move them, and add -C.")
    first = "" if root == Path() else f"cd {shlex.quote(str(root))}, then "
    if args.source:
        first += "`kbgen changes`, "
    say(f'Next: {first}`kbgen new "TITLE"` or `kbgen import PATH`.')
    return 0
