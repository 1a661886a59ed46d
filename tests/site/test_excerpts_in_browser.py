"""Cited lines by keyboard, on a phone and on paper."""

from playwright.sync_api import expect

from tests.site.hosting import PHONE, scrolls_sideways, served

CUT_OFF = """blocks => blocks.filter((block) =>
  block.scrollWidth > block.clientWidth + 1 || block.getBoundingClientRect().right > innerWidth
).map((block) => block.outerHTML.slice(0, 80))"""

LINES_OF_FIRST_WORD = """mark => {
  const word = new Range();
  word.selectNode(document.createTreeWalker(mark, NodeFilter.SHOW_TEXT).nextNode());
  return word.getClientRects().length;
}"""


def test_one_tab_reaches_the_quoted_line_and_the_arrows_any_other(tab, hosts):
    tab.goto(f"{hosts['sub-path']}findings/retries/", wait_until="networkidle")
    tab.locator("#receipt-2 summary").first.focus()
    tab.keyboard.press("Tab")
    expect(tab.locator("#receipt-2-L500 > a")).to_be_focused()
    for key in (*["ArrowDown"] * 7, "Enter"):
        tab.keyboard.press(key)
    assert tab.url.endswith("#receipt-2-L507")
    expect(tab.locator("#receipt-2-L507")).to_be_in_viewport()
    expect(tab.locator("#receipt-2 .kb-code a[tabindex='0']")).to_have_count(1)


def test_no_part_of_a_long_line_is_hidden_on_a_phone_or_on_paper(kb, small, upstream, tab):
    line = " " * 24 + "start(" + "argument, " * 30 + "the_quoted_words=True" + ", more" * 20 + ")"
    link = upstream.link(upstream.commit({"long.py": f"{line}\n"}), "long.py", 1)
    body = f"```\n{line}\n```\n\n| a | b |\n|---|---|\n| `{'wide_' * 40}` | 2 |\n"
    kb.finding({"url": link, "quote": "the_quoted_words=True"}, body=body)
    small.build()
    with served(small.site) as host:
        tab.set_viewport_size(PHONE)
        tab.goto(f"{host}findings/one/#receipt-1", wait_until="networkidle")
        expect(tab.locator("mark")).to_be_in_viewport(ratio=1)
        assert tab.eval_on_selector_all(".kb-code, .kb-code code", CUT_OFF) == []
        assert not scrolls_sideways(tab)
        assert tab.locator("mark").evaluate(LINES_OF_FIRST_WORD) == 1
        tab.emulate_media(media="print")
        for width in (700, 900):
            tab.set_viewport_size({"width": width, "height": 1000})
            blocks = ".kb-code, .kb-code code, pre, pre code, .kb-scroll, table"
            assert tab.eval_on_selector_all(blocks, CUT_OFF) == []
