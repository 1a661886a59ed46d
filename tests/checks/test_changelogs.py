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
def claims(kb, upstream):
    """Verifies a finding, and gives the rules that it tripped and its versions' statuses."""

    def claims(receipt, *versions):
        kb.finding(receipt, versions=list(versions))
        result = kb.verify(upstream)
        settled = [check for check in result.checks("version") if check["status"] != "unchecked"]
        claims.bases = {check["basis"] for check in settled}
        claims.receipt = result.checks()[0]
        return result.rules, result.statuses("version")

    return claims


def test_an_entry_belongs_to_the_version_that_it_stands_under(claims, upstream, history):
    old, new = (upstream.link(history[1], "CHANGELOG.md", n) for n in (OLD_LINE, NEW_LINE))
    assert claims(old, "1.1.0") == (["changelog-version"], ["unchecked"])
    assert claims(old, "v1.0.0") == ([], ["verified"])
    assert (claims.bases, claims.receipt["basis"]) == ({"changelog"}, "git")
    assert claims(old, "1.0.0", "1.1.0") == ([], ["verified", "verified"])
    assert claims(new, "1.0.0") == (["changelog-version", "version-mismatch"], ["failed"])
    assert claims(new, "1.1.0", "1.1.0-beta.1") == ([], ["verified", "verified"])


def test_a_quote_says_which_section_of_the_whole_file(claims, upstream, history):
    receipt = {"url": upstream.link(history[1], "CHANGELOG.md"), "quote": "with a pause"}
    assert claims(receipt, "1.0.0") == ([], ["verified"])
    assert claims(receipt, "1.1.0") == (["changelog-version"], ["unchecked"])


@pytest.mark.parametrize("pinned", [False, True])
def test_pinning_the_whole_file_keeps_a_quote_from_its_page(claims, upstream, history, pinned):
    url = upstream.link(history[1] if pinned else "main", "CHANGELOG.md")
    assert claims({"url": url, "quote": "capped at MAX_DEPTH levels"}, "1.1.0")[1] == ["verified"]
    assert claims.receipt["proof"] == "content"
    claims({"url": url, "quote": "capped at MAX_WIDTH"}, "1.1.0")
    assert claims.receipt["status"] == ("failed" if pinned else "unchecked")


def test_an_older_entry_leaves_a_version_to_the_code(kb, upstream, history):
    code = upstream.link(upstream.head, "a.py", 1)
    kb.finding(upstream.link(history[1], "CHANGELOG.md", OLD_LINE), code, versions=["1.2.0"])
    result = kb.verify(upstream)
    assert result.rules == ["changelog-version"]
    assert [(c["status"], c["basis"]) for c in result.checks("version")] == [("verified", "git")]


def test_the_whole_file_stands_for_the_named_sections(claims, upstream, history):
    url = upstream.link(upstream.head, "CHANGELOG.md")
    assert claims(url, "1.0.0", "1.1.0", "1.2.0") == ([], ["verified", "verified", "unchecked"])
    assert (claims.bases, claims.receipt["proof"]) == ({"changelog"}, "existence")
    assert claims(url, "1.2.0") == ([], ["unchecked"])


def test_the_whole_files_unreleased_part_stands_for_the_next_release(claims, upstream, history):
    upstream.commit({"CHANGELOG.md": LATEST.replace("## 1.1.0", "## 1.2.0\n\n- More.\n\n## 1.1.0")})
    url = upstream.link(history[0], "CHANGELOG.md")
    assert claims(url, "1.1.0", "1.2.0") == ([], ["verified", "unchecked"])
    url = upstream.link(upstream.git("rev-parse", "v1.0.0^{commit}"), "CHANGELOG.md")
    assert claims(url, "1.1.0") == ([], ["unchecked"])


def test_an_unreleased_entry_belongs_to_the_version_that_shipped_it(claims, upstream, history):
    url = upstream.link(history[0], "CHANGELOG.md", NEW_LINE)
    assert claims(url, "1.1.0") == ([], ["verified"])
    assert claims(url, "1.1.0-beta.1") == ([], ["verified"])
    assert claims(url, "1.2.0") == (["changelog-version"], ["unchecked"])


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


def test_a_page_that_shows_the_changelog(claims, kb, history):
    assert claims(f"{PAGE}#1-1-0", "1.1.0") == (["no-pinned-receipt"], [])
    kb.configure(changelog={"urls": [PAGE]})
    assert claims(f"{PAGE}/#1-1-0", "1.1.0") == ([], ["verified"])
    assert (claims.receipt["status"], claims.receipt["basis"]) == ("verified", "changelog")
    assert claims(PAGE, "1.2.0") == ([], ["unchecked"])
    assert claims({"url": PAGE, "quote": "capped at MAX_DEPTH"}, "1.1.0") == ([], ["verified"])
    assert claims({"url": PAGE, "quote": "with a pause"}, "1.1.0")[0] == ["changelog-version"]
    assert claims({"url": PAGE, "quote": "never retried"}, "1.1.0")[0] == ["quote-missing"]
    assert claims({"url": PAGE, "quote": "never retried"}, "1.2.0") == ([], ["unchecked"])
    claims(PAGE)
    assert claims.receipt["status"] == "listed"


def test_an_unpinned_link_is_read_and_still_needs_pinning(claims, history):
    url = f"{HOME}/blob/main/CHANGELOG.md"
    assert claims(url, "1.1.0") == (["receipt-unpinned"], ["verified"])
    assert claims(url, "1.2.0") == (["receipt-unpinned"], ["unchecked"])
    assert claims(url + "#L5", "1.1.0") == (["receipt-unpinned"], ["unchecked"])


def test_a_stated_path_as_windows_saves_it(claims, kb, upstream):
    text = "\ufeff1.1.0\r\n=====\r\n\r\n- New.\r\n\r\n1.0.0\r\n=====\r\n\r\n- Old.\r\n"
    url = upstream.link(upstream.commit({"docs/notes.rst": text}), "docs/notes.rst", 9)
    upstream.tag("v1.1.0")
    assert claims(url, "1.1.0") == ([], ["verified"])  # Ordinary lines.
    kb.configure(changelog="./docs/notes.rst")
    assert claims(url, "1.1.0") == (["changelog-version"], ["unchecked"])


def test_a_section_that_cannot_be_told_is_unchecked(claims, upstream):
    commit = upstream.commit({"NEWS.md": "## 2026-01-05\n\n- Retries are capped.\n"})
    upstream.tag("v1.0.0")
    assert claims(upstream.link(commit, "NEWS.md", 3), "1.0.0") == ([], ["unchecked"])
    assert claims.receipt["status"] == "verified"


def test_a_version_that_was_never_tagged(claims, upstream):
    text = "## 0.3.0\n\n- Planned.\n\n## 0.2.0\n\n- Shipped.\n"
    url = upstream.link(upstream.commit({"CHANGELOG.md": text}), "CHANGELOG.md")
    assert claims(url, "0.2.0", "0.3.0") == ([], ["verified", "unchecked"])


def test_a_backport_speaks_for_its_own_line(claims, upstream):
    for day, name in enumerate(("v1.0.0", "v2.0.0", "v1.0.1", "v2.0.1", "v1.0.2"), 1):
        upstream.commit(on=f"2026-01-0{day}")
        upstream.tag(name)
    shared = "- Redirects drop the cookie header.\n"
    text = f"## 2.0.1\n{shared}## 1.0.1\n{shared}- Old Pythons can import it again.\n"
    commit = upstream.commit({"CHANGES.md": text})
    both, own = (upstream.link(commit, "CHANGES.md", line) for line in (2, 5))
    assert claims(both, "1.0.1") == ([], ["verified"])
    statuses = claims(own, "1.0.0", "1.0.1", "1.0.2", "2.0.1")[1]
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
