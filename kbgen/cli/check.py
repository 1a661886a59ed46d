"""`kbgen validate` and `kbgen verify`."""

import argparse

from kbgen.checks.validation import validate
from kbgen.cli import common


def add_validate(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    common.add_source(parser)
    common.add_format(parser)
    parser.epilog = "example:\n  kbgen validate findings/double-run.md"
    parser.set_defaults(run=_validate)


def add_verify(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    common.add_source(parser)
    parser.add_argument(
        "--changed-since",
        metavar="REF",
        help="only records that differ from this git ref, or whose source's settings do",
    )
    parser.add_argument(
        "--allow-unchecked", action="store_true", help="exit 0 though something is unchecked"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="list every check")
    common.add_upstream(parser, archive=True)
    common.add_format(parser)
    parser.epilog = "example:\n  kbgen verify --repo flue=../flue --changed-since origin/main"
    parser.set_defaults(run=_verify)


def _validate(args: argparse.Namespace) -> int:
    report = validate(common.base_of(args))
    common.print_report(report, args)
    args.keep(report)
    return report.exit_code()


def _verify(args: argparse.Namespace) -> int:
    from kbgen.checks.changed import changed_since
    from kbgen.checks.verification import verify

    with common.upstream_options(args) as options:
        base = common.base_of(args)
        if args.changed_since is not None:
            base = changed_since(base, args.changed_since)
        report = verify(base, options)
    common.print_report(report, args)
    args.keep(report)
    return report.exit_code(args.allow_unchecked)
