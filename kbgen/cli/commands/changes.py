"""`kbgen changes`."""

import argparse
import sys
from dataclasses import replace

from kbgen.cli import arguments, printing
from kbgen.errors import KbgenError
from kbgen.records.dates import is_future


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", metavar="SOURCE", nargs="*", help="keys of `sources` (default: all)"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--since",
        metavar="DAY",
        type=arguments.day,
        help="the first day, in UTC (default: that of the source's newest finding)",
    )
    start.add_argument(
        "--from", dest="from_release", metavar="VERSION", help="leave out what this release has"
    )
    end = parser.add_mutually_exclusive_group()
    end.add_argument(
        "--until", metavar="DAY", type=arguments.day, help="the last day (default: today)"
    )
    end.add_argument(
        "--to", dest="to_release", metavar="VERSION", help="only what this release has"
    )
    parser.add_argument("--uncited", action="store_true", help="hide what a finding cites")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="list every change, with its date and link"
    )
    arguments.add_upstream(parser)
    arguments.add_format(parser, ("text", "json"))
    parser.epilog = (
        "examples:\n  kbgen changes --since 2026-09-21 --uncited\n"
        "  kbgen changes widget --from 1.2.0 --to 1.3.0"
    )


def run(args: argparse.Namespace) -> int:
    from kbgen.authoring.config_access import require_settings, source_named
    from kbgen.pipeline.changes import AskedWindow, changes
    from kbgen.report import changes_json, changes_text

    if args.since and is_future(args.since):
        raise KbgenError(f"--since {args.since} is in the future", "check the year")
    asked = AskedWindow(args.since, args.until, args.from_release, args.to_release)
    with arguments.upstream_options(args) as options:
        base = arguments.base_of(args)
        require_settings(base)
        if not base.config.sources:
            raise KbgenError("the base has no source", "add one under `sources` in kbgen.yml")
        names = [source_named(base, name) for name in args.sources]
        sources = changes(base, names, asked, options)

    if args.uncited:
        for position, source in enumerate(sources):
            uncited = tuple(change for change in source.changes if not change.cited_by)
            sources[position] = replace(source, changes=uncited)
    unreadable = [found for found in base.problems if found.severity == "error"]
    if args.format == "json":
        sys.stdout.write(changes_json.render(sources, unreadable))
    else:
        color = printing.wants_color()
        sys.stdout.write(
            changes_text.render(sources, unreadable, color, args.verbose, args.uncited)
        )
    args.keep(base)
    if unreadable:
        return 1
    return 3 if any(source.unread for source in sources) else 0
