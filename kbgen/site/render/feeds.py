"""The site for programs: Atom feeds, `llms.txt` and the sitemap."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from kbgen.records.dates import spell
from kbgen.site import addresses
from kbgen.site.render import findings_json, search_documents
from kbgen.site.render.escaping import plain
from kbgen.site.views import wording
from kbgen.site.views.entries import PublishedRecord, PublishedRecords

FEED_ENTRIES = 500

_XML = '<?xml version="1.0" encoding="utf-8"?>\n'
_IDS = uuid.UUID("5d1f0b0e-6c0b-4a53-9d55-0b6b6267656e")


def files(published: PublishedRecords, url: str | None) -> Iterator[tuple[str, str]]:
    """Each file's path and text. With no `url`, their links are relative."""
    title = published.config.title
    yield "findings.json", findings_json.render(published, url)
    yield f"{addresses.BROWSE}filters.json", json.dumps(search_documents.facets(published))
    yield "llms.txt", _llms(published, url or "")
    yield "feed.xml", _feed(title, title, "", published.entries, url or "./")
    for source in published.sources.values():
        name = f"{title}: {source.label}"
        feed = _feed(name, title, source.address, source.entries, url or "../../")
        yield f"{source.address}feed.xml", feed


def sitemap(pages: Iterable[str], url: str | None) -> str:
    """The format allows only whole addresses, so with no `url` it lists nothing."""
    rows = [f"<url><loc>{escape(url + address)}</loc></url>\n" for address in pages if url]
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'{_XML}<urlset xmlns="{namespace}">\n{"".join(rows)}</urlset>\n'


def _feed(
    title: str, author: str, address: str, entries: Sequence[PublishedRecord], root: str
) -> str:
    dated = sorted((e for e in entries if e.updated), key=lambda e: str(e.updated), reverse=True)
    newest = dated[0].updated if dated else "1970-01-01"
    return (
        f'{_XML}<feed xmlns="http://www.w3.org/2005/Atom">\n'
        f"<id>{uuid.uuid5(_IDS, f'feed {author!a} {address}').urn}</id>\n"
        f"<title>{escape(plain(title))}</title>\n"
        f"<updated>{newest}T00:00:00Z</updated>\n"
        f"<author><name>{escape(plain(author))}</name></author>\n"
        f'<link href="{escape(root + address)}"/>\n'
        f'<link rel="self" href="{escape(root + address)}feed.xml"/>\n'
        f"{''.join(_feed_entry(entry, root) for entry in dated[:FEED_ENTRIES])}</feed>\n"
    )


def _feed_entry(entry: PublishedRecord, root: str) -> str:
    meta = entry.meta
    terms = filter(None, (entry.record.source, meta.channel, meta.half, *meta.tags))
    corrected = "".join(f" Corrected on {spell(fix.date)}." for fix in meta.corrections[-1:])
    # The id rests on the record's alone, so that moving the site doesn't announce it again.
    return (
        f"<entry><id>{uuid.uuid5(_IDS, entry.address).urn}</id>"
        f"<title>{escape(entry.headline)}</title>"
        f'<link href="{escape(root + entry.address)}"/>'
        f"<published>{meta.date or entry.updated}T00:00:00Z</published>"
        f"<updated>{entry.updated}T00:00:00Z</updated>"
        + "".join(f'<category term="{escape(term)}"/>' for term in terms)
        + f"<summary>{escape(plain(entry.summary) + corrected)}</summary></entry>\n"
    )


def _llms(published: PublishedRecords, root: str) -> str:
    def words(text: str) -> str:
        return re.sub(r"([\\\[\]<>])", r"\\\1", plain(text))

    lines = [
        f"# {words(published.config.title)}\n",
        f"> {words(published.description)}\n",
        "Each finding speaks for its date. A verified receipt shows that the cited lines exist and "
        "hold the quoted words, not that the finding is true. "
        f"[findings.json]({root}findings.json) has every record's fields and checks.",
    ]
    sections = [(source.label, source.entries) for source in published.sources.values()]
    sections.append(("Other records", [entry for entry in published.entries if not entry.source]))
    for heading, entries in sections:
        if entries:
            lines.append(f"\n## {words(heading)}\n")
        for entry in entries:
            meta = entry.meta
            facts = (meta.date, meta.channel, meta.half, wording.EVIDENCE[entry.evidence].lower())
            lines.append(
                f"- [{words(entry.headline)}]({root}{entry.address}): {words(entry.summary)} "
                f"({', '.join(str(fact) for fact in facts if fact)})"
            )
    return "\n".join(lines) + "\n"
