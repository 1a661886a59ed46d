"""Checking a receipt of any kind."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping

from kbgen.checks import ref_receipts
from kbgen.checks.changelog_receipts import add_sections, check_latest, cites_changelog
from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.checks.file_receipts import check_file
from kbgen.checks.page_receipts import check_page
from kbgen.checks.searches import searched_commit
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.link_kinds import LinkKind
from kbgen.records.permalinks import FULL_ID
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex


def check_receipt(case: ReceiptCheck, sources: Mapping[str, SourceIndex]) -> ReceiptResult:
    link = case.link
    if link.is_web_page:
        return check_page(case)
    if not link.traits.in_repository and not (case.versions or case.quote):
        return case.listed("the changelog's web page, with no version or quote to check")
    try:
        if link.source is None:
            raise UnavailableError(
                f"{link.home} is not a declared source, so it was not fetched",
                "add it to `sources` in kbgen.yml, or to a source's `aliases` if it was renamed",
            )
        return CHECKS[link.kind](case, sources[link.source])
    except UnavailableError as fault:
        unchecked = case.unchecked(fault)
        if link.kind == "compare":
            # Even a verified comparison says nothing of which releases hold a finding.
            return unchecked._replace(evidence=None)
        return unchecked


def _check_text(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    if cites_changelog(case.link, source_index.source):
        return _check_changelog(case, source_index)
    return check_file(case, source_index)


def _check_commit(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    exists = ref_receipts.check_commit(case, source_index.upstream, case.link.ref)
    return _with_quote(case, source_index, exists)


def _check_tag(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    exists = ref_receipts.check_tag(case, source_index.upstream, case.link.ref)
    return _with_quote(case, source_index, exists)


def _check_pull(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    exists = ref_receipts.check_pull(case, source_index)
    return _with_quote(case, source_index, exists)


def _check_compare(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    exists = ref_receipts.check_compare(case, source_index.upstream)
    return _with_quote(case, source_index, exists)


CHECKS: dict[LinkKind, Callable[[ReceiptCheck, SourceIndex], ReceiptResult]] = {
    "lines": _check_text,
    "file": _check_text,
    "tree": check_file,
    "commit": _check_commit,
    "tag": _check_tag,
    "pull": _check_pull,
    "compare": _check_compare,
    "link": check_latest,  # The only web page that belongs to a source is its changelog's.
}
"""The check for each kind of link into a source. Any of them may raise UnavailableError."""


def _with_quote(
    case: ReceiptCheck, source_index: SourceIndex, exists: ReceiptResult
) -> ReceiptResult:
    """Once a commit, tag or pull request is known to exist, look for the quote in it."""
    if case.quote and exists.check.status == "verified":
        return ref_receipts.check_quote(case, source_index, exists)
    return exists


def _check_changelog(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    is_moving_file = case.link.unpinned and case.link.kind == "file"
    if is_moving_file and (case.versions or case.quote):
        with contextlib.suppress(UnavailableError):
            latest = check_latest(case, source_index)
            if latest.sections:
                return latest
    outcome = check_file(case, source_index)
    if not outcome.check.proof:
        return outcome
    return add_sections(case, source_index, outcome)


def commits_cited(records: Iterable[Record], source_index: SourceIndex) -> Iterator[str]:
    """The full ids that checking these records will look for in one source."""
    for record in records:
        for name in _refs_cited(record, source_index):
            if FULL_ID.fullmatch(name):
                yield name


def _refs_cited(record: Record, source_index: SourceIndex) -> Iterator[str]:
    for citation in record.citations:
        link = citation.link
        if link.source != source_index.name:
            continue
        if link.kind == "compare":
            yield from ref_receipts.compare_ends(link.ref)
        else:
            yield link.ref
    if record.source != source_index.name:
        return
    for search in record.meta.searches:
        if commit := searched_commit(search, source_index.source):
            yield commit
