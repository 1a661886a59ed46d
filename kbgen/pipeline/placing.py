"""Placing each record's evidence in its source's releases."""

import contextlib
from collections import defaultdict
from collections.abc import Mapping

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.claims import PlacedReceipt
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.records.record import Record
from kbgen.releases.presence import Evidence, holding_of


def place_receipts(
    run: Run, outcomes: Mapping[Record, list[ReceiptResult]]
) -> dict[Record, list[PlacedReceipt]]:
    """The receipts that release checks judge, each with the releases that hold it."""
    judged: dict[Record, list[tuple[ReceiptResult, tuple[str, Evidence]]]] = defaultdict(list)
    for record, mine in outcomes.items():
        for outcome in mine:
            source, citation = outcome.check.source, outcome.check.citation
            if source and outcome.evidence and citation and citation.receipt.role != "context":
                judged[record].append((outcome, (source, outcome.evidence)))
    distinct = list(dict.fromkeys(key for mine in judged.values() for _, key in mine))
    distinct.sort(key=lambda key: key[1].cited.path if key[1].cited else "")

    def prepare(name: str) -> None:
        commits = [
            e.commit or "" for source, e in distinct if source == name and e.kind == "commit"
        ]
        with contextlib.suppress(UnavailableError):
            if commits:
                run.sources[name].tracer.prepare(commits)

    run.each("Reading history", prepare, list(run.sources))
    holdings = run.each(
        "Placing evidence in releases",
        lambda key: holding_of(run.sources[key[0]], key[1]),
        distinct,
    )
    by_key = dict(zip(distinct, holdings, strict=True))
    return {
        r: [PlacedReceipt(outcome, by_key[key]) for outcome, key in judged[r]] for r in outcomes
    }
