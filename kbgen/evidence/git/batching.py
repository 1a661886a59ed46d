"""Running many small jobs on a blobless clone in a few fetches.

A job that needs an absent blob stops. When all have had their turn, one fetch brings every blob
that was asked for, and those jobs start again. So the number of fetches is the length of the
longest chain of needs in any one job, however many jobs there are. Other work that is cheaper in
bulk, such as searching every file of every release, is deferred in the same way.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import NeedsFetch

T = TypeVar("T")
R = TypeVar("R")


def run_batched(stores: Iterable[Store], job: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`job` applied to each of `items`. It must be safe to start again."""
    stores = list(stores)
    results: dict[int, R] = {}
    waiting = list(range(len(items)))
    try:
        while waiting:
            for store in stores:
                store.wanted = set()
            for index in waiting:
                try:
                    results[index] = job(items[index])
                except NeedsFetch:
                    continue
            waiting = [index for index in waiting if index not in results]
            for store in stores:
                wanted, store.wanted = store.wanted, None
                store.bring(wanted or set())
                # Jobs that wait for blobs may yet add to the deferred work, so that goes last.
                while store.deferred and not wanted:
                    store.deferred.pop()()
    finally:
        for store in stores:
            store.wanted = None
    return [results[index] for index in range(len(items))]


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
