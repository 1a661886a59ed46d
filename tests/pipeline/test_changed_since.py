import shutil

import pytest

from kbgen.pipeline.changed_since import changed_since
from kbgen.records.base import load_base
from tests.support.base import KnowledgeBase
from tests.support.upstream import HOME, Upstream

OTHER = "https://github.com/acme/other"
PAGE = "https://widget.example/"


@pytest.fixture
def team(tmp_path):
    return Upstream(tmp_path / "team")


@pytest.fixture
def kb(team):
    """In a subfolder of a repository, on a branch that has not yet changed anything."""
    kb = KnowledgeBase(team.path / "kb [1]")
    settings(kb)
    kb.write("findings/try.py", "print('{}')\n")
    kb.finding(PAGE, id="plain", probes=[{"script": "try.py", "expect": {"runs": 2}}])
    kb.finding(PAGE, id="other", source="other", related=["plain"])
    kb.finding(f"{OTHER}/commit/{'a1' * 20}", id="crossing")
    team.commit()
    team.switch("topic", "main")
    return kb


def settings(kb, title="Ours", **other):
    other = {"repo": OTHER, "tags": {"a*": "stable", "*": "ignore"}} | other
    kb.configure({"title": title, "sources": {"widget": {"repo": HOME}, "other": other}})


def selected(kb, ref="main"):
    return {record.id for record in changed_since(load_base(kb.root), ref).records}


def test_nothing_changed_passes_and_fetches_nothing(kb, cache):
    run = kb.run("verify", "--changed-since", "main", "--format", "json")
    assert (run.code, run.json["summary"]["findings"]) == (0, 0)
    assert not (cache / "git").exists()


def test_committed_edited_and_untracked_records_count(kb, team):
    kb.finding(PAGE, id="committed")
    team.commit()
    kb.finding(PAGE, id="plain", title="Edited")
    kb.finding(PAGE, id="sub/caf\u00e9")
    assert selected(kb) == {"committed", "plain", "caf\u00e9"}
    assert selected(kb, "HEAD") == {"plain", "caf\u00e9"}


def test_what_changed_only_on_the_other_branch_does_not(kb, team):
    team.switch("main")
    kb.finding(PAGE, id="plain", title="Edited on main")
    team.commit()
    team.switch("topic")
    assert selected(kb) == set()


@pytest.mark.parametrize(
    ("change", "ids"),
    [
        ({"pins": {"1.0": "b2" * 20}}, {"other", "crossing"}),
        ({"repo": f"{OTHER}-renamed"}, {"other", "crossing"}),
        ({"tags": {"*": "ignore", "a*": "stable"}}, {"other", "crossing"}),
        ({"title": "Another title"}, set()),
    ],
)
def test_a_sources_settings_bring_the_records_that_rest_on_it(kb, change, ids):
    settings(kb, **change)
    assert selected(kb) == ids


def test_a_removed_source_record_or_script_brings_those_that_name_it(kb):
    (kb.root / "findings/try.py").unlink()
    assert selected(kb) == {"plain"}
    (kb.root / "findings/plain.md").unlink()
    assert selected(kb) == {"other"}
    kb.configure()
    assert selected(kb) == {"other", "crossing"}


def test_a_checkout_with_crlf_is_no_change(kb):
    for path in (kb.root / "kbgen.yml", *kb.root.glob("findings/*")):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert selected(kb) == set()


def test_a_base_that_is_new_is_all_changed(kb, team):
    kb.root = shutil.move(kb.root, team.path / "moved")
    assert len(selected(kb)) == 3


def test_a_linked_worktree_and_a_hooks_variables(kb, team, tmp_path, monkeypatch):
    team.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    kb.root = tmp_path / "linked" / kb.root.name
    kb.finding(PAGE, id="new")
    monkeypatch.setenv("GIT_DIR", str(Upstream(tmp_path / "unrelated").path / ".git"))
    assert selected(kb) == {"new"}


def test_losing_every_record_is_still_an_error(kb):
    (kb.root / "findings").rename(kb.root / "finding")
    assert kb.run("verify", "--changed-since", "main", "--format", "json").rules == ["no-records"]


@pytest.mark.parametrize("ref", ["mian", "", "--all", "^main", "main..topic"])
def test_what_is_no_commit_is_refused(kb, ref):
    run = kb.run("verify", f"--changed-since={ref}")
    assert run.code == 2 and "has no commit" in run.err


def test_a_base_outside_git_is_refused(tmp_path):
    run = KnowledgeBase(tmp_path / "loose").run("verify", "--changed-since", "main")
    assert run.code == 2 and "needs a git repository" in run.err


@pytest.mark.parametrize("ref", ["main...HEAD", "main..", "trunk"])
def test_the_ref_may_be_a_range_or_only_on_the_remote(kb, team, ref):
    team.git("update-ref", "refs/remotes/origin/trunk", "main")
    kb.finding(PAGE, id="added")
    assert selected(kb, ref) == {"added"}


def test_a_record_comes_with_the_one_that_supersedes_it(kb, team):
    kb.finding(PAGE, id="older", status="superseded", superseded_by="crossing")
    team.commit()
    kb.finding(PAGE, id="crossing", status="withdrawn")
    records = changed_since(load_base(kb.root), "HEAD").records
    assert [record.id for record in records] == ["crossing", "older"]
