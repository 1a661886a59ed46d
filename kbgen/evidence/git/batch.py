"""What the stopped jobs of one round are waiting for, from one store."""

from collections.abc import Callable, Iterable
from typing import NoReturn

from kbgen.evidence.unavailable import NeedsFetch


class Batch:
    def __init__(self) -> None:
        self._blobs: set[str] = set()
        self._shared_work: dict[Callable[[], None], None] = {}

    def wait_for_blobs(self, blobs: Iterable[str]) -> NoReturn:
        """Stop this job until these have been fetched."""
        self._blobs.update(blobs)
        raise NeedsFetch

    def wait_for_work(self, work: Callable[[], None]) -> NoReturn:
        """Stop this job until `work` has been done, once for all the jobs that wait for it."""
        self._shared_work[work] = None
        raise NeedsFetch

    def awaited(self, blobs: set[str]) -> set[str]:
        """Those of `blobs` that some job already waits for."""
        return blobs & self._blobs

    @property
    def has_blobs(self) -> bool:
        return bool(self._blobs)

    @property
    def has_work(self) -> bool:
        return bool(self._shared_work)

    def serve(self, fetch: Callable[[set[str]], None]) -> None:
        """Fetch the blobs, or if there are none, do the shared work.

        Jobs that wait for blobs may yet add to the shared work, so that goes last.
        """
        if self._blobs:
            blobs, self._blobs = self._blobs, set()
            fetch(blobs)
            return
        shared_work, self._shared_work = self._shared_work, {}
        for work in shared_work:
            work()
