"""The generated site: every file by name, made when it is asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from kbgen.cache import Cache
from kbgen.errors import KbgenError
from kbgen.report import osv
from kbgen.results import Report
from kbgen.site import workers
from kbgen.site.publish.theme_shell import Shell, assets
from kbgen.site.render import feeds, search_documents, search_index
from kbgen.site.render.escaping import encoded
from kbgen.site.render.fragments import Fragments
from kbgen.site.render.pages import Page, Pages
from kbgen.site.render.templating import compile_templates
from kbgen.site.views.entries import PublishedRecords, body_call
from kbgen.site.views.receipt_view import excerpt_call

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

    def site(self, report: Report, cache: Cache) -> "Site":
        """The site to publish, with its bodies and excerpts rendered."""
        results = [result for result in report.results if result.record.meta.status != "draft"]
        bodies = (body_call(result.record) for result in results)
        excerpts = (excerpt_call(check) for result in results for check in result.checks)
        self.fragments.prepare(filter(None, chain(bodies, excerpts)), cache)
        return Site(self, report)

    def preview(self, report: Report) -> "Site":
        """The site with its drafts. Nothing is rendered until a file is asked for."""
        return Site(self, report, drafts=True)


class Site:
    def __init__(self, frame: Frame, report: Report, drafts: bool = False) -> None:
        self._frame = frame
        self._report = report
        published = self.published = PublishedRecords(report, frame.fragments, drafts)
        pages = Pages(published, frame.fragments, frame.url, frame.intro)
        makers = dict(pages.makers())
        addresses = sorted([*makers, *(page.address for page in frame.own_pages)])
        self.page_count = len(addresses)
        self._files: dict[str, Callable[[], str | bytes]] = {}
        for address, make in makers.items():
            name = address if address.endswith(".html") else f"{address}index.html"
            self._files[unquote(name)] = partial(self._framed, make)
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

    def documents(self) -> Iterator[search_documents.SearchDocument]:
        yield from map(search_documents.record_document, self.published.entries)
        for page in self._frame.own_pages:
            yield search_documents.page_document(*page)

    def index_files(
        self, documents: Sequence[search_documents.SearchDocument]
    ) -> Iterator[tuple[str, bytes]]:
        sources = [
            search_index.VersionedSource(
                source.label, source.address, [r.version for r in source.result.by_version]
            )
            for source in self.published.sources.values()
            if source.findings
        ]
        return search_index.index_files(documents, sources)

    @contextmanager
    def writing(self, folder: Path) -> Iterator[Callable[[], object]]:
        """Starts adding the files to what MkDocs made. Call what it gives to finish."""

        def write(name: str) -> None:
            _write(folder, name, self.file(name) or b"")

        def finish() -> None:
            for name, content in self._osv.items():
                _write(folder, name, content)
            documents = list(self.documents())
            written()
            for name, content in self.index_files(documents):
                _write(folder, name, content)

        # Otherwise each worker would compile them.
        compile_templates()
        with workers.mapped(write, list(self._files)) as written:
            yield finish

    @cached_property
    def _osv(self) -> dict[str, bytes]:
        return dict(osv.files(self._report, self._frame.url))

    def _framed(self, make: Callable[[], Page], root: str | None = None) -> str:
        return self._frame.shell.around(make(), self._frame.url, root)


def _write(folder: Path, name: str, content: bytes) -> None:
    path = folder / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            stream.write(content)
    except (FileExistsError, NotADirectoryError):
        message = f"a file in site/ has the address {name}, which kbgen generates"
        raise KbgenError(message, "rename the file") from None
