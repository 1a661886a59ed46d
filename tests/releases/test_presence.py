"""What a release holds."""

import pytest

from kbgen import limits
from kbgen.evidence.git.store import Store
from kbgen.evidence.options import Options
from kbgen.pipeline.run import with_sources
from kbgen.records.base import load_base
from kbgen.releases.commit_releases import branched_before
from tests.support.upstream import HOME, numbered

BASE = numbered(40)
FIXED = BASE.replace("line number 20\n", "the fix\n")


@pytest.fixture
def holds(kb, upstream):
    """The status of each version for a finding with these receipts."""

    def ask(receipts, *versions, where=upstream):
        receipts = receipts if isinstance(receipts, list) else [receipts]
        receipts = [f"{HOME}/commit/{r}" if len(r) == 40 and "/" not in r else r for r in receipts]
        kb.finding(*receipts, versions=versions)
        upstream.switch("main")
        ask.result = kb.verify(where)
        return ask.result.statuses("version")

    return ask


@pytest.fixture
def fix(upstream):
    """v1.0.0, and after it a fix on main. The branch `release` is checked out, at v1.0.0."""
    upstream.commit({"f": BASE})
    upstream.tag("v1.0.0")
    commit = upstream.commit({"f": FIXED}, "Stop the leak (#7)")
    upstream.switch("release", "v1.0.0")
    return commit


def test_a_mismatch_says_what_is_true(holds, upstream, fix):
    upstream.tag("v1.1.0-beta.1", fix, on="2026-02-01")
    upstream.tag("v1.1.0", fix, on="2026-03-01")
    assert holds(fix, "1.0.0", "v1.1.0", "1.1.0-beta.1", "9.9") == [
        "failed",
        "verified",
        "verified",
        "unchecked",
    ]
    (found,) = holds.result.json["diagnostics"]
    assert found["rule"] == "version-mismatch"
    assert "not in v1.0.0; first in v1.1.0-beta.1, stable in v1.1.0" in found["message"]
    (firsts,) = holds.result.json["releases"]
    assert firsts["first_preview"]["name"] == "v1.1.0-beta.1"
    stable = firsts["first_stable"]
    assert (stable["name"], stable["date"], stable["route"]) == ("v1.1.0", "2026-03-01", "ancestor")


def test_a_merge(holds, upstream, fix):
    upstream.merge("main", "Merge main")
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.0", "1.0.1") == ["failed", "verified"]


def test_a_squashed_pull_request(holds, upstream, fix):
    upstream.tag("v1.1.0", fix)
    assert holds(f"{HOME}/pull/7", "1.0.0", "1.1.0") == ["failed", "verified"]


@pytest.mark.parametrize("neighbour", ["line number 2\n", "line number 18\n"])
def test_a_clean_pick(holds, upstream, fix, neighbour):
    upstream.commit({"f": BASE.replace(neighbour, "other\nlines\n")})
    upstream.tag("v1.0.1")
    pick = upstream.pick(fix)
    upstream.tag("v1.0.2")
    assert holds(fix, "1.0.1", "1.0.2") == ["failed", "verified"]
    assert f"cherry-picked as {pick[:10]}" in holds.result.checks("version")[1]["message"]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("Stop it\n\n(cherry picked from commit {full})", "verified"),
        ("fix(patch): cherry-pick {short} to release/v1.0 [CONFLICTS] (#9)", "verified"),
        ("Backport #7 to 1.0", "verified"),
        ("Prepare for {short}", "unchecked"),
        ("Do not cherry-pick {short}", "unchecked"),
        ("Tidy\n\nWe may want to cherry-pick {short} later.", "unchecked"),
        ("Skip cherry-pick of {short}: too risky", "unchecked"),
        ("Prepare\n\nBackport of #7 will follow later.", "unchecked"),
        ("Plug it (backport of #7)", "verified"),
    ],
)
def test_a_conflicted_pick_is_known_only_by_its_message(holds, upstream, fix, message, status):
    other = BASE.replace("line number 20\n", "the fix, adapted\n")
    upstream.commit({"f": other}, message.format(full=fix, short=fix[:7]))
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == [status]


def test_the_same_small_edit_elsewhere_is_not_a_pick(holds, upstream):
    upstream.commit({"f": BASE})
    upstream.switch("release", "main")
    upstream.commit({"f": BASE.replace("number 5\n", "number 5\nreturn\n")}, "One thing")
    upstream.tag("v1.0.0")
    upstream.switch("main")
    commit = upstream.commit({"f": BASE.replace("number 30\n", "number 30\nreturn\n")}, "Another")
    assert holds(commit, "1.0.0") == ["unchecked"]


def test_other_indentation_is_not_a_pick(holds, upstream, fix):
    upstream.commit({"f": FIXED.replace("the fix", "    the fix")}, "Something else")
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == ["unchecked"]


@pytest.mark.parametrize(
    ("message", "exact", "status"),
    [
        ("Put it back", True, "failed"),
        ('Revert "Stop the leak (#7)" (#8)', False, "failed"),
        ("revert: Stop the leak", False, "failed"),
        ("fix(core): revert #7 (#8)", False, "failed"),
        ("Revert {short}", False, "failed"),
        ("Undo\n\nThis reverts commit {full}.", False, "failed"),
        ("Partially revert #7", False, "unchecked"),
        ('PROJ-9 Revert "Stop the leak (#7)"', False, "failed"),
        ('Revert "Stop the leak" because it broke "nightly"', False, "failed"),
        ("Hotfix revert #7", False, "failed"),
        ("Open it again (reverts #7)", False, "failed"),
        ("Undo #7", False, "failed"),
        ("Merge pull request #9 from acme/revert-7-leak", False, "failed"),
        ("fix(db): roll back on error, follow-up to #7", False, "verified"),
        ("Revert #77", False, "verified"),
        ("Don't revert #7", False, "verified"),
        ('Revert "Stop the leak in tests"', False, "verified"),
        ('Revert "Follow up on #7 (#70)"', False, "verified"),
    ],
)
def test_a_revert(holds, upstream, fix, message, exact, status):
    upstream.switch("main")
    upstream.tag("v1.1.0")
    files = {"f": BASE if exact else (BASE if status == "failed" else FIXED) + "more\n"}
    upstream.commit(files, message.format(full=fix, short=fix[:7]))
    upstream.tag("v1.2.0")
    assert holds(fix, "1.1.0", "1.2.0") == ["verified", status]


@pytest.mark.parametrize(
    ("message", "extra", "status"),
    [
        ("Try again", "", "verified"),
        ('Revert "Revert "Stop the leak (#7)" (#8)" (#9)', "more\n", "verified"),
        ('Reapply "Stop the leak (#7)"', "more\n", "verified"),
        ("Stop the leak (#9)", "more\n", "verified"),
    ],
)
def test_a_reland(holds, upstream, fix, message, extra, status):
    upstream.switch("main")
    upstream.revert(fix, 'Revert "Stop the leak (#7)" (#8)')
    upstream.tag("v1.1.0")
    upstream.commit({"f": FIXED + extra}, message)
    upstream.tag("v1.2.0")
    upstream.commit({"f": BASE}, "Revert " + upstream.head[:7])
    upstream.tag("v1.3.0")
    assert holds(fix, "1.1.0", "1.2.0", "1.3.0") == ["failed", status, "failed"]
    assert "reverted by" in holds.result.json["diagnostics"][0]["message"]


def test_a_reverted_change_that_is_back_inside_another_commit(holds, upstream, fix):
    upstream.switch("main")
    upstream.revert(fix, "Revert #7")
    upstream.tag("v1.1.0")
    upstream.commit({"f": FIXED + "more\n"}, "Rework everything")
    upstream.tag("v1.2.0")
    assert holds(fix, "1.1.0", "1.2.0") == ["failed", "unchecked"]


def test_a_revert_that_is_picked_onto_a_release_branch(holds, upstream, fix):
    upstream.switch("main")
    revert = upstream.revert(fix, "Back to before")
    upstream.switch("release", fix)
    upstream.tag("v1.1.0")
    upstream.commit({"f": BASE + "conflict\n"}, f"cherry-pick {revert[:7]} to release")
    upstream.tag("v1.1.1")
    assert holds(fix, "1.1.0", "1.1.1") == ["verified", "failed"]


def test_reverting_a_merge_reverts_its_commits(holds, upstream):
    upstream.commit({"f": BASE})
    upstream.switch("topic", "main")
    commit = upstream.commit({"f": FIXED})
    upstream.commit({"g": "more\n"})
    upstream.switch("main")
    upstream.merge("topic", "Merge pull request #3 from someone/topic")
    upstream.tag("v1.0.0")
    upstream.commit({"f": BASE, "g": None}, "Take it out")
    upstream.tag("v1.1.0")
    assert holds(commit, "1.0.0", "1.1.0") == ["verified", "failed"]


@pytest.mark.parametrize(
    "message", ["Add a helper needed to backport #7", "Revert wording added after #7"]
)
def test_a_passing_mention_in_a_commit_to_other_files_settles_nothing(
    holds, upstream, fix, message
):
    upstream.switch("main" if "Revert" in message else "release")
    upstream.commit({"notes": "x\n"}, message)
    upstream.tag("v1.1.0")
    assert holds(fix, "1.1.0") == ["unchecked"]


def test_a_commit_undone_within_its_pull_request(holds, upstream, fix):
    upstream.switch("topic", "main")
    undone = upstream.commit({"x": numbered(9)})
    upstream.revert(undone, "Not after all")
    kept = upstream.commit({"y": numbered(9, "other")})
    upstream.switch("main")
    merge = upstream.merge("topic", "Merge pull request #3 from someone/topic")
    upstream.tag("v1.1.0")
    upstream.switch("release")
    upstream.pick(merge, "-m", "1")
    upstream.tag("v1.0.1")
    assert holds(undone, "1.1.0", "1.0.1") == ["failed"] * 2
    assert holds(kept, "1.1.0", "1.0.1") == ["verified"] * 2


def test_a_pull_request_is_picked_and_reverted_by_its_commits(holds, upstream, fix):
    upstream.switch("topic", "main")
    commits = [upstream.commit({name: numbered(9)}) for name in "xy"]
    upstream.switch("main")
    upstream.merge("topic", "Merge pull request #3 from someone/topic")
    for number, commit in enumerate(commits, 1):
        upstream.switch("main")
        upstream.revert(commit, "Take it out")
        upstream.tag(f"v1.{number}.0")
        upstream.switch("release")
        upstream.pick(commit)
        upstream.tag(f"v1.0.{number}")
    versions = ("1.0.1", "1.0.2", "1.1.0", "1.2.0")
    assert holds(f"{HOME}/pull/3", *versions) == ["unchecked", "verified", "unchecked", "failed"]


def test_another_line_that_once_read_the_same_is_not_the_cited_one(holds, upstream):
    def code(first, second):
        return f"def call():\n    tries = {first}\n{BASE}def probe():\n    tries = {second}\n"

    upstream.commit({"f": code(5, 1)})
    upstream.tag("v1.0.0")
    assert holds(upstream.link(upstream.commit({"f": code(1, 2)}), "f", 2), "1.0.0") == [
        "unchecked"
    ]


def test_an_empty_file_is_not_renamed_from_another(holds, upstream):
    upstream.commit({"docs/.gitkeep": ""})
    upstream.tag("v1.0.0")
    commit = upstream.commit({"docs/.gitkeep": None, "py.typed": ""})
    assert holds(upstream.link(commit, "py.typed"), "1.0.0") == ["failed"]


def test_a_version_with_only_context_is_unchecked(holds, fix):
    assert holds([{"url": f"{HOME}/commit/{fix}", "role": "context"}], "1.0.0") == ["unchecked"]


def test_lines(holds, upstream):
    steps = {
        "v0.8.0": {"other": "x\n"},
        "v0.9.0": {"old": BASE.replace("line number 20\n", "")},
        "v1.0.0": {"old": FIXED},
        "v1.1.0": {"old": None, "f": FIXED},
        "v1.2.0": {"f": "top\n" + FIXED},
        "v1.3.0": {"f": FIXED.replace("the fix", "the fix, retouched")},
        "v1.4.0": {"f": BASE.replace("line number 20\n", ""), "other": "x\nthe fix\n"},
    }
    for tag, files in steps.items():
        upstream.commit(files)
        upstream.tag(tag)
    link = upstream.link(upstream.git("rev-parse", "v1.1.0^{}"), "f", 20)
    assert holds(link, *steps) == ["failed"] * 2 + ["verified"] * 3 + ["unchecked"] * 2
    assert holds.result.json["releases"][0]["first_stable"]["name"] == "v1.0.0"


def test_a_file(holds, upstream):
    for tag, files in {
        "v1.0": {"a": "1"},
        "v2.0": {"f": BASE},
        "v3.0": {},
        "v4.0": {"f": FIXED},
    }.items():
        upstream.commit(files)
        upstream.tag(tag)
    link = upstream.link(upstream.git("rev-parse", "v2.0^{}"), "f")
    assert holds(link, "1.0", "3.0", "4.0") == ["failed", "verified", "unchecked"]


def test_partial_context_and_a_receipts_own_versions(holds, upstream, fix):
    old, new = upstream.head, f"{HOME}/commit/{fix}"
    upstream.tag("v1.1.0", fix)
    assert holds([old, fix], "1.0.0") == ["verified"]
    assert (holds.result.code, holds.result.rules) == (0, ["version-partial"])
    assert holds.result.checks("version")[0]["partial"]
    assert holds([old, {"url": new, "role": "context"}], "1.0.0") == ["verified"]
    assert holds.result.rules == []
    assert holds([old, {"url": new, "versions": ["1.1.0"]}], "1.0.0") == ["verified"] * 2
    assert holds.result.rules == []


def test_a_tag_speaks_only_for_its_own_version(holds, upstream, fix):
    upstream.tag("v1.1.0", fix)
    tag = f"{HOME}/releases/tag/v1.0.0"
    assert holds(tag, "1.0.0", "1.1.0") == ["verified", "unchecked"]
    assert holds([tag, fix], "1.1.0") == ["verified"]
    assert holds.result.rules == []


def test_a_shallow_history_proves_presence_only(holds, upstream, fix, tmp_path):
    upstream.switch("main")
    upstream.tag("v1.1.0")
    upstream.commit()
    upstream.commit()
    upstream.tag("v1.2.0")
    upstream.git("branch", "at-fix", fix)
    shallow = upstream.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch")
    versions = ("1.0.0", "1.1.0", "1.2.0")
    assert holds(fix, *versions, where=shallow) == ["unchecked", "verified", "unchecked"]
    assert holds(fix, *versions, where=upstream.path) == ["failed", "verified", "verified"]


def test_several_series_are_named_until_rules_choose_one(kb, holds, upstream, fix):
    upstream.tag("cli@2.0.0", fix)
    upstream.tag("sdk@2.0.0")
    assert holds(fix, "2.0.0", "cli@2.0.0") == ["unchecked", "verified"]
    assert holds.result.rules == ["several-series"]
    assert holds.result.json["releases"][0]["first_stable"]["series"] == "cli"
    kb.configure(tags={"cli@*": "stable", "*": "ignore"})
    assert holds(fix, "2.0.0") == ["verified"]
    assert holds.result.rules == []


@pytest.mark.parametrize(
    "message", ["Backport #7 changelog note", "Backport of #7 to 1.x is not planned"]
)
def test_a_message_without_the_change_verifies_nothing(holds, upstream, fix, message):
    upstream.commit({"NOTES": "the fix\n"}, message)
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == ["unchecked"]


def test_a_revert_that_leaves_the_change_fails_nothing(holds, upstream, fix):
    upstream.switch("main")
    upstream.commit({"f": FIXED + "more\n"}, 'Revert "Stop the leak (#7)"')
    upstream.tag("v1.1.0")
    assert holds(fix, "1.1.0") == ["unchecked"]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("[PR #7/{short} backport][1.0] Plug it (#9)", "verified"),
        ("[1.0] Plug it (#9)", "unchecked"),
    ],
)
def test_a_bots_backport(holds, upstream, fix, message, status):
    adapted = FIXED.replace("the fix", "the old branch's remedy")
    upstream.commit({"f": adapted}, message.format(short=fix[:7]))
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == [status]


def test_an_unannounced_backport_stays_held_when_its_lines_are_rewritten(holds, upstream, fix):
    pick = upstream.commit({"f": FIXED + "more\n", "other": "x\n"}, "Prepare 1.0.1")
    upstream.tag("v1.0.1")
    upstream.commit({"f": FIXED.replace("the fix", "a neater way")})
    upstream.tag("v1.0.2")
    assert holds(fix, "1.0.0", "1.0.1", "1.0.2") == ["failed", "verified", "verified"]
    assert f"made again by {pick[:10]}" in holds.result.checks("version")[2]["message"]


@pytest.mark.parametrize("message", ["Add a helper", "Backport #8"])
def test_a_backport_of_only_part_of_a_fix(holds, upstream, fix, message):
    helper = BASE + numbered(9, "helper")
    upstream.commit({"f": helper, "NEWS": "Fixed\n"}, message)
    upstream.switch("main", "v1.0.0")
    commit = upstream.commit(
        {"f": helper.replace("line number 5\n", "call the helper\n")}, "Fix (#8)"
    )
    upstream.tag("v1.0.1", "release", on="2026-02-01")
    assert holds(commit, "1.0.1") == ["unchecked"]


def test_a_backport_of_only_the_tests_and_the_changelog(holds, upstream, fix):
    extras = {"tests/test_f.py": numbered(30, "assert"), "CHANGES/7.bugfix": "Fixed the leak\n"}
    upstream.commit(extras)
    upstream.tag("v1.0.1")
    upstream.switch("main", "v1.0.0")
    assert holds(upstream.commit({"f": FIXED, **extras}), "1.0.1") == ["failed"]


@pytest.mark.parametrize(("strategy", "status"), [("ours", "failed"), ("ort", "verified")])
def test_a_merge_that_leaves_the_change_out(holds, upstream, fix, strategy, status):
    upstream.commit({"f": BASE + "more\n"})
    upstream.git("merge", "-q", "-s", strategy, "-m", "Merge main", "main")
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == [status]
    assert ("left its change out" in holds.result.out) == (status == "failed")


def test_a_merge_that_carries_the_change_into_a_renamed_file(holds, upstream, fix):
    upstream.commit({"f": None, "src/g": BASE})
    upstream.merge("main", "Merge main")
    upstream.tag("v1.0.1")
    assert holds(fix, "1.0.1") == ["verified"]


@pytest.mark.parametrize(
    ("text", "status"),
    [(BASE, "unchecked"), (FIXED.replace("the fix", "a neater way"), "verified")],
)
def test_a_change_undone_inside_another_commit(holds, upstream, fix, text, status):
    upstream.switch("main")
    upstream.commit({"f": text + "more\n", "other": "x\n"}, "Rework everything")
    upstream.tag("v1.1.0")
    assert holds(fix, "1.1.0") == [status]


def test_a_common_line_needs_its_neighbours(holds, upstream):
    stop = "function stop() {\n  close(server);\n  log('Stopped');\n  exit(code);\n}\n"
    upstream.commit({"f": stop})
    upstream.tag("v1.0.0")
    timer = "function stop() {\n  later(() => {\n    log('Timed out');\n  exit(code);\n  }, 60);\n"
    before = "".join(f"  step_{n}();\n" for n in range(4))
    commit = upstream.commit({"f": timer.replace("  later", f"{before}  later") + before})
    upstream.commit({"f": "top\n" + timer.replace("Timed out", "Too slow")})
    upstream.tag("v1.1.0")
    assert holds(upstream.link(commit, "f", 8), "1.0.0", "1.1.0") == ["unchecked", "verified"]


@pytest.mark.parametrize(
    ("there", "status", "state"),
    [
        ("{}", "verified", "moved"),
        ("class Worker:\n    {}", "unchecked", "changed"),
        ("", "failed", "gone"),
    ],
)
def test_a_block_that_moves_to_another_file(kb, holds, upstream, there, status, state):
    block = "def retry(job):\n    attempts = job.attempts + 1\n    schedule(job, attempts)\n"
    commit = upstream.commit({"a.py": block + BASE, "b.py": "import os\n"})
    moved = there.format(block.replace("\n ", "\n     ") if "class" in there else block)
    upstream.commit({"a.py": BASE, "b.py": "import os\n" + moved})
    upstream.tag("v2.0.0")
    assert holds(upstream.link(commit, "a.py", 1, 3), "2.0.0") == [status]
    drift = kb.run("drift", "--format=json", "--repo", f"widget={upstream.path}").json["drift"]
    assert [row["state"] for row in drift] == [state]


@pytest.fixture
def old_copy(kb, upstream):
    """Lines that are new in v2.0.0, though the first of 30 earlier releases had them elsewhere."""
    block = numbered(4, "a cited line")
    upstream.commit({"f": BASE, "old": "".join(f"  {line}\n" for line in block.splitlines())})
    upstream.tag("v1.0.0")
    upstream.commit({"old": None})
    for minor in range(1, 30):
        upstream.tag(f"v1.{minor}.0")
    commit = upstream.commit({"f": block + BASE}, on="2026-03-01")
    upstream.tag("v2.0.0", on="2026-05-01")
    return upstream.link(commit, "f", 1, 4)


def test_every_earlier_release_is_searched(kb, upstream, old_copy):
    def ask():
        kb.finding(old_copy, channel="main-unreleased", date="2026-04-01")
        result = kb.verify(upstream)
        return *result.statuses("channel"), result.json["releases"][0]["first_stable"]["or_earlier"]

    assert ask() == ("unchecked", True)
    upstream.git("tag", "-d", "v1.0.0")
    assert ask() == ("verified", False)


def test_a_release_past_the_limit_is_not_searched(holds, upstream, old_copy, monkeypatch):
    upstream.git("tag", "-d", "v1.0.0")
    monkeypatch.setattr(limits, "SEARCHED_FILES", 1)
    assert holds(old_copy, "1.9.0", "2.0.0") == ["unchecked", "verified"]
    assert "cite the commit" in holds.result.checks("version")[0]["hint"]
    assert holds.result.json["releases"][0]["first_stable"]["or_earlier"]


def test_a_new_tag_redoes_nothing_that_was_proved(kb, holds, upstream, old_copy, monkeypatch):
    assert holds(old_copy, "1.9.0") == ["failed"]
    upstream.commit({"g": "x\n"})
    upstream.tag("v2.1.0")
    for name in ("read_all", "tree_of"):
        monkeypatch.delattr(Store, name)
    assert holds(old_copy, "1.9.0", "2.1.0") == ["failed", "verified"]


@pytest.mark.parametrize(
    ("text", "status"),
    [(FIXED + "more\n", "verified"), (BASE + "more\n", "failed"), (numbered(9), "unchecked")],
)
def test_a_commit_in_a_release_that_has_only_a_package(kb, holds, fix, index, text, status):
    kb.configure(package="pkg:pypi/widget")
    index.publish("1.1.0", {"f": text}, on="2026-02-01")
    assert holds(fix, "1.1.0") == [status]


def test_a_line_with_hundreds_of_copies(kb, holds, upstream):
    entries = [f'"name": "p{n}",\n"dev": true,\n' for n in range(300)]
    commit = upstream.commit({"lock": "".join(entries)})
    for tag, kept in (("v1.1.0", entries[7:]), ("v1.2.0", entries[:200] + entries[202:])):
        upstream.commit({"lock": "".join(kept)})
        upstream.tag(tag)
    assert holds(upstream.link(commit, "lock", 402), "1.1.0", "1.2.0") == ["verified", "unchecked"]


@pytest.mark.parametrize(("kept", "status"), [(3, "unchecked"), (1, "failed")])
def test_a_block_that_is_edited_as_it_moves_within_its_file(holds, upstream, kept, status):
    commit = upstream.commit({"f": numbered(4, "a cited line") + BASE})
    upstream.commit({"f": BASE + numbered(kept, "a cited line")})
    upstream.tag("v2.0.0")
    assert holds(upstream.link(commit, "f", 1, 4), "2.0.0") == [status]


@pytest.mark.parametrize(
    ("cited", "other", "status"),
    [
        ("src/a.ts", "src/a.test.ts", "failed"),
        ("src/a.ts", "src/test_utils.ts", "unchecked"),
        ("src/b.test.ts", "src/a.test.ts", "verified"),
    ],
)
def test_the_products_code_is_not_looked_for_in_test_cases(holds, upstream, cited, other, status):
    block = numbered(4, "a cited line")
    upstream.commit({cited: BASE, other: block})
    upstream.tag("v1.0.0")
    commit = upstream.commit({cited: block + BASE, other: None})
    assert holds(upstream.link(commit, cited, 1, 4), "1.0.0") == [status]


def test_a_renamed_file_is_not_known_by_its_licence_header(holds, upstream):
    header = numbered(12, "# the licence, line")
    code = numbered(6, "a line of code")
    upstream.commit({"old.py": header + code, "another.py": header + BASE})
    upstream.tag("v1.0.0")
    commit = upstream.commit({"old.py": None, "another.py": None, "new.py": header + code})
    assert holds(upstream.link(commit, "new.py", 14), "1.0.0") == ["verified"]


def test_releases_that_were_tagged_on_side_branches_before_a_commit(kb, upstream):
    upstream.commit({"f": BASE})
    for tag, files in {"v1.0.0": {"version": "1.0\n"}, "v1.0.1": {"f": BASE + "more\n"}}.items():
        upstream.switch(f"release-{tag}", "main")
        upstream.commit(files)
        upstream.tag(tag)
    upstream.switch("main")
    upstream.commit({"f": None, "src/f": numbered(30, "rewritten")})
    commit = upstream.commit({"src/f": numbered(30, "rewritten") + "the fix\n"}, on="2026-03-01")
    upstream.switch("later", "v1.0.0")
    upstream.commit({"g": "another cure\n"}, on="2026-04-01")
    upstream.tag("v1.0.2", on="2026-04-01")
    upstream.switch("main")
    kb.finding(f"{HOME}/commit/{commit}")

    def work(run):
        index = run.sources["widget"]
        (found,) = run.each("", lambda c: branched_before(index, c, index.releases.all), [commit])
        return [index.releases[release].name for release in found]

    options = Options(repos={"widget": upstream.url})
    assert with_sources(load_base(kb.root), options, work) == ["v1.0.0"]


@pytest.mark.parametrize(("lines", "status"), [(0, "unchecked"), (4, "verified")])
def test_a_pick_that_brings_only_the_smaller_of_two_edits(holds, upstream, lines, status):
    upstream.commit({"f": BASE + "only on main\n"})
    upstream.switch("release", "main")
    upstream.commit({"f": BASE})
    upstream.switch("main")
    commit = upstream.commit({"f": FIXED + numbered(6, "close the files") + "only on main\n"})
    upstream.switch("release")
    message = f"Plug it\n\n(cherry picked from commit {commit})"
    upstream.commit({"f": FIXED + numbered(lines, "shut them another way")}, message)
    upstream.tag("v1.0.1")
    assert holds(commit, "1.0.1") == [status]


@pytest.mark.parametrize(
    ("line", "status"), [("line number 20", "unchecked"), ("a third way", "verified")]
)
def test_old_lines_that_come_back_among_other_neighbours(holds, upstream, fix, line, status):
    upstream.switch("main")
    upstream.commit({"f": FIXED.replace("the fix", f"before it\n{line}\nafter it")}, "Rework")
    upstream.tag("v1.1.0")
    assert holds(fix, "1.1.0") == [status]


@pytest.mark.parametrize("edits", [4, 10])
def test_a_pick_that_skips_one_edit(holds, upstream, edits):
    def edited(count):
        text = BASE
        for number in range(3, 4 * count, 4):
            text = text.replace(f"line number {number}\n", f"the new line {number}\n")
        return {"f": text}

    upstream.commit({"f": BASE})
    upstream.switch("release", "main")
    upstream.commit(edited(edits - 1), "Backport #7")
    upstream.tag("v1.0.1")
    upstream.switch("main")
    assert holds(upstream.commit(edited(edits), "Stop the leak (#7)"), "1.0.1") == ["unchecked"]


def test_the_pick_of_an_older_commit_with_the_same_lines(holds, upstream, fix):
    upstream.pick(fix)
    upstream.tag("v1.0.1")
    upstream.switch("main")
    upstream.commit({"f": BASE, "g": "x\n"}, "Rework everything")
    again = upstream.commit({"f": FIXED, "tests/test_f.py": "x\n"}, "Lower the limit")
    assert holds(again, "1.0.1") == ["unchecked"]


def test_a_change_that_was_undone_is_not_restored_by_other_edits(holds, upstream, fix):
    upstream.switch("main")
    rewritten = BASE.replace("line number 20", "a third way")
    for minor, text in enumerate((BASE + "more\n", rewritten, FIXED), 1):
        upstream.commit({"f": text, "g": f"{minor}\n"}, f"Rework {minor}")
        upstream.tag(f"v1.{minor}.0")
    assert holds(fix, "1.2.0", "1.3.0") == ["unchecked", "verified"]


@pytest.mark.parametrize(
    ("old", "new", "is_pick"),
    [
        ("<tag>widget-{}</tag>\n", "<tag>HEAD</tag>\n", False),
        ("<scm>\n<tag>widget-{}</tag>\n</scm>\n", "", False),
        ("<tag>trunk</tag>\n", "<tag>HEAD</tag>\n", True),
    ],
)
def test_another_branchs_release_commit_is_not_a_pick(holds, upstream, old, new, is_pick):
    def pom(version, text):
        body = BASE.replace("line number 20\n", text.format(version))
        return {"pom.xml": f"<version>{version}</version>\n{body}"}

    upstream.commit(pom("1.0.0", old))
    upstream.tag("v1.0.0")
    upstream.commit(pom("2.0.0", old))
    commit = upstream.commit(pom("2.0.1-SNAPSHOT", new), "Start on 2.0.1")
    upstream.switch("release", "v1.0.0")
    upstream.commit(pom("1.0.1", new), "Start on 1.0.1")
    upstream.tag("v1.0.1")
    assert holds(commit, "1.0.1") == ["verified" if is_pick else "unchecked"]
