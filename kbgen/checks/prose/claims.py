"""Claims: the words of a link to a receipt, a search or a probe."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from kbgen.checks.prose.details import (
    NUMBER_WORDS,
    Amount,
    amounts_in,
    amounts_in_code,
    quotations_in,
)
from kbgen.checks.prose.evidence_keys import EvidenceKey, evidence_of
from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.names import ForeignNames, is_said_absent
from kbgen.checks.prose.spans import Name
from kbgen.checks.prose.tied_names import tied_name
from kbgen.records.record import Record
from kbgen.records.sentences import Sentence, TextLink

_LONGEST_CLAIM = 1000
"""Of a longer link's text, the rest is not checked."""
_LINK_TEXT = regex(r"\[([^\[\]]*+)\]")
_DETAIL = regex(rf"""[\d"\u201c]|(?<!\w)['\u2018]|\b(?:{"|".join(NUMBER_WORDS)})\b""", re.I)
_STRING = regex(r"""["']([^"'<…]{2,200})["']""")
_ADDRESS_OF_A_HOST = regex(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")
_DENIED = regex(r"\b(?:no|not|never|without|instead of|rather than|than)\b|n['\u2019]t\b", re.I)
_DENIAL_CHARS = 25
"""How near before a number or a quotation a denial must stand to be about it."""


class Details(NamedTuple):
    """What a claim has that its evidence should have too."""

    amounts: list[Amount]
    names: list[Name]
    denied_names: list[Name]
    """Those said to be absent. Lines rightly lack them, but a search must look for them."""
    quotations: list[str]

    def __bool__(self) -> bool:
        return any(self)


class Claim(NamedTuple):
    words: str
    line: int
    evidence: EvidenceKey
    details: Details


def may_have_details(markdown: str) -> bool:
    """A quick look for a link with a number or a quotation, which spares parsing most bodies."""
    return "]" in markdown and any(map(_DETAIL.search, _LINK_TEXT.findall(markdown)))


def claims_in(
    record: Record, sentence: Sentence, own_names: Container[str], foreign: ForeignNames
) -> Iterator[Claim]:
    for link in sentence.links:
        if evidence := evidence_of(record, link):
            link = link._replace(end=min(link.end, link.start + _LONGEST_CLAIM))
            words = sentence.words(link.start, link.end)
            yield Claim(words, link.line, evidence, _details(sentence, link, own_names, foreign))


def _details(
    sentence: Sentence, link: TextLink, own_names: Container[str], foreign: ForeignNames
) -> Details:
    words = sentence.words(link.start, link.end)

    def is_asserted(written: str) -> bool:
        """In "30 seconds, not 60", the evidence rightly lacks 60."""
        before = words.partition(written)[0]
        return not _DENIED.search(before[-_DENIAL_CHARS:].rpartition(",")[2])

    amounts = [
        each for each in amounts_in(sentence, link.start, link.end) if is_asserted(each.written)
    ]
    quotations = list(filter(is_asserted, quotations_in(sentence, link.start, link.end)))
    quotations += filter(
        is_asserted, _ADDRESS_OF_A_HOST.findall(sentence.text[link.start : link.end])
    )
    names: list[Name] = []
    denied: list[Name] = []
    for code in sentence.code_in(link.start, link.end):
        tied = tied_name(code.text, own_names)
        own = [] if not tied else foreign.others_in(code.text)
        # In `client.send()`, `client` may be the author's own variable.
        wanted = [name for name in own if name.kind != "word" or (tied and name == tied.name)]
        if is_said_absent(code):
            denied += wanted
        elif not foreign.covers(code.text):
            names += wanted
            amounts += amounts_in_code(code.text)
            quotations += _STRING.findall(code.text.replace("...", "…"))
    return Details(amounts, names, denied, quotations)
