"""Noticing edits to the files that a site is made from."""

from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from kbgen.errors import KbgenError
from kbgen.records.config import CONFIG_NAME
from kbgen.records.record_files import FINDINGS
from kbgen.records.saved_pages import PAGES
from kbgen.site.publish.output import OWN_PAGES

_FOLDERS = (FINDINGS, PAGES, OWN_PAGES)
_WATCHED = (CONFIG_NAME, "mkdocs.yml", "mkdocs.yaml", *_FOLDERS)
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]
# An editor empties a file before it writes it, and a checkout writes many.
_QUIET_SECONDS = 0.03


class Edits(events.FileSystemEventHandler):
    """Iterating waits for edits, and gives the paths in the base that each one touched."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._paths: SimpleQueue[str] = SimpleQueue()
        self._folders: dict[str, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()
        # Not the whole base, which also holds .git and the built site.
        self._watch(root, recursive=False)
        self._watch_folders(set(_FOLDERS))

    def __iter__(self) -> Iterator[Set[str]]:
        return self

    def __next__(self) -> Set[str]:
        changed = {self._paths.get()}
        with suppress(Empty):
            while True:
                changed.add(self._paths.get(timeout=_QUIET_SECONDS))
        self._watch_folders(changed.intersection(_FOLDERS))
        return changed

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(str(name)).relative_to(self._root)
            if path.parts and path.parts[0] in _WATCHED and not path.name.startswith("."):
                self._paths.put(path.as_posix())

    def _watch_folders(self, names: Set[str]) -> None:
        """A watch ends with its folder, so a folder that is made again needs a new one."""
        for name in names:
            if old := self._folders.pop(name, None):
                self._observer.unschedule(old)
            if (self._root / name).is_dir():
                self._folders[name] = self._watch(self._root / name, recursive=True)

    def _watch(self, folder: Path, recursive: bool) -> ObservedWatch:
        try:
            return self._observer.schedule(
                self, str(folder), recursive=recursive, event_filter=_CHANGES
            )
        except OSError as error:
            raise KbgenError(f"can't watch {folder} for edits: {error.strerror}") from None
