"""Placing each record's evidence in its source's releases."""

import contextlib
from collections.abc import Mapping, Sequence

from kbgen.checks.channel_claims import check_channel
from kbgen.checks.check_result import CheckResult, ReceiptResult
from kbgen.checks.claims import Claim, PlacedReceipt, claims_of
from kbgen.checks.first_releases import likely_span
from kbgen.checks.version_claims import check_version
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.records.record import Record


def place_receipts(
    run: Run, outcomes: Mapping[Record, list[ReceiptResult]]
) -> dict[Record, list[PlacedReceipt]]:
    """The receipts that release checks judge, with most of what those will ask worked out."""
    placed: dict[Record, list[PlacedReceipt]] = {record: [] for record in outcomes}
    for record, mine in outcomes.items():
        for outcome in mine:
            source, citation = outcome.check.source, outcome.check.citation
            if source and outcome.evidence and citation and citation.receipt.role != "context":
                placed[record].append(PlacedReceipt(outcome, run.sources[source], outcome.evidence))
    every = [receipt for mine in placed.values() for receipt in mine]

    def prepare(name: str) -> None:
        cited = [receipt.evidence for receipt in every if receipt.index.name == name]
        with contextlib.suppress(UnavailableError):
            if commits := [each.commit for each in cited if each.kind == "commit" and each.commit]:
                run.sources[name].related.prepare(commits)

    run.each("Reading history", prepare, list(run.sources))
    # Asking for all receipts together lets them share each fetch, and one search of the files.
    run.each(
        "Placing evidence in releases",
        lambda receipt: receipt.presence(likely_span([receipt])),
        every,
        lambda receipt: receipt.evidence.cited.path if receipt.evidence.cited else "",
    )
    return placed


def check_claims(record: Record, receipts: Sequence[PlacedReceipt]) -> list[CheckResult]:
    """A check for each version and channel that the record or one of its receipts states."""

    def check(claim: Claim) -> CheckResult | None:
        return (check_version if claim.kind == "version" else check_channel)(record, claim)

    return [result for result in gather(check, claims_of(record, receipts)) if result]
