"""Atom feeds. A correction, a retirement or a fix is an entry of its own, so it shows as new."""

import datetime as dt
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from kbgen.phrasing import series
from kbgen.records.config import Config
from kbgen.records.models import Correction
from kbgen.releases import ranges
from kbgen.site.render.escaping import plain, sentence
from kbgen.site.views import applicability, wording
from kbgen.site.views.entries import PublishedRecord, PublishedSource

FEED_ENTRIES = 500
XML = '<?xml version="1.0" encoding="utf-8"?>\n'

_IDS = uuid.UUID("5d1f0b0e-6c0b-4a53-9d55-0b6b6267656e")


@dataclass(frozen=True, slots=True)
class _Item:
    record: PublishedRecord
    news: str
    """Empty for the record itself. It is part of the id, so a reader sees each value once."""
    title: str
    summary: str
    updated: dt.date
    anchor: str = ""


def feed(
    config: Config, source: PublishedSource | None, records: Sequence[PublishedRecord], root: str
) -> str:
    """The feed of one source, or of the whole site."""
    # Ids don't rest on the site's address, so that moving it announces nothing again.
    ids = uuid.uuid5(_IDS, f"base {config.id!a}") if config.id else _IDS
    address = source.address if source else ""
    title = f"{config.title}: {source.label}" if source else config.title
    name = f"feed {address}" if config.id else f"feed {config.title!a} {address}"
    items = [item for record in records for item in _items(record)]
    items.sort(key=lambda item: (item.updated, bool(item.news)), reverse=True)
    # A retirement with no date of its own may sort far down, and must still be announced.
    late = (
        i for i in items[FEED_ENTRIES:] if i.anchor == "#status" and not i.record.meta.status_date
    )
    return (
        f'{XML}<feed xmlns="http://www.w3.org/2005/Atom">\n'
        f"<id>{uuid.uuid5(ids, name).urn}</id>\n"
        f"<title>{escape(plain(title))}</title>\n"
        f"<updated>{items[0].updated if items else '1970-01-01'}T00:00:00Z</updated>\n"
        f"<author><name>{escape(plain(config.title))}</name></author>\n"
        f'<link href="{escape(root + address)}"/>\n'
        f'<link rel="self" href="{escape(root + address)}feed.xml"/>\n'
        f"{''.join(_entry(item, ids, root) for item in (*items[:FEED_ENTRIES], *late))}</feed>\n"
    )


def _entry(item: _Item, ids: uuid.UUID, root: str) -> str:
    record, meta = item.record, item.record.meta
    source = record.source.key if record.source else None
    terms = filter(None, (source, meta.channel, meta.half, meta.severity, *meta.tags))
    published = item.updated if item.news else meta.date or item.updated
    return (
        f"<entry><id>{uuid.uuid5(ids, record.address + item.news).urn}</id>"
        f"<title>{escape(plain(item.title))}</title>"
        f'<link href="{escape(root + record.address + item.anchor)}"/>'
        f"<published>{published}T00:00:00Z</published>"
        f"<updated>{item.updated}T00:00:00Z</updated>"
        + "".join(f'<category term="{escape(term)}"/>' for term in terms)
        + f"<summary>{escape(plain(item.summary))}</summary></entry>\n"
    )


def _items(record: PublishedRecord) -> list[_Item]:
    """The record and its news. What has no date at all is left out."""
    if record.meta.status == "draft":
        return []
    news = [*_corrections(record), *_retirement(record), *_fix(record)]
    if not (updated := _latest(record.meta.date, *(item.updated for item in news))):
        return []
    return [_Item(record, "", record.headline, record.summary, updated), *news]


def _corrections(record: PublishedRecord) -> Iterator[_Item]:
    # A correction is known by its day, so that adding an earlier one doesn't rename the rest.
    on_day: Counter[dt.date] = Counter()
    for fix in record.meta.corrections:
        on_day[fix.date] += 1
        news = f"corrected {fix.date} {on_day[fix.date]}"
        title = f"Correction: {record.title}"
        yield _Item(record, news, title, _what_changed(fix), fix.date, "#corrections")


def _what_changed(fix: Correction) -> str:
    parts = (
        fix.note,
        fix.field and f"In: {wording.field(fix.field)}",
        fix.before and f"It said: {fix.before}",
        fix.after and f"It now says: {fix.after}",
    )
    return " ".join(sentence(part) for part in parts if part) or "This record was corrected."


def _retirement(record: PublishedRecord) -> Iterator[_Item]:
    meta, successor = record.meta, record.successor
    if record.current:
        return
    known = (meta.date, successor.meta.date if successor else None)
    if day := meta.status_date or _latest(*known, *(fix.date for fix in meta.corrections)):
        parts = (
            f"This {meta.kind} is {meta.status}.",
            meta.status_note and sentence(meta.status_note),
            successor and f"Read instead: {sentence(successor.title)}",
        )
        summary = " ".join(part for part in parts if isinstance(part, str))
        yield _Item(record, meta.status, record.headline, summary, day, "#status")


def _fix(record: PublishedRecord) -> Iterator[_Item]:
    """Each new set of fixed releases is news: a backport reaches those who stay on an old line."""
    meta, states = record.meta, record.result.states
    reviews = [review for review in meta.reviews if review.result == "fixed"]
    if not record.current or not (meta.fixed or reviews):
        return
    releases = ranges.fixed_in(states)
    verb = wording.state_mark("fixed", meta.half)[1]
    stated = () if states else record.result.fixed_versions
    names = [*map(ranges.label, releases), *stated]
    title = f"{verb} in {series(names)}" if names else "A fix is recorded, in no known release"
    days = (*(release.date for release in releases), *(review.date for review in reviews))
    if day := _latest(meta.date, *days):
        summary = applicability.text(states, meta) or f"{title}."
        yield _Item(
            record, f"fixed {names!a}", f"{title}: {record.title}", summary, day, "#releases"
        )


def _latest(*days: dt.date | None) -> dt.date | None:
    return max(filter(None, days), default=None)
