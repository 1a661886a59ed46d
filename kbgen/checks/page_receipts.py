"""Receipts that cite a web page. They are checked against the base's own copy, never the web."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import shorten
from kbgen.records.dates import spell
from kbgen.records.saved_pages import BadCopy, WebPage, read_copies
from kbgen.results import Excerpt
from kbgen.tracking.page_quotes import is_whole, passage_in


def check_page(case: ReceiptCheck) -> ReceiptResult:
    record = case.record
    if case.citation in record.range_citations:
        # A copy shows nothing of which releases have a change.
        return case.listed("a web page, which git can't check")
    intact, bad = read_copies(record.root, case.link.url)
    if bad:
        return _of_bad_copy(case, bad[0])
    if not intact:
        return case.listed("a web page, which git can't check")

    page, passage = copy_for(case.quote, intact, record.meta.date)
    copy = f"the copy that the author saved on {spell(page.time.date())}"
    if passage:
        result = case.verified(f"the quote is in {copy}", None, excerpt=passage)
    elif case.quote:
        message = f'"{shorten(case.quote)}" is not in {copy}'
        hint = f"copy the words from {page.file}; if the page has changed, run `kbgen pin --pages`"
        result = case.failed("quote-missing", message, hint)
    else:
        result = case.verified(f"the page exists, going by {copy}", None)
    check = replace(result.check, basis="saved-page", saved_on=page.time.date())
    return result._replace(check=check)


def copy_for(
    quote: str | None, copies: Sequence[WebPage], day: dt.date | None
) -> tuple[WebPage, Excerpt | None]:
    """Of the copies that have the quote, or else of all, the one saved nearest to `day`."""
    nearest_first = list(reversed(copies))
    if day:
        nearest_first.sort(key=lambda page: abs(page.time.date() - day))
    partly_there = None
    for page in nearest_first:
        passage = passage_in(quote, page) if quote else None
        if passage and is_whole(passage):
            return page, passage
        if passage and not partly_there:
            partly_there = page, passage
    return partly_there or (nearest_first[0], None)


def _of_bad_copy(case: ReceiptCheck, bad: BadCopy) -> ReceiptResult:
    message = f"the saved copy {bad.file} {bad.why}"
    if not bad.is_altered:
        return case.unchecked(UnavailableError(message, "check its permissions"))
    hint = "restore it from version control, or delete it and run `kbgen pin --pages`"
    result = case.failed("page-altered", message, hint)
    return result._replace(check=replace(result.check, basis="saved-page"))
