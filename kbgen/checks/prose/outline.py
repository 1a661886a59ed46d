"""A sentence cut down to what `wording.py` reads: clauses with a mark for each name and version."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kbgen.checks.prose.change_mentions import NamedChange
from kbgen.checks.prose.hedges import HEDGE
from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.version_mentions import NamedVersion
from kbgen.checks.prose.wording import (
    ADVERB,
    ANCHOR,
    CHANGE,
    KIND,
    NAME,
    OTHER_VERSION,
    PREPOSITION,
    RELEASE,
)
from kbgen.records.sentences import ADDRESS, Code, Sentence

_LONGEST_SENTENCE = 1000
"""A longer one is a list or a table's row, and would be slow to read."""

_MARKS = regex(f"[{NAME}{RELEASE}{CHANGE}{OTHER_VERSION}]")
_ANY_VERSION = regex(r"(?<![\w.])v?\d+\.\d+(?:\.[\dx]|(?<=v\d\.\d)|(?<=v\d\.\d\d))[\w.+-]*(?<!\.)")
_ASIDE = regex(r" ?\(([^()]*)\)")
# "The source of 1.2" and "the 1.2 tree" stand for the release.
_ITS_CONTENTS = r"(?:release|tag|source code|sources?|code(?:base)?|tree|build|public api|api)"
_SAME_RELEASE = regex(
    rf"(?:\bthe {_ITS_CONTENTS} (?:of|at|for) )?"
    rf"(?:\b(?:the|its|their|stable|preview|version|release|tag) )*{RELEASE}"
    rf"(?:(?:'s)? (?:stable|preview|update|{_ITS_CONTENTS})\b(?! notes))*"
    r"(?:\+| (?:and|or) (?:later|newer|above|up)\b| on(?:wards?\b|(?=,|\.|$)))?"
)
_SEVERAL_RELEASES = regex(
    rf"(?:between )?[{RELEASE}{OTHER_VERSION}]"
    rf"(?:(?: ?[-\u2013/\u2192] ?| (?:to|through|or) )[{RELEASE}{OTHER_VERSION}])+"
    rf"|between {RELEASE} and {RELEASE}|{RELEASE} (?:and|or) (?:earlier|older|before|below)"
    rf"|[<>]=? ?{RELEASE}"
)
_SAME_CHANGE = regex(
    r"(?:\bthe (?:diff|patch|merge) (?:of|in|for) )?"
    rf"(?:\b(?:the|upstream|merged|commit|pr|pull request) )*{CHANGE}(?:'s (?:diff|patch)\b)?"
)
# Words between commas or dashes that have no name or version, as in "1.2, a small release, adds".
_NO_MARK = rf"(?:[^,;:|\u2014{NAME}{RELEASE}{CHANGE}{OTHER_VERSION}]|, (?=\d{{4}}\b))"
_INTERRUPTION = regex(
    rf"(?:(?<={ANCHOR})|(?<={NAME})(?: {KIND})?)"
    rf"(?P<whole>(?:, | ?\u2014 ?| -- )(?P<words>{_NO_MARK}+?)(?:, (?!\d)| ?\u2014 ?| -- ))"
)
_IS_A_CLAUSE = regex(r"(?:and|or|but|so|then|while|whereas|because)\b")
_STARTS_WITH_A_VERB = regex(
    rf"(?:{ADVERB} )*(?!its\b|this\b|as\b|(?:user|caller|operator)s\b)"
    r"(?:[a-z]+(?:s|ed)|are|were|had|have|did|came|went|got|took|made|brought|gave|lost|rewrote)\b"
)
_DESCRIBES_AN_ANCHOR = regex(
    r"(?:which|[a-z]+ed|out|cut|from|made)\b|"
    r"(?:an?|the) (?:[\w-]+ ){0,3}(?:release|version|update|commit|patch|change|fix)$"
)
_AFTER_A_PREPOSITION = regex(rf"\b(?:{PREPOSITION}|unlike) $")
# Words that vouch for the rest, as in "note that" or "this is why".
_VOUCHES = regex(
    rf"(?:(?:we|i) (?:have |can |{ADVERB} )*(?:found|find|saw|see|know|[a-z]*(?:firm|check|verifi|"
    r"notic|observ)(?:ed)?)|note|notice|recall|it turns out|(?:git |the )?(?:history|diff|log) "
    r"(?:shows|confirms)) that |(?:that|this|which) is (?:why|how|because) |"
    rf"if you (?:look|check|read|open)(?= (?:at |in )?{ANCHOR},)"
)
_LIST_OF_NAMES = regex(
    rf"{NAME}(?:(?: {KIND})?(?:,? (?:and|or|plus|as well as|along with) |, | ?/ ?)"
    rf"(?:the |an? |its )?(?:new )?{NAME}"
    # In "adds `a`, and `b` retries", the second name starts a clause.
    rf"(?! (?!{KIND}|as\b|its\b|was\b|is\b|has\b)[a-z]+(?:s|ed)\b| (?:now|still|is|was|has|no)\b))+"
)
_CLAUSE_END = regex(
    r"[;|]|(?:^|,? )(?:but|while|whereas|because|although|though|so|however|yet)\b"
    rf"|(?<![{RELEASE}{CHANGE}])(?<![{RELEASE}{CHANGE}] ) ?(?:\u2014|--| - ) ?"
)

Marked = Sequence[Code] | NamedVersion | NamedChange | None
"""What a mark stands for: some names, a release, a change, or nothing that can be checked."""


class Outline(NamedTuple):
    text: str
    marks: Mapping[int, Marked]
    """By offset in `text`."""
    asides: Mapping[int, "Outline"]
    """What stood in brackets, by the offset at which the brackets opened."""

    def names(self) -> Iterator[tuple[int, Sequence[Code]]]:
        for offset, marked in self.marks.items():
            if isinstance(marked, list):
                yield offset, marked


def clauses_of(
    sentence: Sentence, anchors: Iterable[NamedVersion | NamedChange] = ()
) -> list[Outline]:
    """`anchors` are the releases and changes in it, which may be empty slices of its text."""
    if len(sentence.text) > _LONGEST_SENTENCE:
        return []
    outline = _marked(sentence, anchors)
    outline = _replaced(outline, _ANY_VERSION, OTHER_VERSION)
    outline = _without_asides(outline)
    outline = _without_interruptions(_tidied(outline))
    return [_without_vouching(clause) for clause in _split(outline)]


def _marked(sentence: Sentence, anchors: Iterable[NamedVersion | NamedChange]) -> Outline:
    places: dict[int, tuple[int, str, Marked]] = {}
    for code in sentence.code:
        names = [] if sentence.is_elsewhere(code.start) else [code]
        places[code.start] = (code.start + 1, NAME, names)
    for anchor in anchors:
        mark = CHANGE if isinstance(anchor, NamedChange) else RELEASE
        places[anchor.start] = (anchor.end, mark, anchor)
    text = ""
    marks = {}
    done = 0
    for start, (end, mark, marked) in sorted(places.items(), key=lambda place: place[0]):
        if start < done:
            continue
        text += _lowered(sentence.text[done:start])
        marks[len(text)] = marked
        text += mark if end > start else f"{mark} "
        done = end
    return Outline(text + _lowered(sentence.text[done:]), marks, {})


def _lowered(words: str) -> str:
    words = _MARKS.sub("", words).replace(ADDRESS, "…").replace("\u2019", "'")
    return re.sub(r"\s+", " ", re.sub(r"(?<!\w)_+|_+(?!\w)", "", words)).lower()


def _tidied(outline: Outline) -> Outline:
    outline = _replaced(outline, _SEVERAL_RELEASES, OTHER_VERSION)
    outline = _replaced(outline, _SAME_RELEASE, RELEASE)
    outline = _replaced(outline, _SAME_CHANGE, CHANGE)
    return _replaced(outline, _LIST_OF_NAMES, NAME)


def _without_asides(outline: Outline) -> Outline:
    for found in reversed(list(_ASIDE.finditer(outline.text))):
        aside = _tidied(_part(outline, *found.span(1)))
        outline = _spliced(outline, *found.span(), "", None)
        outline = outline._replace(asides={**outline.asides, found.start(): aside})
    return outline


def _without_interruptions(outline: Outline) -> Outline:
    """Joins a subject to its verb, and "in 1.2," to the clause that it opens."""
    for found in reversed(list(_INTERRUPTION.finditer(outline.text))):
        words = found["words"]
        if HEDGE.search(words) or _IS_A_CLAUSE.match(words):
            continue
        mark = found.start() - 1
        if _AFTER_A_PREPOSITION.search(outline.text, 0, mark):
            if outline.text[mark] != NAME and _DESCRIBES_AN_ANCHOR.match(words):
                outline = _spliced(outline, found.start("whole"), found.end(), ", ", None)
        elif _STARTS_WITH_A_VERB.match(outline.text, found.end()):
            outline = _spliced(outline, found.start("whole"), found.end(), " ", None)
    return outline


def _without_vouching(clause: Outline) -> Outline:
    found = _VOUCHES.match(clause.text)
    if not found:
        return clause
    return _part(clause, found.end(), len(clause.text))


def _replaced(outline: Outline, pattern: re.Pattern[str], mark: str) -> Outline:
    """With one mark for each match. It stands for what the marks in the match stood for."""
    for found in reversed(list(pattern.finditer(outline.text))):
        inside = list(_part(outline, *found.span()).marks.values())
        marked: Marked = None
        if mark == NAME:
            marked = [code for names in inside if isinstance(names, list) for code in names]
            # An aside speaks of one name of the list, so that list is left as it is.
            if any(found.start() < offset <= found.end() for offset in outline.asides):
                continue
        elif mark != OTHER_VERSION:
            marked = inside[0]
        outline = _spliced(outline, *found.span(), mark, marked)
    return outline


def _spliced(outline: Outline, start: int, end: int, mark: str, marked: Marked) -> Outline:
    shift = len(mark) - (end - start)
    marks = {offset: each for offset, each in outline.marks.items() if offset < start}
    if _MARKS.match(mark):
        marks[start] = marked
    marks |= {offset + shift: each for offset, each in outline.marks.items() if offset >= end}
    asides = {offset: each for offset, each in outline.asides.items() if offset <= start}
    asides |= {offset + shift: each for offset, each in outline.asides.items() if offset >= end}
    return Outline(outline.text[:start] + mark + outline.text[end:], marks, asides)


def _split(outline: Outline) -> Iterator[Outline]:
    start = 0
    for found in _CLAUSE_END.finditer(outline.text):
        yield _part(outline, start, found.start())
        start = found.end()
    yield _part(outline, start, len(outline.text))


def _part(outline: Outline, start: int, end: int) -> Outline:
    text = outline.text[start:end]
    start += len(text) - len(text.lstrip(" ,"))
    marks = {at - start: each for at, each in outline.marks.items() if start <= at < end}
    asides = {at - start: each for at, each in outline.asides.items() if start < at <= end}
    return Outline(text.strip(" ,"), marks, asides)
