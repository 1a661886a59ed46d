"""An advisory's fixed versions, held against upstream's history."""

import json

import pytest

from kbgen.records.base import load_base
from tests.authoring.test_import_osv import advisory, affected, events
from tests.support.upstream import HOME, numbered

OLD = numbered(30)
NEW = OLD.replace(OLD.splitlines()[14], "checked = refuse_redirects_to_other_hosts(request)")


@pytest.fixture
def commits(upstream):
    """2.0.1 has the fix, 1.1.1 a backport of it, and 1.0.1 only says that it has."""
    made = {"cause": upstream.commit({"a.py": OLD})}
    for version in ("1.0.0", "1.1.0", "2.0.0"):
        upstream.commit({"version": version})
        upstream.tag(version)
    made["fix"] = upstream.commit({"a.py": NEW}, "Refuse redirects")
    upstream.tag("2.0.1")
    upstream.switch("1.1", "1.1.0")
    made["backport"] = upstream.commit({"a.py": NEW.replace("checked =", "ok =")}, "Port it")
    upstream.tag("1.1.1")
    upstream.switch("1.0", "1.0.0")
    upstream.commit({"CHANGES": "The redirects are fixed.\n"})
    upstream.tag("1.0.1")
    upstream.switch("main")
    return made


@pytest.fixture
def bring(kb, upstream, tmp_path):
    def run(ranges, references=(), reachable=True):
        links = [{"type": "WEB", "url": f"{HOME}/commit/{commit}"} for commit in references]
        path = tmp_path / "in.json"
        path.write_text(json.dumps(advisory(affected(*ranges), references=links)))
        done = kb.run("import", path, *(["--repo", f"widget={upstream.url}"] * reachable))
        kb.configure()
        return done

    return run


def fixed(kb, commits):
    names = {f"{HOME}/commit/{commit}": name for name, commit in commits.items()}
    (record,) = load_base(kb.root).records
    return [(names.get(fix.url), fix.version) for fix in record.meta.fixed]


def states(kb, upstream):
    done = kb.run("applies", "--format=json", "--repo", f"widget={upstream.url}")
    return {row["version"]: row["state"] for row in done.json["applies"]}


def test_a_version_is_paired_only_with_a_commit_that_it_holds(kb, bring, commits):
    bring([events(f"i0 f{commits['fix']}", "GIT", repo=HOME), events("i0 f1.0.1 i2.0.0 f2.0.1")])
    assert fixed(kb, commits) == [("fix", "2.0.1"), (None, "1.0.1")]


def test_a_web_link_is_the_fix_if_the_version_is_the_first_to_hold_it(kb, bring, commits, upstream):
    links = [commits["cause"], commits["fix"][:9], commits["backport"]]
    bring([events("i0 f1.1.1 i2.0.0 f2.0.1")], links)
    assert fixed(kb, commits) == [("backport", "1.1.1"), ("fix", "2.0.1")]
    assert [states(kb, upstream)[version] for version in ("1.1.0", "1.1.1")] == ["applies", "fixed"]


def test_an_import_without_history_is_completed_by_the_next(kb, bring, commits):
    given = [events("i0 f2.0.1")], [commits["fix"]]
    assert "import again" in bring(*given, reachable=False).out
    assert fixed(kb, commits) == [(None, "2.0.1")]
    assert "now paired: 1 record" in bring(*given).out
    for reachable in (True, False):
        assert "left alone: 1 record" in bring(*given, reachable=reachable).out
        assert fixed(kb, commits) == [("fix", "2.0.1")]


def test_a_stated_version_that_keeps_the_old_code_is_published_as_a_dispute(
    kb, bring, commits, upstream
):
    bring([events(f"i0 f{commits['fix']}", "GIT", repo=HOME), events("i0 f1.0.1 i2.0.0 f2.0.1")])
    found = states(kb, upstream)
    assert (found["1.0.1"], found["2.0.1"]) == ("unknown", "fixed")
    assert kb.run("build", "--repo", f"widget={upstream.url}").code == 0
    exported = json.loads((kb.root / "build/osv/x_KBGEN-PYSEC-2026-1.json").read_text())
    assert "1.0.1" in exported["affected"][0]["database_specific"]["unknown"]


def test_a_release_between_the_ranges_is_unknown(kb, bring, commits, upstream):
    bring([events("i1.0.0 f1.0.1 i2.0.0 f2.0.1")])
    assert states(kb, upstream) == {
        "1.0.0": "applies",
        "1.0.1": "fixed",
        "1.1.0": "unknown",
        "1.1.1": "unknown",
        "2.0.0": "applies",
        "2.0.1": "fixed",
    }


def test_an_advisorys_mistakes_stop_no_build(kb, upstream, commits, tmp_path):
    """Its fix is too late, and it links to a missing commit, a missing file and a branch."""
    links = [
        f"{HOME}/commit/{'e' * 40}",
        f"{HOME}/blob/{commits['fix']}/gone.py#L3",
        f"{HOME}/blob/{commits['fix']}/a.py#L900",
        f"{HOME}/releases/tag/9.9",
    ]
    given = advisory(
        affected(events(f"i0 f{commits['fix']}", "GIT", repo=HOME), events("i0 f2.0.0")),
        details=f"See {HOME}/blob/main/a.py#L3, and [this](other.md).",
        references=[{"url": link} for link in links],
    )
    (tmp_path / "in.json").write_text(json.dumps(given))
    repo = ("--repo", f"widget={upstream.url}")
    kb.run("import", tmp_path / "in.json", *repo)
    kb.configure()
    done = kb.run("build", *repo)
    assert (kb.root / "build/index.html").exists(), done.out + done.err
    assert states(kb, upstream)["2.0.0"] == "unknown"
    record = kb.root / "findings/PYSEC-2026-1.md"
    record.write_text(record.read_text().replace("status: imported\n", ""))
    assert kb.run("build", *repo).code == 1
