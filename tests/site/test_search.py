"""Search and filters in Chromium, on a base of their own that is served under a sub-path."""

import re
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from bench.site_browser import served
from kbgen.site.render.search_terms import terms_in
from tests.site.reading import build
from tests.support.base import KnowledgeBase
from tests.support.upstream import Upstream, numbered

# Enough words that start alike to fill several files of the index.
CROWD = [f"{start}{number}" for start in ("qa", "qb") for number in range(6000)]
RECORDS = {
    "History": ("Workflow history is stored unencrypted.", {"versions": ["0.4.0"], "severity": "high"}),
    "Escape": ("`assertSandboxPath` lets `repo/.git/hooks` through in v0.4.0.", {"severity": "critical"}),
    "Sandbox path notes": ("The sandbox path is a path in the sandbox. Use git, git and git.", {}),
    "Ignored files": ("It reads `.gitignore` with `--dry-run`, since rust-v1.1.9.", {"half": "capability"}),
    "Near numbers": ("Seen in 11.9, 1.1.90, 21.1.9 and 1.1-9, by a fuzzy xylophone.", {"half": "both"}),
    "Phrase": ("A long aside, of no great interest, on when the worker drops messages.", {"severity": "low"}),
    "Messages and drops of a worker": ("Drops, drops, drops: messages first, then a worker.", {}),
    "Two of three": ("A worker that sends messages was retried at the café, for publication.", {}),
    "Queue": ("任务队列会无限重试。セッションが切れる。토큰이 만료된다", {}),
    "Other queue": ("重新测试 Public, public, public.", {"corrections": [{"date": "2026-06-02", "note": "A slip."}]}),
    "Retired": ("An okapi.", {"status": "superseded", "superseded_by": "r0", "severity": "critical"}),
    "Ids": ("A high price: undone in 4cc5b46 and 0.80.3, for GHSA-7r34-79r5-rcc9.", {}),
    "Crowd": (" ".join(CROWD), {}),
}  # fmt: skip


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    kb, upstream = KnowledgeBase(folder / "base"), Upstream(folder / "upstream")
    pin = upstream.commit({"app.py": numbered(20)})
    upstream.tag("v0.4.0")
    link = upstream.link(pin, "app.py", 3, 5)
    for day, (title, (body, fields)) in enumerate(RECORDS.items()):
        receipt = {"url": link, "quote": "number 4"} if title in ("History", "Retired") else link
        kb.finding(
            receipt, id=f"r{day}", title=title, body=body, date=f"2026-05-{day + 1:02}", **fields
        )
    kb.finding(link, id="rival", title="Rival", body="qa qa9999999 qb", date="2026-04-01")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        run = build(kb, upstream, "--out", folder / "www/kb")
    assert run.code == 0, run.out + run.err
    with served(folder / "www") as server:
        yield SimpleNamespace(url=f"{server.url}kb/", pin=pin)


@pytest.fixture(scope="module")
def page(browser, base):
    """One browse page for many searches, since none may depend on those before it."""
    page = browser.new_page()
    visit(page, base)
    yield page
    page.context.close()


def visit(page, base, query=""):
    page.goto(f"{base.url}browse/?{query}")
    page.wait_for_selector("#listing[aria-busy=false]")
    return titles(page)


def search(page, query):
    page.evaluate("history.replaceState(null, '', '?'); listing.ariaBusy = 'true'")
    page.get_by_label("Search the findings").fill(query)
    page.keyboard.press("Enter")
    page.wait_for_selector("#listing[aria-busy=false]")
    return titles(page)


def titles(page):
    return page.locator("#results h2 a").all_text_contents()


def marks(page):
    return page.locator("#results li").first.locator("mark").all_text_contents()


@pytest.mark.parametrize("v", ["", "v", "V"])
def test_a_version_is_found_with_or_without_its_v_and_not_in_other_numbers(page, v):
    assert search(page, f"{v}1.1.9") == ["Ignored files"]
    assert marks(page) == ["1.1.9"]
    assert search(page, f"{v}0.4.0")[:2] == ["History", "Escape"]
    assert page.inner_text("#status") == "14 results", "all of them cite that release"
    assert search(page, f"{v}0.4")[:2] == ["History", "Escape"]
    assert search(page, f"{v}1.1.8") == []


@pytest.mark.parametrize(
    ("typed", "meant", "first"),
    [
        ("histroy", "history", "History"),
        ("sanbox", "sandbox", "Sandbox path notes"),
        ("Gistory", "History", "History"),
        ("unencriptted history", "unencrypted history", "History"),
        ("assertSanboxPath", "assertSandboxPath", "Escape"),
    ],
)
def test_a_typo_is_mended_and_the_page_says_so(page, typed, meant, first):
    found = search(page, typed)
    assert page.inner_text("#remark") == f"Showing results for “{meant}”."
    assert found[0] == first
    assert search(page, meant) == found
    assert page.inner_text("#remark") == ""


@pytest.mark.parametrize("query", ["xyzzy", "historyzzzz", "assertSandboxTelegram", "?!", "测验"])
def test_nonsense_finds_nothing(page, query):
    assert search(page, query) == []
    assert page.inner_text("#status") == "0 results"


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("SandboxPath", ["Escape", "Sandbox path notes"]),
        ("sandbox_path", ["Escape", "Sandbox path notes"]),
        ("sandboxpath", ["Escape"]),
        ("assertSandboxPa", ["Escape"]),
        (".git", ["Escape", "Ignored files", "Sandbox path notes"]),
        (".git/hooks", ["Escape"]),
        ("--dry-run", ["Ignored files"]),
    ],
)
def test_a_part_of_a_name_finds_the_name_before_its_words(page, query, found):
    assert search(page, query) == found


def test_a_word_is_found_by_its_start_and_in_its_other_forms(page, base):
    assert search(page, "unencr") == ["History"]
    assert marks(page) == ["unencrypted"]
    assert search(page, "storing") == ["History"]
    assert page.inner_text("#remark") == ""
    assert search(page, "cafe") == search(page, "CAFÉ") == ["Two of three"]
    assert search(page, f"okapi {base.pin[:7]}") == ["Retired"]


@pytest.mark.parametrize(
    "query",
    [
        "4cc5b46",
        "4CC5B46",
        "4cc5b46" + "0a" * 16 + "f",
        "4CC5B46" + "0A" * 16 + "F",
        "https://github.com/acme/widget/commit/4cc5b460a0a",
        "GHSA-7R34-79R5-RCC9",
        "ghsa-7r34-79r5-rcc9",
        "v0.80.x",
        "0.80.X",
    ],
)
def test_an_id_or_a_line_of_versions_is_found_however_it_is_written(page, query):
    assert search(page, query) == ["Ids"]


def test_another_commit_or_line_is_not_found(page, base):
    other_end = base.pin[:-1] + ("1" if base.pin.endswith("0") else "0")
    assert len(search(page, base.pin)) == 10
    assert search(page, other_end) == search(page, "4cc5b47") == search(page, "v0.8.x") == []


def test_a_severity_finds_the_findings_that_are_labelled_so(page):
    assert search(page, "high") == ["History", "Ids"]
    assert search(page, "critical") == ["Escape"], "a retired finding has no label"


def test_a_release_is_offered_its_sources_answer(page, tab, base):
    search(page, "0.80.3")
    expect(page.locator(".kb-offers")).to_have_count(0)
    search(page, "v0.4")
    expect(page.locator(".kb-offers")).to_have_text("What applies to widget 0.4")
    tab.goto(base.url)
    tab.get_by_label("Search", exact=True).fill("widget 0.4.0")
    tab.get_by_role("link", name="What applies to widget 0.4.0").click()
    expect(tab.locator("#reply")).to_contain_text("In 0.4.0,")


def test_leaving_the_box_keeps_the_results_as_they_are(tab, base):
    visit(tab, base, "q=0.4.0")
    tab.get_by_role("button", name="Show more").click()
    expect(tab.locator("#results li")).to_have_count(14)
    first = tab.locator("#results h2 a").first.element_handle()
    tab.get_by_label("Search the findings").press("Tab")
    expect(tab).to_have_url(re.compile("show=30"))
    tab.get_by_label("Search the findings").focus()
    first.click(delay=300)
    expect(tab).to_have_url(f"{base.url}findings/r0/")


@pytest.mark.parametrize("slow", ["contents.json", "ranking.*.js"])
def test_the_page_says_that_the_index_is_loading(tab, base, slow):
    held = []
    tab.route(f"**/{slow}", lambda route: held.append(route))
    tab.goto(f"{base.url}browse/?q=history", wait_until="domcontentloaded")
    tab.get_by_label("Search", exact=True).fill("history")
    for notice in ("#loading", ".kb-suggestions"):
        expect(tab.locator(notice)).to_have_text("Loading the search index…")
    held[0].continue_()
    expect(tab.locator(".kb-suggestions h2")).to_have_text(["History"])
    expect(tab.locator("#results h2")).to_have_text(["History"])
    expect(tab.locator("#loading")).to_be_empty()


def test_a_word_in_the_form_that_was_typed_counts_for_more_than_its_stem(page):
    assert (
        search(page, "publication") == search(page, "pubication") == ["Two of three", "Other queue"]
    )
    assert search(page, "public") == ["Other queue", "Two of three"]


@pytest.mark.parametrize("query", ["worker drops messages", "Why does the worker drop a message?"])
def test_the_phrase_comes_first_then_all_the_words_then_most(page, query):
    assert search(page, query) == ["Phrase", "Messages and drops of a worker", "Two of three"]
    assert marks(page) == ["worker", "drops", "messages"]


def test_a_word_that_is_missing_costs_no_result(page):
    assert search(page, "workflow history xyzzy") == ["History"]
    assert page.inner_text("#remark") == "Nothing here has “xyzzy”."
    assert set(search(page, "okapi xylophone")) == {"Retired", "Near numbers"}


def test_quotation_marks_ask_for_the_phrase_alone(page):
    assert search(page, '"worker drops messages"') == ["Phrase"]
    assert search(page, '"worker drops xyzzy"') == search(page, '"histroy"') == []


@pytest.mark.parametrize(
    "query", ["重试", "队", "无限重试", "队列为什么重试\uff1f", "セッション", "토큰"]
)
def test_text_without_spaces_is_found_by_any_part(page, query):
    assert search(page, query) == ["Queue"]
    assert marks(page)
    assert page.inner_text("#remark") == ""


def test_the_page_and_the_index_split_text_alike(page):
    samples = "getURLs HTTPServer OAuth2Token __init__.py a/.git/b @scope/pkg@1.2.3-4 --no-x v2 "
    samples += "4CC5B46 v0.80.x V2.X GHSA-7R34-79R5 rust-v0.4.0-beta.1 python3.11 1.0rc1 Ünï ﬁle İstanbul ΟΔΟΣ हिन्दी ภาษาไทย 𠮷野家 ｶﾞｲﾄﾞ a…b x²"
    split = """async (text) => {
      const { namesIn, compoundsOf } = await import("kbgen/query.js");
      return [namesIn(text).flatMap((name) => name.words), namesIn(text).flatMap(compoundsOf)];
    }"""
    for text in samples.split():
        words, compounds = page.evaluate(split, text)
        assert words == terms_in(text).words, text
        assert set(compounds) <= terms_in(text).compounds, text


def test_a_list_is_the_same_typed_or_opened_whatever_came_before(page, tab, base):
    for earlier in ("qa5999", "qb5999", "qa9999999", "qb1"):
        assert search(page, earlier)
    for query in ("q", "qa", "qa9", "s"):
        assert visit(tab, base, urlencode({"q": query})) == search(page, query) != []
        tab.get_by_label("Search", exact=True).press_sequentially(query)
        expect(tab.locator(".kb-suggestions h2 a")).to_have_text(titles(page)[:5])


@pytest.mark.parametrize(
    ("part", "answer"),
    [
        ("words-*", {"status": 503}),
        ("words-*", {"body": "<h1>Sign in</h1>"}),
        ("record-*", {"status": 404}),
        ("contents.json", {"status": 503}),
    ],
)
def test_a_part_of_the_index_that_is_lost_is_not_taken_for_no_match(browser, base, part, answer):
    page = browser.new_page()
    page.route(f"**/{part}", lambda route: route.fulfill(**answer))
    assert visit(page, base, "q=history") == []
    expect(page.get_by_role("alert")).to_contain_text("Search failed")
    expect(page.locator("#everything h2:visible")).to_have_count(len(RECORDS) + 1)
    page.get_by_label("Search", exact=True).fill("history")
    expect(page.locator(".kb-suggestions")).to_contain_text("Search failed")
    expect(page.locator(".kb-suggestions a")).to_have_attribute("href", f"{base.url}browse/")

    page.unroute(f"**/{part}")
    page.get_by_label("Search the findings").press("Enter")
    expect(page.locator("#results h2")).to_have_text(["History"])
    expect(page.get_by_role("alert")).to_be_hidden()
    page.context.close()


def test_defect_and_capability_each_include_both(tab, base):
    assert visit(tab, base, "half=capability") == ["Near numbers", "Ignored files"]
    assert visit(tab, base, "half=both") == ["Near numbers"]
    tab.get_by_role("checkbox", name="Both 1").uncheck()
    tab.get_by_role("checkbox", name="Defect 13").check()
    expect(tab.locator("#status")).to_have_text("13 results")
    assert "Near numbers" in titles(tab)
    assert "Ignored files" not in titles(tab)


def test_severity_is_shown_and_sorts_and_filters(tab, base):
    visit(tab, base)
    tab.get_by_label("Sort by").select_option("severity")
    expect(tab.locator("#results .kb-severity")).to_have_text(
        ["Critical severity", "High severity", "Low severity"]
    )
    assert titles(tab)[:3] == ["Escape", "History", "Phrase"]
    assert visit(tab, base, "severity=low&severity=critical") == ["Phrase", "Escape"]
    assert visit(tab, base, "q=0.4.0&sort=severity")[:2] == ["Escape", "History"]


def test_how_far_it_was_checked_is_a_filter_and_the_old_address_works(tab, base):
    assert visit(tab, base, "checked=content") == ["History"]
    expect(tab.get_by_role("checkbox", name="Cited lines exist 9")).not_to_be_checked()
    expect(tab.get_by_role("group", name="Evidence")).to_have_count(0)
    assert visit(tab, base, "evidence=verified&q=unencrypted") == ["History"]
    expect(tab.get_by_role("checkbox", name="Verified in git")).to_be_checked()
    assert visit(tab, base, "evidence=failed") == []


def test_a_result_is_the_row_of_the_plain_list_with_its_flag(page):
    for query, flag, badges in (("slip", "Corrected", 1), ("okapi", "Superseded", 0)):
        [title] = search(page, query)
        row = page.locator("#results li")
        expect(row.locator(".kb-flag")).to_have_text(flag)
        expect(row.locator(".kb-lines, .kb-content, .kb-verified")).to_have_count(badges)
        plain = page.locator("#everything li").filter(has_text=re.compile(f"^{title}"))
        assert row.locator(".kb-meta").inner_html() == plain.locator(".kb-meta").inner_html()


def test_results_remarks_and_failure_are_accessible_on_a_phone_in_either_theme(tab, base):
    tab.set_viewport_size({"width": 360, "height": 740})
    visit(tab, base, "q=sanbox+xyzzy&half=defect")
    tab.evaluate("failure.hidden = false; filters.open = true")
    tab.get_by_label("Search", exact=True).fill("histroy")
    expect(tab.locator(".kb-suggestions")).to_contain_text("Showing results for “history”.")
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        assert Axe().run(tab).response["violations"] == []
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
