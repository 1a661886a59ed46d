"""What a regular expression matches in each of some blobs. Every search of a record starts here."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import grep, selections
from kbgen.evidence.git.store import Store, TooLargeError

MOST_HITS = 50
"""More matching lines than this are counted, and not shown."""
_HIT_BYTES = 300

TextForm = Literal["plain", "marked", "legacy", "empty", "other"]
"""`marked` has a BOM or CRLF, `legacy` may not be UTF-8, and `other` is not text."""


class Pattern(NamedTuple):
    text: str
    tolerant: str
    """The same, with anchors that allow for a BOM and for CRLF."""
    ignore_case: bool


class _Searched(NamedTuple):
    """One pattern's results, which grow as more blobs are searched."""

    blobs: set[str]
    counts: dict[str, int]
    """How many lines match in each blob that has any."""
    near_misses: set[str]
    """The blobs in which a CRLF, a BOM or an encoding hides more matches."""
    hits: dict[str, list[tuple[int, str]]]


_SEARCHED = Namespace("blob-matches", _Searched)
_FORMS = Namespace("text-forms", dict[str, TextForm])


class BlobMatcher:
    """The blobs must be at hand. Its methods raise UnavailableError and `grep.BadPatternError`."""

    def __init__(self, store: Store, cache: Cache) -> None:
        self._store = store
        self._cache = cache
        self._searched: dict[Pattern, _Searched] = {}
        self._forms: dict[str, dict[str, TextForm]] = {}

    def matches(self, pattern: Pattern, blobs: set[str]) -> tuple[Mapping[str, int], set[str]]:
        """How many lines match in each blob, and the blobs in which more nearly do."""
        known = self._known(pattern)
        if new := blobs - known.blobs:
            counts = self._count(pattern.text, pattern.ignore_case, new)
            near_misses = self._near_misses(pattern, new, counts)
            known.blobs.update(new)
            known.counts.update(counts)
            known.near_misses.update(near_misses)
            self._cache.put_at_close(_SEARCHED, pattern, known)
        return known.counts, known.near_misses

    def hits(self, pattern: Pattern, blobs: set[str]) -> Mapping[str, list[tuple[int, str]]]:
        """The number and text of the first matching lines of each blob."""
        known = self._known(pattern)
        if new := blobs - known.hits.keys():
            tree = selections.tree_of_blobs(self._store, new)
            found = grep.hits(self._store, tree, pattern.text, pattern.ignore_case)
            for blob, rows in found.items():
                known.hits[blob] = [
                    (line, decode(text[:_HIT_BYTES]).rstrip()) for line, text in rows[:MOST_HITS]
                ]
            self._cache.put_at_close(_SEARCHED, pattern, known)
        return known.hits

    def form(self, blob: str) -> TextForm:
        # Rows by the id's first digits keep the cache's reads few, and each row small.
        shard = blob[:2]
        if shard not in self._forms:
            self._forms[shard] = self._cache.peek(_FORMS, (shard,)) or {}
        forms = self._forms[shard]
        if blob not in forms:
            forms[blob] = self._read_form(blob)
            self._cache.put_at_close(_FORMS, (shard,), forms)
        return forms[blob]

    def _known(self, pattern: Pattern) -> _Searched:
        if pattern not in self._searched:
            stored = self._cache.peek(_SEARCHED, pattern)
            self._searched[pattern] = stored or _Searched(set(), {}, set(), {})
        return self._searched[pattern]

    def _near_misses(
        self, pattern: Pattern, blobs: set[str], counts: Mapping[str, int]
    ) -> set[str]:
        marked = [blob for blob in blobs if self.form(blob) == "marked"]
        legacy = [blob for blob in blobs if self.form(blob) == "legacy"]
        looser = [self._count(pattern.text, pattern.ignore_case, legacy, as_bytes=True)]
        if pattern.tolerant != pattern.text:
            looser.append(self._count(pattern.tolerant, pattern.ignore_case, marked + legacy))
        return {
            blob for more in looser for blob, lines in more.items() if lines > counts.get(blob, 0)
        }

    def _count(
        self, pattern: str, ignore_case: bool, blobs: Collection[str], as_bytes: bool = False
    ) -> dict[str, int]:
        if not blobs:
            return {}
        tree = selections.tree_of_blobs(self._store, blobs)
        return grep.count(self._store, tree, pattern, ignore_case, as_bytes=as_bytes)

    def _read_form(self, blob: str) -> TextForm:
        try:
            text = self._store.text(blob)
            if not text.data:
                return "empty"
            if text.not_text:
                return "other"
            content = text.data.decode()
        except (TooLargeError, UnicodeDecodeError):
            return "legacy"
        return "marked" if content.startswith("\ufeff") or "\r\n" in content else "plain"
