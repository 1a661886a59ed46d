"""The preview's web server, on loopback."""

import io
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

import jinja2

from kbgen.errors import KbgenError
from kbgen.site import addresses
from kbgen.site.preview import EDITION, Preview


class PreviewServer(ThreadingHTTPServer):
    """Listens from the moment that it is made, until it is closed."""

    request_queue_size = 64

    def __init__(self, folder: Path, port: int, on_error: Callable[[KbgenError], None]) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            why = getattr(error, "strerror", None) or error
            raise KbgenError(f"can't listen on port {port}: {why}", "try another --port") from None
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.preview = Preview(folder, self.url)
        self.on_error = on_error
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self.preview.close()
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves in mid-answer is not news."""


class _Handler(SimpleHTTPRequestHandler):
    server: PreviewServer

    def send_head(self) -> BinaryIO | None:
        try:
            return self._find()
        except (KbgenError, jinja2.TemplateError, OSError) as error:
            message = f"{urlsplit(self.path).path} could not be made: {error}"
            self.server.on_error(KbgenError(message))
            self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, explain=message)
            return None

    def _find(self) -> BinaryIO | None:
        preview, address = self.server.preview, urlsplit(self.path)
        self.directory = str(preview.own_files)
        path = Path(self.translate_path(self.path))
        if address.path.endswith("/"):
            path /= "index.html"
        name = path.relative_to(preview.own_files).as_posix()
        if name == EDITION:
            return self._answer(HTTPStatus.OK, preview.edition.encode(), "text/plain")
        if name.startswith(addresses.SEARCH_INDEX) and (content := preview.index_file(name)):
            return self._answer(HTTPStatus.OK, content, "application/json")
        if content := preview.file(name):
            return self._answer(HTTPStatus.OK, content, self.guess_type(name))
        if path.is_file():
            return super().send_head()
        if preview.file(f"{name}/index.html"):
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", address._replace(path=f"{address.path}/").geturl())
            self.end_headers()
            return None
        return self._answer(HTTPStatus.NOT_FOUND, preview.not_found(), "text/html")

    def _answer(self, status: HTTPStatus, content: bytes, kind: str) -> BinaryIO:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return io.BytesIO(content)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
