"""`kbgen probe`."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence

from kbgen.cli import arguments, printing
from kbgen.phrasing import count
from kbgen.pipeline.validate import validate
from kbgen.probes.probe_run import ProbeRun
from kbgen.probes.runner import run_probe
from kbgen.probes.selection import Job, plan
from kbgen.report.probe_output import describe, document, text_lines
from kbgen.report.terminal import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_files(parser)
    parser.add_argument(
        "--with",
        dest="overrides",
        metavar="PACKAGE==VERSION",
        action="append",
        default=[],
        help="try the probes that use this package on another release of it (repeatable)",
    )
    parser.add_argument("--no-save", action="store_true", help="leave the saved results alone")
    parser.add_argument("--dry-run", action="store_true", help="name the scripts and run none")
    arguments.add_format(parser, ("text", "json"))
    parser.epilog = (
        "A probe is code, and runs with your rights. Read it first.\n\n"
        "example:\n  kbgen probe findings/double-run.md --with temporal-agent-harness==0.8.0"
    )


def run(args: argparse.Namespace) -> int:
    todo = plan(validate(arguments.base_of(args)), args.overrides)
    if args.dry_run:
        outcomes = [ProbeRun(job, "not-run") for job in todo.jobs]
    else:
        outcomes = list(_run(todo.jobs, save=not args.no_save))
    if args.format == "json":
        print(json.dumps(document(outcomes, todo.errors)))
    else:
        print("\n".join(text_lines(outcomes, todo.errors, printing.wants_color())))
    statuses = {outcome.status for outcome in outcomes}
    if todo.errors or statuses & {"differs", "failed"}:
        return 1
    return 3 if "unchecked" in statuses else 0


def _run(jobs: Sequence[Job], save: bool) -> Iterator[ProbeRun]:
    if jobs:
        lines = [f"Running {count(len(jobs), 'script')} with your rights:"]
        lines += [one_line(f"  {describe(job)}") for job in jobs]
        print("\n".join(lines), file=sys.stderr, flush=True)
    with printing.progress() as show:
        for job in jobs:
            show(f"Running {job.script} (up to {job.probe.timeout} s)")
            yield run_probe(job, save)
