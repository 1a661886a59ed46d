"""The cache, against a real git server on loopback."""

import os
import pty
import re
import subprocess
import sys

import pytest

import kbgen
from kbgen.evidence.options import Options
from kbgen.pipeline.verify import verify
from tests.support.upstream import HOME, numbered


def objects_in(cache):
    (mirror,) = [path for path in (cache / "git").iterdir() if path.is_dir()]
    packs = sorted(mirror.glob("objects/pack/*.idx"))
    listings = (subprocess.check_output(["git", "show-index"], input=p.read_bytes()) for p in packs)
    return [line.split()[1].decode() for listing in listings for line in listing.splitlines()]


@pytest.mark.parametrize("partial", [True, False])
def test_fetches_do_not_grow_with_receipts_and_stop_when_warm(kb, upstream, server, cache, partial):
    upstream.git("config", "uploadpack.allowFilter", str(partial))
    commits = [upstream.commit({f"f{n}": numbered(9, n), "uncited": f"{n}"}) for n in range(12)]
    kb.finding(*(upstream.link(commit, f"f{n}", 2, 3) for n, commit in enumerate(commits)))
    result = kb.verify(server.url)
    assert result.statuses() == ["verified"] * 12
    assert result.checks()[5]["excerpt"] == "5 number 2\n5 number 3"
    assert server.fetches == (2 if partial else 1)
    assert (upstream.git("rev-parse", "HEAD:uncited") in objects_in(cache)) is not partial

    server.requests.clear()
    assert kb.verify(server.url).checks() == result.checks()
    assert server.fetches == 0

    stored = len(objects_in(cache))
    kb.finding(upstream.link(upstream.commit({"new": "x\n"}), "new", 1), id="two")
    assert kb.verify(server.url).code == 0
    # A commit, its tree and a blob; git adds its own copy of the tree that one is a delta of.
    assert len(objects_in(cache)) - stored <= 4


def test_release_checks_fetch_in_batches_too(kb, upstream, server, tmp_path, monkeypatch):
    commits = []
    for n in range(32):
        commits.append(upstream.commit({f"f{n}": numbered(9, n), "log": numbered(n + 1)}))
        upstream.tag(f"v1.{n}.0")
    fetches = []
    for count in (16, 32):
        monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / f"cache{count}"))
        for n, commit in enumerate(commits[:count]):
            cited = upstream.link(commit, f"f{n}", 1), upstream.link(commit, "log", n + 1)
            kb.finding(*cited, id=f"n{n}", channel="tagged-release", versions=[f"1.{n}.0"])
        server.requests.clear()
        assert kb.verify(server.url).code == 0
        fetches.append(server.fetches)
    assert fetches[0] >= fetches[1] <= 3


def test_a_server_that_speaks_only_the_old_protocol(kb, upstream, server):
    server.fault = lambda request: request.headers.__delitem__("Git-Protocol")
    commit = upstream.commit({"f": "x\n"})
    kb.finding(upstream.link(commit, "f", 1), upstream.link("1" * 40, "f", 1))
    assert kb.verify(server.url).statuses() == ["verified", "unchecked"]


def test_only_commits_that_upstream_disowns_fail(kb, upstream, server):
    upstream.commit({"f": "x\n"})
    ids = ["1" * 40, upstream.fork({"f": "y\n"}), "f" * 40]
    kb.finding(*(upstream.link(commit, "f", 1) for commit in ids))
    assert kb.verify(server.url).rules == ["commit-missing", "commit-unreachable", "commit-missing"]


def test_offline_uses_only_the_cache(kb, upstream, server):
    commit = upstream.commit({"f": "x\n", "g": "y\n"})
    kb.finding(upstream.link(commit, "f", 1))
    assert kb.verify(server.url, "--offline").statuses() == ["unchecked"]
    assert server.requests == []
    kb.verify(server.url)
    server.requests.clear()
    kb.finding(*(upstream.link(*at, 1) for at in [(commit, "f"), (commit, "g"), ("1" * 40, "f")]))
    assert kb.verify(server.url, "--offline").statuses() == ["verified", "unchecked", "unchecked"]
    assert server.requests == []


def test_the_users_transport_settings_apply(kb, upstream, server, tmp_path):
    (tmp_path / "gitconfig").write_text(f'[url "{server.url}"]\n\tinsteadOf = {HOME}\n')
    kb.finding(upstream.link(upstream.commit({"f": "x\n"}), "f", 1))
    assert kb.run("verify").code == 0


def test_a_checkout_is_read_and_not_changed(kb, upstream, tmp_path):
    first = upstream.commit({"f": "x\n"})
    upstream.switch("topic", "main")
    tracked = upstream.commit({"f": "topic\n"})
    upstream.switch("main")
    clone = upstream.clone(tmp_path / "clone")
    (clone / "f").write_text("edited\n")
    newer = upstream.commit({"f": "newer\n"})
    kb.finding(*(upstream.link(commit, "f", 1) for commit in (first, tracked, newer)))

    def state():
        return {path: path.stat().st_mtime_ns for path in clone.rglob("*")}

    before = state()
    result = kb.verify(clone)
    assert [check["excerpt"] for check in result.checks()] == ["x", "topic", None]
    assert (result.code, state()) == (3, before)


def test_a_commit_on_no_branch_of_a_checkout_is_unchecked(kb, upstream):
    upstream.commit({"f": "x\n"})
    kb.finding(upstream.link(upstream.fork({"f": "y\n"}), "f", 1))
    assert kb.verify(upstream.path).statuses() == ["unchecked"]


def test_a_partial_checkout_is_not_made_to_fetch(kb, upstream, tmp_path):
    old = upstream.commit({"f": "old\n"})
    new = upstream.commit({"f": "new\n"})
    clone = upstream.clone(tmp_path / "clone", "--filter=blob:none")
    kb.finding(upstream.link(old, "f", 1), upstream.link(new, "f", 1))
    assert kb.verify(clone).statuses() == ["unchecked", "verified"]


def test_bare_repositories_and_linked_worktrees(kb, upstream, tmp_path):
    kb.finding(upstream.link(upstream.commit({"f": "x\n"}), "f", 1))
    bare = upstream.clone(tmp_path / "a: bare", "--bare")
    (bare / "config").unlink()
    upstream.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    assert kb.verify(bare).code == kb.verify(tmp_path / "linked").code == 0


def test_a_wrong_repo_argument_stops_the_run(kb, upstream, tmp_path):
    kb.finding(upstream.link(upstream.commit({"d/f": "x\n"}), "d/f", 1))
    for given in (f"widget={tmp_path}/none", f"widget={upstream.path}/d", "widget", "x=."):
        assert kb.run("verify", "--repo", given).code == 2


def test_the_users_git_settings_change_no_result(kb, upstream, tmp_path, monkeypatch):
    real = upstream.commit({"f": "real\ncodec\n"})
    upstream.tag("v1.0.0")
    fake = upstream.commit({"f": "fake\n"})
    search = {"pattern": "codec|x", "at": real, "paths": ["*"], "expect": 1}
    kb.finding(upstream.link(real, "f", 1), versions=["1.0.0"], searches=[search])
    kb.finding(f"{HOME}/commit/{fake}", id="two", versions=["1.0.0"])
    clean = kb.verify(upstream.path).json
    assert clean["summary"] | {"verified": 4, "failed": 1} == clean["summary"]

    upstream.git("replace", real, fake)
    (upstream.path / ".git/info/grafts").write_text(f"{real} {fake}\n")
    (upstream.path / ".git/info/attributes").write_text("* -diff\n")
    hostile = "[grep]\n\tpatternType = fixed\n\tcolumn = true\n[color]\n\tui = always\n"
    hostile += "[log]\n\tshowSignature = true\n[safe]\n\tbareRepository = explicit\n"
    (tmp_path / "gitconfig").write_text(hostile + "[protocol]\n\tversion = 0\n")
    variables = {"GIT_DIR": tmp_path, "GIT_OBJECT_DIRECTORY": tmp_path, "GIT_NAMESPACE": "x"}
    variables |= {"GIT_LITERAL_PATHSPECS": 1, "GIT_TRACE": 1, "LC_ALL": "tr_TR", "TZ": "Asia/Tokyo"}
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "other"))
    assert kb.verify(upstream.path).json == kb.verify(upstream).json == clean
    assert os.environ["GIT_DIR"] == str(tmp_path)


def test_without_git_validate_works_and_verify_exits_2(kb, tmp_path):
    kb.finding(f"{HOME}/commit/{'1' * 40}")
    env = {**os.environ, "PATH": str(tmp_path)}
    command = [sys.executable, "-m", "kbgen", "-C", kb.root]
    assert subprocess.run([*command, "validate"], env=env).returncode == 0
    done = subprocess.run([*command, "verify"], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[0]) == (2, "kbgen: error: git was not found")


def test_progress_shows_on_a_terminal_and_stays_out_of_the_results(kb, upstream):
    kb.finding(upstream.link(upstream.commit({"f": "x\n"}), "f", 1))
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "kbgen",
        "-C",
        kb.root,
        "verify",
        f"--repo=widget={upstream.url}",
    ]
    env = {**os.environ, "TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=env)
    assert re.search(b"Reading|Fetching|Checking", os.read(ours, 4096))
    assert done.stdout.startswith(b"1 record")
    assert subprocess.run(command, capture_output=True).stderr == b""


def test_cached_and_uncached_results_agree_after_each_kind_of_edit(
    kb, upstream, tmp_path, monkeypatch
):
    upstream.commit({"f": numbered(9)})
    upstream.tag("v1.0.0")
    commit = upstream.commit({"f": numbered(10)}, "Add a line")

    def write(line=10, pattern="codec"):
        search = {"pattern": pattern, "at": commit, "expect": "none"}
        claims = {"channel": "tagged-release", "versions": ["1.1.0"]}
        kb.finding(upstream.link(commit, "f", line), searches=[search], **claims)
        kb.finding(f"{HOME}/commit/{commit}", id="two", **claims)

    def rewrite_history():
        upstream.git("tag", "-d", "v1.1.0")
        upstream.git("reset", "--hard", "v1.0.0")

    def collect_garbage():
        upstream.git("reflog", "expire", "--expire=now", "--all")
        upstream.git("gc", "--prune=now")

    edits = [
        write,
        lambda: upstream.tag("v1.1.0"),
        lambda: write(pattern="number"),
        lambda: kb.configure(tags={"v1.1*": "preview"}),
        lambda: (upstream.revert(commit, "Revert it"), upstream.tag("v1.1.0")),
        lambda: write(line=3),
        rewrite_history,
        collect_garbage,
    ]
    seen = []
    for number, edit in enumerate(edits):
        edit()
        answers = []
        for folder in ("kept", f"new{number}"):
            monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / folder))
            drift = kb.run("drift", "--format=json", "--repo", f"widget={upstream.url}")
            answers.append((kb.verify(upstream).json, drift.json))
        assert answers[0] == answers[1], number
        assert answers[0] not in seen, number
        seen.append(answers[0])


def test_a_remembered_result_is_the_whole_result(kb, upstream):
    commit = upstream.commit({"f": numbered(9)}, "Add f (#1)")
    upstream.tag("v1.0.0-rc.1")
    upstream.tag("v1.0.0", on="2026-07-01")
    search = {"pattern": "number [12]", "at": commit, "expect": 2}
    lines = {"url": upstream.link(commit, "f", 2, 3), "quote": "number 3"}
    receipts = lines, "https://example.org/", f"{HOME}/pull/1"
    kb.finding(*receipts, channel="preview-or-beta", versions=["1.0.0-rc.1"], searches=[search])
    base = kbgen.load(kb.root)
    activities = []
    options = Options(repos={"widget": upstream.url}, progress=activities.append)
    cold = verify(base, options)
    assert cold.exit_code() == 0
    assert any("Checking receipts" in activity for activity in activities)
    activities.clear()
    warm = verify(base, options)
    assert not any("Checking receipts" in activity for activity in activities)
    assert (warm.results, warm.sources) == (cold.results, cold.sources)
