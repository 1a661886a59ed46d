"""Placing each record's evidence in its source's releases."""

import contextlib
from collections.abc import Mapping, Sequence

from kbgen.checks.check_result import CheckResult, ReceiptResult
from kbgen.checks.placed_receipts import PlacedReceipt, PlacedSearch, likely_span
from kbgen.checks.release_checks import StatedValue, stated_values
from kbgen.checks.stated_channel import check_channel
from kbgen.checks.stated_versions import check_version, unsupported_versions
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.records.record import Record
from kbgen.releases.presence import Evidence
from kbgen.releases.release_set import NO_RELEASES
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check


def place_receipts(
    run: Run, outcomes: Mapping[Record, list[ReceiptResult]], states: bool
) -> dict[Record, list[PlacedReceipt]]:
    """The receipts that release checks judge, with most of what those will ask worked out.

    With `states`, that is their presence in later releases too.
    """
    placed = {
        record: [receipt for receipt in _placed(mine, run.sources) if not receipt.is_context]
        for record, mine in outcomes.items()
    }
    every = [receipt for mine in placed.values() for receipt in mine]

    def prepare(name: str) -> None:
        cited = [receipt.evidence for receipt in every if receipt.index.name == name]
        with contextlib.suppress(UnavailableError):
            if commits := [each.commit for each in cited if each.kind == "commit" and each.commit]:
                run.sources[name].related.prepare(commits)

    def place(receipt: PlacedReceipt) -> None:
        releases = receipt.index.releases
        later = releases.tagged & (releases.stable | releases.preview) if states else NO_RELEASES
        receipt.presence(likely_span([receipt]) | later)

    run.each("Reading history", prepare, list(run.sources))
    # Asking for all receipts together lets them share each fetch, and one search of the files.
    run.each(
        "Placing evidence in releases",
        place,
        every,
        lambda receipt: receipt.evidence.cited.path if receipt.evidence.cited else "",
    )
    return placed


def check_stated_values(
    record: Record,
    outcomes: Sequence[ReceiptResult],
    searches: Sequence[Check],
    sources: Mapping[str, SourceIndex],
) -> list[CheckResult]:
    """A check for each version and channel that the record or one of its receipts states."""
    placed = _placed(outcomes, sources)
    for search in searches:
        if search.source and search.status != "failed":
            evidence = Evidence("lines" if search.proof else "unread", search.commit)
            placed.append(PlacedSearch(ReceiptResult(search), sources[search.source], evidence))

    def check(stated: StatedValue) -> CheckResult | None:
        return (check_version if stated.kind == "version" else check_channel)(record, stated)

    results = [result for result in gather(check, stated_values(record, placed)) if result]
    if all(receipt.is_context for receipt in placed):
        return [*unsupported_versions(record, outcomes), *results]
    return results


def _placed(
    outcomes: Sequence[ReceiptResult], sources: Mapping[str, SourceIndex]
) -> list[PlacedReceipt]:
    return [
        PlacedReceipt(outcome, sources[outcome.check.source], outcome.evidence)
        for outcome in outcomes
        if outcome.check.source and outcome.evidence
    ]
