"""`kbgen validate`."""

import argparse

from kbgen.cli import arguments, printing
from kbgen.pipeline.validate import validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument("-v", "--verbose", action="store_true", help="list every warning")
    arguments.add_format(parser)
    parser.epilog = "example:\n  kbgen validate findings/double-run.md"


def run(args: argparse.Namespace) -> int:
    report = validate(arguments.base_of(args))
    printing.print_report(report, args)
    args.keep(report)
    return report.exit_code()
