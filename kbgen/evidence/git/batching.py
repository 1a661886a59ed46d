"""Running many small jobs on a blobless clone in a few fetches.

A job that needs an absent blob stops. When all have had their turn, one fetch brings every blob
that was asked for, and those jobs start again. So the number of fetches is the length of the
longest chain of needs in any one job, however many jobs there are. Other work that is cheaper in
bulk, such as searching every file of every release, is deferred in the same way.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from kbgen.evidence.git.batch import Batch
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import NeedsFetch

T = TypeVar("T")
R = TypeVar("R")

# A job may wait for one search after another, but no real one has a chain as long as this.
_MOST_IDLE_ROUNDS = 1000


class NoProgressError(RuntimeError):
    """Jobs keep stopping, and nothing that could be done would let them go on: a bug in kbgen."""


def run_batched(stores: Iterable[Store], job: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`job` applied to each of `items`. It must be safe to start again."""
    batches = {store: Batch() for store in stores}
    results: dict[int, R] = {}
    waiting = list(range(len(items)))
    idle_rounds = 0
    while waiting:
        stopped = []
        with _collecting(batches):
            for index in waiting:
                try:
                    results[index] = job(items[index])
                except NeedsFetch:
                    stopped.append(index)

        # A store asks for each blob only once, so a fetch is always progress.
        will_fetch = any(batch.has_blobs for batch in batches.values())
        if will_fetch or len(stopped) < len(waiting):
            idle_rounds = 0
        else:
            idle_rounds += 1
            has_work = any(batch.has_work for batch in batches.values())
            if not has_work or idle_rounds > _MOST_IDLE_ROUNDS:
                raise NoProgressError(f"{len(stopped)} jobs wait for something that never comes")
        for store, batch in batches.items():
            batch.serve(store.bring)
        waiting = stopped
    return [results[index] for index in range(len(items))]


@contextmanager
def _collecting(batches: Mapping[Store, Batch]) -> Iterator[None]:
    """Within the block, each store adds what it lacks to its batch, and doesn't fetch it."""
    outer = {store: store.batch for store in batches}
    for store, batch in batches.items():
        store.batch = batch
    try:
        yield
    finally:
        for store in batches:
            store.batch = outer[store]


def gather(job: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Within a job: apply `job` to each item, and let all of them ask before any waits."""
    results = []
    pending = False
    for item in items:
        try:
            results.append(job(item))
        except NeedsFetch:
            pending = True
    if pending:
        raise NeedsFetch
    return results
