"""What a record's page shows of each receipt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from shlex import quote

from markupsafe import Markup

from kbgen.cache import Cache
from kbgen.records.config import Source
from kbgen.records.permalinks import SHORT_ID, Link
from kbgen.records.record import Citation
from kbgen.results import Check, RecordResult
from kbgen.site.render.excerpts import excerpt_html


@dataclass(frozen=True, slots=True)
class ReceiptView:
    number: int
    citation: Citation
    link: Link
    check: Check | None
    """None in a withdrawn record, whose receipts aren't checked."""
    source: Source | None
    excerpt: Markup | None
    command: str | None


def receipts_of(
    result: RecordResult, sources: Mapping[str, Source], cache: Cache
) -> list[ReceiptView]:
    checks = {(c.citation.line, c.citation.link.url): c for c in result.checks if c.citation}
    views = []
    for number, citation in enumerate(result.record.citations, 1):
        link = citation.link
        check = checks.get((citation.line, link.url))
        source = sources.get(link.source or "")
        excerpt = None
        if check and check.excerpt:
            excerpt = Markup(
                cache.render(excerpt_html, check.excerpt, link.path, f"receipt-{number}")
            )
        command = check_command(link, check.commit if check else None, source)
        views.append(ReceiptView(number, citation, link, check, source, excerpt, command))
    return views


def check_command(link: Link, commit: str | None, source: Source | None) -> str | None:
    """Shell lines that show what a receipt cites, with nothing but git."""
    address = source.clone_url if source else link.home
    asked = _git_arguments(link, commit)
    # A terminal acts on a pasted control character, whatever quotes stand around it.
    if not address or not asked or not (address + asked).isprintable():
        return None
    name = re.split("[/:]", address.rstrip("/"))[-1].removesuffix(".git")
    folder = re.sub(r"[^\w.-]", "", name).lstrip(".-") or "upstream"
    return f"git clone --filter=blob:none {quote(address)} {folder}\ngit -C {folder} {asked}"


def _git_arguments(link: Link, commit: str | None) -> str | None:
    if link.kind in ("lines", "file", "tree"):
        if not link.commit:
            return None
        shown = f"show {quote(f'{link.commit}:{link.path}')}"
        return f"{shown} | sed -n '{link.start},{link.end}p'" if link.kind == "lines" else shown
    if link.kind == "tag":
        return f"show --no-patch {quote(f'refs/tags/{link.ref}')}"
    if link.kind == "compare":
        return f"log --oneline --end-of-options {quote(link.ref.replace('...', '..'))}"
    if link.kind == "commit" and SHORT_ID.fullmatch(link.ref):
        return f"show {commit or link.ref}"
    if link.kind == "pull" and commit:
        return f"show --first-parent {commit}"
    if link.kind == "pull" and link.forge and link.forge.pull_ref:
        return f"ls-remote origin {link.forge.pull_ref.format(number=link.ref)}"
    return None
