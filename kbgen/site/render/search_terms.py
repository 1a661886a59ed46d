"""Text as the terms that search matches. assets/query.js splits a query by the same rules."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from string import digits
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
_V_OF_VERSION = re.compile(r"(?<![A-Za-z0-9])[vV](?=[0-9]+\.[0-9xX])")
# `0.80.x` means what `0.80` does.
_ANY_PATCH = re.compile(r"([0-9]\.[0-9]+)\.[xX]\b")
_SEGMENT = re.compile(r"[0-9]+(?:\.[0-9]+)+|(?:(?![0-9]+\.[0-9])\w)+")
_HUMP = re.compile(r"_|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_MARKED = re.compile(r"(?:^(?:--|[/@])|\.)[^\W\d_][^\W_]*")
_LONGEST_NAME = 200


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


def phrases(words: Iterable[str]) -> Iterator[str]:
    """The stems of each two telling words that follow one another."""
    telling = filter(None, map(_stem_in_a_phrase, words))
    return map(" ".join, pairwise(telling))


def stem(word: str) -> str:
    if not (word.isascii() and word.isalpha()):
        return word
    # A stemmer can't be shared between threads, and costs little to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(word))


@lru_cache(1 << 16)
def _stem_in_a_phrase(word: str) -> str | None:
    return stem(word) if word.isalpha() and word not in STOP_WORDS else None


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
    name = _ANY_PATCH.sub(r"\1", _V_OF_VERSION.sub("", name))
    segments = [_parts(segment) for segment in _SEGMENT.findall(name)]
    words = tuple(part for parts in segments for part in parts)
    return words, tuple(_compounds(name, words, segments))


def _parts(segment: str) -> list[str]:
    # Text that is all in capitals has no humps: `4CC5B46` is one word.
    if segment.isupper():
        segment = segment.lower()
    return [part.lower() for part in _HUMP.split(segment) if part]


def _compounds(name: str, words: tuple[str, ...], segments: list[list[str]]) -> Iterator[str]:
    for first, second in pairwise(words):
        # Joined, `1.2.3-4` would be found as `1.2.34`.
        if first[-1] in digits and second[0] in digits:
            yield f"{first}-{second}"
        else:
            yield first + second
    for parts in segments:
        for start in range(len(parts) - 2):
            yield "".join(parts[start:])
    for marked in _MARKED.findall(name):
        yield marked.lower()
    for word in words:
        if word.count(".") > 1:
            major, minor, _ = word.split(".", 2)
            yield f"{major}.{minor}"
