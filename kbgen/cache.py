"""The cache folder, and the results kept in it. All of it can be deleted at any time."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import platformdirs
from pydantic import TypeAdapter

from kbgen import limits
from kbgen.version import __version__

T = TypeVar("T")
Key = tuple[object, ...]

# A file past either of these is deleted, so that the cache needs no tending.
_LARGEST_FILE_BYTES = 512 * limits.MIB
_IDLE_SECONDS = 14 * 86400
_LOCK_WAIT_SECONDS = 2
"""Short, because a result that isn't stored only has to be worked out again."""


def cache_dir() -> Path:
    """`KBGEN_CACHE_DIR`, else the platform's cache folder. It may not exist yet."""
    if chosen := os.environ.get("KBGEN_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("kbgen")


class Namespace(Generic[T]):
    """One kind of result, and its type: anything that pydantic can read back from JSON."""

    def __init__(self, name: str, value_type: type[T]) -> None:
        self.name = name
        self._value_type = value_type

    @functools.cached_property
    def adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._value_type)


class Cache:
    """Results in an SQLite file. A key must name all that its result depends on, by content.

    `versions` are those of the outside programs that the results depend on. With `prune`, only what
    this run used is kept. A file that is damaged, locked or read-only costs time and nothing else.
    With no `path`, results last only as long as this object.
    """

    def __init__(self, path: Path | None, versions: Key = (), prune: bool = False) -> None:
        self._path = path
        self._salt = hashlib.sha256(ascii((__version__, code_hash(), versions)).encode()).digest()
        self._new: dict[bytes, bytes] = {}
        self._growing: dict[tuple[Namespace[Any], Key], Any] = {}
        self._used: set[bytes] | None = set() if prune else None
        self._damaged = False
        self._database: sqlite3.Connection | None = None
        if not path:
            return
        with contextlib.suppress(OSError, sqlite3.Error):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)
            self._try("PRAGMA journal_mode = WAL")
            self._try("PRAGMA synchronous = OFF")
            self._try("CREATE TABLE IF NOT EXISTS memo (key BLOB PRIMARY KEY, value BLOB)")
            # One transaction for all reads; with WAL it keeps no other run from writing.
            self._try("BEGIN")

    def get(self, namespace: Namespace[T], key: Key, compute: Callable[[], T]) -> T:
        """The stored result, or else `compute()`, which is then stored."""
        result = self.peek(namespace, key)
        if result is None:
            result = compute()
            self.put(namespace, key, result)
        return result

    def peek(self, namespace: Namespace[T], key: Key) -> T | None:
        digest = self._digest(namespace, key)
        return _parsed(namespace, _unpacked(digest, self._stored(digest)))

    def peek_all(self, namespace: Namespace[T], keys: Sequence[Key]) -> list[T | None]:
        """As `peek` of each. Doing one step at a time for all of them is much quicker."""
        digests = [self._digest(namespace, key) for key in keys]
        stored = [self._stored(digest) for digest in digests]
        texts = list(map(_unpacked, digests, stored))
        return [_parsed(namespace, text) for text in texts]

    def has(self, namespace: Namespace[T], key: Key) -> bool:
        """Quicker than `peek`, which may yet find the value damaged."""
        digest = self._digest(namespace, key)
        return digest in self._new or bool(self._try("SELECT 1 FROM memo WHERE key = ?", digest))

    def put(self, namespace: Namespace[T], key: Key, result: T) -> None:
        digest = self._digest(namespace, key)
        text = json.dumps(result, separators=(",", ":"), default=_as_json)
        self._new[digest] = zlib.compress(digest + text.encode(), 1)

    def put_at_close(self, namespace: Namespace[T], key: Key, result: T) -> None:
        """For a result that may yet grow. Until then, `peek` doesn't see it."""
        self._growing[namespace, key] = result

    def close(self, prune: bool = True) -> None:
        """Without `prune`, even a cache that was opened with it keeps what wasn't used."""
        database = self._database
        if not database or not self._path:
            return
        while self._growing:
            (namespace, key), result = self._growing.popitem()
            self.put(namespace, key, result)
        with contextlib.suppress(sqlite3.Error), database:
            database.rollback()
            if prune and self._used is not None:
                rows = database.execute("SELECT key FROM memo")
                stale = [row for row in rows if row[0] not in self._used]
                database.executemany("DELETE FROM memo WHERE key = ?", stale)
            database.executemany("REPLACE INTO memo VALUES (?, ?)", self._new.items())
        database.close()
        with contextlib.suppress(OSError):
            for path in self._path.parent.glob("*.sqlite"):
                if self._should_delete(path):
                    # With it go the files of its write-ahead log.
                    for file in path.parent.glob(f"{path.name}*"):
                        file.unlink()

    def _should_delete(self, path: Path) -> bool:
        status = path.stat()
        if status.st_size > _LARGEST_FILE_BYTES:
            return True
        if path == self._path:
            return self._damaged
        return time.time() - status.st_mtime > _IDLE_SECONDS

    def _digest(self, namespace: Namespace[T], key: Key) -> bytes:
        text = ascii((namespace.name, key)).encode()
        digest = hashlib.blake2b(text, digest_size=20, key=self._salt).digest()
        if self._used is not None:
            self._used.add(digest)
        return digest

    def _stored(self, digest: bytes) -> Any:
        return self._new.get(digest) or self._try("SELECT value FROM memo WHERE key = ?", digest)

    def _try(self, statement: str, *values: object) -> Any:
        """The first value that the statement gives; None if it gives none, or fails."""
        if not self._database:
            return None
        try:
            row = self._database.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            # A locked or read-only file raises a subclass.
            if type(error) is sqlite3.DatabaseError:
                self._damaged = True
            return None
        return row and row[0]


def _unpacked(digest: bytes, stored: Any) -> bytes | None:
    """A value holds its key under zlib's checksum, so damage is a miss, never a wrong result."""
    if not stored:
        return None
    try:
        value = zlib.decompress(stored)
    except (zlib.error, TypeError):
        return None
    if not value.startswith(digest):
        return None
    return value[len(digest) :]


def _parsed(namespace: Namespace[T], text: bytes | None) -> T | None:
    if text is None:
        return None
    try:
        # pydantic's own reader is twice as fast, but refuses a lone surrogate.
        if b"\\ud" in text:
            return namespace.adapter.validate_python(json.loads(text))
        return namespace.adapter.validate_json(text)
    except (TypeError, ValueError):
        return None


def _as_json(value: Any) -> object:
    # Not pydantic's own writer, which refuses the lone surrogates that stand for a path's bytes.
    if dataclasses.is_dataclass(value):
        kind: Any = type(value)
        given = {}
        for name, default in _defaults(kind):
            field_value = getattr(value, name)
            if field_value is not default:
                given[name] = field_value
        return given
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.isoformat()


@functools.cache
def _defaults(kind: Any) -> list[tuple[str, object]]:
    return [(field.name, field.default) for field in dataclasses.fields(kind)]


@functools.cache
def code_hash() -> str:
    """Installs from a git URL share a version number, so the code itself is part of each key."""
    code = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in code)).hexdigest()
