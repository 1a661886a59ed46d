"""`kbgen pin`."""

import argparse
from collections import Counter

from kbgen.authoring.edits import apply_all, exclusively
from kbgen.authoring.pin_links import plan_pins
from kbgen.authoring.pin_results import Pinning
from kbgen.cli import arguments, web_pages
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
    parser.add_argument(
        "--quotes",
        action="store_true",
        help="only give receipts a `quote` from their notes, where the evidence has those words",
    )
    web_pages.add_arguments(parser, "only save a copy of each cited web page, in pages/")
    arguments.add_upstream(parser)
    add_dry_run(parser)
    parser.epilog = (
        "examples:\n  kbgen pin --dry-run\n  kbgen pin --release widget=1.2.0\n  kbgen pin --pages"
    )


def run(args: argparse.Namespace) -> int:
    if sum(map(bool, (args.release, args.pages, args.quotes))) > 1:
        raise KbgenError("--release, --pages and --quotes are separate jobs", "run one at a time")
    if args.release and args.files:
        raise KbgenError("--release changes only kbgen.yml, so it takes no FILE")
    if web_pages.are_wanted(args):
        return _save_pages(args)
    if args.quotes:
        return _add_quotes(args)
    return _pin_links(args)


def _pin_links(args: argparse.Namespace) -> int:
    releases = args.release
    if len(args.source) == 1:
        releases = [name if "=" in name else f"{args.source[0]}={name}" for name in releases]

    def pin() -> Pinning:
        with arguments.upstream_options(args) as options:
            plan = plan_pins(arguments.base_of(args), options, releases)
        carry_out(plan.edits, args)
        return plan

    plan = exclusively(arguments.root_of(args), pin, say_waiting)
    states = Counter(outcome.state for outcome in plan.outcomes)
    verb = "Would pin" if args.dry_run else "Pinned"
    links = count(states["pinned"] + states["estimate"], "link")
    values = count(states["recorded"], "value")
    done = f"{verb} {links} ({states['estimate']:,} by estimate) and {values} in kbgen.yml"
    return _report(plan, done, "There is nothing to pin.")


def _save_pages(args: argparse.Namespace) -> int:
    from kbgen.authoring.save_pages import plan_page_copies

    with arguments.upstream_options(args) as options:
        plan = plan_page_copies(arguments.base_of(args), options, web_pages.private_access(args))
    # A dry run prints no diff here, since that would be every page whole.
    if not args.dry_run:
        apply_all(plan.edits)
    verb = "Would save" if args.dry_run else "Saved"
    return _report(plan, f"{verb} {count(len(plan.edits), 'page')}", "There is no page to save.")


def _add_quotes(args: argparse.Namespace) -> int:
    from kbgen.authoring.quotes_from_notes import plan_quotes

    def add() -> Pinning:
        with arguments.upstream_options(args) as options:
            plan = plan_quotes(arguments.base_of(args), options)
        carry_out(plan.edits, args)
        return plan

    plan = exclusively(arguments.root_of(args), add, say_waiting)
    states = Counter(outcome.state for outcome in plan.outcomes)
    verb = "Would add" if args.dry_run else "Added"
    quotes = f"{count(states['quoted'], 'quote')} to {count(len(plan.edits), 'record')}"
    done = f"{verb} {quotes}; {count(states['unquoted'], 'note quotes', 'notes quote')} nothing"
    return _report(plan, done, "No receipt has a note that could be a quote.")


def _report(plan: Pinning, done: str, if_nothing: str) -> int:
    """Print each outcome and the totals, and return the exit code."""
    if not plan.outcomes:
        say(if_nothing)
        return 0
    for outcome in plan.outcomes:
        say(f"{outcome.file}:{outcome.line}: {outcome.state}: {outcome.message}")
        if outcome.hint:
            say(f"  hint: {outcome.hint}")
    states = Counter(outcome.state for outcome in plan.outcomes)
    say("", f"{done}; {count(states['error'], 'error')}, {states['unchecked']:,} unchecked.")
    if states["error"]:
        return 1
    return 3 if states["unchecked"] else 0
