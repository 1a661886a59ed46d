"""Cached facts about git objects, kept in rows that grow as more objects are asked about."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from kbgen.cache import Cache, Key, Namespace
from kbgen.evidence.git.batching import gather

T = TypeVar("T")


class Facts(Generic[T]):
    """A row has a subject, such as some cited lines, and a fact for each blob or commit.

    So one read of the cache answers for hundreds of releases, and a new tag only adds to the row.
    """

    def __init__(self, cache: Cache, namespace: Namespace[dict[str, T]]) -> None:
        self._cache, self._namespace = cache, namespace
        self._rows: dict[Key, dict[str, T]] = {}

    def about(
        self, subject: Key, ids: Iterable[str], find: Callable[[str], T | None]
    ) -> dict[str, T]:
        """The fact for each of `ids`. Where `find` gives None, it is left out and not kept."""
        row = self._row(subject)
        ids = list(ids)

        def learn(oid: str) -> None:
            fact = find(oid)
            if fact is not None:
                row[oid] = fact
                self._cache.put_at_close(self._namespace, subject, row)

        gather(learn, [oid for oid in ids if oid not in row])
        return {oid: row[oid] for oid in ids if oid in row}

    def one(self, subject: Key, oid: str, find: Callable[[], T]) -> T:
        """The fact for one id."""
        row = self._row(subject)
        if oid not in row:
            row[oid] = find()
            self._cache.put_at_close(self._namespace, subject, row)
        return row[oid]

    def _row(self, subject: Key) -> dict[str, T]:
        row = self._rows.get(subject)
        if row is None:
            row = self._cache.peek(self._namespace, subject) or {}
            self._rows[subject] = row
        return row
