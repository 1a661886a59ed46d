"""Arguments that several commands share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from kbgen.cli.printing import progress
from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.records.base import Base, find_root, load_base
from kbgen.records.dates import parse_date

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


def add_fail_on(parser: argparse.ArgumentParser, effect: str) -> None:
    parser.add_argument(
        "--fail-on",
        choices=("error", "warning"),
        default="error",
        help=f"with warning, {effect} on a warning too, such as a doubt about the prose",
    )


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


def day(text: str) -> date:
    """The type of an argument that is a day, in any spelling that a record may use."""
    try:
        return parse_date(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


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


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run", action="store_true", help="show what would change, and write nothing"
    )
