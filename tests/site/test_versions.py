"""Which versions a finding applies to: its first screen, the version picker and the upgrade view."""

import json
from types import SimpleNamespace
from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from kbgen.records.version_names import VersionNames
from kbgen.site.render import pages
from tests.site.hosting import PHONE, scrolls_sideways, served, violations
from tests.site.reading import broken_links, build, page, text, texts
from tests.site.world import HOSTILE
from tests.support.base import KnowledgeBase
from tests.support.servers import Index
from tests.support.upstream import HOME, Upstream, numbered

RELEASES = ("1.0.0", "1.1.0", "1.1.1", "2.0.0rc1", "2.0.0", "2.1.0", "2.1.1", "3.0.0")
LEAK, ALWAYS, NEW, VAGUE, USEFUL = "Tokens leak", "It is slow", "It crashes", "It drifts", "It zips"

expect.set_options(timeout=15_000)


def populate(kb, upstream, index):
    """The leak runs from 1.1.0 until a fix in 2.1.0, which is yanked. The crash arrives in 3.0.0."""
    commits = {}
    for day, version in enumerate(RELEASES, 1):
        files = {
            "kept": numbered(3),
            "leak": numbered(3, "leak" if "1.1.0" <= version < "2.1.0" else "safe"),
            "drift": numbered(3, version),
            "crash": "crash(number 2)\n" * 2 if version == "3.0.0" else "run()\n",
            "zips": "plain()\n" if version == "3.0.0" else "zip(number 2)\n" * 2,
        }
        commits[version] = upstream.commit(files, on=f"2026-03-0{day}")
        upstream.tag(f"v{version}", on=f"2026-03-0{day}")
        index.publish(version, files, on=f"2026-03-0{day}")
    index.yanked["2.1.0"] = HOSTILE
    kb.configure({"url": "https://example.org/kb/"}, package="pkg:pypi/widget", label="Widget")

    def finding(name, title, version, path, day, **fields):
        receipt = {"url": upstream.link(commits[version], path, 2), "quote": "number 2"}
        advice = f"Mind `{name}`."
        kb.finding(
            receipt, id=name, title=title, date=f"2026-04-0{day}", consequence=advice, **fields
        )

    fix = {"url": f"{HOME}/commit/{commits['2.1.0']}", "version": "2.1.0"}
    review = {"version": "2.0.0", "date": "2026-05-01", "result": "applies", "note": HOSTILE}
    reviews = [review | {"model_labelled": True}]
    leak = {"introduced": "1.1.0", "fixed": [fix], "reviews": reviews}
    finding("leak", LEAK, "1.1.0", "leak", 1, severity="critical", **leak)
    finding("new", NEW, "3.0.0", "crash", 2, severity="high", introduced="3.0.0")
    corrected = [{"date": "2026-05-02", "note": "It is less slow."}]
    finding("always", ALWAYS, "1.0.0", "kept", 3, severity="low", corrections=corrected)
    finding("vague", VAGUE, "1.0.0", "drift", 4)
    finding("useful", USEFUL, "1.0.0", "zips", 5, half="capability", introduced="0", fixed="3.0.0")
    finding("old", "Retired", "1.0.0", "kept", 6, status="superseded", superseded_by="always")


@pytest.fixture(scope="module")
def widget(tmp_path_factory):
    """Its source has two pages, and the worst findings are on the second."""
    folder = tmp_path_factory.mktemp("versions")
    kb, upstream, index = KnowledgeBase(folder / "base"), Upstream(folder / "upstream"), Index()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        patch.setenv("PIP_INDEX_URL", index.url)
        patch.setattr(pages, "PER_SOURCE_PAGE", 4)
        try:
            populate(kb, upstream, index)
            run = build(kb, upstream, "--out", folder / "www/kb")
        finally:
            index.stop()
    assert run.code == 0, run.out + run.err
    with served(folder / "www") as host:
        root = f"{host}kb/"
        yield SimpleNamespace(site=folder / "www/kb", root=root, source=f"{root}sources/widget/")


def visit(tab, url):
    tab.goto(url)
    tab.wait_for_selector("#ask[aria-busy=false]")


def groups(tab):
    script = """groups => groups.map(group =>
      [group.id.slice(6), [...group.querySelectorAll("h4 a")].map(link => link.textContent)])"""
    return dict(tab.eval_on_selector_all("[id^=group-]", script))


def advice(tab):
    return tab.locator(".kb-checklist:visible label code")


def test_a_finding_opens_with_where_it_applies_and_on_what_ground(widget):
    answer = page(widget.site, "findings/leak").select_one("#releases")
    assert text(answer.select_one(".kb-verdict")) == (
        "Applies in 1.1.0 to 2.0.0, going by the commit history and a model-labelled review; "
        "fixed in 2.1.1, going by the commit history."
    )
    assert texts(answer, ".kb-band a") == [
        "1.0.0 Not in this version",
        "1.1.0 to 2.0.0 Applies 4 releases",
        "2.1.0 to 3.0.0 Fixed 3 releases",
    ]
    assert "The review of 2.0.0 is model-labelled" in text(answer)
    assert "model-labelled" not in text(page(widget.site, "findings/new"))
    assert not page(widget.site, "findings/old").select("#releases")
    assert broken_links(widget.site, "/kb/") == []


def test_the_fix_and_the_reviews_are_shown_apart_from_the_evidence(widget):
    html = page(widget.site, "findings/leak")
    assert len(html.select("#receipts .kb-receipt")) == 1
    assert html.select_one("#versions #fix-1 h4 a")["href"].startswith(f"{HOME}/commit/")
    assert "In 1.1.0, says the author." in text(html.select_one("#versions"))
    assert texts(html, "#reviews + ul p") == [
        f"2.0.0. {HOSTILE} Read on 1 May 2026 by a language model (model-labelled)."
    ]
    assert texts(html, ".kb-ranges li")[0].endswith(
        "2.1.0 was yanked: the registry advises against it."
    )


def test_a_capability_ends_and_is_not_said_to_be_fixed(widget):
    answer = page(widget.site, "findings/useful").select_one("#releases")
    assert "ended in 3.0.0" in text(answer) and "ixed" not in text(answer)
    assert not answer.select(".kb-applies")


def test_the_home_page_leads_with_the_worst_defect_that_is_not_fixed(widget):
    home = page(widget.site)
    assert texts(home, "#urgent + ol h3") == [NEW, f"{ALWAYS} Corrected", VAGUE]
    assert texts(home, "#urgent + ol .kb-meta > span")[:3] == [
        "High severity",
        "Defect",
        "Applies in 3.0.0, the latest release",
    ]
    assert "Fixed in 2.1.1" in texts(home, "#latest + ol .kb-state")


def test_the_ranges_can_be_read_without_javascript(widget, browser):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(f"{widget.source}2/?version=3.0.0")
        expect(tab.locator("#ask")).to_be_hidden()
        expect(tab.locator("#ranges h3")).to_have_text([LEAK, NEW])
        assert "Applies in 1.1.0 to 2.0.0; fixed in 2.1.1." in tab.inner_text("#ranges li")


def test_a_recorded_fix_is_news_in_the_feed(widget):
    feed = ElementTree.parse(widget.site / "feed.xml")
    news = {e.findtext("{*}title"): e.findtext("{*}summary") for e in feed.iterfind("{*}entry")}
    assert [title for title in news if " in " in title] == [
        f"Ended in 3.0.0: {USEFUL}",
        f"Fixed in 2.1.1: {LEAK}",
    ]
    assert news[f"Fixed in 2.1.1: {LEAK}"].startswith("Applies in 1.1.0 to 2.0.0")


def test_a_typed_version_lists_every_pages_findings_worst_first(widget, tab):
    visit(tab, widget.source)
    tab.get_by_label("Your version", exact=True).focus()
    tab.keyboard.type(" v1.1 ")
    tab.keyboard.press("Enter")
    expect(tab.locator("#reply")).to_have_text(
        "In 1.1.0, 3 findings apply and 1 probably applies. "
        "3 of them are defects, the worst of critical severity. "
        "No later release is known to be free of defects."
    )
    assert tab.url == f"{widget.source}?version=v1.1"
    assert groups(tab) == {"applies": [LEAK, ALWAYS, USEFUL], "likely": [VAGUE], "not-yet": [NEW]}
    expect(tab.locator("#group-applies .kb-meta").first).to_have_text(
        "Critical severityDefectReviews are model-labelledFixed in 2.1.1"
    )
    expect(tab.locator("#group-applies .kb-flag")).to_have_text(["Corrected"])

    tab.get_by_role("link", name=LEAK).first.press("Enter")
    expect(tab.locator("#reply")).to_contain_text("1.1.0: Applies.")
    expect(tab.locator("#reply")).to_contain_text("Fixed in 2.1.1.")


def test_a_version_is_picked_by_keyboard_and_the_checklist_and_history_follow(widget, tab):
    visit(tab, f"{widget.source}?version=2.0.0")
    expect(advice(tab)).to_have_text(["leak", "always", "useful", "vague"])
    tab.get_by_role("checkbox", name="Mind always").check()
    tab.get_by_label("Your version", exact=True).focus()
    tab.keyboard.press("Tab")
    tab.keyboard.press("ArrowUp")
    expect(tab).to_have_url(f"{widget.source}?version=2.1.0")
    expect(tab.locator("select:focus :checked")).to_have_text("2.1.0 (yanked)")
    expect(tab.locator("#reply .kb-notice")).to_contain_text(HOSTILE)
    expect(advice(tab)).to_have_text(["always", "useful", "vague"])
    expect(tab.get_by_role("checkbox", name="Mind always")).to_be_checked()

    tab.go_back()
    expect(tab.locator("#reply")).to_contain_text("In 2.0.0,")
    tab.get_by_role("button", name="Clear").press("Enter")
    expect(tab.locator("#ranges")).to_be_visible()
    assert (tab.url, groups(tab)) == (widget.source, {})


@pytest.mark.parametrize("asked", ["1.1.2", "1.1.0-1", "4.0.0", HOSTILE])
def test_a_version_that_is_not_known_gets_no_others_answer(widget, tab, asked):
    visit(tab, f"{widget.source}?version=1.1.0")
    tab.get_by_label("Your version", exact=True).fill(asked)
    tab.keyboard.press("Enter")
    expect(tab.locator("#reply")).to_contain_text(
        f"“{asked}” is not a release that this site knows"
    )
    assert groups(tab) == {}
    expect(tab.locator("#checklist-scope")).to_contain_text("whatever your version")
    for address in (f"{widget.source}?from=1.1.0&to=", f"{widget.root}findings/leak/?version="):
        visit(tab, address + quote(asked))
        expect(tab.locator("#reply")).to_contain_text("the answer for it is unknown")
        expect(tab.locator("#reply .kb-state, #chosen li")).to_have_count(0)
    assert tab.evaluate("window.pwned") is None


def test_a_slash_can_be_typed_in_a_version_and_elsewhere_moves_to_search(widget, tab):
    visit(tab, widget.source)
    field = tab.get_by_label("Your version", exact=True)
    field.press_sequentially("sdk/v1.0")
    expect(field).to_have_value("sdk/v1.0")
    tab.get_by_role("checkbox").first.press("/")
    expect(tab.get_by_label("Search", exact=True)).to_be_focused()


def test_a_name_means_the_release_that_it_means_to_kbgen(widget, tab):
    versions = {
        "v1.2.0": "1.2.0",
        "v1.10.0": "1.10.0",
        "1.0.0-beta.1": "1.0.0-beta.1",
        "1.0.0-1": "1.0.0-1",
        "a@2.0.0": "2.0.0",
        "b@2.0.0": "2.0.0",
        "3.3a": "3.3a",
    }
    asked = [
        *versions,
        "1.2",
        "V1.2.0.0",
        "1.1",
        "1.0b1",
        "1.0.0",
        "1.0.0.1",
        "2.0",
        "3.3",
        "3.3a0",
    ]
    visit(tab, widget.source)
    found = tab.evaluate(
        """async ([versions, asked]) => {
          const { find } = await import("kbgen/picker.js");
          const releases = Object.entries(versions).map(([name, version]) => ({ name, version }));
          return asked.map((name) => find(releases, name).map((release) => release.name));
        }""",
        [versions, asked],
    )
    assert found == [VersionNames(versions).find(name) for name in asked]


def test_an_upgrade_says_what_it_fixes_brings_and_leaves(widget, tab):
    tab.set_viewport_size(PHONE)
    visit(tab, widget.source)
    tab.get_by_label("Your version", exact=True).fill("1.1.1")
    for key in ("Tab", "Tab", "3", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#reply")).to_have_text(
        "Going from 1.1.1 to 3.0.0 fixes or removes 2 findings, brings 1 finding "
        "and leaves 2 findings. No later release is known to be free of defects."
    )
    assert tab.url == f"{widget.source}?from=1.1.1&to=3"
    assert groups(tab) == {"fixes": [LEAK, USEFUL], "brings": [NEW], "stays": [ALWAYS, VAGUE]}
    expect(advice(tab)).to_have_text(["new", "always", "vague"])

    visit(tab, f"{widget.source}?from=2.1.1&to=2.0.0")
    expect(tab.locator("#reply")).to_contain_text("Going back from 2.1.1 to 2.0.0")
    assert groups(tab)["brings"] == [LEAK]


def test_data_that_does_not_arrive_gives_no_answer_and_can_be_asked_for_again(widget, tab):
    tab.route("**/states.json", lambda route: route.fulfill(body="<html>"))
    visit(tab, f"{widget.source}?version=1.1.0")
    expect(tab.locator("#reply")).to_contain_text("could not be loaded")
    expect(tab.locator("#ranges")).to_be_visible()
    tab.unroute("**/states.json")
    tab.get_by_role("button", name="Show").click()
    expect(tab.locator("#reply")).to_contain_text("In 1.1.0,")


def test_a_long_list_shows_its_worst_and_then_the_rest(widget, tab):
    states = json.loads((widget.site / "sources/widget/states.json").read_text("utf-8"))
    states["findings"] = states["findings"][:1] * 60
    tab.route("**/states.json", lambda route: route.fulfill(json=states))
    visit(tab, f"{widget.source}?version=1.1.0")
    expect(tab.locator("#chosen li")).to_have_count(50)
    tab.locator("#chosen").get_by_text("Show all 60").press("Enter")
    expect(tab.locator("#chosen li").nth(50).get_by_role("link")).to_be_focused()
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(advice(tab)).to_have_count(60)


def test_each_view_fits_a_phone_and_has_no_accessibility_fault(widget, tab):
    tab.set_viewport_size(PHONE)
    for address in (
        f"{widget.root}findings/leak/?version=2.1.0",
        f"{widget.source}?version=2.1.0",
        f"{widget.source}?from=1.1.1&to=3.0.0",
        f"{widget.source}?version=9",
    ):
        visit(tab, address)
        tab.evaluate("document.querySelectorAll('#chosen details').forEach(d => d.open = true)")
        assert not scrolls_sideways(tab), address
        assert violations(tab) == []
