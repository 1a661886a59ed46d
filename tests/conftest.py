import os
import shutil
import signal

import pytest
from hypothesis import settings

from tests.support.base import KnowledgeBase
from tests.support.servers import GitServer, Index
from tests.support.upstream import Upstream

# No test may reach a forge, whoever runs it.
os.environ["GIT_ALLOW_PROTOCOL"] = "file:http"

# A shell ignores Ctrl-C in a background job, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Each test has its own cache, and none of the user's or the CI runner's settings."""
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    for name in ("GITHUB_STEP_SUMMARY", "GITHUB_WORKSPACE", "SOURCE_DATE_EPOCH", "KBGEN_TIMEOUT"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def only_local_pages(monkeypatch):
    """No test may fetch a web page from anywhere but its own server, whoever runs it."""

    def look_up(host, port):
        assert host == "127.0.0.1", f"a test tried to fetch a page from {host}"
        return [host]

    monkeypatch.setattr("kbgen.evidence.pages.request.look_up", look_up)
    monkeypatch.setattr("kbgen.evidence.pages.request.proxies_for", lambda url: {})


@pytest.fixture
def upstream(tmp_path):
    return Upstream(tmp_path / "upstream")


@pytest.fixture
def kb(tmp_path):
    return KnowledgeBase(tmp_path / "kb")


@pytest.fixture
def server(upstream):
    server = GitServer(upstream.path / ".git")
    yield server
    server.stop()


@pytest.fixture
def index(monkeypatch):
    index = Index()
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    yield index
    index.stop()


@pytest.fixture(scope="session")
def program():
    """Finds a program on PATH. Without it the test skips, or fails under KBGEN_NO_SKIPS."""

    def find(name, install_hint):
        if path := shutil.which(name):
            return path
        stop = pytest.fail if os.environ.get("KBGEN_NO_SKIPS") else pytest.skip
        stop(f"{name} is not installed: {install_hint}")

    return find
