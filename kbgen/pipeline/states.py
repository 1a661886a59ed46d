"""Checking each record's stated range, and working out its state in every release."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.states.dispute_rules import dispute_problems
from kbgen.checks.states.finding_evidence import finding_evidence
from kbgen.checks.states.finding_states import Weighing, states_of, weigh_finding
from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.range_rules import RangeVerdict, check_range
from kbgen.checks.states.stated_range import StatedRange, stated_range
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.probes.saved import probe_results
from kbgen.records.diagnostics import Diagnostic, in_order
from kbgen.records.record import Record
from kbgen.results import Check, RecordResult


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


def check_disputes(
    run: Run,
    record: Record,
    receipts: Sequence[ReceiptResult],
    checks: Sequence[Check],
    checked: CheckedRange,
) -> list[Diagnostic]:
    """For `verify`, which needs no states: only a release that is called clear can be disputed."""
    if not checked.stated:
        return []
    stated, index = checked.stated, run.sources[record.source or ""]
    called_clear = stated.said_fixed | stated.holding_a_fix | stated.not_started
    among = stated.versions.all & (index.releases.tagged | called_clear)
    evidence = finding_evidence(record, receipts, checks, probe_results(record), index)
    finding = PlacedFinding(record, index, stated, evidence, among)
    return dispute_problems(weigh_finding(finding, checked.verdict.doubts))


def with_states(
    run: Run,
    results: Sequence[RecordResult],
    receipts: Mapping[Record, list[ReceiptResult]],
    ranges: Mapping[Record, CheckedRange],
) -> tuple[list[RecordResult], dict[Record, Weighing]]:
    """The same results, with their probes and their states; and how those were weighed.

    A record that is not in `receipts` was remembered, and has its states already.
    """
    weighings = {}

    def add(result: RecordResult) -> RecordResult:
        record = result.record
        if record.meta.probes:
            result = replace(result, probes=probe_results(record))
        index = run.sources.get(record.source or "")
        if not index or record not in receipts or not record.meta.gets_states(run.options.drafts):
            return result
        checked = ranges.get(record) or CheckedRange([], None, RangeVerdict())
        stated = checked.stated or StatedRange(run.version_sets(index.name), None, (), ())
        evidence = finding_evidence(record, receipts[record], result.checks, result.probes, index)
        finding = PlacedFinding(record, index, stated, evidence, stated.versions.all)
        weighing = weighings[record] = weigh_finding(finding, checked.verdict.doubts)
        return replace(
            result,
            states=states_of(weighing),
            fixed_versions=_fixed_versions(weighing),
            diagnostics=in_order([*result.diagnostics, *dispute_problems(weighing)]),
        )

    return run.each("Working out where findings apply", add, results, _first_path), weighings


def _fixed_versions(weighing: Weighing) -> tuple[str, ...]:
    """The stated fixed versions, by which `audit` clears a version that the site never saw.

    If one is in doubt, none is given: without it, a lower one would pass for the highest.
    """
    finding = weighing.finding
    if any(fix.is_unread for fix in finding.stated.fixes):
        return ()
    fixed = weighing.releases_in("fixed")
    for covered in finding.stated.covered.values():
        ordered = finding.versions.in_order(covered)
        if ordered and not (ordered[0] in fixed and ordered[-1] in fixed):
            return ()
    return tuple(finding.stated.covered)


def _first_path(result: RecordResult) -> str:
    return next((citation.link.path for citation in result.record.citations), "")
