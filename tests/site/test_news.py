"""A subscriber and an advisory database follow a base through a series of commits and builds."""

import json
import os
from xml.etree import ElementTree

import pytest
from reader import make_reader

from tests.support.upstream import Upstream, numbered

ATOM = {"": "http://www.w3.org/2005/Atom"}
TITLE = "The widget retries"


class Publication:
    """A base in a git repository of its own, and a feed client that follows its site."""

    def __init__(self, kb, upstream, server, tmp_path):
        self.kb, self.server = kb, server
        self.repository = Upstream(tmp_path / "own")
        kb.root = kb.root.rename(self.repository.path / "kb")
        kb.write(".gitignore", "build\n")
        pin = upstream.commit({"app.py": numbered(20)}, on="2026-01-05")
        upstream.tag("v1.0.0")
        self.receipt = {"url": upstream.link(pin, "app.py", 3, 5), "quote": "number 4"}
        self.client = make_reader(str(tmp_path / "client.sqlite"), feed_root=str(tmp_path))
        self.client.add_feed("own/kb/build/feed.xml")
        self.fields = {}

    def edit(self, on=None, **fields):
        self.fields |= fields
        self.kb.finding(self.receipt, **self.fields)
        if on:
            self.repository.commit(on=on)

    def build(self, *flags):
        run = self.kb.run("build", f"--repo=widget={self.server.url}", *flags)
        assert run.code == 0, run.out + run.err
        return run

    def unread(self, *flags):
        """Build, and give the day and the title of what the client shows as new."""
        self.build(*flags)
        self.client.update_feed("own/kb/build/feed.xml")
        self.entries = list(self.client.get_entries(read=False))
        for entry in self.entries:
            self.client.mark_entry_as_read(entry)
        return sorted(f"{entry.published:%m-%d} {entry.title}" for entry in self.entries)

    def feed(self, name):
        return ElementTree.parse(self.kb.root / "build/feed.xml").findtext(name, namespaces=ATOM)

    def modified(self):
        return json.loads((self.kb.root / "build/osv/x_KBGEN-one.json").read_text())["modified"]


@pytest.fixture
def site(kb, upstream, server, tmp_path, monkeypatch):
    # The copy of feedparser inside `reader` needs a module that nothing installs.
    monkeypatch.setenv("READER_NO_VENDORED_FEEDPARSER", "1")
    site = Publication(kb, upstream, server, tmp_path)
    yield site
    site.client.close()


def test_a_subscriber_sees_each_piece_of_news_once(site, upstream, cache, monkeypatch, tmp_path):
    fix = upstream.commit({"app.py": numbered(20).replace("number 4", "four")}, on="2026-02-01")
    upstream.tag("v1.1.0")
    site.edit("2026-09-01", status="draft")
    assert site.unread() == []
    site.edit("2026-09-02", status=None)
    assert site.unread() == [f"09-02 {TITLE}"]

    # The finding is dated June and its fix February. Both are news when they are recorded.
    site.edit("2026-09-03", fixed=[f"{upstream.home}/commit/{fix}"])
    assert site.unread() == [f"09-03 Fixed in 1.1.0: {TITLE}"]

    first = {"date": "2026-09-04", "note": "It said twice"}
    second = {"date": "2026-09-04", "note": "It named the wrong flag"}
    site.edit("2026-09-04", corrections=[first])
    assert site.unread() == [f"09-04 Correction: {TITLE}"]
    site.edit("2026-09-04", corrections=[second, first])
    assert site.unread() == [f"09-04 Correction: {TITLE}"]
    assert site.entries[0].summary == "It named the wrong flag."

    # Rewording and moving a record are no news.
    site.edit("2026-09-05", corrections=[second, first | {"note": "It said two times"}])
    (site.kb.root / "findings/old").mkdir()
    (site.kb.root / "findings/one.md").rename(site.kb.root / "findings/old/one.md")
    site.repository.commit(on="2026-09-06")
    assert site.unread() == []
    (site.kb.root / "findings/old/one.md").unlink()
    site.edit("2026-09-06")

    # Nor is an outage, with or without a cache, or its end.
    site.server.fault = lambda request: request.reply(500)
    assert site.unread() == []
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "empty"))
    assert site.unread() == []
    site.server.fault = None
    assert site.unread() == []

    site.kb.finding(site.receipt, id="two", title="An old story", date="2026-01-06")
    site.edit("2026-09-08", status="superseded", superseded_by="two")
    assert site.unread() == ["09-08 An old story", f"09-08 Superseded: {TITLE}"]
    assert site.feed("updated") == "2026-09-08T12:00:00Z"
    assert site.client.get_entry_counts().total == 6
    llms = (site.kb.root / "build/llms.txt").read_text()
    assert "This finding is superseded. Read instead: [An old story](findings/two/)." in llms


def test_a_fix_is_news_again_when_it_is_released(site, upstream):
    fix = upstream.commit({"app.py": numbered(20).replace("number 4", "four")}, on="2026-08-01")
    site.edit("2026-09-01", fixed=[f"{upstream.home}/commit/{fix}"])
    assert f"09-01 A fix is recorded, in no known release: {TITLE}" in site.unread()
    upstream.tag("v1.1.0", on="2026-10-10")
    assert site.unread() == [f"10-10 Fixed in 1.1.0: {TITLE}"]


def test_a_supersession_is_news_when_its_successor_is_published(site):
    site.kb.finding(site.receipt, id="two", title="Another", status="draft")
    site.edit("2026-09-01", status="superseded", superseded_by="two")
    assert site.unread() == [f"09-01 {TITLE}"]
    site.kb.finding(site.receipt, id="two", title="Another", half="capability")
    site.repository.commit(on="2026-09-09")
    assert site.unread() == ["09-09 Another", f"09-09 Superseded: {TITLE}"]
    assert site.modified().startswith("2026-09-09")


def test_a_branch_counts_from_its_merge(site):
    site.kb.finding(site.receipt, id="two", title="Another")
    site.repository.commit(on="2026-09-01")
    site.repository.switch("work", "main")
    site.edit("2026-09-02")
    site.repository.switch("main")
    site.repository.merge("work", "Merge", on="2026-09-20")
    assert site.unread() == ["09-01 Another", f"09-20 {TITLE}"]


def test_modified_moves_forward_with_every_edit_and_release(site, upstream):
    seen = []

    def build():
        site.build()
        seen.append(site.modified())

    site.edit("2026-09-01T15:00", corrections=[{"date": "2026-09-01"}])
    build()
    site.build()
    assert site.modified() == seen[0] and seen[0].startswith("2026-09-01T15:00:00")
    upstream.commit(on="2026-09-01T18:00")
    upstream.tag("v1.0.1")
    build()
    # This one is committed on a machine whose clock is behind.
    site.edit("2026-08-01", corrections=None, title="Another title")
    build()
    site.edit(consequence="Not yet committed.")
    build()
    assert seen == sorted(set(seen)) and len(seen) == 4


def test_a_shallow_clone_goes_by_the_records_dates_and_keeps_the_ids(site, tmp_path):
    site.edit("2026-09-01")
    site.edit("2026-09-04", corrections=[{"date": "2026-09-03"}])
    assert "own dates" not in site.build().out
    assert len(site.unread()) == 2 and site.feed("subtitle") is None

    site.repository.clone(tmp_path / "shallow", "--depth=1")
    site.repository.path.rename(tmp_path / "whole")
    (tmp_path / "shallow").rename(site.repository.path)
    assert "own dates, since the base's clone is shallow" in site.build().out
    assert site.unread() == []
    assert site.feed("entry/published") == "2026-09-03T00:00:00Z"
    assert "dates that their records state" in site.feed("subtitle")


def test_with_no_history_an_edit_still_moves_the_feed_and_modified(site):
    first, second = ({"date": "2026-09-04", "note": note} for note in ("First", "Second"))
    site.edit(corrections=[first])
    for file in ("findings/one.md", "kbgen.yml"):
        os.utime(site.kb.root / file, (0, 0))
    assert "the base has not been committed" in site.build().out
    site.unread()
    before = site.feed("updated"), site.modified()
    site.edit(corrections=[second, first])
    assert site.unread() == [f"09-04 Correction: {TITLE}"]
    assert "Second." in site.entries[0].summary
    assert site.feed("updated") > before[0] and site.modified() > before[1]
