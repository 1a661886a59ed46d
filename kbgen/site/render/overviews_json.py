"""Digests and profiles in `findings.json`.

They have lists of their own, since a program that reads `findings` expects only its two kinds.
"""

import datetime as dt

from typing_extensions import TypedDict

from kbgen.site.render import markdown
from kbgen.site.views.entries import PublishedRecord, PublishedRecords


class DaySpan(TypedDict):
    start: dt.date
    end: dt.date


class Overview(TypedDict):
    """A digest or a profile. `links` are the ids of the records that it links to or relates."""

    id: str
    url: str
    kind: str
    status: str
    title: str
    date: dt.date | None
    window: DaySpan | None
    sources: list[str]
    summary: str
    evidence: str
    links: list[str]
    corrected: list[dt.date]
    superseded_by: str | None


def overviews_of_kind(kind: str, published: PublishedRecords, root: str) -> list[Overview]:
    return [
        _overview(entry, published, root)
        for entry in published.entries
        if entry.meta.kind == kind and entry.meta.status != "draft"
    ]


def _overview(entry: PublishedRecord, published: PublishedRecords, root: str) -> Overview:
    meta = entry.meta
    window = None
    if meta.window:
        window = DaySpan(start=meta.window.start, end=meta.window.end)
    linked = [published.find(name) for name in markdown.linked_records(entry.body)]
    links = dict.fromkeys(other.id for other in (*linked, *entry.related) if other)
    return Overview(
        id=entry.id,
        url=root + entry.address,
        kind=meta.kind,
        status=meta.status,
        title=entry.title,
        date=meta.date,
        window=window,
        sources=list(entry.record.covers),
        summary=entry.summary,
        evidence=entry.evidence,
        links=list(links),
        corrected=[correction.date for correction in meta.corrections],
        superseded_by=entry.successor.id if entry.successor else None,
    )
