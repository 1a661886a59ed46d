"""Whatever has changed, remembered results are those of a run on an empty cache."""

from functools import partial

import pytest

import kbgen
from kbgen.evidence.options import Options
from kbgen.pipeline.verify import verify
from tests.support.upstream import HOME, numbered


def commit(upstream):
    upstream.commit({"g": "more\n"}, on="2026-08-01")


def release(upstream, tag="v1.2.0", on="2026-08-01"):
    upstream.commit({"g": tag}, on=on)
    upstream.tag(tag)


def rewrite_history(upstream):
    upstream.git("tag", "-d", "v1.1.0")
    upstream.git("reset", "-q", "--hard", "v1.0.0")


# Each push, and whether it leaves alone the releases that a record of pinned text was checked in.
PUSHES = {
    "nothing": (lambda upstream: None, True),
    "a commit": (commit, True),
    "a release": (release, True),
    "the first preview": (lambda upstream: release(upstream, "v1.2.0-rc.1"), False),
    "a release on the record's day": (lambda upstream: release(upstream, on="2026-06-01"), False),
    "an earlier release": (lambda upstream: upstream.tag("v1.0.1", on="2026-01-02"), False),
    "another spelling": (lambda upstream: release(upstream, "1.1.0"), False),
    "a moved tag": (lambda upstream: upstream.tag("v1.1.0", "v1.0.0"), False),
    "a force-push": (rewrite_history, False),
}


@pytest.fixture
def was_recalled(kb, upstream, monkeypatch, tmp_path):
    """Verifies before and after a change, and compares the second run with one on no cache."""

    def compare(change, for_site=False):
        activities = []
        options = Options(repos={"widget": upstream.url}, progress=activities.append)
        assert verify(kbgen.load(kb.root), options, for_site).exit_code() == 0
        change()
        base = kbgen.load(kb.root)
        activities.clear()
        warm = verify(base, options, for_site)
        recalled = not any("Checking receipts" in activity for activity in activities)
        monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "cold"))
        cold = verify(base, options, for_site)
        assert (warm.results, warm.sources) == (cold.results, cold.sources)
        assert warm.diagnostics == cold.diagnostics
        return recalled

    return compare


@pytest.fixture
def lines(upstream):
    upstream.commit({"f": numbered(9)})
    upstream.tag("v1.0.0")
    added = upstream.commit({"f": numbered(12)}, "Add more (#1)")
    upstream.tag("v1.1.0", on="2026-02-01")
    return upstream.link(added, "f", 10, 12)


@pytest.mark.parametrize("push", PUSHES)
def test_pinned_text_is_remembered_by_the_releases_that_were_read(
    kb, upstream, lines, was_recalled, push
):
    search = {"pattern": "absent", "at": upstream.head, "expect": "none"}
    kb.finding(lines, channel="tagged-release", versions=["1.1.0"], searches=[search])
    act, is_harmless = PUSHES[push]
    assert was_recalled(lambda: act(upstream)) == is_harmless


def test_so_is_text_that_an_earlier_release_may_have_had(kb, upstream, was_recalled):
    upstream.commit({"f": numbered(9)})
    upstream.tag("v1.0.0")
    edited = upstream.commit({"f": numbered(9).replace("number 5", "number five")})
    upstream.tag("v1.1.0")
    kb.finding(upstream.link(edited, "f", 2, 8))
    (placed,) = kb.verify(upstream).json["releases"]
    assert placed["first_stable"]["or_earlier"]
    assert was_recalled(lambda: release(upstream))


OTHER_RECORDS = {
    "a pull request": {"receipts": [f"{HOME}/pull/1"]},
    "a tag": {"receipts": [f"{HOME}/releases/tag/v1.1.0"]},
    "a range": {"introduced": f"{HOME}/pull/1"},
    "a version in the text": {"body": "It is in widget 1.1.0.\n"},
    "a warning": {"date": "2025-06-01"},
}


@pytest.mark.parametrize("push", ["nothing", "a commit"])
@pytest.mark.parametrize("record", OTHER_RECORDS)
def test_other_records_are_remembered_until_any_push(
    kb, upstream, lines, was_recalled, record, push
):
    fields = dict(OTHER_RECORDS[record])
    kb.finding(lines, *fields.pop("receipts", ()), **fields)
    act, _ = PUSHES[push]
    assert was_recalled(lambda: act(upstream)) == (push == "nothing")


def test_an_edit_of_the_record_or_of_its_source_is_seen(kb, lines, was_recalled):
    kb.finding(lines, versions=["1.1"])
    assert not was_recalled(lambda: kb.finding(lines, versions=["1.0"]))
    kb.finding(lines, versions=["1.1"])
    assert not was_recalled(lambda: kb.configure(tags={"v1.1.*": "preview"}))


@pytest.mark.parametrize("uploaded", [None, "1.0.5"])
def test_a_source_with_a_package_is_remembered_until_an_upload(
    kb, index, lines, was_recalled, uploaded
):
    kb.configure(package="pkg:pypi/widget")
    index.publish("1.0.0", {"f": numbered(9)})
    kb.finding(lines, versions=["1.1"])

    def upload():
        if uploaded:
            index.publish(uploaded, {"f": numbered(12)}, on="2026-01-20")

    assert was_recalled(upload) == (not uploaded)


@pytest.mark.parametrize("change", [*PUSHES, "fewer releases compared", "a review"])
def test_a_build_remembers_states_and_drift_until_anything_changes(
    kb, upstream, lines, was_recalled, change
):
    fields = {"introduced": "1.1.0", "fixed": "1.1.1"}
    upstream.commit({"g": "x\n"}, on="2026-03-01")
    upstream.tag("v1.1.1")
    kb.finding(lines, **fields)
    review = {"version": "1.1.1", "date": "2026-06-01", "result": "fixed"}
    changes = {name: partial(push, upstream) for name, (push, _) in PUSHES.items()} | {
        "fewer releases compared": lambda: kb.configure({"compare_releases": 1}),
        "a review": lambda: kb.finding(lines, **fields, reviews=[review]),
    }
    assert was_recalled(changes[change], for_site=True) == (change == "nothing")
