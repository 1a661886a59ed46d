"""Saving copies of web pages: one for `cite`, and those of every listed link for `pin --pages`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from kbgen.authoring.edits import Edit
from kbgen.authoring.pin_results import Pinning, PinResult, PinState, start_pinning
from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.evidence.pages.addresses import PrivateAccess
from kbgen.evidence.pages.fetch import PageError, fetch_page, fetch_pages
from kbgen.phrasing import shorten
from kbgen.pipeline.validate import now
from kbgen.records.base import Base
from kbgen.records.probe_fields import inside
from kbgen.records.record import Citation, Record
from kbgen.records.saved_pages import PAGES, WebPage, page_address, read_copies
from kbgen.tracking.page_quotes import find_in_page


def copy_to_cite(root: Path, url: str, quote: str) -> tuple[WebPage, Edit | None]:
    """Fetch a page whose address the user typed. There is no edit if the base has that text."""
    try:
        page = fetch_page(url, PrivateAccess(if_typed=True), now())
    except PageError as error:
        raise KbgenError(f"the page can't be saved: {error.reason}", error.hint) from None
    if not find_in_page(quote, page):
        hint = "copy the words again; text that a script loads is not in what kbgen gets"
        raise KbgenError(f'"{shorten(quote)}" is not in the page', hint)
    intact, bad = read_copies(root, url)
    if bad:
        hint = "restore it from version control, or delete it"
        raise KbgenError(f"the saved copy {bad[0].file} {bad[0].why}", hint)
    for copy in intact:
        if copy.text.split() == page.text.split():
            return copy, None
    return page, _new_copy(root, page)


def plan_page_copies(base: Base, options: Options, access: PrivateAccess) -> Pinning:
    """Fetch each listed page that has no copy, or none with a receipt's quote."""
    plan = start_pinning(base)
    waiting: dict[str, list[tuple[Record, Citation]]] = defaultdict(list)
    for record in base.records:
        for citation in record.page_citations:
            intact, bad = read_copies(base.root, citation.link.url)
            if bad:
                # A new copy would hide that the old one was tampered with.
                message = f"the saved copy {bad[0].file} {bad[0].why}"
                hint = "restore it from version control, or delete it"
                plan.outcomes.append(PinResult("error", record.file, citation.line, message, hint))
            elif not any(_serves(copy, citation) for copy in intact):
                waiting[page_address(citation.link.url)].append((record, citation))

    for address, page in fetch_pages(waiting, access, now(), options.progress).items():
        if isinstance(page, PageError):
            _report_unsaved(plan, address, page, waiting[address])
        else:
            _plan_copy(plan, base.root, page, waiting[address])
    plan.outcomes.sort(key=lambda outcome: (outcome.file, outcome.line))
    return plan


def _serves(page: WebPage, citation: Citation) -> bool:
    quote = citation.receipt.quote
    return not quote or bool(find_in_page(quote, page))


def _report_unsaved(
    plan: Pinning, address: str, error: PageError, cited: Sequence[tuple[Record, Citation]]
) -> None:
    message = f"{address} was not saved: {error.reason}"
    state: PinState = "error" if error.is_gone else "unchecked"
    for record, citation in cited:
        plan.outcomes.append(PinResult(state, record.file, citation.line, message, error.hint))


def _plan_copy(
    plan: Pinning, root: Path, page: WebPage, cited: Sequence[tuple[Record, Citation]]
) -> None:
    for record, citation in cited:
        if _serves(page, citation):
            message = f"{page.url} is in {page.file}"
            plan.outcomes.append(PinResult("saved", record.file, citation.line, message))
        else:
            message = f'"{shorten(citation.receipt.quote or "")}" is not in {page.url} today'
            hint = "copy the words again, or cite an archived copy of the page as it was"
            plan.outcomes.append(
                PinResult("error", record.file, citation.quote_line, message, hint)
            )
    if any(_serves(page, citation) for _, citation in cited):
        plan.edits.append(_new_copy(root, page))


def _new_copy(root: Path, page: WebPage) -> Edit:
    if not inside(root / page.file, root):
        raise KbgenError(f"{PAGES}/ has a link to a place outside the knowledge base", "remove it")
    return Edit(root, page.file, None, page.as_copy())
