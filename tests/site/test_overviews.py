"""Digests and profiles on the site."""

import datetime as dt
import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.site.hosting import served
from tests.site.reading import broken_links, build, facts, page, text, texts
from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME, Upstream, numbered

BUILT = dt.datetime(2026, 9, 1, tzinfo=dt.UTC)
NOT_A_FINDING = dict.fromkeys(("source", "channel", "half", "consequence"))


def overview(kb, kind, id, body, **fields):
    kb.finding(id=id, kind=kind, body=body, **(NOT_A_FINDING | {"title": id.title()} | fields))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overviews")
    kb, upstream = KnowledgeBase(folder / "base"), Upstream(folder / "upstream")
    widget = {"repo": HOME, "label": "Widget", "license": "MIT"}
    down = {"repo": "https://github.com/acme/down"}
    kb.configure({"sources": {"widget": widget, "down": down}})
    pin = upstream.commit({"app.py": numbered(20)}, on="2026-05-01")
    upstream.tag("v1.0.0")
    fix = upstream.commit({"app.py": numbered(20).replace("number 4", "four")}, on="2026-06-03")
    upstream.tag("v1.1.0")
    upstream.commit(on="2026-06-08")
    upstream.tag("v1.2.0")
    link = upstream.link(pin, "app.py", 3, 5)

    old, later = {"date": "2026-05-03"}, {"date": "2026-06-05", "note": "It said twice."}
    kb.finding(link, id="fixed", title="Fixed", date="2026-05-02", fixed=f"{HOME}/commit/{fix}")
    kb.finding(link, id="early", title="Early", date="2026-05-02", corrections=[old])
    kb.finding(link, id="late", title="Late", date="2026-05-02", corrections=[old, later])
    kb.finding(link, id="gone", title="Gone", status="withdrawn", status_date="2026-07-01")
    kb.finding(link, id="hidden", title="Hidden", status="draft")
    links = "See [a](early.md), [b](late.md), [c](gone.md) and [d](hidden.md).\n"
    overview(kb, "digest", "may", links, window="2026-05-04..2026-05-10", date="2026-05-11")
    june = f"Widget published no release. It has [these lines]({link}).\n"
    overview(kb, "digest", "june", june, window="2026-06-01..2026-06-07", date="2026-06-08")
    overview(kb, "digest", "july", "x\n", window="2026-07-01..2026-07-07", status="draft")
    account = f"It counts [lines]({link}). {links}"
    overview(kb, "profile", "account", account, source="widget", date="2026-05-20")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        patch.setenv("SOURCE_DATE_EPOCH", str(int(BUILT.timestamp())))
        run = build(kb, upstream, "--repo", f"down={(folder / 'nowhere').as_uri()}")
    assert run.code == 0, run.out + run.err
    return SimpleNamespace(path=kb.root / "build", run=run)


def test_a_digest_lists_its_window_by_itself(site):
    html = page(site.path, "findings/june")
    assert texts(html, ".kb-period-releases > *") == [
        "Widget",
        "1.1.0 3 June 2026",
        "Unknown",
        "downReleases could not be read when this site was built.",
    ]
    assert texts(html, ".kb-period-fixes li") == ["FixedWidget Fixed in 1.1.0 3 June 2026"]
    assert texts(html, ".kb-period-findings a") == ["Gone"]
    assert texts(html, ".kb-period-corrections li") == ["Late Corrected5 June 2026: It said twice."]
    assert facts(html)["Covers"].startswith("1 to 7 June 2026At least 1 release, 1 finding, 1 fix")
    assert "Widget is said to have had no release" in text(html)


def test_only_a_source_that_was_read_is_called_quiet(site):
    rows = texts(page(site.path, "findings/may"), ".kb-period-releases > *")
    assert rows[:3] == ["No release", "Widget", "Unknown"]


@pytest.mark.parametrize("address", ["findings/may", "findings/account", "sources/widget"])
def test_a_link_says_what_later_became_of_its_finding(site, address):
    body = text(page(site.path, address).select_one("#explanation, #profile .md-typeset"))
    assert body.endswith("See a, b Corrected 5 June 2026, c Now withdrawn and d.")


def test_the_newest_digest_leads_and_the_older_can_be_browsed(site):
    home = page(site.path)
    assert text(home.select_one("h2")) == "June"
    assert texts(page(site.path, "digests"), ".kb-cards h2") == ["June", "May"]
    assert texts(page(site.path, "findings/june"), "[rel=prev], [rel=next]") == ["May"]
    assert broken_links(site.path) == []


def test_a_profile_shows_its_age_and_what_came_after(site):
    section = page(site.path, "sources/widget").select_one("#profile")
    assert "Written 20 May 2026, and 3 months old on 1 September 2026" in text(section)
    since = "2 releases, 1 finding, 1 fix, 2 corrections"
    assert text(section.select_one("#since summary")) == f"Since then: {since}"
    assert facts(page(site.path, "findings/account"))["Since then"] == since


def test_they_are_listed_for_programs_and_have_no_state(site):
    data = json.loads((site.path / "findings.json").read_text())
    assert {finding["kind"] for finding in data["findings"]} == {"finding"}
    assert [digest["id"] for digest in data["digests"]] == ["june", "may"]
    assert data["digests"][1]["links"] == ["early", "late", "gone"]
    assert data["digests"][1]["window"] == {"start": "2026-05-04", "end": "2026-05-10"}
    assert data["profiles"][0]["sources"] == ["widget"]
    exported = {path.stem.partition("-")[2] for path in site.path.glob("osv/*.json")}
    assert exported == {"fixed", "early", "late", "gone"}
    assert "## Digests\n\n- [June](findings/june/)" in (site.path / "llms.txt").read_text()
    assert "<title>June</title>" in (site.path / "feed.xml").read_text()
    assert "<title>Account</title>" in (site.path / "sources/widget/feed.xml").read_text()
    for name in ("june", "account"):
        assert not page(site.path, f"findings/{name}").select("#versions, #releases, #claims")


def test_search_finds_them_by_kind_and_by_source(site, tab):
    with served(site.path) as root:
        for query, title in (("q=lines&kind=digest&source=down", "June"), ("q=counts", "Account")):
            tab.goto(f"{root}browse/?{query}")
            expect(tab.locator(".kb-cards h2:visible")).to_have_text([title], timeout=15_000)


@pytest.mark.parametrize(("days", "is_shown"), [(30, False), (31, True)])
def test_a_page_says_when_its_checks_have_grown_old(site, tab, days, is_shown):
    tab.clock.set_fixed_time(BUILT + dt.timedelta(days=days))
    tab.set_viewport_size({"width": 390, "height": 664})
    with served(site.path) as root:
        for address in ("", "findings/fixed/", "findings/june/", "sources/widget/"):
            tab.goto(root + address)
            assert tab.get_by_text(f"These checks are {days} days old.").is_visible() == is_shown
            assert tab.evaluate("document.documentElement.scrollWidth") <= 390
