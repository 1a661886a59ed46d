"""Arguments and output that several commands share."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kbgen.checks.results import Report
from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.records.base import Base, find_root, load_base
from kbgen.report.terminal import one_line

FORMATS = ("text", "json", "github", "sarif")


def add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="*", type=Path, help="records or folders (default: all)"
    )


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        metavar="ID",
        action="append",
        default=[],
        help="only findings about this source (repeatable)",
    )


def add_format(parser: argparse.ArgumentParser, formats: tuple[str, ...] = FORMATS) -> None:
    parser.add_argument("--format", choices=formats, default="text", help="(default: text)")


def add_upstream(parser: argparse.ArgumentParser, archive: bool = False) -> None:
    parser.add_argument("--offline", action="store_true", help="use only what is cached")
    parser.add_argument(
        "--repo",
        metavar="SOURCE=PATH|URL",
        action="append",
        default=[],
        help="read a source from your checkout, or from another address (repeatable)",
    )
    if archive:
        parser.add_argument(
            "--archive", metavar="FILE", type=Path, help="read this evidence archive, not upstream"
        )


def root_of(args: argparse.Namespace) -> Path:
    return find_root(args.directory, upwards=False) if args.directory else find_root(Path.cwd())


def base_of(args: argparse.Namespace) -> Base:
    """The base, narrowed by the command's FILE and --source arguments."""
    base = load_base(root_of(args), getattr(args, "files", ()))
    sources = getattr(args, "source", None)
    return base.of_sources(sources) if sources and isinstance(sources, list) else base


@contextmanager
def upstream_options(args: argparse.Namespace) -> Iterator[Options]:
    """The options of `add_upstream`, with progress on the terminal until the block ends."""
    repos = {}
    for given in args.repo:
        source, _, place = given.partition("=")
        if not source or not place:
            raise KbgenError(f"--repo {given} is not SOURCE=PATH or SOURCE=URL")
        repos[source] = place
    with progress() as show:
        yield Options(args.offline, repos, getattr(args, "archive", None), show)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function that shows the work in hand, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda activity: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Reading records") as status:
        yield lambda activity: status.update(Text(one_line(activity)))


def wants_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.getenv("TERM") != "dumb"


def print_report(report: Report, args: argparse.Namespace) -> None:
    """Write `report` to standard output in the format that the command line asks for."""
    if args.format == "json":
        from kbgen.report import json_v1

        sys.stdout.write(json_v1.render(report))
    elif args.format == "sarif":
        from kbgen.report import sarif

        sys.stdout.write(sarif.render(report))
    elif args.format == "github":
        from kbgen.report import github

        print_for_github(*github.render(report))
    else:
        from kbgen.report import text

        sys.stdout.write(text.render(report, wants_color(), getattr(args, "verbose", False)))


def print_for_github(log: str, summary: str) -> None:
    sys.stdout.write(log)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(summary)
