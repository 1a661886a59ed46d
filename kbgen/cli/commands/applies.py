"""`kbgen applies`."""

import argparse
import sys

from kbgen.cli import arguments, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument(
        "--at",
        metavar="VERSION",
        action="append",
        default=[],
        help="only this release (repeatable)",
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="list every range")
    parser.add_argument(
        "--explain", action="store_true", help="list every sign and doubt behind each answer"
    )
    arguments.add_upstream(parser)
    arguments.add_format(parser, ("text", "json"))
    parser.epilog = "examples:\n  kbgen applies\n  kbgen applies --source widget --at 1.2.0"


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.applies import applies
    from kbgen.report import applies_output

    with arguments.upstream_options(args) as options:
        report = applies(arguments.base_of(args), options, args.at, args.explain)
    if args.format == "json":
        sys.stdout.write(applies_output.as_json(report, args.explain))
    else:
        color = printing.wants_color()
        sys.stdout.write(
            applies_output.as_text(report, color, args.at, args.verbose or args.explain)
        )
    args.keep(report)
    unread = any(source.unread for source in report.sources.values())
    return report.exit_code(allow_unchecked=True) or (3 if unread else 0)
