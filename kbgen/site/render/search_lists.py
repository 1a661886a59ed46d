"""The lists that the page reads beside Pagefind's index: words, spellings and filters."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from kbgen.site.render.search_documents import SearchDocument
from kbgen.site.render.search_terms import STOP_WORDS, stem

FOLDER = "lists"
_WORDS_PER_FILE = 1000
_MOST_SPELLINGS = 12_000
_SHORTEST_SPELLING = 4


class SearchLists:
    """Gathers what it needs from each document, in the order of their numbers."""

    def __init__(self) -> None:
        self._words: Counter[str] = Counter()
        self._compounds: Counter[str] = Counter()
        self._filters: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        self._urgency: list[tuple[int, ...] | None] = []

    def add(self, document: SearchDocument) -> None:
        self._words.update(document.words)
        self._compounds.update(document.compounds)
        for choice in dict.fromkeys(document.filters):
            self._filters[choice].append(len(self._urgency))
        self._urgency.append(document.urgency)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Paths and contents. `lists.json` names the others, whose names change when they do."""
        files: dict[str, bytes] = {}

        def file_of(value: object) -> str:
            content = _json(value)
            name = f"{FOLDER}/{hashlib.sha256(content).hexdigest()[:10]}.json"
            files[name] = content
            return name

        contents = {
            "stopWords": sorted(STOP_WORDS),
            "words": [(rows[0][0], file_of(rows)) for rows in self._word_lists()],
            "spellings": file_of(self._spellings()),
            "records": file_of(self._records()),
        }
        yield from files.items()
        yield "lists.json", _json(contents)

    def _word_lists(self) -> Iterator[list[tuple[str, int, str]]]:
        """Each word, how many records have it, and its stem where that differs."""
        counts = self._words + self._compounds
        # The order in which JavaScript compares text.
        words = sorted(counts, key=lambda word: word.encode("utf-16-be"))
        rows = [
            (word, counts[word], "" if (root := stem(word)) == word else root) for word in words
        ]
        for start in range(0, len(rows), _WORDS_PER_FILE):
            yield rows[start : start + _WORDS_PER_FILE]

    def _spellings(self) -> list[str]:
        """What a mistyped word may be corrected to, commonest first."""
        words = [w for w in self._words if w.isalpha() and len(w) >= _SHORTEST_SPELLING]
        return sorted(words, key=lambda word: (-self._words[word], word))[:_MOST_SPELLINGS]

    def _records(self) -> dict[str, object]:
        """Each filter value's records, as the gaps between their numbers, and each one's rank."""
        ranks = {key: rank for rank, key in enumerate(sorted(set(filter(None, self._urgency))))}
        return {
            "filters": [
                (name, value, [after - before for before, after in pairwise([0, *numbers])])
                for (name, value), numbers in sorted(self._filters.items())
            ],
            "urgency": [ranks[key] if key else len(ranks) for key in self._urgency],
        }


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
