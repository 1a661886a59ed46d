"""`kbgen serve`."""

import argparse
import signal
import tempfile
from collections.abc import Set
from contextlib import closing, suppress
from pathlib import Path

from kbgen.cli import arguments, printing
from kbgen.cli.printing import announce, warn
from kbgen.errors import KbgenError
from kbgen.phrasing import count
from kbgen.results import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
    arguments.add_upstream(parser, archive=True)
    parser.epilog = "example:\n  kbgen serve --offline --port 8080"
    parser.set_defaults(format="text")


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.verify import verify_again
    from kbgen.site.publish.policy import refusal
    from kbgen.site.serve import Preview
    from kbgen.site.watch import Edits

    def rebuild(previous: Report | None, changed: Set[str]) -> Report | None:
        with arguments.upstream_options(args) as options:
            report = verify_again(root, options, previous, changed)
            reason = refusal(report, keep_going=True)
            built = None if reason else preview.show(report, options.progress)
        printing.print_report(report, args)
        if not built:
            announce(f"The site was not built: {reason}.", args)
            return None
        warn(built.warnings)
        announce(f"Serving {count(built.pages, 'page')} at {preview.url} (Ctrl-C stops)", args)
        return report

    def complain(error: KbgenError) -> None:
        warn([error.message + (f" ({error.hint})" if error.hint else "")])

    root = arguments.root_of(args)
    with (
        tempfile.TemporaryDirectory(prefix="kbgen-", ignore_cleanup_errors=True) as folder,
        closing(Preview(Path(folder), args.port, complain)) as preview,
        closing(Edits(root)) as edits,
        suppress(KeyboardInterrupt),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if not (report := rebuild(None, set())):
            return 1
        for changed in edits:
            try:
                report = rebuild(report, changed)
            except KbgenError as error:
                report = None
                complain(error)
    return 0
