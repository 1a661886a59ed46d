"""Running the rules on prose for many records, with one search for all of a source's names."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.prose.code import claimed_code, differing_code
from kbgen.checks.prose.names import claimed_names, missing_names, spellings
from kbgen.checks.prose.scope import Scope, own_names
from kbgen.checks.prose.spans import Name
from kbgen.checks.prose.versions import (
    NamedVersion,
    named_versions,
    unreleased_versions,
    wrong_title,
)
from kbgen.checks.prose.word_search import WordSearch
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.prose import Code, passages, prose_fields
from kbgen.records.record import Record
from kbgen.results import Check

# Parsing Markdown is slow, and text with none of these holds no code and no version.
_MAY_CLAIM = re.compile(r"[`=]|~~~|\d\.\d|^(?: {4}|\t)", re.M)
_MOST = 500
"""How many code spans, and how many versions, are checked in one record."""
_OF_THE_PAST = ("corrections", "status_note", "not_reached")
"""These speak of what was wrong, or was not read."""


class ProseResult(NamedTuple):
    diagnostics: tuple[Diagnostic, ...] = ()
    lasting: bool = True
    """False if another run could say more, though the record and its commits are the same."""
    is_blank: bool = False
    """True if the text has nothing to check, whatever upstream holds."""


class _Claims(NamedTuple):
    names: list[tuple[Name, int]]
    code: list[Code]
    versions: list[NamedVersion]


_CLAIMS = Namespace("prose", _Claims)


def check_prose(
    run: Run,
    outcomes: Mapping[Record, Sequence[ReceiptResult]],
    searches: Mapping[Record, Sequence[Check]],
) -> dict[Record, ProseResult]:
    """`outcomes` are those of each record's receipts, and `searches` the checks of its searches."""
    called = {name: own_names(name, index.source) for name, index in run.sources.items()}
    read = ((r, _read(r, called.get(r.source or "", set()), run.cache)) for r in outcomes)
    claims = {record: mine for record, mine in read if any(mine)}
    wanted: dict[str | None, set[Name]] = {name: set() for name in run.sources}
    for record, mine in claims.items():
        own = called.get(record.source or "", set())
        cited = {record.source, *(outcome.check.source for outcome in outcomes[record])}
        for source in cited & wanted.keys():
            wanted[source].update(each for name, _ in mine.names for each in spellings(name, own))
    words = {name: WordSearch(i.store, i.cache, wanted[name]) for name, i in run.sources.items()}

    def check(record: Record) -> ProseResult:
        names, code, versions = claims[record]
        checks = [
            *(outcome.check for outcome in outcomes[record]),
            *searches[record],
        ]
        scope = Scope(record, checks, run.sources, [version.text for version in versions])
        own, index = called.get(record.source or "", set()), run.sources.get(record.source or "")
        rules: list[Callable[[], ProseResult]] = []
        if names:
            rules.append(lambda: _all(missing_names(record, dict(names), scope, words, own)))
        if code:
            rules.append(lambda: _all(differing_code(record, code, scope)))
        if versions and index:
            evidence = [
                outcome.evidence
                for outcome in outcomes[record]
                if outcome.evidence
                and outcome.check.source == index.name
                and not (
                    outcome.check.citation and outcome.check.citation.receipt.role == "context"
                )
            ]
            rules.append(lambda: _all(*unreleased_versions(record, versions, scope, index)))
            rules.append(lambda: _all(wrong_title(record, versions, evidence, index)))
        results = gather(_silent_on_fault, rules)
        found = (each for result in results for each in result.diagnostics)
        return _all(found, all(result.lasting for result in results))

    def first_commit(record: Record) -> str:
        return next((o.check.commit for o in outcomes[record] if o.check.commit), "")

    done = run.each("Checking prose", check, list(claims), first_commit) if claims else []
    blank = dict.fromkeys(outcomes, ProseResult(is_blank=True))
    return blank | dict(zip(claims, done, strict=True))


def _read(record: Record, own: set[str], cache: Cache) -> _Claims:
    fields = [f for f in prose_fields(record.meta, record.lines) if f.name not in _OF_THE_PAST]
    texts = [t for t in (*fields, (None, record.body, record.body_line)) if _MAY_CLAIM.search(t[1])]
    if not texts:
        return _Claims([], [], [])
    cited = {citation.link.url for citation in record.citations if citation.link.source}

    def parse() -> _Claims:
        said = [passage for text in texts for passage in passages(*text, cited)]
        spans = islice((code for passage in said for code in passage.code), _MOST)
        return _Claims(
            list(claimed_names(record, spans, own).items()),
            list(islice(claimed_code(said), _MOST)),
            list(islice(named_versions(said, own), _MOST)),
        )

    return cache.get(_CLAIMS, (record.digest, record.id, sorted(own), sorted(cited)), parse)


def _all(diagnostics: Iterable[Diagnostic], lasting: bool = True) -> ProseResult:
    return ProseResult(tuple(diagnostics), lasting)


def _silent_on_fault(rule: Callable[[], ProseResult]) -> ProseResult:
    """What could not be read proves nothing."""
    try:
        return rule()
    except UnavailableError:
        return ProseResult(lasting=False)
