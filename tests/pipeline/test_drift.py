import pytest
from inline_snapshot import snapshot

from tests.support.upstream import numbered

TEXT = numbered(30)
BLOCK = "line number 10\nline number 11\nline number 12\n"
WITHOUT = TEXT.replace(BLOCK, "")


def function(name):
    return f"def {name}():\n    start_{name}()\n    return None\n    # end of {name}\n\n"


@pytest.fixture
def follow(kb, upstream):
    def ask(before, after, start=10, end=12, quote=None):
        commit = upstream.commit(before)
        upstream.commit(after)
        receipt = {"url": upstream.link(commit, "f", start, end)} | (
            {"quote": quote} if quote else {}
        )
        kb.finding(receipt)
        result = kb.run(
            "drift", "--to", "main", "--format=json", "--repo", f"widget={upstream.url}"
        )
        assert result.code == 0
        (ask.row,) = result.json["drift"]
        return tuple(ask.row[key] for key in ("state", "path", "start", "end"))

    return ask


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ({"f": TEXT + "more\n"}, ("unchanged", "f", 10, 12)),
        ({"f": TEXT.replace("\n", "\r\n")}, ("unchanged", "f", 10, 12)),
        ({"f": TEXT + BLOCK}, ("unchanged", "f", 10, 12)),
        ({"f": TEXT, "g": BLOCK}, ("unchanged", "f", 10, 12)),
        ({"f": "a\nb\n" + TEXT}, ("moved", "f", 12, 14)),
        ({"f": WITHOUT + BLOCK}, ("moved", "f", 28, 30)),
        ({"f": None, "d/g": "a\n" + TEXT}, ("moved", "d/g", 11, 13)),
        ({"f": WITHOUT, "g": "a\n" + BLOCK}, ("moved", "g", 2, 4)),
        ({"f": None, "g": BLOCK}, ("moved", "g", 1, 3)),
        ({"f": TEXT.replace("number 11", "eleven\nand more")}, ("changed", "f", 10, 13)),
        ({"f": TEXT.replace(BLOCK, "quite other\n")}, ("changed", "f", 10, 10)),
        ({"f": TEXT.replace("line number 11", "  line number 11")}, ("changed", "f", 10, 12)),
        ({"f": None, "g": TEXT.replace("number 12", "twelve")}, ("changed", "g", 10, 12)),
        ({"f": WITHOUT}, ("gone", None, None, None)),
        ({"f": None}, ("gone", None, None, None)),
        ({"f": WITHOUT, "g": BLOCK, "h": BLOCK}, ("ambiguous", None, None, None)),
    ],
)
def test_where_lines_went(follow, after, expected):
    assert follow({"f": TEXT}, after) == expected


@pytest.mark.parametrize(
    ("order", "expected"),
    [("xabcd", 18), ("bcd", 8), ("cabd", 3), ("dcba", 8), ("abdc", 18), ("abd", None)],
)
def test_a_line_that_occurs_four_times(follow, order, expected):
    before, after = ("".join(map(function, names)) for names in ("abcd", order))
    state, _, start, _ = follow({"f": before}, {"f": after}, 13, 13)
    assert (state, start) == ("moved" if expected else "ambiguous", expected)


def test_a_common_line_is_not_followed_to_a_new_copy(follow):
    before = {"f": TEXT.replace("line number 10", "    return None"), "g": function("a")}
    after = {"f": TEXT.replace("line number 10\n", ""), "g": function("a") + function("b")}
    assert follow(before, after, 10, 10)[0] == "ambiguous"


def test_a_changed_range_does_not_stretch_to_a_line_far_off(follow):
    stretched = TEXT.replace(
        "line number 12\n", "new end\n" + numbered(90, "new") + "line number 12\n"
    )
    assert follow({"f": TEXT}, {"f": stretched}) == ("changed", "f", 10, 12)


def test_an_old_copy_elsewhere_is_not_where_lines_moved(follow):
    assert follow({"f": TEXT, "g": BLOCK}, {"f": WITHOUT})[0] == "ambiguous"
    assert follow.row["candidates"] == [{"path": "g", "start": 1, "end": 3}]
    assert follow({"f": TEXT}, {"f": TEXT.replace("number 11", "11")})[:2] == ("changed", "f")


@pytest.mark.parametrize(("quote", "survives"), [("number 10", True), ("number 11", False)])
def test_a_changed_range_has_its_own_diff(follow, quote, survives):
    edited = "top\n" + TEXT.replace("number 11", "eleven").replace("number 13", "thirteen")
    follow({"f": TEXT}, {"f": edited}, quote=quote)
    assert follow.row["quote_survives"] is survives
    assert follow.row["diff"].split("\n") == [
        "@@ -10,3 +11,3 @@",
        " line number 10",
        "-line number 11",
        "+line eleven",
        " line number 12",
    ]


@pytest.fixture
def drift(kb, upstream):
    upstream.commit({"f": WITHOUT})
    upstream.tag("v0.9.0")
    commit = upstream.commit({"f": TEXT})
    upstream.tag("v1.0.0")
    upstream.commit({"f": "top\n" + TEXT})
    upstream.tag("v1.9.0")
    upstream.commit({"f": "top\n" + TEXT.replace("number 11", "encrypt")})
    upstream.tag("v1.10.0")
    upstream.tag("v2.0.0-nightly.1")
    upstream.tag("v1.0.1", commit, on="2026-05-01")
    kb.finding(upstream.link(commit, "f", 1, 2), id="calm")
    absent = {"pattern": "encrypt", "at": commit, "expect": "none"}
    kb.finding(upstream.link(commit, "f", 10, 12), id="stale", searches=[absent])
    return lambda *args: kb.run("drift", "--repo", f"widget={upstream.url}", *args)


def test_the_work_list_for_the_newest_release(kb, drift):
    before = (kb.root / "findings/stale.md").read_bytes()
    result = drift()
    assert (result.code, (kb.root / "findings/stale.md").read_bytes()) == (0, before)
    assert result.out == snapshot("""\
stale: The widget retries
findings/stale.md:9: f:10-12
  changed in v1.10.0: f:11-13
    | @@ -10,3 +11,3 @@
    |  line number 10
    | -line number 11
    | +line encrypt
    |  line number 12
findings/stale.md:11: search for "encrypt"
  changed in v1.10.0: 1 line matches in 1 file at 56030b6; the record expects none
    hit: f:12: line encrypt

calm: The widget retries
findings/calm.md:9: f:1-2
  moved in v1.10.0: f:2-3; the code around it changed
    new permalink: https://github.com/acme/widget/blob/56030b615c8b11834099bd35f98e970e6c41f9e3/f#L2-L3
    | @@ -1,3 +1,4 @@
    | +top
    |  line number 1
    |  line number 2
    |  line number 3

2 findings compared with v1.10.0: 2 changed, 1 moved.
""")


def test_all_releases(drift):
    assert drift("--all-releases").out == snapshot("""\
widget  v0.9.0     v1.0.0     v1.0.1     v1.9.0     v1.10.0
stale   gone       unchanged  unchanged  moved      changed
calm    unchanged  unchanged  unchanged  moved      moved

stale: The widget retries
findings/stale.md:9: f:10-12
  first changed in v1.10.0: f:11-13
findings/stale.md:11: search for "encrypt"
  first changed in v1.10.0: 1 line matches in 1 file at 56030b6; the record expects none
    hit: f:12: line encrypt

2 findings compared with 5 releases: 1 gone, 2 changed, 3 moved, 9 unchanged.
""")
    firsts = drift("--all-releases", "--format", "json").json["first_changed"]
    assert [(row["finding"], row["to"]) for row in firsts] == [("stale", "v1.10.0")] * 2


def test_fail_on(drift):
    assert drift("--fail-on", "gone").code == 0
    assert drift("--fail-on", "gone,changed").code == 1
    assert drift("--to", "1.0.0", "--fail-on", "changed").code == 0
    assert drift("--to", "v9", "--fail-on", "changed").code == 3
    assert drift("--to", "v9").code == 0
    assert drift("--fail-on", "stale").code == 2


def test_any_ref_is_a_target_and_an_unknown_one_is_unchecked(drift, upstream):
    refs = ["0.9.0", "v2.0.0-nightly.1", upstream.head[:8], "HEAD", "v7.0", "--output=x"]
    rows = drift("findings/calm.md", "--format", "json", *(f"--to={ref}" for ref in refs)).json
    assert [(row["to"], row["state"]) for row in rows["drift"]] == list(
        zip(refs, ["unchanged", "moved", "moved", "moved", "unchecked", "unchecked"], strict=True)
    )


def test_a_search_whose_paths_are_gone_is_not_unchanged(kb, upstream):
    commit = upstream.commit({"src/a": "x\n", "f": "y\n"})
    upstream.commit({"src/a": None, "lib/a": "encrypt\n"})
    search = {"pattern": "encrypt", "at": commit, "paths": ["src"], "expect": "none"}
    kb.finding(upstream.link(commit, "f"), searches=[search])
    rows = kb.run("drift", "--to=main", "--format=json", "--repo", f"widget={upstream.url}").json
    assert [row["state"] for row in rows["drift"]] == ["unchanged", "unchecked"]


def test_drift_as_sarif(drift):
    results = drift("--format", "sarif").json["runs"][0]["results"]
    assert [result["ruleId"] for result in results] == ["drift-changed"] * 2
