"""Why something is unchecked or unknown, in words for someone who has never run kbgen."""

import re

import pytest

from kbgen.site.views.reasons import for_readers
from tests.site.reading import page, text, texts
from tests.support.upstream import HOME

OURS = re.compile(r"git said|fatal|kbgen was|cache|checkout|declared|placed|its pin|ancestor|held")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "The repository could not be reached."),
        (("--offline",), "The site was built without reading it."),
    ],
)
def test_a_repository_out_of_reach_is_told_without_gits_words_or_ours(kb, small, flags, said):
    stranger = f"https://github.com/other/thing/commit/{small.pin}"
    kb.finding(small.link, stranger, channel="tagged-release", versions=["1.0.0"], fixed="2.0.0")
    nowhere = (kb.root / "nowhere").as_uri()
    assert kb.run("build", "--repo", f"widget={nowhere}", *flags).code == 0
    html = page(small.site, "findings/one")
    own, other = texts(html, "#receipts footer > p")
    assert own.startswith(said)
    assert other.endswith("is not a repository that this site checks.")
    assert text(html.select_one(".kb-verdict")).endswith(
        "The author says that it is in 1.0.0 and was fixed in 2.0.0."
    )
    assert OURS.findall(text(html.article)) == []


def test_a_check_that_passed_is_told_plainly_too(kb, small, upstream):
    fix = {"url": f"{HOME}/commit/{upstream.commit({'app.py': 'mended'})}", "version": "1.1.0"}
    upstream.tag("v1.1.0")
    kb.finding(f"{HOME}/commit/{small.pin}", channel="tagged-release", fixed=[fix])
    kb.finding("https://example.org/blog", id="hearsay")
    assert small.build().code == 0
    claims = text(page(small.site, "findings/one").select_one("#claims"))
    assert "(it is in the release's history)" in claims
    assert OURS.findall(claims) == []
    marks = texts(page(small.site, "browse"), ".kb-meta .kb-state")
    assert {"Versions unknown", "Fixed in 1.1.0"} <= set(marks)


def test_quoted_words_are_never_reworded():
    message = '"run the checkout" is not in the checkout'
    assert (
        for_readers(message) == '"run the checkout" is not in this site\'s copy of the repository'
    )
