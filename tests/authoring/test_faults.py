"""An import or a pin that is killed, or meets a full disk, in a process of its own."""

import shutil
import signal
import subprocess
import sys

import pytest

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
    assert contents(kb.root) == after


@pytest.mark.parametrize("files_done", [0, 1, 3])
def test_a_kill_loses_nothing(kb, job, files_done):
    command = [sys.executable, "-c", KILLED_AT, str(files_done), "-C", kb.root, *job[0]]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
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
