"""Building a base, and reading what came out."""

from urllib.parse import quote, unquote, urldefrag, urljoin

from bs4 import BeautifulSoup


def build(kb, upstream, *args):
    return kb.run("build", "--repo", f"widget={upstream.url}", *args)


def page(site, address=""):
    name = address if address.endswith(".html") else f"{address}/index.html".lstrip("/")
    html = (site / name).read_text("utf-8")
    return BeautifulSoup(html, "html.parser", preserve_whitespace_tags=["code"])


def text(element):
    return " ".join(element.get_text().split())


def texts(element, selector):
    return [text(found) for found in element.select(selector)]


def facts(html):
    names = html.select(".kb-facts dt")
    return {text(name): text(name.find_next_sibling("dd")) for name in names}


def contents(site):
    files = (path for path in site.rglob("*") if path.is_file())
    return {path.relative_to(site).as_posix(): path.read_bytes() for path in files}


def broken_links(site, root="/"):
    """Links and assets that lead to no file or no anchor, with the site served at `root`."""
    pages = {name: page(site, name) for name in contents(site) if name.endswith(".html")}
    ids = {name: [tag["id"] for tag in html.select("[id]")] for name, html in pages.items()}
    broken = [(name, "repeated id") for name in ids if len(ids[name]) != len(set(ids[name]))]
    for name, html in pages.items():
        for tag in html.select("[href], [src], [action]"):
            link = tag.get("href") or tag.get("src") or tag.get("action")
            if link.startswith(("http://", "https://")):
                continue
            address, anchor = urldefrag(urljoin(root + quote(name), link))
            address = address.partition("?")[0]
            target = unquote(address.removeprefix(root)) + "index.html" * address.endswith("/")
            exists = address.startswith(root) and (site / target).is_file()
            if not exists or (anchor and unquote(anchor) not in ids[target]):
                broken.append((name, link))
    return broken
