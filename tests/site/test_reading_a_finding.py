"""A finding's page says only what is known, and serves a reader on a phone, by keys and on paper."""

from itertools import pairwise
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.site.hosting import served
from tests.site.reading import build, facts, page, text, texts
from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME, Upstream, numbered

SMALL_PHONE = {"width": 390, "height": 664}
CHANGELOG = "# Changes\n\n## 0.6.0\n\n- Added `zip_all` for archives.\n\n## 0.5.0\n\n- First.\n"
TOOL = "class Tool:\n    def run(self):\n        tries = 1\n        return send(tries)\n\n\nOTHER = 2\n"

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The lines of `edited` change in 0.7.0, and those of `kept` never do."""
    folder = tmp_path_factory.mktemp("reading")
    kb, upstream = KnowledgeBase(folder / "base"), Upstream(folder / "upstream")
    pin = upstream.commit(
        {"app.txt": numbered(90), "kept.txt": numbered(3), "tool.py": TOOL}, on="2026-01-01"
    )
    upstream.tag("v0.5.0")
    change = upstream.commit({"CHANGELOG.md": CHANGELOG}, on="2026-02-01")
    upstream.tag("v0.6.0")
    edited = numbered(90).replace("number 4\n", "four\n")
    for month, version in ((3, "0.7.0"), (4, "0.8.0")):
        upstream.commit(
            {"app.txt": edited, "v": version, "tool.py": TOOL.replace("1", "3")},
            on=f"2026-0{month}-01",
        )
        upstream.tag(f"v{version}")

    kept = upstream.link(pin, "kept.txt", 2)
    kb.finding(
        {"url": upstream.link(pin, "app.txt", 1, 80), "quote": "number 6"},
        id="edited",
        title="A tool that runs for longer than thirty seconds is run a second time, unasked",
        consequence="Make each tool safe to repeat, or give it a longer timeout. " * 3,
        severity="high",
        related=["kept", "elsewhere"],
    )
    kb.finding(kept, id="kept", title="Kept", consequence="Keep it.")
    kb.finding(upstream.link(pin, "tool.py", 4), upstream.link(pin, "tool.py", 2), id="inside")
    kb.finding(upstream.link(pin, "tool.py", 7), id="outside")
    kb.finding(f"{HOME}/commit/{change}", id="defect", title="A change")
    kb.finding(id="elsewhere", kind="guide", title="Elsewhere", source=None, half=None)
    kb.finding(kept, id="wrong-channel", channel="main-unreleased")
    kb.finding(kept, id="right-channel", channel="tagged-release")
    kb.finding({"url": kept, "channel": "main-unreleased", "versions": ["0.6.0"]}, id="on-receipt")
    capability = {"half": "capability", "versions": ["0.6.0"]}
    kb.finding(f"{HOME}/releases/tag/v0.6.0", id="tag", **capability)
    kb.finding(f"{HOME}/commit/{change}", id="commit", **capability)
    kb.finding(upstream.link(change, "CHANGELOG.md", 5), id="entry", **capability)
    kb.finding(f"{HOME}/blob/{change}/CHANGELOG.md", id="changelog", **capability)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        build(kb, upstream, "--keep-going", "--out", folder / "www")
    with served(folder / "www") as url:
        yield SimpleNamespace(folder=folder / "www", url=url)


def visit(tab, url):
    tab.goto(url)
    tab.wait_for_selector("#ask[aria-busy=false]")


def verdict(site, name):
    return text(page(site.folder, f"findings/{name}").select_one(".kb-verdict"))


def test_a_release_or_a_whole_changelog_is_not_taken_for_the_change(site):
    assert verdict(site, "tag") == (
        "This change should be in 0.6.0 to 0.8.0, going by the release that the author names; "
        "the change itself was not checked."
    )
    assert "change is in" not in verdict(site, "changelog")
    assert "going by upstream's changelog" not in verdict(site, "changelog")
    known = "This change is in 0.6.0 to 0.8.0, going by"
    assert verdict(site, "commit") == f"{known} the commit history."
    assert verdict(site, "entry") == f"{known} upstream's changelog."


def test_a_receipt_names_its_definition_and_a_release_shows_how_that_changed(site):
    inside = page(site.folder, "findings/inside")
    assert text(inside.select_one("#receipt-1 h3")) == "tool.py line 4, in Tool.run"
    assert texts(inside, ".kb-strip > ol .kb-state") == ["Edited nearby"] * 2 + ["Same"] * 2
    assert texts(inside, ".kb-strip > p")[0].endswith("but the code around them differs.")
    for html in (inside, page(site.folder, "findings/inside/releases.html")):
        assert texts(html, ".kb-changes summary") == ["The difference in Tool.run"]
        assert texts(html, ".kb-as-above") == ["The difference in Tool.run is as for receipt 1."]
        assert texts(html, ".kb-changes ins") == ["+ tries = 3"]
    assert texts(page(site.folder, "findings/outside"), ".kb-strip > ol .kb-state") == ["Same"] * 4


def test_a_defect_that_cites_only_a_change_gives_no_all_clear(site, tab):
    visit(tab, f"{site.url}findings/defect/?version=0.5.0")
    expect(tab.locator(".kb-band .kb-state")).to_have_text(["Lacks this change", "Has this change"])
    expect(tab.locator("#reply")).to_contain_text("0.5.0: Lacks this change.")
    expect(tab.locator("#releases")).not_to_contain_text("Not in this version")


def test_a_value_that_failed_its_check_says_so_where_it_stands(site):
    wrong = facts(page(site.folder, "findings/wrong-channel"))["Channel"]
    assert wrong.startswith("Failed its check. The author says “Main, unreleased”.")
    assert "at the time" not in wrong
    right = facts(page(site.folder, "findings/right-channel"))["Channel"]
    assert right == "Tagged release: at the time, in a stable release"
    receipt = text(page(site.folder, "findings/on-receipt").select_one("#receipt-1 footer"))
    assert "Channel: main, unreleased (failed its check). Stated for 0.6.0." in receipt
    listed = texts(page(site.folder, "browse"), ".kb-meta span")
    assert "Main, unreleased (failed its check)" in listed
    assert "Tagged release" in listed


def test_on_a_phone_the_badge_is_on_the_first_screen_and_an_answer_comes_into_view(site, tab):
    tab.set_viewport_size(SMALL_PHONE)
    visit(tab, f"{site.url}findings/edited/")
    badge = tab.locator(".kb-eyebrow .kb-severity + .kb-badge")
    expect(badge).to_have_text("Quoted text found")
    expect(badge).to_be_in_viewport(ratio=1)
    tab.get_by_label("Your version", exact=True).fill("0.6.0")
    tab.evaluate("ask.scrollIntoView({block: 'end'})")
    tab.keyboard.press("Enter")
    expect(tab.locator("#reply p")).to_be_in_viewport(ratio=1)


def test_a_link_to_a_sources_answer_brings_it_into_view(site, tab):
    tab.set_viewport_size({"width": 390, "height": 300})
    visit(tab, f"{site.url}sources/widget/?from=0.5.0&to=0.8.0")
    expect(tab.locator("#reply .kb-verdict")).to_be_in_viewport()
    visit(tab, f"{site.url}sources/widget/")
    expect(tab.locator("h1")).to_be_in_viewport()


def test_on_a_phone_the_words_of_the_band_stand_apart(site, tab):
    tab.set_viewport_size(SMALL_PHONE)
    visit(tab, f"{site.url}findings/kept/")
    boxes = [part.bounding_box() for part in tab.locator(".kb-band a > :visible").all()]
    assert len(boxes) >= 2
    for left, right in pairwise(boxes):
        assert right["x"] - left["x"] - left["width"] >= 4


def test_the_sentence_above_the_strip_follows_the_chosen_release(site, tab):
    visit(tab, f"{site.url}findings/edited/")
    strip = tab.locator(".kb-strip")
    sentence = strip.locator("p").first
    expect(sentence).to_contain_text("0.8.0")
    strip.get_by_role("link", name="0.7.0").click()
    expect(sentence).to_contain_text("In v0.7.0,")
    expect(strip.locator("ins:visible")).to_contain_text("four")
    strip.get_by_role("link", name="0.5.0").click()
    expect(sentence).to_have_text("The cited lines are the same in v0.5.0.")
    assert "0.8.0" not in strip.inner_text().replace(strip.locator("ol").inner_text(), "")
    strip.get_by_role("link", name="0.5.0").click()
    expect(sentence).to_contain_text("0.8.0")


def test_the_readers_version_is_kept_for_its_source_until_it_is_cleared(site, tab):
    visit(tab, f"{site.url}findings/edited/?version=0.6.0")
    source = tab.locator(".kb-eyebrow a").first
    expect(source).to_have_attribute("href", f"{site.url}sources/widget/?version=0.6.0")
    related = tab.locator("#related")
    expect(related.get_by_text("Elsewhere")).to_have_attribute("href", "../../findings/elsewhere/")
    related.get_by_text("Kept").click()
    expect(tab.locator("#reply")).to_contain_text("0.6.0: Applies")

    tab.get_by_role("link", name="Browse").click()
    tab.get_by_role("link", name="Kept").click()
    expect(tab).to_have_url(f"{site.url}findings/kept/?version=0.6.0")
    visit(tab, f"{site.url}sources/widget/")
    expect(tab.locator("#reply")).to_contain_text("In 0.6.0,")
    tab.get_by_role("button", name="Clear").click()
    expect(tab.locator("#reply")).to_be_empty()
    visit(tab, f"{site.url}findings/kept/")
    expect(tab.locator("#reply")).to_be_empty()


def test_print_has_what_is_folded_and_the_detail_of_each_release(site, tab):
    visit(tab, f"{site.url}findings/edited/")
    folded, detail = tab.locator("#receipt-1-L70"), tab.locator(".kb-strip ins").first
    expect(folded).to_be_hidden()
    expect(detail).to_be_hidden()
    tab.emulate_media(media="print")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(folded).to_be_visible()
    expect(detail).to_be_visible()
    expect(tab.locator("main details:not([open])")).to_have_count(0)
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    tab.emulate_media(media="screen")
    expect(folded).to_be_hidden()


def test_a_link_to_a_line_moves_the_focus_there(site, tab):
    visit(tab, f"{site.url}findings/edited/#receipt-1-L70")
    expect(tab.locator("#receipt-1-L70 > a")).to_be_focused()
    tab.keyboard.press("ArrowDown")
    for _ in range(2):
        tab.keyboard.press("Enter")
        expect(tab.locator(":target > a")).to_have_text("71")
        expect(tab.locator(":target > a")).to_be_focused()
    tab.evaluate("location.hash = 'receipt-1-L2'")
    expect(tab.locator("#receipt-1-L2 > a")).to_be_focused()


def test_the_checklist_keeps_its_ticks_unless_the_advice_has_changed(site, tab):
    source = f"{site.url}sources/widget/"
    box = tab.get_by_role("checkbox", name="Keep it")
    visit(tab, source)
    box.check()
    for address in (source, f"{source}?version=0.6.0"):
        visit(tab, address)
        expect(box).to_be_checked()
        expect(tab.locator("#checklist :checked:visible")).to_have_count(1)

    html = (site.folder / "sources/widget/index.html").read_text("utf-8")
    changed = html.replace("Keep it.", "Keep it twice.")
    tab.route("**/widget/?*", lambda route: route.fulfill(body=changed, content_type="text/html"))
    visit(tab, f"{source}?version=")
    expect(box).not_to_be_checked()
