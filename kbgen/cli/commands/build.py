"""`kbgen build`."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from kbgen.cli import arguments, printing
from kbgen.cli.printing import announce, progress, warn
from kbgen.phrasing import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, help="(default: the base's build/)")
    parser.add_argument(
        "--keep-going", action="store_true", help="publish errors as failures; still exits 1"
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="publish nothing, and exit 3, if anything is unchecked",
    )
    arguments.add_fail_on(parser, "publish nothing and exit 1")
    parser.add_argument(
        "--require-upstream",
        action="store_true",
        help="publish nothing, and exit 3, if a source's repository or registry doesn't answer",
    )
    parser.add_argument(
        "--allow-outage",
        metavar="SOURCE",
        action="append",
        default=[],
        help="with --require-upstream, a source that may be down (repeatable)",
    )
    parser.add_argument(
        "--url", type=_address, help="the site's public address, in place of kbgen.yml's `url`"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="list every warning and check")
    arguments.add_upstream(parser, archive=True)
    arguments.add_format(parser)
    parser.epilog = "example:\n  kbgen build --out public"


def _address(text: str) -> str:
    from kbgen.records.scalars import web_url

    try:
        address = web_url(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if "?" in address or "#" in address:
        raise argparse.ArgumentTypeError("give the address of a folder, with no ? or #")
    return address


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.verify import verify
    from kbgen.site.build import build_site
    from kbgen.site.publish.output import claim
    from kbgen.site.publish.policy import refusal, sources_except
    from kbgen.site.publish.renderer import rendering

    root = arguments.root_of(args)
    out = claim(args.out or root / "build", root)
    base = arguments.base_of(args)
    required: set[str] = set()
    if args.require_upstream and base.config_ok:
        required = sources_except(base.config, args.allow_outage)
    with rendering(base.root) as renderer:
        with arguments.upstream_options(args) as options:
            report = verify(base, replace(options, on_receipts=renderer.start), compare=True)
        printing.print_report(report, args)
        sys.stdout.flush()
        if reason := refusal(report, args.keep_going, args.strict, required, args.fail_on):
            forced = not args.keep_going and not refusal(
                report, True, args.strict, required, args.fail_on
            )
            advice = " --keep-going publishes errors as failures." if forced else ""
            announce(f"The site was not built: {reason}.{advice}", args)
            return report.exit_code(fail_on=args.fail_on) or 3
        with progress() as show:
            built = build_site(report, out, show, url=args.url, renderer=renderer)
    args.keep(report)
    warn(built.warnings)
    if report.no_history:
        announce(f"The feeds go by the records' own dates, since {report.no_history}.", args)
    where = os.path.relpath(out) if out.is_relative_to(Path.cwd()) else out
    announce(f"Wrote {count(built.pages, 'page')} to {where}.", args)
    return report.exit_code(allow_unchecked=not args.strict)
