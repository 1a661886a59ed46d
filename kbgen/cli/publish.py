"""`kbgen build` and `kbgen serve`."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Iterable, Set
from contextlib import closing, suppress
from pathlib import Path

from kbgen.checks.results import Report
from kbgen.cli import common
from kbgen.errors import KbgenError
from kbgen.report.terminal import count, one_line


def add_build(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", type=Path, help="(default: the base's build/)")
    parser.add_argument(
        "--keep-going", action="store_true", help="publish errors as failures; still exits 1"
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="publish nothing, and exit 3, if anything is unchecked",
    )
    common.add_upstream(parser, archive=True)
    common.add_format(parser)
    parser.epilog = "example:\n  kbgen build --out public"
    parser.set_defaults(run=_build)


def add_serve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
    common.add_upstream(parser, archive=True)
    parser.epilog = "example:\n  kbgen serve --offline --port 8080"
    parser.set_defaults(run=_serve, format="text")


def _build(args: argparse.Namespace) -> int:
    from kbgen.checks.verification import verify
    from kbgen.site.build import build_site, refusal
    from kbgen.site.output import claim

    root = common.root_of(args)
    out = claim(args.out or root / "build", root)
    with common.upstream_options(args) as options:
        report = verify(common.base_of(args), options, compare=True)
    common.print_report(report, args)
    sys.stdout.flush()
    if reason := refusal(report, args.keep_going, args.strict):
        forced = not args.keep_going and not refusal(report, True, args.strict)
        advice = " --keep-going publishes errors as failures." if forced else ""
        _say(f"The site was not built: {reason}.{advice}", args)
    else:
        with common.progress() as progress:
            built = build_site(report, out, progress)
        _warn(built.warnings)
        where = os.path.relpath(out) if out.is_relative_to(Path.cwd()) else out
        _say(f"Wrote {count(built.pages, 'page')} to {where}.", args)
    return report.exit_code(allow_unchecked=not args.strict)


def _serve(args: argparse.Namespace) -> int:
    from kbgen.site.build import refusal
    from kbgen.site.serve import Preview
    from kbgen.site.watching import edits, snapshot, verify_again

    def rebuild(previous: Report | None, changed: Set[str]) -> Report | None:
        with common.upstream_options(args) as options:
            report = verify_again(root, options, previous, changed)
            reason = refusal(report, keep_going=True)
            built = None if reason else preview.show(report, options.progress)
        common.print_report(report, args)
        if not built:
            _say(f"The site was not built: {reason}.", args)
            return None
        _warn(built.warnings)
        _say(f"Serving {count(built.pages, 'page')} at {preview.url} (Ctrl-C stops)", args)
        return report

    def complain(error: KbgenError) -> None:
        _warn([error.message + (f" ({error.hint})" if error.hint else "")])

    root = common.root_of(args)
    with (
        tempfile.TemporaryDirectory(prefix="kbgen-", ignore_cleanup_errors=True) as folder,
        closing(Preview(Path(folder), args.port, complain)) as preview,
        suppress(KeyboardInterrupt),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        seen = snapshot(root)
        if not (report := rebuild(None, set())):
            return 1
        for changed in edits(root, seen):
            try:
                report = rebuild(report, changed)
            except KbgenError as error:
                report = None
                complain(error)
    return 0


def _say(message: str, args: argparse.Namespace) -> None:
    # In the formats for programs, standard output holds the report alone.
    print(one_line(message), file=sys.stdout if args.format == "text" else sys.stderr, flush=True)


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"kbgen: warning: {one_line(message)}", file=sys.stderr, flush=True)
