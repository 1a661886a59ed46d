"""`kbgen review`."""

import argparse
import sys

from kbgen.cli import arguments, printing
from kbgen.errors import KbgenError

_RESULTS = {"applies": "applies to", "fixed": "is fixed in", "not-yet": "is not yet in"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument("--check", action="store_true", help="exit 1 unless the list is empty")
    parser.add_argument("-v", "--verbose", action="store_true", help="show whole diffs")
    arguments.add_upstream(parser)
    arguments.add_format(parser, ("text", "json", "github"))
    adding = parser.add_argument_group("adding a review to one record")
    adding.add_argument("--at", metavar="VERSION", help="the release that you read")
    adding.add_argument("--result", choices=tuple(_RESULTS), type=str.lower, help="what you found")
    adding.add_argument("--note", metavar="TEXT", help="what you saw")
    adding.add_argument(
        "--model-labelled", action="store_true", help="a language model read it, not a person"
    )
    arguments.add_dry_run(parser)
    parser.epilog = (
        "examples:\n  kbgen review --check\n"
        '  kbgen review retries --at 1.3.0 --result applies --note "The loop only moved."'
    )


def run(args: argparse.Namespace) -> int:
    is_adding = args.at or args.result or args.note or args.model_labelled
    return _add(args) if is_adding else _list(args)


def _list(args: argparse.Namespace) -> int:
    from kbgen.pipeline.review import review_list
    from kbgen.report import review_output

    with arguments.upstream_options(args) as options:
        report, items = review_list(arguments.base_of(args), options)
    if args.format == "json":
        sys.stdout.write(review_output.as_json(report, items))
    elif args.format == "github":
        printing.print_for_github(*review_output.for_github(report, items))
    else:
        sys.stdout.write(review_output.as_text(report, items, printing.wants_color(), args.verbose))
    if args.check and items:
        return 1
    # An outage empties the list too, and must not pass for upkeep that was done.
    unread = any(source.unread for source in report.sources.values())
    return report.exit_code(allow_unchecked=True) or (3 if unread else 0)


def _add(args: argparse.Namespace) -> int:
    from kbgen.authoring.add_review import add_review
    from kbgen.authoring.record_edit import record_named
    from kbgen.cli.editing import say_waiting
    from kbgen.pipeline.applies import applies
    from kbgen.pipeline.review import release_to_review
    from kbgen.pipeline.validate import now
    from kbgen.report.applies_output import outcome

    if len(args.files) != 1 or not args.at or not args.result:
        usage = "kbgen review ID --at VERSION --result applies (or fixed, or not-yet)"
        raise KbgenError("a review needs one record, --at and --result", usage)
    root, name = arguments.root_of(args), args.files[0]
    with arguments.upstream_options(args) as options:
        version, warning = release_to_review(*record_named(root, name, "reviews"), args.at, options)
    printing.warn([warning] if warning else [])
    edit = add_review(
        root,
        name,
        version,
        args.result,
        now().date(),
        args.note,
        args.model_labelled,
        args.dry_run,
        say_waiting,
    )
    if args.dry_run:
        printing.say(*edit.diff())
        return 0
    done = f"Recorded in {edit.file}: it {_RESULTS[args.result]} {version}."
    printing.say(done if edit.changes else f"{edit.file} has that review already.")
    if not warning:
        # One review speaks for other releases too, and may contradict the rest of the record.
        with arguments.upstream_options(args) as options:
            report = applies(arguments.base_of(args), options)
        for line in outcome(report, printing.wants_color()):
            print(line)
    return 0
