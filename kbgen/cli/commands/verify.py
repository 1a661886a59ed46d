"""`kbgen verify`."""

import argparse

from kbgen.cli import arguments, printing
from kbgen.errors import KbgenError
from kbgen.phrasing import count
from kbgen.records.base import Base


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    arguments.add_source(parser)
    parser.add_argument(
        "--changed-since",
        metavar="REF",
        help="only records that differ from this git ref, or whose source's settings do",
    )
    parser.add_argument(
        "--allow-unchecked", action="store_true", help="exit 0 though something is unchecked"
    )
    arguments.add_fail_on(parser, "exit 1")
    parser.add_argument(
        "--fix",
        action="store_true",
        help="first mend each link whose error has one right answer, such as a quote's true lines",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="with --fix: show the changes, and write nothing"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="list every warning and check")
    arguments.add_upstream(parser, archive=True)
    arguments.add_format(parser)
    parser.epilog = "example:\n  kbgen verify --repo flue=../flue --changed-since origin/main"


def _selected(args: argparse.Namespace) -> Base:
    from kbgen.pipeline.changed_since import changed_since

    base = arguments.base_of(args)
    if args.changed_since is not None:
        return changed_since(base, args.changed_since)
    return base


def _fix(args: argparse.Namespace) -> None:
    from kbgen.authoring.edits import apply_all, exclusively
    from kbgen.authoring.fix_links import FixPlan, plan_fixes
    from kbgen.cli.editing import say_waiting
    from kbgen.pipeline.verify import verify

    def fix() -> FixPlan:
        with arguments.upstream_options(args) as options:
            plan = plan_fixes(verify(_selected(args), options), options)
        if not args.dry_run:
            apply_all(plan.edits)
        return plan

    plan = exclusively(arguments.root_of(args), fix, say_waiting)
    if args.dry_run:
        for edit in plan.edits:
            for line in edit.diff():
                printing.announce(line, args)
    verb = "would fix" if args.dry_run else "fixed"
    for file, line_number, message in plan.fixes:
        printing.announce(f"{file}:{line_number}: {verb}: {message}", args)
    printing.announce(f"{verb.capitalize()} {count(len(plan.fixes), 'link')}.", args)


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.verify import verify

    if args.dry_run and not args.fix:
        raise KbgenError("--dry-run applies only with --fix", "without it, verify writes nothing")
    if args.fix:
        _fix(args)
    for_reviewer = args.format == "github" and args.changed_since is not None
    with arguments.upstream_options(args) as options:
        report = verify(_selected(args), options, states=for_reviewer)
    printing.print_report(report, args)
    if for_reviewer:
        from kbgen.report import pull_request

        printing.add_to_summary(pull_request.render(report))
    args.keep(report)
    return report.exit_code(args.allow_unchecked, args.fail_on)
