"""The site's pages, each made from the published records when it is asked for."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from markupsafe import Markup

from kbgen.records.diagnostics import RULES
from kbgen.site import addresses
from kbgen.site.render.fragments import Fragments
from kbgen.site.render.page import Page
from kbgen.site.render.record_pages import RecordJobs, RecordPages
from kbgen.site.render.templating import templates
from kbgen.site.views import source_view
from kbgen.site.views.entries import PublishedRecord, PublishedRecords, PublishedSource
from kbgen.site.views.overviews import Overviews
from kbgen.site.views.release_strip import has_differences

URGENT = 5
LATEST = 8
PER_LIST = 50
PER_SOURCE_PAGE = 200

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Pager:
    first: str
    number: int
    total: int
    size: int

    @property
    def here(self) -> str:
        return self.address(self.number)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    def share(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.start : self.start + self.size]

    def address(self, number: int) -> str:
        return addresses.paged(self.first, number)

    @property
    def near(self) -> list[int]:
        around = range(max(1, self.number - 2), min(self.total, self.number + 2) + 1)
        return sorted({1, *around, self.total})

    def titled(self, title: str) -> str:
        return title if self.number == 1 else f"{title}, page {self.number}"


class Pages:
    def __init__(
        self, published: PublishedRecords, fragments: Fragments, url: str | None, intro: str
    ) -> None:
        """`url` ends in a slash; `intro` is the base's own HTML."""
        self.published = published
        self.fragments = fragments
        self.url = url
        self.intro = Markup(intro)
        self.jobs = RecordJobs(published, url)
        self.overviews = Overviews(published)

    def makers(self) -> Iterator[tuple[str, Callable[[], Page]]]:
        """Each page's address, and the function that renders it."""
        published = self.published
        yield "", self._home
        for pager in _pagers(addresses.BROWSE, published.entries, PER_LIST):
            yield pager.here, partial(self._browse, pager)
        if self.overviews.digests:
            for pager in _pagers(addresses.DIGESTS, self.overviews.digests, PER_LIST):
                yield pager.here, partial(self._digests, pager)
        yield addresses.CORRECTIONS, self._corrections
        if published.unpublished:
            yield addresses.PROBLEMS, self._problems
        for key, citing in source_view.citing(published).items():
            source = published.sources[key]
            for pager in _pagers(source.address, citing, PER_SOURCE_PAGE):
                yield pager.here, partial(self._source, source, citing, pager)
        for entry in published.entries:
            for address, make in zip(
                page_addresses(entry), (self._record, self._releases), strict=False
            ):
                yield address, partial(make, entry)

    def not_found(self, root: str) -> Page:
        """It is served at any depth, so `root` is a path from the host."""
        content = self._render("not-found", "", root=root, latest=self._latest()[:5])
        return Page("404.html", "Page not found", "There is no page at this address.", content)

    def _latest(self) -> list[PublishedRecord]:
        entries = self.published.entries
        return [entry for entry in entries if entry.current and entry.meta.kind == "finding"]

    def _home(self) -> Page:
        published, findings = self.published, self._latest()
        urgent = heapq.nsmallest(URGENT, (e for e in findings if e.open), key=lambda e: e.urgency)
        content = self._render(
            "home",
            "",
            intro=self.intro,
            urgent=urgent,
            latest=[entry for entry in findings if entry not in urgent][:LATEST],
            guides=[e for e in published.entries if e.current and e.meta.kind == "guide"][:LATEST],
            sources=published.sources.values(),
        )
        return Page("", published.config.title, published.description, content, "home")

    def _browse(self, pager: Pager) -> Page:
        entries = pager.share(self.published.entries)
        content = self._render("browse", pager.here, entries=entries, pager=pager)
        description = "Search and filter every finding."
        return Page(pager.here, pager.titled("Browse and search"), description, content, "browse")

    def _digests(self, pager: Pager) -> Page:
        digests = pager.share(self.overviews.digests)
        content = self._render("digests", pager.here, digests=digests, pager=pager)
        return Page(pager.here, pager.titled("Digests"), "Every digest, newest first.", content)

    def _problems(self) -> Page:
        title, about = "Records that could not be published", "Errors in this build."
        content = self._render("problems", addresses.PROBLEMS, rules=RULES)
        return Page(addresses.PROBLEMS, title, about, content)

    def _corrections(self) -> Page:
        entries = self.published.entries
        ledger = [(entry, fix) for entry in entries for fix in entry.meta.corrections]
        ledger.sort(key=lambda row: row[1].date, reverse=True)
        retired = [entry for entry in entries if not entry.current]
        content = self._render("corrections", addresses.CORRECTIONS, ledger=ledger, retired=retired)
        description = "What these findings got wrong, and when it was put right."
        return Page(addresses.CORRECTIONS, "Corrections", description, content, "corrections")

    def _source(
        self, source: PublishedSource, citing: Sequence[PublishedRecord], pager: Pager
    ) -> Page:
        entries = pager.share(citing)
        own = [entry for entry in entries if entry.source is source]
        worst_first = sorted((e for e in own if e.current), key=lambda entry: entry.urgency)
        after = entries[-1].meta.date if pager.number < pager.total else None
        until = citing[pager.start - 1].meta.date if pager.start else None
        content = self._render(
            "source",
            pager.here,
            source=source,
            pager=pager,
            profile=self.overviews.profile_of(source) if pager.number == 1 else None,
            answers=source_view.answers(source) if pager.number == 1 else {},
            rows=[entry for entry in worst_first if entry.result.states],
            checklist=[entry for entry in worst_first if entry.meta.consequence],
            timeline=source_view.timeline(own, source.result.releases, after, until),
            files=source_view.cited_files(source.key, entries),
        )
        description = f"Findings about {source.label}, and the versions that they apply to."
        title = pager.titled(source.label)
        return Page(pager.here, title, description, content, "sources", source.feed)

    def _record(self, entry: PublishedRecord) -> Page:
        pages = RecordPages(self.jobs.job(entry), self.fragments)
        if not entry.meta.is_overview:
            return pages.main()
        overviews = self.overviews
        body, period = overviews.body(entry), overviews.period(entry)
        return pages.main("overview", entry=entry, overviews=overviews, body=body, period=period)

    def _releases(self, entry: PublishedRecord) -> Page:
        return RecordPages(self.jobs.job(entry), self.fragments).releases()

    def _render(self, template: str, address: str, **values: Any) -> str:
        shared = {
            "published": self.published,
            "overviews": self.overviews,
            "config": self.published.config,
            "checked": self.published.checked_at.date(),
            "root": addresses.root_from(address),
            "url": self.url,
        }
        return templates().get_template(f"{template}.html").render(shared | values)


def page_addresses(entry: PublishedRecord) -> list[str]:
    """A record's own page, and its page of differences if it has one."""
    if has_differences(entry.result.drift):
        return [entry.address, entry.address + addresses.RELEASES]
    return [entry.address]


def _pagers(first: str, items: Sequence[object], size: int) -> list[Pager]:
    total = math.ceil(len(items) / size) or 1
    return [Pager(first, number, total, size) for number in range(1, total + 1)]
