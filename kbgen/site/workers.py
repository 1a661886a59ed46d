"""Using every core. Workers are new processes on every system, and are sent plain values."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from multiprocessing.connection import wait
from types import ModuleType
from typing import TypeVar

from kbgen.errors import KbgenError

T = TypeVar("T")
R = TypeVar("R")

RECORDS_PER_WORKER = 100
"""A worker takes about a second to start, which is what this many records take to render."""
# With more, the one process that hands out the work can't keep them busy.
_MOST_WORKERS = 8
# A batch is long enough to be worth sending, and short enough that the workers end together.
_BATCH = 25
# Results wait in memory until they are read, so only so many batches are ever under way.
_MOST_BATCHES_AHEAD = 40
# All that a worker does waits for the main process, which so comes first when cores are short.
_NICENESS = 5
# Rendering makes many short-lived objects and few cycles.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

_log = logging.getLogger(__name__)


class Workers:
    """A pool that starts only when there is enough to do. Until then, work is done here.

    Each worker calls `prepare` as it starts.
    """

    def __init__(self, prepare: Callable[[], None]) -> None:
        self._prepare = prepare
        self._pool: ProcessPoolExecutor | None = None

    def expect(self, records: int) -> None:
        """Start the pool, if so many records repay that."""
        number = min(_cores(), records // RECORDS_PER_WORKER, _MOST_WORKERS)
        # A daemon may have no children.
        if self._pool or number < 2 or multiprocessing.current_process().daemon:
            return
        context = multiprocessing.get_context("spawn")
        try:
            with _running_only_kbgen():
                self._pool = ProcessPoolExecutor(number, context, _start, (self._prepare,))
        except (OSError, NotImplementedError) as error:
            _log.debug("rendering on one core, since this system has no semaphores: %s", error)

    def map(
        self, function: Callable[[T], R], items: Iterable[T], all_at_once: bool = False
    ) -> Iterator[R]:
        """The result for each item, in order. Workers start on them before any is asked for.

        `function` and the items must be fit to pickle. What `function` raises is raised here.
        """
        if not (pool := self._pool):
            return map(function, items)
        remaining = iter(items)
        under_way: deque[Future[list[R]]] = deque()

        def top_up() -> None:
            while all_at_once or len(under_way) < _MOST_BATCHES_AHEAD:
                if not (batch := list(islice(remaining, _BATCH))):
                    return
                with _running_only_kbgen():
                    under_way.append(pool.submit(_each, function, batch))

        def results() -> Iterator[R]:
            with _explaining_deaths():
                while under_way:
                    yield from under_way.popleft().result()
                    top_up()

        with _explaining_deaths():
            top_up()
        return results()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def _running_only_kbgen() -> Iterator[None]:
    """Keeps a process that starts in this block from running anything of the user's.

    It would run the calling script again, which may well call `kbgen.build` with no guard. And it
    would import from the current folder, where a base may have a `random.py` of its own.
    """
    main, safe_path = sys.modules["__main__"], os.environ.get("PYTHONSAFEPATH")
    sys.modules["__main__"] = ModuleType("__main__")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        if safe_path is None:
            del os.environ["PYTHONSAFEPATH"]
        else:
            os.environ["PYTHONSAFEPATH"] = safe_path


@contextmanager
def _explaining_deaths() -> Iterator[None]:
    try:
        yield
    except BrokenProcessPool:
        raise KbgenError("a process that was writing the site died", "is memory short?") from None


def _start(prepare: Callable[[], None]) -> None:
    # Ctrl-C reaches every process, and it is the parent that answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    prepare()
    gc.freeze()


def _end_with_parent() -> None:
    """A worker whose parent was killed would wait for work for ever."""
    parent = multiprocessing.parent_process()
    assert parent
    wait([parent.sentinel])
    os._exit(1)


def _each(function: Callable[[T], R], batch: Sequence[T]) -> list[R]:
    return [function(item) for item in batch]
