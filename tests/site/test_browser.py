import re
from urllib.parse import quote

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.site.world import FILLERS, HOSTILE, ODD_ID

RETRIES = "A failed tool is retried for ever"
HOSTILE_PAGE = "findings/" + quote("hostile\"'><img src=x onerror=window.pwned=1>") + "/"
EVERY_KIND = [
    "",
    "browse/?q=tool",
    "findings/retries/",
    "findings/retries/releases.html",
    "findings/old/",
    "sources/widget/",
    "corrections/",
    "method/",
    "404.html",
]
UNFOLD = "document.querySelectorAll('main details:not(.kb-code *)').forEach(d => d.open = true)"
# Rows like them are left, and axe takes seconds over a long page.
DROP_REPEATS = """document.querySelectorAll(':is(tr, li, .kb-code details div):nth-child(n+7)')
  .forEach(row => row.remove())"""

expect.set_options(timeout=15_000)


@pytest.fixture(params=["root", "sub-path"])
def site(request, hosts):
    return hosts[request.param]


def visit(tab, url):
    tab.goto(url)
    if "browse/" in url:
        tab.wait_for_selector("#listing[aria-busy=false]")


def titles(tab):
    return tab.locator("#results h2")


def search(tab, query):
    """The titles that the browse page lists once it has answered `query`."""
    tab.evaluate("document.getElementById('listing').ariaBusy = 'true'")
    tab.get_by_label("Search the findings").fill(query)
    tab.keyboard.press("Enter")
    tab.wait_for_selector("#listing[aria-busy=false]")
    return titles(tab).all_text_contents()


def test_the_header_searches_from_any_page_by_keyboard(tab, site):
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


def test_a_name_that_is_nowhere_is_not_passed_off_as_found(tab, hosts):
    visit(tab, f"{hosts['root']}browse/")
    search(tab, "send_agent_telegram")
    expect(tab.locator("#status")).to_have_text(re.compile("^Nothing matches|^0 results"))
    assert search(tab, "?!") == []


def test_filters_count_and_combine_and_the_back_button_undoes_them(tab, site):
    visit(tab, f"{site}browse/")
    status = tab.locator("#status")

    def box(name):
        return tab.get_by_role("checkbox", name=name)

    box("Capability and defect 12").press("Space")
    expect(status).to_have_text("12 results")
    expect(box("Capability and defect")).to_be_focused()
    box("Capability 1").check()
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

    titles(tab).last.get_by_role("link").click()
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


def test_a_finding_shows_its_diff_on_demand_and_unfolds_a_linked_line(tab, site):
    tab.goto(f"{site}findings/retries/#receipt-2-L420")
    expect(tab.locator("#receipt-2-L420")).to_be_in_viewport()
    tab.locator(".kb-strip li a").first.click()
    expect(tab.locator(".kb-strip ins")).to_contain_text("maximum_attempts=1")
    tab.locator("#about button").click()
    assert tab.evaluate("navigator.clipboard.readText()").startswith(
        f"“{RETRIES}”. Widget findings"
    )


def test_the_checklist_prints_alone(tab, hosts):
    tab.goto(f"{hosts['root']}sources/widget/")
    tab.evaluate("window.print = () => {}; 0")
    tab.get_by_text("Print the checklist").click()
    tab.emulate_media(media="print")
    expect(tab.locator("h1:visible, h2:visible")).to_have_text(["Operator checklist: Widget"])


def test_hostile_text_runs_nowhere(tab, hosts):
    site = hosts["root"]
    asked = f"browse/?q={quote(HOSTILE)}&tag={quote(HOSTILE)}"
    for address in ("", "corrections/", "sources/closed/", "sources/widget/", HOSTILE_PAGE, asked):
        visit(tab, site + address)
        if address == HOSTILE_PAGE:
            tab.locator(".kb-strip li a").first.click()
            expect(tab.locator(".kb-strip ins")).to_contain_text("<script>")
        tab.get_by_label("Search", exact=True).fill("pwned")
        expect(tab.locator(".kb-suggestions h2")).to_have_text([HOSTILE])
        assert tab.evaluate("[window.pwned, document.images.length]") == [None, 0]
    expect(titles(tab)).to_have_text([HOSTILE])


def test_no_page_has_a_serious_accessibility_fault_in_either_theme(tab, hosts):
    faults = []
    for address in EVERY_KIND:
        visit(tab, hosts["sub-path"] + address)
        tab.evaluate(UNFOLD)
        tab.evaluate(DROP_REPEATS)
        tab.evaluate(Axe().axe_script)
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            for found in tab.evaluate("axe.run().then((results) => results.violations)"):
                if found["impact"] in ("serious", "critical"):
                    faults += [(address, scheme, found["id"], n["html"]) for n in found["nodes"]]
    assert faults == []


def test_the_theme_follows_the_system_until_the_reader_chooses(tab, hosts):
    dark, light = "rgb(21, 24, 27)", "rgb(251, 250, 247)"
    tab.emulate_media(color_scheme="dark")
    tab.goto(hosts["root"])
    expect(tab.locator("body")).to_have_css("background-color", dark)
    tab.get_by_label("Switch between light and dark").click()
    tab.goto(f"{hosts['root']}method/")
    expect(tab.locator("body")).to_have_css("background-color", light)


def test_no_page_scrolls_sideways_on_a_phone(tab, hosts):
    tab.set_viewport_size({"width": 360, "height": 740})
    for address in (*EVERY_KIND, HOSTILE_PAGE, "sources/closed/"):
        visit(tab, hosts["sub-path"] + address)
        tab.evaluate(UNFOLD)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, address
