"""The results of records that passed, for as long as nothing that they rest on changes.

A key holds the record's text and the settings of each source that it cites. The value says where
those sources' refs stood, so that `upstream_changes` can tell whether a later push matters.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.checks.first_releases import Firsts
from kbgen.checks.placed_receipts import PlacedReceipt
from kbgen.pipeline.upstream_changes import RefsState, UpstreamChanges
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Hit, SearchRun


class RecordChecks(NamedTuple):
    """What upstream has to say of one record."""

    checks: tuple[Check, ...]
    diagnostics: tuple[Diagnostic, ...]
    firsts: Firsts
    placed: list[str]
    """The sources in whose releases its evidence was placed."""


class _Stored(NamedTuple):
    """`RecordChecks`, less the parts that the record itself holds."""

    checks: list[Check]
    runs: list[tuple[str, str | None, int | None, int | None, tuple[Hit, ...]]]
    firsts: Firsts
    placed: list[str]
    moments: dict[str, RefsState]


_RECORDS = Namespace("record", _Stored)


class RecordCache:
    def __init__(self, cache: Cache, sources: Mapping[str, SourceIndex]) -> None:
        self._cache, self._source_indexes = cache, sources
        self._states = {name: _state(source_index) for name, source_index in sources.items()}
        usable = (name for name, state in self._states.items() if state)
        self._changes = {name: UpstreamChanges(sources[name]) for name in usable}

    def recall(self, record: Record) -> RecordChecks | None:
        key = self._key(record)
        if not key or not (stored := self._cache.peek(_RECORDS, key)):
            return None
        citations, searches = (
            iter(record.citations),
            zip(record.meta.searches, stored.runs, strict=True),
        )
        # These were just made, so nobody sees them change. Copies would cost a tenth of a warm run.
        for check in (checks := stored.checks):
            if check.kind == "search":
                search, run = next(searches)
                object.__setattr__(check, "search", SearchRun(search, *run))
            else:
                object.__setattr__(check, "citation", next(citations, None))
        for name, then in stored.moments.items():
            mine = [
                check
                for check in checks
                if check.source == name and (check.basis or check.kind != "link")
            ]
            if self._changes[name].bear_on(then, record, mine, stored.firsts):
                return None
        return RecordChecks(tuple(checks), (), stored.firsts, stored.placed)

    def keep(
        self, record: Record, settled: RecordChecks, receipts: Sequence[PlacedReceipt]
    ) -> None:
        """Only what no fault had a part in, and what doesn't rest on a commit that may vanish."""
        key = self._key(record)
        if not key or settled.diagnostics or any(receipt.is_faulty for receipt in receipts):
            return
        if all(check.status == "listed" or self._is_lasting(check) for check in settled.checks):
            checks = [replace(check, citation=None, search=None) for check in settled.checks]
            ran = (check.search for check in settled.checks if check.search)
            runs = [(run.command, run.commit, run.files, run.count, run.hits) for run in ran]
            names = {record.source, *(check.source for check in checks)}
            moments = {name: each.now for name, each in self._changes.items() if name in names}
            self._cache.put(
                _RECORDS, key, _Stored(checks, runs, settled.firsts, settled.placed, moments)
            )

    def _is_lasting(self, check: Check) -> bool:
        if check.status != "verified":
            return False
        upstream = self._source_indexes[check.source or ""].upstream
        return not upstream.store.damaged and (not check.commit or check.commit in upstream.history)

    def _key(self, record: Record) -> tuple[object, ...] | None:
        if record.meta.is_overview:
            # Its sentences may speak of sources that it doesn't link to.
            return None
        cited = [citation.link.source for citation in record.citations]
        states = [self._states[name] for name in (record.source, *cited) if name in self._states]
        if None in states or any(c.link.kind == "compare" for c in record.citations):
            return None
        return record.digest, record.id, record.source, cited, states


def _state(source_index: SourceIndex) -> str | None:
    """None where more than the refs decide: a package index, an archive, a failed refresh."""
    upstream = source_index.upstream
    if not upstream.has_live_refs or upstream.packages or upstream.shallow:
        return None
    if source_index.releases.fault or not upstream.may_use_cache:
        return None
    facts = (
        source_index.source.model_dump(),
        upstream.access,
        upstream.has_all_tags,
    )
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
