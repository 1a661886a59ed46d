"""Writing a file so that a crash, a full disk or a second writer leaves its content whole."""

import errno
import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_WAIT_SECONDS = 900
"""The holder may be in the middle of a first fetch of a large repository."""
_SILENT_SECONDS = 2
"""A longer wait would look like a hang, so the user is told of it."""
_POLL_SECONDS = 0.01
_DRAFT = re.compile(r"\.kbgen-[0-9a-f]{16}\.tmp")


@dataclass(slots=True)
class _Lock:
    needs_sweep: bool
    """False once swept, and where locks don't work: there, a draft may be a live writer's."""


_held: dict[tuple[int, Path], _Lock] = {}


def write_atomically(path: Path, content: bytes, check: Callable[[], None] = lambda: None) -> None:
    """Replace `path` with `content`, keeping its permissions and any symlink to it.

    `check` runs at the last moment, and may raise to leave the file as it is.
    """
    path = path.resolve()
    # The leading dot keeps a file orphaned by a kill from being read as a record.
    draft = path.with_name(f".kbgen-{os.urandom(8).hex()}.tmp")
    with locked(path.parent) as lock:
        try:
            if lock.needs_sweep:
                lock.needs_sweep = False
                _remove_drafts(path.parent)
            with draft.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            check()
            draft.replace(path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path, waiting: Callable[[], None] = lambda: None) -> Iterator[_Lock]:
    """Keep other kbgen processes and threads from writing in `folder`. A thread may nest these.

    `waiting` is called once if the wait is long. The system ends the lock if the process dies.
    """
    key = (threading.get_ident(), folder.resolve())
    if key in _held:
        yield _held[key]
        return
    with ExitStack() as stack:
        try:
            _acquire(stack, folder, waiting)
            _held[key] = _Lock(needs_sweep=True)
        except TimeoutError:
            raise
        except OSError:
            # Some network file systems have no locks. Any other cause is met again by the write.
            _held[key] = _Lock(needs_sweep=False)
        stack.callback(_held.pop, key)
        yield _held[key]


def _acquire(stack: ExitStack, folder: Path, waiting: Callable[[], None]) -> None:
    started = time.monotonic()
    has_said = False
    while not _try_lock(stack, folder):
        waited = time.monotonic() - started
        if waited > _WAIT_SECONDS:
            raise TimeoutError(errno.ETIMEDOUT, "another kbgen is still writing here", str(folder))
        if waited > _SILENT_SECONDS and not has_said:
            has_said = True
            waiting()
        time.sleep(_POLL_SECONDS)


if sys.platform == "win32":

    def _try_lock(stack: ExitStack, folder: Path) -> bool:
        from filelock import FileLock, Timeout

        folder.stat()
        try:
            stack.enter_context(FileLock(folder / ".kbgen-lock", timeout=0))
        except Timeout:
            return False
        return True

else:

    def _try_lock(stack: ExitStack, folder: Path) -> bool:
        # On the folder itself, since filelock would leave a lock file among the author's own.
        import fcntl

        with ExitStack() as attempt, suppress(BlockingIOError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            attempt.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            stack.push(attempt.pop_all())
            return True
        return False


def _remove_drafts(folder: Path) -> None:
    """Every writer holds the folder's lock, so a draft that its holder finds is a dead one's."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if _DRAFT.fullmatch(entry.name):
                with suppress(OSError):
                    Path(entry).unlink()
