"""Atom feeds. A correction, a retirement or a fix is an entry of its own, so it shows as new."""

import datetime as dt
import uuid
from html import escape

from kbgen.records.news_times import NEVER
from kbgen.site.render.escaping import plain
from kbgen.site.views.entries import PublishedRecords, PublishedSource
from kbgen.site.views.news import NewsItem, news_of

FEED_ENTRIES = 500
XML = '<?xml version="1.0" encoding="utf-8"?>\n'

_NAMESPACE = uuid.UUID("5d1f0b0e-6c0b-4a53-9d55-0b6b6267656e")
_NO_HISTORY = "Entries carry the dates that their records state, not the days they were added."


def feed(published: PublishedRecords, source: PublishedSource | None, root: str) -> str:
    """The feed of one source, or of the whole site."""
    config = published.config
    address, title, records = "", config.title, published.entries
    if source:
        address, title, records = source.address, f"{title}: {source.label}", source.entries

    # Ids don't rest on the site's address, so that moving it announces nothing again.
    namespace = _NAMESPACE
    name = f"feed {config.title!a} {address}"
    if config.id:
        namespace = uuid.uuid5(_NAMESPACE, f"base {config.id!a}")
        name = f"feed {address}"

    news = [item for record in records for item in news_of(record, published.has_history)]
    items = _newest(news, published.has_history)
    times = [item.updated for item in items]
    times += [r.result.news_times.edited for r in records if r.meta.status != "draft"]
    lines = [
        f'{XML}<feed xmlns="http://www.w3.org/2005/Atom">',
        f"<id>{uuid.uuid5(namespace, name).urn}</id>",
        f"<title>{escape(plain(title))}</title>",
        f"<updated>{_timestamp(max(times, default=NEVER))}</updated>",
        f"<author><name>{escape(plain(config.title))}</name></author>",
        f'<link href="{escape(root + address)}"/>',
        f'<link rel="self" href="{escape(root + address)}feed.xml"/>',
    ]
    if not published.has_history:
        lines.append(f"<subtitle>{_NO_HISTORY}</subtitle>")
    lines += [_entry(item, namespace, root) for item in items]
    return "\n".join([*lines, "</feed>\n"])


def _newest(news: list[NewsItem], has_history: bool) -> list[NewsItem]:
    """The items that the feed holds, newest first."""
    news = sorted(news, key=lambda item: (item.updated, bool(item.anchor)), reverse=True)
    items = news[:FEED_ENTRIES]
    if not has_history:
        # A retirement with no date of its own may sort far down, and must still be announced.
        for item in news[FEED_ENTRIES:]:
            if item.anchor == "#status" and not item.record.meta.status_date:
                items.append(item)
    # A withheld item took up its place above, or an old one would come in during an outage.
    return [item for item in items if not item.is_withheld]


def _entry(item: NewsItem, namespace: uuid.UUID, root: str) -> str:
    record, meta = item.record, item.record.meta
    terms = [meta.channel, meta.half, meta.severity, *meta.tags]
    if record.source:
        terms.insert(0, record.source.key)
    if meta.is_overview:
        terms.append(meta.kind)
    parts = [
        f"<id>{uuid.uuid5(namespace, record.address + item.name).urn}</id>",
        f"<title>{escape(plain(item.title))}</title>",
        f'<link href="{escape(root + record.address + item.anchor)}"/>',
        f"<published>{_timestamp(item.published)}</published>",
        f"<updated>{_timestamp(item.updated)}</updated>",
        *(f'<category term="{escape(term)}"/>' for term in terms if term),
        f"<summary>{escape(plain(item.summary))}</summary>",
    ]
    return f"<entry>{''.join(parts)}</entry>"


def _timestamp(time: dt.datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%S}Z"
