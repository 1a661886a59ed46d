"""Looking for many names in many trees at once. Each distinct blob and folder is read once."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from posixpath import splitext
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.checks.prose import flags
from kbgen.checks.prose.spans import SOURCE_CODE, Name, fold
from kbgen.evidence.git.store import Store, TooLargeError, TreeEntry
from kbgen.evidence.unavailable import UnavailableError

MOST_FILES = 30_000
"""A larger tree is not searched."""

_MOST_ABSENT = 0.01
"""The share of a tree's files that a clone may lack, if none of them is source code."""
_TREES_KEPT = 8
_NEAR = 0.6
"""How alike two names must be for one to be offered in place of the other."""
_NEAR_IN_FOLDER = 0.1
"""The same for files in the very folder that the prose names."""
_END = 3
"""A slip leaves this many letters at one end of a name as they were."""

_SPELT = re.compile(rb"\w+(?:-\w+)*")
# Fetching these would cost much, and they hold no names.
_MEDIA = re.compile(
    rb".*\.(?:png|jpe?g|gif|webp|ico|icns|svg|pdf|mp[34]|mov|wav|webm|woff2?|[ot]tf|eot|zip|t?gz|"
    rb"xz|bz2|jar|whl|wasm|so|dll|exe|bin|onnx|map)",
    re.I | re.S,
)
_SOURCE_FILE = re.compile(rf"\.(?:{SOURCE_CODE})$".encode())


def _folded_byte(byte: int) -> int:
    character = chr(byte)
    if character.isascii() and (character.isalnum() or character == "-"):
        return ord(character.lower())
    return ord(" ")


_FOLD = bytes(map(_folded_byte, range(256)))


class NameLookup(NamedTuple):
    """Whether a name is in a tree or a file; if not, the most similar one that is."""

    found: bool
    nearest: str = ""
    likeness: float = 0.0


class _Listing(NamedTuple):
    blobs: dict[bytes, str]
    """By path, with a slash before it. Empty for what is not read."""
    words: set[bytes]
    """The words in the paths."""

    def has(self, name: Name) -> bool:
        if name.kind != "path":
            return key_of(name) in self.words
        return any(is_at(path, name) for path in self.blobs)


_LOOKUPS = Namespace("name", NameLookup)


def words_of(data: bytes) -> set[bytes]:
    """The folded words. `--dry-run` gives itself, `--dryrun`, `dryrun`, `dry` and `run`."""
    words = set(data.translate(_FOLD, b"_").split())
    hyphenated = [word for word in words if b"-" in word]
    if hyphenated:
        joined = b" ".join(hyphenated)
        words.update(joined.replace(b"-", b"").split(), joined.replace(b"-", b" ").split())
        words.update(b"--" + w.replace(b"-", b"") for w in hyphenated if w.startswith(b"--"))
    return words


def key_of(name: Name) -> bytes:
    """What shows a name to be in a text. Without its dashes, `--force` is only English."""
    if name.kind == "flag":
        return b"--" + fold(name.text).encode()
    if name.kind != "path":
        return fold(name.text).encode()
    # A program often builds the path of a file that it writes, so there its name is enough.
    path = name.text.encode()
    return path if _SOURCE_FILE.search(path) else path.rpartition(b"/")[2]


def is_in_text(name: Name, data: bytes) -> bool:
    if name.kind == "path":
        return _stands_in(key_of(name), data)
    return key_of(name) in words_of(data)


def is_at(path: bytes, name: Name) -> bool:
    """Whether a path, with a slash before it, is the named file or lies in the named folder."""
    end = b"/" + name.text.encode()
    return path.endswith(end) or end + b"/" in path


def is_media(path: str) -> bool:
    return bool(_MEDIA.fullmatch(path.encode(errors="surrogateescape")))


class WordSearch:
    """Answers for one store. It must be told every name first, so that one pass serves all.

    Its methods raise UnavailableError.
    """

    def __init__(self, store: Store, cache: Cache, names: Iterable[Name]) -> None:
        self._store = store
        self._cache = cache
        self._ends: set[bytes] = set()
        """How the wanted words start and end. A word that does neither is not near any."""
        self._flags: set[bytes] = set()
        """The wanted flags, without their dashes."""
        self._paths: dict[bytes, set[bytes]] = defaultdict(set)
        """The keys of the wanted paths, by a word that a text must have to hold them."""
        for name in set(names):
            key = key_of(name)
            if name.kind == "path":
                self._paths[max(words_of(key), key=len, default=b"")].add(key)
            elif name.kind == "flag":
                self._flags.add(key.removeprefix(b"--"))
            else:
                self._ends |= {key[:_END], key[-_END:]}
        self._met: set[bytes] = set()
        self._kept: dict[bytes, bytes] = {}
        """Of the words met, those that are a name or may be near one. Each is held once."""
        self._in_blob: dict[str, tuple[bytes, ...]] = {}
        self._listing = lru_cache(_TREES_KEPT)(self._list)
        self._absent = lru_cache(_TREES_KEPT)(self._fetch_tree)
        self._index = lru_cache(_TREES_KEPT)(self._read_tree)

    def in_file(self, blob: str, name: Name) -> NameLookup:
        def look() -> NameLookup:
            return self._look_up(name, dict.fromkeys(self._read_blob(blob), blob))

        return self._cache.get(_LOOKUPS, (blob, name), look)

    def in_tree(self, tree: str, name: Name) -> NameLookup:
        """In any file's text or path."""
        if (lookup := self._cache.peek(_LOOKUPS, (tree, name))) is not None:
            return lookup
        if self._listing(tree).has(name):
            lookup = NameLookup(True)
        else:
            # That a name was not seen holds only for as long as the same files can't be read.
            key = (tree, name, *self._absent(tree))
            lookup = self._cache.get(_LOOKUPS, key, lambda: self._in_texts(tree, name))
        if lookup.found:
            self._cache.put(_LOOKUPS, (tree, name), lookup)
        return lookup

    def files_with(self, tree: str, name: Name) -> list[str]:
        """The paths of the files that have the name in their text, or that are the named file."""
        key = key_of(name)
        absent = self._absent(tree)
        paths = []
        for path, blob in self._listing(tree).blobs.items():
            has_it = blob and blob not in absent and key in self._read_blob(blob)
            if has_it or (name.kind == "path" and is_at(path, name)):
                paths.append(path[1:].decode(errors="surrogateescape"))
        return paths

    def _in_texts(self, tree: str, name: Name) -> NameLookup:
        lookup = self._look_up(name, self._index(tree))
        if name.kind == "path" and not lookup.found:
            return _near_path(b"/" + name.text.encode(), self._listing(tree).blobs)
        return lookup

    def _look_up(self, name: Name, blob_with: dict[bytes, str]) -> NameLookup:
        key = key_of(name)
        if key in blob_with or name.kind == "path":
            return NameLookup(key in blob_with)
        if name.kind == "flag":
            known = (word[2:] for word in blob_with if word.startswith(b"--"))
            likeness, near = _nearest(name.text[2:].lower().encode(), known)
            return NameLookup(False, f"--{near.decode()}" if near else "", likeness)
        alike = []
        for word in blob_with:
            if word.isalnum() and (word[:_END] == key[:_END] or word[-_END:] == key[-_END:]):
                alike.append(word)
        likeness, near = _nearest(key, alike)
        if not near:
            return NameLookup(False)
        return NameLookup(False, self._spelling(near, blob_with[near], name), likeness)

    def _spelling(self, word: bytes, blob: str, like: Name) -> str:
        """How a file writes a folded word."""
        spelt: set[str] = {each.decode() for each in _SPELT.findall(self._store.text(blob).data)}
        spelt |= {part for each in spelt for part in each.split("-")}
        same = sorted(each for each in spelt if fold(each).encode() == word) or [word.decode()]
        return max(same, key=lambda each: SequenceMatcher(None, each, like.text).ratio())

    def _list(self, tree: str) -> _Listing:
        blobs: dict[bytes, str] = {}
        folders = [(b"", tree)]
        for folders_read, (folder, oid) in enumerate(folders):
            for mode, name, raw_id in self._store.tree(oid).values():
                entry = TreeEntry(mode, raw_id.hex())
                path = folder + b"/" + name
                if entry.is_tree:
                    folders.append((path, entry.oid))
                elif entry.is_file and not _MEDIA.fullmatch(name):
                    blobs[path] = entry.oid
                else:
                    blobs[path] = ""
            if folders_read + len(blobs) > MOST_FILES:
                raise UnavailableError("the commit has too many files to search for names")
        return _Listing(blobs, words_of(b" ".join(blobs)))

    def _fetch_tree(self, tree: str) -> list[str]:
        """Get a tree's blobs, and return the few that can't be had."""
        blobs = {path: blob for path, blob in self._listing(tree).blobs.items() if blob}
        try:
            self._store.require(blob for blob in blobs.values() if blob not in self._in_blob)
        except UnavailableError:
            # A clone with a limit on size lacks a few large data files, and all its code is there.
            lacking = self._store.lacking(blobs.values())
            absent = [path for path, blob in blobs.items() if blob in lacking]
            if len(absent) > _MOST_ABSENT * len(blobs) or any(map(_SOURCE_FILE.search, absent)):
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
            self._in_blob[blob] = self._keys_in(text_of(self._store, blob))
        return self._in_blob[blob]

    def _keys_in(self, data: bytes) -> tuple[bytes, ...]:
        words = words_of(data)
        for word in words - self._met:
            self._met.add(word)
            is_near = word[:_END] in self._ends or word[-_END:] in self._ends
            if is_near or (self._flags and word.startswith(b"--")):
                self._kept[word] = word
        keys = [self._kept[word] for word in self._kept.keys() & words]
        for word in self._paths.keys() & words:
            keys += (path for path in self._paths[word] if _stands_in(path, data))
        bare_flags = [word for word in self._flags & words if b"--" + word not in words]
        if bare_flags and flags.uses_a_parser(data):
            keys += (b"--" + word for word in bare_flags if flags.declares(data, word))
        return tuple(keys)


def text_of(store: Store, blob: str) -> bytes:
    """Nothing, for a file that is binary or too large to read."""
    try:
        text = store.text(blob)
    except TooLargeError:
        return b""
    return b"" if text.not_text else text.data


def _stands_in(path: bytes, data: bytes) -> bool:
    if path not in data:
        return False
    # The look behind comes second, so that the search can skip to the literal.
    starts_a_name = b"" if path.startswith(b".") else rb"(?<![\w-].{%d})" % len(path)
    return bool(re.search(re.escape(path) + starts_a_name + rb"(?!\w)", data))


def _near_path(wanted: bytes, paths: Iterable[bytes]) -> NameLookup:
    """The same file in another folder, or the most similar file in the same folder."""
    folder, _, name = wanted.rpartition(b"/")
    by_stem: dict[bytes, bytes] = {}
    for path in sorted(paths, key=lambda path: (not path.endswith(name), path)):
        its_folder, _, its_name = path.rpartition(b"/")
        if its_name == name or its_folder.endswith(folder):
            by_stem.setdefault(splitext(its_name)[0], path)
    least = _NEAR_IN_FOLDER if folder else _NEAR
    likeness, near = _nearest(splitext(name)[0], by_stem, least)
    return NameLookup(False, by_stem.get(near, b"")[1:].decode(errors="replace"), likeness)


def _nearest(word: bytes, others: Iterable[bytes], least: float = _NEAR) -> tuple[float, bytes]:
    """The most similar of `others` and its likeness, if that is at least `least`."""
    matcher = SequenceMatcher(None, b"", word)
    best = (0.0, b"")
    for other in others:
        matcher.set_seq1(other)
        to_beat = max(least, best[0])
        if matcher.real_quick_ratio() >= to_beat and matcher.quick_ratio() >= to_beat:
            best = max(best, (matcher.ratio(), other))
    return best if best[0] >= least else (0.0, b"")
