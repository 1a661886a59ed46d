"""Text as the terms that search matches. assets/query.js splits a query by the same rules.

Pagefind splits text only at spaces, and takes each word of a query as the start of a word. So it
is given finished terms, each with a letter at its end that makes it the start of no other.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import Stemmer

_STOP_WORDS = """
a about an and any are aren as at be been but by can could d did didn do does doesn don for from
had has have how i if in into is isn it its ll m me my of on or our re s should so t than that the
their them then there these they this those to ve was we were what when where which while who why
will with would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
"""Left out of phrases, and out of a query that has other words."""

# Thai, kana, Han and Hangul, in which spaces don't mark the ends of words.
_UNSPACED = re.compile(
    "[\u0e01-\u0e30\u0e32\u0e40-\u0e46\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf"
    "\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af]+"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_NAME = re.compile(r"(?:(?<!\w)(?:--|[./@]))?\w+(?:[./:@-]+\w+)*")
_V_OF_VERSION = re.compile(r"(?<![A-Za-z0-9])[vV](?=[0-9]+\.[0-9])")
_SEGMENT = re.compile(r"[0-9]+(?:\.[0-9]+)+|(?:(?![0-9]+\.[0-9])\w)+")
_HUMP = re.compile(r"_|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_MARKED = re.compile(r"(?:^(?:--|[/@])|\.)[^\W\d_][^\W_]*")
_LONGEST_NAME = 200
# Pagefind drops punctuation, so rare letters stand for it.
_AS_LETTERS = str.maketrans(" .-/@", "\u01c0\u01c1\u01c3\u0294\u02ac")
_END = "\u01c2"


class Terms(NamedTuple):
    words: list[str]
    """In order, with repeats. The parts of a name are words, and so is a version."""
    compounds: set[str]
    """What else finds a name: `sandboxpath` for `assertSandboxPath`, `.git` for `a/.git/b`."""


def terms_in(text: str) -> Terms:
    found = Terms([], set())
    for name in _NAME.findall(_NOT_ASCII.sub(lambda run: _unaccented(run[0]), text)):
        words, compounds = _split(name)
        found.words.extend(words)
        found.compounds.update(compounds)
    return found


def phrases(words: Iterable[str]) -> set[str]:
    """A term for each two telling words that follow one another."""
    telling = [term_of(word) for word in words if word.isalpha() and word not in STOP_WORDS]
    space = " ".translate(_AS_LETTERS)
    return {first[:-1] + space + second for first, second in pairwise(telling)}


@lru_cache(1 << 16)
def terms_of(word: str) -> tuple[str, ...]:
    """Its stem's term, and one for this very form: `useful` is not just any `use`."""
    own = () if stem(word) == word else (f"{word}.".translate(_AS_LETTERS) + _END,)
    return term_of(word), *own


@lru_cache(1 << 16)
def term_of(word: str) -> str:
    return stem(word).translate(_AS_LETTERS) + _END


def stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    # A stemmer can't be shared between threads, and costs little to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


@lru_cache(1 << 12)
def _unaccented(text: str) -> str:
    apart = unicodedata.normalize("NFKD", text)
    bare = "".join(char for char in apart if unicodedata.category(char)[0] != "M")
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", bare))


@lru_cache(1 << 16)
def _split(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if _UNSPACED.match(name):
        return tuple(map("".join, pairwise(name))) or (name,), tuple(name)
    if len(name) > _LONGEST_NAME:
        return (), ()
    name = _V_OF_VERSION.sub("", name)
    segments = [
        [part.lower() for part in _HUMP.split(segment) if part]
        for segment in _SEGMENT.findall(name)
    ]
    words = tuple(part for parts in segments for part in parts)
    return words, tuple(_compounds(name, words, segments))


def _compounds(name: str, words: tuple[str, ...], segments: list[list[str]]) -> Iterator[str]:
    for first, second in pairwise(words):
        # Or `1.2.3-4` would be found as `1.2.34`.
        yield first + "-" * (first[-1] in "0123456789" and second[0] in "0123456789") + second
    for parts in segments:
        yield from ("".join(parts[start:]) for start in range(len(parts) - 2))
    yield from map(str.lower, _MARKED.findall(name))
    yield from (".".join(word.split(".")[:2]) for word in words if word.count(".") > 1)
