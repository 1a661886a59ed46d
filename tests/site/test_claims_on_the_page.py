"""A claim's evidence opens from its words, and a doubt about the prose is shown."""

from types import SimpleNamespace

import pytest

from tests.site.hosting import served
from tests.site.reading import build, page, text
from tests.support.base import KnowledgeBase
from tests.support.upstream import Upstream, numbered


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    kb, upstream = KnowledgeBase(folder / "base"), Upstream(folder / "upstream")
    pin = upstream.commit({"app.py": numbered(60, "a_very_long_line " * 9)})
    upstream.tag("v1.0.0")
    other = upstream.link(pin, "app.py", 9)
    receipt = {"url": upstream.link(pin, "app.py", 3, 5), "quote": "number 4", "id": "four"}
    kb.write("findings/run.py", "print('{}')\n")
    kb.finding(
        receipt,
        body=f"It [is 4](#four), [then 9]({other}), [never](#none) and [runs](#run). See {other}.",
        searches=[{"pattern": "absent", "at": pin, "expect": "none", "id": "none"}],
        probes=[{"script": "run.py", "expect": {"a": 1}, "id": "run"}],
    )
    kb.finding(receipt, id="doubted", body="It [is <b>7</b>](#four).")
    ignore = [{"rule": "claim-differs", "reason": "It counts from 3."}]
    kb.finding(receipt, id="answered", body="It [is 7](#four).", ignore=ignore)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        assert build(kb, upstream).code == 0
    with served(kb.root / "build") as address:
        yield SimpleNamespace(
            path=kb.root / "build", finding=f"{address}findings/one/", other=other
        )


def test_without_javascript_a_claim_is_an_ordinary_link(site):
    html = page(site.path, "findings/one")
    claims = html.select(".kb-prose a.kb-claim")
    assert [a["href"] for a in claims] == ["#receipt-1", site.other, "#search-1", "#probe-1"]
    assert all(html.select_one(f"#{a['data-evidence']}") for a in claims)


def test_an_open_doubt_is_shown_and_lowers_the_badge(site):
    doubted, answered = (page(site.path, f"findings/{name}") for name in ("doubted", "answered"))
    assert 'The claim "is <b>7</b>" has 7, which app.py:3-5 lacks.' in text(
        doubted.select_one("#doubts")
    )
    assert text(doubted.select_one(".kb-badge")) == "Partly checked: its text is in doubt"
    assert not answered.select("#doubts") and "It counts from 3." in text(answered)
    assert text(answered.select_one(".kb-badge")) == "Quoted text found"


def test_the_keyboard_opens_the_evidence_and_returns_to_the_words(site, tab):
    tab.goto(site.finding)
    claim = tab.locator(".kb-claim[aria-expanded]").first
    panel = tab.get_by_role("dialog", name="Evidence for: is 4")
    claim.press("Enter")
    assert panel.locator("mark").inner_text() == "number 4"
    assert claim.get_attribute("aria-expanded") == "true" and tab.url == site.finding
    assert tab.locator("#receipt-1").count() == 1
    tab.keyboard.press("Escape")
    assert panel.is_hidden() and tab.evaluate("document.activeElement.textContent") == "is 4"

    claim.press("Enter")
    for _ in range(20):
        tab.keyboard.press("Tab")
        if panel.is_hidden():
            break
    assert tab.evaluate("document.activeElement.textContent") == "then 9"


def test_on_a_phone_the_evidence_fits_under_the_words(site, browser):
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with browser.new_context(**phone) as context:
        tab = context.new_page()
        tab.goto(site.finding)
        claim = tab.locator(".kb-claim[aria-expanded]").nth(1)
        claim.tap()
        panel = tab.locator(".kb-evidence")
        words, box = claim.bounding_box(), panel.bounding_box()
        assert "number 9" in panel.inner_text()
        assert 0 <= words["y"] < box["y"] <= words["y"] + words["height"] + 10
        assert box["x"] >= 0 and box["x"] + box["width"] <= 360 and box["y"] + box["height"] <= 640
        panel.get_by_role("button", name="Close").tap()
        assert panel.is_hidden()
