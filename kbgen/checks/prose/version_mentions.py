"""The numbers in a sentence that read as versions of its source, and not of other software."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.spans import fold
from kbgen.records.sentences import Sentence

NUMBER = r"\d{1,9}(?:\.\d{1,9}){1,3}"
_ONE = rf"[vV]?{NUMBER}(?:[-.]?(?:alpha|beta|rc|preview|pre|dev|post|a|b)[.-]?\d+)?"
_VERSION = regex(rf"(?<![\w.@/=^~:$#+])(?<![a-zA-Z]-)(?:{_ONE})(?![\w%/]|[.+:]\w|-[a-uw-z])")
_JOINED = regex(rf"(?:{_ONE}(?:\.x)?(?:,? (?:and|or|to|through) |, | ?[-\u2013/→>]+ ?))+$")
_LEADS = (
    r"in|to|from|since|before|after|until|through|of|on|at|by|than|past|with|and|or|but|is|was|"
    r"the|a|for|between|as|then|only|run|runs|running|use|install|pin|version|versions|release|"
    r"releases|released|tag|tags|tagged|stable|preview|latest|affects|unlike|also|both|so|that|because|"
    r"while|whereas|although|though|when|if|now|yet|via|into|under|reached|reaches|"
    r"why|how|where|which|what|however|later|finally|meanwhile|its|their|inside|within"
)
_LEAD = regex(rf"(?:^|[,(:\u2014]|\b(?:{_LEADS}))\s*[<>=]*\s*$", re.I)
_CALLED_A_VERSION = regex(r"\b(?:version|release|tag)s? $", re.I)
# `Python version 3.11.2`, `bumps authlib from 1.6.1`: the word that may name other software.
_OWNER = regex(
    r"(\S+) (?:version|release)s? $|\b(?:bump|upgrad|updat|pin|downgrad|requir|rais)\w* "
    r"(?:the |its )?(\S+)(?: \w+)? (?:from|to|at) $",
    re.I,
)
_NOBODY = regex(
    rf"{_LEADS}|it|its|this|that|current|next|new|newest|first|last|fixed|patched|preview|patch",
    re.I,
)
_OF = regex(r" of (?:the |its )?(\S+)")
_UNIT = regex(r" ?(?:[mµn]?s|seconds?|minutes?|hours?|[kmgt]i?b|times|percent|[x\u00d7])\b", re.I)
_NOT_RELEASED = regex(
    r"\b(?:never (?:been )?(?:released|shipped|published|tagged)|no (?:such|release|version|tag)|"
    r"(?:is|was) no|unreleased|unpublished|untagged|skip\w*|yanked|upcoming|planned|scheduled|"
    r"expected|due|next|future|will(?! (?:find|see|get) )|would|yet|milestone)\b",
    re.I,
)
_LEAD_CHARS = 150
"""How far before a version a list of versions may start."""
_HEDGE_CHARS = 60
"""How near a version a word such as "planned" must be to speak of it."""


class NamedVersion(NamedTuple):
    text: str
    line: int
    field: str | None
    is_released: bool
    """The sentence takes it to have been released."""
    start: int
    end: int
    """The slice of the sentence's text that it takes."""


def versions_in(sentence: Sentence, own_names: Container[str]) -> Iterator[NamedVersion]:
    """`own_names` are what the sentence's source is called, from `SentenceReader.own_names`."""
    for found in _VERSION.finditer(sentence.text):
        start = found.start()
        before, after = sentence.around(*found.span())
        before_the_list = _JOINED.sub("", before[-_LEAD_CHARS:])
        if sentence.is_elsewhere(start) or not _is_of_source(
            found[0], before_the_list, after, own_names
        ):
            continue
        is_released = not _NOT_RELEASED.search(f"{before[-_HEDGE_CHARS:]} {after[:_HEDGE_CHARS]}")
        yield NamedVersion(
            found[0], sentence.line_at(start), sentence.field, is_released, *found.span()
        )


def is_own_name(word: str, own_names: Container[str]) -> bool:
    return fold(re.sub(r"['\u2019]s$|[^\w-]", "", word)) in own_names


def _is_of_source(version: str, before: str, after: str, own_names: Container[str]) -> bool:
    words = before.split()
    for name in ("".join(words[-1:]), "".join(words[-2:])):
        if is_own_name(name, own_names):
            return True
    for owner in _owners(before, after):
        if not (is_own_name(owner, own_names) or _NOBODY.fullmatch(owner)):
            return False
    # `1.5` is more often a quantity.
    is_marked = version.count(".") > 1 or version[0] in "vV" or _CALLED_A_VERSION.search(before)
    return bool(is_marked and _LEAD.search(before) and not _UNIT.match(after))


def _owners(before: str, after: str) -> Iterator[str]:
    """The words that may name the software whose version it is."""
    for found in (_OWNER.search(before), _OF.match(after)):
        if found:
            yield from filter(None, found.groups())
