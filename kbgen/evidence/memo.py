"""Results that were costly to work out, kept in the cache under a key of their inputs."""

import contextlib
import functools
import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from kbgen import limits
from kbgen.evidence.cache import cache_dir
from kbgen.version import __version__

T = TypeVar("T")

_LARGEST = 512 * limits.MIB
_IDLE_SECONDS = 14 * 86400


class Memo:
    """A key must name everything that the result depends on, by content.

    The memo is only ever a short cut: one that is damaged, locked or read-only is passed over.
    """

    def __init__(self) -> None:
        self._path = cache_dir() / "results" / f"{code_version()}.sqlite"
        self._new: dict[bytes, bytes] = {}
        self._damaged = False
        self._database: sqlite3.Connection | None = None
        with contextlib.suppress(OSError, sqlite3.Error):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=2)
            self._try("PRAGMA journal_mode = WAL")
            self._try("PRAGMA synchronous = OFF")
            self._try("CREATE TABLE IF NOT EXISTS memo (k BLOB PRIMARY KEY, v BLOB)")
            # One transaction for all reads; with WAL it keeps no other run from writing.
            self._try("BEGIN")

    def get(self, key: tuple[object, ...], compute: Callable[[], T]) -> T:
        """The remembered result, or `compute()`. Results are JSON: lists, never tuples or None."""
        result: T | None = self.peek(key)
        if result is None:
            result = compute()
            self.put(key, result)
        return result

    def peek(self, key: tuple[object, ...]) -> Any:
        digest = _digest(key)
        stored = self._new.get(digest) or self._try("SELECT v FROM memo WHERE k = ?", digest)
        if isinstance(stored, bytes) and stored[:4] == _checksum(digest, stored[4:]):
            return json.loads(stored[4:].decode())
        return None

    def put(self, key: tuple[object, ...], result: object) -> None:
        digest, text = _digest(key), json.dumps(result, separators=(",", ":")).encode()
        self._new[digest] = _checksum(digest, text) + text

    def close(self) -> None:
        if not self._database:
            return
        with contextlib.suppress(sqlite3.Error), self._database:
            self._database.rollback()
            rows = self._new.items()
            self._database.executemany("INSERT OR REPLACE INTO memo VALUES (?, ?)", rows)
        self._database.close()
        with contextlib.suppress(OSError):
            for path in self._path.parent.glob("*.sqlite"):
                status = path.stat()
                idle = path != self._path and time.time() - status.st_mtime > _IDLE_SECONDS
                if idle or status.st_size > _LARGEST or (self._damaged and path == self._path):
                    for file in path.parent.glob(f"{path.name}*"):
                        file.unlink()

    def _try(self, statement: str, *values: object) -> Any:
        try:
            row = self._database.execute(statement, values).fetchone() if self._database else None
        except sqlite3.Error as error:
            self._damaged |= type(error) is sqlite3.DatabaseError
            return None
        return row and row[0]


def _digest(key: tuple[object, ...]) -> bytes:
    return hashlib.blake2b(ascii(key).encode(), digest_size=20).digest()


def _checksum(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(key + value).to_bytes(4)


@functools.cache
def code_version() -> str:
    # Installs from a git URL share a version number, so the code itself is part of it.
    code = sorted(Path(limits.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in code))
    return f"{__version__}-{digest.hexdigest()[:12]}"
