"""`kbgen pin`."""

import argparse
from collections import Counter

from kbgen.authoring.edits import exclusively
from kbgen.authoring.pin_links import Pinning, plan_pins
from kbgen.cli import arguments
from kbgen.cli.arguments import add_dry_run
from kbgen.cli.editing import carry_out, say_waiting
from kbgen.cli.printing import say
from kbgen.errors import KbgenError
from kbgen.phrasing import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument(
        "--release",
        metavar="[SOURCE=]VERSION",
        action="append",
        default=[],
        help="only record this release's commit and archive hash in kbgen.yml (repeatable)",
    )
    arguments.add_upstream(parser)
    add_dry_run(parser)
    parser.epilog = "examples:\n  kbgen pin --dry-run\n  kbgen pin --release widget=1.2.0"


def run(args: argparse.Namespace) -> int:
    if args.release and args.files:
        raise KbgenError("--release changes only kbgen.yml, so it takes no FILE")
    if len(args.source) == 1:
        args.release = [r if "=" in r else f"{args.source[0]}={r}" for r in args.release]

    def pin() -> Pinning:
        with arguments.upstream_options(args) as options:
            plan = plan_pins(arguments.base_of(args), options, args.release)
        carry_out(plan.edits, args)
        return plan

    plan = exclusively(arguments.root_of(args), pin, say_waiting)
    for state, file, line, message, hint in plan.outcomes:
        say(f"{file}:{line}: {state}: {message}", *([f"  hint: {hint}"] if hint else []))
    states = Counter(outcome.state for outcome in plan.outcomes)
    if not states:
        say("There is nothing to pin.")
        return 0
    say(
        "",
        f"{'Would pin' if args.dry_run else 'Pinned'} "
        f"{count(states['pinned'] + states['estimate'], 'link')} "
        f"({states['estimate']:,} by estimate) and {count(states['recorded'], 'value')} in "
        f"kbgen.yml; {count(states['error'], 'error')}, {states['unchecked']:,} unchecked.",
    )
    return 1 if states["error"] else 3 if states["unchecked"] else 0
