"""The rules that need neither git nor a network."""

from collections.abc import Iterable, Iterator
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
        mine = [file for file in files if file in selected] if len(files) > 1 else []
        for file in mine[1:] if len(mine) == len(files) else mine:
            name = PurePosixPath(file).stem
            other = files[0] if files[0] != file else files[1]
            message = f"the id `{name}` is also that of {other}"
            hint = "rename one of the files: an id is a page's address, whatever its folder or case"
            yield Diagnostic("duplicate-id", "error", file, 1, message, hint, name)
    seen: dict[str, str] = {}
    for name in base.config.sources:
        if (other := seen.setdefault(name.casefold(), name)) != name:
            line = base.config_lines.of("sources", name)
            message = f"the sources `{other}` and `{name}` differ only in case"
            yield Diagnostic("duplicate-id", "error", CONFIG_NAME, line, message, "rename one")


def record_problems(base: Base, record: Record) -> Iterator[Diagnostic]:
    yield from _missing(record)
    yield from _of_another_kind(record)
    yield from _future_date(record)
    yield from _references(base, record)
    yield from _superseded_chain(base, record)
    yield from _receipts(base, record)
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
        status = successor.meta.status
        if status in ("draft", "withdrawn") and "status" not in successor.wrong:
            end = "which is a draft" if status == "draft" else "which is withdrawn"
        elif successor.file in {each.file for each in (record, *chain[:index])}:
            end = "and so round in a circle"
        else:
            continue
        route = ", then to ".join(f"`{each.id}`" for each in chain[: index + 1])
        message = f"`superseded_by` leads to {route}, {end}"
        hint = "name a published record, or withdraw this one with a `status_note`"
        yield record.problem("superseded-chain", record.lines.of("superseded_by"), message, hint)
        return


def _references(base: Base, record: Record) -> Iterator[Diagnostic]:
    meta = record.meta

    def unknown(what: str, name: str, known: Iterable[str], *at: str | int, fix: str) -> Diagnostic:
        hint = did_you_mean(name, known) or fix
        message = f"there is no {what} `{name}`"
        return record.problem("unknown-reference", record.lines.of(*at), message, hint)

    others: list[tuple[str | None, tuple[str | int, ...]]]
    others = [(name, ("related", index)) for index, name in enumerate(meta.related)]
    for name, at in (*others, (meta.superseded_by, ("superseded_by",))):
        if name and not base.record_id(name):
            yield unknown("record", name, base.files, *at, fix="an id is a file's name less .md")
    if meta.superseded_by and base.record_id(meta.superseded_by) == record.id:
        line = record.lines.of("superseded_by")
        yield record.problem("record-field", line, "it supersedes itself", "name the newer record")

    # With errors in kbgen.yml, what it seems to lack may only be unreadable.
    if not base.config_ok:
        return
    for index, name in enumerate(meta.sources):
        if not base.config.source_id(name):
            fix = f"declare it under `sources` in {CONFIG_NAME}"
            yield unknown("source", name, base.config.sources, "sources", index, fix=fix)
    if record.source is None:
        if meta.source:
            fix = f"declare it under `sources` in {CONFIG_NAME}"
            yield unknown("source", meta.source, base.config.sources, "source", fix=fix)
        elif meta.kind in ("guide", "digest"):
            for field in ("questions", "searches"):
                if getattr(meta, field):
                    line, message = record.lines.of(field), f"`{field}` needs a `source`"
                    yield record.problem("record-field", line, message, _HOW_TO_FILL["source"])
        return
    source = base.config.sources[record.source]
    where = f"of `{record.source}` in {CONFIG_NAME}"
    for index, key in enumerate(meta.questions):
        if key not in source.questions:
            fix = f"add it to the `questions` {where}"
            yield unknown("question", key, source.questions, "questions", index, fix=fix)
    for index, search in enumerate(meta.searches):
        if not source.pin_name(search.at) and not FULL_ID.fullmatch(search.at.lower()):
            fix = f"give a full commit id or one of the `pins` {where}; `kbgen pin` adds one"
            yield unknown("pin", search.at, source.pins, "searches", index, "at", fix=fix)


def _receipts(base: Base, record: Record) -> Iterator[Diagnostic]:
    meta = record.meta
    if meta.status == "withdrawn":
        return
    for citation in record.citations:
        link = citation.link
        if link.unpinned:
            what = "a short id" if SHORT_ID.fullmatch(link.ref) else "a branch or a tag"
            yield record.problem(
                "receipt-unpinned",
                citation.line,
                f"the link to {link.path or 'the tree'} is at `{link.ref}`, {what}, "
                "not at a full commit id",
                f"`kbgen pin {record.file}` rewrites it",
                "warning" if meta.status == "imported" or _is_aside(citation) else None,
            )
        if citation.receipt.quote and not link.traits.takes_quote:
            message = "a link to a folder or a comparison can't have a `quote`"
            hint = "cite lines or one commit, or move the words to `note`"
            yield record.problem("record-field", citation.quote_line, message, hint)
    source = base.config.sources.get(record.source or "")
    links = [citation.link for citation in (*record.citations, *record.range_citations)]
    in_git = meta.searches or any(link.traits.in_repository or link.source for link in links)
    only_pages = record.citations and not in_git and not _quotes_a_saved_page(record)
    if only_pages and source and source.repo and meta.kind == "finding":
        yield record.problem(
            "no-pinned-receipt",
            record.citations[0].line,
            "only web pages back this finding, and git can't check those",
            f"cite lines, a commit or a tag of {source.home}; `kbgen cite` makes the link",
        )


def _quotes_a_saved_page(record: Record) -> bool:
    quoted = (citation for citation in record.page_citations if citation.receipt.quote)
    return any(copy_files(record.root, citation.link.url) for citation in quoted)


def _is_aside(citation: Citation) -> bool:
    """Whether it is a link in a note or another prose field."""
    return citation.in_body and citation.receipt.role == "context"


def _probe_files(base: Base, record: Record) -> Iterator[Diagnostic]:
    if record.meta.probes and record.meta.status != "withdrawn":
        for wrong in file_problems(record.meta.probes, record.lines, record.path.parent, base.root):
            yield record.problem("record-field", wrong.line, wrong.message, wrong.hint)
