"""The site's pages, as a pure function of a report and the probes' results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from markupsafe import Markup

from kbgen.cache import Cache
from kbgen.records.diagnostics import RULES
from kbgen.results import ProbeResult
from kbgen.site import addresses
from kbgen.site.render import escaping, markdown
from kbgen.site.render.templating import templates
from kbgen.site.views import source_view
from kbgen.site.views.entries import PublishedRecord, PublishedRecords, PublishedSource
from kbgen.site.views.evidence_state import compared_anywhere
from kbgen.site.views.receipt_view import receipts_of
from kbgen.site.views.release_strip import strips_of

LATEST = 8
PER_LIST = 50
PER_SOURCE_PAGE = 200
BACKLINKS = 20

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Page:
    """A page's own part, which the theme's shell surrounds."""

    address: str
    title: str
    description: str
    content: str
    section: str = ""
    """The item of the header that it belongs under."""
    feed: str | None = None
    article: bool = False


@dataclass(frozen=True, slots=True)
class Pager:
    first: str
    number: int
    total: int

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
        self,
        published: PublishedRecords,
        probes: Mapping[str, Sequence[ProbeResult]],
        cache: Cache,
        url: str | None = None,
        intro: str = "",
    ) -> None:
        """`probes` are by record id; `url` ends in a slash; `intro` is the base's own HTML."""
        self.published = published
        self.probes = probes
        self.cache = cache
        self.url = url
        self.intro = Markup(intro)

    def __iter__(self) -> Iterator[Page]:
        yield self._home()
        yield from self._browse()
        yield self._corrections()
        if self.published.unpublished:
            title, about = "Records that could not be published", "Errors in this build."
            content = self._render("problems", addresses.PROBLEMS, rules=RULES)
            yield Page(addresses.PROBLEMS, title, about, content)
        for key, entries in source_view.citing(self.published).items():
            yield from self._source(self.published.sources[key], entries)
        for entry in self.published.entries:
            yield from self._record(entry)

    def not_found(self, root: str) -> Page:
        """It is served at any depth, so `root` is a path from the host."""
        content = self._render("not-found", "", root=root, latest=self._latest()[:5])
        return Page("404.html", "Page not found", "There is no page at this address.", content)

    def _latest(self) -> list[PublishedRecord]:
        entries = self.published.entries
        return [entry for entry in entries if entry.current and entry.meta.kind == "finding"]

    def _home(self) -> Page:
        published = self.published
        content = self._render(
            "home",
            "",
            intro=self.intro,
            latest=self._latest()[:LATEST],
            guides=[e for e in published.entries if e.current and e.meta.kind == "guide"][:LATEST],
            sources=published.sources.values(),
        )
        return Page("", published.config.title, published.description, content, "home")

    def _browse(self) -> Iterator[Page]:
        for pager, entries in _paginate(addresses.BROWSE, self.published.entries, PER_LIST):
            address = pager.address(pager.number)
            content = self._render(
                "browse", address, entries=entries, pager=pager, catalog=self.published
            )
            description = "Search and filter every finding."
            yield Page(address, pager.titled("Browse and search"), description, content, "browse")

    def _corrections(self) -> Page:
        entries = self.published.entries
        ledger = [(entry, fix) for entry in entries for fix in entry.meta.corrections]
        ledger.sort(key=lambda row: row[1].date, reverse=True)
        retired = [entry for entry in entries if not entry.current]
        content = self._render("corrections", addresses.CORRECTIONS, ledger=ledger, retired=retired)
        description = "What these findings got wrong, and when it was put right."
        return Page(addresses.CORRECTIONS, "Corrections", description, content, "corrections")

    def _source(self, source: PublishedSource, citing: Sequence[PublishedRecord]) -> Iterator[Page]:
        known = source.result
        answers = source_view.answers(source)
        until = None
        for pager, entries in _paginate(source.address, citing, PER_SOURCE_PAGE):
            after = entries[-1].meta.date if pager.number < pager.total else None
            own = [entry for entry in entries if entry.source is source]
            rows = [
                entry
                for entry in entries
                if entry.current and compared_anywhere(entry.releases.get(source.key, {}).values())
            ]
            address = pager.address(pager.number)
            content = self._render(
                "source",
                address,
                source=source,
                pager=pager,
                answers=answers if pager.number == 1 else {},
                compared=known.compared,
                rows=rows,
                uncompared=sum(
                    e.current and e.meta.kind == "finding" for e in set(own) - set(rows)
                ),
                checklist=[entry for entry in own if entry.current and entry.meta.consequence],
                timeline=source_view.timeline(own, known.releases, after, until),
                files=source_view.cited_files(source.key, entries),
            )
            until = after
            description = f"Findings about {source.label}, with the code that they cite."
            feed = f"{source.address}feed.xml"
            yield Page(address, pager.titled(source.label), description, content, "sources", feed)

    def _record(self, entry: PublishedRecord) -> Iterator[Page]:
        def address_of(name: str) -> str | None:
            other = self.published.find(name)
            return addresses.root_from(entry.address) + other.address if other else None

        checks = entry.result.checks
        strips = strips_of(entry, self.published.sources)
        detailed = any(run.changes for strip in strips if strip.compared for run in strip.runs)
        edit_url = self.published.config.edit_url
        backlinks = [other for other in entry.backlinks if other not in entry.related]
        content = self._render(
            "record",
            entry.address,
            entry=entry,
            edit_url=edit_url and edit_url.rstrip("/") + "/",
            meta=entry.meta,
            result=entry.result,
            body=Markup(markdown.link_records(entry.body, address_of)),
            receipts=receipts_of(entry.result, self.published.config.sources, self.cache),
            searches=[check for check in checks if check.search],
            claims=[check for check in checks if check.kind in ("version", "channel")],
            errors=[d for d in entry.result.diagnostics if d.severity == "error"],
            ignored=[d for d in entry.result.diagnostics if d.ignored],
            strips=strips,
            detailed=detailed,
            probes=self.probes.get(entry.id, ()),
            backlinks=backlinks[:BACKLINKS],
            more_backlinks=max(0, len(backlinks) - BACKLINKS),
        )
        feed = f"{entry.source.address}feed.xml" if entry.source else None
        about = escaping.plain(entry.summary)
        yield Page(entry.address, entry.headline, about, content, "", feed, True)
        if detailed:
            address = entry.address + addresses.RELEASES
            content = self._render("releases", address, entry=entry, strips=strips)
            yield Page(address, f"By release: {entry.headline}", "", content, "", feed)

    def _render(self, template: str, address: str, **values: Any) -> str:
        shared = {
            "published": self.published,
            "config": self.published.config,
            "checked": self.published.checked_at.date(),
            "root": addresses.root_from(address),
            "url": self.url,
        }
        return templates().get_template(f"{template}.html").render(shared | values)


def _paginate(first: str, items: Sequence[T], size: int) -> Iterator[tuple[Pager, Sequence[T]]]:
    starts = range(0, len(items) or 1, size)
    for number, start in enumerate(starts, 1):
        yield Pager(first, number, len(starts)), items[start : start + size]
