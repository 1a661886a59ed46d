"""A preview of the site on loopback. It shows an edit at once, and indexes it afterwards."""

import io
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO

from kbgen.errors import KbgenError
from kbgen.results import Report
from kbgen.site import addresses
from kbgen.site.build import BuiltSite, build_site
from kbgen.site.publish import output, pagefind

_EDITION = "/.kbgen-edition"
_RELOAD = """<script>setInterval(async () => {
  const now = document.hidden ? null : await fetch("%s").then((r) => r.text(), () => null);
  if (now && now !== "%s") location.reload();
}, 400)</script></body>"""


class Preview:
    """Serves what it was last given to `show`, from the scratch folder `folder`."""

    def __init__(self, folder: Path, port: int, on_error: Callable[[KbgenError], None]) -> None:
        self.site = folder / "site"
        self.bundle = folder / "index" / addresses.SEARCH_BUNDLE
        self.edition = "none"
        self.indexed = threading.Event()
        self._on_error = on_error
        try:
            self._server = _Server(port, self)
        except (OSError, OverflowError) as error:
            why = getattr(error, "strerror", None) or error
            raise KbgenError(f"can't listen on port {port}: {why}", "try another --port") from None
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        self._stale = threading.Event()
        self._indexer = ThreadPoolExecutor(1)

    def show(self, report: Report, progress: Callable[[str], None] | None = None) -> BuiltSite:
        # Indexing what is about to be replaced would only slow its replacement.
        self._stale.set()
        self._stale = threading.Event()
        documents: list[Iterator[str]] = []
        try:
            built = build_site(report, self.site, progress, url=self.url, index=documents.append)
        except KbgenError:
            # No index is coming, so a search must not wait for one.
            self.indexed.set()
            raise
        self._indexer.submit(self._index, documents[0], self._stale)
        self.edition = str(time.time_ns())
        return built

    def close(self) -> None:
        self._stale.set()
        self._indexer.shutdown()
        self._server.shutdown()
        self._server.server_close()

    def _index(self, documents: Iterator[str], stale: threading.Event) -> None:
        try:
            with output.staged(self.bundle.parent) as new:
                bundle = new / self.bundle.name
                pagefind.write_index(documents, new.parent / "search", bundle, stale)
                if stale.is_set():
                    raise CancelledError
                # An open page still asks for pieces of the index that it started with.
                for name in ("index", "fragment", "filter"):
                    _keep(self.bundle / name, bundle / name)
        except KbgenError as error:
            self._on_error(error)
        except OSError as error:
            self._on_error(KbgenError(f"the search index could not be written: {error}"))
        self.indexed.set()


def _keep(old: Path, new: Path) -> None:
    for path in old.glob("*"):
        if not (new / path.name).exists() and time.time() - path.stat().st_mtime < 3600:
            shutil.copy2(path, new)


class _Server(ThreadingHTTPServer):
    def __init__(self, port: int, preview: Preview) -> None:
        self.preview = preview
        super().__init__(("127.0.0.1", port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves in mid-answer is not news."""


class _Handler(SimpleHTTPRequestHandler):
    server: _Server

    def send_head(self) -> BinaryIO | None:
        preview = self.server.preview
        if self.path == _EDITION:
            return self._answer(HTTPStatus.OK, preview.edition.encode(), "text/plain")
        self.directory = str(preview.site)
        if self.path.startswith(f"/{addresses.SEARCH_BUNDLE}/"):
            preview.indexed.wait()
            self.directory = str(preview.bundle.parent)
        path = Path(self.translate_path(self.path))
        if self.path.partition("?")[0].endswith("/"):
            path /= "index.html"
        if not path.exists():
            return self._page(HTTPStatus.NOT_FOUND, preview.site / "404.html")
        if path.suffix == ".html" and path.is_file():
            return self._page(HTTPStatus.OK, path)
        return super().send_head()

    def _page(self, status: HTTPStatus, path: Path) -> BinaryIO:
        script = (_RELOAD % (_EDITION, self.server.preview.edition)).encode()
        html = path.read_bytes() if path.exists() else b"<body>The site is being built.</body>"
        return self._answer(status, html.replace(b"</body>", script), "text/html; charset=utf-8")

    def _answer(self, status: HTTPStatus, content: bytes, kind: str) -> BinaryIO:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return io.BytesIO(content)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
