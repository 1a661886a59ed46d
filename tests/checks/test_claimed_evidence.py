"""Searches, context receipts and future dates, in `versions` and `channel`."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.upstream import numbered


@pytest.fixture
def tags(upstream):
    """`verify=False` arrives in 1.1.0 and goes again in 1.2.0. The commit of each release."""
    texts = {"1.0.0": "", "1.0.1": "# tidy\n", "1.1.0": "get(verify=False)\n", "1.2.0": "# safe\n"}
    commits = {}
    for month, (name, text) in enumerate(texts.items(), 1):
        files = {"src/net.py": numbered(3, "net") + text, "src/stable.py": numbered(5)}
        commits[name] = upstream.commit(files, on=f"2026-0{month}-01")
        upstream.tag(f"v{name}")
    return commits


def absence(at, **more):
    return {"pattern": "verify=False", "at": at, "expect": "none", **more}


@pytest.mark.parametrize("with_lines", [False, True])
def test_a_search_for_absence_is_run_in_each_version(kb, upstream, tags, with_lines):
    lines = [upstream.link(tags["1.0.0"], "src/stable.py", 2)] * with_lines
    kb.finding(*lines, searches=[absence(tags["1.0.0"])], versions=["1.0.1", "1.2.0"])
    result = kb.verify(upstream)
    assert (result.rules, result.statuses("version")) == ([], ["verified"] * 2)

    kb.finding(*lines, searches=[absence(tags["1.0.0"])], versions=["1.1.0"])
    result = kb.verify(upstream)
    assert result.rules == ["version-partial" if with_lines else "version-mismatch"]
    assert "src/net.py" in result.json["diagnostics"][0]["message"]


def test_a_search_whose_paths_are_gone_proves_no_absence(kb, upstream, tags):
    upstream.commit({"src/net.py": None, "lib/net.py": "get(verify=False)\n"})
    upstream.tag("v2.0.0")
    kb.finding(searches=[absence(tags["1.0.0"], paths=["src/net.py"])], versions=["2.0.0"])
    assert kb.verify(upstream).statuses("version") == ["unchecked"]


@pytest.mark.parametrize(("date", "status"), [("2026-03-05", "verified"), ("2026-02-15", "failed")])
def test_a_search_is_evidence_for_the_channel(kb, upstream, tags, date, status):
    search = {"pattern": "verify=False", "at": tags["1.1.0"], "expect": "some"}
    kb.finding(searches=[search], channel="tagged-release", date=date)
    assert kb.verify(upstream).statuses("channel") == [status]


def test_a_context_receipt_answers_for_its_own_versions_only(kb, upstream, tags):
    main = upstream.link(tags["1.0.0"], "src/stable.py", 2)
    context = {"url": upstream.link(tags["1.1.0"], "src/net.py", 4), "role": "context"}

    def verify(**own):
        kb.finding(main, context | own, versions=["1.0.0"])
        result = kb.verify(upstream)
        firsts = [entry["first_stable"]["name"] for entry in result.json["releases"]]
        assert firsts == ["v1.0.0"]
        return result.rules, result.statuses("version")

    assert verify() == ([], ["verified"])
    assert verify(versions=["1.1.0"]) == ([], ["verified", "verified"])
    assert verify(versions=["1.0.0"]) == (["version-mismatch"], ["verified", "failed"])


@pytest.mark.parametrize(("days", "status"), [(1, "verified"), (3, "unchecked")])
def test_a_date_after_tomorrow_leaves_the_channel_unchecked(kb, upstream, tags, days, status):
    date = datetime.now(UTC).date() + timedelta(days=days)
    url = upstream.link(tags["1.0.0"], "src/stable.py", 2)
    kb.finding(url, channel="tagged-release", date=str(date))
    result = kb.verify(upstream)
    assert result.statuses("channel") == [status]
    assert result.rules == ["date-future"] * (status == "unchecked")
