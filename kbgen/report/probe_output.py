"""What `kbgen probe` prints, as text and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kbgen.phrasing import count, shorten
from kbgen.probes.probe_run import ProbeRun
from kbgen.probes.selection import Job
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.scalars import redact
from kbgen.report.json_v1 import diagnostic_entry
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text

_STYLES = {"reproduced": "green", "differs": "red", "failed": "red", "unchecked": "yellow"}
_LOG_LINES = 15


def describe(job: Job) -> str:
    uses = [job.place(name).as_posix() for name in job.probe.files]
    uses += map(str, job.metadata.dependencies)
    return job.script + (f" (uses {', '.join(uses)})" if uses else "")


def _saved_to(outcome: ProbeRun) -> str | None:
    path = outcome.saved_to
    return path.relative_to(outcome.job.record.root).as_posix() if path else None


def text_lines(
    outcomes: Sequence[ProbeRun], errors: Sequence[Diagnostic], color: bool
) -> Iterator[str]:
    for error in errors:
        yield diagnostic_text(error, color)
    for outcome in outcomes:
        yield from run_lines(outcome, color)
    yield totals([outcome.status for outcome in outcomes], errors)


def place_of(job: Job, color: bool) -> str:
    return paint(one_line(f"{job.record.file}:{job.line('script')}:"), "bold", color)


def run_lines(outcome: ProbeRun, color: bool) -> Iterator[str]:
    job = outcome.job
    if outcome.status == "not-run":
        yield f"{place_of(job, color)} would run {one_line(describe(job))}"
        return
    label = paint(outcome.status, _STYLES[outcome.status], color)
    headline = f"{job.script}: {outcome.message}" if outcome.message else job.script
    yield f"{place_of(job, color)} {label}: {one_line(headline)}"
    for line in details(outcome):
        yield one_line(f"  {line}")


def totals(statuses: Sequence[str], errors: Sequence[Diagnostic]) -> str:
    tally = Counter(status.replace("-", " ") for status in statuses)
    total = count(len(statuses), "probe")
    if tally:
        total += ": " + ", ".join(f"{times} {status}" for status, times in tally.items())
    if errors:
        total += f"; {count(len(errors), 'error')}"
    return f"\n{total}."


def details(outcome: ProbeRun) -> Iterator[str]:
    if outcome.run:
        yield "with " + ", ".join(f"{n} {v}" for n, v in outcome.run.versions.items())
    for row in outcome.rows:
        seen = shorten(row.observed, 200) if row.observed is not None else "nothing"
        if row.matches:
            yield f"{'ok' if row.expected is not None else 'also':<7} {row.name} = {seen}"
        else:
            where = f"line {outcome.job.line('expect', row.name)}"
            yield f"DIFFERS {row.name}: expected {row.expected} ({where}), observed {seen}"
    yield from (f"| {line}" for line in redact(outcome.log).splitlines()[-_LOG_LINES:])
    if outcome.hint:
        yield f"hint: {outcome.hint}"
    if path := _saved_to(outcome):
        yield f"saved to {path}"


def document(outcomes: Sequence[ProbeRun], errors: Sequence[Diagnostic]) -> dict[str, object]:
    tally = Counter[str](outcome.status for outcome in outcomes)
    statuses = ("reproduced", "differs", "failed", "unchecked")
    return {
        "format": 1,
        "summary": {"probes": len(outcomes), "errors": len(errors)}
        | {status: tally[status] for status in statuses},
        "probes": [_entry(outcome) for outcome in outcomes],
        "diagnostics": [diagnostic_entry(error) for error in errors],
    }


def _entry(outcome: ProbeRun) -> dict[str, object]:
    job, run = outcome.job, outcome.run
    return {
        "finding": job.record.id,
        "file": job.record.file,
        "line": job.line("script"),
        "script": job.script,
        "dependencies": [str(requirement) for requirement in job.metadata.dependencies],
        "overrides": job.overrides,
        "status": outcome.status,
        "message": outcome.message,
        "hint": outcome.hint,
        "log": redact(outcome.log) or None,
        "versions": run.versions if run else None,
        "expected": job.probe.expect,
        "observed": run.observed if run else None,
        "differences": [row.name for row in outcome.rows if not row.matches],
        "saved": _saved_to(outcome),
    }
