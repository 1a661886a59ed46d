"""A git server and package registries on loopback."""

import base64
import gzip
import hashlib
import io
import json
import os
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server:
    """Set `fault` to a function of the request handler, returning True if it answered."""

    def __init__(self):
        self.requests = []
        self.fault = None
        self.stopping = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = self.read_body()
                outer.requests.append((self.path, self.body))
                if not (outer.fault and outer.fault(self)):
                    outer.answer(self)

            do_POST = do_GET

            def read_body(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                if self.headers.get("Transfer-Encoding") == "chunked":
                    while size := int(self.rfile.readline(), 16):
                        body += self.rfile.read(size + 2)[:-2]
                    self.rfile.readline()
                return gzip.decompress(body) if self.headers["Content-Encoding"] else body

            def reply(self, status, body=b"", headers=None):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **(headers or {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)
                return True

            def log_message(self, *args):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.http.handle_error = lambda *args: None
        self.address = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        if not self.stopping.is_set():
            self.stopping.set()
            self.http.shutdown()
            self.http.server_close()


class GitServer(Server):
    """`git http-backend` over one repository."""

    def __init__(self, repository):
        self.repository = repository
        super().__init__()
        self.url = f"{self.address}/acme/widget"

    @property
    def fetches(self):
        return sum(b"command=fetch" in body and b"want " in body for _, body in self.requests)

    def backend(self, request):
        """The status, body and headers that git answers with."""
        path, _, query = request.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_PROJECT_ROOT": str(self.repository),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": path.removeprefix("/acme/widget"),
            "QUERY_STRING": query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(request.body)),
        }
        done = subprocess.run(
            ["git", "http-backend"], env=env, input=request.body, capture_output=True
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200").split()[0]), body, headers

    def answer(self, request):
        request.reply(*self.backend(request))


def sdist(files, top="widget-1.0"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in {"PKG-INFO": "Name: widget\n", **files}.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(buffer.getvalue(), mtime=0)


class Index(Server):
    """The simple API, as JSON, for the package `widget`."""

    def __init__(self):
        self.files = {}
        self.yanked = {}
        """The reason, by version."""
        super().__init__()
        self.url = f"{self.address}/simple/"

    def publish(self, version, files, on="2026-01-02"):
        """Add a release from its files, or from an archive's bytes, and return its hash."""
        data = files if isinstance(files, bytes) else sdist(files, f"widget-{version}")
        self.files[f"widget-{version}.tar.gz"] = (data, on)
        return hashlib.sha256(data).hexdigest()

    def answer(self, request):
        name = request.path.rpartition("/")[2]
        if request.path == "/simple/widget/":
            files = [
                {
                    "filename": name,
                    "url": f"/files/{name}",
                    "hashes": {"sha256": hashlib.sha256(data).hexdigest()},
                    "upload-time": f"{day}T12:00:00Z",
                    "yanked": self.yanked.get(name[len("widget-") : -len(".tar.gz")], False),
                }
                for name, (data, day) in self.files.items()
            ]
            page = {"meta": {"api-version": "1.0"}, "name": "widget", "files": files}
            kind = {"Content-Type": "application/vnd.pypi.simple.v1+json"}
            request.reply(200, json.dumps(page).encode(), kind)
        elif name in self.files:
            request.reply(200, self.files[name][0])
        else:
            request.reply(404)


class NpmRegistry(Server):
    """An npm registry that has one package."""

    def __init__(self, name="widget"):
        self.name = name
        self.manifests, self.tarballs, self.times = {}, {}, {}
        self.tags = None
        """Its dist-tags. By default, `latest` is the first release."""
        self.asked = []
        super().__init__()

    def publish(self, version, files, on="2026-01-02", **manifest):
        """Add a release, and return its tarball's SHA-256."""
        manifest = {"name": self.name, "version": version, **manifest}
        data = sdist({"package.json": json.dumps(manifest), **files}, "package")
        self.tarballs[f"/{version}.tgz"] = data
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode()
        dist = {"tarball": f"{self.address}/{version}.tgz", "integrity": integrity}
        self.manifests[version] = manifest | {"dist": dist}
        self.times[version] = f"{on}T12:00:00.000Z"
        return hashlib.sha256(data).hexdigest()

    def answer(self, request):
        self.asked.append(request.path)
        escaped = self.name.replace("/", "%2f")
        tags = {"latest": next(iter(self.manifests), "")} if self.tags is None else self.tags
        if request.path.lower() == f"/-/package/{escaped}/dist-tags":
            request.reply(200, json.dumps(tags).encode())
        elif request.path.lower() == f"/{escaped}":
            page = {"name": self.name, "dist-tags": tags, "versions": self.manifests}
            request.reply(200, json.dumps(page | {"time": self.times}).encode())
        elif request.path in self.tarballs:
            request.reply(200, self.tarballs[request.path])
        else:
            request.reply(404, b"{}")
