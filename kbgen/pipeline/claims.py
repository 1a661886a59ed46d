"""`claims`: each sentence of a record beside its evidence, for a second reader."""

from collections.abc import Iterator

from kbgen.checks.prose.evidence_keys import EvidenceKey, evidence_of
from kbgen.checks.prose.reading import SentenceReader
from kbgen.probes.saved import probe_results
from kbgen.records.record import Record
from kbgen.records.sentences import Sentence
from kbgen.results import Check, LinkedEvidence, RecordResult, Report, SentenceResult


def sentences_with_evidence(report: Report) -> list[SentenceResult]:
    """For a report of `verify`. Headings, and withdrawn records, are left out."""
    reader = SentenceReader(report.base.config)
    listed = []
    for result in report.results:
        record = result.record
        if record.meta.status == "withdrawn" or not report.receipts_checked:
            continue
        notes = _owners_of_notes(record)
        for sentence in sorted(reader.sentences(record), key=lambda each: each.line):
            if sentence.is_heading or not sentence.text:
                continue
            evidence = list(_linked(result, sentence))
            if sentence.field and (owner := notes.get(sentence.line)):
                evidence.append(_evidence(result, owner, sentence.words()))
            text = sentence.words()
            listed.append(
                SentenceResult(record, sentence.line, sentence.field, text, tuple(evidence))
            )
    return listed


def _linked(result: RecordResult, sentence: Sentence) -> Iterator[LinkedEvidence]:
    for link in sentence.links:
        if key := evidence_of(result.record, link):
            yield _evidence(result, key, sentence.words(link.start, link.end))


def _owners_of_notes(record: Record) -> dict[int, EvidenceKey | None]:
    """The receipt or search whose note is on each line; None where several share one."""
    notes = []
    listed = {id(citation.receipt): at for at, citation in enumerate(record.citations)}
    for position, receipt in enumerate(record.meta.receipts):
        if receipt.note and id(receipt) in listed:
            notes.append(("receipts", position, EvidenceKey("receipt", listed[id(receipt)])))
    for position, search in enumerate(record.meta.searches):
        if search.note:
            notes.append(("searches", position, EvidenceKey("search", position)))
    owners: dict[int, EvidenceKey | None] = {}
    for field, position, key in notes:
        line = record.lines.of(*record.lines.item(field, position), "note")
        owners[line] = None if line in owners else key
    return owners


def _evidence(result: RecordResult, key: EvidenceKey, words: str) -> LinkedEvidence:
    if key.kind == "probe":
        return _of_probe(result.record, key.position, words)
    if key.kind == "search":
        check = [each for each in result.checks if each.search][key.position]
        name = result.record.meta.searches[key.position].id
    else:
        check = result.checks[key.position]
        name = result.record.citations[key.position].receipt.id
    quote_row = 0
    if check.excerpt and check.excerpt.quote:
        quote_row = check.excerpt.text.count("\n", 0, check.excerpt.quote[0])
    excerpt = _excerpt(check)
    return LinkedEvidence(
        words, check.target, name, check.status, check.message, excerpt, quote_row
    )


def _excerpt(check: Check) -> str | None:
    if check.excerpt:
        return check.excerpt.text
    if check.search and check.search.hits:
        return "\n".join(f"{hit.path}:{hit.line}: {hit.text}" for hit in check.search.hits)
    return None


def _of_probe(record: Record, position: int, words: str) -> LinkedEvidence:
    """Its saved run on the script's own versions."""
    probe = record.meta.probes[position]
    run = next(each for each in probe_results(record) if each.script == probe.script)
    observed = [f"{row.name}: {row.observed}" for row in run.rows if row.observed is not None]
    excerpt = "\n".join(observed) or None
    if run.state == "reproduced":
        message = "the saved run observed what the record expects"
        return LinkedEvidence(words, probe.script, probe.id, "verified", message, excerpt)
    if run.state == "differs":
        message = "the saved run observed something else than the record expects"
        return LinkedEvidence(words, probe.script, probe.id, "failed", message, excerpt)
    message = run.message or "it has no saved run"
    return LinkedEvidence(words, probe.script, probe.id, "unchecked", message, excerpt)
