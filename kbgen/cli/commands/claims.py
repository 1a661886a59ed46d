"""`kbgen claims`."""

import argparse
import sys

from kbgen.cli import arguments, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="show each excerpt whole, as JSON always does"
    )
    arguments.add_upstream(parser, archive=True)
    arguments.add_format(parser, ("text", "json"))
    parser.epilog = "example:\n  kbgen claims findings/retries.md"


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.claims import sentences_with_evidence
    from kbgen.pipeline.verify import verify
    from kbgen.report import claims_output

    with arguments.upstream_options(args) as options:
        report = verify(arguments.base_of(args), options)
    sentences = sentences_with_evidence(report)
    if args.format == "json":
        sys.stdout.write(claims_output.as_json(report, sentences))
    else:
        color = printing.wants_color()
        sys.stdout.write(claims_output.as_text(report, sentences, color, args.verbose))
    args.keep(report)
    return report.exit_code(allow_unchecked=True)
