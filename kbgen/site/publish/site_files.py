"""The generated site: every file by name, made when it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from kbgen.errors import KbgenError
from kbgen.report import osv
from kbgen.results import Report
from kbgen.site.publish.renderer import Renderer
from kbgen.site.publish.theme_shell import Shell, assets
from kbgen.site.render import feeds, search_documents, search_index
from kbgen.site.render.escaping import encoded, fit_text
from kbgen.site.render.fragments import Fragments
from kbgen.site.render.page import Page
from kbgen.site.render.pages import Pages, page_addresses
from kbgen.site.render.search_documents import SearchDocument
from kbgen.site.views.entries import PublishedRecords

NOT_FOUND = "404.html"


class OwnPage(NamedTuple):
    """A page that MkDocs built from the base's site/ folder."""

    address: str
    title: str
    html: str


@dataclass(slots=True)
class Frame:
    """All that MkDocs contributes. It depends on kbgen.yml, mkdocs.yml and site/ alone."""

    shell: Shell
    url: str | None
    """It ends in a slash."""
    intro: str
    own_pages: Sequence[OwnPage]
    own_not_found: bool
    """Whether site/ has a 404 page of its own."""
    warnings: tuple[str, ...] = ()
    fragments: Fragments = field(default_factory=Fragments)
    """What previews have rendered so far."""

    def preview(self, report: Report) -> "Site":
        """The site with its drafts. Nothing is rendered until a file is asked for."""
        return Site(self, report, self.fragments, drafts=True)


class Site:
    def __init__(
        self, frame: Frame, report: Report, fragments: Fragments, drafts: bool = False
    ) -> None:
        self._frame = frame
        self._report = report
        published = self.published = PublishedRecords(report, fragments, drafts)
        pages = self._pages = Pages(published, fragments, frame.url, frame.intro)
        makers = dict(pages.makers())
        addresses = sorted([*makers, *(page.address for page in frame.own_pages)])
        self.page_count = len(addresses)
        self._files: dict[str, Callable[[], str | bytes]] = {}
        for address, make in makers.items():
            self._files[_file_name(address)] = partial(self._framed, make)
        if not frame.own_not_found:
            # Two slashes at its start would name another host.
            root = "/" + quote(urlsplit(frame.url or "").path.lstrip("/"), safe="/%")
            self._files[NOT_FOUND] = partial(self._framed, partial(pages.not_found, root), root)
        self._files |= feeds.files(published, frame.url)
        self._files["sitemap.xml"] = partial(feeds.sitemap, addresses, frame.url)
        self._files |= {name: partial(bytes, content) for name, content in assets().values()}

    def file(self, name: str) -> bytes | None:
        """The content of the file with this path, such as `findings/one/index.html`."""
        if name not in self._files:
            return self._osv.get(name) if name.startswith("osv/") else None
        content = self._files[name]()
        return content if isinstance(content, bytes) else encoded(content)

    def documents(self) -> Iterator[SearchDocument]:
        yield from map(search_documents.record_document, self.published.entries)
        yield from self._own_documents()

    def index_files(self, documents: Sequence[SearchDocument]) -> Iterator[tuple[str, bytes]]:
        sources = []
        for source in self.published.sources.values():
            if source.findings:
                versions = [fit_text(release.version) for release in source.result.by_version]
                label = fit_text(source.label)
                sources.append(search_index.VersionedSource(label, source.address, versions))
        return search_index.index_files(documents, sources)

    def write(self, folder: Path, renderer: Renderer) -> None:
        """Add every file to what MkDocs made in `folder`."""
        # A digest's or a profile's page lists other records, so it can't be made on its own.
        entries = self.published.entries
        standalone = [entry for entry in entries if not entry.meta.is_overview]
        rendered = renderer.records(self._pages.jobs, standalone)

        # The workers are busy with those meanwhile.
        theirs = {_file_name(address) for entry in standalone for address in page_addresses(entry)}
        for name in self._files:
            if name not in theirs:
                _write(folder, name, self.file(name) or b"")
        for name, content in osv.files(self._report, self._frame.url):
            _write(folder, name, content)

        documents = {}
        for entry, record in rendered:
            documents[entry] = record.document
            for page in record.pages:
                html = self._frame.shell.around(page, self._frame.url)
                _write(folder, _file_name(page.address), encoded(html))
        in_order = [documents.get(e) or search_documents.record_document(e) for e in entries]
        for name, content in self.index_files([*in_order, *self._own_documents()]):
            _write(folder, name, content)

    def _own_documents(self) -> list[SearchDocument]:
        return [search_documents.page_document(*page) for page in self._frame.own_pages]

    @cached_property
    def _osv(self) -> dict[str, bytes]:
        return dict(osv.files(self._report, self._frame.url))

    def _framed(self, make: Callable[[], Page], root: str | None = None) -> str:
        return self._frame.shell.around(make(), self._frame.url, root)


def _file_name(address: str) -> str:
    return unquote(address if address.endswith(".html") else f"{address}index.html")


def _write(folder: Path, name: str, content: bytes) -> None:
    path = folder / name
    try:
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True)
        with path.open("xb") as stream:
            stream.write(content)
    except (FileExistsError, NotADirectoryError):
        message = f"a file in site/ has the address {name}, which kbgen generates"
        raise KbgenError(message, "rename the file") from None
