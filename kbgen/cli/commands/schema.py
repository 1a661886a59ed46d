"""`kbgen schema`."""

import argparse
from pathlib import Path

from kbgen.cli import arguments
from kbgen.files import write_atomically
from kbgen.report.terminal import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, help="(default: the base's schema/)")
    parser.epilog = "example:\n  kbgen schema"


def run(args: argparse.Namespace) -> int:
    from kbgen.schemas import schema_files

    folder = args.out or arguments.root_of(args) / "schema"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in schema_files().items():
        write_atomically(folder / name, text.encode())
        print(one_line(f"Wrote {folder / name}"))
    return 0
