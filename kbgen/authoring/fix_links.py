"""`verify --fix`: mending the links whose error has one right answer.

Only an address changes, and it goes on citing the same commit. A quote, a version or a word of
prose is what a finding claims, so those are left to the author.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kbgen.authoring import yaml_edit
from kbgen.authoring.edits import Edit
from kbgen.authoring.link_edits import WrittenLink, with_new_links, written_links
from kbgen.authoring.record_edit import unchanged_since_read
from kbgen.authoring.resolve_ref import RefError, pinned_url, resolve_link
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import diffs
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream, open_upstreams
from kbgen.records.permalinks import Link, declared_repos, parse_link, place_label
from kbgen.records.record import Citation, Record, cited
from kbgen.results import RecordResult, Report
from kbgen.tracking.quotes import cuts_a_word, places_of_quote

_MENDABLE_RULES = (
    "receipt-unpinned",
    "path-missing",
    "quote-missing",
    "lines-out-of-range",
    "tag-missing",
)


class LinkFix(NamedTuple):
    file: str
    line: int
    message: str


@dataclass(slots=True)
class FixPlan:
    edits: list[Edit] = field(default_factory=list)
    fixes: list[LinkFix] = field(default_factory=list)


def plan_fixes(report: Report, options: Options) -> FixPlan:
    """The edits that mend what `verify` reported."""
    base = report.base
    plan = FixPlan()
    if not base.config_ok:
        return plan
    faulty = {result.record: _faulty_citations(result) for result in report.results}
    sources = {citation.link.source or "" for mine in faulty.values() for citation in mine}
    repos = declared_repos(base.config)
    with open_upstreams(base.config, sources, options) as upstreams:
        for record, citations in faulty.items():
            if citations:
                _fix_record(plan, record, citations, upstreams, repos.preferring(record.source))
    return plan


def _faulty_citations(result: RecordResult) -> list[Citation]:
    """Those with a diagnostic that the author hasn't chosen to ignore."""
    lines = {d.line for d in result.diagnostics if d.rule in _MENDABLE_RULES and not d.ignored}
    return [
        citation
        for citation in result.record.citations
        if citation.link.source and not lines.isdisjoint((citation.line, citation.quote_line))
    ]


def _fix_record(
    plan: FixPlan,
    record: Record,
    faulty: list[Citation],
    upstreams: Mapping[str, Upstream],
    repos: Mapping[str, str],
) -> None:
    edit = unchanged_since_read(record)
    links = written_links(record, edit.text, repos)
    new_urls: dict[WrittenLink, str] = {}
    fixes = []
    for citation in faulty:
        mender = _LinkMender(citation, upstreams[citation.link.source or ""], repos)
        places = _places_of(citation, links)
        if mender.mend() and places:
            new_urls.update(dict.fromkeys(places, mender.link.url))
            fixes.append(LinkFix(record.file, citation.line, "; ".join(mender.changes)))
    try:
        plan.edits.append(edit.to(with_new_links(edit.text, new_urls)))
    except yaml_edit.UnsafeEditError:
        return  # Its errors stay in the report, with their hints.
    plan.fixes += fixes


def _places_of(citation: Citation, links: list[WrittenLink]) -> list[WrittenLink]:
    """Where a receipt is listed, and the links in prose that stand for it and for no other."""
    same = [written for written in links if cited(written.link) == cited(citation.link)]
    listed = [written for written in same if written.is_listed]
    if len(listed) <= 1:
        return same
    own = [written for written in listed if written.line == citation.line]
    return own if len(own) == 1 else []


class _LinkMender:
    def __init__(self, citation: Citation, upstream: Upstream, repos: Mapping[str, str]) -> None:
        self.link = citation.link
        self.changes: list[str] = []
        self._quote = citation.receipt.quote
        self._upstream = upstream
        self._repos = repos

    def mend(self) -> bool:
        """Whether `link` was changed. One mend may reveal the next."""
        try:
            if self.link.kind == "tag":
                self._spell_tag()
            if self.link.unpinned:
                self._pin()
            if tree := self._cited_tree():
                self._spell_path(tree)
                self._move_to_quote(tree)
        except (UnavailableError, RefError):
            pass  # What can't be read has no right answer yet.
        return bool(self.changes)

    def _change(self, url: str, what: str) -> None:
        self.link = parse_link(url, self._repos)
        self.changes.append(what)

    def _spell_tag(self) -> None:
        """`1.2.0` for `v1.2.0`, or the reverse. A tag that is merely similar is another release."""
        name, tags = self.link.ref, self._upstream.refs.tags
        other = name.removeprefix("v") if name.startswith("v") else f"v{name}"
        before, found, after = self.link.url.rpartition(name)
        if name in tags or other not in tags or not found:
            return
        url = before + other + after
        if parse_link(url, self._repos).ref == other:
            self._change(url, f"the tag is spelt {other}")

    def _pin(self) -> None:
        found, path = resolve_link(self._upstream, self.link)
        # Where a branch stood when the author read it is a guess, which `kbgen pin` shows as one.
        if found.kind != "branch":
            url = pinned_url(self.link, found.name, found.commit, path)
            self._change(url, f"{found.name} is {found.commit[:12]}")

    def _cited_tree(self) -> str | None:
        """Only git's own: in a package, the lines may have other numbers than at the commit."""
        if not self.link.traits.is_text or not self.link.commit:
            return None
        commit = self._upstream.locate(self.link.commit).commit
        return commit.tree if commit else None

    def _spell_path(self, tree: str) -> None:
        link, store = self.link, self._upstream.store
        if store.lookup(tree, link.path):
            return
        spellings = [path for path in diffs.files(store, tree) if path.lower() == link.path.lower()]
        if len(spellings) == 1:
            url = link.moved(link.ref, spellings[0], link.start, link.end)
            self._change(url, f"the path is spelt {spellings[0]}")

    def _move_to_quote(self, tree: str) -> None:
        link, store = self.link, self._upstream.store
        entry = store.lookup(tree, link.path)
        if not (self._quote and link.start is not None and link.end and entry and entry.is_file):
            return
        text = store.text(entry.oid)
        if text.not_text:
            return
        place = _only_lines_of(self._quote, decode(b"\n".join(text.lines)))
        if not place:
            return
        start, end = place
        if link.start <= start and end <= link.end:
            return  # If the range overshoots the file, only the author knows where it ends.
        was = place_label(link.path, link.start, link.end)
        now = place_label(link.path, start, end)
        self._change(_with_lines(link, start, end), f"the quote is at {now}, not at {was}")


def _only_lines_of(quote: str, text: str) -> tuple[int, int] | None:
    """The first and last line of the quote, if it is in one place, and as whole words."""
    found = None
    for span, lines in places_of_quote(quote, text):
        if cuts_a_word(text, span):
            continue
        if found and found != lines:
            return None
        found = lines
    return found


def _with_lines(link: Link, start: int, end: int) -> str:
    """The address as it is written, with another anchor."""
    anchor = link.moved(link.ref, link.path, start, end).partition("#")[2]
    return f"{link.url.partition('#')[0]}#{anchor}"
