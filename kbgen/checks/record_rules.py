"""The rules that need neither git nor a network."""

from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import PurePosixPath

from kbgen.phrasing import did_you_mean
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.dates import is_future, spell
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.models import REQUIRED
from kbgen.records.permalinks import FULL_ID, SHORT_ID
from kbgen.records.probe_fields import file_problems
from kbgen.records.record import Citation, Record
from kbgen.records.saved_pages import copy_files
from kbgen.records.yaml_reader import Location

_HOW_TO_FILL = {
    "title": "state the claim in a sentence",
    "source": "name a key of `sources` in kbgen.yml",
    "date": "give the day on which the claim was true, as YYYY-MM-DD",
    "channel": "say how it was available: tagged-release, preview-or-beta, main-unreleased, "
    "docs-only, pinned-changelog-only or paper",
    "half": "say capability, defect or both",
    "consequence": "say what an operator should do",
    "window": "give the days that it covers, as `window: {start: 2026-07-27, end: 2026-08-03}`",
}
_ONLY_OF_A_FINDING = ("introduced", "fixed", "reviews", "severity", "half", "channel", "versions")
_ONLY_OF_A_DIGEST = ("window", "sources")


def duplicate_ids(base: Base) -> Iterator[Diagnostic]:
    selected = set(base.selected)
    for files in base.files.values():
        if len(files) > 1:
            yield from _sharing_an_id(files, selected)
    first_spelling: dict[str, str] = {}
    for name in base.config.sources:
        other = first_spelling.setdefault(name.casefold(), name)
        if other != name:
            line = base.config_lines.of("sources", name)
            message = f"the sources `{other}` and `{name}` differ only in case"
            yield Diagnostic("duplicate-id", "error", CONFIG_NAME, line, message, "rename one")


def _sharing_an_id(files: Sequence[str], selected: Set[str]) -> Iterator[Diagnostic]:
    blamed = [file for file in files if file in selected]
    if len(blamed) == len(files):
        # The first may keep its name, once the others are renamed.
        blamed = blamed[1:]
    for file in blamed:
        name = PurePosixPath(file).stem
        other = next(each for each in files if each != file)
        message = f"the id `{name}` is also that of {other}"
        hint = "rename one of the files: an id is a page's address, whatever its folder or case"
        yield Diagnostic("duplicate-id", "error", file, 1, message, hint, name)


def record_problems(base: Base, record: Record) -> Iterator[Diagnostic]:
    yield from _missing(record)
    yield from _of_another_kind(record)
    yield from _future_date(record)
    yield from _record_references(base, record)
    # With errors in kbgen.yml, what it seems to lack may only be unreadable.
    if base.config_ok:
        yield from _source_references(base, record)
        yield from _references_into_source(base, record)
    yield from _superseded_chain(base, record)
    if record.meta.status != "withdrawn":
        yield from _receipts(record)
        yield from _only_web_pages(base, record)
        yield from _probe_files(base, record)


def _missing(record: Record) -> Iterator[Diagnostic]:
    meta = record.meta
    if "kind" in record.wrong:
        return
    severity: Severity = "warning" if meta.status in ("draft", "imported") else "error"

    def missing(name: str, message: str, hint: str) -> Diagnostic:
        return record.problem("record-field", record.lines.of(name), message, hint, severity)

    for name in REQUIRED[meta.kind]:
        if getattr(meta, name) is None and name not in record.wrong:
            yield missing(name, f"`{name}` is missing", _HOW_TO_FILL[name])
    if meta.kind != "finding" and not record.body.strip():
        yield missing("kind", f"the {meta.kind} has no body", "write it below the closing `---`")
    has_evidence = record.citations or record.range_citations or meta.searches
    if meta.kind == "finding" and not has_evidence and "receipts" not in record.wrong:
        yield missing("receipts", "`receipts` is missing", "add one with `kbgen cite --into`")
    is_superseded = meta.status == "superseded" or record.awaits_successor
    if is_superseded and not (meta.superseded_by or "superseded_by" in record.wrong):
        yield missing("status", "`superseded_by` is missing", "name the record to read instead")


def _of_another_kind(record: Record) -> Iterator[Diagnostic]:
    """A fix stated in a digest would reach no audit, though its author may believe that it does."""
    meta = record.meta
    if "kind" in record.wrong:
        return
    owners: dict[str, str] = {}
    if meta.is_overview:
        owners |= dict.fromkeys(_ONLY_OF_A_FINDING, "finding")
    if meta.kind != "digest":
        owners |= dict.fromkeys(_ONLY_OF_A_DIGEST, "digest")
    for name, owner in owners.items():
        if getattr(meta, name):
            message = f"`{name}` is a field of a {owner}, and this is a {meta.kind}"
            hint = f"remove it, or write `kind: {owner}`"
            yield record.problem("record-field", record.lines.of(name), message, hint)


def _future_date(record: Record) -> Iterator[Diagnostic]:
    if record.meta.date and is_future(record.meta.date):
        message = f"`date` is {spell(record.meta.date)}, which is in the future"
        hint = "give the day on which you read the source"
        yield record.problem("date-future", record.lines.of("date"), message, hint)


def _superseded_chain(base: Base, record: Record) -> Iterator[Diagnostic]:
    chain = base.successors(record)
    if not chain or chain[0].file == record.file:
        return
    for index, successor in enumerate(chain):
        # A status that can't be read passes for `draft`, and has an error of its own.
        if successor.meta.status == "draft" and "status" not in successor.wrong:
            end = "which is a draft"
        elif successor.meta.status == "withdrawn":
            end = "which is withdrawn"
        elif successor.file in {each.file for each in (record, *chain[:index])}:
            end = "and so round in a circle"
        else:
            continue
        route = ", then to ".join(f"`{each.id}`" for each in chain[: index + 1])
        message = f"`superseded_by` leads to {route}, {end}"
        hint = "name a published record, or withdraw this one with a `status_note`"
        yield record.problem("superseded-chain", record.lines.of("superseded_by"), message, hint)
        return


def _unknown(
    record: Record, location: Location, what: str, name: str, known: Iterable[str], advice: str
) -> Diagnostic:
    message = f"there is no {what} `{name}`"
    hint = did_you_mean(name, known) or advice
    return record.problem("unknown-reference", record.lines.of(*location), message, hint)


def _record_references(base: Base, record: Record) -> Iterator[Diagnostic]:
    meta = record.meta
    named: dict[Location, str] = {("related", i): name for i, name in enumerate(meta.related)}
    if meta.superseded_by:
        named["superseded_by",] = meta.superseded_by
    for location, name in named.items():
        if not base.record_id(name):
            advice = "an id is a file's name less .md"
            yield _unknown(record, location, "record", name, base.files, advice)
    if meta.superseded_by and base.record_id(meta.superseded_by) == record.id:
        line = record.lines.of("superseded_by")
        yield record.problem("record-field", line, "it supersedes itself", "name the newer record")


def _source_references(base: Base, record: Record) -> Iterator[Diagnostic]:
    meta = record.meta
    named: dict[Location, str] = {("sources", i): name for i, name in enumerate(meta.sources)}
    if meta.source:
        named["source",] = meta.source
    for location, name in named.items():
        if not base.config.source_id(name):
            advice = f"declare it under `sources` in {CONFIG_NAME}"
            yield _unknown(record, location, "source", name, base.config.sources, advice)
    # Where a source is required, its absence has been reported already.
    if meta.source or "source" in REQUIRED[meta.kind]:
        return
    for field in ("questions", "searches"):
        if getattr(meta, field):
            line, message = record.lines.of(field), f"`{field}` needs a `source`"
            yield record.problem("record-field", line, message, _HOW_TO_FILL["source"])


def _references_into_source(base: Base, record: Record) -> Iterator[Diagnostic]:
    """The questions and pins that a record names."""
    if not record.source:
        return
    source = base.config.sources[record.source]
    where = f"of `{record.source}` in {CONFIG_NAME}"
    for index, key in enumerate(record.meta.questions):
        if key not in source.questions:
            advice = f"add it to the `questions` {where}"
            yield _unknown(record, ("questions", index), "question", key, source.questions, advice)
    for index, search in enumerate(record.meta.searches):
        if not source.pin_name(search.at) and not FULL_ID.fullmatch(search.at.lower()):
            advice = f"give a full commit id or one of the `pins` {where}; `kbgen pin` adds one"
            yield _unknown(record, ("searches", index, "at"), "pin", search.at, source.pins, advice)


def _receipts(record: Record) -> Iterator[Diagnostic]:
    for citation in record.citations:
        if citation.link.unpinned:
            yield _unpinned(record, citation)
        if citation.receipt.quote and not citation.link.traits.takes_quote:
            message = "a link to a folder or a comparison can't have a `quote`"
            hint = "cite lines or one commit, or move the words to `note`"
            yield record.problem("record-field", citation.quote_line, message, hint)


def _unpinned(record: Record, citation: Citation) -> Diagnostic:
    link = citation.link
    ref_kind = "a short id" if SHORT_ID.fullmatch(link.ref) else "a branch or a tag"
    target = link.path or "the tree"
    message = f"the link to {target} is at `{link.ref}`, {ref_kind}, not at a full commit id"
    hint = f"`kbgen pin {record.file}` rewrites it"
    severity: Severity | None = None
    if record.meta.status == "imported" or _is_aside(citation):
        severity = "warning"
    return record.problem("receipt-unpinned", citation.line, message, hint, severity)


def _only_web_pages(base: Base, record: Record) -> Iterator[Diagnostic]:
    source = base.config.sources.get(record.source or "")
    if record.meta.kind != "finding" or not source or not source.repo:
        return
    if record.meta.searches or not record.citations:
        return
    if not all(each.link.is_web_page for each in (*record.citations, *record.range_citations)):
        return
    if not _quotes_a_saved_page(record):
        message = "only web pages back this finding, and git can't check those"
        hint = f"cite lines, a commit or a tag of {source.home}; `kbgen cite` makes the link"
        yield record.problem("no-pinned-receipt", record.citations[0].line, message, hint)


def _quotes_a_saved_page(record: Record) -> bool:
    quoted = (citation for citation in record.page_citations if citation.receipt.quote)
    return any(copy_files(record.root, citation.link.url) for citation in quoted)


def _is_aside(citation: Citation) -> bool:
    """Whether it is a link in a note or another prose field."""
    return citation.in_body and citation.receipt.role == "context"


def _probe_files(base: Base, record: Record) -> Iterator[Diagnostic]:
    if not record.meta.probes:
        return
    for wrong in file_problems(record.meta.probes, record.lines, record.path.parent, base.root):
        yield record.problem("record-field", wrong.line, wrong.message, wrong.hint)
