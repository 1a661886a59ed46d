"""Starting and stopping git."""

import contextlib
import json
import os
import signal
import sys
import time

import psutil
import pytest

from kbgen.evidence.git import process
from tests.support.upstream import HOME


def guarded_verify(kb, url, most=60, **env):
    """The checks, and the most children seen. Past `most`, their process groups are killed."""
    command = [sys.executable, "-m", "kbgen", "-C", kb.root, "verify", "--format=json"]
    seen, peak = set(), 0
    with (kb.root.parent / "out.json").open("w+") as out:
        run = psutil.Popen(
            [*command, f"--repo=widget={url}"],
            stdout=out,
            env=os.environ | env,
            start_new_session=True,
        )
        groups = {run.pid}
        try:
            while run.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
                    children = run.children(recursive=True)
                    seen |= set(children)
                    peak = max(peak, len(children))
                    groups |= {os.getpgid(child.pid) for child in run.children()}
                assert peak <= most, "git is starting processes without end"
                time.sleep(0.02)
            assert all(has_ended(child) for child in seen)
        finally:
            for group in groups:
                with contextlib.suppress(OSError):
                    os.killpg(group, signal.SIGKILL)
            run.wait()
        out.seek(0)
        return json.load(out)["checks"], peak


def has_ended(child):
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(250):
            if not child.is_running() or child.status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.02)
        return False
    return True


@pytest.fixture
def shallow(kb, upstream, tmp_path):
    upstream.commit({"f": "x\n"})
    kb.finding(upstream.link(upstream.commit({"f": "y\n"}), "f", 1))
    clone = upstream.clone(tmp_path / "shallow", "--depth=1", "-c", "uploadpack.allowFilter=true")
    return clone.as_uri()


def test_a_shallow_upstream_is_named(kb, shallow):
    for _ in ("cold", "warm"):
        (check,), peak = guarded_verify(kb, shallow)
        assert (check["status"], "a shallow clone" in check["message"]) == ("unchecked", True)
        # An older git does start the fetches, and is stopped.
        assert peak < 12 or process.version() < (2, 39, 4)


def test_a_fetch_that_prints_progress_for_ever_is_stopped(kb, upstream, server):
    def packet(data):
        return b"%04x%s" % (len(data) + 4, data)

    def chatter(request):
        if b"want " not in request.body:
            return False
        request.send_response(200)
        request.send_header("Content-Type", "application/x-git-upload-pack-result")
        request.end_headers()
        request.wfile.write(packet(b"packfile\n"))
        while not server.stopping.wait(0.01):
            request.wfile.write(packet(b"\x02Counting objects\r"))
        return True

    kb.finding(f"{HOME}/commit/{upstream.commit({'f': 'x'})}")
    server.fault = chatter
    (check,), _ = guarded_verify(kb, server.url, KBGEN_TIMEOUT="0.5")
    assert check["status"] == "unchecked"
    assert "the upstream did not finish within 10 seconds" in check["message"]


def run_script(tmp_path, script, **limits):
    """Have git run a shell script that notes its children's ids. They must end with git."""
    with pytest.raises(process.StoppedError) as stopped:
        process.run(None, "-c", f"alias.script=!{script}", "script", cwd=tmp_path, **limits)
    pids = [int(pid) for pid in (tmp_path / "pids").read_text().split()]
    assert pids
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            assert has_ended(psutil.Process(pid))
    return stopped.value.reason


def test_a_time_limit_stops_children_that_outlive_git(tmp_path):
    assert "within 1 seconds" in run_script(tmp_path, "sleep 30 & echo $! >pids", timeout=1)


def test_a_git_that_starts_dozens_of_children_is_stopped(tmp_path):
    script = "for n in $(seq 30); do sleep 30 & echo $! >>pids; done; wait"
    assert "without end" in run_script(tmp_path, script, timeout=20)


def test_git_is_started_without_editing_the_callers_environment(upstream, tmp_path, monkeypatch):
    commit = upstream.commit({"f": "x\n"})
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path))
    edits, listening = [], True

    def note(event, args):
        if listening and event in ("os.putenv", "os.unsetenv"):
            edits.append(args[0])

    sys.addaudithook(note)
    try:
        process.require_git()
        kind = process.read(upstream.path / ".git", "cat-file", "-t", commit)
        monkeypatch.setenv("HEARD", "1")
    finally:
        listening = False
    assert kind == b"commit\n"
    assert [os.fsdecode(name) for name in edits] == ["HEARD"]
