import pytest

from kbgen.records.base import load_base
from tests.authoring.samples import contents
from tests.support.upstream import HOME, numbered


@pytest.fixture
def commits(upstream):
    """v1.0 in May; main moves late on 1 June, the findings' date, and again in July."""
    made = [upstream.commit({"a.py": numbered(9)}, on="2026-05-01")]
    upstream.tag("v1.0")
    upstream.switch("side", "main")
    upstream.commit({"side.py": "merged later\n"}, on="2026-06-01T23:45")
    upstream.switch("main")
    made.append(upstream.commit({"b.py": "b\n"}, on="2026-06-01T23:30"))
    made.append(upstream.merge("side", "Merge", on="2026-07-01"))
    return made


@pytest.fixture
def pin(kb, upstream, commits):
    return lambda *args, at=upstream.url: kb.run("pin", "--repo", f"widget={at}", *args)


def pins(kb):
    found = load_base(kb.root).config.sources["widget"].pins
    return {name: (pin.commit, pin.sha256) for name, pin in found.items()}


RECORD = """\ufeff
---
# Was {home}/blob/v1.0/a.py
date: 1 Jun 2026
title:   "Retries"   # as agreed
Receipts:
    - '{home}/blob/{tag}/a.py?plain=1#L1C2-L3C4'  # one
    - quote: line number 2
      URL: "<{home}/blob/{branch}/a.py#L2>"
    - {{url: "{home}/commit/{short}", note: "{home}/blob/{branch}/a.py"}}
status: imported
source: widget
---
See [{home}/blob/{tag}/a.py]({home}/blob/{tag}/a.py),
`{home}/tree/{branch}`, {home}/blob/{tag}/a.py and `curl {home}/blob/v1.0/a.py`.
https://raw.githubusercontent.com/acme/widget/{full}/a.py and {home}/releases/tag/v1.0.

```
{home}/blob/main/a.py
```""".replace("\n", "\r\n")


def test_only_the_refs_change(kb, pin, upstream, commits):
    first, june, _ = commits
    names = {"tag": "v1.0", "branch": "main", "short": first[:7], "full": "refs/tags/v1.0"}
    path = kb.write("findings/one.md", RECORD.format(home=HOME, **names))
    settings = f"sources:\r\n  widget:  # ours\r\n    repo: '{HOME}'\r\n"
    kb.write("kbgen.yml", settings + "\r\n# Last\r\ntitle: T")
    before = contents(kb.root)
    assert f"+    - '{HOME}/blob/{first}/a.py" in pin("--dry-run").out
    assert contents(kb.root) == before

    done = pin()
    assert done.code == 0
    assert f"one.md:9: estimate: a.py at main was about {june[:12]} on 2026-06-01" in done.out
    ids = {"tag": first, "branch": june, "short": first, "full": first}
    assert path.read_bytes().decode() == RECORD.format(home=HOME, **ids)
    added = f'    pins:\r\n      "v1.0":\r\n        commit: {first}\r\n'
    assert contents(kb.root)["kbgen.yml"].decode() == settings + added + "\r\n# Last\r\ntitle: T"
    assert pin().out == "There is nothing to pin.\n"
    assert set(kb.verify(upstream).statuses()) == {"verified"}


def test_a_name_with_slashes_and_one_that_is_also_in_the_address(kb, pin, upstream, commits):
    upstream.git("branch", "fix/a", commits[0])
    upstream.tag("widget", commits[0])
    upstream.tag("widget@2.0", commits[0])
    kb.finding(*(upstream.link(ref, "a.py") for ref in ("fix/a", "widget", "widget%402.0")))
    assert pin().code == 0
    urls = {receipt.url for receipt in load_base(kb.root).records[0].meta.receipts}
    assert urls == {upstream.link(commits[0], "a.py")}


@pytest.mark.parametrize(
    ("url", "fields", "code", "said"),
    [
        (f"{HOME}/blob/gone/a.py", {}, 1, "no tag or branch `gone`"),
        (f"{HOME}/blob/side/a.py", {}, 1, "both a tag and a branch"),
        (f"{HOME}/blob/main/side.py", {}, 1, "which has no such path"),
        (f"{HOME}/blob/main/a.py", {"date": "2026-04-30"}, 1, "had no commit by 2026-04-30"),
        (f"{HOME}/blob/main/a.py", {"date": None}, 1, "it has none"),
        (f"{HOME}/commit/fffffff", {}, 3, "can't be asked for a short id"),
        ("https://github.com/other/thing/blob/main/a.py", {}, 3, "not a declared source"),
    ],
)
def test_what_cant_be_pinned_is_left_and_the_rest_is_done(
    kb, pin, upstream, commits, url, fields, code, said
):
    upstream.tag("side", commits[0])
    path = kb.finding(url, upstream.link("v1.0", "a.py"), **fields)
    done = pin()
    assert done.code == code and said in done.out
    assert url in path.read_text() and commits[0] in path.read_text()


def test_a_checkout_that_ends_before_the_date_gives_no_estimate(kb, pin, upstream, commits):
    stale = kb.finding(upstream.link("main", "a.py"), id="late", date="2026-08-01")
    covered = kb.finding(upstream.link("main", "a.py"))
    done = pin(at=upstream.path)
    assert done.code == 3 and "may be behind" in done.out
    assert "/main/" in stale.read_text() and commits[1] in covered.read_text()
    assert pin().code == 0 and commits[2] in stale.read_text()


def test_an_unreachable_upstream_changes_nothing(kb, pin, upstream, tmp_path):
    kb.finding(upstream.link("v1.0", "a.py"), versions=["1.0"])
    before = contents(kb.root)
    assert pin(at=(tmp_path / "gone").as_uri()).code == 3
    assert contents(kb.root) == before


def test_a_findings_release_is_recorded_once_with_its_hash(kb, pin, upstream, commits, index):
    sha256 = index.publish("1.0", {"a.py": "a\n"})
    kb.configure(package="pkg:pypi/widget")
    kb.finding(upstream.link("v1.0", "a.py"), versions=["1.0", "untagged-7"])
    assert pin().code == 0
    assert pins(kb) == {"1.0": (commits[0], sha256)}


def test_a_half_pin_is_completed_and_a_search_needs_its_release(kb, pin, commits, index):
    sha256 = index.publish("1.0", {"a.py": "a\n"})
    kb.configure(package="pkg:pypi/widget", pins={"v1.0": commits[0]})
    assert pin("--release", "1.0").code == 0
    assert pins(kb) == {"v1.0": (commits[0], sha256)}
    assert pin("--release", "widget=9.9").code == 1
    kb.finding(HOME, searches=[{"pattern": "x", "at": "9.9", "expect": "none"}])
    assert "9.9: no such tag or package" in pin().out


def test_a_moved_tag_replaces_no_pin_and_pins_no_link(kb, pin, upstream, commits):
    kb.configure(pins={"1.0": commits[1]})
    kb.finding(upstream.link("v1.0", "a.py"))
    before = contents(kb.root)
    assert (pin().code, pin("--release", "1.0").code) == (1, 1)
    assert contents(kb.root) == before


def test_an_unreadable_record_is_named_and_a_withdrawn_one_left(kb, pin, upstream):
    kb.write("findings/bad.md", "---\na: b: c\n---\n")
    kb.finding(upstream.link("v1.0", "a.py"), status="withdrawn")
    before = contents(kb.root)
    done = pin()
    assert done.code == 1 and "findings/bad.md:2: error" in done.out
    assert contents(kb.root) == before


def test_a_link_at_a_version_finds_its_tag(kb, pin, commits):
    path = kb.finding(f"{HOME}/blob/1.0/a.py")
    assert pin().code == 0 and f"/blob/{commits[0]}/a.py" in path.read_text()
