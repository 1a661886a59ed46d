import functools
from types import SimpleNamespace

import pytest

from tests.site.hosting import served
from tests.site.reading import build
from tests.site.world import populate
from tests.support.base import KnowledgeBase
from tests.support.upstream import Upstream, numbered


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    kb, upstream = KnowledgeBase(folder / "base"), Upstream(folder / "upstream")
    pin = populate(kb, upstream)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        patch.setenv("SOURCE_DATE_EPOCH", "1797768000")
        run = build(kb, upstream, "--out", folder / "www/kb")
    assert run.code == 0, run.out + run.err
    return SimpleNamespace(kb=kb, upstream=upstream, pin=pin, site=folder / "www/kb", run=run)


@pytest.fixture
def small(kb, upstream):
    """A base of one finding, not yet built."""
    pin = upstream.commit({"app.py": numbered(20)})
    upstream.tag("v1.0.0")
    link = upstream.link(pin, "app.py", 3, 5)
    kb.finding({"url": link, "quote": "number 4"})
    run = functools.partial(build, kb, upstream)
    return SimpleNamespace(pin=pin, link=link, site=kb.root / "build", build=run)


@pytest.fixture(scope="session")
def hosts(world):
    """The world's site, served at a host's root and under a sub-path."""
    with served(world.site) as root, served(world.site.parent) as above:
        yield {"root": root, "sub-path": f"{above}kb/"}


@pytest.fixture(scope="module")
def browser(program):
    from playwright.sync_api import sync_playwright

    path = program("chromium", "apt-get install chromium")
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[loopback_only])


@pytest.fixture
def tab(browser):
    """A page that fails its test on a console error, a failed request or one to another host."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(15_000)
    tab = context.new_page()
    faults = []

    tab.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
    tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    yield tab
    seen = list(faults)
    context.close()
    assert seen == []
