"""A changelog as evidence for `versions` and `channel`."""

import pytest

import kbgen
from tests.support.upstream import HOME

OLD = "## 1.0.0 - 2026-01-10\n\n- Failed calls are retried with a pause.\n"
NEW = "- Retries are capped at `MAX_DEPTH` levels.\n"
LATEST = f"# Changelog\n\n## 1.1.0 - 2026-02-10\n\n{NEW}\n{OLD}"
NEW_LINE, OLD_LINE = 5, 9
PAGE = "https://widget.example.org/changelog"


@pytest.fixture
def history(upstream):
    """The commits at which the new entry is unreleased, and released."""
    upstream.commit({"CHANGELOG.md": f"# Changelog\n\n{OLD}"}, on="2026-01-10")
    upstream.tag("v1.0.0")
    text = f"# Changelog\n\n## Unreleased\n\n{NEW}\n{OLD}"
    unreleased = upstream.commit({"CHANGELOG.md": text}, on="2026-01-20")
    upstream.tag("v1.1.0-beta.1", on="2026-02-01")
    released = upstream.commit({"CHANGELOG.md": LATEST}, on="2026-02-10")
    upstream.tag("v1.1.0")
    upstream.commit({"a.py": "a = 1\n"}, on="2026-03-10")
    upstream.tag("v1.2.0")
    return unreleased, released


@pytest.fixture
def stated(kb, upstream):
    """Verifies a finding, and gives the rules that it tripped and its versions' statuses."""

    def stated(receipt, *versions, body='It has `MAX_DEPTH`, and retries "with a pause".'):
        kb.finding(receipt, versions=list(versions), body=body)
        result = kb.verify(upstream)
        settled = [check for check in result.checks("version") if check["status"] != "unchecked"]
        stated.bases = {check["basis"] for check in settled}
        stated.receipt = result.checks()[0]
        stated.versions = result.checks("version")
        rules = [rule for rule in result.rules if rule != "name-missing"]
        return rules, result.statuses("version")

    return stated


def test_an_entry_belongs_to_the_version_that_it_stands_under(stated, upstream, history):
    old, new = (upstream.link(history[1], "CHANGELOG.md", n) for n in (OLD_LINE, NEW_LINE))
    assert stated(old, "1.1.0") == (["changelog-version"], ["unchecked"])
    assert stated(old, "v1.0.0") == ([], ["verified"])
    assert (stated.bases, stated.receipt["basis"]) == ({"changelog"}, "git")
    assert stated(old, "1.0.0", "1.1.0") == ([], ["verified", "verified"])
    assert stated(new, "1.0.0") == (["changelog-version", "version-mismatch"], ["failed"])
    assert stated(new, "1.1.0", "1.1.0-beta.1") == ([], ["verified", "verified"])


def test_a_quote_says_which_section_of_the_whole_file(stated, upstream, history):
    receipt = {"url": upstream.link(history[1], "CHANGELOG.md"), "quote": "with a pause"}
    assert stated(receipt, "1.0.0") == ([], ["verified"])
    assert stated(receipt, "1.1.0") == (["changelog-version"], ["unchecked"])


@pytest.mark.parametrize("pinned", [False, True])
def test_pinning_the_whole_file_keeps_a_quote_from_its_page(stated, upstream, history, pinned):
    url = upstream.link(history[1] if pinned else "main", "CHANGELOG.md")
    assert stated({"url": url, "quote": "capped at MAX_DEPTH levels"}, "1.1.0")[1] == ["verified"]
    assert stated.receipt["proof"] == "content"
    stated({"url": url, "quote": "capped at MAX_WIDTH"}, "1.1.0")
    assert stated.receipt["status"] == ("failed" if pinned else "unchecked")


def test_an_older_entry_leaves_a_version_to_the_code(kb, upstream, history):
    code = upstream.link(upstream.head, "a.py", 1)
    kb.finding(upstream.link(history[1], "CHANGELOG.md", OLD_LINE), code, versions=["1.2.0"])
    result = kb.verify(upstream)
    assert result.rules == ["changelog-version"]
    assert [(c["status"], c["basis"]) for c in result.checks("version")] == [("verified", "git")]


def test_the_whole_file_stands_for_the_named_sections(stated, upstream, history):
    url = upstream.link(upstream.head, "CHANGELOG.md")
    assert stated(url, "1.0.0", "1.1.0", "1.2.0") == ([], ["verified", "verified", "unchecked"])
    assert (stated.bases, stated.receipt["proof"]) == ({"changelog"}, "existence")
    assert stated(url, "1.2.0") == ([], ["unchecked"])


def test_a_section_must_have_one_of_the_findings_names_or_quotations(stated, upstream, history):
    url = upstream.link(upstream.head, "CHANGELOG.md")
    body = "`MAX_DEPTH` caps the retries."
    assert stated(url, "1.0.0", "1.1.0", body=body) == ([], ["unchecked", "verified"])
    unchecked = stated.versions[0]
    assert "section for 1.0.0 has none of the finding's names" in unchecked["message"]
    assert '"Retries are capped at `MAX_DEPTH` levels." under 1.1.0' in unchecked["hint"]

    assert stated(url, "1.0.0", body="Failed calls get a pause.") == ([], ["unchecked"])
    assert '"Failed calls are retried with a pause." under 1.0.0' in stated.versions[0]["hint"]
    assert stated(url, "1.1.0", body="It has MAX_DEPTH.") == ([], ["verified"])
    assert stated(url, "1.0.0", body="They are `retried`.") == ([], ["unchecked"])
    assert stated(url, "1.0.0", body='They are "retried with a pause".') == ([], ["verified"])


def test_a_section_about_something_else_verifies_no_channel(kb, upstream, history):
    url = upstream.link(upstream.head, "CHANGELOG.md")
    for body, status in (("It has `MAX_DEPTH`.", "verified"), ("It waits.", "unchecked")):
        kb.finding(url, versions=["1.1.0"], channel="tagged-release", body=body)
        assert kb.verify(upstream).statuses("channel") == [status]


@pytest.mark.parametrize("names_it", ["(#7)", "({commit})", "([#7](" + HOME + "/pull/7))"])
def test_an_entry_is_held_against_the_change_that_it_names(stated, upstream, names_it):
    upstream.commit({"a.py": "limit = None\nother = 1\n"})
    upstream.tag("v1.0.0")
    commit = upstream.commit({"a.py": "limit = compute_cap(40)\nother = 1\n"}, "Cap it (#7)")
    text = f"## 1.1.0\n\n- Retries are capped {names_it.format(commit=commit[:7])}.\n"
    url = upstream.link(upstream.commit({"CHANGELOG.md": text}), "CHANGELOG.md", 3)
    upstream.tag("v1.1.0")
    upstream.commit({"b.py": "b = 1\n"})
    upstream.tag("v1.2.0")
    upstream.revert(commit, f"Revert the cap\n\nThis reverts commit {commit}.")
    upstream.tag("v1.3.0")
    rules, statuses = stated(url, "1.1.0", "1.2.0", "1.3.0")
    assert (rules, statuses) == (["version-mismatch"], ["verified", "verified", "failed"])
    assert f"names commit {commit[:7]}" in stated.versions[2]["message"]


def test_an_entry_whose_change_is_in_another_release_is_unchecked(stated, upstream):
    upstream.commit({"a.py": "early = compute_cap(1)\n"}, "Early (#6)")
    upstream.tag("v1.0.0")
    text = "## 1.1.0\n\n- Late (#7).\n- Early (#6).\n- Revert #6.\n- Other (a/b#7).\n"
    cited = upstream.commit({"CHANGELOG.md": text})
    upstream.tag("v1.1.0")
    upstream.commit({"b.py": "late = compute_cap(2)\n"}, "Late (#7)")
    late, early, revert, other = (upstream.link(cited, "CHANGELOG.md", n) for n in (3, 4, 5, 6))
    assert stated(late, "1.1.0")[1] == ["unchecked"]
    assert stated(early, "1.0.0", "1.1.0")[1] == ["unchecked", "verified"]
    assert stated(revert, "1.0.0", "1.1.0")[1] == ["failed", "verified"]
    assert stated(other, "1.1.0")[1] == ["verified"]


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ("Removed `MAX_DEPTH`.", "unchecked"),
        ("Reverted the `MAX_DEPTH` change.", "unchecked"),
        ("Documented `MAX_DEPTH`.", "verified"),
        ("Reverted the new logo.", "verified"),
    ],
)
def test_a_later_entry_may_undo_the_cited_one(stated, upstream, later, status):
    text = "## 1.1.0\n\n- Added `MAX_DEPTH`.\n"
    url = upstream.link(upstream.commit({"CHANGELOG.md": text}), "CHANGELOG.md", 3)
    upstream.tag("v1.1.0")
    upstream.commit({"CHANGELOG.md": f"## 1.2.0\n\n- {later}\n\n{text}"})
    upstream.tag("v1.2.0")
    assert stated(url, "1.1.0", "1.2.0")[1] == ["verified", status]


def test_the_whole_files_unreleased_part_stands_for_the_next_release(stated, upstream, history):
    upstream.commit({"CHANGELOG.md": LATEST.replace("## 1.1.0", "## 1.2.0\n\n- More.\n\n## 1.1.0")})
    url = upstream.link(history[0], "CHANGELOG.md")
    assert stated(url, "1.1.0", "1.2.0") == ([], ["verified", "unchecked"])
    url = upstream.link(upstream.git("rev-parse", "v1.0.0^{commit}"), "CHANGELOG.md")
    assert stated(url, "1.1.0") == ([], ["unchecked"])


def test_an_unreleased_entry_belongs_to_the_version_that_shipped_it(stated, upstream, history):
    url = upstream.link(history[0], "CHANGELOG.md", NEW_LINE)
    assert stated(url, "1.1.0") == ([], ["verified"])
    assert stated(url, "1.1.0-beta.1") == ([], ["verified"])
    assert stated(url, "1.2.0") == (["changelog-version"], ["unchecked"])


@pytest.mark.parametrize(
    ("date", "channel", "status"),
    [
        ("2026-01-25", "main-unreleased", "verified"),
        ("2026-01-25", "tagged-release", "failed"),
        ("2026-02-05", "preview-or-beta", "verified"),
        ("2026-02-20", "tagged-release", "verified"),
        ("2026-02-20", "main-unreleased", "failed"),
    ],
)
def test_an_entrys_channel(kb, upstream, history, date, channel, status):
    kb.finding(upstream.link(history[0], "CHANGELOG.md", NEW_LINE), date=date, channel=channel)
    assert kb.verify(upstream).statuses("channel") == [status]


def test_a_page_that_shows_the_changelog(stated, kb, history):
    assert stated(f"{PAGE}#1-1-0", "1.1.0") == (["no-pinned-receipt"], [])
    kb.configure(changelog={"urls": [PAGE]})
    assert stated(f"{PAGE}/#1-1-0", "1.1.0") == ([], ["verified"])
    assert (stated.receipt["status"], stated.receipt["basis"]) == ("verified", "changelog")
    assert stated(PAGE, "1.2.0") == ([], ["unchecked"])
    assert stated({"url": PAGE, "quote": "capped at MAX_DEPTH"}, "1.1.0") == ([], ["verified"])
    assert stated({"url": PAGE, "quote": "with a pause"}, "1.1.0")[0] == ["changelog-version"]
    assert stated({"url": PAGE, "quote": "never retried"}, "1.1.0")[0] == ["quote-missing"]
    assert stated({"url": PAGE, "quote": "never retried"}, "1.2.0") == ([], ["unchecked"])
    stated(PAGE)
    assert stated.receipt["status"] == "listed"


def test_an_unpinned_link_is_read_and_still_needs_pinning(stated, history):
    url = f"{HOME}/blob/main/CHANGELOG.md"
    assert stated(url, "1.1.0") == (["receipt-unpinned"], ["verified"])
    assert stated(url, "1.2.0") == (["receipt-unpinned"], ["unchecked"])
    assert stated(url + "#L5", "1.1.0") == (["receipt-unpinned"], ["unchecked"])


def test_a_stated_path_as_windows_saves_it(stated, kb, upstream):
    text = "\ufeff1.1.0\r\n=====\r\n\r\n- New.\r\n\r\n1.0.0\r\n=====\r\n\r\n- Old.\r\n"
    url = upstream.link(upstream.commit({"docs/notes.rst": text}), "docs/notes.rst", 9)
    upstream.tag("v1.1.0")
    assert stated(url, "1.1.0") == ([], ["verified"])  # Ordinary lines.
    kb.configure(changelog="./docs/notes.rst")
    assert stated(url, "1.1.0") == (["changelog-version"], ["unchecked"])


def test_a_section_that_cannot_be_told_is_unchecked(stated, upstream):
    commit = upstream.commit({"NEWS.md": "## 2026-01-05\n\n- Retries are capped.\n"})
    upstream.tag("v1.0.0")
    assert stated(upstream.link(commit, "NEWS.md", 3), "1.0.0") == ([], ["unchecked"])
    assert stated.receipt["status"] == "verified"


def test_a_version_that_was_never_tagged(stated, upstream):
    text = "## 0.3.0\n\n- With a `MAX_DEPTH`.\n\n## 0.2.0\n\n- A `MAX_DEPTH`.\n"
    url = upstream.link(upstream.commit({"CHANGELOG.md": text}), "CHANGELOG.md")
    assert stated(url, "0.2.0", "0.3.0") == ([], ["verified", "unchecked"])


def test_a_backport_speaks_for_its_own_line(stated, upstream):
    for day, name in enumerate(("v1.0.0", "v2.0.0", "v1.0.1", "v2.0.1", "v1.0.2"), 1):
        upstream.commit(on=f"2026-01-0{day}")
        upstream.tag(name)
    shared = "- Redirects drop the cookie header.\n"
    text = f"## 2.0.1\n{shared}## 1.0.1\n{shared}- Old Pythons can import it again.\n"
    commit = upstream.commit({"CHANGES.md": text})
    both, own = (upstream.link(commit, "CHANGES.md", line) for line in (2, 5))
    assert stated(both, "1.0.1") == ([], ["verified"])
    statuses = stated(own, "1.0.0", "1.0.1", "1.0.2", "2.0.1")[1]
    assert statuses == ["failed", "verified", "verified", "unchecked"]


@pytest.mark.parametrize(("line", "rules"), [(OLD_LINE, []), (NEW_LINE, ["evidence-postdates"])])
def test_an_entry_is_as_old_as_its_release(kb, upstream, history, line, rules):
    kb.finding(upstream.link(upstream.head, "CHANGELOG.md", line), date="2026-01-15")
    assert kb.verify(upstream).rules == rules


def test_the_whole_file_has_no_drift_but_its_lines_do(kb, upstream, history):
    kb.finding(upstream.link(history[0], "CHANGELOG.md"), id="whole")
    kb.finding(upstream.link(history[0], "CHANGELOG.md", NEW_LINE), id="lines")
    report = kbgen.drift(kb.root, repos={"widget": upstream.url})
    assert [result.record.id for result in report.results if result.drift] == ["lines"]


def test_a_backport_that_only_its_own_branch_lists(stated, upstream):
    upstream.commit({"CHANGELOG.md": OLD})
    upstream.tag("v1.0.0")
    upstream.switch("1.0.x", "main")
    upstream.commit({"CHANGELOG.md": f"## 1.0.1\n\n{NEW}\n{OLD}"})
    upstream.tag("v1.0.1")
    upstream.switch("main")
    url = upstream.link(upstream.commit({"CHANGELOG.md": LATEST}), "CHANGELOG.md", NEW_LINE)
    upstream.tag("v1.1.0")
    assert stated(url, "1.0.0", "1.0.1", "1.1.0")[1] == ["failed", "verified", "verified"]
