"""The results of whole records, so that a run can skip one whose inputs are as they were.

A result is remembered with a hash of its sources' refs, and is recalled only while they are the
same. After a push the record is checked again, and the caches by content spare most of the work.
So a new rule needs no entry here, unless it reads a file of the base: see `_files_read`.

One kind of result is itself a matter of content, and is remembered with that content instead: see
`_is_about_fixed_content`.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from kbgen.cache import Key, Namespace
from kbgen.checks.changelog_receipts import cites_changelog
from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.first_releases import Firsts
from kbgen.checks.states.dispute_rules import dispute_problems
from kbgen.checks.states.finding_states import Weighing
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.prose import ProseResult
from kbgen.pipeline.run import Run, sources_cited
from kbgen.pipeline.source_hashes import SourceHashes, short_hash
from kbgen.probes.saved import probe_results
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.records.saved_pages import copies_digest
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Drift, FirstRelease, Hit, RecordResult, SearchRun, StateRange


class RecordChecks(NamedTuple):
    """What upstream has to say of one record."""

    checks: tuple[Check, ...]
    diagnostics: tuple[Diagnostic, ...]
    firsts: Firsts
    placed_in: list[str]
    """The sources in whose releases its evidence was placed."""
    states: tuple[StateRange, ...] = ()
    """This and the rest are only in a result that was remembered for the site."""
    fixed_versions: tuple[str, ...] = ()
    drift: tuple[Drift, ...] = ()


class _StoredSearch(NamedTuple):
    """A `SearchRun`, less the search."""

    command: str
    commit: str | None
    files: int | None
    matches: int | None
    hits: tuple[Hit, ...]
    idle_paths: tuple[str, ...]


class _Stored(NamedTuple):
    checked: RecordChecks
    """Its checks lack their citations and searches, and its states their releases."""
    searches: list[_StoredSearch]
    range_lengths: list[int]
    """The states cover the source's releases in order, so these say which each has."""
    by_content: bool
    upstream_hash: str
    """Of the releases that were read if `by_content`, and otherwise of all the refs."""


_RECORDS = Namespace("record", _Stored)
_RECORDS_AT_ONCE = 200
"""Enough for `Cache.peek_all` to gain, without every result's JSON in memory together."""


class RecordCache:
    def __init__(self, run: Run, for_site: bool = False) -> None:
        """`for_site` results have states and drift too, and are stored by `keep_for_site`."""
        self._run = run
        self._for_site = for_site
        self._awaiting_states: dict[Record, RecordChecks] = {}
        # Every source's settings count, since they decide whose a link or a sentence is.
        self._declared = short_hash(run.config.model_dump(include={"sources"}))
        if for_site:
            self._declared = short_hash(
                self._declared, run.config.compare_releases, run.options.drafts
            )
        self._sources = {name: SourceHashes(index) for name, index in run.sources.items()}

    def recall_all(self) -> dict[Record, RecordChecks]:
        """The results of those of the run's records that need no checking."""
        recalled = {}
        records = self._run.records
        for start in range(0, len(records), _RECORDS_AT_ONCE):
            batch = records[start : start + _RECORDS_AT_ONCE]
            keys = {record: key for record in batch if (key := self._key(record))}
            found = self._run.cache.peek_all(_RECORDS, list(keys.values()))
            for record, stored in zip(keys, found, strict=True):
                if stored and self._still_holds(record, stored):
                    recalled[record] = self._with_releases(
                        record, _completed(record, stored), stored
                    )
        return recalled

    def keep(
        self,
        record: Record,
        checked: RecordChecks,
        links: Sequence[ReceiptResult],
        prose: ProseResult,
    ) -> None:
        """Remember a result, unless a fault had a part in it. `links` are all that were checked."""
        if not prose.lasting or not all(map(self._is_lasting, checked.checks)):
            return
        if not self._key(record) or self._met_a_fault(record, links):
            return
        if self._for_site:
            self._awaiting_states[record] = checked
            return
        index = self._run.sources.get(record.source or "")
        by_content = False
        if index and prose.is_blank:
            by_content = _is_about_fixed_content(record, index, checked)
        self._store(record, checked, by_content)

    def keep_for_site(
        self, result: RecordResult, weighing: Weighing | None, links: Sequence[ReceiptResult]
    ) -> None:
        """Remember a result that `keep` passed, now that it has its states and its drift."""
        record = result.record
        checked = self._awaiting_states.pop(record, None)
        if not checked or self._run.options.offline or self._met_a_fault(record, links):
            return
        if weighing and weighing.finding.code.all_unread:
            return
        if any(drift.state == "unchecked" for drift in result.drift):
            return
        disputes = dispute_problems(weighing) if weighing else []
        whole = checked._replace(
            checks=result.checks,
            diagnostics=(*checked.diagnostics, *disputes),
            states=result.states,
            fixed_versions=result.fixed_versions,
            drift=result.drift,
        )
        self._store(record, whole, by_content=False)

    def _store(self, record: Record, checked: RecordChecks, by_content: bool) -> None:
        upstream_hash = self._upstream_hash(record, checked, by_content)
        searches = []
        bare_checks = []
        for check in checked.checks:
            bare_checks.append(replace(check, citation=None, search=None))
            if run := check.search:
                found = (run.files, run.count, run.hits, run.idle_paths)
                searches.append(_StoredSearch(run.command, run.commit, *found))
        bare_states = tuple(replace(part, releases=()) for part in checked.states)
        bare = checked._replace(checks=tuple(bare_checks), states=bare_states)
        lengths = [len(part.releases) for part in checked.states]
        if key := self._key(record):
            stored = _Stored(bare, searches, lengths, by_content, upstream_hash)
            self._run.cache.put(_RECORDS, key, stored)

    def _with_releases(
        self, record: Record, checked: RecordChecks, stored: _Stored
    ) -> RecordChecks:
        if not checked.states:
            return checked
        releases = self._run.sources[record.source or ""].releases
        in_order = map(releases.infos.__getitem__, releases.by_version)
        states = [
            replace(part, releases=tuple(islice(in_order, length)))
            for part, length in zip(checked.states, stored.range_lengths, strict=True)
        ]
        return checked._replace(states=tuple(states))

    def _still_holds(self, record: Record, stored: _Stored) -> bool:
        try:
            upstream_hash = self._upstream_hash(record, stored.checked, stored.by_content)
        except UnavailableError:
            return False  # The history can't be read, and checking the record again says why.
        return stored.upstream_hash == upstream_hash

    def _key(self, record: Record) -> Key | None:
        """All that the author wrote and a result depends on. None if it is never remembered."""
        if record.meta.is_overview:
            # A digest or a profile speaks of other records, and of sources that it doesn't cite.
            return None
        settings = [source.settings for source in self._sources_of(record)]
        if None in settings:
            return None
        return record.digest, record.file, self._declared, settings, self._files_read(record)

    def _files_read(self, record: Record) -> Key:
        """The content of the base's other files that the record's checks read."""
        if record.meta.probes:
            return probe_results(record), copies_digest(record)
        return (copies_digest(record),)

    def _sources_of(self, record: Record) -> list[SourceHashes]:
        names = sources_cited(record) | {record.source or ""}
        return [self._sources[name] for name in sorted(names) if name in self._sources]

    def _upstream_hash(self, record: Record, checked: RecordChecks, by_content: bool) -> str:
        if not by_content:
            return " ".join(source.refs for source in self._sources_of(record))
        source = self._sources[record.source or ""]
        history = source.index.upstream.history
        if any(check.commit and check.commit not in history for check in checked.checks):
            return "a cited commit is no longer on a branch or tag"
        preview, stable = _name_of(checked.firsts.preview), _name_of(checked.firsts.stable)
        return source.releases_read(record.meta.date, record.meta.versions, preview, stable)

    def _met_a_fault(self, record: Record, links: Sequence[ReceiptResult]) -> bool:
        """Whether something that the checks would have read may have been out of reach."""
        # The checks of a range pass over a file that they can't have, and leave no mark.
        if record.meta.states_a_range and self._run.options.offline:
            return True
        for source in self._sources_of(record):
            if not source.was_read_whole():
                return True
            if any(link.evidence in source.index.partly_read for link in links):
                return True
        return False

    def _is_lasting(self, check: Check) -> bool:
        """False for a check of a commit on no ref: upstream can gain or lose one unseen."""
        if check.status == "listed":
            return True
        if check.status != "verified" or check.kind == "compare":
            return False
        if not check.commit or not check.source:
            return True
        return check.commit in self._run.sources[check.source].upstream.history


def _completed(record: Record, stored: _Stored) -> RecordChecks:
    """The stored checks, with their citations and searches put back."""
    checks = stored.checked.checks
    citations = (*record.citations, *record.range_citations)
    # These checks were just made, so nobody sees them change. Copying each would cost a tenth of a
    # warm run.
    for check, citation in zip(checks, citations, strict=False):
        object.__setattr__(check, "citation", citation)
    for number, run in enumerate(stored.searches):
        search = SearchRun(record.meta.searches[number], *run)
        object.__setattr__(checks[len(citations) + number], "search", search)
    return stored.checked


def _is_about_fixed_content(record: Record, index: SourceIndex, checked: RecordChecks) -> bool:
    """Whether the result says only which of some releases' trees have some pinned text.

    No new commit can change that, as it could whether a release holds a commit or has a fix.
    """
    meta, firsts = record.meta, checked.firsts
    if checked.diagnostics or meta.states_a_range or meta.channel == "main-unreleased":
        return False
    if not firsts.stable:
        return False
    # A local copy rules out the earlier releases only once it has a later one.
    may_be_earlier = firsts.stable.or_earlier or (firsts.preview and firsts.preview.or_earlier)
    if may_be_earlier and not index.upstream.can_prove_absence:
        return False
    for check in checked.checks:
        if check.source and (check.source != record.source or check.basis != "git"):
            return False
    for citation in record.citations:
        link, receipt = citation.link, citation.receipt
        if not link.source:
            continue
        if not link.traits.is_text or not link.commit or cites_changelog(link, index.source):
            return False
        if receipt.versions is not None or receipt.channel:
            return False
    return True


def _name_of(first: FirstRelease | None) -> str | None:
    return first.release.name if first else None
