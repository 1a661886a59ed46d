"""`kbgen archive`."""

import argparse
import sys
from pathlib import Path

from kbgen.cli import arguments, printing
from kbgen.errors import KbgenError
from kbgen.files import write_atomically
from kbgen.phrasing import count
from kbgen.report.terminal import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help="the pack to write")
    parser.add_argument(
        "--force", action="store_true", help="replace FILE though evidence in it is then lost"
    )
    arguments.add_upstream(parser)
    arguments.add_format(parser)
    parser.epilog = "example:\n  kbgen archive --out evidence.pack"


def run(args: argparse.Namespace) -> int:
    from kbgen.evidence.git.pack import objects_in
    from kbgen.pipeline.archive import make_archive

    out: Path = args.out
    if out.exists() and out.stat().st_size:
        with out.open("rb") as existing:
            if existing.read(4) != b"PACK":
                raise KbgenError(f"{out} exists and is not an archive", "choose another name")
    with arguments.upstream_options(args) as options:
        report, pack, objects = make_archive(arguments.base_of(args), options)
    printing.print_report(report, args)
    code = report.exit_code()
    if not pack:
        print("Nothing was written: no line or file receipt is verified in git.", file=sys.stderr)
        return code or 1

    def keep_what_would_be_lost() -> None:
        # The old file may be the last copy of what upstream no longer serves.
        is_at_stake = out.exists() and out.stat().st_size and not args.force
        if is_at_stake and (lost := objects_in(out) - objects):
            held = count(len(lost), "object")
            raise KbgenError(
                f"{out} was kept: it holds {held} that the new one would lack",
                "write to another file, or replace it with --force",
            )

    write_atomically(out, pack, keep_what_would_be_lost)
    receipts = count(report.summary["verified"], "receipt")
    done = (
        f"Wrote {out}: {count(len(objects), 'object')} for {receipts}, {count(len(pack), 'byte')}."
    )
    print(one_line(done), file=sys.stderr)
    return code
