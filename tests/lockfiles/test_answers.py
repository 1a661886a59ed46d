"""What an audit makes of a site's states: where to go, and what it must not clear."""

import datetime as dt

import pytest

from tests.support.site_data import release

LOCKED = "acme-widget==1.0.0"


@pytest.mark.parametrize(
    ("other", "fields", "safe_in"),
    [
        ("nnnnnn", {}, "1.1.0"),
        ("naffff", {}, "1.1.1"),
        ("n??fff", {"half": None}, "2.0.0"),
        ("naaaff", {}, "2.1.0"),
        ("naaaf?", {}, "2.1.0rc1"),
        ("naaaaa", {}, None),
        ("-+++++", {}, None),
        ("naaaaa", {"half": "capability"}, "1.1.0"),
        ("naaaaa", {"status": "withdrawn"}, "1.1.0"),
    ],
)
def test_the_safe_release_has_no_other_defect(site, audit, other, fields, safe_in):
    site.finding("one", "afffff", severity="high")
    site.finding("other", other, **fields)
    row = audit(LOCKED).json["audit"][0]
    assert (row["fixed_in"], row["safe_in"]) == ("1.1.0", safe_in)
    assert f"Safe in: {safe_in or 'no later release'}" in audit(LOCKED, format="text").out


def test_a_yanked_release_is_not_offered_as_safe(site, audit):
    site.source["releases"][1]["yanked"] = "broken"
    site.finding("one", "afffff")
    assert audit(LOCKED).json["audit"][0]["safe_in"] == "1.1.1"


def test_a_condition_is_shown_and_clears_nothing(site, audit):
    site.finding("one", "afffff", only_if="You run on Windows")
    result = audit(LOCKED)
    assert (result.code, result.json["audit"][0]["only_if"]) == (1, "You run on Windows")
    for format in ("text", "github", "sarif"):
        assert "Only if: You run on Windows" in audit(LOCKED, format=format).out


@pytest.mark.parametrize(
    ("days", "version", "states", "code"),
    [
        (90, "3.0", "afffff", 0),
        (91, "3.0", "afffff", 3),
        (91, "3.0", "", 3),
        (400, "2.1", "afffff", 0),
    ],
)
def test_an_old_site_speaks_only_of_versions_that_it_saw(site, audit, days, version, states, code):
    site.data["checked_at"] = str(dt.datetime.now(dt.UTC) - dt.timedelta(days=days))
    if states:
        site.finding("one", states, fixed_versions=["1.1.0"])
    result = audit(f"acme-widget=={version}", format="text")
    assert (result.code, "never saw this version" in result.out) == (code, code == 3)


@pytest.mark.parametrize(("source", "code"), [("widget", 3), (None, 3), ("gear", 0)])
def test_a_finding_that_the_site_left_out_takes_the_all_clear_away(site, audit, source, code):
    site.finding("one", "afffff")
    site.data["left_out"] = [{"source": source, "reason": "its record can't be read"}]
    assert audit("acme-widget==2.0.0").code == code
    assert audit("other==1").code == 0
    assert (audit(LOCKED).json["audit"][0]["safe_in"] is None) == (code == 3)


def test_a_defect_that_cites_only_a_change_is_neither_cured_nor_brought(site, audit):
    site.finding("one", "--++++")
    result = audit(LOCKED, "--upgrade=widget=2.0.0")
    (row,), (moved,) = result.json["audit"], result.json["upgrade"]
    assert (result.code, row["state"], row["change"]) == (3, "unknown", "lacks")
    assert (moved["change"], moved["cited_change_after"]) == ("unknown", "has")
    text = audit(LOCKED, "--upgrade=widget=2.0.0", format="text").out
    assert "Lacks this change" in text
    assert "What to do: Cap the retries." in text
    assert "Would gain a change, which may be the cure or the cause: 1" in text
    assert "Has this change" in audit("acme-widget==2.0.0", format="text").out


@pytest.mark.parametrize(
    ("states", "message", "fields", "answer"),
    [
        ("niiiii", "it doesn't have commit 0123abc", {}, (3, ["lacks"])),
        ("nnnnnn", "it doesn't have pull request #7", {"half": None}, (3, ["lacks"])),
        ("iiiiii", "it has commit 0123abc", {"half": "both"}, (3, ["has"])),
        ("naaaaa", "it doesn't have commit 0123abc, where this began", {}, (0, [])),
        ("niiiii", "it doesn't have commit 0123abc", {"half": "capability"}, (0, [])),
        ("", "", {"status": "superseded", "superseded_by": None}, (3, [None])),
        ("", "", {"status": "superseded", "superseded_by": "two"}, (0, [])),
        ("", "", {"source": None}, (3, [])),
    ],
)
def test_what_an_older_kbgen_cleared_wrongly_is_not_cleared(
    site, audit, states, message, fields, answer
):
    del site.data["left_out"]
    site.finding("one", states, **fields)
    for part in site.data["findings"][0]["states"]:
        del part["change"]
        part.update(ground="commit", message=message)
    result = audit(LOCKED)
    assert (result.code, [row["change"] for row in result.json["audit"]]) == answer


@pytest.mark.parametrize(
    ("version", "state"),
    [
        ("v1.0.0", "applies"),
        ("v1.0.1-0.20260115000000-0123456789ab", "applies"),
        ("v1.1.1-0.20260215000000-0123456789ab", "unknown"),
        ("v1.2.0-rc.1.0.20260315000000-0123456789ab", None),
        ("v1.2.1-0.20260415000000-0123456789ab", None),
        # It was made after 1.3.0, on the way to 1.4.0.
        ("v1.2.1-0.20260515000000-0123456789ab", "unknown"),
        ("v1.4.1-0.20260715000000-0123456789ab", "unknown"),
        ("v1.2.8-0.20260415000000-0123456789ab", "unknown"),
        ("v0.0.0-20260415000000-0123456789ab", "unknown"),
    ],
)
def test_a_pseudo_version_has_the_state_of_the_releases_around_it(site, audit, version, state):
    site.source["packages"] = ["pkg:golang/a.org/widget"]
    versions = ("1.0.0", "1.1.0", "1.2.0-rc.1", "1.2.0", "1.3.0", "1.4.0")
    site.source["releases"] = [release(v, date=f"2026-0{n}-01") for n, v in enumerate(versions, 1)]
    site.finding("one", "aafffa")
    result = audit({"go.mod": f"module m\ngo 1.21\nrequire a.org/widget {version}"})
    assert [row["state"] for row in result.json["audit"]] == ([state] if state else [])


def test_a_major_version_of_a_module_is_another_package(site, audit):
    site.source["packages"] = ["pkg:golang/a.org/widget", "pkg:golang/a.org/widget/v2"]
    site.finding("one", "aaaaaf")
    go_mod = "module m\ngo 1.21\nrequire a.org/widget/v2 v2.0.0\nrequire a.org/widget/v3 v3.0.0"
    rows = audit({"go.mod": go_mod}).json["audit"]
    assert [(row["package"], row["fixed_in"]) for row in rows] == [
        ("pkg:golang/a.org/widget/v2", "2.1.0")
    ]


def test_go_itself_is_mentioned_only_if_a_site_covers_it(site, audit):
    files = {"go.mod": "module m\ngo 1.21"}
    assert audit(files).json["skipped"] == []
    site.source["packages"] = ["pkg:golang/stdlib"]
    assert audit(files).code == 3
