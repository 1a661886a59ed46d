"""`kbgen trace`."""

import argparse
import sys

from kbgen.cli import arguments, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show every commit, and whole diffs"
    )
    arguments.add_upstream(parser)
    arguments.add_format(parser, ("text", "json"))
    parser.epilog = "example:\n  kbgen trace proxy-zone"


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.trace import trace
    from kbgen.report import trace_output

    with arguments.upstream_options(args) as options:
        report, traces = trace(arguments.base_of(args), options)
    if args.format == "json":
        sys.stdout.write(trace_output.as_json(report, traces))
    else:
        sys.stdout.write(trace_output.as_text(report, traces, printing.wants_color(), args.verbose))
    if errors := report.exit_code(allow_unchecked=True):
        return errors
    return 3 if any(each.unread for each in traces) else 0
