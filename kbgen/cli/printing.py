"""Progress, colour and output formats."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kbgen.report.terminal import one_line
from kbgen.results import Report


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
    add_to_summary(summary)


def add_to_summary(summary: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(summary)


def say(*lines: str) -> None:
    for line in lines:
        print(one_line(line))


def announce(message: str, args: argparse.Namespace) -> None:
    # In the formats for programs, standard output holds the report alone.
    print(one_line(message), file=sys.stdout if args.format == "text" else sys.stderr, flush=True)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"kbgen: warning: {one_line(message)}", file=sys.stderr, flush=True)
