"""Using every core, where that is safe.

Workers are forked, so they start at once and need nothing sent to them. A fork is only safe in a
process with one thread, which Linux can tell us. Anywhere else, the work is done in this process.
"""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from kbgen.errors import KbgenError

T = TypeVar("T")
R = TypeVar("R")

FEWEST_ITEMS_EACH = 100
_MOST_WORKERS = 8


@contextmanager
def mapped(function: Callable[[T], R], items: Sequence[T]) -> Iterator[Callable[[], list[R]]]:
    """Starts on `items`, and gives a function that waits for the results, in order.

    It raises what `function` raised. `function` must change nothing in memory that outlasts it, and
    use no open database. The block may start threads; leaving it stops the workers.
    """
    number = worker_count(len(items))
    if number < 2:
        yield lambda: [function(item) for item in items]
        return
    context = multiprocessing.get_context("fork")
    readers: list[Connection] = []

    def results() -> list[R]:
        shares = [_received(reader) for reader in readers]
        return [shares[index % number][index // number] for index in range(len(items))]

    with ExitStack() as cleanup:
        for index in range(number):
            reader, writer = context.Pipe(duplex=False)
            readers.append(cleanup.enter_context(reader))
            arguments = (function, items[index::number], writer, readers, os.getpid())
            worker = context.Process(target=_work, args=arguments, daemon=True)
            with writer:
                worker.start()
            cleanup.callback(worker.join)
            cleanup.callback(worker.kill)
        yield results


def worker_count(items: int) -> int:
    threads = Path("/proc/self/task")
    alone = threads.is_dir() and len(list(threads.iterdir())) == 1
    if not alone or multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), items // FEWEST_ITEMS_EACH, _MOST_WORKERS)


def _work(
    function: Callable[[T], R],
    items: Sequence[T],
    writer: Connection,
    readers: Sequence[Connection],
    parent: int,
) -> None:
    # Ctrl-C reaches every process, and it is the parent that answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # With these closed, writing to a parent that was killed ends the worker.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for reader in readers:
        reader.close()
    # A collection would touch, and so copy, all of the memory shared with the parent.
    gc.freeze()
    try:
        writer.send([function(item) for item in items if os.getppid() == parent])
    except Exception as error:
        writer.send(error)


def _received(reader: Connection) -> Any:
    try:
        answer = reader.recv()
    except (EOFError, OSError):
        raise KbgenError("a process that was writing the site died", "is memory short?") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
