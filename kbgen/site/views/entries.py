"""The records that are published, in order, with the links between them."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from kbgen.cache import Cache
from kbgen.records.config import Source
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.models import FrontMatter
from kbgen.records.record import Record
from kbgen.results import RecordResult, Report, SourceResult
from kbgen.site import addresses
from kbgen.site.render import markdown
from kbgen.site.render.escaping import brief, plain
from kbgen.site.views import evidence_state, wording
from kbgen.site.views.evidence_state import ReleaseCell


@dataclass(eq=False, slots=True)
class PublishedRecord:
    """A published record."""

    result: RecordResult
    record: Record
    meta: FrontMatter
    id: str
    title: str
    address: str
    source: "PublishedSource | None"
    evidence: str
    body: str
    """HTML, whose links to other records still need `markdown.link_records`."""
    releases: dict[str, dict[str, ReleaseCell]]
    related: list["PublishedRecord"] = field(default_factory=list)
    backlinks: list["PublishedRecord"] = field(default_factory=list)
    successor: "PublishedRecord | None" = None

    @property
    def current(self) -> bool:
        """Whether its advice still stands."""
        return self.meta.status not in ("superseded", "withdrawn")

    @property
    def headline(self) -> str:
        """The title where nothing else is shown, and retired advice must not pass as current."""
        title = plain(self.title)
        return title if self.current else f"{self.meta.status.capitalize()}: {title}"

    @property
    def summary(self) -> str:
        """What stands under the title in a list: the consequence, where there is one."""
        if not self.current:
            return self.meta.status_note or f"This {self.meta.kind} is {self.meta.status}."
        return self.meta.consequence or brief(markdown.opening(self.body, self.title), 220)

    @property
    def updated(self) -> dt.date | None:
        days = [self.meta.date, *(correction.date for correction in self.meta.corrections)]
        return max(filter(None, days), default=None)


@dataclass(eq=False, slots=True)
class PublishedSource:
    key: str
    settings: Source
    label: str
    address: str
    result: SourceResult
    entries: list[PublishedRecord] = field(default_factory=list)

    @property
    def evidence(self) -> list[tuple[str, int]]:
        """How many findings are in each state of evidence."""
        counts = Counter(entry.evidence for entry in self.entries if entry.meta.kind == "finding")
        return [(state, counts[state]) for state in wording.EVIDENCE if counts[state]]


class PublishedRecords:
    def __init__(self, report: Report, cache: Cache) -> None:
        self.config = report.base.config
        self.checked_at = report.checked_at
        self.description = self.config.description or (
            "What the software you run really does, what to do about it, "
            "and the code that shows it."
        )
        self.sources = {
            key: PublishedSource(
                key,
                source,
                source.label or key,
                addresses.source(key),
                report.sources.get(key, SourceResult()),
            )
            for key, source in sorted(self.config.sources.items(), key=_by_label)
        }
        self._by_id: dict[str, PublishedRecord] = {}
        drafts = set()
        for result in report.results:
            if result.record.meta.status == "draft":
                drafts.add(result.record.file)
            elif (key := result.record.id.casefold()) not in self._by_id:
                self._by_id[key] = self._entry(result, cache)
        self.entries = sorted(
            self._by_id.values(), key=lambda e: (-(e.meta.date or dt.date.min).toordinal(), e.id)
        )
        for entry in self.entries:
            if entry.source:
                entry.source.entries.append(entry)
            self._link(entry)

        placed = drafts | {entry.record.file for entry in self.entries}
        self.unpublished: list[Diagnostic] = [
            found
            for found in report.diagnostics
            if found.severity == "error" and found.file not in placed
        ]
        """Errors that have no record's page to stand on."""

    def find(self, name: str) -> PublishedRecord | None:
        return self._by_id.get(name.casefold())

    def _entry(self, result: RecordResult, cache: Cache) -> PublishedRecord:
        record = result.record
        title = record.meta.title or record.id
        return PublishedRecord(
            result=result,
            record=record,
            meta=record.meta,
            id=record.id,
            title=title,
            address=addresses.record(record.id),
            source=self.sources.get(record.source or ""),
            evidence=evidence_state.evidence_state(result),
            body=cache.render(markdown.body_html, record.body, title, record.id),
            releases=evidence_state.by_release(result),
        )

    def _link(self, entry: PublishedRecord) -> None:
        def others(names: Iterable[str]) -> list[PublishedRecord]:
            found = dict.fromkeys(map(self.find, names))
            return [other for other in found if other and other is not entry]

        onward = [entry.meta.superseded_by] if entry.meta.superseded_by else []
        entry.related = others(entry.meta.related)
        entry.successor = next(iter(others(onward)), None)
        for other in others([*entry.meta.related, *onward, *markdown.linked_records(entry.body)]):
            other.backlinks.append(entry)


def _by_label(source: tuple[str, Source]) -> str:
    return (source[1].label or source[0]).casefold()
