"""`kbgen new`."""

import argparse
import json
import sys
from typing import Any

from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import exclusively
from kbgen.authoring.new import NewRecord, outline
from kbgen.cli import arguments
from kbgen.cli.editing import say_waiting
from kbgen.cli.printing import say
from kbgen.errors import KbgenError
from kbgen.phrasing import series
from kbgen.pipeline.validate import now
from kbgen.report.new_output import NewReport
from kbgen.report.terminal import one_line

_FIELDS = ("source", "date", "channel", "half", "severity", "consequence", "versions", "window")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE", nargs="?", help="the claim, as a sentence")
    parser.add_argument(
        "--from",
        dest="change",
        metavar="CHANGE",
        help="a commit, '#NUMBER', version or link: cite it, and fill in date, channel and version",
    )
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
    parser.add_argument(
        "--date",
        metavar="DAY",
        type=arguments.day,
        help="the day on which the claim was true (default: today)",
    )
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
    arguments.add_upstream(parser)
    arguments.add_format(parser, ("text", "json"))
    arguments.add_dry_run(parser)
    parser.epilog = (
        'examples:\n  kbgen new "A failed job is retried without limit" --id retries\n'
        "  kbgen new \"Jobs can now time out\" --from '#412' --half capability"
    )


def run(args: argparse.Namespace) -> int:
    title = args.title
    fields = {name: getattr(args, name) for name in _FIELDS if getattr(args, name) is not None}
    notes: list[str] = []
    if args.change is not None:
        title, fields, notes = _with_change(args, fields)
    if title is None:
        raise KbgenError("the record needs a TITLE", "state the claim in a sentence")

    def write() -> NewRecord:
        base = arguments.base_of(args)
        require_settings(base)
        made = outline(base, title, now().date(), fields, args.kind, args.id, args.publish)
        if not args.dry_run:
            made.edit.apply()
        return made

    made = exclusively(arguments.root_of(args), write, say_waiting)
    if args.format == "json":
        _print_json(made, notes, args.dry_run)
    else:
        _print_text(made, notes, args.dry_run)
    return 0


def _with_change(
    args: argparse.Namespace, given: dict[str, Any]
) -> tuple[str, dict[str, Any], list[str]]:
    """The title, the fields and the notes for `--from`. What the user gave has the last word."""
    from kbgen.authoring.config_access import settings_only
    from kbgen.authoring.from_change import fields_from_change

    if args.kind != "finding":
        raise KbgenError(f"--from starts a finding, not a {args.kind}")
    base = settings_only(arguments.root_of(args))
    require_settings(base)
    with arguments.upstream_options(args) as options:
        change = fields_from_change(base, args.change, args.source, args.date, options)
    fields = change.fields | given
    if "channel" in change.fields and "channel" not in given:
        where = "".join(f", in {version}" for version in fields.get("versions", ()))
        change.notes.insert(0, f"it is {fields['channel']} on {fields['date']}{where}")
    if args.title is None:
        change.notes.append("the title is upstream's: replace it with your claim")
    return args.title or change.title, fields, change.notes


def _print_text(made: NewRecord, notes: list[str], dry_run: bool) -> None:
    for note in notes:
        print(f"kbgen: note: {one_line(note)}", file=sys.stderr)
    if dry_run:
        say(*made.edit.diff())
        return
    say(f"Wrote {made.edit.file}. The explanation goes below its closing `---`.")
    if made.missing:
        say(f"Still to fill in: {series([f'`{field}`' for field in made.missing])}.")


def _print_json(made: NewRecord, notes: list[str], dry_run: bool) -> None:
    report = NewReport(
        format=1,
        id=made.id,
        file=made.edit.file,
        text=made.edit.text,
        missing=made.missing,
        notes=notes,
        written=not dry_run,
    )
    print(json.dumps(report, indent=2))
