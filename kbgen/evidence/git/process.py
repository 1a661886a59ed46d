"""Running git so that the user's settings can't change an answer and nothing can hang."""

import contextlib
import functools
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from kbgen.errors import KbgenError
from kbgen.evidence.git import environment
from kbgen.evidence.unavailable import UnavailableError
from kbgen.records.scalars import redact_url

DEFAULT_TIMEOUT = 30.0
# A fetch needs about six. Before 2.39.4, git can't be told not to start fetches within fetches.
_MOST_CHILDREN = 24
_POLL_SECONDS = 0.1
_LONGEST_TIMEOUT = 1e6
"""The system's own timers overflow on much longer waits."""
_COMPLAINT_CHARS = 300
_KEPT_CHUNKS = 1024
"""Of standard error. A fetch's progress can be endless, and what went wrong comes last."""
_LAST_WORDS_SECONDS = 5
"""ssh may leave a shared connection that holds standard error open after git has ended."""

_running: set["subprocess.Popen[bytes]"] = set()
_pauses: set[threading.Event] = set()


class Done(NamedTuple):
    code: int
    out: bytes
    err: str

    @property
    def complaint(self) -> str:
        """What git said went wrong, on one line and without credentials."""
        lines = [line.strip() for line in re.split("[\r\n]", self.err) if line.strip()]
        if not lines:
            return f"git stopped with status {self.code}"
        errors = [line for line in lines if line.startswith(("fatal:", "error:", "ssh:"))]
        cause = errors[0] if errors else lines[-1]
        cause = re.sub(r"^(fatal|error): (unable to access '.*': )?", "", cause)
        return redact_url(cause).rstrip(".")[:_COMPLAINT_CHARS]


class StoppedError(UnavailableError):
    """git was stopped at a limit. The reason reads on from "it": `gave no answer within…`."""


def time_limit() -> float:
    """How many seconds an upstream may stay silent, or a search may run."""
    setting = os.environ.get("KBGEN_TIMEOUT") or DEFAULT_TIMEOUT
    with contextlib.suppress(ValueError):
        if 0 < float(setting) < _LONGEST_TIMEOUT:
            return float(setting)
    raise KbgenError(f"KBGEN_TIMEOUT is not a number of seconds: {setting}")


def read(git_dir: Path, *args: str, stdin: bytes = b"") -> bytes:
    """The output of a local command that is expected to succeed."""
    done = run(git_dir, *args, stdin=stdin)
    if done.code:
        raise UnavailableError.quoting("git could not read the repository", done.complaint)
    return done.out


def run(
    git_dir: Path | None,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    transport: Mapping[str, str] | None = None,
    timeout: float | None = None,
    silence: float | None = None,
    memory: int | None = None,
) -> Done:
    """Run git to its end.

    Without `transport` it sees none of the user's configuration and can't reach a network. With
    it, the user's configuration applies, beneath these settings. `timeout` is how long git may run,
    and `silence` how much of that it may go without writing to standard error.
    """
    with contextlib.ExitStack() as stack:
        feed: IO[bytes] | int = subprocess.DEVNULL
        if stdin:
            feed = stack.enter_context(tempfile.TemporaryFile())
            feed.write(stdin)
            feed.seek(0)
        process = stack.enter_context(started(git_dir, args, feed, env, cwd, transport))
        if memory and sys.platform == "linux":
            import resource

            with contextlib.suppress(OSError):
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (memory, memory))
        if timeout:
            out, err = _wait_within(process, timeout, silence or timeout)
        else:
            out, err = process.communicate()
        return Done(process.returncode, out, err.decode(errors="replace"))


def _wait_within(
    process: "subprocess.Popen[bytes]", timeout: float, silence: float
) -> tuple[bytes, bytes]:
    start = heard = time.monotonic()
    said: deque[bytes] = deque(maxlen=_KEPT_CHUNKS)

    # In a thread, since on Windows `communicate` shows nothing until the process has ended.
    def listen(pipe: IO[bytes]) -> None:
        nonlocal heard
        with pipe:
            while chunk := os.read(pipe.fileno(), 4096):
                heard = time.monotonic()
                said.append(chunk)

    listener = threading.Thread(target=listen, args=(process.stderr,), daemon=True)
    process.stderr = None
    listener.start()
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            out, _ = process.communicate(timeout=_POLL_SECONDS)
            listener.join(_LAST_WORDS_SECONDS)
            return out, b"".join(said.copy())
        if time.monotonic() - start > timeout:
            raise StoppedError(f"did not finish within {timeout:g} seconds")
        if time.monotonic() - heard > silence:
            raise StoppedError(f"gave no answer within {silence:g} seconds")
        if len(_descendants(process)) > _MOST_CHILDREN:
            raise StoppedError("made git start fetches without end, as a shallow clone does")


@contextlib.contextmanager
def started(
    git_dir: Path | None,
    args: Sequence[str],
    stdin: IO[bytes] | int = subprocess.PIPE,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    transport: Mapping[str, str] | None = None,
    stderr: int = subprocess.PIPE,
) -> Iterator["subprocess.Popen[bytes]"]:
    """A running git, stopped with all its children when the block ends."""
    library = _gitpython()
    command = [library.Git.GIT_PYTHON_GIT_EXECUTABLE]
    if git_dir:
        command.append(f"--git-dir={git_dir}")
    folder = cwd or git_dir
    if folder and not os.access(folder, os.X_OK):
        folder = None
    if transport is None:
        variables = environment.for_reading()
    else:
        variables = environment.for_transport(transport)
    try:
        # Not `Git.execute`, which can add to the variables that git inherits but not remove one.
        process: subprocess.Popen[bytes] = library.cmd.safer_popen(
            [*command, *args],
            env=variables | dict(env or {}),
            cwd=folder,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            # A session of its own has no terminal for ssh to prompt on, and can be killed whole.
            start_new_session=True,
            # So that git reports a limit on file size, rather than dying of it in silence.
            restore_signals=False,
        )
    except (OSError, ValueError) as error:
        raise UnavailableError(f"git could not be started ({type(error).__name__})") from None
    _running.add(process)
    try:
        yield process
    except BaseException:
        # Also if git itself has ended, since its children may not have.
        _kill(process)
        raise
    finally:
        _running.discard(process)
        if process.poll() is None:
            _kill(process)
        for pipe in (process.stdin, process.stdout, process.stderr):
            with contextlib.suppress(OSError):
                if pipe:
                    pipe.close()
        process.wait()


def require_git() -> None:
    """Raises KbgenError if there is no git to run."""
    _gitpython()


def version() -> tuple[int, ...]:
    return tuple(_gitpython().Git().version_info)


def pause(seconds: float) -> bool:
    """Wait between two tries. False if `stop_all` cut it short."""
    stopped = threading.Event()
    _pauses.add(stopped)
    try:
        return not stopped.wait(seconds)
    finally:
        _pauses.discard(stopped)


def stop_all() -> None:
    """For Ctrl-C, which reaches neither other threads nor the sessions that they started."""
    for stopped in list(_pauses):
        stopped.set()
    for process in list(_running):
        _kill(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        for pid in [*_descendants(process), process.pid]:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGTERM)
    else:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def _descendants(process: "subprocess.Popen[bytes]") -> list[int]:
    import psutil

    try:
        return [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    except psutil.Error:
        return []


@functools.cache
def _gitpython() -> Any:
    try:
        import git

        if git.GIT_OK:
            return git
    except ImportError:
        pass
    raise KbgenError("git was not found", "install git 2.32 or later, and put it on PATH")


def make_bare(path: Path, object_format: str, config: str = "") -> None:
    """Lay out a bare repository, or mend its layout. No template of the user's applies."""
    for folder in ("objects/info", "objects/pack", "refs"):
        (path / folder).mkdir(parents=True, exist_ok=True)
    settings = "[core]\n\trepositoryformatversion = 1\n\tbare = true\n"
    if object_format == "sha256":
        settings += "[extensions]\n\tobjectformat = sha256\n"
    wanted = (settings + config).encode()
    for name, content in (("config", wanted), ("HEAD", b"ref: refs/heads/unborn\n")):
        if not (path / name).is_file() or (path / name).read_bytes() != content:
            (path / name).write_bytes(content)
