"""Edits that are killed, meet a full disk or race another writer, in processes of their own."""

import shutil
import signal
import subprocess
import sys

import pytest

from kbgen.records.base import load_base
from tests.authoring.samples import PUBLICATION, RECORD, contents, write
from tests.support.base import run
from tests.support.upstream import numbered

resource = pytest.importorskip("resource")

# The real command line. An audit hook picks the moment: a file is written, and not yet in place.
KILLED_AT = """
import os, signal, sys
from kbgen.cli.main import main
left, base = int(sys.argv[1]), sys.argv[3]
def hook(event, args):
    global left
    if event == "os.rename" and str(args[1]).startswith(base):
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)
        left -= 1
sys.addaudithook(hook)
sys.exit(main(sys.argv[2:]))
"""
PADDING = "Many words.\n" * 3000


@pytest.fixture(params=["import", "pin"])
def job(request, kb, upstream, tmp_path):
    """A command that writes kbgen.yml and then records, one of them large; and its whole result."""
    if request.param == "import":
        large = RECORD.replace("widget-retries", "large") + PADDING
        args = ["import", write(tmp_path / "in", {**PUBLICATION, "findings/large.md": large})]
    else:
        upstream.commit({"a.py": numbered(3)})
        upstream.tag("v1.0")
        for name, body in (("a", ""), ("b", PADDING), ("c", "")):
            kb.finding(upstream.link("v1.0", "a.py"), id=name, body=body)
        args = ["pin", "--repo", f"widget={upstream.path}"]
    undisturbed = shutil.copytree(kb.root, tmp_path / "undisturbed")
    assert run("-C", undisturbed, *args).code == 0
    return args, contents(kb.root), contents(undisturbed)


def assert_recovers(kb, args, before, after):
    now = contents(kb.root)
    assert now != after and now.keys() >= before.keys()
    assert all(content in (before.get(name), after[name]) for name, content in now.items())
    assert "record-syntax" not in kb.run("validate", "--format", "json").rules
    assert kb.run(*args).code == 0
    assert contents(kb.root) == after and not list(kb.root.rglob(".kbgen-*"))


@pytest.mark.parametrize("files_done", [0, 1, 3])
def test_a_kill_loses_nothing(kb, job, files_done):
    command = [sys.executable, "-c", KILLED_AT, str(files_done), "-C", kb.root, *job[0]]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert list(kb.root.rglob(".kbgen-*"))
    assert_recovers(kb, *job)


def test_a_full_disk_loses_nothing_and_is_named(kb, job):
    # A cap on a file's size fails a write part of the way through, as a full disk does.
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(PADDING) // 2,) * 2)

    command = [sys.executable, "-B", "-m", "kbgen", "-C", kb.root, *job[0]]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2 and done.stderr.endswith(".md: File too large\n")
    assert not list(kb.root.rglob(".kbgen-*"))
    assert_recovers(kb, *job)


# Each process stops for a moment just before it replaces a file, so that without a lock they clash.
SLOW = """
import sys, time
from kbgen.cli.main import main
def hook(event, args):
    if event == "os.rename" and str(args[1]).startswith(sys.argv[2]):
        time.sleep(0.3)
sys.addaudithook(hook)
sys.exit(main(sys.argv[1:]))
"""


def test_commands_at_once_lose_nothing(kb, upstream):
    upstream.commit({"a.py": numbered(9)})
    upstream.tag("v1.0")
    kb.finding(upstream.link("v1.0", "a.py", 9))
    commands = [["cite", f"a.py:{line}", "--into", "one"] for line in range(1, 5)] + [["pin"]]
    repo = ("--repo", f"widget={upstream.path}")
    running = [
        subprocess.Popen([sys.executable, "-c", SLOW, "-C", kb.root, *command, *repo])
        for command in commands
    ]
    assert [process.wait() for process in running] == [0] * 5
    (record,) = load_base(kb.root).records
    places = sorted((citation.link.commit, citation.link.start) for citation in record.citations)
    assert places == [(upstream.head, line) for line in (1, 2, 3, 4, 9)]
    assert not list(kb.root.rglob(".kbgen-*"))


# An editor, which takes no lock, saves the record each time that kbgen has begun to write it.
SAVED_MEANWHILE = """
import sys
from kbgen.cli.main import main
left, record = int(sys.argv[1]), sys.argv[2]
def hook(event, args):
    global left
    if event == "open" and "findings/.kbgen-" in str(args[0]) and left:
        left -= 1
        with open(record, "a") as file:
            file.write("Typed meanwhile.\\n")
sys.addaudithook(hook)
sys.exit(main(sys.argv[3:]))
"""


@pytest.mark.parametrize(
    ("command", "saves", "code"),
    [(["cite", "a.py:1", "--into", "one"], 2, 0), (["pin"], 1, 0), (["pin"], 5, 2)],
)
def test_what_an_editor_saves_meanwhile_is_kept(kb, upstream, command, saves, code):
    upstream.commit({"a.py": numbered(3)})
    path = kb.finding(upstream.link(upstream.head[:8], "a.py", 1))
    args = [str(saves), path, "-C", kb.root, *command, "--repo", f"widget={upstream.path}"]
    done = subprocess.run([sys.executable, "-c", SAVED_MEANWHILE, *args], capture_output=True)
    assert done.returncode == code, done.stderr
    assert path.read_text().count("Typed meanwhile.") == saves
    assert (upstream.head in path.read_text()) == (code == 0)
