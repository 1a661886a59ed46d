"""Real documentation, served on loopback: kbgen's copy beside what Chromium shows."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from kbgen.records.saved_pages import read_copies
from kbgen.site.views.page_passage import with_text_fragment
from tests.support.web import Website

QUOTE = "then npm will refuse to publish it"


@pytest.fixture
def manual(program):
    docs = Path(program("npm", "apt-get install npm")).resolve().parent.parent / "docs/output"
    web = Website()
    web.put("/favicon.ico", "", "image/x-icon")
    yield web.put("/package", (docs / "configuring-npm/package-json.html").read_bytes())
    web.stop()


def test_the_copy_has_the_words_that_a_browser_shows_and_the_link_finds_them(kb, manual, tab):
    assert kb.run("cite", manual, "--quote", QUOTE).code == 0
    (copy,) = read_copies(kb.root, manual).intact
    tab.goto(with_text_fragment(manual, QUOTE))
    assert copy.text.split() == tab.inner_text("body").split()
    expect(tab.get_by_text(QUOTE)).to_be_in_viewport()
