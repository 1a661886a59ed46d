"""`drift --pages`: whether each cited web page still says what it was cited for."""

from dataclasses import replace

from kbgen.checks.check_result import ReceiptCheck
from kbgen.checks.page_receipts import check_page, copy_for
from kbgen.evidence.options import Options
from kbgen.evidence.pages.addresses import PrivateAccess
from kbgen.evidence.pages.fetch import PageError, fetch_pages
from kbgen.phrasing import shorten
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base
from kbgen.records.dates import spell
from kbgen.records.diagnostics import in_order
from kbgen.records.record import Citation, Record
from kbgen.records.saved_pages import WebPage, copy_files, page_address, read_copies
from kbgen.results import Drift, Excerpt, Report
from kbgen.tracking.page_quotes import is_whole, passage_in
from kbgen.tracking.quotes import widened

LIVE = "the live page"


def page_drift(base: Base, options: Options, access: PrivateAccess) -> Report:
    """Fetch each page that has a quote or a copy to compare it with. Nothing is saved."""
    report = validate(base)
    if not base.config_ok:
        return report
    compared = {record: _comparable(record) for record in base.records}
    urls = [citation.link.url for citations in compared.values() for citation in citations]
    live = fetch_pages(urls, access, report.checked_at, options.progress)

    results = []
    diagnostics = list(report.diagnostics)
    for result in report.results:
        record = result.record
        drifts = []
        for citation in compared[record]:
            diagnostics += check_page(ReceiptCheck(record, citation)).diagnostics
            drifts.append(_compare(record, citation, live[page_address(citation.link.url)]))
        results.append(replace(result, drift=tuple(drifts)))
    return replace(report, results=tuple(results), diagnostics=in_order(diagnostics))


def _comparable(record: Record) -> list[Citation]:
    return [
        citation
        for citation in record.page_citations
        if citation.receipt.quote or copy_files(record.root, citation.link.url)
    ]


def _compare(record: Record, citation: Citation, live: WebPage | PageError) -> Drift:
    quote = citation.receipt.quote
    drift = Drift(
        finding=record.id,
        kind="page",
        target=citation.link.url,
        line=citation.line,
        source=None,
        to=LIVE,
        state="unchecked",
        message="its copy can't be used, and it has no quote to look for",
        later=True,
        context=citation.receipt.role == "context",
    )
    if isinstance(live, PageError):
        if live.is_gone:
            return replace(drift, state="gone", message=f"the page is gone: {live.reason}")
        return replace(drift, message=f"the page can't be read: {live.reason}; {live.hint}")

    saved, saved_passage = None, None
    if copies := read_copies(record.root, citation.link.url).intact:
        saved, saved_passage = copy_for(quote, copies, record.meta.date)
        drift = replace(drift, basis="saved-page")
    if quote:
        drift = _with_quote(drift, quote, saved_passage, passage_in(quote, live))
    elif saved:
        drift = _with_whole_text(drift, saved, live)

    former_url = saved.final_url if saved else live.url
    if drift.state == "unchanged" and live.final_url != former_url:
        return replace(drift, state="moved", permalink=live.final_url)
    return drift


def _with_quote(drift: Drift, quote: str, then: Excerpt | None, now: Excerpt | None) -> Drift:
    if not now or not now.quote:
        message = f'"{shorten(quote)}" is no longer there'
        return replace(drift, state="changed", message=message, quote_survives=False)
    was_whole = not then or is_whole(then)
    if was_whole and not is_whole(now):
        message = f'the quote is only part of "{shorten(widened(now.text, now.quote))}" now'
        return replace(drift, state="changed", message=message, quote_survives=False)

    drift = replace(drift, state="unchanged", quote_survives=True)
    if then and then.text.split() != now.text.split():
        message = "the quote is still there, but the words around it differ"
        return replace(drift, message=message, diff=_as_diff(then, now))
    return replace(drift, message="the quote is still there")


def _with_whole_text(drift: Drift, saved: WebPage, live: WebPage) -> Drift:
    copy = f"the copy of {spell(saved.time.date())}"
    if saved.text.split() == live.text.split():
        return replace(drift, state="unchanged", message=f"its text is that of {copy}")
    message = f"its text differs from {copy}, and no `quote` says which words matter"
    return replace(drift, state="changed", message=message)


def _as_diff(then: Excerpt, now: Excerpt) -> str:
    lines = [f"@@ -1,{len(then.lines)} +1,{len(now.lines)} @@"]
    lines += [f"-{line}" for line in then.lines]
    lines += [f"+{line}" for line in now.lines]
    return "\n".join(lines)
