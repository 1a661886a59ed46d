"""Checking each record's stated range, and working out its state in every release."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.states.finding_evidence import finding_evidence
from kbgen.checks.states.range_claims import RangeVerdict, check_range
from kbgen.checks.states.stated_range import StatedRange, stated_range
from kbgen.checks.states.table import states_of
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.probes.saved import probe_results
from kbgen.records.record import Record
from kbgen.results import RecordResult


class CheckedRange(NamedTuple):
    links: list[ReceiptResult]
    stated: StatedRange | None
    """None for a record that has no source."""
    verdict: RangeVerdict


def check_ranges(run: Run, records: Sequence[Record]) -> dict[Record, CheckedRange]:
    """Check the `introduced`, `fixed` and `reviews` of those records that have any."""
    records = [record for record in records if record.meta.states_a_range]
    for name, index in run.sources.items():
        cited = (c.link for record in records for c in record.range_citations)
        index.upstream.ask_for(link.ref for link in cited if link.source == name and link.commit)
    links = run.check_links({record: record.range_citations for record in records})

    def prepare(name: str) -> None:
        found = (
            link.evidence for mine in links.values() for link in mine if link.check.source == name
        )
        if commits := [e.commit for e in found if e and e.kind == "commit" and e.commit]:
            with contextlib.suppress(UnavailableError):
                run.sources[name].related.prepare(commits)

    def check(record: Record) -> CheckedRange:
        if not (index := run.sources.get(record.source or "")):
            return CheckedRange(links[record], None, RangeVerdict())
        results = dict(zip(record.range_citations, links[record], strict=True))
        stated = stated_range(record, results, index, run.version_sets(index.name))
        return CheckedRange(links[record], stated, check_range(record, stated, index))

    run.each("Reading history", prepare, list(run.sources))
    return dict(zip(records, run.each("Checking fixes", check, records), strict=True))


def with_states(
    run: Run,
    results: Sequence[RecordResult],
    receipts: Mapping[Record, list[ReceiptResult]],
    ranges: Mapping[Record, CheckedRange],
) -> list[RecordResult]:
    """The same results, with their probes and their states."""
    results = [
        replace(r, probes=probe_results(r.record)) if r.record.meta.probes else r for r in results
    ]

    def add(result: RecordResult) -> RecordResult:
        record = result.record
        if not record.meta.has_states or not (index := run.sources.get(record.source or "")):
            return result
        checked = ranges.get(record)
        stated = checked and checked.stated
        stated = stated or StatedRange(run.version_sets(index.name), None, (), ())
        verdict = checked.verdict if checked else RangeVerdict()
        evidence = finding_evidence(record, receipts[record], result.checks, result.probes, index)
        return replace(
            result,
            states=states_of(index, evidence, stated, verdict),
            # Without one of them, a lower one would pass for the highest.
            fixed_versions=tuple(stated.covered)
            if verdict.contradicted.isdisjoint(stated.covered)
            else (),
        )

    return run.each("Working out where findings apply", add, results, _first_path)


def _first_path(result: RecordResult) -> str:
    return next((citation.link.path for citation in result.record.citations), "")
