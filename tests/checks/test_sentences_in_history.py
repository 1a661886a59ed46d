"""Sentences held against the release or change that they speak of. Each has its true twin."""

import pytest

from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME, Upstream

CHANGELOG = """\
## 1.3.0
- The `widget logs` command is removed.
- Added `cloudMode`.
- Added `next_setting`.

## 1.2.0
- `widget logs` is faster.

## 1.1.0
- Added `widget logs`.

## 1.0.5
- Added `early_bird`, which has no tag.

## 1.0.0
- The first release.
"""
CORE = """\
class Session:
    def send_all(self):
        first = 1
        second = 2
        third = 3
        fourth = 4
        return {value}
"""


@pytest.fixture(scope="module")
def widget(tmp_path_factory):
    upstream = Upstream(tmp_path_factory.mktemp("sentences") / "upstream")
    files = {
        "core.py": CORE.format(value=1),
        "old.py": "old_limit = 1\n",
        "s.py": "maxTurns = 9  # old.py\n",
    }
    upstream.commit(files)
    upstream.tag("v1.0.0")
    upstream.commit({"other.py": "other = 1\n"})
    upstream.tag("v1.1.0")
    upstream.adds = upstream.commit({"remote.py": "class RemoteAgent: ...\n"}, "Add it (#11)")
    upstream.commit({"core.py": CORE.format(value=2)}, "Cap maxTurns, and send more (#12)")
    upstream.tag("v1.2.0")
    upstream.commit({"old.py": None, "CHANGELOG.md": CHANGELOG}, "Tidy up (#13)")
    upstream.tag("v1.3.0")
    upstream.commit({"next.py": "next_thing = next_setting = 1\n"})
    upstream.tag("v1.3.1")
    upstream.cited = upstream.commit({"main.py": "main_only = 1\n"})
    upstream.fork({"fork.py": "fork = 1\n"}, number=14)
    return upstream


RELEASES = [
    ("v1.1.0 adds `RemoteAgent`.", "v1.2.0", "is not in v1.1.0; it is first in v1.2.0"),
    ("v1.3.0 adds `RemoteAgent`.", "v1.2.0", "is not new in v1.3.0; v1.2.0 already has it"),
    ("v1.0.0 ships `remote.py`.", "v1.3.0", "is not in v1.0.0; it is first in v1.2.0"),
    ("v1.3.1 has `old_limit`.", "v1.1.0", "is not in v1.3.1; it was last in v1.2.0"),
    ("v1.1.0 removes `old_limit`.", "v1.3.0", "is still in v1.1.0; it is gone in v1.3.0"),
    ("v1.2.0 no longer has `old_limit`.", "v1.3.1", "is still in v1.2.0; it is gone in v1.3.0"),
    (
        "v1.3.1 removes `old_limit`.",
        "v1.3.0",
        "is not in the release before v1.3.1; it was last in v1.2.0",
    ),
    ("v1.3.0 adds `next_thing`.", "1.3", "is not in v1.3.0; it is first in v1.3.1"),
    (
        "v1.3.0 adds `next_setting`.",
        "v1.3.1",
        "is not in v1.3.0, whatever the changelog says; it is first in v1.3.1",
    ),
    ("v1.2.0 removes `old.py`.", "v1.3.0", "is still in v1.2.0"),
    ("v1.1.0 fixes `RemoteAgent`.", "v1.3.0", "is not in v1.1.0; it is first in v1.2.0"),
    (
        "v1.2.0 removes `widget logs`.",
        "v1.3.0",
        "is removed under 1.3.0 in the changelog, not under v1.2.0",
    ),
    (
        "v1.1.0 has `cloudMode`.",
        "v1.3.1",
        "is added under 1.3.0 in the changelog, not under v1.1.0",
    ),
    (
        "v1.2.0 adds `early_bird`.",
        "v1.0.5",
        "is added under 1.0.5 in the changelog, not under v1.2.0",
    ),
]
OTHERS = [
    (
        "v1.3.1 has `main_only`.",
        "v1.3.1 has `RetryPolicy`.",
        "name-not-in-release",
        "`main_only` is not in v1.3.1; it is in commit",
    ),
    (
        "Pull request 12 changes `maxTurns`.",
        "Pull request 12 changes `send_all()`.",
        "name-not-in-change",
        "`maxTurns` is not in the diff of pull request 12, which changes core.py",
    ),
    (
        "PR #13 adds `old_limit`.",
        "PR #13 removes `old_limit`.",
        "name-not-in-change",
        "pull request 13 adds no line that has `old_limit`",
    ),
    (
        "Commit {adds} removes `RemoteAgent`.",
        "Commit {adds} adds `remote.py`.",
        "name-not-in-change",
        "removes no line that has `RemoteAgent`",
    ),
    (
        "See pull request 15.",
        "See pull request 14, issue #15, and pull request 15 of authlib.",
        "prose-change",
        "widget has no pull request 15",
    ),
    (
        "See commit 1a2b3c4d.",
        "See commit {adds}, OpenSSL commit 1a2b3c4d and a fork's commit 1a2b3c4e.",
        "prose-change",
        "no branch or tag of widget has a commit 1a2b3c4d",
    ),
]
TWINS = [
    (wrong, f"Version {right} {wrong.partition(' ')[2]}", "name-not-in-release", f"` {message}")
    for wrong, right, message in RELEASES
] + OTHERS


def doubts(run):
    found = {}
    for diagnostic in run.json["diagnostics"]:
        found.setdefault(diagnostic["finding"], []).append(diagnostic)
    return found


@pytest.fixture(scope="module")
def judged(widget, tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins")
    kb = KnowledgeBase(folder / "kb")
    receipts = widget.link(widget.cited, "main.py", 1), "https://docs.example/"
    for number, (wrong, right, *_) in enumerate(TWINS):
        for name, body in (("wrong", wrong), ("right", right)):
            kb.finding(*receipts, id=f"{name}-{number}", body=body.format(adds=widget.adds[:8]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KBGEN_CACHE_DIR", str(folder / "cache"))
        cold, warm = doubts(kb.verify(widget)), doubts(kb.verify(widget))
    assert cold == warm
    return cold


@pytest.mark.parametrize("number", range(len(TWINS)), ids=[twin[0] for twin in TWINS])
def test_the_false_sentence_is_doubted_and_its_twin_is_not(judged, number):
    *_, rule, message = TWINS[number]
    (found,) = judged[f"wrong-{number}"]
    assert (found["rule"], found["severity"]) == (rule, "warning")
    assert message in found["message"]
    assert f"right-{number}" not in judged


def test_a_name_gets_one_doubt_at_its_own_line(kb, widget):
    path = kb.finding(f"{HOME}/releases/tag/v1.1.0", body="So\nv1.1.0 adds\n`RemoteAgent`.\n")
    (found,) = doubts(kb.verify(widget))["one"]
    assert found["rule"] == "name-not-in-release"
    assert path.read_text().split("\n")[found["line"] - 1] == "`RemoteAgent`."


def test_a_receipts_note_speaks_of_that_receipt(kb, widget):
    notes = {11: "Adds `RemoteAgent`.", 12: "Adds `RemoteAgent` too."}
    kb.finding(*({"url": f"{HOME}/pull/{n}", "note": note} for n, note in notes.items()))
    (found,) = doubts(kb.verify(widget))["one"]
    assert "not in the diff of pull request 12" in found["message"]


def test_a_checkout_may_be_behind_so_only_an_impossible_change_is_doubted(kb, widget):
    body = "See pull request 15, pull request 9000 and commit 1a2b3c4d."
    kb.finding(widget.link(widget.cited, "main.py", 1), body=body)
    (found,) = doubts(kb.verify(widget.path))["one"]
    assert found["message"].endswith("pull request 9000")


def test_a_backport_in_the_release_before_leaves_a_name_new(kb, upstream):
    upstream.commit({"a.py": "a = 1\n"})
    upstream.tag("v1.0.0")
    commit = upstream.commit({"b.py": "new_limit = 1\n"})
    upstream.switch("1.0.x", "v1.0.0")
    upstream.pick(commit, "-x")
    upstream.tag("v1.0.1")
    upstream.switch("main")
    upstream.commit()
    upstream.tag("v1.1.0")
    kb.finding(f"{HOME}/commit/{commit}", body="1.1.0 adds `new_limit`. 1.0.1 adds `new_limit`.")
    assert not doubts(kb.verify(upstream))


def test_a_pull_request_of_several_commits_is_not_judged_by_one_of_them(kb, upstream):
    upstream.commit({"a.py": "a = 1\n"})
    upstream.commit({"b.py": "first_name = 1\n"}, "Start (#3)")
    last = upstream.commit({"c.py": "second_name = 1\n"}, "Finish (#3)")
    kb.finding(upstream.link(last, "a.py", 1), body="PR #3 adds `first_name` and `second_name`.")
    assert not doubts(kb.verify(upstream))


def test_in_a_digest_each_sentence_is_held_against_its_own_source(kb, widget):
    kb.configure({"sources": {"widget": {"repo": HOME}, "gear": {}}})
    body = "Widget 1.1.0 adds `RemoteAgent`. Gear 1.0.0 adds `RemoteAgent`. 1.0.0 has `next_thing`."
    front = "kind: digest\ntitle: A week\ndate: 2026-02-01\n"
    window = "window: {start: 2026-01-01, end: 2026-01-31}\n"
    kb.write("findings/week.md", f"---\n{front}{window}---\n{body}\n")
    (found,) = doubts(kb.verify(widget))["week"]
    assert found["message"] == "`RemoteAgent` is not in v1.1.0; it is first in v1.2.0"


def test_files_that_are_out_of_reach_prove_nothing(kb, widget):
    receipt = f"{HOME}/releases/tag/v1.0.0"
    kb.finding(receipt)
    kb.verify(widget)
    kb.finding(receipt, body="v1.1.0 adds `RemoteAgent`. PR #12 changes `maxTurns`.")
    assert not doubts(kb.verify(widget, "--offline"))
    assert len(doubts(kb.verify(widget))["one"]) == 2
