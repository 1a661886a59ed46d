import signal
import subprocess
import sys
import time

import psutil
import pytest

# Each way of slipping out of sight: another session, another environment, no parent.
FAMILY = """
import os, subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(100)"]
pids = [os.getpid(), subprocess.Popen(sleep).pid]
if {hangs}:
    pids.append(subprocess.Popen(sleep, start_new_session=True, env={{}}).pid)
for options in ("start_new_session=True", "env={{}}"):
    start = f"import subprocess as s; print(s.Popen({{sleep}}, stdout=s.DEVNULL, {{options}}).pid)"
    pids.append(int(subprocess.check_output([sys.executable, "-c", start])))
with open({file!r} + ".new", "w") as file:
    file.write(" ".join(map(str, pids)))
os.rename(file.name, {file!r})
print('{{"sends": 2}}')
time.sleep(100 * {hangs})
"""


def survivors(file):
    pids = [int(pid) for pid in file.read_text().split()]
    assert len(pids) >= 4
    return [p.pid for p in psutil.process_iter() if p.pid in pids and p.status() != "zombie"]


@pytest.fixture
def pids(tmp_path):
    return tmp_path / "pids"


def test_a_hung_probe_is_stopped_with_its_processes_and_no_others(bench, pids):
    bench.script(FAMILY.format(file=str(pids), hangs=True))
    bench.record(timeout=3)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        code, entry = bench.one()
        assert bystander.poll() is None
        bystander.communicate(b"\n")
    assert (code, entry["status"]) == (1, "failed")
    assert entry["message"] == "it was stopped at its time limit of 3 s"
    assert survivors(pids) == []


def test_a_finished_probe_leaves_no_process(bench, pids):
    bench.script(FAMILY.format(file=str(pids), hangs=False))
    assert bench.run().code == 0
    assert survivors(pids) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_kbgen_stops_the_probe(bench, pids, number):
    bench.script(FAMILY.format(file=str(pids), hangs=True))
    with subprocess.Popen(
        [sys.executable, "-m", "kbgen", "-C", bench.root, "probe"],
        stderr=subprocess.PIPE,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as kbgen:
        while not pids.exists() and kbgen.poll() is None:
            time.sleep(0.05)
        kbgen.send_signal(number)
        assert b"Traceback" not in kbgen.communicate()[1]
    assert kbgen.returncode == 128 + number
    assert survivors(pids) == []
    assert not bench.saved.exists()
