"""Opening the sources that some records need, and checking their receipts."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from kbgen.cache import Cache, cache_dir
from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.checks.receipts import check_receipt, commits_cited
from kbgen.checks.states.version_sets import VersionSets
from kbgen.evidence.git import batching
from kbgen.evidence.git.process import version
from kbgen.evidence.options import Options
from kbgen.evidence.upstream import open_upstreams
from kbgen.records.base import Base
from kbgen.records.record import Citation, Record
from kbgen.releases.source_index import SourceIndex

T = TypeVar("T")
R = TypeVar("R")


class Run:
    def __init__(
        self,
        records: Sequence[Record],
        sources: Mapping[str, SourceIndex],
        cache: Cache,
        options: Options,
    ) -> None:
        self.records = records
        """Those of the selected records whose receipts are checked."""
        self.sources = sources
        self.cache = cache
        self.version_sets = functools.cache(lambda name: VersionSets(sources[name].releases))
        self._progress = options.progress

    def each(
        self,
        activity: str,
        job: Callable[[T], R],
        items: Sequence[T],
        locality: Callable[[T], Any] | None = None,
    ) -> list[R]:
        """Run a job for each item, with the blobs that they need fetched in batches.

        Jobs run in the order of `locality`, so that those on one file find its blob still in
        memory. Results are in the order of `items`.
        """
        order = list(range(len(items)))
        if locality:
            order.sort(key=lambda index: locality(items[index]))

        def counted(turn: int) -> R:
            if turn % 50 == 0:
                self._progress(f"{activity} ({turn:,} of {len(items):,})")
            return job(items[order[turn]])

        stores = [source_index.store for source_index in self.sources.values()]
        done = dict(
            zip(order, batching.run_batched(stores, counted, range(len(items))), strict=True)
        )
        return [done[index] for index in range(len(items))]

    def check_receipts(self, records: Sequence[Record]) -> dict[Record, list[ReceiptResult]]:
        """The outcome of each record's citations, in their order."""
        for source_index in self.sources.values():
            source_index.upstream.ask_for(commits_cited(records, source_index))
        return self.check_links({record: record.citations for record in records})

    def check_links(
        self, links: Mapping[Record, Sequence[Citation]]
    ) -> dict[Record, list[ReceiptResult]]:
        cases = [ReceiptCheck(record, cited) for record, mine in links.items() for cited in mine]
        done = self.each(
            "Checking receipts",
            lambda case: check_receipt(case, self.sources),
            cases,
            lambda case: case.citation.link.path,
        )
        outcomes: dict[Record, list[ReceiptResult]] = {record: [] for record in links}
        for case, outcome in zip(cases, done, strict=True):
            outcomes[case.record].append(outcome)
        return outcomes


def with_sources(base: Base, options: Options, work: Callable[[Run], R], states: bool = False) -> R:
    """Do `work` on the base's sources; once more, if it met a damaged cache.

    With `states`, a finding's source is opened even if the finding cites nothing in it.
    """
    records = [record for record in base.records if record.meta.status != "withdrawn"]
    names = {
        c.link.source for record in records for c in (*record.citations, *record.range_citations)
    }
    names |= {
        record.source
        for record in records
        if record.meta.searches or record.meta.states_a_range or (states and record.meta.has_states)
    }
    names |= {name for record in records for name in record.covers}
    for last_try in (False, True):
        with (
            open_upstreams(base.config, filter(None, names), options) as upstreams,
            contextlib.closing(Cache(cache_dir() / "results" / "all.sqlite", version())) as cache,
        ):
            sources = {
                name: SourceIndex(upstream, cache if upstream.may_use_cache else Cache(None))
                for name, upstream in upstreams.items()
            }
            result = work(Run(records, sources, cache, options))
            if last_try or not any(upstream.can_mend for upstream in upstreams.values()):
                break
    return result
