"""The records that are published, in order, with the links between them."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from kbgen.records.config import Source
from kbgen.records.dates import spell
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.left_out import LeftOut, left_out
from kbgen.records.models import FrontMatter
from kbgen.records.record import Record
from kbgen.records.record_files import id_key
from kbgen.releases.upgrades import Standing
from kbgen.releases.worst_first import worst_first
from kbgen.results import RecordResult, ReleaseInfo, Report, SourceResult
from kbgen.site import addresses
from kbgen.site.render import markdown
from kbgen.site.render.claim_links import targets_of
from kbgen.site.render.escaping import brief, plain
from kbgen.site.render.fragments import Call, Fragments
from kbgen.site.views import applicability, badges, evidence_state, stated_values, wording
from kbgen.site.views.evidence_state import ReleaseCell


@dataclass(eq=False)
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
    fragments: Fragments
    newest: tuple[Standing, str] | None
    """Its state in its source's newest release, and the words for that."""
    related: list["PublishedRecord"] = field(default_factory=list)
    backlinks: list["PublishedRecord"] = field(default_factory=list)
    successor: "PublishedRecord | None" = None

    @cached_property
    def body(self) -> str:
        """HTML, whose links to other records still need `markdown.link_records`."""
        return self.fragments.render(body_call(self.record))

    @cached_property
    def names_in_body(self) -> list[str]:
        """The ids, as they are written, of the records that its body links to."""
        if not markdown.may_link_records(self.record.body):
            return []
        return markdown.linked_records(self.body)

    @cached_property
    def releases(self) -> dict[str, dict[str, ReleaseCell]]:
        return evidence_state.by_release(self.result)

    @property
    def current(self) -> bool:
        """Whether its advice still stands."""
        return self.meta.status not in ("superseded", "withdrawn")

    @property
    def flag(self) -> str:
        """What a reader must know wherever its title is shown."""
        if not self.current or self.meta.status == "draft":
            return self.meta.status.capitalize()
        return "Corrected" if self.meta.corrections else ""

    @property
    def badge(self) -> str | None:
        """A key of `wording.BADGES`. Retired advice has none, and a guide needs no receipts."""
        if not self.current or (self.meta.kind != "finding" and self.evidence == "none"):
            return None
        return badges.badge(self.result, self.evidence)

    @property
    def badge_words(self) -> str:
        return badges.badge_words(self.result, self.evidence)

    @property
    def model_labelled(self) -> bool:
        return any(review.model_labelled for review in self.meta.reviews)

    @property
    def gravity(self) -> tuple[int, ...]:
        """Sorts the worst first, with retired advice last."""
        return not self.current, *worst_first(self.meta.may_be_defect, self.meta.severity)

    @property
    def urgency(self) -> tuple[int, ...]:
        """As `gravity`, and then by its state in the newest release."""
        standing = self.newest[0] if self.newest else "unknown"
        return not self.current, *worst_first(self.meta.may_be_defect, self.meta.severity, standing)

    @property
    def open(self) -> bool:
        """Whether it is a defect in the newest release, or is rated and not known to be past."""
        state = self.newest[0] if self.newest else "unknown"
        undecided = state in ("unknown", "has", "lacks")
        pressing = state in ("applies", "likely") or (undecided and self.meta.severity)
        return self.meta.half in ("defect", "both") and bool(pressing)

    @property
    def nature(self) -> list[tuple[str, str]]:
        """Its severity and its half, each as a CSS class and words."""
        meta, marks = self.meta, []
        if meta.severity and self.current:
            words = f"{wording.SEVERITIES[meta.severity]} severity"
            marks.append((f"kb-severity kb-{meta.severity}", words))
        if meta.kind != "finding":
            marks.append(("", meta.kind.capitalize()))
        elif meta.half:
            marks.append(("", wording.HALVES[meta.half]))
        return marks

    @property
    def cautions(self) -> list[tuple[str, str]]:
        """What stands beside an answer about versions: `nature`, and any cause for doubt."""
        marks = self.nature
        if self.evidence == "failed":
            marks.append(("kb-state kb-failed", self.badge_words))
        return [*marks, ("", "Reviews are model-labelled")] if self.model_labelled else marks

    @property
    def marks(self) -> list[tuple[str, str]]:
        """The line under it in a list, as CSS classes and words."""
        meta, marks = self.meta, self.nature
        if self.newest:
            shape = wording.state_mark(self.newest[0], meta.half)[0]
            marks.append((f"kb-state kb-{shape}", self.newest[1]))
        if self.source:
            marks.append(("", self.source.label))
        if meta.channel:
            channel = wording.CHANNELS[meta.channel]
            if stated_values.has_failed(self.result, "channel", meta.channel):
                channel += " (failed its check)"
            marks.append(("", channel))
        if meta.date:
            marks.append(("", spell(meta.date)))
        if badge := self.badge:
            marks.append((f"kb-state kb-{badge}", self.badge_words))
        return marks

    @property
    def headline(self) -> str:
        """The title where nothing else is shown, and retired advice must not pass as current."""
        title = plain(self.title)
        return title if self.flag in ("", "Corrected") else f"{self.flag}: {title}"

    @property
    def summary(self) -> str:
        """What stands under the title in a list: the consequence, where there is one."""
        if not self.current:
            return self.meta.status_note or f"This {self.meta.kind} is {self.meta.status}."
        return self.meta.consequence or brief(markdown.opening(self.body, self.title), 220)


@dataclass(eq=False)
class PublishedSource:
    key: str
    settings: Source
    label: str
    address: str
    result: SourceResult
    entries: list[PublishedRecord] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    """Defects that may be about it, and that the build had to pass over."""

    @property
    def evidence(self) -> list[tuple[str, int]]:
        """How many of its standing findings have each badge."""
        counts = Counter(entry.badge for entry in self.findings)
        return [(badge, counts[badge]) for badge in wording.BADGES if counts[badge]]

    @property
    def feed(self) -> str:
        return f"{self.address}feed.xml"

    @property
    def findings(self) -> list[PublishedRecord]:
        """Those whose advice stands."""
        return [entry for entry in self.entries if entry.current and entry.meta.kind == "finding"]

    @cached_property
    def newest(self) -> ReleaseInfo | None:
        """The highest release that an operator would install."""
        highest_first = reversed(self.result.by_version)
        return min(highest_first, key=lambda r: (bool(r.yanked), r.kind != "stable"), default=None)


class PublishedRecords:
    def __init__(self, report: Report, fragments: Fragments, drafts: bool = False) -> None:
        """`drafts` is for the preview: they are listed with the rest, and marked."""
        self.config = report.base.config
        self.checked_at = report.checked_at
        self.has_history = not report.no_history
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
        self.left_out = left_out(report.base)
        for key, source in self.sources.items():
            source.left_out = [each for each in self.left_out if each.source in (key, None)]
        hidden = set()
        for result in report.results:
            if result.record.meta.status == "draft" and not drafts:
                hidden.add(result.record.file)
            elif (key := id_key(result.record.id)) not in self._by_id:
                self._by_id[key] = published_record(result, self.sources, fragments)
        self.entries = sorted(
            self._by_id.values(), key=lambda e: (-(e.meta.date or dt.date.min).toordinal(), e.id)
        )
        for entry in self.entries:
            if entry.source:
                entry.source.entries.append(entry)
            self._link(entry)

        placed = hidden | {entry.record.file for entry in self.entries}
        self.unpublished: list[Diagnostic] = [
            found
            for found in report.diagnostics
            if found.severity == "error" and found.file not in placed
        ]
        """Errors that have no record's page to stand on."""

    def find(self, name: str) -> PublishedRecord | None:
        return self._by_id.get(id_key(name))

    def _link(self, entry: PublishedRecord) -> None:
        def others(names: Iterable[str]) -> list[PublishedRecord]:
            found = dict.fromkeys(map(self.find, names))
            return [other for other in found if other and other is not entry]

        onward = [entry.meta.superseded_by] if entry.meta.superseded_by else []
        entry.related = others(entry.meta.related)
        entry.successor = next(iter(others(onward)), None)
        for other in others([*entry.meta.related, *onward, *entry.names_in_body]):
            other.backlinks.append(entry)


def published_record(
    result: RecordResult, sources: Mapping[str, PublishedSource], fragments: Fragments
) -> PublishedRecord:
    """It has no links to other records until `PublishedRecords` adds them."""
    record = result.record
    title = record.meta.title or record.id
    source = sources.get(record.source or "")
    newest = source.newest if source else None
    return PublishedRecord(
        result=result,
        record=record,
        meta=record.meta,
        id=record.id,
        title=title,
        address=addresses.record(record.id),
        source=source,
        evidence=evidence_state.evidence_state(result),
        fragments=fragments,
        newest=applicability.in_newest(result.states, newest, record.meta, result.checks),
    )


def body_call(record: Record) -> Call:
    title = record.meta.title or record.id
    return markdown.body_html, (record.body, title, record.id, targets_of(record))


def _by_label(source: tuple[str, Source]) -> str:
    return (source[1].label or source[0]).casefold()
