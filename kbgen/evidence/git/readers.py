"""Long-running git processes that answer one request after another, and a bound on their number."""

import contextlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from kbgen.evidence.git import process

_MOST = 256


class Readers:
    """Shared by the sources of one run, which one thread reads.

    The one that was used least recently is stopped to make room, so read each answer whole before
    the next request.
    """

    def __init__(self) -> None:
        self._running: dict[
            tuple[Path, Sequence[str]], tuple[subprocess.Popen[bytes], contextlib.ExitStack]
        ] = {}
        self._most = _MOST
        if sys.platform != "win32":
            import resource

            # Each holds two pipes, and together they take at most a quarter of the open files.
            files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
            self._most = _MOST if files < 0 else max(4, min(_MOST, files // 8))

    def get(self, git_dir: Path, command: Sequence[str]) -> "subprocess.Popen[bytes]":
        """The process that serves `command` in a repository, started if it isn't running."""
        if not (running := self._running.pop((git_dir, command), None)):
            if len(self._running) >= self._most:
                self._running.pop(next(iter(self._running)))[1].close()
            stack = contextlib.ExitStack()
            # Complaints about a damaged pack could fill a pipe that nobody reads, and block git.
            started = process.started(git_dir, command, stderr=subprocess.DEVNULL)
            running = stack.enter_context(started), stack
        self._running[git_dir, command] = running
        return running[0]

    def stop(self, git_dir: Path) -> None:
        for key in [key for key in list(self._running) if key[0] == git_dir]:
            self._running.pop(key)[1].close()
