"""`verify`, `build`, `serve` and `drift --pages` on a base with a saved page."""
# ruff: noqa: RUF001

import json
from types import SimpleNamespace

import pytest
from bs4 import BeautifulSoup

from kbgen.evidence.options import Options
from kbgen.pipeline.changed_since import changed_since
from kbgen.pipeline.verify import verify
from kbgen.pipeline.verify_again import verify_again
from kbgen.records.base import load_base
from tests.site.test_serve import get, serving
from tests.support.base import KnowledgeBase
from tests.support.web import html

PAGE = html("<p>Elsewhere zebras graze.</p><p>A tool’s limit is 30 seconds &lt;b&gt; at most.</p>")
QUOTE = "tool's limit is 30"


@pytest.fixture
def saved(kb, web, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1780306200")
    url = web.put("/limits", PAGE)
    kb.finding({"url": url, "quote": QUOTE})
    assert kb.run("pin", "--pages", "--allow-private").code == 0
    web.requests.clear()
    return SimpleNamespace(url=url, copy=next((kb.root / "pages").glob("*/*")))


def checked(kb):
    return kb.run("verify", "--format=json")


def test_the_quote_is_verified_with_the_server_gone(kb, web, saved):
    web.stop()
    for _cold_and_warm in range(2):
        run = checked(kb)
        (check,) = run.checks()
        assert (run.code, check["status"], check["basis"]) == (0, "verified", "saved-page")
        assert (check["saved_on"], check["proof"]) == ("2026-06-01", "content")
        assert check["excerpt"] == "A tool’s limit is 30 seconds <b> at most."


@pytest.mark.parametrize(("quote", "rule"), [("is 60", "quote-missing"), ("is 3", "quote-partial")])
def test_a_wrong_quote(kb, saved, quote, rule):
    kb.finding({"url": saved.url, "quote": quote})
    assert checked(kb).rules == [rule]


@pytest.mark.parametrize(
    ("old", "new"), [("zebras", "horses"), ("2026-06", "2025-06"), ("sha", "")]
)
def test_an_edited_copy_fails_though_the_record_passed_before(kb, saved, old, new):
    assert checked(kb).code == 0
    saved.copy.write_text(saved.copy.read_text().replace(old, new))
    run = checked(kb)
    assert (run.code, run.rules, run.statuses()) == (1, ["page-altered"], ["failed"])
    assert kb.run("pin", "--pages", "--allow-private").code == 1
    assert kb.run("drift", "--pages", "--allow-private").code == 1
    saved.copy.unlink()
    assert checked(kb).statuses() == ["listed"]


@pytest.mark.parametrize(("start", "line_end"), [(b"\xef\xbb\xbf", b"\r\n"), (b"", b" \n")])
def test_a_copy_that_a_checkout_or_an_editor_respaced_is_the_same(kb, saved, start, line_end):
    saved.copy.write_bytes(start + saved.copy.read_bytes().replace(b"\n", line_end).rstrip())
    assert checked(kb).statuses() == ["verified"]


def test_one_pages_copy_cannot_stand_for_another(kb, web, saved):
    other = web.put("/other", html("<p>Other</p>"))
    assert kb.run("cite", other, "--quote", "Other").code == 0
    (others_copy,) = (kb.root / "pages").glob("*other*/*")
    others_copy.write_bytes(saved.copy.read_bytes())
    kb.finding({"url": other, "quote": QUOTE})
    assert checked(kb).rules == ["page-altered"]


def test_a_saved_quote_lifts_the_warning_about_web_pages(kb, saved):
    kb.configure()
    assert kb.run("validate", "--format=json").rules == []
    saved.copy.unlink()
    assert kb.run("validate", "--format=json").rules == ["no-pinned-receipt"]


def test_a_name_that_only_the_saved_page_has_is_not_doubted(kb, web, upstream):
    kb.configure()
    commit = upstream.commit({"app.py": "def work():\n    pass\n"})
    code = {"url": upstream.link(commit, "app.py", 1), "quote": "def work"}
    page = {"url": web.put("/docs", html("<p>Set cloud_retry_limit to 3.</p>")), "quote": "to 3"}
    body = "The hosted service obeys `cloud_retry_limit`.\n"
    kb.finding(code, body=body)
    assert kb.verify(upstream).rules == ["name-missing"]
    kb.finding(code, page, body=body)
    kb.run("pin", "--pages", "--allow-private")
    assert kb.verify(upstream).rules == []


def test_an_edited_copy_is_noticed_by_serve(kb, saved):
    before = verify(load_base(kb.root), compare=True)
    saved.copy.write_text("edited")
    after = verify_again(before, {saved.copy.relative_to(kb.root).as_posix()}, Options())
    assert [found.rule for found in after.diagnostics] == ["page-altered"]


def test_an_edited_or_deleted_copy_is_noticed_by_changed_since(upstream, web):
    kb = KnowledgeBase(upstream.path / "kb")
    kb.finding(web.put("/limits", PAGE))
    kb.finding(web.put("/other", PAGE), id="two")
    kb.run("pin", "--pages", "--allow-private")
    upstream.commit()

    def selected():
        return [record.id for record in changed_since(load_base(kb.root), "main").records]

    assert selected() == []
    (copy,) = (kb.root / "pages").glob("*limits*/*")
    copy.write_text("edited")
    assert selected() == ["one"]
    copy.unlink()
    assert selected() == ["one"]


def test_the_site_shows_the_passage_and_never_the_copy(kb, saved):
    assert kb.run("build").code == 0
    site = kb.root / "build"
    page = BeautifulSoup((site / "findings/one/index.html").read_text(), "html.parser")
    passage = page.select_one(".kb-passage")
    assert passage.text == "A tool’s limit is 30 seconds <b> at most."
    assert passage.mark.text == "tool’s limit is 30"
    assert page.find("a", href=f"{saved.url}#:~:text=tool%E2%80%99s%20limit%20is%2030")
    for words in ("saved on 1 June 2026", "the author’s word", "found in a saved page"):
        assert words in page.text
    assert not any(b"zebra" in file.read_bytes() for file in site.rglob("*") if file.is_file())
    (finding,) = json.loads((site / "findings.json").read_text())["findings"]
    assert finding["evidence"] == "saved-page"


def test_no_setting_publishes_the_copies(kb, saved):
    assert "where the base keeps saved pages" in kb.run("build", "--out", kb.root / "pages").err
    kb.write("mkdocs.yml", "docs_dir: pages\n")
    assert "would publish pages/" in kb.run("build").err


def test_verify_build_and_serve_ask_the_server_nothing(kb, web, saved, upstream):
    kb.finding({"url": web.put("/unsaved", PAGE), "quote": QUOTE}, id="two")
    for command in ("validate", "verify", "build", "drift", "pin"):
        assert kb.run(command).code == 0
    with serving(kb, upstream) as (address, _):
        assert "kb-passage" in get(f"{address}findings/one/")
    assert web.requests == []


@pytest.mark.parametrize(
    ("answer", "state", "survives", "code"),
    [
        ({"body": PAGE.replace("zebras", "horses")}, "unchanged", True, 0),
        ({"body": PAGE.replace("30", "60")}, "changed", False, 1),
        ({"body": PAGE.replace("30", "300")}, "changed", False, 1),
        ({"status": 301, "Location": "/new"}, "moved", True, 0),
        ({"status": 404}, "gone", None, 1),
        ({"status": 500}, "unchecked", None, 3),
        ({"body": html("<input type=password>Members only")}, "unchecked", None, 3),
    ],
)
def test_drift(kb, web, saved, answer, state, survives, code):
    web.put("/new", PAGE)
    web.put("/limits", **answer)
    run = kb.run("drift", "--pages", "--allow-private", "--format=json", "--fail-on=changed,gone")
    (drift,) = run.json["drift"]
    assert (drift["state"], drift["quote_survives"], run.code) == (state, survives, code)
    assert list((kb.root / "pages").glob("*/*")) == [saved.copy]


def test_drift_shows_new_words_around_a_quote_and_compares_a_bare_link_whole(kb, web, saved):
    kb.finding(saved.url, web.put("/unsaved", PAGE), id="two")
    web.put("/limits", PAGE.replace("A tool", "Only a test tool"))
    assert kb.run("drift", "--pages", "--allow-private").out.replace(web.address, "") == (
        "findings/one.md:9: /limits\n"
        "  unchanged: the quote is still there, but the words around it differ\n"
        "    | -A tool’s limit is 30 seconds <b> at most.\n"
        "    | +Only a test tool’s limit is 30 seconds <b> at most.\n"
        "findings/two.md:9: /limits\n"
        "  changed: its text differs from the copy of 1 June 2026, and no `quote` says which words matter\n"
        "\n2 receipts compared with the web: 1 unchanged, 1 changed.\n"
        "1 link has neither a quote nor a copy; `kbgen pin --pages` saves one.\n"
    )
