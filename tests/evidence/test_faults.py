"""A fault names its cause, settles nothing, and the next run recovers."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.upstream import HOME, numbered


@pytest.fixture
def world(kb, upstream, server):
    """Four checks that hold, and one receipt that fails."""
    upstream.commit({"d/f": numbered(9), "noise": os.urandom(50_000).hex()})
    upstream.tag("v1.0.0")
    commit = upstream.commit({"d/f": numbered(10)})
    upstream.tag("v1.1.0")
    search = {"pattern": "codec", "at": commit, "expect": "none"}
    kb.finding(
        upstream.link(commit, "d/f", 10),
        channel="tagged-release",
        versions=["1.1.0"],
        searches=[search],
    )
    kb.finding(upstream.link("1" * 40, "d/f", 1), id="two")
    return ["verified"] * 4 + ["failed"]


def start(kb, server, **options):
    args = ["-C", kb.root, "verify", "--format=json", f"--repo=widget={server.url}"]
    command = [sys.executable, "-m", "kbgen", *args]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def statuses(process):
    out, err = process.communicate()
    assert b"Traceback" not in err
    return [check["status"] for check in json.loads(out)["checks"]]


def is_fetch(request):
    return b"want " in request.body


def hang(server, request):
    return server.stopping.wait(20) or True


def drop(server, request):
    if is_fetch(request):
        status, body, headers = server.backend(request)
        return request.reply(
            status, body[: len(body) // 2], {**headers, "Content-Length": len(body)}
        )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (hang, "no answer within 1 seconds"),
        (lambda server, request: is_fetch(request) and hang(server, request), "no answer within"),
        (drop, "could not be fetched"),
        (lambda _, r: r.reply(401, b"", {"WWW-Authenticate": "Basic"}), "asks for a password"),
        (lambda _, request: request.reply(404), "not found"),
        (lambda _, request: request.reply(500), "500"),
        (lambda _, request: request.reply(200, b"", {"Content-Type": "text/html"}), "upstream"),
    ],
)
def test_a_server_that_misbehaves(kb, server, world, monkeypatch, tmp_path, fault, cause):
    askpass = tmp_path / "askpass"
    askpass.write_text(f"#!/bin/sh\ntouch {tmp_path}/prompted\n")
    askpass.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(askpass))
    monkeypatch.setenv("SSH_ASKPASS", str(askpass))
    monkeypatch.setenv("KBGEN_TIMEOUT", "1")
    server.fault = lambda request: fault(server, request)
    result = kb.verify(server.url)
    assert (result.code, set(result.statuses())) == (3, {"unchecked"})
    assert cause in result.checks()[0]["message"] + result.checks()[0]["hint"]
    assert not (tmp_path / "prompted").exists()
    server.fault = None
    monkeypatch.delenv("KBGEN_TIMEOUT")
    assert kb.verify(server.url).statuses() == world


def test_a_server_that_fails_only_on_blobs(kb, server, world):
    server.fault = lambda request: is_fetch(request) and server.fetches > 1 and request.reply(500)
    assert set(kb.verify(server.url).statuses("lines", "search")) == {"unchecked"}
    server.fault = None
    assert kb.verify(server.url).statuses() == world


def test_a_blob_that_upstream_has_lost_does_not_hold_back_the_others(kb, upstream, server):
    commit = upstream.commit({"kept": "x\n", "lost": "y\n"})
    kb.finding(f"{HOME}/commit/{commit}")
    kb.verify(server.url)
    lost = upstream.git("rev-parse", "HEAD:lost")
    (upstream.path / ".git/objects" / lost[:2] / lost[2:]).unlink()
    kb.finding(upstream.link(commit, "lost", 1), upstream.link(commit, "kept", 1))
    assert kb.verify(server.url).statuses() == ["unchecked", "verified"]


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_killed_during_a_fetch(kb, server, world, cache, sent):
    fetching = threading.Event()
    server.fault = lambda request: is_fetch(request) and (fetching.set() or hang(server, request))
    process = start(kb, server, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert fetching.wait(60)
    process.send_signal(sent)
    assert b"Traceback" not in process.communicate()[1]
    (mirror,) = [path for path in (cache / "git").iterdir() if path.is_dir()]
    (mirror / "refs/heads").mkdir(exist_ok=True)
    (mirror / "refs/heads/main.lock").touch()
    server.fault = None
    assert kb.verify(server.url).statuses() == world


def test_runs_that_share_a_cache(kb, server, world):
    processes = [start(kb, server) for _ in range(3)]
    assert [statuses(process) for process in processes] == [world] * 3


def scramble(path):
    data = path.read_bytes()
    path.chmod(0o644)
    path.write_bytes(data[:20] + bytes(byte ^ 0x55 for byte in data[20:-20]) + data[-20:])


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("git/*/objects/pack/*.pack", scramble),
        ("git/*/objects/pack/*.idx", scramble),
        ("git/*/objects/pack/*.pack", os.unlink),
        ("git/*/objects", shutil.rmtree),
        ("git/*/packed-refs", scramble),
        ("git/*/config", scramble),
        ("git/*/HEAD", os.unlink),
        ("git/*/kbgen.json", lambda path: path.write_text("[]")),
        ("results/*.sqlite", scramble),
    ],
)
def test_a_damaged_cache(kb, server, world, cache, pattern, harm):
    assert kb.verify(server.url).statuses() == world
    for path in (harmed := list(cache.glob(pattern))):
        harm(path)
    assert harmed
    offline = kb.verify(server.url, "--offline").statuses()
    assert "failed" not in offline
    assert kb.verify(server.url).statuses() == world


def test_a_cache_that_cannot_be_written(kb, server, world, cache):
    cache.write_text("a file where the folder should be")
    result = kb.verify(server.url)
    assert set(result.statuses()) == {"unchecked"}
    assert "cache can't be written" in result.checks()[0]["message"]
    assert "KBGEN_CACHE_DIR" in result.checks()[0]["hint"]


def test_a_read_only_cache_still_serves(kb, upstream, server, world, cache, program):
    kb.verify(server.url)
    upstream.commit({"g": "new"})
    subprocess.run(["chmod", "-R", "a-w", cache], check=True)
    command = [sys.executable, "-m", "kbgen", "-C", kb.root, "verify", "--format=json"]
    if os.geteuid() == 0:
        setpriv = program("setpriv", "apt-get install util-linux")
        command = [setpriv, "--bounding-set=-dac_override", *command]
    done = subprocess.run([*command, f"--repo=widget={server.url}"], capture_output=True)
    subprocess.run(["chmod", "-R", "u+w", cache], check=True)
    checks = json.loads(done.stdout)["checks"]
    assert (done.returncode, checks[0]["status"]) == (3, "verified")
    assert "cache can't be written" in checks[-1]["message"]


def test_a_full_disk_while_fetching(kb, server, world):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    out, _ = start(kb, server, preexec_fn=small_disk).communicate()
    (search,) = [check for check in json.loads(out)["checks"] if check["kind"] == "search"]
    assert search["status"] == "unchecked"
    assert "cache can't be written" in search["message"]
    assert kb.verify(server.url).statuses() == world


@pytest.mark.parametrize("reachable", [True, False])
def test_credentials_reach_no_output_and_no_file(kb, upstream, server, cache, reachable):
    secret = server.url.replace("://", "://robot:hunter2@")
    commit = upstream.commit({"f": "x\n"})
    kb.configure(repo=secret)
    kb.finding(f"{secret}/blob/{commit}/f#L1", body=f"See {secret}/blob/{commit}/f.")
    if not reachable:
        server.fault = lambda request: request.reply(404)
    results = [kb.run("verify", "-v"), kb.run("verify", "--format=json"), kb.run("build")]
    assert results[0].code == (0 if reachable else 3)
    assert not any("hunter2" in result.out + result.err for result in results)
    for path in [*cache.rglob("*"), *(kb.root / "build").rglob("*")]:
        assert "hunter2" not in str(path)
        assert path.is_dir() or b"hunter2" not in path.read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"x\n" * (17 << 20), "larger than 32 MiB"), (b"x" * (2 << 20), "longer than 1 MiB")],
    ids=["blob", "line"],
)
def test_a_file_past_a_limit_is_unchecked(kb, upstream, content, cause):
    commit = upstream.commit({"big": content, "small": b"y" * 500_000})
    kb.finding(
        upstream.link(commit, "big", 1),
        upstream.link(commit, "small", 1),
        f"{HOME}/commit/{commit}",
    )
    result = kb.verify(upstream.path)
    assert result.statuses() == ["unchecked", "verified", "verified"]
    assert cause in result.checks()[0]["message"]


def test_a_local_path_is_kept_out_of_what_may_be_published(kb, tmp_path):
    kb.finding(f"{HOME}/commit/{'1' * 40}")
    (check,) = kb.verify((tmp_path / "nowhere").as_uri()).checks("commit")
    assert ("nowhere" in check["message"], "nowhere" in check["hint"]) == (False, True)
