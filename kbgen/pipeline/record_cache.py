"""The results of records that passed, for as long as neither they nor their upstreams change.

A key holds the record's text, and the settings and every ref of each source that it cites. Commit
ids stand for all that is behind them, so nothing else can bear on such a result.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields
from typing import NamedTuple

from kbgen.checks.claims import PlacedReceipt
from kbgen.checks.first_releases import Firsts
from kbgen.evidence.memo import Memo
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Excerpt, FirstRelease, Hit, SearchRun

_PLAIN = [f.name for f in fields(Check) if f.name not in ("citation", "excerpt", "search")]


class RecordChecks(NamedTuple):
    """What upstream has to say of one record."""

    checks: tuple[Check, ...]
    diagnostics: tuple[Diagnostic, ...]
    firsts: Firsts
    placed: list[str]
    """The sources in whose releases its evidence was placed."""


class RecordCache:
    def __init__(self, memo: Memo, sources: Mapping[str, SourceIndex]) -> None:
        self._memo, self._source_indexes = memo, sources
        self._states = {name: _state(source_index) for name, source_index in sources.items()}

    def recall(self, record: Record) -> RecordChecks | None:
        key = self._key(record)
        if not key or not (row := self._memo.peek(key)):
            return None
        rows, firsts, reached, placed = row
        citations, searches = iter(record.citations), iter(record.meta.searches)
        checks = []
        for plain, excerpt, run in rows:
            if excerpt:
                excerpt = Excerpt(excerpt[0], tuple(excerpt[1]), excerpt[2] and tuple(excerpt[2]))
            if run:
                run[-1] = tuple(Hit(*hit) for hit in run[-1])
                run = SearchRun(next(searches), *run)
            plain += [next(citations, None), excerpt, run]
            checks.append(Check(*plain))
        infos = self._source_indexes[record.source or ""].releases.infos if any(firsts) else ()
        preview, stable = (row and FirstRelease(infos[row[0]], *row[1:]) for row in firsts)
        return RecordChecks(tuple(checks), (), Firsts(preview, stable, reached), placed)

    def keep(
        self, record: Record, settled: RecordChecks, receipts: Sequence[PlacedReceipt]
    ) -> None:
        """Only what no fault had a part in, and what doesn't rest on a commit that may vanish."""
        key = self._key(record)
        if not key or settled.diagnostics or any(receipt.holding.is_faulty for receipt in receipts):
            return
        rows = []
        for check in settled.checks:
            if check.status != "listed" and not self._is_lasting(check):
                return
            excerpt, run = check.excerpt, check.search
            rows.append(
                [
                    [getattr(check, name) for name in _PLAIN],
                    excerpt and [excerpt.start, excerpt.lines, excerpt.quote],
                    run
                    and [run.command, run.commit, run.files, run.count, [*map(astuple, run.hits)]],
                ]
            )
        firsts = [self._row(record, first) if first else None for first in settled.firsts[:2]]
        self._memo.put(key, [rows, firsts, settled.firsts.since_reached, settled.placed])

    def _row(self, record: Record, first: FirstRelease) -> list[object]:
        index = self._source_indexes[record.source or ""].releases.index_of[first.release.name]
        return [index, first.route, first.basis, first.or_earlier]

    def _is_lasting(self, check: Check) -> bool:
        if check.status != "verified":
            return False
        upstream = self._source_indexes[check.source or ""].upstream
        return not upstream.store.damaged and (not check.commit or check.commit in upstream.history)

    def _key(self, record: Record) -> tuple[object, ...] | None:
        cited = [citation.link.source for citation in record.citations]
        states = [self._states[name] for name in (record.source, *cited) if name in self._states]
        if None in states or any(c.link.kind == "compare" for c in record.citations):
            return None
        return "record", record.digest, record.id, record.source, cited, states


def _state(source_index: SourceIndex) -> str | None:
    """None where more than the refs decide: a package index, an archive, a failed refresh."""
    upstream = source_index.upstream
    if upstream.access not in ("fresh", "local") or upstream.packages or upstream.shallow:
        return None
    if source_index.releases.fault:
        return None
    facts = (
        source_index.source.model_dump(),
        upstream.access,
        upstream.has_all_tags,
        upstream.refs,
    )
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
