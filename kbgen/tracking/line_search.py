"""Searching whole trees for files that have some lines, however those are indented.

Trees share most of their files, so each distinct file is read once, for all the queries together.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

from kbgen import limits
from kbgen.cache import Cache, Namespace
from kbgen.evidence.blob_text import BlobText
from kbgen.evidence.git import diffs
from kbgen.evidence.git.store import Store
from kbgen.evidence.unavailable import UnavailableError
from kbgen.tracking.path_roles import Role, has_test_cases, is_asset, role_of, suffix_of

_SPACE = b" \t\r"
_WORDS = re.compile(rb"[0-9A-Za-z\x80-\xff]")
_PREAMBLE = re.compile(rb"[#*]|/[/*]|import|from\S+import")
"""Licence headers and imports, which many files of a project share."""
_CITED_LINES = 30
"""The longest few lines of a passage find it as well as all of them do."""
_SAMPLE_LINES = 12
"""Enough to know a renamed file by, even if half of it was rewritten."""
TELLING = 12
"""A shorter line, such as `else:`, is everywhere."""


class FileTypes(NamedTuple):
    """The files to search: those with one suffix, and maybe all others but assets."""

    suffix: str
    others: bool
    test_cases: bool

    def has(self, path: str) -> bool:
        if not self.test_cases and has_test_cases(path):
            return False
        suffix = suffix_of(path)
        return suffix == self.suffix or (self.others and not is_asset(suffix))


class Query(NamedTuple):
    """Lines are `squeezed`."""

    cited: tuple[bytes, ...]
    sample: tuple[bytes, ...]
    """Lines from all over the cited file, by which it is known under another name."""
    types: FileTypes


class Match(NamedTuple):
    """A file with half of a query's cited lines or a third of its sample, and how many of each."""

    path: str
    blob: str
    cited: int
    sample: int


class Found(NamedTuple):
    matches: list[Match]
    """They may include files of other trees than those asked about."""
    unread: dict[str, UnavailableError]
    """The trees that could not be searched."""


class _Searched(NamedTuple):
    scope: str
    """Names the set of trees, which many queries share."""
    matches: list[Match]


_SEARCHED = Namespace("searched", _Searched)
_AFFORDABLE = Namespace("affordable", int)
_SCOPE = Namespace("scope", frozenset[str])


def squeezed(data: bytes) -> list[bytes]:
    """The lines of `data` without their white space."""
    return data.removeprefix(b"\xef\xbb\xbf").translate(None, _SPACE).split(b"\n")


def query_for(text: BlobText, path: str, start: int | None, end: int | None) -> Query:
    lines = squeezed(text.data)
    cited = filter(_WORDS.search, lines[start - 1 : end]) if start else ()
    suffix = suffix_of(path)
    # All other files are searched anyway, and an empty suffix lets queries share one pass.
    own_suffix = suffix if is_asset(suffix) else ""
    types = FileTypes(own_suffix, others=True, test_cases=role_of(path) != Role.CODE)
    return Query(longest_of(cited), _sample_of(lines), types)


def longest_of(lines: Iterable[bytes]) -> tuple[bytes, ...]:
    """Those of some squeezed lines that are worth searching for."""
    longest_first = sorted(set(lines), key=lambda line: (-len(line), line))
    return tuple(_telling(longest_first[:_CITED_LINES]))


def _sample_of(lines: list[bytes]) -> tuple[bytes, ...]:
    unique = [line for line, count in Counter(lines).items() if count == 1 and _WORDS.search(line)]
    own = [line for line in unique if not _PREAMBLE.match(line)]
    telling = _telling(own or unique)
    step = max(len(telling) // _SAMPLE_LINES, 1)
    return tuple(telling[::step][-_SAMPLE_LINES:])


def _telling(lines: list[bytes]) -> list[bytes]:
    """Short lines count only where there are no others."""
    return [line for line in lines if len(line) >= TELLING] or lines


class LineSearch:
    def __init__(self, store: Store, cache: Cache) -> None:
        self._store, self._cache = store, cache
        self._changes = lru_cache(1024)(partial(diffs.changes, store))
        self._rank: dict[str, int] = {}
        """An order in which neighbouring trees differ little."""
        self._searched: dict[Query, _Searched] = {}
        self._scopes: dict[str, frozenset[str]] = {"": frozenset()}
        self._unread: dict[tuple[FileTypes, str], UnavailableError] = {}
        self._waiting: dict[Query, list[str]] = defaultdict(list)

    def find(self, query: Query, trees: Sequence[str]) -> Found:
        """Within `run_batched`, this waits until the other jobs have made their queries too."""
        searched = self._scopes[self._recall(query).scope]
        unread = {}
        new = []
        for tree in trees:
            if tree in searched:
                continue
            if fault := self._unread.get((query.types, tree)):
                unread[tree] = fault
            else:
                new.append(tree)
        if not new:
            return Found(self._searched[query].matches, unread)
        self._waiting[query] += new
        if self._store.batch:
            self._store.batch.wait_for_work(self._search_waiting)
        self._search_waiting()
        return self.find(query, trees)

    def affordable(self, trees: Sequence[str]) -> int:
        """How many of `trees`, from the first on, keep within the limit on distinct files."""

        def count() -> int:
            blobs: set[str] = set()
            for passed, changes in enumerate(self._changes_along(trees)):
                blobs.update(change.new for change in changes if change.new)
                if len(blobs) > limits.SEARCHED_FILES:
                    return passed
            return len(trees)

        self._rank |= {tree: rank for rank, tree in enumerate(trees)}
        return self._cache.get(_AFFORDABLE, (limits.SEARCHED_FILES, *trees), count)

    def _changes_along(self, trees: Sequence[str]) -> Iterator[list[diffs.Change]]:
        """Every file of the first tree, and then how each tree differs from the one before it."""
        return map(self._changes, [self._store.empty_tree, *trees], trees)

    def _recall(self, query: Query) -> _Searched:
        if query not in self._searched:
            row = self._cache.peek(_SEARCHED, query) or _Searched("", [])
            if row.scope not in self._scopes and (trees := self._cache.peek(_SCOPE, (row.scope,))):
                self._scopes[row.scope] = trees
            self._searched[query] = row if row.scope in self._scopes else _Searched("", [])
        return self._searched[query]

    def _search_waiting(self) -> None:
        waiting, self._waiting = self._waiting, defaultdict(list)
        asked: dict[FileTypes, dict[str, None]] = defaultdict(dict)
        for query, trees in waiting.items():
            asked[query.types] |= dict.fromkeys(trees)
        try:
            self._search(list(waiting), asked)
        except UnavailableError as fault:
            self._unread |= {(types, tree): fault for types in asked for tree in asked[types]}

    def _search(self, queries: list[Query], asked: Mapping[FileTypes, Iterable[str]]) -> None:
        files: dict[tuple[str, str], None] = {}
        read: dict[FileTypes, frozenset[str]] = {}
        for types, some in asked.items():
            trees = sorted(some, key=lambda tree: self._rank.get(tree, len(self._rank)))
            files |= dict.fromkeys(self._files(trees, types))
            read[types] = frozenset(tree for tree in trees if (types, tree) not in self._unread)
        paths = defaultdict(list)
        # In the order of their paths, since git stores a file's versions as edits of each other.
        for path, blob in sorted(files, key=lambda file: file[0]):
            paths[blob].append(path)
        matches: dict[Query, list[Match]] = defaultdict(list)
        for query, blob, cited, sample in _scan(queries, self._store.read_all(list(paths))):
            own = filter(query.types.has, paths[blob])
            matches[query] += [Match(path, blob, cited, sample) for path in own]
        scopes: dict[tuple[str, FileTypes], str] = {}
        for query in queries:
            scope, known = self._searched[query]
            if (key := (scope, query.types)) not in scopes:
                scopes[key] = self._name(self._scopes[scope] | read[query.types])
            row = _Searched(scopes[key], sorted({*known, *matches[query]}))
            self._searched[query] = row
            self._cache.put(_SEARCHED, query, row)

    def _files(self, trees: list[str], types: FileTypes) -> list[tuple[str, str]]:
        """The path and blob of each file to read. A tree with one that can't be had is noted."""
        store = self._store
        steps = [
            [change for change in changes if types.has(change.path)]
            for changes in self._changes_along(trees)
        ]
        files = dict.fromkeys((c.path, c.new) for changes in steps for c in changes if c.new)
        lacking = store.lacking(blob for _, blob in files)
        store.bring(lacking)
        lacking = store.lacking(lacking)
        if lacking:
            lacking_here = 0
            for tree, changes in zip(trees, steps, strict=True):
                lacking_here += sum(change.new in lacking for change in changes)
                lacking_here -= sum(change.old in lacking for change in changes)
                if lacking_here:
                    self._unread[types, tree] = store.why_no_blob
        return [file for file in files if file[1] not in lacking]

    def _name(self, trees: frozenset[str]) -> str:
        name = hashlib.sha256(" ".join(sorted(trees)).encode()).hexdigest()[:32]
        self._scopes[name] = trees
        self._cache.put(_SCOPE, (name,), trees)
        return name


def _scan(
    queries: Sequence[Query], blobs: Iterable[tuple[str, bytes]]
) -> Iterator[tuple[Query, str, int, int]]:
    """Each match, as its query, its blob, and how many cited and sample lines it has."""
    # For each line, the numbers of the queries that look for it.
    citing: dict[bytes, list[int]] = defaultdict(list)
    sampling: dict[bytes, list[int]] = defaultdict(list)
    for number, query in enumerate(queries):
        for line in query.cited:
            citing[line].append(number)
        for line in query.sample:
            sampling[line].append(number)
    wanted = frozenset([*citing, *sampling])

    # Most versions of a file have the same wanted lines as the one before.
    @lru_cache(64)
    def matching(lines: frozenset[bytes]) -> list[tuple[Query, int, int]]:
        cited = Counter(chain.from_iterable(map(citing.__getitem__, lines)))
        sampled = Counter(chain.from_iterable(map(sampling.__getitem__, lines)))
        rows = []
        for number in cited.keys() | sampled.keys():
            query = queries[number]
            has_half = 2 * cited[number] >= max(len(query.cited), 1)
            has_a_third = 3 * sampled[number] >= max(len(query.sample), 1)
            if has_half or has_a_third:
                rows.append((query, cited[number], sampled[number]))
        return rows

    for blob, data in blobs:
        for query, cited, sample in matching(wanted.intersection(squeezed(data))):
            yield query, blob, cited, sample
