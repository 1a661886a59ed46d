"""`kbgen probe`."""

import argparse
import json
import sys
from collections.abc import Sequence

from kbgen.cli import arguments, printing
from kbgen.errors import KbgenError
from kbgen.phrasing import count
from kbgen.pipeline.validate import validate
from kbgen.probes.bisection import BisectPlan, bisect, plan_bisections
from kbgen.probes.probe_run import ProbeRun
from kbgen.probes.runner import run_probe
from kbgen.probes.selection import Job, plan
from kbgen.records.diagnostics import Diagnostic
from kbgen.report import bisect_output, probe_output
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
    parser.add_argument(
        "--bisect",
        action="store_true",
        help="find the two releases of the source's package between which the outcome changes",
    )
    parser.add_argument(
        "--from", dest="first", metavar="VERSION", help="with --bisect: the oldest release to try"
    )
    parser.add_argument(
        "--to", dest="last", metavar="VERSION", help="with --bisect: the newest release to try"
    )
    parser.add_argument("--no-save", action="store_true", help="leave the saved results alone")
    parser.add_argument("--dry-run", action="store_true", help="name the scripts and run none")
    arguments.add_format(parser, ("text", "json"))
    parser.epilog = (
        "A probe is code, and runs with your rights. Read it first.\n\n"
        "examples:\n  kbgen probe findings/double-run.md --with temporal-agent-harness==0.8.0\n"
        "  kbgen probe findings/double-run.md --bisect"
    )


def run(args: argparse.Namespace) -> int:
    if (args.first or args.last) and not args.bisect:
        raise KbgenError("--from and --to apply only with --bisect")
    base = arguments.base_of(args)
    selection = plan(validate(base), args.overrides)
    jobs, errors = selection.jobs, selection.errors
    if args.bisect:
        plans = plan_bisections(jobs, base.config)
        if not args.dry_run:
            return _bisect(plans, errors, args)
        jobs = tuple(each.job for each in plans)

    if args.dry_run:
        outcomes = [ProbeRun(job, "not-run") for job in jobs]
    else:
        outcomes = _run_each(jobs, save=not args.no_save)
    if args.format == "json":
        print(json.dumps(probe_output.document(outcomes, errors)))
    else:
        print("\n".join(probe_output.text_lines(outcomes, errors, printing.wants_color())))
    statuses = {outcome.status for outcome in outcomes}
    if errors or statuses & {"differs", "failed"}:
        return 1
    return 3 if "unchecked" in statuses else 0


def _run_each(jobs: Sequence[Job], save: bool) -> list[ProbeRun]:
    _announce(jobs)
    outcomes = []
    with printing.progress() as show:
        for job in jobs:
            show(f"Running {job.script} (up to {job.probe.timeout} s)")
            outcomes.append(run_probe(job, save))
    return outcomes


def _bisect(
    plans: Sequence[BisectPlan], errors: Sequence[Diagnostic], args: argparse.Namespace
) -> int:
    _announce([each.job for each in plans])
    results = []
    for each in plans:
        results.append(bisect(each, args.first, args.last, _run_on_release, not args.no_save))
    if args.format == "json":
        print(json.dumps(bisect_output.document(results, errors)))
    else:
        print("\n".join(bisect_output.text_lines(results, errors, printing.wants_color())))
    statuses = {result.status for result in results}
    if errors or "no-change" in statuses:
        return 1
    return 3 if statuses & {"narrowed", "unchecked"} else 0


def _run_on_release(job: Job, release: str, left: int) -> ProbeRun:
    """A search takes minutes, so each step leaves a line, in a log as on a terminal."""
    step = f"{release} ({count(left, 'release')} in question)"
    with printing.progress() as show:
        show(f"Trying {step}")
        outcome = run_probe(job, save=False)
    verdict = outcome.status if outcome.run else "skipped"
    print(one_line(f"Tried {step}: {verdict}"), file=sys.stderr, flush=True)
    return outcome


def _announce(jobs: Sequence[Job]) -> None:
    if jobs:
        lines = [f"Running {count(len(jobs), 'script')} with your rights:"]
        lines += [one_line(f"  {probe_output.describe(job)}") for job in jobs]
        print("\n".join(lines), file=sys.stderr, flush=True)
