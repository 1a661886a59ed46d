"""Search, the version picker and the upgrade view in a second browser engine."""

import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.site.hosting import served
from tests.site.reading import build
from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME, Upstream, numbered


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The leak is fixed in 2.0.0, which brings the crash."""
    folder = tmp_path_factory.mktemp("firefox")
    kb, upstream = KnowledgeBase(folder / "base"), Upstream(folder / "upstream")
    first = upstream.commit({"leak": numbered(3, "leak")}, on="2026-01-01")
    upstream.tag("v1.0.0")
    fix = upstream.commit({"leak": numbered(3, "safe"), "new": numbered(3)}, on="2026-02-01")
    upstream.tag("v2.0.0")
    kb.finding(
        upstream.link(first, "leak", 2),
        id="leak",
        title="Tokens leak",
        consequence="Rotate them.",
        body="`assertSandboxPath` logs the history. 任务队列会无限重试\n",
        fixed=[{"url": f"{HOME}/commit/{fix}"}],
        severity="high",
    )
    kb.finding(upstream.link(fix, "new", 2), id="crash", title="It crashes", introduced="2.0.0")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        run = build(kb, upstream, "--out", folder / "www/kb")
    assert run.code == 0, run.out + run.err
    with served(folder / "www") as host:
        yield f"{host}kb/"


@pytest.fixture(scope="module")
def firefox(program):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "apt-get install firefox-esr")
    options.add_argument("-headless")
    # With no proxy and no names, it can reach only the address that it is given.
    options.set_preference("network.proxy.type", 0)
    options.set_preference("network.dns.disabled", True)
    driver = program("geckodriver", "micromamba install -c conda-forge geckodriver")
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        browser.implicitly_wait(30)
        yield browser


def one(firefox, selector):
    return firefox.find_element("css selector", selector)


def shows(firefox, selector, *starts):
    """Waits until the elements that `selector` finds begin with these texts."""
    seen = []

    def matches(_):
        seen[:] = [found.text for found in firefox.find_elements("css selector", selector)]
        return len(seen) == len(starts) and all(map(str.startswith, seen, starts))

    wait = WebDriverWait(firefox, 30, 0.1, [StaleElementReferenceException])
    return wait.until(matches, f"{selector} should show {starts}")


@pytest.mark.parametrize("query", ["SandboxPath", "histroy", "重试", '"tokens leak"', "high"])
def test_search_suggests_a_finding(firefox, site, query):
    firefox.get(site)
    one(firefox, ".kb-header input").send_keys(query)
    assert shows(firefox, ".kb-suggestions h2", "Tokens leak")


def test_the_browse_page_searches_and_filters(firefox, site):
    firefox.get(f"{site}browse/?q=number&sort=severity")
    assert shows(firefox, "#results h2", "Tokens leak", "It crashes")
    one(firefox, "input[name=severity][value=not-stated]").click()
    assert shows(firefox, "#results h2", "It crashes")
    firefox.back()
    assert shows(firefox, "#results h2", "Tokens leak", "It crashes")


def test_a_version_is_picked_and_follows_the_reader(firefox, site):
    firefox.get(f"{site}findings/leak/")
    Select(one(firefox, "#ask select")).select_by_value("1.0.0")
    assert shows(firefox, "#reply", "1.0.0: Applies.")
    one(firefox, ".kb-eyebrow a").click()
    assert shows(firefox, "#group-applies h4", "Tokens leak")
    one(firefox, "#chosen-advice input").click()
    firefox.refresh()
    assert one(firefox, "#chosen-advice input:checked")


def test_an_upgrade_says_what_it_fixes_and_brings(firefox, site):
    firefox.get(f"{site}sources/widget/?version=1.0")
    assert shows(firefox, "#group-applies h4", "Tokens leak")
    one(firefox, "#pick-to").send_keys("v2.0.0", Keys.ENTER)
    assert shows(firefox, "#reply .kb-verdict", "Going from 1.0.0 to 2.0.0 fixes 1 finding")
    assert shows(firefox, "#chosen h4", "Tokens leak", "It crashes")


def test_a_link_to_a_line_moves_the_focus_there(firefox, site):
    firefox.get(f"{site}findings/leak/#receipt-1-L2")
    assert shows(firefox, "#receipt-1-L2 > a:focus", "2")
