"""The HTML around a page. The theme renders it once for each kind of page, not for each page."""

import hashlib
import json
import re
import secrets
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from typing import NamedTuple

from kbgen.site import addresses
from kbgen.site.render.page import Page

_ASSETS = Path(__file__).parents[1] / "assets"

# The shell holds the base's title, which must not be able to spell a slot.
_MARK = f"kbgen-{secrets.token_hex(8)}-"
_SLOT = re.compile(f"{_MARK}(title|head|content)")


class Slots(NamedTuple):
    """The text that stands for each of a page's own parts while the theme is rendered."""

    title: str = f"{_MARK}title"
    head: str = f"{_MARK}head"
    content: str = f"{_MARK}content"


@cache
def assets() -> dict[str, tuple[str, bytes]]:
    """By name, each asset's address and content. The address changes when the content does."""
    contents = {"site.css": b""}
    for path in sorted(_ASSETS.iterdir(), key=lambda path: (path.name != "site.css", path.name)):
        # The styles are sent as one sheet, which starts with site.css.
        name = "site.css" if path.suffix == ".css" else path.name
        contents[name] = contents.get(name, b"") + path.read_bytes()
    found = {}
    for name, content in contents.items():
        digest = hashlib.sha256(content).hexdigest()[:8]
        found[name] = (f"assets/{name.replace('.', f'.{digest}.', 1)}", content)
    return found


@cache
def import_map(root: str) -> str:
    """Lets one script import another as `kbgen/NAME.js`, whatever its address."""
    scripts = {name: asset[0] for name, asset in assets().items() if name.endswith(".js")}
    imports = {f"kbgen/{name}": root + address for name, address in scripts.items()}
    return f'<script type="importmap">{json.dumps({"imports": imports})}</script>'


def head_tags(page: Page, site: str, url: str | None, root: str) -> str:
    """The title, description, canonical address, Open Graph tags and feeds."""
    title = page.title if page.section == "home" else f"{page.title} · {site}"
    tags = [f"<title>{escape(title)}</title>"]
    if page.description:
        tags.append(f'<meta name="description" content="{escape(page.description)}">')
    graph = {
        "type": "article" if page.article else "website",
        "site_name": site,
        "title": page.title,
        "description": page.description,
    }
    if page.address == "404.html":
        tags.append('<meta name="robots" content="noindex">')
    elif url:
        graph["url"] = url + page.address
        tags.append(f'<link rel="canonical" href="{escape(graph["url"])}">')
    tags += [f'<meta property="og:{k}" content="{escape(v)}">' for k, v in graph.items() if v]
    for name, feed in (("All findings", "feed.xml"), ("This source", page.feed)):
        if feed:
            link = f'title="{name}" href="{escape(root + feed)}"'
            tags.append(f'<link rel="alternate" type="application/atom+xml" {link}>')
    return "\n".join([*tags, import_map(root)])


class Shell:
    """`render` makes a whole page from the way to the site's root, a section and the slots."""

    def __init__(self, site_name: str, render: Callable[[str, str, Slots], str]) -> None:
        self._site_name = site_name
        self._render = render
        self._rendered: dict[tuple[str, str], list[str]] = {}

    def around(self, page: Page, url: str | None, root: str | None = None) -> str:
        root = root or addresses.root_from(page.address)
        kind = (root, page.section)
        if kind not in self._rendered:
            self._rendered[kind] = _SLOT.split(self._render(root, page.section, Slots()))
        own = {
            "title": escape(page.title),
            "head": head_tags(page, self._site_name, url, root),
            "content": page.content,
        }
        parts = list(self._rendered[kind])
        # Every second part is the name of a slot.
        parts[1::2] = [own[name] for name in parts[1::2]]
        return "".join(parts)
