"""An all-clear needs evidence for it and none against it, and one review settles a dispute."""

import re
import shlex

import pytest

from tests.checks.states.histories import BROKEN, MENDED, MENDED_OTHERWISE, link, review
from tests.support.upstream import HOME, numbered

PAGE = "https://example.org/advisory"


@pytest.fixture
def cited(upstream, history):
    """The defect's line in 2.0.0."""
    url = upstream.link(upstream.git("rev-parse", "v2.0.0^{}"), "client.py", 10)
    return {"url": url, "quote": "send(token"}


@pytest.fixture
def untouched(upstream, history):
    """A line of 2.0.0 that every release has, far from the fix."""
    return upstream.link(upstream.git("rev-parse", "v2.0.0^{}"), "client.py", 25)


def cleared(found):
    return [version for version, state in found.items() if state.startswith(("fixed", "not-yet"))]


def paste_hints(kb, upstream):
    """Run the command of each dispute's hint, and return the diagnostics that remain."""
    repo = ("--repo", f"widget={upstream.url}")
    disputes = kb.verify(upstream).json["diagnostics"]
    assert disputes
    for found in disputes:
        command = re.search(r"`kbgen (review .*?)`", found["hint"])[1]
        assert kb.run(*shlex.split(command), *repo).code == 0
    return kb.verify(upstream).rules


def test_a_fix_outside_the_cited_code_costs_one_review(kb, upstream, states, history, untouched):
    history.release("v3.0.0", {"client.py": MENDED.replace("number 25", "twenty-five")})
    found = states(untouched, fixed=history.fix)
    assert (cleared(found), states.rules) == ([], [("range-disputed", "warning")])
    assert "it has the fix" in states.messages["2.1.0"]
    assert "the cited code is the same" in states.messages["2.1.0"]
    listed = kb.run("review", "--check", "--format=json", "--repo", f"widget={upstream.url}")
    assert (listed.code, len(listed.json["review"])) == (1, 1)
    assert paste_hints(kb, upstream) == []
    found = states(untouched, fixed=history.fix, reviews=[review("2.0.1", "fixed")])
    assert cleared(found) == ["1.1.2", "2.0.1rc1", "2.0.1", "2.1.0", "3.0.0"]


def test_an_applies_review_settles_the_same_dispute_and_is_no_error(states, history, untouched):
    found = states(untouched, fixed=history.fix, reviews=[review("2.0.1")])
    assert (found["1.1.2"], found["2.1.0"], states.rules) == ("applies/code", "applies/code", [])


def test_a_commit_that_changed_only_a_ci_file_clears_nothing(states, upstream, history):
    history.release("v2.2.0", {"client.py": BROKEN})
    cited = upstream.link(upstream.head, "client.py", 10)
    commit = link(upstream.commit({".github/workflows/test.yml": "on: push\n"}))
    history.release("v2.3.0")
    history.release("v2.4.0", {"client.py": BROKEN.replace("send(token", "send(the_token")})
    assert cleared(states(cited, fixed=commit)) == []
    assert cleared(states(cited, fixed={"url": commit, "version": "2.3.0"})) == []
    assert cleared(states(PAGE, fixed=commit)) == []
    assert "changes only tests, documents or tools' settings" in states.messages["2.4.0"]


def test_introduced_after_the_cited_release_clears_nothing(states, history, cited):
    assert cleared(states(cited, introduced="2.1.0")) == []
    assert ("range-disputed", "warning") in states.rules
    assert cleared(states(cited, introduced="1.1.0")) == ["1.0.0"]


def test_one_review_settles_a_dispute_about_introduced(kb, upstream, states, history, untouched):
    assert states(untouched, introduced="2.0.0")["1.0.0"] == "unknown"
    assert paste_hints(kb, upstream) == []
    assert "not-yet" in (kb.root / "findings/one.md").read_text()


@pytest.mark.parametrize("version", [[], ["1.1.2", "2.2.0"]])
def test_half_a_fix_clears_nothing_though_the_other_half_only_adds_a_file(
    states, upstream, history, version
):
    second = link(upstream.commit({"hosts.py": numbered(8, "refuse")}, "The rest"))
    history.release("v2.2.0")
    assert cleared(states(PAGE, fixed=[history.fix, second, *version])) == ["2.2.0"]


def test_a_commit_for_each_line_is_not_a_fix_in_two_parts(states, upstream, history):
    upstream.switch("1.2.x", "v1.1.0")
    other = link(upstream.commit({"client.py": MENDED_OTHERWISE}))
    history.release("v1.2.0")
    found = states(PAGE, fixed=[history.fix, other])
    assert (found["1.2.0"], found["2.1.0"], states.rules) == ("fixed/commit", "fixed/commit", [])


def test_a_reverted_fix_is_not_fixed_once_upstream_is_out_of_reach(
    kb, upstream, history, server, index
):
    upstream.revert(history.fix_id, "Revert the check")
    history.release("v2.2.0")
    kb.configure(package="pkg:pypi/widget")
    for version in ("2.0.0", "2.0.1", "2.2.0"):
        index.publish(version, {"client.py": BROKEN})
    server.stop()

    def states(fixed):
        kb.finding(PAGE, fixed=fixed)
        rows = kb.run("applies", "--format=json", "--repo", f"widget={server.url}").json["applies"]
        return {row["version"]: row["state"] for row in rows}

    assert cleared(states({"url": history.fix, "version": "2.0.1"})) == []
    assert cleared(states("2.0.1")) == ["2.0.1", "2.2.0"]


def test_a_stated_version_does_not_override_the_code(states, upstream, history):
    upstream.switch("1.2.x", "v1.1.0")
    history.release("v1.2.0")
    found = states(PAGE, fixed=[history.fix, "1.2.0", "2.0.1"])
    assert (found["1.2.0"], found["2.0.1"]) == ("unknown", "fixed/commit")
    assert states.rules == [("range-disputed", "warning")]


@pytest.mark.parametrize("field", ["reviews", "versions", "fixd"])
def test_a_slip_in_a_field_that_places_the_finding_clears_nothing(states, history, cited, field):
    assert cleared(states(cited, fixed=history.fix, **{field: [{"no": "such"}]})) == []
    assert "2.1.0" in cleared(states(cited, fixed=history.fix, severity="dire"))


def test_a_failed_or_unread_receipt_clears_nothing(states, upstream, history, cited):
    assert cleared(states({**cited, "quote": "not there"}, fixed="2.0.1")) == []
    unread = upstream.link(upstream.fork({"g": "x\n"}), "g", 1)
    assert cleared(states(unread, fixed="2.0.1")) == []
    assert cleared(states(cited, unread, fixed="2.0.1")) == ["2.0.1", "2.1.0"]


@pytest.mark.parametrize("with_commit", [True, False])
def test_a_backport_that_was_written_afresh_is_named(
    kb, states, upstream, history, cited, with_commit
):
    upstream.switch("1.2.x", "v1.1.0")
    history.release("v1.2.0")
    history.release("v1.2.1", {"client.py": MENDED_OTHERWISE})
    fixed = [history.fix, "2.0.1"] if with_commit else ["1.1.2", "2.0.1rc1"]
    found = states(cited, introduced="1.1.0", fixed=fixed)
    assert (found["1.2.0"].partition("/")[0], found["1.2.1"]) == ("applies", "unknown")
    (warning,) = states.result.json["diagnostics"]
    assert (warning["rule"], warning["message"][:17]) == ("fix-unlisted", "unknown in 1.2.1:")
    assert paste_hints(kb, upstream) == []


def test_an_imported_record_that_contradicts_itself_is_only_disputed(states, history):
    found = states(PAGE, introduced="2.1.0", fixed="2.0.1", status="imported")
    assert (cleared(found), states.result.code) == ([], 0)
    assert ("range-invalid", "warning") in states.rules
    states(PAGE, introduced="2.1.0", fixed="2.0.1")
    assert states.result.code == 1


def test_a_defect_that_cites_its_fix_lacks_or_has_that_change(kb, states, upstream, history):
    assert cleared(states(f"{HOME}/pull/7")) == []
    out = kb.run("applies", "--repo", f"widget={upstream.url}").out
    assert out.splitlines()[1] == (
        "  1.1.2, 2.0.1rc1 to 2.1.0: has this change. 1.0.0 to 1.1.1, 2.0.0: lacks this change."
    )


def test_explain_lists_every_sign_and_doubt(kb, states, upstream, history, cited):
    upstream.revert(history.fix_id, 'Revert "Check the host (#7)"')
    history.release("v2.2.0")
    states(cited, fixed={"url": history.fix, "version": "2.0.1"})
    explain = ("applies", "--explain", "--at=2.2.0", "--repo", f"widget={upstream.url}")
    (row,) = kb.run(*explain, "--format=json").json["applies"]
    assert [(sign["side"], sign["ground"]) for sign in row["signs"]] == [
        ("affected", "commit"),
        ("affected", "code"),
        ("clear", "stated"),
        ("doubt", None),
    ]
    assert f"- doubt: the fix, {history.fix_id[:7]}, was undone" in kb.run(*explain).out
    assert "debug[checks.states.finding_states]: one: doubt" in kb.run(*explain, "--debug").err
    assert "debug[" not in kb.run(*explain).err


@pytest.mark.parametrize(("later", "state"), [("2.16.0", "unknown"), ("2.18.0", "fixed/commit")])
def test_a_dependency_that_a_fix_raised_must_stay_as_high(states, upstream, later, state):
    def release(tag, version):
        pins = f"colorama-helpers==0.4.6\nlogging-library=={version}\nyaml-parser==6.0.1\n"
        commit = upstream.commit({"requirements.txt": pins})
        upstream.tag(tag)
        return commit

    release("v1.0.0", "2.15.0")
    fix = release("v1.1.0", "2.17.0")
    release("v1.2.0", later)
    assert states(PAGE, fixed=link(fix))["1.2.0"] == state


def test_a_shallow_checkout_may_hide_an_earlier_landing_of_the_fix(kb, upstream, history, tmp_path):
    upstream.revert(history.fix_id, "Revert the check")
    history.release("v2.2.0")
    again = upstream.commit({"client.py": MENDED}, "Check the host again")
    history.release("v2.3.0")
    shallow = tmp_path / "shallow"
    upstream.clone(shallow, "--depth=1", "--no-single-branch")
    upstream.git("-C", str(shallow), "fetch", "-q", "--depth=7", "origin", "main")
    kb.finding(PAGE, introduced="1.1.0", fixed=link(again))

    def applying(repo):
        rows = kb.run("applies", "--format=json", "--repo", f"widget={repo}").json["applies"]
        return {row["version"] for row in rows if row["state"] == "applies"}

    assert applying(upstream.url) & {"2.1.0", "2.2.0"} == {"2.2.0"}
    assert applying(shallow) & {"2.1.0", "2.2.0"} == {"2.2.0"}


@pytest.mark.parametrize("is_reverted_first", [True, False])
def test_only_a_commit_after_the_revert_is_a_second_attempt(states, upstream, is_reverted_first):
    upstream.commit({"client.py": BROKEN, "server.py": numbered(20)})
    upstream.tag("v1.0.0")
    first = upstream.commit({"client.py": MENDED}, "Check the host")
    if is_reverted_first:
        upstream.revert(first, "Revert the check")
    second = upstream.commit({"server.py": numbered(20) + "refuse_foreign_hosts()\n"})
    if not is_reverted_first:
        upstream.revert(first, "Revert the check")
    upstream.commit({"client.py": BROKEN.replace("send(token", "send(retry, token")})
    upstream.tag("v1.1.0")
    found = states(PAGE, fixed=[link(first), link(second)])
    assert ("1.1.0" in cleared(found)) == is_reverted_first
