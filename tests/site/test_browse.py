"""The search box and the browse page, on the base that has every kind of record."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.site.test_browser import RETRIES, titles, visit
from tests.site.test_search import search
from tests.site.world import FILLERS, ODD_ID


def test_the_header_searches_from_any_page_by_keyboard(tab, hosts):
    site = hosts["sub-path"]
    tab.goto(f"{site}sources/widget/")
    tab.keyboard.press("/")
    tab.keyboard.type("worker has routes")
    expect(tab.locator(".kb-suggestions h2").first).to_have_text("The worker has routes")
    expect(tab.locator(".kb-suggestions > a")).to_have_attribute("href", re.compile("routes$"))
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(f"{site}findings/{quote(ODD_ID)}/")

    tab.get_by_label("Search", exact=True).fill("idempotent")
    tab.keyboard.press("Enter")
    expect(titles(tab)).to_have_text([RETRIES])
    expect(tab.locator("#results mark")).to_have_text(["idempotent"])


def test_code_is_found_as_engineers_type_it(tab, hosts, world):
    visit(tab, f"{hosts['root']}browse/")
    for query in (
        "send_agent_message",
        "RetryPolicy(maximum_attempts=0)",
        "start-to-close",
        "agent_workflow.py",
        "/api/approve",
        "approve tool call",
        "payload size",
        "DEFAULT_PAYLOAD_SIZE_THRESHOLD",
    ):
        assert RETRIES in search(tab, query)[:2], query
    expect(tab.locator(".kb-match mark")).to_have_text(["DEFAULT_PAYLOAD_SIZE_THRESHOLD"])
    assert RETRIES in search(tab, "0.4.0 idempotent")
    assert RETRIES in search(tab, f"{world.pin[:7]} idempotent")
    assert search(tab, "routes") == ["The worker has routes", RETRIES]
    assert search(tab, "Filler 1")[0] == "Filler 1"
    assert search(tab, "zeppelin") == ["Method"]


def test_filters_count_and_combine_and_the_back_button_undoes_them(tab, hosts):
    site = hosts["root"]
    visit(tab, f"{site}browse/")
    status = tab.locator("#status")

    def box(name):
        return tab.get_by_role("checkbox", name=name)

    box("Both 12").press("Space")
    expect(status).to_have_text("12 results")
    expect(box("Both")).to_be_focused()
    box("Capability 13").check()
    expect(status).to_have_text("13 results")
    box("April 2026 1").check()
    expect(titles(tab)).to_have_text(["The worker has routes"])
    expect(tab).to_have_url(f"{site}browse/?half=both&half=capability&date=2026-04")

    tab.go_back()
    expect(status).to_have_text("13 results")
    expect(box("April 2026")).not_to_be_checked()
    tab.get_by_label("Sort by").select_option("oldest")
    expect(titles(tab).first).to_have_text("Filler 0")
    tab.get_by_text("Show more").click()
    expect(titles(tab)).to_have_count(13)

    titles(tab).last.click()
    expect(tab.locator("h1")).to_have_text("The worker has routes")
    tab.go_back()
    expect(titles(tab)).to_have_count(13)
    tab.get_by_text("Clear filters").click()
    expect(status).to_have_text(f"{FILLERS + 7} results")


@pytest.mark.parametrize(
    "query",
    [
        "tag=durability",
        "channel=preview-or-beta",
        "q=failed&source=widget&evidence=verified",
        "question=widget:twice&date=2026-03",
    ],
)
def test_an_address_holds_a_whole_search(tab, hosts, query):
    visit(tab, f"{hosts['root']}browse/?{query}")
    expect(titles(tab)).to_have_text([RETRIES])
