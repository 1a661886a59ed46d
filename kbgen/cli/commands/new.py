"""`kbgen new`."""

import argparse

from kbgen.authoring.edits import Edit, exclusively
from kbgen.cli import arguments
from kbgen.cli.arguments import add_dry_run
from kbgen.cli.editing import carry_out, say_waiting
from kbgen.cli.printing import say
from kbgen.pipeline.validate import now


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE", help="the claim, as a sentence")
    parser.add_argument("--id", help="the file's name less .md (default: from the title)")
    parser.add_argument(
        "--kind",
        choices=("finding", "guide", "digest", "profile"),
        default="finding",
        help="(default: finding)",
    )
    parser.add_argument(
        "--window",
        metavar="START..END",
        help="a digest's days (default: those since the last digest)",
    )
    parser.add_argument("--source", metavar="ID", help="(default: the only source)")
    parser.add_argument("--date", help="the day on which the claim was true (default: today)")
    parser.add_argument("--channel", help="such as tagged-release or main-unreleased")
    parser.add_argument("--half", help="capability, defect or both")
    parser.add_argument("--consequence", metavar="TEXT", help="what an operator should do")
    parser.add_argument("--severity", help="critical, high, medium or low")
    parser.add_argument(
        "--version",
        dest="versions",
        metavar="VERSION",
        action="append",
        help="a release that you found it in (repeatable)",
    )
    parser.add_argument("--publish", action="store_true", help="start as published, not as a draft")
    add_dry_run(parser)
    parser.epilog = 'example:\n  kbgen new "A failed job is retried without limit" --id retries'


def run(args: argparse.Namespace) -> int:
    from kbgen.authoring.config_access import require_settings
    from kbgen.authoring.new import outline

    names = ("source", "date", "channel", "half", "severity", "consequence", "versions", "window")
    fields = {name: getattr(args, name) for name in names}

    def write() -> Edit:
        base = arguments.base_of(args)
        require_settings(base)
        edit = outline(base, args.title, now().date(), fields, args.kind, args.id, args.publish)
        carry_out([edit], args)
        return edit

    edit = exclusively(arguments.root_of(args), write, say_waiting)
    if not args.dry_run:
        say(f"Wrote {edit.file}. The explanation goes below its closing `---`.")
    return 0
