"""Timing commands, and the table that the results go in."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

KBGEN = (sys.executable, "-m", "kbgen")
# A child's peak memory starts at its parent's, so a small process starts each command.
_STOPWATCH = """
import os, sys, time
began = time.perf_counter()
quiet = [(os.POSIX_SPAWN_DUP2, 2, 1)]
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - began, usage.ru_maxrss)
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""


class Row(NamedTuple):
    work: str
    measured: str
    baseline: str
    result: str
    target: str
    met: bool


def measure(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    exits: Sequence[int] = (0,),
    runs: int = 1,
    before: Callable[[], object] | None = None,
) -> Measured:
    """The quickest of `runs` runs. One that ends in another exit code stops the benchmark."""
    results = []
    for _ in range(runs):
        if before:
            before()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _STOPWATCH, *command],
            env={**os.environ, **(env or {})},
            cwd=cwd,
            capture_output=True,
            check=True,
        )
        code, seconds, peak = done.stdout.split()
        if int(code) not in exits:
            raise SystemExit(f"{command} failed:\n{done.stderr[-2000:].decode(errors='replace')}")
        unit = 2**20 if sys.platform == "darwin" else 2**10
        results.append(Measured(float(seconds), int(peak) / unit))
    return min(results)


def faster(work: str, ours: Measured, baseline: Measured, times: float) -> Row:
    ratio = baseline.seconds / ours.seconds
    target = f"{times:g}x faster" if times > 1 else "faster"
    result = f"{ratio:.1f}x faster" if ratio >= 1 else f"{1 / ratio:.1f}x the time"
    return Row(work, show(ours), show(baseline), result, target, ratio >= times)


def within(work: str, ours: Measured, baseline: Measured, times: float) -> Row:
    ratio = ours.seconds / baseline.seconds
    result = f"{ratio:.1f}x the time"
    return Row(work, show(ours), show(baseline), result, f"within {times:g}x", ratio <= times)


def show(measured: Measured) -> str:
    return f"{measured.seconds:.2f} s, {measured.megabytes:,.0f} MB"


def print_table(rows: Iterable[Row]) -> None:
    """Markdown, a row as soon as it is measured."""
    print("| Work | kbgen | Baseline | Result | Target | Met |\n|---|---|---|---|---|---|")
    for row in rows:
        print(
            f"| {' | '.join(row[:-1])} | {('yes' if row.met else 'no') if row.target else ''} |",
            flush=True,
        )


def git(folder: Path, *args: str, stdin: bytes | None = None) -> str:
    command = ["git", "-C", str(folder), *args]
    done = subprocess.run(command, input=stdin, capture_output=True, check=True)
    return done.stdout.decode(errors="surrogateescape")
