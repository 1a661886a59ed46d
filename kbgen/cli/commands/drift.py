"""`kbgen drift`."""

import argparse
import sys

from kbgen.cli import arguments, printing, web_pages
from kbgen.errors import KbgenError

_STATES = ("moved", "changed", "gone", "ambiguous", "unchecked")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument(
        "--to",
        metavar="REF",
        action="append",
        default=[],
        help="a release, tag, branch or commit (repeatable; default: the newest release)",
    )
    parser.add_argument(
        "--all-releases", action="store_true", help="a table of every stable and preview release"
    )
    parser.add_argument(
        "--fail-on",
        metavar="STATE",
        action="extend",
        type=_states,
        default=[],
        help=f"exit 1 if anything is in this state (repeatable): {', '.join(_STATES)}",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="list what is unchanged too, and whole diffs"
    )
    web_pages.add_arguments(
        parser, "in place of code, fetch each cited web page and look for its quote"
    )
    arguments.add_upstream(parser)
    arguments.add_format(parser, ("text", "json", "github", "sarif"))
    parser.epilog = "example:\n  kbgen drift --to 0.5.0 --to main --fail-on changed,gone"


def _states(text: str) -> list[str]:
    states = [state.strip().lower() for state in text.split(",")]
    for state in states:
        if state not in _STATES:
            raise argparse.ArgumentTypeError(f"`{state}` is not one of {', '.join(_STATES)}")
    return states


def _run_on_pages(args: argparse.Namespace) -> int:
    from kbgen.pipeline.page_drift import page_drift
    from kbgen.report import github, json_v1, page_drift_text

    if args.to or args.all_releases:
        raise KbgenError("--pages compares with the web as it is now, and not with a release")
    with arguments.upstream_options(args) as options:
        report = page_drift(arguments.base_of(args), options, web_pages.private_access(args))
    if args.format == "json":
        sys.stdout.write(json_v1.render_drift(report))
    elif args.format == "text":
        sys.stdout.write(page_drift_text.render(report, printing.wants_color(), args.verbose))
    elif args.format == "github":
        printing.print_for_github(*github.render_drift(report))
    else:
        printing.print_report(report, args)
    states = {found.state for found in report.drift}
    if states.intersection(args.fail_on) or report.exit_code():
        return 1
    return 3 if "unchecked" in states else 0


def run(args: argparse.Namespace) -> int:
    if web_pages.are_wanted(args):
        return _run_on_pages(args)

    from kbgen.pipeline.drift import drift
    from kbgen.report import drift_text, github, json_v1

    with arguments.upstream_options(args) as options:
        report = drift(arguments.base_of(args), options, args.to, args.all_releases)
    if args.format == "json":
        sys.stdout.write(json_v1.render_drift(report))
    elif args.format == "text":
        color = printing.wants_color()
        sys.stdout.write(drift_text.render(report, color, args.all_releases, args.verbose))
    elif args.format == "github":
        printing.print_for_github(*github.render_drift(report))
    else:
        printing.print_report(report, args)
    states = {found.state for found in report.drift}
    if states.intersection(args.fail_on):
        return 1
    # A gate that could compare nothing, as with a misspelt --to, must not pass.
    return report.exit_code() or (3 if args.fail_on and states == {"unchecked"} else 0)
