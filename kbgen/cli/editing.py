"""What the commands that edit files share."""

import argparse
import sys
from collections.abc import Sequence

from kbgen.authoring.edits import Edit, apply_all
from kbgen.cli.printing import say


def carry_out(edits: Sequence[Edit], args: argparse.Namespace) -> None:
    """Write the edits, or under --dry-run print them as a diff."""
    if args.dry_run:
        say(*(line for edit in edits for line in edit.diff()))
    else:
        apply_all(edits)


def say_waiting() -> None:
    print("kbgen: note: waiting for another kbgen that is editing this base", file=sys.stderr)
