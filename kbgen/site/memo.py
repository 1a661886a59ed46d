"""Rendered excerpts and bodies, kept between builds under a hash of all that they depend on."""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVarTuple

import markdown_it
import pygments

from kbgen.evidence.memo import code_version
from kbgen.version import __version__

Args = TypeVarTuple("Args")


class Memo:
    """Calls a pure function, or recalls its result. With no database it only calls."""

    def __init__(self, database: sqlite3.Connection | None = None) -> None:
        self._database = database
        self._used: set[bytes] = set()
        self._new: dict[bytes, bytes] = {}
        self._salt = _versions() if database else b""

    def __call__(self, function: Callable[[*Args], str], *args: *Args) -> str:
        if not self._database:
            return function(*args)
        call = ascii((function.__name__, args)).encode()
        key = hashlib.blake2b(call, digest_size=20, key=self._salt).digest()
        self._used.add(key)
        # A value holds its key under zlib's checksum, so damage is a miss, never a wrong page.
        with suppress(sqlite3.Error, zlib.error, TypeError):
            stored = self._new.get(key)
            if stored is None:
                query = "SELECT value FROM memo WHERE key = ?"
                (stored,) = self._database.execute(query, (key,)).fetchone()
            if (value := zlib.decompress(stored)).startswith(key):
                return value[len(key) :].decode(errors="surrogatepass")
        result = function(*args)
        self._new[key] = zlib.compress(key + result.encode(errors="surrogatepass"), 1)
        return result

    def save(self) -> None:
        """Keep what this build used, and nothing else."""
        assert self._database
        with self._database as database:
            database.execute("CREATE TABLE IF NOT EXISTS memo (key BLOB PRIMARY KEY, value BLOB)")
            keys = database.execute("SELECT key FROM memo")
            stale = [row for row in keys if row[0] not in self._used]
            database.executemany("DELETE FROM memo WHERE key = ?", stale)
            database.executemany("REPLACE INTO memo VALUES (?, ?)", self._new.items())


@contextmanager
def open_memo(cache: Path, base: Path) -> Iterator[Memo]:
    """The memo of the base at `base`. A damaged, busy or read-only cache costs only time."""
    path = cache / "site" / f"{hashlib.sha256(bytes(base)).hexdigest()[:16]}.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=0.05)
    except (OSError, sqlite3.Error):
        database = None
    memo = Memo(database)
    if database is None:
        yield memo
        return
    with closing(database):
        yield memo
        try:
            memo.save()
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                with suppress(OSError):
                    path.unlink()


def _versions() -> bytes:
    versions = (__version__, code_version(), pygments.__version__, markdown_it.__version__)
    return hashlib.sha256(" ".join(versions).encode()).digest()
