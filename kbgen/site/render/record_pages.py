"""A record's own pages. They are made from a `RecordJob` alone, so any process can make them."""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from markupsafe import Markup

from kbgen.probes.saved import probe_results
from kbgen.records.config import Config
from kbgen.results import RecordResult
from kbgen.site import addresses
from kbgen.site.render import escaping, markdown
from kbgen.site.render.fragments import Call, Fragments
from kbgen.site.render.page import Page
from kbgen.site.render.search_documents import SearchDocument, record_document
from kbgen.site.render.templating import templates
from kbgen.site.views.entries import (
    PublishedRecord,
    PublishedRecords,
    PublishedSource,
    body_call,
    published_record,
)
from kbgen.site.views.receipt_view import Receipts, excerpt_call
from kbgen.site.views.release_strip import Strip, has_differences, strips_of

MOST_BACKLINKS = 20


class RecordLink(NamedTuple):
    """What one record's page shows of another record."""

    address: str
    title: str
    flag: str
    same_source: bool
    superseded_by_this: bool


class RecordLinks(NamedTuple):
    related: tuple[RecordLink, ...]
    backlinks: tuple[RecordLink, ...]
    more_backlinks: int
    successor: RecordLink | None
    in_body: Mapping[str, str]
    """The address of each published record that the body links to, by the name in the link."""


class SiteValues(NamedTuple):
    """What is the same for every record."""

    config: Config
    checked: dt.date
    url: str | None


@dataclass(frozen=True, slots=True)
class RecordJob:
    """All that a record's pages depend on."""

    result: RecordResult
    links: RecordLinks
    sources: Mapping[str, PublishedSource]
    """Those that it is about or cites, without their records."""
    site: SiteValues


class RenderedRecord(NamedTuple):
    pages: tuple[Page, ...]
    document: SearchDocument


class RecordJobs:
    """Cuts each published record loose from the others."""

    def __init__(self, published: PublishedRecords, url: str | None) -> None:
        self._published = published
        self.site = SiteValues(published.config, published.checked_at.date(), url)
        self.sources = {
            key: replace(source, entries=[]) for key, source in published.sources.items()
        }

    def job(self, entry: PublishedRecord) -> RecordJob:
        result = entry.result
        if entry.meta.probes and not result.probes:
            result = replace(result, probes=probe_results(entry.record))
        keys = {entry.record.source, *(drift.source for drift in result.drift)}
        sources = {key: source for key, source in self.sources.items() if key in keys}
        return RecordJob(result, self._links(entry), sources, self.site)

    def _links(self, entry: PublishedRecord) -> RecordLinks:
        def link(other: PublishedRecord) -> RecordLink:
            same_source = other.source is entry.source
            superseded = other.successor is entry
            return RecordLink(other.address, other.title, other.flag, same_source, superseded)

        backlinks = [other for other in entry.backlinks if other not in entry.related]
        in_body = {}
        for name in entry.names_in_body:
            if other := self._published.find(name):
                in_body[name] = other.address
        return RecordLinks(
            related=tuple(map(link, entry.related)),
            backlinks=tuple(map(link, backlinks[:MOST_BACKLINKS])),
            more_backlinks=max(0, len(backlinks) - MOST_BACKLINKS),
            successor=link(entry.successor) if entry.successor else None,
            in_body=in_body,
        )


def fragment_calls(result: RecordResult) -> Iterator[Call]:
    """The body and the excerpts that a record's page shows."""
    yield body_call(result.record)
    for check in result.checks:
        if call := excerpt_call(check):
            yield call


def render_record(work: tuple[RecordJob, Mapping[Call, str]]) -> RenderedRecord:
    """A worker's task. The job comes with those of its fragments that are already rendered."""
    job, known = work
    pages = RecordPages(job, Fragments(known))
    made = [pages.main()]
    if has_differences(job.result.drift):
        made.append(pages.releases())
    return RenderedRecord(tuple(made), record_document(pages.entry))


class RecordPages:
    def __init__(self, job: RecordJob, fragments: Fragments) -> None:
        self._job = job
        self._fragments = fragments
        self.entry = published_record(job.result, job.sources, fragments)
        self._strips: list[Strip] = strips_of(self.entry, job.sources)
        self._feed = self.entry.source.feed if self.entry.source else None

    def main(self, template: str = "record", **more: Any) -> Page:
        """`template` may extend record.html, and `more` adds to its values or replaces them."""
        entry, result, config = self.entry, self._job.result, self._job.site.config
        receipts = Receipts(result, config.sources, self._fragments)
        values = {
            "edit_url": config.edit_url and config.edit_url.rstrip("/") + "/",
            "meta": entry.meta,
            "result": result,
            "links": self._job.links,
            "body": Markup(markdown.link_records(entry.body, self._address_of)),
            "receipts": receipts.evidence(),
            "introduced": receipts.introduced(),
            "fixes": receipts.fixes(),
            "searches": [check for check in result.checks if check.search],
            "release_checks": [
                c for c in result.checks if c.kind in ("version", "channel", "fixed")
            ],
            "errors": [found for found in result.diagnostics if found.severity == "error"],
            "ignored": [found for found in result.diagnostics if found.ignored],
            "detailed": has_differences(result.drift),
            "probes": result.probes,
        }
        content = self._render(template, entry.address, values | more)
        about = escaping.plain(entry.summary)
        return Page(entry.address, entry.headline, about, content, feed=self._feed, article=True)

    def releases(self) -> Page:
        address = self.entry.address + addresses.RELEASES
        content = self._render("releases", address, {})
        return Page(address, f"By release: {self.entry.headline}", "", content, feed=self._feed)

    def _address_of(self, name: str) -> str | None:
        address = self._job.links.in_body.get(name)
        return address and addresses.root_from(self.entry.address) + address

    def _render(self, template: str, address: str, values: Mapping[str, Any]) -> str:
        own = {"root": addresses.root_from(address), "entry": self.entry, "strips": self._strips}
        page = templates().get_template(f"{template}.html")
        return page.render({**self._job.site._asdict(), **own, **values})


def load_templates() -> None:
    """Compile what a record's pages need, while there is nothing else to do."""
    for name in ("record", "releases", "parts", "evidence", "versions", "changes"):
        templates().get_template(f"{name}.html")
