"""A built site on loopback, and Chromium to read it."""

import functools
import gzip
import shutil
import sys
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

_COMPRESSED = (".html", ".css", ".js", ".json", ".svg")


@functools.cache
def _body(path):
    content = path.read_bytes()
    return gzip.compress(content, 6) if path.suffix in _COMPRESSED else content


class _Handler(SimpleHTTPRequestHandler):
    """Compresses text as any public host does, and counts the bytes that it sends."""

    def do_GET(self):
        path = Path(self.translate_path(self.path))
        path = path / "index.html" if path.is_dir() else path
        if not path.is_file():
            return self.send_error(404)
        body = _body(path)
        self.server.sent.append(len(body))
        self.send_response(200)
        self.send_header("Content-Type", self.guess_type(path))
        self.send_header("Content-Length", str(len(body)))
        if path.suffix in _COMPRESSED:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def served(folder):
    """A server with `url`, and `sent`: the size of each answer so far."""
    with _Server(("127.0.0.1", 0), functools.partial(_Handler, directory=folder)) as server:
        server.url, server.sent = f"http://127.0.0.1:{server.server_port}/", []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def chromium():
    if not (path := shutil.which("chromium")):
        sys.exit("chromium is not installed: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
