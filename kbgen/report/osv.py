"""Defects as OSV records, for vulnerability scanners. `docs/osv.md` describes them."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from markdown_it.common.utils import unescapeAll

from kbgen.records.body import parser
from kbgen.records.config import Config
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.left_out import left_out
from kbgen.records.news_times import NEVER
from kbgen.records.record import Record
from kbgen.report.osv_affected import AffectedVersions
from kbgen.report.osv_modified import ModifiedTimes
from kbgen.results import RecordResult, Report

SCHEMA_VERSION = "1.7.5"
_SOME_UNKNOWN = (
    "Some versions are listed only because nothing shows that they are free of this. "
    "`database_specific.unknown` names them."
)
_LEFT_OUT = (
    "Its record has a mistake, so nothing is known of the versions that it affects. "
    "This entry goes away when the site's author mends the record."
)
_WEB = re.compile("https?://", re.I)
_INLINE_LINK = re.compile(
    r"(?:!?\[(?P<text>[^\[\]]*+))?\]\(\s*+"
    r"(?:<(?P<bracketed>[^<>\n]*+)>|(?P<bare>(?:\\.|[^\s()]|\([^\s()]*+\))++))"
    r"""(?:\s++(?:"[^"]*+"|'[^']*+'|\([^()]*+\)))?\s*+\)"""
)


def files(report: Report, url: str | None) -> Iterator[tuple[str, bytes]]:
    """Each file's path in the site, and its bytes. `url` is the site's, with a final slash."""
    config = report.base.config
    sources = {
        key: AffectedVersions(source, report.sources.get(key))
        for key, source in config.sources.items()
    }
    # A scanner fails on a missing archive, so an ecosystem with no defects has an empty one.
    archives: dict[str, dict[str, bytes]] = {
        ECOSYSTEMS[package.type].osv_name: {}
        for source in sources.values()
        for package in source.packages
    }
    published = _published(report)
    defects = {key: result for key, result in published.items() if result.record.meta.may_be_defect}
    modified_times = ModifiedTimes(report)
    documents = []
    for result in defects.values():
        source = sources.get(result.record.source or "")
        successor = defects.get((result.record.meta.superseded_by or "").casefold())
        retired = result.record.meta.status in ("withdrawn", "superseded")
        modified = modified_times.of(result)
        document = _document(result, retired, successor, source, config, url, modified)
        documents.append((source, document))
    in_doubt = {each.source for each in left_out(report.base)}
    for key, source in sources.items():
        if source.packages and in_doubt & {key, None}:
            now = f"{report.checked_at:%Y-%m-%dT%H:%M:%SZ}"
            documents.append((source, _left_out_document(config, key, source, now)))
    for source, document in documents:
        name, content = f"{document['id']}.json", _encoded(document)
        yield f"osv/{name}", content
        for package in source.packages if source else ():
            archives[ECOSYSTEMS[package.type].osv_name][name] = content
    for ecosystem, members in archives.items():
        yield f"osv/{ecosystem}/all.zip", _zipped(members)


def osv_id(config: Config, finding: str) -> str:
    """OSV keeps the prefix `x_` for databases that it doesn't list."""
    base = re.sub(r"[^A-Za-z0-9]+", "-", config.id or "").strip("-")
    if config.id and not 0 < len(base) <= 24:
        base = hashlib.sha256(ascii(config.id).encode()).hexdigest()[:8]
    return f"x_{base or 'KBGEN'}-{finding}"


def _published(report: Report) -> dict[str, RecordResult]:
    """By folded id. Of two records with one id, the first is published, as on the site."""
    published: dict[str, RecordResult] = {}
    for result in report.results:
        if result.record.meta.status != "draft":
            published.setdefault(result.record.id.casefold(), result)
    return published


def _left_out_document(
    config: Config, key: str, source: AffectedVersions, now: str
) -> dict[str, Any]:
    """Stands in for defects whose records have mistakes, so that a scanner doesn't fall silent."""
    return {
        "schema_version": SCHEMA_VERSION,
        "id": osv_id(config, f"left-out.{key}"),
        "modified": now,
        "summary": f"A finding that may be about {key} could not be published",
        "details": _LEFT_OUT,
        "affected": source.affected((), ()),
    }


def _document(
    result: RecordResult,
    retired: bool,
    successor: RecordResult | None,
    source: AffectedVersions | None,
    config: Config,
    url: str | None,
    modified: str,
) -> dict[str, Any]:
    record, meta = result.record, result.record.meta
    affected: list[dict[str, Any]] = []
    if source and not retired:
        affected = source.affected(result.states, result.fixed_versions)
    edits = [each.date for each in meta.corrections] + [each.date for each in meta.reviews]
    revised = sorted(filter(None, (*edits, meta.status_date)))
    day = (result.news_times.retired or NEVER).date()
    page = url and f"{url}findings/{quote(record.id, safe='')}/"
    credit = meta.credit
    fields = {
        "published": meta.date and f"{meta.date}T00:00:00Z",
        "withdrawn": retired and f"{meta.status_date or day}T00:00:00Z",
        "aliases": list(dict.fromkeys(meta.aliases)),
        "related": successor and [osv_id(config, successor.record.id)],
        "summary": " ".join((meta.title or record.id).split()),
        "details": _details(record, retired, affected),
        "affected": source.unaffected() if source and retired else affected,
        "references": _references(record, page),
        "credits": credit and [_present(name=credit.name, contact=credit.url and [credit.url])],
        "database_specific": _present(
            finding=record.id,
            source=record.source,
            status=meta.status,
            half=meta.half,
            severity=meta.severity and meta.severity.upper(),
            license=credit and credit.license,
            revised=list(map(str, revised)),
        ),
    }
    identity = {"schema_version": SCHEMA_VERSION, "id": osv_id(config, record.id)}
    return identity | {"modified": modified} | _present(**fields)


def _details(record: Record, retired: bool, affected: list[dict[str, Any]]) -> str:
    meta = record.meta
    if retired:
        return f"This finding is {meta.status}. {meta.status_note or ''}".strip()
    advice = meta.consequence and f"What to do: {meta.consequence}"
    condition = meta.only_if and f"Only if: {meta.only_if}"
    paragraphs = [advice, condition, _without_local_links(record.body).strip()]
    if any(entry["database_specific"]["unknown"] for entry in affected):
        paragraphs.append(_SOME_UNKNOWN)
    return "\n\n".join(filter(None, paragraphs))


def _without_local_links(body: str) -> str:
    """A link to another record is dead outside the site, and may give away a draft's name."""
    if not re.search(r"\][(:](?!\s*<?https?://)", body):
        return body
    found: dict[str, Any] = {}
    local = set()
    for block in parser().parse(body, found):
        for token in block.children or ():
            target = str(token.attrs.get("href") or token.attrs.get("src") or "")
            if target and not _WEB.match(target):
                local.add(target)
    rows = body.split("\n")
    definitions = [*found.get("references", {}).values(), *found.get("duplicate_refs", ())]
    for definition in definitions:
        if not _WEB.match(definition["href"]):
            for row in range(*definition["map"]):
                rows[row] = ""

    def unlinked(link: re.Match[str]) -> str:
        # Only what the parser took for a link is one: `handlers[0](event)` is code.
        if unescapeAll(link["bracketed"] or link["bare"] or "") not in local:
            return link[0]
        return "]" if link["text"] is None else link["text"]

    return _INLINE_LINK.sub(unlinked, "\n".join(rows))


def _references(record: Record, page: str | None) -> list[dict[str, str]]:
    links = [
        ("ADVISORY", page),
        ("INTRODUCED", record.introduced.receipt.url if record.introduced else None),
        *(("FIX", fix.receipt.url) for fix in record.fixes if fix),
        *(("WEB", citation.receipt.url) for citation in record.citations),
    ]
    return [
        {"type": kind, "url": quote(link, safe="%/:?#@!$&'()*+,;=", errors="replace")}
        for kind, link in dict.fromkeys(links)
        if link
    ]


def _present(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _encoded(document: dict[str, Any]) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def _zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(members.items()):
            # With a fixed time and system, the same records give the same archive.
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
