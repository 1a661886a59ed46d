from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.site.hosting import PHONE, violations
from tests.site.world import HOSTILE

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
    return tab.locator("#results h2 a")


def test_a_finding_shows_its_diff_on_demand_and_unfolds_a_linked_line(tab, site):
    tab.goto(f"{site}findings/retries/#receipt-2-L420")
    expect(tab.locator("#receipt-2-L420")).to_be_in_viewport()
    tab.locator(".kb-strip li a").first.click()
    expect(tab.locator(".kb-strip ins")).to_contain_text("maximum_attempts=1")
    tab.locator("#about button").click()
    assert tab.evaluate("navigator.clipboard.readText()").startswith(
        f"“{RETRIES}”. Widget findings"
    )


def test_a_corrected_finding_is_marked_wherever_it_is_listed(tab, hosts):
    source = "sources/widget/"
    for address in ("", "browse/", "browse/?q=retried", source, f"{source}?version=0.4.0"):
        tab.goto(hosts["sub-path"] + address, wait_until="networkidle")
        links = tab.get_by_role("link", name=RETRIES)
        expect(links.first).to_be_visible()
        flags = links.evaluate_all("links => links.map(a => a.nextElementSibling?.textContent)")
        assert set(flags) == {"Corrected"}, address
    tab.set_viewport_size(PHONE)
    links.first.click()
    expect(tab.get_by_role("link", name="Corrected 9 September 2026")).to_be_in_viewport()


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
        expect(tab.locator(".kb-suggestions h2 a")).to_have_text([HOSTILE])
        assert tab.evaluate("[window.pwned, document.images.length]") == [None, 0]
    expect(titles(tab)).to_have_text([HOSTILE])


def test_no_page_has_an_accessibility_fault_in_either_theme(tab, hosts):
    faults = []
    for address in EVERY_KIND:
        visit(tab, hosts["sub-path"] + address)
        tab.evaluate(UNFOLD)
        tab.evaluate(DROP_REPEATS)
        faults += violations(tab)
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
    tab.set_viewport_size(PHONE)
    for address in (*EVERY_KIND, HOSTILE_PAGE, "sources/closed/"):
        visit(tab, hosts["sub-path"] + address)
        tab.evaluate(UNFOLD)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, address
