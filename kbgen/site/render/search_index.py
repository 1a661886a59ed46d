"""The search index, as the JSON files that assets/lookup.js reads.

It has three tables: words, two-word phrases and versions. Each is sorted and cut into small files,
so that a query fetches only the rows that it needs. A term's row lists the records that have it.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import sub
from typing import NamedTuple

from pydantic_core import to_json

from kbgen.cache import code_hash
from kbgen.site import addresses
from kbgen.site.render.search_documents import SearchDocument, WeightedTerms
from kbgen.site.render.search_terms import STOP_WORDS, stem

CONTENTS = f"{addresses.SEARCH_INDEX}contents.json"

# Compressed, a file of this size takes about one round trip to send.
_FILE_BYTES = 24_000
# The commonest words, which a typo may be corrected to. They are fetched as one file.
_MOST_SPELLINGS = 12_000
# BM25's usual constants, k1 and b: how soon more weight stops counting, and what length costs.
_SATURATION = 1.4
_LENGTH_COST = 0.5
# A posting is one number: the record's number times this, plus the term's strength in it.
_STRENGTHS = 128

_Postings = defaultdict[str, list[int]]


class VersionedSource(NamedTuple):
    """A source whose page can answer for a version."""

    label: str
    address: str
    versions: Sequence[str]


def index_files(
    documents: Sequence[SearchDocument], sources: Sequence[VersionedSource]
) -> Iterator[tuple[str, bytes]]:
    """Each file's path and content. `documents` are newest first.

    All but `contents.json` are in a folder that is named for the index's content. So a browser may
    keep them for ever, and never mixes the files of two builds.
    """
    edition = _edition(documents, sources)
    folder = f"{addresses.SEARCH_INDEX}{edition}/"
    words, phrases = _postings(documents)
    tables = {
        "words": _word_rows(words),
        "phrases": ((term, _gaps(phrases[term])) for term in _in_order(phrases)),
        "versions": _version_rows(sources),
    }
    first_keys: dict[str, list[str]] = {}
    for table, rows in tables.items():
        first_keys[table] = []
        for number, (key, content) in enumerate(_cut_into_files(rows)):
            first_keys[table].append(key)
            yield f"{folder}{table}-{number}.json", content
    for number, document in enumerate(documents):
        yield f"{folder}record-{number}.json", to_json([document.row, document.text])
    yield f"{folder}spellings.json", to_json(_spellings(documents, words))
    yield f"{folder}filters.json", to_json(_filters(documents))
    contents = {
        "edition": edition,
        "records": len(documents),
        "strengths": _STRENGTHS,
        "stopWords": sorted(STOP_WORDS),
        "sources": [(source.label, source.address) for source in sources],
        "tables": first_keys,
    }
    yield CONTENTS, to_json(contents)


def _edition(documents: Sequence[SearchDocument], sources: Sequence[VersionedSource]) -> str:
    digest = hashlib.sha256(to_json([code_hash(), sources]))
    for document in documents:
        digest.update(to_json(document))
    return digest.hexdigest()[:10]


def _postings(documents: Sequence[SearchDocument]) -> tuple[_Postings, _Postings]:
    """For each word and for each phrase, its postings in rising order."""
    words: _Postings = defaultdict(list)
    phrases: _Postings = defaultdict(list)
    total_length = sum(document.length for document in documents)

    def add(postings: _Postings, groups: WeightedTerms, number: int, length: int) -> None:
        for weight, terms in groups:
            relative_length = length * len(documents) / total_length
            posting = number * _STRENGTHS + _strength(weight, relative_length)
            for term in terms.split("\n"):
                postings[term].append(posting)

    for number, document in enumerate(documents):
        add(words, document.words, number, document.length)
        add(phrases, document.phrases, number, document.length)
    return words, phrases


def _strength(weight: float, relative_length: float) -> int:
    """The half of BM25 that depends on the record. The page multiplies it by the term's rarity."""
    length_factor = 1 - _LENGTH_COST + _LENGTH_COST * relative_length
    share = weight / (weight + _SATURATION * length_factor)
    return max(1, round(share * (_STRENGTHS - 1)))


def _gaps(numbers: Sequence[int]) -> list[int]:
    """Rising numbers as the steps between them, which have fewer digits."""
    return list(map(sub, numbers, [0, *numbers]))


def _in_order(terms: Iterable[str]) -> list[str]:
    """The order in which JavaScript compares text."""
    return sorted(terms, key=lambda term: term.encode("utf-16-be"))


def _word_rows(words: _Postings) -> Iterator[tuple[str, list[int], str, list[str]]]:
    """Each word, its postings, its stem where that differs, and the other words with that stem."""
    stems = {word: stem(word) for word in _in_order(words)}
    forms = defaultdict(list)
    for word, root in stems.items():
        forms[root].append(word)
    for word, root in stems.items():
        others = [form for form in forms[root] if form != word]
        yield word, _gaps(words[word]), "" if root == word else root, others


def _version_rows(sources: Sequence[VersionedSource]) -> Iterator[tuple[str, list[int]]]:
    """Each version, less any zeros at its end, and the numbers of the sources that released it."""
    released: defaultdict[str, set[int]] = defaultdict(set)
    for number, source in enumerate(sources):
        for version in source.versions:
            released[re.sub(r"(\.0)+$", "", version.lower())].add(number)
    for version in _in_order(released):
        yield version, sorted(released[version])


def _cut_into_files(rows: Iterable[Sequence[object]]) -> Iterator[tuple[str, bytes]]:
    """The first key and the content of each file. A row that is too long for one stands alone."""
    first_key, size = "", 0
    texts: list[bytes] = []
    for row in rows:
        text = to_json(row)
        if texts and size + len(text) > _FILE_BYTES:
            yield first_key, b"[%b]" % b",".join(texts)
            texts, size = [], 0
        if not texts:
            first_key = str(row[0])
        texts.append(text)
        size += len(text)
    if texts:
        yield first_key, b"[%b]" % b",".join(texts)


def _spellings(documents: Sequence[SearchDocument], words: _Postings) -> list[str]:
    """What a mistyped word may be corrected to, commonest first."""
    spellings: set[str] = set()
    for document in documents:
        spellings.update(document.spellings.split())
    return sorted(spellings, key=lambda word: (-len(words[word]), word))[:_MOST_SPELLINGS]


def _filters(documents: Sequence[SearchDocument]) -> dict[str, object]:
    """The records that have each value of each filter, and each record's rank, worst first."""
    chosen = defaultdict(list)
    for number, document in enumerate(documents):
        for choice in dict.fromkeys(document.filters):
            chosen[choice].append(number)
    urgencies = sorted({document.urgency for document in documents if document.urgency})
    ranks = {urgency: rank for rank, urgency in enumerate(urgencies)}
    return {
        "values": [(*choice, _gaps(numbers)) for choice, numbers in sorted(chosen.items())],
        "urgency": [ranks.get(document.urgency, len(ranks)) for document in documents],
    }
