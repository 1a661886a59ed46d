"""The news about a record: its publication, and each correction, retirement and fix."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass

from kbgen.phrasing import series
from kbgen.records.models import Correction
from kbgen.records.news_times import fixes_of, start_of
from kbgen.releases import ranges
from kbgen.site.render.escaping import sentence
from kbgen.site.views import applicability, wording
from kbgen.site.views.entries import PublishedRecord


@dataclass(frozen=True, slots=True)
class NewsItem:
    record: PublishedRecord
    name: str
    """Its id is made from this, so a reader sees each name once. Changing how names are spelt
    would announce old news again."""
    title: str
    summary: str
    published: dt.datetime
    updated: dt.datetime
    anchor: str = ""
    is_withheld: bool = False
    """Upstream could not be read, so what this would say may be wrong."""


def news_of(record: PublishedRecord, has_history: bool) -> list[NewsItem]:
    """The record itself, then what happened to it. What has no time at all is left out."""
    if record.meta.status == "draft":
        return []
    times = record.result.news_times
    later = [*_corrections(record, has_history), *_retirement(record)]
    # Only the base's own edits count here, or an outage would move `updated` back and forth.
    edits = [times.published, *(item.updated for item in later)]
    if fix := _fix(record):
        later.append(fix)
        edits.append(times.fix_recorded)
    updated = max(filter(None, edits), default=None)
    if not updated:
        return later

    name = ""
    if record.meta.kind == "profile":
        name = f"as of {record.meta.date}"
    published = times.published or updated
    return [NewsItem(record, name, record.headline, record.summary, published, updated), *later]


def _corrections(record: PublishedRecord, has_history: bool) -> Iterator[NewsItem]:
    corrections = record.meta.corrections
    times = record.result.news_times.corrections
    for correction, (number, time) in zip(corrections, times, strict=True):
        told = [correction]
        if number > 1 and not has_history:
            # Nothing says which of that day's corrections is the new one, so all are told.
            told = [other for other in corrections if other.date == correction.date]
        summary = " ".join(_what_changed(each) for each in told)
        name = f"corrected {correction.date} {number}"
        title = f"Correction: {record.title}"
        yield NewsItem(record, name, title, summary, time, time, "#corrections")


def _what_changed(correction: Correction) -> str:
    parts = []
    if correction.note:
        parts.append(correction.note)
    if correction.field:
        parts.append(f"In: {wording.field(correction.field)}")
    if correction.before:
        parts.append(f"It said: {correction.before}")
    if correction.after:
        parts.append(f"It now says: {correction.after}")
    return " ".join(sentence(part) for part in parts) or "This record was corrected."


def _retirement(record: PublishedRecord) -> Iterator[NewsItem]:
    meta = record.meta
    time = record.result.news_times.retired
    if record.current or not time:
        return
    parts = [f"This {meta.kind} is {meta.status}."]
    if meta.status_note:
        parts.append(sentence(meta.status_note))
    if record.successor:
        parts.append(f"Read instead: {sentence(record.successor.title)}")
    yield NewsItem(record, meta.status, record.headline, " ".join(parts), time, time, "#status")


def _fix(record: PublishedRecord) -> NewsItem | None:
    """Each new set of fixed releases is news: a backport reaches those who stay on an old line."""
    meta, result = record.meta, record.result
    if not record.current or not fixes_of(meta):
        return None
    releases = ranges.fixed_in(result.states)
    versions = [ranges.label(release) for release in releases]
    if not result.states:
        versions = list(result.fixed_versions)

    # A fix that was recorded before it was released becomes news again with the release.
    times = [start_of(release.date) for release in releases if release.date]
    if result.news_times.fix_recorded:
        times.append(result.news_times.fix_recorded)
    if not times:
        return None

    headline = "A fix is recorded, in no known release"
    if versions:
        verb = wording.state_mark("fixed", meta.half)[1]
        headline = f"{verb} in {series(versions)}"
    return NewsItem(
        record,
        name=f"fixed {versions!a}",
        title=f"{headline}: {record.title}",
        summary=applicability.text(result.states, meta, result.checks) or f"{headline}.",
        published=max(times),
        updated=max(times),
        anchor="#releases",
        is_withheld=bool(record.source and not record.source.result.read_until),
    )
