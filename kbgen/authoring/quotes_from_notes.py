"""`pin --quotes`: giving a receipt a `quote` from its own note, where the evidence has the words.

Findings from elsewhere often quote a changelog or a commit in a note, which nothing checks.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from kbgen.authoring import yaml_edit
from kbgen.authoring.pin_results import Pinning, PinResult, start_pinning
from kbgen.authoring.record_edit import unchanged_since_read
from kbgen.checks.check_result import ReceiptResult
from kbgen.evidence.options import Options
from kbgen.phrasing import shorten
from kbgen.pipeline.run import Run, with_sources
from kbgen.records.base import Base
from kbgen.records.record import Citation, Record

# Fewer words, such as "Hooks documentation" or "stable release", label a link and quote nothing.
_FEWEST_WORDS = 5
# A quote is a few words. A longer one is found whole, and then cut to its start.
_MOST_WORDS = 20
_MOST_TRIED = 12
# An apostrophe within a word neither opens nor closes.
_QUOTED = re.compile(
    r"(?<!\w)'(.{1,1000}?)'(?!\w)|\"([^\"]+)\"|\u201c([^\u201d]+)\u201d"
    r"|\u2018(.{1,1000}?)\u2019(?!\w)"
)
_LABEL = re.compile("(?:: | [-\u2013\u2014] )")
_BETWEEN_CLAUSES = re.compile(r"[:;.] | [-\u2013\u2014] | \(|\)(?: |$)|\.\.\.|\u2026")


def phrases_in(note: str) -> list[str]:
    """What in a note may be upstream's own words, likeliest first.

    That is whatever is in quotation marks, and then the note, what follows a label such as
    "Bug fixes:", and each clause. Never a mere run of words, which could drop a "not".
    """
    note = " ".join(note.split())
    phrases = ["".join(match.groups("")) for match in _QUOTED.finditer(note)]
    phrases.append(note)
    phrases += [note[label.end() :] for label in _LABEL.finditer(note)][:_MOST_TRIED]
    phrases += sorted(_BETWEEN_CLAUSES.split(note), key=len, reverse=True)
    trimmed = (phrase.strip(" .,;\u2026'\"") for phrase in phrases)
    long_enough = (phrase for phrase in trimmed if len(phrase.split()) >= _FEWEST_WORDS)
    return list(dict.fromkeys(long_enough))[:_MOST_TRIED]


def lacks_a_quote(citation: Citation) -> bool:
    """Whether it has no quote, and a note that may hold one."""
    receipt = citation.receipt
    if citation.in_body or receipt.quote or not citation.link.traits.takes_quote:
        return False
    return bool(receipt.note and phrases_in(receipt.note))


def plan_quotes(base: Base, options: Options) -> Pinning:
    """Each phrase is checked as `verify` would check it, so what is added will be found."""
    plan = start_pinning(base)
    records = [record for record in base.records if any(map(lacks_a_quote, record.citations))]

    def try_phrases(run: Run) -> dict[Record, list[ReceiptResult]]:
        return run.check_links({record: list(_trials(record)) for record in run.records})

    for record, trials in with_sources(base.only(records), options, try_phrases).items():
        _add_quotes(plan, record, trials)
    return plan


def _trials(record: Record) -> Iterator[Citation]:
    """Each receipt that lacks a quote, once with each phrase of its note."""
    for citation in filter(lacks_a_quote, record.citations):
        for phrase in phrases_in(citation.receipt.note or ""):
            yield replace(citation, receipt=citation.receipt.model_copy(update={"quote": phrase}))


def _add_quotes(plan: Pinning, record: Record, trials: list[ReceiptResult]) -> None:
    edit = unchanged_since_read(record)
    text = edit.text
    for index, citation in enumerate(record.citations):
        own = [trial for trial in trials if _is_trial_of(trial, citation)]
        if not own:
            continue
        quote = _best_quote(own)
        if not quote:
            plan.outcomes.append(_why_not(record, citation, own[0]))
            continue
        location = (*record.lines.item("receipts", index), "quote")
        try:
            text = yaml_edit.in_front_matter(text, yaml_edit.add, location, quote)
        except yaml_edit.UnsafeEditError as error:
            hint = f"add this by hand: {quote}"
            plan.outcomes.append(PinResult("error", record.file, citation.line, str(error), hint))
        else:
            plan.outcomes.append(PinResult("quoted", record.file, citation.line, shorten(quote)))
    if text != edit.text:
        plan.edits.append(edit.to(text))


def _is_trial_of(trial: ReceiptResult, citation: Citation) -> bool:
    tried = trial.check.citation
    assert tried
    return tried.link is citation.link


def _best_quote(trials: list[ReceiptResult]) -> str | None:
    for trial in trials:
        check = trial.check
        if check.proof == "content" and check.citation and check.citation.receipt.quote:
            return " ".join(check.citation.receipt.quote.split()[:_MOST_WORDS])
    return None


def _why_not(record: Record, citation: Citation, trial: ReceiptResult) -> PinResult:
    check = trial.check
    if check.status == "listed":
        message = "the page has no saved copy to look in"
        hint = "run `kbgen pin --pages`; if it shows a changelog, list it in `changelog.urls`"
        return PinResult("unchecked", record.file, citation.line, message, hint)
    if check.status == "unchecked":
        return PinResult("unchecked", record.file, citation.line, check.message, check.hint)
    return PinResult("unquoted", record.file, citation.line, "its note is in the author's words")
