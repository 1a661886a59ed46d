"""Putting the generated pages and files in a folder."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from kbgen.errors import KbgenError
from kbgen.site.publish.theme_shell import Shell, assets
from kbgen.site.render import feeds
from kbgen.site.render.escaping import encoded
from kbgen.site.render.pages import Pages


def write_site(folder: Path, pages: Pages, shell: Shell, own_pages: Iterable[str]) -> int:
    """Add to what MkDocs made of the base's own pages, and return the number of pages."""
    url = pages.url
    addresses = list(own_pages)
    for page in pages:
        addresses.append(page.address)
        name = page.address if page.address.endswith(".html") else f"{page.address}index.html"
        _write(folder, unquote(name), encoded(shell.around(page, url)))
    if not (folder / "404.html").exists():
        # Two slashes at its start would name another host.
        root = "/" + quote(urlsplit(url or "").path.lstrip("/"), safe="/%")
        _write(folder, "404.html", encoded(shell.around(pages.not_found(root), url, root)))
    for path, text in feeds.files(pages.published, url):
        _write(folder, path, encoded(text))
    _write(folder, "sitemap.xml", encoded(feeds.sitemap(sorted(addresses), url)))
    for path, content in assets().values():
        _write(folder, path, content)
    return len(addresses)


def _write(folder: Path, name: str, content: bytes) -> None:
    path = folder / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            stream.write(content)
    except (FileExistsError, NotADirectoryError):
        message = f"a file in site/ has the address {name}, which kbgen generates"
        raise KbgenError(message, "rename the file") from None
