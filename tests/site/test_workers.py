"""Each case is a script with no `__main__` guard, as a user's may be. Workers are always spawned."""

import os
import subprocess
import sys

import pytest

from tests.site.reading import contents

PRELUDE = """
import functools, operator, os, signal, sys, time
from kbgen.errors import KbgenError
from kbgen.site import workers
print("the script ran")
workers.RECORDS_PER_WORKER = workers._BATCH = 1
workers._cores = lambda: 2
pool = workers.Workers(prepare=os.getpid)
"""


@pytest.fixture
def output(tmp_path):
    """What a script prints, when it is run in a folder that has a module of Python's own name."""

    def run(script, *args):
        (tmp_path / "script.py").write_text(PRELUDE + script)
        (tmp_path / "here").mkdir(exist_ok=True)
        (tmp_path / "here/signal.py").write_text("raise SystemExit('this is not for importing')")
        command = [sys.executable, tmp_path / "script.py", *args]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=240, cwd=tmp_path / "here"
        )
        first, *lines = done.stdout.splitlines()
        assert first == "the script ran"
        assert done.stderr == "" or done.returncode < 0
        return lines

    return run


def test_work_is_shared_out_in_order_once_there_is_enough(output):
    script = """
for records in (1, 2):
    pool.expect(records)
    in_order = list(pool.map(operator.neg, range(99))) == [-n for n in range(99)]
    print(in_order, os.getpid() in pool.map(operator.call, [os.getpid] * 3))
"""
    assert output(script) == ["True True", "True False"]


def test_a_workers_error_or_death_reaches_the_caller(output):
    script = """
pool.expect(2)
for function in (int, os._exit):
    try:
        list(pool.map(function, ["x" if function is int else 1]))
    except (KbgenError, ValueError) as error:
        print(error)
"""
    assert output(script) == [
        "invalid literal for int() with base 10: 'x'",
        "a process that was writing the site died",
    ]


@pytest.mark.skipif(os.name == "nt", reason="it needs SIGKILL")
def test_workers_end_when_their_parent_is_killed(output):
    # A worker that lived on would hold the output open, and this would time out.
    script = """
pool.expect(2)
next(pool.map(time.sleep, [0, 600, 600]))
print("started", flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert output(script) == ["started"]


def test_a_site_built_by_workers_is_the_same(kb, small, upstream, tmp_path, monkeypatch, output):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1797768000")
    kb.finding(upstream.link(small.pin, "app.py", 9), small.link, id="two", body="[One](one.md)")
    script = """
import kbgen
from concurrent.futures import ProcessPoolExecutor
from kbgen.pipeline import verify

def noting(function, note):
    return lambda *args: print(note(*args)) or function(*args)

ProcessPoolExecutor.submit = noting(ProcessPoolExecutor.submit, lambda *args: args[2].__name__)
verify.with_states = noting(verify.with_states, lambda *args: "states")
kbgen.build(sys.argv[1], sys.argv[2], repos={"widget": sys.argv[3]})
"""
    steps = output(script, kb.root, tmp_path / "shared", upstream.url)
    assert list(dict.fromkeys(steps)) == ["run", "states", "render_record"]
    monkeypatch.setenv("KBGEN_CACHE_DIR", str(tmp_path / "cold"))
    small.build()
    assert contents(tmp_path / "shared") == contents(small.site)
