import pytest

from tests.support.upstream import HOME, numbered

STABLE, PREVIEW, MAIN = "tagged-release", "preview-or-beta", "main-unreleased"


@pytest.fixture
def change(upstream):
    """v1.0.0 in January, and a commit on 1 March that adds line 11 of `f`."""
    upstream.commit({"f": numbered(10)})
    upstream.tag("v1.0.0")
    return upstream.commit({"f": numbered(11)}, on="2026-03-01")


@pytest.fixture
def true_on(kb, upstream, change):
    """The status of each channel on a day, for a finding that cites `change`."""

    def ask(day, where=upstream, receipt=f"{HOME}/commit/{change}"):
        for channel in (MAIN, PREVIEW, STABLE):
            kb.finding(receipt, id=channel, channel=channel, date=day)
        ask.result = kb.verify(where)
        return ask.result.statuses("channel")

    return ask


@pytest.mark.parametrize("kind", ["commit", "lines"])
def test_a_change_passes_through_each_channel(true_on, upstream, change, kind):
    upstream.commit({"g": "x"})
    upstream.tag("v1.1.0-rc.1", on="2026-04-01")
    upstream.tag("v1.1.0", on="2026-05-01")
    url = upstream.link(change, "f", 11) if kind == "lines" else f"{HOME}/commit/{change}"
    assert true_on("2026-02-15", receipt=url) == ["failed", "failed", "failed"]
    assert true_on("2026-03-15", receipt=url) == ["verified", "failed", "failed"]
    assert true_on.result.json["releases"][0]["since_reached"] == "stable"
    assert true_on("2026-04-15", receipt=url) == ["failed", "verified", "failed"]
    assert true_on("2026-05-15", receipt=url) == ["failed", "failed", "verified"]
    assert true_on.result.rules == ["channel-mismatch"] * 2
    message = true_on.result.json["diagnostics"][0]["message"]
    assert "first in v1.1.0-rc.1 (1 April 2026), stable in v1.1.0 (1 May 2026)" in message


@pytest.mark.parametrize(
    ("tagged", "main", "stable"),
    [
        ("2026-04-08T23:59", "failed", "verified"),
        ("2026-04-09T00:01", "verified", "verified"),
        ("2026-04-11T23:59", "verified", "verified"),
        ("2026-04-12T00:01", "verified", "failed"),
    ],
)
def test_the_day_boundary(true_on, upstream, tagged, main, stable):
    upstream.tag("v1.1.0", on=tagged)
    assert true_on("2026-04-10") == [main, "failed", stable]


def test_a_nightly_satisfies_either_narrow_channel(true_on, upstream):
    upstream.tag("v1.1.0-nightly.20260302", on="2026-03-02")
    assert true_on("2026-03-15") == ["verified", "verified", "failed"]


def test_a_recent_lightweight_tag_is_only_a_warning(true_on, upstream):
    upstream.tag("v1.1.0", annotated=False)
    for day, severity, status in (("03-08", "warning", "unchecked"), ("03-09", "error", "failed")):
        assert true_on(f"2026-{day}")[0] == status
        assert true_on.result.json["diagnostics"][0]["severity"] == severity
    assert true_on("2026-02-26")[2] == "failed"


def test_a_branch_is_not_the_default_branch_until_it_is_merged(true_on, upstream):
    upstream.switch("topic", "main")
    url = f"{HOME}/commit/{upstream.commit({'g': 'x'}, on='2026-03-02')}"
    upstream.switch("main")
    upstream.merge("topic", "Merge", on="2026-04-01")
    assert true_on("2026-03-15", receipt=url)[0] == "failed"
    assert true_on("2026-04-15", receipt=url)[0] == "verified"


def test_a_stray_remote_ref_is_not_the_default_branch(true_on, upstream, tmp_path):
    upstream.commit({"g": "x"}, on="2026-04-01")
    upstream.tag("v1.1.0", on="2026-05-01")
    clone = upstream.clone(tmp_path / "clone")
    upstream.git("-C", str(clone), "update-ref", "refs/remotes/upstream/master", "v1.0.0^{}")
    assert true_on("2026-03-15", where=clone)[0] == "verified"
    upstream.git("-C", str(clone), "remote", "add", "upstream", upstream.url)
    assert true_on("2026-03-15", where=clone)[0] == "unchecked"


def test_a_change_reverted_on_main(true_on, upstream, change):
    upstream.revert(change, "Take it out", on="2026-04-01")
    assert true_on("2026-03-15")[0] == "verified"
    assert true_on("2026-04-15")[0] == "failed"


def test_a_stale_checkout_cannot_prove_that_no_release_held_it(true_on, upstream, tmp_path):
    stale = upstream.clone(tmp_path / "stale")
    upstream.tag("v1.1.0", on="2026-04-01")
    assert true_on("2026-04-15", stale) == ["unchecked"] * 3
    current = upstream.clone(tmp_path / "current")
    assert true_on("2026-03-15", current) == ["verified", "failed", "failed"]
    narrow = upstream.clone(tmp_path / "narrow", "--single-branch")
    assert true_on("2026-03-15", narrow) == ["unchecked"] * 3


def test_a_failed_refresh_leaves_channels_unchecked(true_on, server):
    assert true_on("2026-03-15", server.url) == ["verified", "failed", "failed"]
    server.stop()
    assert true_on("2026-03-15", server.url) == ["unchecked"] * 3
    assert true_on.result.statuses("commit") == ["verified"] * 3


def test_tag_rules_set_the_class(kb, true_on, upstream):
    upstream.tag("v1.1.0", on="2026-03-02")
    kb.configure(tags={"v1.0*": "stable", "*": "preview"})
    assert true_on("2026-03-15") == ["failed", "verified", "failed"]


def test_a_source_with_no_release_says_so(true_on, upstream):
    upstream.git("tag", "-d", "v1.0.0")
    assert true_on("2026-03-15") == ["unchecked"] * 3
    assert "no release" in true_on.result.checks("channel")[0]["message"]


def test_a_cited_tag_speaks_for_its_own_class(true_on, upstream):
    upstream.tag("v1.1.0-rc.1", on="2026-04-01")
    url = f"{HOME}/releases/tag/v1.1.0-rc.1"
    assert true_on("2026-04-15", receipt=url) == ["unchecked", "verified", "unchecked"]
    assert true_on("2026-03-15", receipt=url)[1] == "failed"


def test_partial_and_a_receipts_own_channel(kb, upstream, change):
    old, new = (f"{HOME}/commit/{upstream.git('rev-parse', ref)}" for ref in ("HEAD^", "HEAD"))
    kb.finding(old, new, channel=STABLE)
    assert kb.verify(upstream).rules == ["channel-partial"]
    kb.finding(old, {"url": new, "channel": MAIN}, channel=STABLE)
    result = kb.verify(upstream)
    assert (result.rules, result.statuses("channel")) == ([], ["verified"] * 2)


@pytest.mark.parametrize(("day", "rules"), [("02-27", ["evidence-postdates"]), ("03-01", [])])
def test_evidence_later_than_the_record(kb, upstream, change, day, rules):
    kb.finding(upstream.link(change, "f", 1), date=f"2026-{day}")
    assert kb.verify(upstream).rules == rules


def test_lines_that_were_on_main_for_part_of_the_day(true_on, upstream):
    upstream.switch("topic", "main")
    url = upstream.link(upstream.commit({"n": numbered(5, "new")}), "n", 1, 3)
    upstream.switch("main")
    upstream.commit({"n": numbered(5, "new")}, "Squashed", on="2026-04-10T09:00")
    upstream.commit({"n": None}, on="2026-04-10T18:00")
    assert true_on("2026-04-10", receipt=url)[0] == "verified"
    assert true_on("2026-04-20", receipt=url)[0] == "failed"


def test_a_default_branch_whose_first_parents_were_redrawn(true_on, upstream):
    upstream.switch("topic", "v1.0.0")
    upstream.commit({"g": "x"}, on="2026-03-02")
    upstream.merge("main", "Merge branch 'main' into topic", on="2026-05-01")
    upstream.switch("main", "topic")
    assert true_on("2026-03-15")[0] == "unchecked"
