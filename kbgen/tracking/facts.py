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
        if subject not in self._rows:
            self._rows[subject] = self._cache.peek(self._namespace, subject) or {}
        row, ids = self._rows[subject], list(ids)
        known = len(row)

        def learn(oid: str) -> None:
            if (fact := find(oid)) is not None:
                row[oid] = fact

        try:
            gather(learn, [oid for oid in ids if oid not in row])
        finally:
            if len(row) > known:
                self._cache.put(self._namespace, subject, row)
        return {oid: row[oid] for oid in ids if oid in row}
