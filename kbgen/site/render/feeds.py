"""The site for programs: the list of its data files, and the sitemap."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from html import escape

from kbgen.site import addresses
from kbgen.site.render import atom, findings_json, llms_txt, picker_data, search_documents
from kbgen.site.views.entries import PublishedRecords


def files(published: PublishedRecords, url: str | None) -> dict[str, Callable[[], str]]:
    """By path, what makes each file's text. With no `url`, their links are relative."""
    found: dict[str, Callable[[], str]] = {
        "findings.json": partial(findings_json.render, published, url),
        f"{addresses.BROWSE}filters.json": lambda: json.dumps(search_documents.facets(published)),
        "llms.txt": partial(llms_txt.render, published, url or ""),
        "feed.xml": partial(atom.feed, published, None, url or "./"),
    }
    for source in published.sources.values():
        root = url or "../../"
        found[source.feed] = partial(atom.feed, published, source, root)
        if source.result.by_version:
            found[source.address + addresses.RELEASE_LIST] = partial(picker_data.releases, source)
            found[source.address + addresses.STATES] = partial(picker_data.states, source)
    return found


def sitemap(pages: Iterable[str], url: str | None) -> str:
    """The format allows only whole addresses, so with no `url` it lists nothing."""
    rows = [f"<url><loc>{escape(url + address)}</loc></url>\n" for address in pages if url]
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'{atom.XML}<urlset xmlns="{namespace}">\n{"".join(rows)}</urlset>\n'
