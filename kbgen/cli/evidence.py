"""`kbgen drift` and `kbgen archive`."""

import argparse
import sys
from pathlib import Path

from kbgen.cli import common
from kbgen.errors import KbgenError
from kbgen.files import write_atomically
from kbgen.report.terminal import count, one_line

_STATES = ("moved", "changed", "gone", "ambiguous", "unchecked")


def add_drift(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    common.add_source(parser)
    parser.add_argument(
        "--to",
        metavar="REF",
        action="append",
        default=[],
        help="a release, tag, branch or commit (repeatable; default: the newest release)",
    )
    parser.add_argument(
        "--all-releases", action="store_true", help="a table of every stable and preview release"
    )
    parser.add_argument(
        "--fail-on",
        metavar="STATE",
        action="extend",
        type=_states,
        default=[],
        help=f"exit 1 if anything is in this state (repeatable): {', '.join(_STATES)}",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="list what is unchanged too, and whole diffs"
    )
    common.add_upstream(parser)
    common.add_format(parser)
    parser.epilog = "example:\n  kbgen drift --to 0.5.0 --to main --fail-on changed,gone"
    parser.set_defaults(run=_drift)


def add_archive(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    common.add_source(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, required=True, help="the pack to write")
    parser.add_argument(
        "--force", action="store_true", help="replace FILE though evidence in it is then lost"
    )
    common.add_upstream(parser)
    common.add_format(parser)
    parser.epilog = "example:\n  kbgen archive --out evidence.pack"
    parser.set_defaults(run=_archive)


def _states(text: str) -> list[str]:
    states = [state.strip().lower() for state in text.split(",")]
    for state in states:
        if state not in _STATES:
            raise argparse.ArgumentTypeError(f"`{state}` is not one of {', '.join(_STATES)}")
    return states


def _drift(args: argparse.Namespace) -> int:
    from kbgen.checks.drift import drift
    from kbgen.report import drift_text, github, json_v1

    with common.upstream_options(args) as options:
        report = drift(common.base_of(args), options, args.to, args.all_releases)
    if args.format == "json":
        sys.stdout.write(json_v1.render_drift(report))
    elif args.format == "text":
        color = common.wants_color()
        sys.stdout.write(drift_text.render(report, color, args.all_releases, args.verbose))
    elif args.format == "github":
        common.print_for_github(*github.render_drift(report))
    else:
        common.print_report(report, args)
    states = {found.state for found in report.drift}
    if states.intersection(args.fail_on):
        return 1
    # A gate that could compare nothing, as with a misspelt --to, must not pass.
    return report.exit_code() or (3 if args.fail_on and states == {"unchecked"} else 0)


def _archive(args: argparse.Namespace) -> int:
    from kbgen.checks.archiving import make_archive
    from kbgen.evidence.pack import objects_in

    out: Path = args.out
    if out.exists() and out.stat().st_size:
        with out.open("rb") as existing:
            if existing.read(4) != b"PACK":
                raise KbgenError(f"{out} exists and is not an archive", "choose another name")
    with common.upstream_options(args) as options:
        report, pack, objects = make_archive(common.base_of(args), options)
    common.print_report(report, args)
    code = report.exit_code()
    if not pack:
        print("Nothing was written: no line or file receipt is verified in git.", file=sys.stderr)
        return code or 1
    # The old file may be the last copy of what upstream no longer serves.
    if (
        out.exists()
        and out.stat().st_size
        and not args.force
        and (lost := objects_in(out) - objects)
    ):
        raise KbgenError(
            f"{out} was kept: it holds {count(len(lost), 'object')} that the new one would lack",
            "write to another file, or replace it with --force",
        )
    write_atomically(out, pack)
    receipts = count(report.summary["verified"], "receipt")
    done = (
        f"Wrote {out}: {count(len(objects), 'object')} for {receipts}, {count(len(pack), 'byte')}."
    )
    print(one_line(done), file=sys.stderr)
    return code
