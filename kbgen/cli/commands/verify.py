"""`kbgen verify`."""

import argparse

from kbgen.cli import arguments, printing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument(
        "--changed-since",
        metavar="REF",
        help="only records that differ from this git ref, or whose source's settings do",
    )
    parser.add_argument(
        "--allow-unchecked", action="store_true", help="exit 0 though something is unchecked"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="list every warning and check")
    arguments.add_upstream(parser, archive=True)
    arguments.add_format(parser)
    parser.epilog = "example:\n  kbgen verify --repo flue=../flue --changed-since origin/main"


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.changed_since import changed_since
    from kbgen.pipeline.verify import verify

    for_reviewer = args.format == "github" and args.changed_since is not None
    with arguments.upstream_options(args) as options:
        base = arguments.base_of(args)
        if args.changed_since is not None:
            base = changed_since(base, args.changed_since)
        report = verify(base, options, states=for_reviewer)
    printing.print_report(report, args)
    if for_reviewer:
        from kbgen.report import pull_request

        printing.add_to_summary(pull_request.render(report))
    args.keep(report)
    return report.exit_code(args.allow_unchecked)
