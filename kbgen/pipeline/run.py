"""Opening the sources that some records need, and checking their receipts."""

import contextlib
import functools
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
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
from kbgen.records.config import Config
from kbgen.records.record import Citation, Record
from kbgen.releases.source_index import SourceIndex

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
R = TypeVar("R")

_JOBS_PER_PROGRESS_REPORT = 50
"""Drawing the progress line costs more than most jobs do."""


class Run:
    """Some records, and the sources that are open for them."""

    def __init__(
        self,
        records: Sequence[Record],
        sources: Mapping[str, SourceIndex],
        cache: Cache,
        options: Options,
        config: Config,
    ) -> None:
        self.config = config
        self.records = records
        """Those of the selected records whose receipts are checked."""
        self.sources = sources
        self.cache = cache
        self.options = options
        self.version_sets = functools.cache(lambda name: VersionSets(sources[name].releases))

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
            order.sort(key=lambda position: locality(items[position]))

        def take_turn(turn: int) -> R:
            if turn % _JOBS_PER_PROGRESS_REPORT == 0:
                self.options.progress(f"{activity} ({turn:,} of {len(items):,})")
            return job(items[order[turn]])

        stores = [index.store for index in self.sources.values()]
        results = batching.run_batched(stores, take_turn, range(len(items)))
        by_position = dict(zip(order, results, strict=True))
        return [by_position[position] for position in range(len(items))]

    def for_each(self, activity: str, job: Callable[[K], R], items: Sequence[K]) -> dict[K, R]:
        """As `each`, with the results by item."""
        return dict(zip(items, self.each(activity, job, items), strict=True))

    def check_receipts(self, records: Sequence[Record]) -> dict[Record, list[ReceiptResult]]:
        """The outcome of each record's citations, in their order."""
        for index in self.sources.values():
            index.upstream.ask_for(commits_cited(records, index))
        return self.check_links({record: record.citations for record in records})

    def check_links(
        self, links: Mapping[Record, Sequence[Citation]]
    ) -> dict[Record, list[ReceiptResult]]:
        cases = []
        for record, citations in links.items():
            cases += [ReceiptCheck(record, citation) for citation in citations]
        results = self.each(
            "Checking receipts",
            lambda case: check_receipt(case, self.sources),
            cases,
            locality=lambda case: case.link.path,
        )
        outcomes: dict[Record, list[ReceiptResult]] = {record: [] for record in links}
        for case, result in zip(cases, results, strict=True):
            outcomes[case.record].append(result)
        return outcomes


def with_sources(base: Base, options: Options, work: Callable[[Run], R], states: bool = False) -> R:
    """Do `work` on the sources that the base's records need.

    With `states`, a finding's source is opened even if the finding cites nothing in it.
    """
    records = [record for record in base.records if record.meta.status != "withdrawn"]
    names: set[str] = set()
    for record in records:
        names |= sources_cited(record)
        names.update(record.covers)
        meta = record.meta
        gets_states = states and meta.gets_states(options.drafts)
        needs_own_source = meta.searches or meta.states_a_range or gets_states
        if record.source and needs_own_source:
            names.add(record.source)
    return with_these_sources(base, names, records, options, work)


def with_these_sources(
    base: Base,
    names: Collection[str],
    records: Sequence[Record],
    options: Options,
    work: Callable[[Run], R],
) -> R:
    """Do `work` on the sources `names`; once more, if it met damage that reopening repairs."""

    def attempt() -> tuple[R, bool]:
        cache_file = cache_dir() / "results" / "all.sqlite"
        with (
            open_upstreams(base.config, names, options) as upstreams,
            contextlib.closing(Cache(cache_file, version())) as cache,
        ):
            sources = {}
            for name, upstream in upstreams.items():
                sources[name] = SourceIndex(
                    upstream, cache if upstream.may_use_cache else Cache(None)
                )
            result = work(Run(records, sources, cache, options, base.config))
            return result, any(upstream.can_mend for upstream in upstreams.values())

    result, can_mend = attempt()
    if can_mend:
        result, _ = attempt()
    return result


def sources_cited(record: Record) -> set[str]:
    """The declared sources that the record's receipts, `introduced` and `fixed` link to."""
    citations = (*record.citations, *record.range_citations)
    return {citation.link.source for citation in citations if citation.link.source}
