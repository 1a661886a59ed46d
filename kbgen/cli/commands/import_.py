"""`kbgen import`."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from kbgen.authoring.edits import apply_all, exclusively
from kbgen.authoring.importing.plan import ImportPlan, plan_import
from kbgen.authoring.wording import some
from kbgen.cli import arguments, printing
from kbgen.cli.arguments import add_dry_run
from kbgen.cli.editing import say_waiting
from kbgen.cli.printing import say
from kbgen.errors import KbgenError
from kbgen.phrasing import count
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.models import Credit
from kbgen.report.text import diagnostic_text

_REPEATS = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="+",
        type=Path,
        help="OSV or RustSec advisories, findings as Markdown or plain text, source contracts, "
        "digests, profiles, a ledger, or folders of them",
    )
    parser.add_argument("--credit", metavar="NAME", help="whose work the findings are")
    parser.add_argument("--credit-url", metavar="URL", help="where they were published")
    parser.add_argument("--credit-license", metavar="NAME", help="under which licence")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every file and problem")
    arguments.add_upstream(parser)
    add_dry_run(parser)
    parser.epilog = (
        "examples:\n  kbgen import ../advisory-database/vulns/urllib3\n"
        '  kbgen import ../frontier --credit "Bitter Frontier"'
    )


def run(args: argparse.Namespace) -> int:
    def bring_in() -> ImportPlan:
        with arguments.upstream_options(args) as options:
            options.progress("Reading what there is to import")
            plan = plan_import(arguments.base_of(args), args.paths, _credit(args), options)
            if not args.dry_run:
                options.progress(f"Writing {count(len(plan.edits), 'file')}")
                apply_all(plan.edits)
        return plan

    plan = exclusively(arguments.root_of(args), bring_in, say_waiting)
    _print_problems(plan.problems, args.verbose)
    if args.verbose:
        say(*(f"Skipped {path}" for path in plan.skipped))
    if args.verbose or args.dry_run or len(plan.edits) <= 10:
        verb = "Would write" if args.dry_run else "Wrote"
        say(*(f"{verb} {edit.file}" for edit in plan.edits))
    say(*_came_in(plan, "Would import" if args.dry_run else "Imported"))
    if needs := list(_needs(plan, args.verbose)):
        say("", "Needs a person:", *(f"  - {need}" for need in needs))
    return int(any(problem.severity == "error" for problem in plan.problems))


def _print_problems(problems: list[Diagnostic], verbose: bool) -> None:
    """A folder in another format has the same error in every file."""
    times: Counter[str] = Counter()
    for problem in problems:
        times[problem.message] += 1
        if verbose or times[problem.message] <= _REPEATS:
            print(diagnostic_text(problem, printing.wants_color()))
    for message, number in times.items():
        if number > _REPEATS and not verbose:
            say(f"{number - _REPEATS:,} more times (--verbose lists them): {message}")


def _credit(args: argparse.Namespace) -> dict[str, str] | None:
    given = {"name": args.credit, "url": args.credit_url, "license": args.credit_license}
    if all(value is None for value in given.values()):
        return None
    try:
        return Credit.model_validate(given).model_dump(exclude_none=True)
    except ValidationError:
        raise KbgenError("--credit takes a name, and --credit-url an http(s) address") from None


def _came_in(plan: ImportPlan, verb: str) -> Iterator[str]:
    nouns = ("finding", "digest", "profile", "guide", "receipt", "source", "correction")
    added = [count(plan.added[noun], noun) for noun in nouns if plan.added[noun]]
    if plan.extended:
        added.append(f"more settings for {count(plan.extended, 'source')}")
    yield f"{verb} {', '.join(added) or 'nothing new'}."
    if plan.statuses:
        statuses = (f"{number:,} {status}" for status, number in plan.statuses.most_common())
        yield f"Findings by status: {', '.join(statuses)}."
    if plan.revised:
        yield f"Replaced by a later revision, or now paired: {count(plan.revised, 'record')}."
    if plan.present:
        yield f"Already in the base, and left alone: {count(plan.present, 'record')}."
    if plan.skipped:
        yield f"Skipped {count(len(plan.skipped), 'other file')} (--verbose lists them)."


def _needs(plan: ImportPlan, verbose: bool) -> Iterator[str]:
    if failed := {problem.file for problem in plan.problems if problem.severity == "error"}:
        yield f"{count(len(failed), 'file')} could not be read: see the errors above."
    if doubts := sum(problem.severity == "warning" for problem in plan.problems):
        yield f"{count(doubts, 'value')} could not be carried over: see the warnings above."
    for name, number in plan.lacking.most_common():
        yield f"{count(number, 'finding')} without `{name}`: `kbgen validate` lists them."
    if plan.untitled:
        yield f"{count(plan.untitled, 'record')} with no title but the words of the id."
    if plan.quotable:
        notes = count(plan.quotable, "receipt's note", "receipts' notes")
        yield f"{notes} may quote the evidence: `kbgen pin --quotes` finds out. Run it first."
    if plan.unpinned:
        yield f"{count(plan.unpinned, 'link')} at a branch, a tag or a short id: run `kbgen pin`."
    if plan.added["guide"]:
        yield f"{count(plan.added['guide'], 'guide')} to read, date and publish, or to delete."
    if plan.unattached:
        entries = count(plan.unattached, "correction")
        yield f"{entries} about no record here: kept in the ledger, which is a guide in draft."
    for reason, names in plan.incomplete.items():
        listed = ", ".join(names) if verbose else some(names)
        yield f"{count(len(names), 'finding')} {reason}; `extra` has the whole ({listed})."
    yield from plan.advice
