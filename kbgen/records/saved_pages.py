"""The copies of web pages that a base keeps in `pages/`: a folder for each address.

    sha256: 9f2c…
    url: https://example.org/docs/limits
    saved: 2026-06-01T09:30:00Z
    redirect: https://example.org/reference/limits
    type: html

    The page's text.

The hash is of everything below its own line, so it covers the address and the time too. It
leaves out white space at the ends of lines and of the file, which editors and commit hooks remove.
"""

import datetime as dt
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from kbgen import limits
from kbgen.records.probe_fields import inside
from kbgen.records.record import Record

PAGES = "pages"

PageType = Literal["html", "markdown", "text"]

_SUFFIX = ".txt"
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
# Enough to recognise the page, and short enough for the paths of Windows.
_NAME_CHARS = 60
_ADDRESS = re.compile(r"([a-z]+://[^/?#]*)/?([^#]*)", re.I)
_COPY = re.compile(
    r"url: (?P<url>.+)\nsaved: (?P<saved>.+)\n(?P<redirects>(?:redirect: .+\n)*)"
    rf"type: (?P<type>{'|'.join(get_args(PageType))})\n\n"
)


@dataclass(frozen=True, slots=True)
class WebPage:
    """What an address showed at one time."""

    url: str
    time: dt.datetime
    type: PageType
    text: str
    """With LF line ends. For HTML, the visible text with a blank line between paragraphs."""
    redirects: tuple[str, ...] = ()
    """Each address that the server sent kbgen on to."""

    @property
    def final_url(self) -> str:
        return self.redirects[-1] if self.redirects else self.url

    @property
    def file(self) -> str:
        """Where its copy belongs in a base."""
        return (
            f"{folder_of(self.url)}/{self.time:%Y-%m-%d}-{_hash(_trimmed(self.text))[:8]}{_SUFFIX}"
        )

    def as_copy(self) -> str:
        lines = [f"url: {self.url}", f"saved: {self.time.strftime(_TIME_FORMAT)}"]
        lines += [f"redirect: {address}" for address in self.redirects]
        lines += [f"type: {self.type}", "", self.text]
        covered = "\n".join(lines)
        return f"sha256: {_hash(_trimmed(covered))}\n{covered}"


class BadCopy(NamedTuple):
    file: str
    why: str
    is_altered: bool = True
    """False for a file that couldn't be opened, which proves nothing."""


class Copies(NamedTuple):
    """What a base holds for one address."""

    intact: list[WebPage]
    """Oldest first."""
    bad: list[BadCopy]


def page_address(url: str) -> str:
    """The address that is fetched for a link: with no fragment, and its host in lower case."""
    match = _ADDRESS.match(url)
    if not match:
        return url
    return f"{match[1].lower()}/{match[2]}"


def folder_of(url: str) -> str:
    address = page_address(url)
    words = re.findall("[a-z0-9]+", address.partition("://")[2].lower())
    name = "-".join(words)[:_NAME_CHARS].rstrip("-") or "page"
    return f"{PAGES}/{name}-{_hash(address)[:10]}"


def copy_files(root: Path, url: str) -> list[str]:
    """The files of an address's copies, relative to the base."""
    folder = folder_of(url)
    try:
        names = sorted(path.name for path in (root / folder).iterdir())
    except OSError:
        return []
    return [f"{folder}/{name}" for name in names if name.endswith(_SUFFIX) and name[0] != "."]


def copies_digest(record: Record) -> str | None:
    """Changes whenever a copy that the record rests on is added, edited or removed."""
    copies = [read_copies(record.root, citation.link.url) for citation in record.page_citations]
    return _hash(repr(copies)) if copies else None


def read_copies(root: Path, url: str) -> Copies:
    copies = Copies([], [])
    for file in copy_files(root, url):
        copy = _read_copy(root, file, page_address(url))
        if isinstance(copy, WebPage):
            copies.intact.append(copy)
        else:
            copies.bad.append(copy)
    copies.intact.sort(key=lambda page: page.time)
    return copies


def _read_copy(root: Path, file: str, address: str) -> WebPage | BadCopy:
    path = root / file
    try:
        if not inside(path, root):
            return BadCopy(file, "is a link to a place outside the knowledge base")
        if not path.is_file():
            return BadCopy(file, "is not a regular file")
        if path.stat().st_size > limits.PAGE_COPY_BYTES:
            return BadCopy(file, "is larger than any copy that kbgen saves")
        # Text mode, since git may check the file out with other line ends.
        content = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        return BadCopy(file, f"can't be read: {error.strerror}", is_altered=False)

    first_line, _, covered = _trimmed(content).partition("\n")
    if first_line != f"sha256: {_hash(covered)}":
        return BadCopy(file, "no longer matches its hash")
    page = _parse(covered)
    if not page:
        return BadCopy(file, "is not in the form that kbgen saves")
    if page.url != address:
        return BadCopy(file, "is the copy of another address")
    return page


def _parse(covered: str) -> WebPage | None:
    head = _COPY.match(covered)
    if not head:
        return None
    try:
        time = dt.datetime.strptime(head["saved"], _TIME_FORMAT).replace(tzinfo=dt.UTC)
    except ValueError:
        return None
    page_type = next(name for name in get_args(PageType) if name == head["type"])
    redirects = tuple(re.findall("redirect: (.+)", head["redirects"]))
    return WebPage(head["url"], time, page_type, covered[head.end() :], redirects)


def _trimmed(text: str) -> str:
    lines = [line.rstrip(" \t") for line in text.split("\n")]
    return "\n".join(lines).rstrip("\n") + "\n"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
