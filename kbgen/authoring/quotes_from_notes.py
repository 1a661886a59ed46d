"""`pin --quotes`: giving a receipt a `quote` from its own note, where the evidence has the words.

Findings from elsewhere often quote a changelog or a commit in a note, which nothing checks.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, islice

from kbgen.authoring import yaml_edit
from kbgen.authoring.note_phrases import lacks_a_quote, phrases_in, trimmed_phrase
from kbgen.authoring.pin_results import Pinning, PinResult, start_pinning
from kbgen.authoring.record_edit import unchanged_since_read
from kbgen.checks.check_result import ReceiptResult
from kbgen.evidence.options import Options
from kbgen.phrasing import shorten
from kbgen.pipeline.run import Run, with_sources
from kbgen.records.base import Base
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Citation, Record

# A quote is a few words. A longer one is found whole, and then cut to its start.
_MOST_WORDS = 20
# Each run of words costs a check, so only a note's start is searched for them.
_MOST_RUN_WORDS = 40
# A note often rewords an entry slightly. So many words in a row are seldom shared by chance.
_RUN_WORDS = 7
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|without)\b|n['\u2019]t\b", re.I)


def plan_quotes(base: Base, options: Options) -> Pinning:
    """Each phrase is checked as `verify` would check it, so what is added will be found."""
    plan = start_pinning(base)
    records = [record for record in base.records if any(map(lacks_a_quote, record.citations))]
    for record, searches in with_sources(base.only(records), options, _search_notes).items():
        _add_quotes(plan, record, searches)
    return plan


@dataclass(slots=True)
class _NoteSearch:
    """The search for one receipt's quote."""

    index: int
    citation: Citation
    found: ReceiptResult | None = None
    is_part: bool = False
    """The note rewords its evidence, and only a run of its words was found."""
    first_trial: ReceiptResult | None = None
    elsewhere: Diagnostic | None = None
    """What is wrong with a phrase that was found, such as being under another version."""
    runs_found: list[bool] = field(default_factory=list)

    @property
    def note(self) -> str:
        return self.citation.receipt.note or ""

    def take_first_good(self, trials: list[ReceiptResult]) -> None:
        for trial in trials:
            self.first_trial = self.first_trial or trial
            if _is_good(trial):
                self.found = trial
                return
            if trial.check.proof == "content":
                self.elsewhere = self.elsewhere or trial.diagnostics[0]


def _search_notes(run: Run) -> dict[Record, list[_NoteSearch]]:
    searches: dict[Record, list[_NoteSearch]] = {}
    for record in run.records:
        numbered = enumerate(record.citations)
        searches[record] = [_NoteSearch(i, each) for i, each in numbered if lacks_a_quote(each)]

    for search, trials in _try(run, searches, lambda search: phrases_in(search.note)):
        search.take_first_good(trials)
    for search, trials in _try(run, searches, _runs_of_words):
        search.runs_found = [_is_good(trial) for trial in trials]
    for search, trials in _try(run, searches, _longest_run_found):
        search.is_part = True
        search.take_first_good([each for each in trials if _agrees_in_negation(search.note, each)])
    return searches


def _try(
    run: Run,
    searches: Mapping[Record, list[_NoteSearch]],
    phrases_of: Callable[[_NoteSearch], list[str]],
) -> list[tuple[_NoteSearch, list[ReceiptResult]]]:
    """For each search that is still open, check its receipt with each phrase as the quote."""
    asked = []
    links: dict[Record, list[Citation]] = defaultdict(list)
    for record, own in searches.items():
        for search in own:
            phrases = [] if search.found else phrases_of(search)
            asked.append((record, search, len(phrases)))
            for phrase in phrases:
                receipt = search.citation.receipt.model_copy(update={"quote": phrase})
                links[record].append(replace(search.citation, receipt=receipt))
    results = {record: iter(own) for record, own in run.check_links(links).items()}
    return [(search, list(islice(results[record], n))) for record, search, n in asked if n]


def _is_good(trial: ReceiptResult) -> bool:
    return trial.check.proof == "content" and not trial.diagnostics


def _runs_of_words(search: _NoteSearch) -> list[str]:
    """Each run of `_RUN_WORDS` words of the note, from its first word on."""
    words = search.note.split()[:_MOST_RUN_WORDS]
    starts = range(len(words) - _RUN_WORDS + 1)
    return [trimmed_phrase(" ".join(words[start : start + _RUN_WORDS])) for start in starts]


def _longest_run_found(search: _NoteSearch) -> list[str]:
    """The words of the longest series of runs that were all found."""
    best_start, best_length, start = 0, 0, 0
    for is_found, series in groupby(search.runs_found):
        length = len(list(series))
        if is_found and length > best_length:
            best_start, best_length = start, length
        start += length
    if not best_length:
        return []
    words = search.note.split()[best_start : best_start + best_length + _RUN_WORDS - 1]
    return [trimmed_phrase(" ".join(words))]


def _agrees_in_negation(note: str, trial: ReceiptResult) -> bool:
    """Part of a note can't be its quote if the rest has a "not" that the evidence lacks."""
    evidence = trial.check.excerpt.text if trial.check.excerpt else ""
    return not _NEGATION.search(note) or bool(_NEGATION.search(evidence))


def _add_quotes(plan: Pinning, record: Record, searches: list[_NoteSearch]) -> None:
    edit = unchanged_since_read(record)
    text = edit.text
    for search in searches:
        line = search.citation.line
        if not search.found:
            plan.outcomes.append(_why_not(record, search))
            continue
        tried = search.found.check.citation
        assert tried and tried.receipt.quote
        quote = " ".join(tried.receipt.quote.split()[:_MOST_WORDS])
        location = (*record.lines.item("receipts", search.index), "quote")
        try:
            text = yaml_edit.in_front_matter(text, yaml_edit.add, location, quote)
        except yaml_edit.UnsafeEditError as error:
            hint = f"add this by hand: {quote}"
            plan.outcomes.append(PinResult("error", record.file, line, str(error), hint))
            continue
        advice = None
        if search.is_part:
            advice = "the rest of the note is not in the evidence word for word: compare them"
        plan.outcomes.append(PinResult("quoted", record.file, line, shorten(quote), advice))
    if text != edit.text:
        plan.edits.append(edit.to(text))


def _why_not(record: Record, search: _NoteSearch) -> PinResult:
    assert search.first_trial
    check, line = search.first_trial.check, search.citation.line
    if search.elsewhere:
        message = f"some of its note was found, but {search.elsewhere.message}"
        return PinResult("unquoted", record.file, line, message, "read it, and cite it by hand")
    if check.status == "listed":
        message = "the page has no saved copy to look in"
        hint = "run `kbgen pin --pages`; if it shows a changelog, list it in `changelog.urls`"
        return PinResult("unchecked", record.file, line, message, hint)
    if check.status == "unchecked":
        return PinResult("unchecked", record.file, line, check.message, check.hint)
    return PinResult("unquoted", record.file, line, "the note's words are not in the evidence")
