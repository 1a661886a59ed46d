"""Parsing the command line, and turning what goes wrong into an exit code."""

import argparse
import contextlib
import gc
import importlib
import io
import keyword
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from kbgen.cli.debug_log import debug_log
from kbgen.errors import KbgenError
from kbgen.report.terminal import one_line
from kbgen.version import __version__

# Each has a module in `commands/`, imported only when needed, with `add_arguments(parser)`,
# which also gives an example as `epilog`, and `run(args)`, which returns the exit code.
COMMANDS = {
    "validate": "Check records against the schema and each other, without git.",
    "verify": "Validate, then check every receipt and sentence against upstream.",
    "claims": "List each sentence beside its evidence, for a second reader.",
    "applies": "Show which releases each finding applies to, and where it is fixed.",
    "review": "List the findings whose code changed in a release, or record a review.",
    "trace": "List the commits that changed a finding's cited code, before and after it.",
    "build": "Verify, then write the site.",
    "serve": "Show the site on this machine, and rebuild it on each change.",
    "audit": "Check a project's lock files against a published site.",
    "probe": "Run the scripts that records list, and compare what they observe.",
    "init": "Make a new knowledge base, with its GitHub workflows.",
    "changes": "List what upstream released and changed, and what is not yet written up.",
    "new": "Start a record, with its fields explained.",
    "cite": "Make a pinned receipt from a checkout, a link or a phrase.",
    "pin": "Rewrite links to full commits, and record what releases are.",
    "import": "Bring in findings that were written in another format.",
    "drift": "Show where the cited lines are in another release.",
    "archive": "Keep the git objects that prove the receipts in one file.",
    "schema": "Write the JSON Schemas of records, settings and reports.",
    "completion": "Print a shell completion script.",
}

_EXIT_CODES = """\
exit codes:
  0  no errors and nothing unchecked
  1  errors
  2  the command couldn't run
  3  no errors, but something is unchecked

`kbgen COMMAND --help` describes a command and gives an example."""


_DEBUG_HELP = "say on standard error why kbgen decides as it does"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise KbgenError(message, f"see `{self.prog} --help`")


def make_parser(commands: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """The parser of every command, with the arguments of `commands` filled in."""
    layout = argparse.RawDescriptionHelpFormatter
    parser = _Parser(
        prog="kbgen",
        description="Verify findings against upstream git history, and publish them as a site.",
        epilog=_EXIT_CODES,
        formatter_class=layout,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--version", action="version", version=f"kbgen {__version__}", help="print kbgen's version"
    )
    parser.add_argument(
        "-C",
        dest="directory",
        metavar="DIR",
        type=Path,
        help="the knowledge base (default: the nearest kbgen.yml upwards)",
    )
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = choices.add_parser(
            name, help=summary, description=summary, formatter_class=layout, allow_abbrev=False
        )
        if name in commands:
            file = name + "_" * keyword.iskeyword(name)
            module = importlib.import_module(f"kbgen.cli.commands.{file}")
            module.add_arguments(command)
            command.add_argument("--debug", action="store_true", help=_DEBUG_HELP)
            command.set_defaults(run=module.run)
    return parser


def script() -> NoReturn:
    """The `kbgen` command. It leaves its results for the system to free, which is far quicker."""
    # A run keeps nearly all that it allocates, so frequent collections only cost time.
    gc.set_threshold(3_000_000)
    held: list[object] = []
    code = main(keep=held.append)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    if held:
        os._exit(code)
    sys.exit(code)


def main(argv: Sequence[str] | None = None, keep: Callable[[object], None] = lambda _: None) -> int:
    """Run a command and return its exit code. One that has nothing to clean up calls `keep`."""
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        named = [word for word in argv if word in COMMANDS]
        args, spare = make_parser(named).parse_known_args(argv)
        if spare:
            hint = f"see `kbgen {named[0]} --help`"
            raise KbgenError(f"unrecognized arguments: {' '.join(spare)}", hint)
        args.keep = keep
        with debug_log(args.debug):
            code: int = args.run(args)
        sys.stdout.flush()
        return code
    except KbgenError as error:
        return _refuse(argv, error.message, error.hint)
    except BrokenPipeError:
        # Python would try to flush the closed pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _refuse(argv, f"{where}{error.strerror or error}")
    except KeyboardInterrupt:
        return 130


def _refuse(argv: Sequence[str], message: str, hint: str | None = None) -> int:
    """Say why the command can't run: to the user, and to a program that asked for JSON."""
    from kbgen.records.scalars import redact
    from kbgen.report import error_output

    message = redact(message)
    hint = redact(hint) if hint else None
    print(f"kbgen: error: {one_line(message)}", file=sys.stderr)
    if hint:
        print(f"  hint: {one_line(hint)}", file=sys.stderr)
    if _asks_for_json(argv):
        with contextlib.suppress(OSError):
            sys.stdout.write(error_output.render(message, hint))
    return 2


def _asks_for_json(argv: Sequence[str]) -> bool:
    """This reads the one option by itself, since the rest of the line may be what is wrong."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--format", nargs="?")
    chosen, _ = parser.parse_known_args(argv)
    return bool(chosen.format == "json")
