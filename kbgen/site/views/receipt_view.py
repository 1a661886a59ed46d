"""What a record's page shows of each receipt."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from shlex import quote

from markupsafe import Markup

from kbgen.records.config import Source
from kbgen.records.permalinks import SHORT_ID, Link
from kbgen.records.record import Citation
from kbgen.results import Check, RecordResult
from kbgen.site.render.excerpts import anchored, excerpt_html
from kbgen.site.render.fragments import Call, Fragments
from kbgen.site.views.page_passage import PagePassage, page_passage


@dataclass(frozen=True, slots=True)
class ReceiptView:
    result: RecordResult
    anchor: str
    citation: Citation
    link: Link
    check: Check | None
    """None in a withdrawn record, whose receipts aren't checked."""
    source: Source | None
    excerpt: Markup | None
    command: str | None

    @property
    def passage(self) -> PagePassage | None:
        return page_passage(self.check) if self.check else None


class Receipts:
    def __init__(
        self, result: RecordResult, sources: Mapping[str, Source], fragments: Fragments
    ) -> None:
        self._result = result
        self._record = result.record
        self._sources = sources
        self._fragments = fragments
        self._checks = {_key(check.citation): check for check in result.checks if check.citation}

    def evidence(self) -> list[ReceiptView]:
        numbered = enumerate(self._record.citations, 1)
        return [self._view(citation, f"receipt-{number}") for number, citation in numbered]

    def introduced(self) -> ReceiptView | None:
        citation = self._record.introduced
        return self._view(citation, "introduced") if citation else None

    def fixes(self) -> list[tuple[str | None, ReceiptView | None]]:
        """Each entry of `fixed`: its version and its link."""
        pairs = zip(self._record.meta.fixed, self._record.fixes, strict=True)
        return [
            (fix.version, self._view(citation, f"fix-{number}") if citation else None)
            for number, (fix, citation) in enumerate(pairs, 1)
        ]

    def _view(self, citation: Citation, anchor: str) -> ReceiptView:
        link, check = citation.link, self._checks.get(_key(citation))
        source = self._sources.get(link.source or "")
        call = excerpt_call(check) if check else None
        excerpt = Markup(anchored(self._fragments.render(call), anchor)) if call else None
        command = check_command(link, check.commit if check else None, source)
        return ReceiptView(self._result, anchor, citation, link, check, source, excerpt, command)


def excerpt_call(check: Check) -> Call | None:
    if not (check.excerpt and check.citation) or check.excerpt.kind == "page":
        return None
    return excerpt_html, (check.excerpt, check.citation.link.path)


def _key(citation: Citation) -> tuple[int, str]:
    return citation.line, citation.link.url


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
    if link.traits.names_path:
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
