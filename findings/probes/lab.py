"""What the Temporal probes share: a dev server, workers to kill, and a provider that keeps count.

Everything listens on loopback and lasts for one run.
"""

import asyncio
import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from temporalio.api.enums.v1 import EventType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflowservice.v1 import GetSystemInfoRequest
from temporalio.client import Client, WorkflowHandle

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 90


async def until(what: str, happened: Callable[[], Awaitable[object]]) -> None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not await happened():
                await asyncio.sleep(0.2)
    except TimeoutError:
        raise TimeoutError(f"waited {PATIENCE_SECONDS} s for {what}") from None


def listed(values: Iterable[object]) -> str:
    return ", ".join(map(str, values)) or "none"


@dataclass(frozen=True)
class Request:
    text: str
    attempt: int = 0
    key: str | None = None


def send(port: int, request: Request) -> str:
    """Ask the provider to send a message, and return the message's id."""
    with contextlib.closing(http.client.HTTPConnection(LOOPBACK, port)) as connection:
        connection.request("POST", "/", json.dumps(asdict(request)))
        return connection.getresponse().read().decode()


class Provider(ThreadingHTTPServer):
    """Stands in for an email service: each request is a new message, unless its key was seen.

    With `stall`, the first request is accepted and never answered. That holds its sender in the
    moment between the side effect and the record of it, so that a kill can't miss.
    """

    def __init__(self, *, stall: bool) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.stall = stall
        self.requests: list[Request] = []
        self.messages: dict[str, str | None] = {}  # id -> idempotency key
        self.closing = threading.Event()
        self._lock = threading.Lock()

    def accept(self, request: Request) -> str | None:
        """Record the request, and return the id to answer with, or None to stall."""
        with self._lock:
            self.requests.append(request)
            earlier = (id_ for id_, key in self.messages.items() if key and key == request.key)
            message_id = next(earlier, f"m{len(self.messages) + 1}")
            self.messages[message_id] = request.key
            return None if self.stall and len(self.requests) == 1 else message_id

    async def first_request(self) -> None:
        async def arrived() -> bool:
            return bool(self.requests)

        await until("the provider's first request", arrived)


class _Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        message_id = self.server.accept(Request(**json.loads(body)))
        if message_id is None:
            self.server.closing.wait()
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(message_id.encode())


@contextlib.contextmanager
def provider(*, stall: bool = False) -> Iterator[Provider]:
    with Provider(stall=stall) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


@contextlib.contextmanager
def _process(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def worker(client: Client, queue: str) -> Iterator[None]:
    """Run this probe's script as a worker process, which gets SIGKILL when the block ends."""
    address = client.service_client.config.target_host
    with _process(sys.executable, sys.argv[0], address, queue):
        yield


@contextlib.asynccontextmanager
async def temporal(**client_options: Any) -> AsyncIterator[Client]:
    """Start Temporal's dev server on a free port, and connect to it."""
    with socket.create_server((LOOPBACK, 0)) as placeholder:
        port = placeholder.getsockname()[1]
    client = await Client.connect(f"{LOOPBACK}:{port}", lazy=True, **client_options)
    options = ("--headless", "--ip", LOOPBACK, "--port", str(port), "--log-level", "error")
    with _process("temporal", "server", "start-dev", *options) as server:

        async def ready() -> bool:
            if server.poll() is not None:
                raise RuntimeError(f"the dev server exited with status {server.returncode}")
            try:
                await client.count_workflows()
            except Exception:  # The SDK's error differs with how far the server has got.
                return False
            return True

        await until("the dev server", ready)
        yield client


async def server_version(client: Client) -> str:
    return (await client.workflow_service.get_system_info(GetSystemInfoRequest())).server_version


def _name(event: HistoryEvent) -> str:
    return EventType.Name(event.event_type).removeprefix("EVENT_TYPE_").lower()


async def events(handle: WorkflowHandle[Any, Any], *names: str) -> list[HistoryEvent]:
    return [event for event in (await handle.fetch_history()).events if _name(event) in names]


async def recorded(handle: WorkflowHandle[Any, Any], *names: str) -> None:
    """Wait until the history has one of these events."""
    await until(f"{' or '.join(names)} in {handle.id}", lambda: events(handle, *names))


ACTIVITY_ENDS = ("activity_task_completed", "activity_task_timed_out", "activity_task_failed")


async def activity_history(handle: WorkflowHandle[Any, Any]) -> str:
    """The history's activity events, such as "scheduled, attempt 2 started, completed"."""
    steps = []
    for event in await events(
        handle, "activity_task_scheduled", "activity_task_started", *ACTIVITY_ENDS
    ):
        step = _name(event).removeprefix("activity_task_").replace("_", " ")
        if step == "started":
            step = f"attempt {event.activity_task_started_event_attributes.attempt} started"
        steps.append(step)
    return listed(steps)


def main(
    observe: Callable[[], Coroutine[None, None, dict[str, object]]],
    work: Callable[[str, str], Coroutine[None, None, None]],
) -> None:
    """Print the probe's observations or, when started by `worker`, be a worker."""
    if len(sys.argv) > 1:
        asyncio.run(work(*sys.argv[1:]))
        return
    # The server and the SDK's native core log to standard output, which is for the observations.
    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)
        print(json.dumps(asyncio.run(observe()), indent=2), file=output)
