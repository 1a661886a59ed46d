"""Looking for many names in many trees at once. Each distinct blob and folder is read once."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from posixpath import splitext
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.checks.prose.spans import SOURCE_CODE, Name, fold
from kbgen.evidence.git.store import Store, TooLargeError, TreeEntry
from kbgen.evidence.unavailable import UnavailableError

MOST_FILES = 30_000
"""A larger tree is not searched."""

_FOLD = bytes(
    ord(chr(n).lower()) if n < 128 and (chr(n).isalnum() or chr(n) == "-") else 32
    for n in range(256)
)
_SPELT = re.compile(rb"\w+(?:-\w+)*")
# Fetching these would cost much, and they hold no names.
_MEDIA = re.compile(
    rb".*\.(?:png|jpe?g|gif|webp|ico|icns|svg|pdf|mp[34]|mov|wav|webm|woff2?|[ot]tf|eot|zip|t?gz|"
    rb"xz|bz2|jar|whl|wasm|so|dll|exe|bin|onnx|map)",
    re.I | re.S,
)
_SOURCE_FILE = re.compile(rf"\.(?:{SOURCE_CODE})$".encode())
_NEAR = 0.6
_END = 3
"""A slip leaves this many letters at one end of a name as they were."""


class Sighting(NamedTuple):
    """Whether a name is in a tree or a file; if not, the most similar one that is."""

    found: bool
    nearest: str = ""
    likeness: float = 0.0


_SIGHTINGS = Namespace("name", Sighting)


def words_of(data: bytes) -> set[bytes]:
    """The folded words. `--dry-run` gives itself, `dryrun`, `dry` and `run`."""
    words = set(data.translate(_FOLD, b"_").split())
    if joined := b" ".join([word for word in words if 45 in word]):
        words.update(joined.replace(b"-", b"").split(), joined.replace(b"-", b" ").split())
    return words


def key_of(name: Name) -> bytes:
    """The word that shows a name to be there. Without its dashes, `--force` is only English."""
    is_one_word = name.kind == "flag" and name.text[2:].isalnum()
    return (name.text.lower() if is_one_word else fold(name.text)).encode()


class WordSearch:
    """Answers for one store. It must be told every name first, so that one pass serves all."""

    def __init__(self, store: Store, cache: Cache, names: Iterable[Name]) -> None:
        self._store, self._cache = store, cache
        names = set(names)
        words = {fold(name.text).encode() for name in names if name.kind != "path"}
        self._wants_flags = any(name.kind == "flag" for name in names)
        self._ends = {end for word in words for end in (word[:_END], word[-_END:])}
        self._literals: dict[bytes, set[bytes]] = {}
        """What to look for of each path, by a word that a text must have to hold it."""
        for literal in (_literal(name.text) for name in names if name.kind == "path"):
            key = max(words_of(literal), key=len, default=b"")
            self._literals.setdefault(key, set()).add(literal)
        self._met: set[bytes] = set()
        self._kept: dict[bytes, bytes] = {}
        """Of the words met, those that are a name or may be near one. Each is held once."""
        self._in_blob: dict[str, tuple[bytes, ...]] = {}
        self._listing = lru_cache(8)(self._list)
        self._absent = lru_cache(8)(self._fetch)
        self._index = lru_cache(8)(self._read_tree)

    def in_file(self, blob: str, name: Name) -> Sighting:
        """Raises UnavailableError."""
        return self._cache.get(
            _SIGHTINGS,
            (blob, name),
            lambda: self._sight(name, dict.fromkeys(self._read_blob(blob), blob)),
        )

    def in_tree(self, tree: str, name: Name) -> Sighting:
        """In any file's text or path. Raises UnavailableError."""
        if (seen := self._cache.peek(_SIGHTINGS, (tree, name))) is not None:
            return seen
        if self._listing(tree).has(name):
            seen = Sighting(True)
        else:
            # That a name was not seen holds only for as long as the same files can't be read.
            key = (tree, name, *self._absent(tree))
            seen = self._cache.get(_SIGHTINGS, key, lambda: self._in_texts(tree, name))
        if seen.found:
            self._cache.put(_SIGHTINGS, (tree, name), seen)
        return seen

    def _in_texts(self, tree: str, name: Name) -> Sighting:
        seen = self._sight(name, self._index(tree))
        if name.kind == "path" and not seen.found:
            return _near_path(b"/" + name.text.encode(), self._listing(tree).blobs)
        return seen

    def _sight(self, name: Name, blob_of: dict[bytes, str]) -> Sighting:
        if name.kind == "path":
            return Sighting(_literal(name.text) in blob_of)
        if key_of(name) in blob_of:
            return Sighting(True)
        if name.kind == "flag":
            flags = (word[2:] for word in blob_of if word.startswith(b"--"))
            likeness, near = _nearest(name.text[2:].lower().encode(), flags)
            return Sighting(False, f"--{near.decode()}" if near else "", likeness)
        word = key_of(name)
        start, end = word[:_END], word[-_END:]
        alike = (w for w in blob_of if w.isalnum() and (w[:_END] == start or w[-_END:] == end))
        likeness, near = _nearest(word, alike)
        return Sighting(False, self._spelling(near, blob_of[near], name) if near else "", likeness)

    def _spelling(self, word: bytes, blob: str, like: Name) -> str:
        """How a file writes a folded word."""
        spelt: set[str] = {each.decode() for each in _SPELT.findall(self._store.text(blob).data)}
        spelt |= {part for each in spelt for part in each.split("-")}
        same = sorted(each for each in spelt if fold(each).encode() == word) or [word.decode()]
        return max(same, key=lambda each: SequenceMatcher(None, each, like.text).ratio())

    def _list(self, tree: str) -> "_Listing":
        blobs: dict[bytes, str] = {}
        folders = [(b"", tree)]
        for seen, (folder, oid) in enumerate(folders):
            for mode, name, raw in self._store.tree(oid).values():
                entry, path = TreeEntry(mode, raw.hex()), folder + b"/" + name
                if entry.is_tree:
                    folders.append((path, entry.oid))
                else:
                    blobs[path] = entry.oid if entry.is_file and not _MEDIA.fullmatch(name) else ""
            if seen + len(blobs) > MOST_FILES:
                raise UnavailableError("the commit has too many files to search for names")
        return _Listing(blobs, words_of(b" ".join(blobs)))

    def _fetch(self, tree: str) -> list[str]:
        """Get a tree's blobs, and return the few that can't be had."""
        blobs = {path: blob for path, blob in self._listing(tree).blobs.items() if blob}
        try:
            self._store.require(blob for blob in blobs.values() if blob not in self._in_blob)
        except UnavailableError:
            # A clone with a limit on size lacks a few large data files, and all its code is there.
            absent = [path for path, blob in blobs.items() if not self._store.kind(blob)]
            if len(absent) * 100 > len(blobs) or any(map(_SOURCE_FILE.search, absent)):
                raise
            return [blobs[path] for path in absent]
        return []

    def _read_tree(self, tree: str) -> dict[bytes, str]:
        """A blob that holds each of the kept words."""
        index: dict[bytes, str] = {}
        absent = self._absent(tree)
        for blob in self._listing(tree).blobs.values():
            if blob and blob not in absent:
                index.update(dict.fromkeys(self._read_blob(blob), blob))
        return index

    def _read_blob(self, blob: str) -> tuple[bytes, ...]:
        if blob not in self._in_blob:
            try:
                text = self._store.text(blob)
                data = b"" if text.not_text else text.data
            except TooLargeError:
                data = b""
            words = words_of(data)
            for word in words - self._met:
                self._met.add(word)
                is_near = word[:_END] in self._ends or word[-_END:] in self._ends
                if is_near or (self._wants_flags and word.startswith(b"--")):
                    self._kept[word] = word
            paths = (path for key in self._literals.keys() & words for path in self._literals[key])
            self._in_blob[blob] = (
                *map(self._kept.__getitem__, self._kept.keys() & words),
                *(path for path in paths if _stands_in(path, data)),
            )
        return self._in_blob[blob]


class _Listing(NamedTuple):
    blobs: dict[bytes, str]
    """By path, with a slash before it. Empty for what is not read."""
    words: set[bytes]
    """The words in the paths."""

    def has(self, name: Name) -> bool:
        if name.kind != "path":
            return key_of(name) in self.words
        end = b"/" + name.text.encode()
        return any(path.endswith(end) or end + b"/" in path for path in self.blobs)


def _literal(path: str) -> bytes:
    """What text would show that a path is real, though the tree has no such file.

    A program often builds the path of a file that it writes, so there its name is enough.
    """
    is_source = _SOURCE_FILE.search(path.encode())
    return (path if is_source else path.rpartition("/")[2]).encode()


def _stands_in(path: bytes, data: bytes) -> bool:
    # The look behind comes second, so that the search can skip to the literal.
    start = rb"(?<![\w-].{%d})" % len(path) if path[:1] != b"." else b""
    return path in data and bool(re.search(re.escape(path) + start + rb"(?!\w)", data))


def _near_path(wanted: bytes, paths: Iterable[bytes]) -> Sighting:
    """The same file in another folder, or the most similar file in the same folder."""
    folder, _, name = wanted.rpartition(b"/")
    stem = splitext(name)[0]
    candidates: dict[bytes, bytes] = {}
    for path in sorted(paths, key=lambda path: (not path.endswith(name), path)):
        its_folder, _, its_name = path.rpartition(b"/")
        if its_name == name or its_folder.endswith(folder):
            candidates.setdefault(splitext(its_name)[0], path)
    likeness, near = _nearest(stem, candidates, 0.1 if folder else _NEAR)
    return Sighting(False, candidates.get(near, b"")[1:].decode(errors="replace"), likeness)


def _nearest(word: bytes, others: Iterable[bytes], least: float = _NEAR) -> tuple[float, bytes]:
    matcher = SequenceMatcher(None, b"", word)
    best = (0.0, b"")
    for other in others:
        matcher.set_seq1(other)
        bar = max(least, best[0])
        if matcher.real_quick_ratio() >= bar and matcher.quick_ratio() >= bar:
            best = max(best, (matcher.ratio(), other))
    return best if best[0] >= least else (0.0, b"")
