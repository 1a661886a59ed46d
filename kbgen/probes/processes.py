"""Running a command under a time limit, and leaving none of its processes behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from kbgen import limits

# Standard output is saved in the base. Standard error only has to fit on the disk.
STDOUT_BYTES = 256 * 1024
OUTPUT_BYTES = 64 * limits.MIB
# Enough for a traceback.
_LOG_BYTES = 8192
_POLL_SECONDS = 0.25
_KILL_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Finished:
    failure: str | None
    """How it went wrong, to follow "it": `exited with status 1`."""
    stdout: bytes
    log: str
    """The end of its standard error."""


def run(command: Sequence[str], cwd: Path, env: Mapping[str, str], seconds: float) -> Finished:
    mark = f"KBGEN_PROBE_{os.urandom(8).hex().upper()}"
    # Files, not pipes: a child that outlives the command would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err, _exit_on_signals():
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**env, mark: "1"},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        family: set[psutil.Process] = set()
        try:
            failure = _watch(process, family, seconds, out, err)
        finally:
            _stop(family, process.pid, mark)
            process.kill()
            process.wait()
        failure = _overflow(out, err) or failure
        out.seek(0)
        err.seek(max(0, _size(err) - _LOG_BYTES))
        return Finished(failure, out.read(STDOUT_BYTES), err.read().decode(errors="replace"))


def _watch(
    process: subprocess.Popen[bytes],
    family: set[psutil.Process],
    seconds: float,
    out: IO[bytes],
    err: IO[bytes],
) -> str | None:
    """Wait for the end, noting descendants while they can still be traced to their parent."""
    deadline = time.monotonic() + seconds
    while not (overflow := _overflow(out, err)):
        with contextlib.suppress(psutil.Error):
            leader = psutil.Process(process.pid)
            family.update([leader, *leader.children(recursive=True)])
        try:
            status = process.wait(_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            if time.monotonic() > deadline:
                return f"was stopped at its time limit of {seconds:g} s"
            continue
        if status < 0:
            return f"was ended by signal {-status}"
        return f"exited with status {status}" if status else None
    return overflow


def _overflow(out: IO[bytes], err: IO[bytes]) -> str | None:
    if _size(out) > STDOUT_BYTES:
        return f"printed more than {STDOUT_BYTES // 1024} KiB on standard output"
    if _size(err) > OUTPUT_BYTES:
        return f"printed more than {OUTPUT_BYTES // limits.MIB} MiB on standard error"
    return None


def _size(stream: IO[bytes]) -> int:
    return os.fstat(stream.fileno()).st_size


def _stop(family: set[psutil.Process], session: int, mark: str) -> None:
    # Again and again, since a process may fork between being found and being killed.
    deadline = time.monotonic() + _KILL_SECONDS
    while time.monotonic() < deadline:
        family.update(p for p in psutil.process_iter() if _belongs(p, session, mark))
        living = list(filter(_alive, family))
        if not living:
            return
        for member in living:
            with contextlib.suppress(psutil.Error):
                family.update(member.children(recursive=True))
                member.kill()
        time.sleep(0.01)


def _belongs(process: psutil.Process, session: int, mark: str) -> bool:
    """A daemon leaves its parent and its session, but it keeps its environment."""
    try:
        if sys.platform != "win32" and process.pid and os.getsid(process.pid) == session:
            return True
        return mark in process.environ()
    except (psutil.Error, OSError):
        return False


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


@contextlib.contextmanager
def _exit_on_signals() -> Iterator[None]:
    """Turn a request to end into an exception, since the command's own session won't get it."""
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) == signal.SIG_DFL:
                previous[number] = signal.signal(number, lambda got, _: sys.exit(128 + got))
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
