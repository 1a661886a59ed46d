"""A badge says how far a finding was checked, and no more."""

import json

from tests.site.reading import facts, page, text, texts
from tests.support.upstream import HOME, numbered


def test_each_depth_of_checking_has_its_own_words_and_shape(kb, small):
    quoted = {"url": small.link, "quote": "number 4"}
    search = {"pattern": "codec", "at": small.pin, "expect": "none"}
    kb.finding(small.link, id="lines")
    kb.finding(f"{HOME}/releases/tag/v1.0.0", id="tag")
    kb.finding(f"{HOME}/commit/{small.pin}", quoted | {"role": "context"}, id="context")
    kb.finding(small.link, id="search", searches=[search])
    kb.finding(quoted, id="old", status="superseded", superseded_by="one")
    assert small.build().code == 0
    expected = {
        "one": ("kb-content", "Quoted text found"),
        "search": ("kb-content", "Search result confirmed"),
        "lines": ("kb-lines", "Cited lines exist"),
        "tag": ("kb-existence", "Only links checked"),
        "context": ("kb-existence", "Only links checked"),
    }
    listed = {
        row.a["href"].split("/")[-2]: (badge["class"][1], badge.text)
        for row in page(small.site, "browse").select(".kb-cards > li")
        for badge in row.select(".kb-state")[-1:]
    }
    assert listed == expected
    for name, (_, words) in expected.items():
        assert facts(page(small.site, f"findings/{name}"))["Evidence"].startswith(f"{words} on ")
    published = json.loads((small.site / "findings.json").read_text())["findings"]
    assert {finding["evidence"] for finding in published} == {"verified"}


def test_a_quoted_hunk_message_or_changelog_entry_is_shown_as_what_it_is(kb, small, upstream):
    notes = "# Changes\n\n## 1.1.0\n\n- Retries are capped.\n\n## 1.0.0\n\n- First.\n"
    files = {"app.py": numbered(20).replace("number 9", "<capped>"), "CHANGELOG.md": notes}
    commit = f"{HOME}/commit/{upstream.commit(files, 'Stop retrying for ever')}"
    upstream.tag("v1.1.0")
    kb.finding(
        {"url": commit, "quote": "line <capped>"},
        {"url": commit, "quote": "retrying for ever"},
        {"url": f"{HOME}/releases/tag/v1.1.0", "quote": "Retries are capped"},
    )
    assert small.build().code == 0
    hunk, message, entry = page(small.site, "findings/one").select("#receipts .kb-receipt")
    assert texts(hunk, ".kb-caption") == ["From its changes to app.py:"]
    assert (texts(hunk, "del"), texts(hunk, "ins mark")) == (["-line number 9"], ["line <capped>"])
    assert texts(message, "mark") == ["retrying for ever"] and not message.select(".kb-code a")
    assert entry.select_one("#receipt-3-L5 mark").text == "Retries are capped"
    assert ["upstream's word" in text(shown) for shown in (hunk, message, entry)] == [
        False,
        True,
        True,
    ]
