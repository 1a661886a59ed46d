"""`prose-no-release`: a digest says that a source released nothing, and upstream says otherwise.

Only a plain statement about the window is checked. "The fix is in no release" and "Flue had no
release before June" say something else, and are left alone.
"""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kbgen.checks.prose.reading import SentenceReader
from kbgen.phrasing import count, series
from kbgen.records.dates import spell
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.records.sentences import Sentence
from kbgen.releases import ranges
from kbgen.releases.source_index import SourceIndex
from kbgen.results import ReleaseInfo

log = logging.getLogger(__name__)

# Each character of a source's name is replaced by this, so that offsets stay as they are.
_MARK = "\ufffa"
_NAME = f"{_MARK}+"
_RELEASE = (
    rf"(?:(?:new|tagged|public|in-window|stable|{_NAME}) ){{0,4}}(?:release|tag|version)s?"
    r"(?: (?:and no|or|nor) (?:release|tag)s?)?"
)
_MADE = r"(?:published|shipped|tagged|released|cut|made|issued|had|got|saw|put out)"
_DID_NOT = r"(?:did not|didn['\u2019]t|ha(?:s|ve) not|ha(?:s|ve)n['\u2019]t)"
_FILLER = r"(?:(?:has|have|also|again|still) ){0,2}"
_HAPPENED = r"(?:shipped|fell|came|landed|appeared|(?:was|were) (?:cut|made|published|tagged))"

# "Flue published no release": the subject comes before these.
_PREDICATES = (
    rf"{_MADE} no {_RELEASE}",
    r"(?:published|shipped|tagged|released) nothing(?: new)?",
    rf"{_DID_NOT} (?:ship|publish|tag|cut|make|have|{_MADE}) (?:a|any) {_RELEASE}",
    rf"{_DID_NOT} (?:released?|tag|tagged)(?: anything)?",
)
# "No release fell in the window": the source is named inside these, or nearby.
_STATEMENTS = (
    rf"(?:there (?:was|were) )?no {_RELEASE}(?: {_HAPPENED})? (?:from|for|of) "
    rf"{_NAME}(?:(?:,? (?:or|and)|,) {_NAME})*(?: {_HAPPENED})?",
    rf"no {_RELEASE} {_HAPPENED}",
    rf"there (?:was|were) no {_RELEASE}",
    rf"(?:^|(?<=[:(,] )|(?<=\())no {_RELEASE}(?= (?:in|this)\b)",
    rf"(?:(?<={_MARK}: )|(?<={_MARK} \())no {_RELEASE}",
)
# What may follow without narrowing the statement, as "with the fix" or "since May" would.
_PERIOD = r"(?:week|window|period|fortnight|month|cycle)"
_ENDING = (
    rf"(?: at all| on any channel| in[- ]window| (?:(?:in|during) )?(?:this|the|all) {_PERIOD})*"
    r"(?= ?(?:$|[.,;:!)|\u2014]|--|(?:and|but|while|though|although)\b))"
)
_DENIAL = re.compile(
    rf"(?<!\w)(?:(?P<predicate>{_FILLER}(?:{'|'.join(_PREDICATES)}))"
    rf"|{'|'.join(_STATEMENTS)}){_ENDING}",
    re.I,
)
# Before the denial, these put it in another time, or in someone else's mouth.
_NOT_ASSERTED = re.compile(
    r"\b(?:if|whether|unless|until|before|since|after|between|last|previous(?:ly)?|earlier|prior"
    r"|said|says|wrote|reported|claim(?:ed|s)?|wrongly|not true|\d{4}-\d\d-\d\d|January|February"
    r"|March|April|May|June|July|August|September|October|November|December)\b|[\"\u201c]",
    re.I,
)
_EXCEPTION = re.compile(r"\b(?:except|apart from|other than|besides|until|but (?:for|v?\d))", re.I)
_CLAUSE_START = r"(?:^|[,;:(|\u2014] ?|-- |\b(?:while|but|whereas|though|although|only|both) )"
_LISTED_SUBJECTS = re.compile(rf"{_CLAUSE_START}((?:{_NAME}, )*{_NAME},? and {_NAME}) $", re.I)
_ONE_SUBJECT = re.compile(rf"({_NAME})(?: \([^()]*\))? $")
# "Flue merged ten commits and tagged nothing."
_SHARED_SUBJECT = re.compile(
    rf"^({_NAME}) (?:(?!\b(?:that|which|who|while|whose)\b)[^{_MARK};:])*\b(?:and|but|yet) $"
)
_PRONOUN = re.compile(r"^It $")

# No subject is further than this from its verb, and a huge sentence stays cheap.
_SUBJECT_CHARS = 300
_MOST_LISTED = 5


class _Mention(NamedTuple):
    start: int
    end: int
    source: str


class Denial(NamedTuple):
    """A statement that a source released nothing in the window."""

    source: str
    line: int
    only_stable: bool


def contradicted_denials(
    digest: Record, reader: SentenceReader, sources: Mapping[str, SourceIndex]
) -> Iterator[Diagnostic]:
    window = digest.meta.window
    if not window:
        return
    for denial in dict.fromkeys(denials(digest, reader)):
        if not (index := sources.get(denial.source)):
            continue
        # A nightly build is not what a writer means by a release.
        kinds = ("stable",) if denial.only_stable else ("stable", "preview")
        releases = index.releases.counted_infos
        if found := [each for each in releases if each.kind in kinds and window.holds(each.date)]:
            label = index.source.label or index.name
            what = "stable release" if denial.only_stable else "release"
            message = f"{label} is said to have had no {what}, but it released {_listed(found)}"
            hint = "correct the sentence; the digest's page lists the window's releases by itself"
            yield digest.problem("prose-no-release", denial.line, message, hint)


def _listed(releases: list[ReleaseInfo]) -> str:
    named = []
    for release in releases[:_MOST_LISTED]:
        assert release.date
        named.append(f"{ranges.label(release)} on {spell(release.date)}")
    if others := releases[_MOST_LISTED:]:
        named.append(count(len(others), "more version"))
    return series(named)


def denials(digest: Record, reader: SentenceReader) -> Iterator[Denial]:
    in_paragraph: set[str] = set()
    for sentence in reader.sentences(digest):
        if sentence.opens_paragraph:
            in_paragraph = set()
        in_paragraph |= reader.sources_in(digest, sentence)
        # With no name of its own, a statement is about the one source that its paragraph is about.
        topic = in_paragraph or set(digest.covers)
        mentions = _mentions(digest, sentence, reader)
        text = _masked(sentence.text, mentions)
        for found in _DENIAL.finditer(text):
            if not _is_asserted(text, found):
                log.debug("%s:%d may not speak of the window", digest.file, sentence.line)
                continue
            only_stable = "stable" in found[0].lower()
            for source in _subjects(text, found, mentions, topic):
                yield Denial(source, sentence.line_at(found.start()), only_stable)


def _mentions(digest: Record, sentence: Sentence, reader: SentenceReader) -> list[_Mention]:
    """Where the sentence names a source. Of names that overlap, the longest is meant."""
    every = []
    for source in digest.covers:
        for found in reader.name_pattern(source).finditer(sentence.text):
            every.append(_Mention(found.start(), found.end(), source))
    mentions: list[_Mention] = []
    for mention in sorted(every, key=lambda each: (each.start, -each.end)):
        if not mentions or mentions[-1].end <= mention.start:
            mentions.append(mention)
    return mentions


def _masked(text: str, mentions: list[_Mention]) -> str:
    characters = list(text.replace(_MARK, " "))
    for start, end, _ in mentions:
        characters[start:end] = _MARK * (end - start)
    return "".join(characters)


def _is_asserted(text: str, denial: re.Match[str]) -> bool:
    start, end = denial.span()
    before = text[max(start - _SUBJECT_CHARS, 0) : start]
    after = text[end : end + _SUBJECT_CHARS]
    return not _NOT_ASSERTED.search(before) and not _EXCEPTION.search(after)


def _subjects(
    text: str, denial: re.Match[str], mentions: list[_Mention], topic: set[str]
) -> list[str]:
    """The sources that are said to have released nothing."""

    def named_in(start: int, end: int) -> list[str]:
        first = bisect_left(mentions, start, key=lambda mention: mention.start)
        last = bisect_left(mentions, end, key=lambda mention: mention.start)
        return [mention.source for mention in mentions[first:last]]

    if inside := named_in(*denial.span()):
        return inside
    offset = max(denial.start() - _SUBJECT_CHARS, 0)
    before = text[offset : denial.start()]
    if denial["predicate"]:
        for pattern in (_LISTED_SUBJECTS, _ONE_SUBJECT, _SHARED_SUBJECT):
            if subject := pattern.search(before):
                return named_in(offset + subject.start(1), offset + subject.end(1))
        if not _PRONOUN.match(before):
            return []
    if len(topic) == 1:
        return list(topic)
    return []
