"""A progress bar for the archives that one package's checks download."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

_BAR_CELLS = 12
_SECONDS_BETWEEN_LOOKS = 0.2
_MEGABYTE = 1_000_000


class DownloadProgress:
    """Shows `Downloading widget [####--------] 1 of 3 archives, 41.2 MB`, over a whole run."""

    def __init__(self, name: str, show: Callable[[str], None]) -> None:
        self._name = name
        self._show = show
        self._wanted = 0
        self._done = 0
        self._bytes = 0

    @contextlib.contextmanager
    def watching(self, folder: Path, archives: int) -> Iterator[None]:
        """While that many archives come into an empty folder. npm says nothing as it fetches."""
        self._wanted += archives
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(_SECONDS_BETWEEN_LOOKS):
                sizes = _sizes_in(folder)
                # The newest file may be partly written.
                self._report(max(len(sizes) - 1, 0), sum(sizes))

        self._report(0, 0)
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
            sizes = _sizes_in(folder)
            self._wanted -= archives - len(sizes)
            self._done += len(sizes)
            self._bytes += sum(sizes)
        self._report(0, 0)

    def _report(self, archives: int, size: int) -> None:
        done = self._done + archives
        filled = _BAR_CELLS * done // max(self._wanted, 1)
        bar = ("#" * filled).ljust(_BAR_CELLS, "-")
        megabytes = (self._bytes + size) / _MEGABYTE
        counts = f"{done} of {self._wanted} archives, {megabytes:.1f} MB"
        self._show(f"Downloading {self._name} [{bar}] {counts}")


def _sizes_in(folder: Path) -> list[int]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [entry.stat().st_size for entry in entries if entry.is_file()]
    return []
