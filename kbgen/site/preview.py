"""What `serve` shows. A page is rendered, and the search index is built, when it is asked for."""

import threading
import time
from collections.abc import Iterator, Set
from pathlib import Path, PurePosixPath

from kbgen.errors import KbgenError
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record_files import FINDINGS, id_key
from kbgen.results import Report
from kbgen.site.build import build_frame
from kbgen.site.publish.site_files import NOT_FOUND, Frame, Site
from kbgen.site.render.escaping import encoded
from kbgen.site.render.search_documents import SearchDocument
from kbgen.site.render.templating import templates

EDITION = ".kbgen-edition"
"""The address that an open page asks, to learn whether it should reload."""
_MOST_ERRORS = 10


class Preview:
    """Holds the last site that could be built, and the errors since. `folder` is scratch space."""

    def __init__(self, folder: Path, url: str) -> None:
        self.own_files = folder / "site"
        """The base's own pages and the theme's files."""
        self.edition = "none"
        self._url = url
        self._frame: Frame | None = None
        self._site: Site | None = None
        self._errors: list[Diagnostic] = []
        self._unreadable: Set[str] = set()
        self._failure: KbgenError | None = None
        self._rendering = threading.Lock()
        self._indexing = threading.Lock()
        self._indexed: Site | None = None
        self._index: dict[str, bytes] = {}

    def show(self, report: Report, changed: Set[str]) -> tuple[int, tuple[str, ...]]:
        """Returns the number of pages and MkDocs' new warnings. `changed` are the edited paths."""
        warnings: tuple[str, ...] = ()
        with self._rendering:
            self._errors = [found for found in report.diagnostics if found.severity == "error"]
            if not report.base.config_ok:
                raise KbgenError(f"{CONFIG_NAME} has errors")
            if not self._frame or any(path.partition("/")[0] != FINDINGS for path in changed):
                self._frame = build_frame(report.base, self.own_files, self._url)
                warnings = self._frame.warnings
            self._site, self._failure = self._frame.preview(report), None
            self._unreadable = set(report.base.selected) - {r.file for r in report.base.records}
            self.edition = str(time.time_ns())
            return self._site.page_count, warnings

    def fail(self, error: KbgenError) -> None:
        """Keep the pages as they were, under a notice of `error`."""
        with self._rendering:
            self._failure = error
            self.edition = str(time.time_ns())

    def close(self) -> None:
        with self._rendering:
            self._site = None

    def file(self, name: str) -> bytes | None:
        """A generated file or a page of the base's own. Pages show errors and reload themselves."""
        with self._rendering:
            content = self._site.file(name) if self._site else None
            if not name.endswith(".html"):
                return content
            own, errors = self.own_files / name, self._errors_at(name)
            if content is None and own.is_file():
                content = own.read_bytes()
            if content is None and (not self._site or any(_is_at(d, name) for d in errors)):
                return self._with_notice(self._render("preview-page"), errors)
            return content and self._with_notice(content, errors)

    def not_found(self) -> bytes:
        return self.file(NOT_FOUND) or b""

    def index_file(self, name: str) -> bytes | None:
        """A file of the search index, once that is up to date."""
        with self._indexing:
            while (site := self._site) and site is not self._indexed:
                documents = list(self._documents(site))
                if site is self._site:
                    self._index, self._indexed = dict(site.index_files(documents)), site
            return self._index.get(name)

    def _documents(self, site: Site) -> Iterator[SearchDocument]:
        """One at a time, so that pages are served in between. An edit cuts them short."""
        documents = site.documents()
        while site is self._site:
            with self._rendering:
                document = next(documents, None)
            if not document:
                return
            yield document

    def _errors_at(self, name: str) -> list[Diagnostic]:
        """Those of this page's record, then those that have no page of their own to show them."""
        own = [found for found in self._errors if _is_at(found, name)]
        homeless = {CONFIG_NAME, *self._unreadable}
        return own + [d for d in self._errors if d.file in homeless and not _is_at(d, name)]

    def _with_notice(self, page: bytes, errors: list[Diagnostic]) -> bytes:
        notice = self._render(
            "preview-notice",
            errors=errors[:_MOST_ERRORS],
            more=len(errors[_MOST_ERRORS:]),
            failure=self._failure,
            edition=self.edition,
            asked=EDITION,
        )
        start = page.find(b">", page.find(b"<body")) + 1 if b"<body" in page else len(page)
        return page[:start] + notice + page[start:]

    @staticmethod
    def _render(template: str, **values: object) -> bytes:
        return encoded(templates().get_template(f"{template}.html").render(values))


def _is_at(found: Diagnostic, name: str) -> bool:
    """Whether `name` is a page of the record that `found` is in."""
    folder = f"{FINDINGS}/{id_key(PurePosixPath(found.file).stem)}/"
    return found.file != CONFIG_NAME and id_key(name).startswith(folder)
