"""Each case is a process of its own, since workers are only forked from one with a single thread."""

import os
import subprocess
import sys

import pytest

from tests.site.reading import contents

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2,
    reason="it needs Linux and two cores",
)

PRELUDE = """
import os, signal, threading, time
from kbgen.errors import KbgenError
from kbgen.site import workers
workers.FEWEST_ITEMS_EACH = 1

def run(function):
    with workers.mapped(function, range(7)) as results:
        return results()
"""


def output(script, *args):
    command = [sys.executable, "-c", PRELUDE + script, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


def test_work_is_shared_out_in_order_unless_the_caller_has_threads():
    script = """
def report():
    results = run(lambda n: (n, os.getpid()))
    print([n for n, _ in results], {pid for _, pid in results} == {os.getpid()})
report()
threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
report()
"""
    assert output(script).splitlines() == [f"{list(range(7))} {here}" for here in (False, True)]


def test_a_workers_error_or_death_reaches_the_caller():
    script = """
def fail(n):
    raise KbgenError("no room", "make some")
for function in (fail, lambda n: os.kill(os.getpid(), signal.SIGKILL)):
    try:
        run(function)
    except KbgenError as error:
        print(error.message, error.hint, sep=": ")
"""
    assert output(script).splitlines() == [
        "no room: make some",
        "a process that was writing the site died: is memory short?",
    ]


def test_workers_end_when_their_parent_is_killed():
    # A worker that lived on would hold the output open, and this would time out.
    script = """
with workers.mapped(lambda n: time.sleep(0.1) or "x" * 100_000, range(20_000)):
    print("started", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert output(script) == "started\n"


def test_a_site_built_by_workers_is_the_same(kb, small, upstream, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")
    kb.finding(upstream.link(small.pin, "app.py", 9), small.link, id="two", body="[One](one.md)")
    script = """
import sys, kbgen
forks = []
os.register_at_fork(after_in_parent=lambda: forks.append(1))
kbgen.build(sys.argv[1], sys.argv[2], repos={"widget": sys.argv[3]})
print(len(forks) >= 4)
"""
    assert output(script, kb.root, tmp_path / "shared", upstream.url) == "True\n"
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "cold"))
    small.build()
    assert contents(tmp_path / "shared") == contents(small.site)
