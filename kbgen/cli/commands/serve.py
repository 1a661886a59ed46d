"""`kbgen serve`."""

import argparse
import signal
import tempfile
from collections.abc import Set
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from kbgen.cli import arguments, printing
from kbgen.cli.printing import announce, warn
from kbgen.errors import KbgenError
from kbgen.phrasing import count
from kbgen.results import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one (default: 8000)")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every warning and check")
    arguments.add_upstream(parser, archive=True)
    parser.epilog = "example:\n  kbgen serve --offline --port 8080"
    parser.set_defaults(format="text")


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.verify import verify
    from kbgen.pipeline.verify_again import verify_again
    from kbgen.records.base import load_base
    from kbgen.site.serve import PreviewServer
    from kbgen.site.watch import Edits

    def show(report: Report, changed: Set[str]) -> None:
        try:
            pages, warnings = server.preview.show(report, changed)
        finally:
            printing.print_report(report, args)
        warn(warnings)
        announce(f"Serving {count(pages, 'page')} at {server.url} (Ctrl-C stops)", args)

    def complain(error: KbgenError) -> None:
        warn([error.message + (f" ({error.hint})" if error.hint else "")])

    root = arguments.root_of(args)
    with (
        tempfile.TemporaryDirectory(prefix="kbgen-", ignore_cleanup_errors=True) as folder,
        closing(PreviewServer(Path(folder), args.port, complain)) as server,
        closing(Edits(root)) as edits,
        suppress(KeyboardInterrupt),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with arguments.upstream_options(args) as options:
            report = verify(load_base(root), replace(options, drafts=True), compare=True)
        if not report.base.config_ok:
            printing.print_report(report, args)
            announce("The site was not built: kbgen.yml has errors.", args)
            return 1
        show(report, set())
        unshown: set[str] = set()
        for changed in edits:
            unshown |= changed
            try:
                with arguments.upstream_options(args) as options:
                    report = verify_again(report, unshown, replace(options, drafts=True))
                show(report, unshown)
                unshown.clear()
            except KbgenError as error:
                server.preview.fail(error)
                complain(error)
    return 0
