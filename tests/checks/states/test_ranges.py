"""States that rest on `introduced` and `fixed`, and the rules about those fields."""

import pytest

from tests.checks.states.histories import CLEAN, MENDED, MENDED_OTHERWISE, link
from tests.support.upstream import HOME

DISPUTED = ("range-disputed", "warning")


def test_commits_alone_decide_every_release_and_find_the_pick(states, history):
    assert states(introduced=history.start, fixed=history.fix) == {
        "1.0.0": "not-yet/commit",
        "1.1.0": "applies/commit",
        "1.1.1": "applies/commit",
        "1.1.2": "fixed/commit",
        "2.0.0": "applies/commit",
        "2.0.1rc1": "fixed/commit",
        "2.0.1": "fixed/commit",
        "2.1.0": "fixed/commit",
    }
    assert (states.result.code, states.rules) == (0, [])
    assert states.messages["1.1.1"] == "it still has the code that the fix replaced"


def test_versions_alone_speak_for_their_line_and_after_the_highest(states, history):
    assert states("https://example.org/advisory", introduced="1.1", fixed=["1.1.2", "2.0.1"]) == {
        "1.0.0": "not-yet/stated",
        "1.1.0": "applies/stated",
        "1.1.1": "applies/stated",
        "1.1.2": "fixed/stated",
        "2.0.0": "applies/stated",
        "2.0.1rc1": "applies/stated",
        "2.0.1": "fixed/stated",
        "2.1.0": "fixed/stated",
    }


def test_ranges_for_people(kb, states, upstream, history):
    states(introduced="1.1", fixed=[{"url": f"{HOME}/pull/7", "version": "2.0.1"}], severity="high")
    result = kb.run("applies", "--repo", f"widget={upstream.url}")
    assert result.out.splitlines()[:4] == [
        "one: The widget retries [high]",
        "  1.1.0 to 1.1.1, 2.0.0: applies. Fixed in 1.1.2 and 2.0.1.",
        "    1.0.0              not in this version (stated): the author says that it began in 1.1",
        "    1.1.0              applies (commit): it came before the fix commit",
    ]


def test_without_introduced_a_fix_speaks_only_for_releases_with_its_old_code(states, history):
    found = states(fixed=history.fix)
    assert (found["1.0.0"], found["2.0.0"], found["2.0.1"]) == (
        "unknown",
        "applies/commit",
        "fixed/commit",
    )
    assert "`introduced`" in states.messages["1.0.0"]
    assert states(introduced="0", fixed=history.fix)["1.0.0"] == "applies/commit"


def test_lacking_the_fix_is_not_enough_to_apply(states, upstream, history):
    upstream.switch("1.2.x", "v1.1.0")
    history.release("v1.2.0", {"client.py": MENDED_OTHERWISE})
    assert states(introduced="1.1.0", fixed=history.fix)["1.2.0"] == "unknown"
    found = states(introduced="1.1.0", fixed=[history.fix, "1.2.0"])
    assert (found["1.2.0"], states.rules) == ("fixed/stated", [])


def test_unchanged_code_does_not_overrule_a_fix_that_a_release_may_have(
    kb, states, upstream, history, index
):
    index.publish("3.0.0", {"client.py": CLEAN}, on="2026-05-01")
    kb.configure(package="pkg:pypi/widget")
    lines = upstream.link(upstream.git("rev-parse", "v2.0.0^{}"), "client.py", 1, 5)
    assert states(lines)["3.0.0"] == "applies/code"
    found = states(lines, fixed=history.fix)
    assert (found["2.0.0"], found["3.0.0"]) == ("applies/commit", "unknown")


def test_a_fixed_version_must_have_its_commit(kb, states, upstream, history):
    found = states(introduced="1.1.0", fixed={"url": history.fix, "version": "2.0.0"})
    assert (states.result.code, states.rules) == (1, [("fix-mismatch", "error"), DISPUTED])
    assert (found["2.0.0"], found["2.0.1"]) == ("unknown", "fixed/commit")
    assert states.result.json["diagnostics"][0]["message"] == (
        f"v2.0.0 is said to be fixed, but doesn't have the fix, {history.fix_id[:7]}; v2.0.1 does"
    )
    assert kb.verify(upstream).statuses("fixed") == ["failed"]
    states(introduced="1.1.0", fixed={"url": history.fix, "version": "1.1.2"})
    assert kb.verify(upstream).statuses("commit", "fixed") == ["verified", "verified"]
    assert kb.verify(upstream).statuses("commit", "fixed") == ["verified", "verified"]


@pytest.mark.parametrize(
    ("version", "rules", "state"),
    [
        ("2.0.0", [("fix-mismatch", "error"), DISPUTED], "unknown"),
        ("1.1.1", [("fix-mismatch", "warning"), DISPUTED], "unknown"),
        ("1.1.2", [], "fixed/commit"),
    ],
)
def test_a_version_that_is_not_paired_with_the_commit(states, history, version, rules, state):
    assert states(introduced="1.1.0", fixed=[history.fix, version])[version] == state
    assert states.rules == rules


def test_a_fix_on_an_old_line_does_not_clear_a_later_line_that_has_the_code(states, history):
    found = states(introduced="1.1.0", fixed=[history.fix, "1.1.2"])
    assert (found["2.0.0"], found["2.0.1"]) == ("applies/commit", "fixed/commit")


def test_an_earlier_release_that_has_the_fix(states, upstream, history):
    upstream.switch("1.1.x")
    history.release("v1.1.3")
    found = states(introduced="1.1.0", fixed=[history.fix, "1.1.3", "2.0.1"])
    assert states.rules == [("fix-earlier", "warning")]
    assert [found[v] for v in ("1.1.2", "1.1.3", "2.0.1rc1")] == ["unknown", *["fixed/commit"] * 2]


def test_a_reverted_fix_clears_nothing(states, upstream, history):
    upstream.revert(history.fix_id, 'Revert "Check the host (#7)"')
    history.release("v2.2.0")
    history.release("v2.3.0", {"client.py": MENDED_OTHERWISE})
    found = states(introduced="1.1.0", fixed=[history.fix, "2.0.1"])
    assert [found[v] for v in ("2.1.0", "2.2.0", "2.3.0")] == [
        "fixed/commit",
        "applies/commit",
        "unknown",
    ]
    assert "undone" in states.messages["2.3.0"]


def test_the_first_half_of_a_fix_does_not_overrule_the_fixed_version(states, upstream, history):
    rest = upstream.commit({"client.py": MENDED.replace("log_request(token)", "log_request()")})
    history.release("v2.2.0")
    found = states(introduced="1.1.0", fixed=[history.fix, link(rest), "2.2.0"])
    assert (found["2.1.0"], found["2.2.0"]) == ("unknown", "fixed/commit")


@pytest.mark.parametrize("start", ["2.1.0", "commit"])
@pytest.mark.parametrize("fix", ["2.0.1", "commit"])
def test_a_fix_before_the_start(states, upstream, history, start, fix):
    late = link(upstream.git("rev-parse", "v2.1.0^{}"))
    fixed = history.fix if fix == "commit" else fix
    found = states(
        "https://example.org", introduced=late if start == "commit" else start, fixed=fixed
    )
    assert ("range-invalid", "error") in states.rules
    assert found["2.1.0"] == "unknown"


def test_a_commit_that_began_the_defect_is_not_taken_for_its_fix(states, history):
    found = states(introduced="1.1.0", fixed=history.start)
    assert (states.rules, found["1.1.0"]) == ([DISPUTED, ("range-invalid", "error")], "unknown")
    found = states(introduced="1.1.0", fixed=[history.start, "2.0.1"])
    assert (found["2.0.0"], found["2.1.0"]) == ("unknown", "fixed/stated")


def test_a_pick_to_a_line_before_introduced_is_no_error(states, history):
    states(introduced="2.0.0", fixed=history.fix)
    assert states.rules == [DISPUTED]


@pytest.mark.parametrize(("version", "rules"), [("2.0.1", 1), ("2.0.0", 0)])
@pytest.mark.parametrize("field", ["versions", "reviews"])
def test_a_fixed_release_cannot_be_named_as_applying(states, history, field, version, rules):
    named = (
        version
        if field == "versions"
        else {"version": version, "date": "2026-06-01", "result": "applies"}
    )
    found = states(fixed=history.fix, **{field: [named]})
    assert states.rules == [("range-invalid", "error")] * rules
    assert found["2.1.0"] == ("unknown" if rules else "fixed/commit")


def test_a_version_that_was_never_released(kb, states, upstream, history):
    review = {"version": "2.0.9", "date": "2026-06-01", "result": "fixed"}
    found = states(fixed=[history.fix, "3.0.0"], reviews=[review], introduced="1.0.5")
    assert (found["1.0.0"], found["1.1.0"]) == ("not-yet/stated", "applies/commit")
    assert states.rules == [("range-invalid", "warning")]
    assert kb.verify(upstream).statuses("fixed") == ["unchecked"]


def test_these_links_are_checked_and_are_no_evidence(kb, upstream, history):
    body = f"It was fixed by {history.fix}.\n"
    kb.finding(
        upstream.link(upstream.git("rev-parse", "v1.1.0^{}"), "client.py", 10),
        body=body,
        fixed=history.fix,
        versions=["1.1.0"],
    )
    result = kb.verify(upstream)
    assert (result.rules, result.statuses("lines", "commit", "version")) == ([], ["verified"] * 3)
    kb.finding(fixed=link("0" * 39 + "1"))
    assert kb.verify(upstream).rules == ["commit-missing"]


@pytest.mark.parametrize("value", [">=2.0", "2.x", "abc1234", "1.0, 2.0", "soon", {}])
def test_what_is_not_one_version_is_refused(kb, value):
    kb.finding("https://example.org", fixed=[value])
    assert "record-field" in kb.run("validate", "--format=json").rules


def test_a_link_that_places_nothing_is_refused(kb, upstream, history):
    lines = upstream.link(history.fix_id, "client.py", 10)
    kb.finding(fixed=lines)
    assert kb.verify(upstream).rules == ["range-invalid"]
    kb.finding(fixed={"url": lines, "version": "2.0.1"})
    assert kb.verify(upstream).rules == []


def test_an_older_side_branch_applies_unless_it_edited_the_fixed_file(states, upstream, history):
    upstream.switch("1.0.x", "v1.0.0")
    history.release("v1.0.1")
    history.release("v1.0.2", {"client.py": MENDED_OTHERWISE})
    upstream.switch("main")
    fix = upstream.commit({"client.py": MENDED.replace("log_request(token)", "log_request()")})
    found = states(introduced="0", fixed=link(fix))
    assert (found["1.0.1"], found["1.0.2"]) == ("applies/commit", "unknown")
