"""A website on loopback."""

from tests.support.servers import Server


def html(body, title="Limits"):
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


class Website(Server):
    def __init__(self):
        self.answers = {}
        self.headers = []
        """Those of each request."""
        super().__init__()
        self.host = self.address.removeprefix("http://")

    def put(self, path, body="", type="text/html", status=200, **headers):
        """Serve `body` at `path`, and return its address."""
        content = body if isinstance(body, bytes) else body.encode()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.answers[path] = (status, content, {"Content-Type": type, **headers})
        return self.address + path

    def redirect(self, path, to, **headers):
        return self.put(path, status=302, Location=to, **headers)

    def answer(self, request):
        self.headers.append(request.headers)
        request.reply(*self.answers.get(request.path, (404,)))
