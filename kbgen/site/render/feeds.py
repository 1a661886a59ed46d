"""The site for programs: the list of its data files, `llms.txt` and the sitemap."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from html import escape

from kbgen.site import addresses
from kbgen.site.render import atom, findings_json, picker_data, search_documents
from kbgen.site.render.escaping import plain
from kbgen.site.views import applicability
from kbgen.site.views.entries import PublishedRecord, PublishedRecords


def files(published: PublishedRecords, url: str | None) -> dict[str, Callable[[], str]]:
    """By path, what makes each file's text. With no `url`, their links are relative."""
    found: dict[str, Callable[[], str]] = {
        "findings.json": partial(findings_json.render, published, url),
        f"{addresses.BROWSE}filters.json": lambda: json.dumps(search_documents.facets(published)),
        "llms.txt": partial(_llms, published, url or ""),
        "feed.xml": partial(atom.feed, published.config, None, published.entries, url or "./"),
    }
    for source in published.sources.values():
        root = url or "../../"
        found[source.feed] = partial(atom.feed, published.config, source, source.entries, root)
        if source.result.by_version:
            found[source.address + addresses.RELEASE_LIST] = partial(picker_data.releases, source)
            found[source.address + addresses.STATES] = partial(picker_data.states, source)
    return found


def sitemap(pages: Iterable[str], url: str | None) -> str:
    """The format allows only whole addresses, so with no `url` it lists nothing."""
    rows = [f"<url><loc>{escape(url + address)}</loc></url>\n" for address in pages if url]
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'{atom.XML}<urlset xmlns="{namespace}">\n{"".join(rows)}</urlset>\n'


def _llms(published: PublishedRecords, root: str) -> str:
    def words(text: str) -> str:
        return re.sub(r"([\\\[\]<>])", r"\\\1", plain(text))

    lines = [
        f"# {words(published.config.title)}\n",
        f"> {words(published.description)}\n",
        "Each finding speaks for its date. Checks show that cited code and quoted words exist, "
        "not that the finding is true. "
        f"[findings.json]({root}findings.json) has every record's fields, checks and state in "
        "each release. Defects are also published as OSV records, under osv/.",
    ]
    sections = [(source.label, source.entries) for source in published.sources.values()]
    sections.append(("Other records", [entry for entry in published.entries if not entry.source]))
    for heading, entries in sections:
        if entries:
            lines.append(f"\n## {words(heading)}\n")
        lines += [
            f"- [{words(entry.headline)}]({root}{entry.address}): {words(_digest(entry))}"
            for entry in entries
        ]
    return "\n".join(lines) + "\n"


def _digest(entry: PublishedRecord) -> str:
    meta = entry.meta
    facts = (
        meta.date,
        meta.channel,
        meta.half,
        meta.severity and f"{meta.severity} severity",
        entry.badge and entry.badge_words.lower(),
        meta.corrections and f"corrected on {max(fix.date for fix in meta.corrections)}",
    )
    listed = ", ".join(str(fact) for fact in facts if fact)
    parts = (
        entry.summary,
        applicability.text(entry.result.states, meta, entry.result.checks),
        listed and f"({listed})",
    )
    return " ".join(filter(None, parts))
