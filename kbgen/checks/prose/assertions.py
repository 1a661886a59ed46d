"""What a record's sentences say that can be checked. Reading it needs no git."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.checks.prose.code import quoted_code
from kbgen.checks.prose.names import ForeignNames, asserted_names
from kbgen.checks.prose.reading import SentenceReader, checked_fields
from kbgen.checks.prose.spans import Name
from kbgen.checks.prose.version_mentions import NamedVersion, versions_in
from kbgen.records.record import Record
from kbgen.records.sentences import Code, Sentence

MOST_OF_A_KIND = 500
"""How many code spans, versions, changes and claims are checked for one source in one record."""

# Parsing Markdown is slow, and text with none of these has nothing to check.
_MAY_ASSERT = re.compile(r"[`=]|~~~|\d\.\d|^(?: {4}|\t)", re.M)


class Assertions(NamedTuple):
    """What the sentences about one source say."""

    source: str | None
    names: list[tuple[Name, int]]
    code: list[Code]
    versions: list[NamedVersion]

    def all_names(self) -> Iterator[Name]:
        for name, _ in self.names:
            yield name


_ASSERTIONS = Namespace("prose", list[Assertions])


def read_assertions(record: Record, reader: SentenceReader, cache: Cache) -> list[Assertions]:
    """One for each source of which the record says something that can be checked."""
    texts = [record.body, *(field.text for field in checked_fields(record))]
    if not any(map(_MAY_ASSERT.search, texts)):
        return []

    def read() -> list[Assertions]:
        by_source: dict[str | None, list[Sentence]] = defaultdict(list)
        for sentence in reader.sentences(record):
            by_source[sentence.source].append(sentence)
        if record.meta.is_overview:
            # It covers many sources, so a sentence that names none could be about any.
            by_source.pop(None, None)
        every = (_assertions(record, reader, *about) for about in by_source.items())
        return [said for said in every if any(said[1:])]

    return cache.get(_ASSERTIONS, (record.digest, record.id, reader.settings_hash), read)


def _assertions(
    record: Record, reader: SentenceReader, source: str | None, sentences: Sequence[Sentence]
) -> Assertions:
    own_names = reader.own_names(source)
    foreign = ForeignNames(record, own_names)
    spans: list[Code] = []
    versions: list[NamedVersion] = []
    for sentence in sentences:
        spans += (code for code in sentence.code if not sentence.is_elsewhere(code.start))
        versions += islice(versions_in(sentence, own_names), MOST_OF_A_KIND - len(versions))
    return Assertions(
        source,
        list(asserted_names(record, spans[:MOST_OF_A_KIND], foreign).items()),
        list(islice(quoted_code(sentences), MOST_OF_A_KIND)),
        versions,
    )
