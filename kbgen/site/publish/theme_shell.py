"""The theme around a page. Material renders it once for each kind of page, not for each page."""

import hashlib
import json
import re
import secrets
from functools import cache
from html import escape
from pathlib import Path

import jinja2
from mkdocs.commands.build import get_context
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page as MkDocsPage

from kbgen.site import addresses
from kbgen.site.render.pages import Page

THEME = Path(__file__).parents[1] / "theme"

# The shell holds the base's title, which must not be able to spell a slot.
_MARK = f"kbgen-{secrets.token_hex(8)}-"
_SLOT = re.compile(f"{_MARK}(title|head|content)")


@cache
def assets() -> dict[str, tuple[str, bytes]]:
    """By name, each asset's address and content. The address changes when the content does."""
    folder = THEME.with_name("assets")
    contents = {"site.css": b""}
    for path in sorted(folder.iterdir(), key=lambda path: (path.name != "site.css", path.name)):
        # The styles are sent as one sheet, which starts with site.css.
        name = "site.css" if path.suffix == ".css" else path.name
        contents[name] = contents.get(name, b"") + path.read_bytes()
    found = {}
    for name, content in contents.items():
        digest = hashlib.sha256(content).hexdigest()[:8]
        found[name] = (f"assets/{name.replace('.', f'.{digest}.', 1)}", content)
    return found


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
    def __init__(self, config: MkDocsConfig, theme: jinja2.Environment, nav: Navigation) -> None:
        self._config = config
        self._theme = theme
        self._nav = nav
        self._rendered: dict[tuple[str, str], list[str]] = {}

    def around(self, page: Page, url: str | None, root: str | None = None) -> str:
        root = root or addresses.root_from(page.address)
        if (key := (root, page.section)) not in self._rendered:
            self._rendered[key] = _SLOT.split(self._render(*key))
        slots = {
            "title": escape(page.title),
            "head": head_tags(page, self._config.site_name, url, root),
            "content": page.content,
        }
        parts = self._rendered[key]
        return "".join(slots[part] if index % 2 else part for index, part in enumerate(parts))

    def _render(self, root: str, section: str) -> str:
        source = "kbgen-shell/" * root.count("../") + "index.md"
        page = MkDocsPage(f"{_MARK}title", File(source, None, "", True), self._config)
        page.content = f"{_MARK}content"
        page.canonical_url = None
        # Given a page, MkDocs makes every address relative to it, which the 404 page can't use.
        context = get_context(
            self._nav, [], self._config, None if root.startswith("/") else page, root
        )
        html = self._theme.get_template("main.html").render(
            context, kbgen_content=page.content, kbgen_section=section, kbgen_head=f"{_MARK}head"
        )
        return re.sub(r"\n\s*\n", "\n", html)
