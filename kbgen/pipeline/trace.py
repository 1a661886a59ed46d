"""`trace`: the commits that changed each finding's cited definitions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.states.finding_evidence import code_receipts
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.traced_commits import traced_commits
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base
from kbgen.records.diagnostics import in_order
from kbgen.records.record import Record
from kbgen.results import Report, TracedCommit
from kbgen.tracking.cited_text import CitedText


class Trace(NamedTuple):
    record: Record
    commits: Sequence[TracedCommit] = ()
    followed: Sequence[str] = ()
    """What was followed: each definition's name, or else its file."""
    unread: Sequence[str] = ()
    """Why there may be more commits than these."""


class Traces(NamedTuple):
    report: Report
    traces: list[Trace]


def trace(base: Base, options: Options | None = None) -> Traces:
    report = validate(base)
    if not base.config_ok:
        return Traces(report, [])

    def work(run: Run) -> Traces:
        findings = [record for record in run.records if record.meta.kind == "finding"]
        receipts = run.check_receipts(findings)
        passages = {record: _passages(record, receipts[record]) for record in findings}
        traces = run.each(
            "Following definitions",
            lambda record: _trace(run, record, receipts[record], passages[record]),
            findings,
        )
        failures = [
            found for mine in receipts.values() for each in mine for found in each.diagnostics
        ]
        return Traces(
            replace(report, diagnostics=in_order([*report.diagnostics, *failures])), traces
        )

    return with_sources(base, options or Options(), work)


def _passages(record: Record, receipts: Sequence[ReceiptResult]) -> list[CitedText]:
    found = (receipt.evidence for receipt in code_receipts(record, receipts))
    return [each.cited for each in found if each and each.cited and each.kind != "tree"]


def _trace(
    run: Run, record: Record, receipts: Sequence[ReceiptResult], passages: list[CitedText]
) -> Trace:
    unread = [
        f"{receipt.check.citation.link.label} is {receipt.check.status}: {receipt.check.message}"
        for receipt in code_receipts(record, receipts)
        if receipt.check.status != "verified" and receipt.check.citation
    ]
    if not passages:
        return Trace(record, unread=unread)
    index = run.sources[record.source or ""]
    try:
        commits = traced_commits(index, passages, lambda commit: True)
        followed = []
        for cited in passages:
            name = index.tracker.definitions.surroundings(cited).label if cited.start else None
            followed.append(name or cited.path)
    except UnavailableError as fault:
        return Trace(record, unread=[fault.reason, *unread])
    if index.upstream.shallow:
        unread.append("the checkout is shallow")
    elif fault_now := index.upstream.outage:
        unread.append(f"newer commits may be missing: {fault_now.reason}")
    return Trace(record, commits, list(dict.fromkeys(followed)), unread)
