"""Checking a receipt of any kind."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping

from kbgen.checks import ref_receipts
from kbgen.checks.changelog_receipts import add_sections, check_latest, cites_changelog
from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.checks.file_receipts import check_file
from kbgen.checks.searches import searched_commit
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.permalinks import FULL_ID
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex


def check_receipt(case: ReceiptCheck, sources: Mapping[str, SourceIndex]) -> ReceiptResult:
    link = case.link
    if link.kind == "link" and not link.source:
        return case.listed("a web page, which git can't check")
    if link.kind == "link" and not (case.versions or case.quote):
        return case.listed("the changelog's web page, with no version or quote to check")
    try:
        if link.source is None:
            raise UnavailableError(
                f"{link.home} is not a declared source, so it was not fetched",
                "add it to `sources` in kbgen.yml, or to a source's `aliases` if it was renamed",
            )
        source_index = sources[link.source]
        if link.kind == "link":
            return check_latest(case, source_index)
        if cites_changelog(link, source_index.source):
            return _check_changelog(case, source_index)
        if link.kind in ("lines", "file", "tree"):
            return check_file(case, source_index)
        if link.kind == "commit":
            outcome = ref_receipts.check_commit(case, source_index.upstream, link.ref)
        elif link.kind == "tag":
            outcome = ref_receipts.check_tag(case, source_index.upstream, link.ref)
        elif link.kind == "pull":
            outcome = ref_receipts.check_pull(case, source_index)
        else:
            outcome = ref_receipts.check_compare(case, source_index.upstream)
        if case.quote and outcome.check.status == "verified":
            return ref_receipts.check_quote(case, source_index, outcome)
        return outcome
    except UnavailableError as fault:
        unchecked = case.unchecked(fault)
        return unchecked._replace(evidence=None) if link.kind == "compare" else unchecked


def _check_changelog(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    if case.link.unpinned and case.link.kind == "file" and (case.versions or case.quote):
        with contextlib.suppress(UnavailableError):
            if (latest := check_latest(case, source_index)).sections:
                return latest
    outcome = check_file(case, source_index)
    return add_sections(case, source_index, outcome) if outcome.check.proof else outcome


def commits_cited(records: Iterable[Record], source_index: SourceIndex) -> Iterator[str]:
    """The full ids that checking these records will look for in one source."""
    for record in records:
        names = []
        for citation in record.citations:
            link = citation.link
            if link.source == source_index.name:
                names += (
                    ref_receipts.compare_ends(link.ref) if link.kind == "compare" else [link.ref]
                )
        for search in record.meta.searches if record.source == source_index.name else ():
            names.append(searched_commit(search, source_index.source) or "")
        yield from filter(FULL_ID.fullmatch, names)
