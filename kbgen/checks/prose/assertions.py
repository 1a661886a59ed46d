"""What a record's sentences say that can be checked. Reading it needs no git."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.checks.prose.anchors import with_anchors
from kbgen.checks.prose.change_mentions import NamedChange
from kbgen.checks.prose.change_ties import ChangeTie
from kbgen.checks.prose.claims import Claim, claims_in, may_have_details
from kbgen.checks.prose.code import quoted_code
from kbgen.checks.prose.names import ForeignNames, asserted_names, is_english
from kbgen.checks.prose.reading import SentenceReader, checked_fields
from kbgen.checks.prose.release_ties import ReleaseTie
from kbgen.checks.prose.spans import Name
from kbgen.checks.prose.tied_names import tied_name
from kbgen.checks.prose.ties import Tie, ties_in
from kbgen.checks.prose.version_mentions import NamedVersion, versions_in
from kbgen.records.record import Record
from kbgen.records.sentences import Code, Sentence

MOST_OF_A_KIND = 500
"""How many code spans, versions, changes and claims are checked for one source in one record."""

# Parsing Markdown is slow, and text with none of these has nothing to check.
_MAY_ASSERT = re.compile(
    r"[`=]|~~~|\d\.\d|^(?: {4}|\t)|[Cc]ommit\s[0-9a-f]{7}|(?:[Rr]equest|PR|MR)\s?[#!]?\d", re.M
)


class Assertions(NamedTuple):
    """What the sentences about one source say."""

    source: str | None
    is_english: bool
    names: list[tuple[Name, int]]
    code: list[Code]
    versions: list[NamedVersion]
    changes: list[NamedChange]
    release_ties: list[ReleaseTie]
    change_ties: list[ChangeTie]
    claims: list[Claim]

    @property
    def is_empty(self) -> bool:
        ties = self.release_ties or self.change_ties
        return not (self.names or self.code or self.versions or self.changes or ties or self.claims)

    def all_names(self) -> Iterator[Name]:
        for name, _ in self.names:
            yield name
        tied = [tie.name for tie in self.release_ties] + [tie.name for tie in self.change_ties]
        yield from (each.name for each in tied if each.name)


_ASSERTIONS = Namespace("prose", list[Assertions])


def read_assertions(record: Record, reader: SentenceReader, cache: Cache) -> list[Assertions]:
    """One for each source of which the record says something that can be checked."""
    texts = [record.body, *(field.text for field in checked_fields(record))]
    if not any(_MAY_ASSERT.search(text) or may_have_details(text) for text in texts):
        return []

    def read() -> list[Assertions]:
        by_source: dict[str | None, list[Sentence]] = defaultdict(list)
        for sentence in reader.sentences(record):
            by_source[sentence.source].append(sentence)
        if record.meta.is_overview:
            # It covers many sources, so a sentence that names none could be about any.
            by_source.pop(None, None)
        every = (_assertions(record, reader, *about) for about in by_source.items())
        return [said for said in every if not said.is_empty]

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
    changes: dict[str, NamedChange] = {}
    ties: list[Tie] = []
    for sentence, anchors in with_anchors(record, sentences, own_names):
        for anchor in anchors:
            if isinstance(anchor, NamedChange) and anchor.is_asserted:
                changes.setdefault(anchor.ref, anchor)
        if len(ties) < MOST_OF_A_KIND:
            ties += ties_in(sentence, anchors)
    claims = (claim for each in sentences for claim in claims_in(record, each, own_names, foreign))
    return Assertions(
        source,
        is_english(sentences),
        list(asserted_names(record, spans[:MOST_OF_A_KIND], foreign).items()),
        list(islice(quoted_code(sentences), MOST_OF_A_KIND)),
        versions,
        list(changes.values())[:MOST_OF_A_KIND],
        *_by_anchor(ties[:MOST_OF_A_KIND], own_names, foreign),
        [claim for claim in islice(claims, MOST_OF_A_KIND) if claim.details],
    )


def _by_anchor(
    ties: Sequence[Tie], own_names: Container[str], foreign: ForeignNames
) -> tuple[list[ReleaseTie], list[ChangeTie]]:
    """The ties that can be checked, each once."""
    to_releases: dict[tuple[object, ...], ReleaseTie] = {}
    to_changes: dict[tuple[object, ...], ChangeTie] = {}
    for span, effect, anchor in ties:
        name = tied_name(span.text, own_names)
        if not name or foreign.covers(span.text) or foreign.covers(name.written):
            continue
        if not name.is_whole_span and effect in ("adds", "removes", "lacks"):
            effect = "alters"
        if isinstance(anchor, NamedVersion):
            effect = "involves" if effect == "alters" else effect
            tie = ReleaseTie(name, effect, anchor.text, span.line)
            to_releases.setdefault((name, effect, anchor.text), tie)
        elif name.name and name.name.kind != "word" and effect in ("adds", "removes", "alters"):
            to_changes.setdefault(
                (name, effect, anchor.ref), ChangeTie(name, effect, anchor, span.line)
            )
    return list(to_releases.values()), list(to_changes.values())
