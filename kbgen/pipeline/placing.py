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
from kbgen.releases.answers import Evidence
from kbgen.releases.fates import fates_in_releases
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check


def place_receipts(
    run: Run, outcomes: Mapping[Record, list[ReceiptResult]], states: bool
) -> dict[Record, list[PlacedReceipt]]:
    """The receipts that release checks judge, with most of what those will ask worked out.

    With `states`, that is their presence in later releases too.
    """
    placed: dict[Record, list[PlacedReceipt]] = {}
    every: list[PlacedReceipt] = []
    for record, results in outcomes.items():
        placeable = _placeable(results, run.sources)
        placed[record] = [receipt for receipt in placeable if not receipt.is_context]
        every += placed[record]

    def prepare(name: str) -> None:
        cited = [receipt.evidence for receipt in every if receipt.index.name == name]
        with contextlib.suppress(UnavailableError):
            if commits := [each.commit for each in cited if each.kind == "commit" and each.commit]:
                run.sources[name].related.prepare(commits)

    def place(receipt: PlacedReceipt) -> None:
        releases = receipt.index.releases
        among = likely_span([receipt])
        if states:
            among |= releases.tagged & (releases.stable | releases.preview)
        receipt.presence(among)
        if states:
            _compare_definitions(receipt, among & releases.tagged)

    run.each("Reading history", prepare, list(run.sources))
    # Asking for all receipts together lets them share each fetch, and one search of the files.
    run.each("Placing evidence in releases", place, every, locality=_cited_path)
    return placed


def _compare_definitions(receipt: PlacedReceipt, among: ReleaseSet) -> None:
    """States will ask record by record. Asking now, file by file, parses each blob only once."""
    cited, index = receipt.evidence.cited, receipt.index
    if cited and cited.start and not receipt.evidence.sections:
        fates = fates_in_releases(index, cited, among)
        with contextlib.suppress(UnavailableError):
            gather(lambda fate: index.tracker.definitions.counterpart(cited, fate), fates)


def check_stated_values(
    record: Record,
    outcomes: Sequence[ReceiptResult],
    searches: Sequence[Check],
    sources: Mapping[str, SourceIndex],
) -> list[CheckResult]:
    """A check for each version and channel that the record or one of its receipts states."""
    placed = _placeable(outcomes, sources)
    for search in searches:
        if search.source and search.status != "failed":
            evidence = Evidence("unread", search.commit)
            if search.proof:
                evidence = Evidence("lines", search.commit)
            placed.append(PlacedSearch(ReceiptResult(search), sources[search.source], evidence))

    def check(stated: StatedValue) -> CheckResult | None:
        if stated.kind == "version":
            return check_version(record, stated)
        return check_channel(record, stated)

    results = [result for result in gather(check, stated_values(record, placed)) if result]
    if all(receipt.is_context for receipt in placed):
        return [*unsupported_versions(record, outcomes), *results]
    return results


def _placeable(
    outcomes: Sequence[ReceiptResult], sources: Mapping[str, SourceIndex]
) -> list[PlacedReceipt]:
    """The receipts that give evidence in a declared source."""
    placeable = []
    for outcome in outcomes:
        if outcome.check.source and outcome.evidence:
            index = sources[outcome.check.source]
            placeable.append(PlacedReceipt(outcome, index, outcome.evidence))
    return placeable


def _cited_path(receipt: PlacedReceipt) -> str:
    cited = receipt.evidence.cited
    return cited.path if cited else ""
