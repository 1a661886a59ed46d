"""What `kbgen probe --bisect` prints, as text and as JSON."""

import shlex
from collections.abc import Iterator, Sequence

from kbgen.phrasing import series, shorten
from kbgen.probes.bisection import Bisection, TriedRelease
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.scalars import redact
from kbgen.report import probe_output
from kbgen.report.terminal import one_line
from kbgen.report.text import diagnostic_text


def text_lines(
    results: Sequence[Bisection], errors: Sequence[Diagnostic], color: bool
) -> Iterator[str]:
    for error in errors:
        yield diagnostic_text(error, color)
    for result in results:
        job = result.plan.job
        headline = one_line(f"{job.script}: {_conclusion(result)}")
        yield f"{probe_output.place_of(job, color)} {headline}"
        for line in _particulars(result):
            yield one_line(f"  {line}")
    yield probe_output.totals([result.status for result in results], errors)


def _conclusion(result: Bisection) -> str:
    package, counted = result.plan.package, result.counted
    if result.fault:
        return f"the releases of {package} can't be listed: {result.fault.reason}"
    if result.before and result.after:
        ends = f"{package} {result.before.version} and {result.after.version}"
        if result.between:
            skipped = series([str(run.version) for run in result.between])
            return f"the outcome changes somewhere between {ends}; {skipped} could not be tried"
        return f"the outcome changes between {ends}"
    if not counted:
        return f"no release of {package} gave an outcome"
    tried = series([str(run.version) for run in counted])
    if len(counted) == 1:
        return f"only {package} {tried} gave an outcome, so there is nothing to compare"
    return f"no change was found: the outcome is `{counted[0].outcome.status}` on {package} {tried}"


def _particulars(result: Bisection) -> Iterator[str]:
    for run in filter(None, (result.before, result.after)):
        yield f"{run.version}: {run.outcome.status}"
        for line in probe_output.details(run.outcome):
            yield f"  {line}"
    for run in result.skipped:
        yield f"skipped {run.version}: {_why_skipped(run)}"
    if result.skipped and not result.counted:
        yield from probe_output.details(result.skipped[0].outcome)
    if result.fault and result.fault.hint:
        yield f"hint: {result.fault.hint}"
    if result.status == "no-change":
        yield "hint: a change that was later undone is found only with --from or --to inside it"
    if command := _next_command(result):
        yield f"if that is what the finding is about: {command}"


def _why_skipped(run: TriedRelease) -> str:
    """With the last line of the log, which is where Python and uv give the cause."""
    last_line = redact(run.outcome.log).strip().rpartition("\n")[2]
    if last_line:
        return f"{run.outcome.message} ({shorten(last_line, 120)})"
    return run.outcome.message or ""


def _next_command(result: Bisection) -> str | None:
    record = result.plan.job.record
    if result.status != "found" or not (result.plan.is_the_sources and record.meta.has_states):
        return None
    assert result.after
    flag = "--introduced" if result.after.outcome.status == "reproduced" else "--fixed"
    return shlex.join(["kbgen", "cite", flag, str(result.after.version), "--into", record.file])


def document(results: Sequence[Bisection], errors: Sequence[Diagnostic]) -> dict[str, object]:
    """That of `probe`, whose `probes` are the runs on both sides of each change."""
    outcomes = []
    for result in results:
        outcomes += [run.outcome for run in (result.before, result.after) if run]
    return probe_output.document(outcomes, errors) | {"bisections": list(map(_entry, results))}


def _entry(result: Bisection) -> dict[str, object]:
    job = result.plan.job
    return {
        "finding": job.record.id,
        "script": job.script,
        "package": result.plan.package,
        "status": result.status,
        "message": _conclusion(result),
        "before": str(result.before.version) if result.before else None,
        "after": str(result.after.version) if result.after else None,
        "tried": [{"version": str(r.version), "status": r.outcome.status} for r in result.counted],
        "skipped": [
            {"version": str(r.version), "message": _why_skipped(r)} for r in result.skipped
        ],
        "command": _next_command(result),
    }
