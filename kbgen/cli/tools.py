"""`kbgen schema` and `kbgen completion`."""

import argparse
from pathlib import Path

from kbgen.cli import common
from kbgen.files import write_atomically
from kbgen.report.terminal import one_line


def add_schema(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, help="(default: the base's schema/)")
    parser.epilog = "example:\n  kbgen schema"
    parser.set_defaults(run=_schema)


def add_completion(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    parser.epilog = 'example:\n  eval "$(kbgen completion bash)"'
    parser.set_defaults(run=_completion)


def _schema(args: argparse.Namespace) -> int:
    from kbgen.schemas import schema_files

    folder = args.out or common.root_of(args) / "schema"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in schema_files().items():
        write_atomically(folder / name, text.encode())
        print(one_line(f"Wrote {folder / name}"))
    return 0


def _completion(args: argparse.Namespace) -> int:
    import shtab

    from kbgen.cli.main import make_parser

    print(shtab.complete(make_parser(), args.shell))
    return 0
