"""Running the rules on prose for many records, with one search for all of a source's names."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.prose.assertions import Assertions, read_assertions
from kbgen.checks.prose.change_ties import missing_change, wrong_change
from kbgen.checks.prose.claim_evidence import differing_claim
from kbgen.checks.prose.code import differing_code
from kbgen.checks.prose.names import missing_names
from kbgen.checks.prose.reading import SentenceReader
from kbgen.checks.prose.release_ties import wrong_release
from kbgen.checks.prose.scope import Scope
from kbgen.checks.prose.spans import Name, spellings
from kbgen.checks.prose.versions import unreleased_versions, wrong_title
from kbgen.checks.prose.word_search import WordSearch
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.answers import Evidence
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check


class ProseResult(NamedTuple):
    diagnostics: tuple[Diagnostic, ...] = ()
    lasting: bool = True
    """False if another run could say more, though the record and its commits are the same."""
    is_blank: bool = False
    """True if the text has nothing to check, whatever upstream holds."""


_Rule = Callable[[], ProseResult]


def check_prose(
    run: Run,
    receipts: Mapping[Record, Sequence[ReceiptResult]],
    searches: Mapping[Record, Sequence[Check]],
) -> dict[Record, ProseResult]:
    """`receipts` and `searches` say how each record's receipts and searches stand."""
    results = dict.fromkeys(receipts, ProseResult(is_blank=True))
    reader = SentenceReader(run.config)
    asserted: dict[Record, list[Assertions]] = {}
    for record in receipts:
        if by_source := read_assertions(record, reader, run.cache):
            asserted[record] = by_source
    if not asserted:
        return results
    words = _word_searches(run, reader, asserted)

    def check(record: Record) -> ProseResult:
        checks = [*(receipt.check for receipt in receipts[record]), *searches[record]]
        rules: list[_Rule] = []
        for said in asserted[record]:
            scope = _scope(record, said, checks, run.sources)
            rules += _rules(record, said, scope, receipts[record], words)
            for claim in said.claims:
                rules.append(partial(_one, differing_claim, record, claim, checks, scope))
        return _joined(gather(_silent_on_fault, rules))

    def first_commit(record: Record) -> str:
        return next((each.check.commit for each in receipts[record] if each.check.commit), "")

    done = run.each("Checking prose", check, list(asserted), first_commit)
    results.update(zip(asserted, done, strict=True))
    return results


def _word_searches(
    run: Run, reader: SentenceReader, asserted: Mapping[Record, Sequence[Assertions]]
) -> dict[str, WordSearch]:
    """A search for each source, told of every name that will be looked for in it."""
    wanted: dict[str, set[Name]] = {source: set() for source in run.sources}
    for record, by_source in asserted.items():
        cited = {citation.link.source for citation in (*record.citations, *record.range_citations)}
        for said in by_source:
            names: set[Name] = set()
            for name in said.all_names():
                names.update(spellings(name, reader.own_names(said.source)))
            for source in {said.source, *cited}:
                if source and source in wanted:
                    wanted[source] |= names
    searches = {}
    for source, index in run.sources.items():
        searches[source] = WordSearch(index.store, index.cache, wanted[source])
    return searches


def _scope(
    record: Record, said: Assertions, checks: Sequence[Check], sources: Mapping[str, SourceIndex]
) -> Scope:
    """In a record about several sources, a sentence rests on the receipts in its own."""
    if said.source and not record.source:
        checks = [check for check in checks if check.source in (said.source, None)]
    named = [version.text for version in said.versions]
    return Scope(record, said.source, checks, sources, named, said.is_english)


def _rules(
    record: Record,
    said: Assertions,
    scope: Scope,
    receipts: Sequence[ReceiptResult],
    words: Mapping[str, WordSearch],
) -> Iterator[_Rule]:
    index = scope.index
    if said.names:
        yield lambda: _result(missing_names(record, dict(said.names), scope, words))
    if said.code:
        yield lambda: _result(differing_code(record, said.code, scope))
    if not index:
        return
    for release_tie in said.release_ties:
        yield partial(_one, wrong_release, record, release_tie, scope, words[index.name])
    for change_tie in said.change_ties:
        yield partial(_one, wrong_change, record, change_tie, scope, words[index.name])
    for change in said.changes:
        yield partial(_one, missing_change, record, change, index)
    if said.versions:
        evidence = _own_evidence(receipts, index.name)
        yield lambda: _result(*unreleased_versions(record, said.versions, scope, index))
        yield lambda: _result(wrong_title(record, said.versions, evidence, index))


def _own_evidence(receipts: Sequence[ReceiptResult], source: str) -> list[Evidence]:
    """What the receipts in that source cite, less those for context."""
    evidence = []
    for receipt in receipts:
        citation = receipt.check.citation
        is_context = citation and citation.receipt.role == "context"
        if receipt.evidence and receipt.check.source == source and not is_context:
            evidence.append(receipt.evidence)
    return evidence


def _result(diagnostics: Iterable[Diagnostic], lasting: bool = True) -> ProseResult:
    return ProseResult(tuple(diagnostics), lasting)


def _one(rule: Callable[..., Diagnostic | None], *arguments: object) -> ProseResult:
    found = rule(*arguments)
    return _result([found] if found else [])


def _joined(results: Sequence[ProseResult]) -> ProseResult:
    """`name-missing` gives way to a rule that says where the name is."""
    diagnostics = [found for result in results for found in result.diagnostics]
    explained = {_name_in(found) for found in diagnostics if found.rule.startswith("name-not-in")}
    kept = []
    for found in diagnostics:
        if found.rule != "name-missing" or _name_in(found) not in explained:
            kept.append(found)
    return _result(kept, all(result.lasting for result in results))


def _name_in(found: Diagnostic) -> tuple[int, str]:
    """Each of those rules puts the name in backticks."""
    return found.line, found.message.split("`")[1]


def _silent_on_fault(rule: _Rule) -> ProseResult:
    """What could not be read proves nothing."""
    try:
        return rule()
    except UnavailableError:
        return ProseResult(lasting=False)
