"""Tying a name to the release or change that its own clause speaks of.

A false doubt costs more than a missed one. So a clause that is negated, supposed or reported, or
in which it isn't plain which version goes with which name, ties nothing.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbgen.checks.prose.change_mentions import NamedChange
from kbgen.checks.prose.hedges import HEDGE, UNCLEAR
from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.outline import Outline, clauses_of
from kbgen.checks.prose.verbs import FINITE, MAKES, ONLY_AUTHORS_DO, Effect, verb_pattern
from kbgen.checks.prose.version_mentions import NamedVersion
from kbgen.checks.prose.wording import (
    ADVERB,
    ANCHOR,
    CHANGE,
    KIND,
    NAME,
    OTHER_VERSION,
    RELEASE,
    Cue,
    cue_after,
    cue_at,
    cue_before,
    is_a_noun,
)
from kbgen.records.sentences import Code, Sentence

_log = logging.getLogger(__name__)

Anchor = NamedVersion | NamedChange

# The words before a version or a change that place something in it.
_AT = (
    r"(?:in|into|with|by|via|as of|as part of|part of|since|from|at|on|through|back to|"
    r"(?:starting|beginning) (?:with|in|from|at)|reache[sd]|(?:upgrad|updat|mov)\w+ to|made it to|"
    r"thanks to|(?:date[sd]|trace[sd]) to|new to|(?:addition|feature|casualty) of)"
)
_IS_AT = regex(rf"(?:^|^{ADVERB} |\b{_AT} |[,:] |\b(?:and|later) |\b(?:was|is|that) )$")
_PART_END = regex(r", (?:and |then )?|:| and ")
_MAKER = (
    r"(?:upstream|they|we|you|it|someone|(?:the |its |an? )?(?:\w+ )??(?:project|team|vendor|"
    r"library|codebase|(?:maintainer|developer|dev|author|contributor)s?))"
)
_ADVERBS = rf"(?:(?:{ADVERB}|has|have|had|did|does|(?:goes|went) on to|end(?:s|ed) up) )*"
# As in "In the end, in 1.2, …".
_OPENER = rf"(?:[^,{NAME}{RELEASE}{CHANGE}{OTHER_VERSION}]+, )"
_LEADING_ANCHOR = regex(
    rf"(?:{_OPENER}|{ADVERB} |and )?(?:(?:back )?{_AT} |after (?:upgrading|updating) to )?"
    rf"(?P<anchor>{ANCHOR})"
)
_LIGHT_VERBS = "see, mark, bring, make, include, contain, have, complete, finish"
# What stands before a verb whose subject is the release, the change or those who made it.
_ANCHOR_DOES_IT = regex(
    rf"(?:{ANCHOR}(?:,? (?:which|that)"
    rf"| (?:is|was)(?: (?:the )?(?:\w+ ){{0,2}}?(?:that|which|to)| the| what| where {_MAKER})?"
    rf"| {verb_pattern(_LIGHT_VERBS, FINITE)} (?:the|an?|some)| (?:is|was) an?"
    rf"|'s| ?[:\u2014-]+)?"
    rf"|(?:^|, |{ANCHOR} (?:did )?){_MAKER}"
    r"|^the (?:release|version|commit|change|pr|pull request) (?:that|which|to))"
    rf" {_ADVERBS}$|^{_ADVERBS}$"
)
# As in "1.2 fixes this by adding `x`" and "1.2 goes further, adding `x`".
_SAYS_HOW = regex(
    rf"{_OPENER}?(?:{ADVERB} )?{ANCHOR} "
    r"(?:(?!\b(?:that|which|who|where|when|to|lets?|is|was|be|been)\b)[^,])*"
    rf"(?:,| by) (?:{ADVERB} )?$"
)
_MAKES = regex(verb_pattern(MAKES, FINITE))
_ONLY_AUTHORS_DO = regex(verb_pattern(ONLY_AUTHORS_DO, FINITE))
_HAS_NO_TENSE = regex(r"\w+ing\b|(?:add|remove|drop|delete|change|update|edit|replace|bring|put)\b")
# As in "1.2 tightens the checks and adds `x`".
_SHARES_THE_SUBJECT = regex(
    rf"{_OPENER}?(?:{ADVERB} )?{ANCHOR}:? (?:(?!\b(?:that|which|who|where|when|to)\b).)*"
    rf"(?:,| and) {_ADVERBS}$"
)
# As in "1.2 fixes a crash in `x`". Other verbs, such as "ignores", may mean that it lacks `x`.
_DOES_SOMETHING = regex(
    rf"{ANCHOR}:? {_ADVERBS}(?:(?:fix|patch)(?:es|ed)|(?:harden|tighten|extend|call|read)(?:s|ed)|"
    r"(?:improv|clos|validat|enabl|restor)(?:es|ed)|adds|added|changes|changed|makes|made) "
)
_STARTS_A_PART = regex(rf"(?:^|[,:] |{ANCHOR} | and )(?:the |its |an? )?(?:new )?$")
_FROM_A_RELEASE = regex(rf"(?: {KIND})? from {RELEASE}(?! to\b)")
# In "`x` fixes a bug in 1.2", unlike "`x` was fixed in 1.2", the version is not the name's.
_ANCHOR_OF_AN_OBJECT = regex(
    rf"(?!(?: {KIND})?(?: (?:is|are|was|were|has|have|been|{ADVERB}))* \w+ (?:in|since) {ANCHOR})"
    rf"(?:(?!, |:| and ).)*{ANCHOR}"
)
_RELATIVE = regex(r" (?:that|which|who|where|when)\b")
_DESCRIBES_THE_NAME = regex(r" (?:that|which|to|so|without|before|instead|rather)\b")
_KIND_AFTER = regex(rf"(?: {KIND}\b)?")
_SETS_OFF = regex(rf"(?: {KIND})?(?:,| which| that)")
_PEOPLE = r"(?:users?|people|those|anyone|everyone|operators?|callers?)"
_PEOPLE_AFTER = regex(rf"(?<!in {ANCHOR}) {_PEOPLE}\b")
_PEOPLE_BEFORE = regex(rf"\b{_PEOPLE} (?:\w+ )?(?:on|of|with|at) $")
_FAULT_BEFORE = regex(
    r"\b(?:bug|crash|regression|flaw|fault|issue|problem|hole|leak)s? (?:\w+ )?(?:in|from|of) $"
)
# Between a verb and a version, these start a phrase that the version may belong to.
_ANOTHER_PHRASE = regex(
    r" to (?!the |its )\w+ (?:the|an?|its) | (?:from|for|of|in|with) an? (?!\w+ (?:commit|release))"
    r"| for \w+ with $| (?:after|because|despite) |(?:(?<=\bchange)|(?<=\bupdate)) (?:from|on) $"
)
_UPGRADES = regex(r"\b(?:upgrad|updat)")
_STARTING_POINT = regex(r"\b(?:upgrad|updat|mov|migrat|com|switch)\w+ (?:away )?from $")
_MAY_BE_BEHAVIOUR = regex(r"(?:comes|came|arrives|lands|originates|emerges|stems|goes|lost)\b")
_GOES_ON = regex(r"(?:,? and|,? then|,) ")
_NOT_UNTIL = regex(
    rf"(?: {KIND})? (?:did|does|was|is|were)(?: not|n't) "
    rf"(?:exist|appear|arrive|ship|land|available|added|there|introduced) until (?={RELEASE})"
)
# What is added "as of 1.2" may have been added sooner.
_BY_THEN = regex(r"(?:^by|\bas of|\b(?:had|already|been) (?:\w+ ){1,3}by) $")
_STATE_AFTER: dict[Effect, Effect] = {"adds": "has", "removes": "lacks"}
_PERFECT_TENSE = regex(
    rf"\bha(?:s|ve) (?:{ADVERB} |been )*(?!existed|shipped|included|supported|present)"
    r"(?:\w+(?:ed|en|wn)|built|made|got)\b(?<!been)"
)


class Tie(NamedTuple):
    span: Code
    effect: Effect
    anchor: Anchor


def ties_in(sentence: Sentence, anchors: Sequence[Anchor]) -> Iterator[Tie]:
    """`anchors` are the releases and changes that the sentence names."""
    if not (anchors and sentence.code) or sentence.text.endswith("?"):
        return
    for clause in clauses_of(sentence, anchors):
        for offset, spans in clause.names():
            for effect, anchor in _said_of(clause, offset):
                for span in spans:
                    _log.debug("line %d: %s %s `%s`", span.line, anchor[:2], effect, span.text)
                    yield Tie(span, effect, anchor)


def _said_of(clause: Outline, name: int) -> Iterator[tuple[Effect, Anchor]]:
    """What the clause says of the names whose mark is at the offset `name`."""
    text = clause.text
    if until := _NOT_UNTIL.match(text, name + 1):
        yield from _tied("adds", clause, [until.end()])
        return
    passive = cue_after(text, name)
    active = _active_cue(text, name)
    # In "we see `x` removed in 1.2", only the second verb tells what happened.
    if active and passive and not _SETS_OFF.match(text, name + 1):
        active = None
    in_aside = list(_said_in_aside(clause, name, active))
    yield from in_aside
    taken = {type(anchor) for _, anchor in in_aside}

    if passive and not active:
        yield from _said_after_the_verb(clause, name, passive)

    for cue in _cues(text, name, active, passive):
        start, end = min(cue.start, name), max(cue.end, name + 1)
        # A second verb, as in "… and was removed in 2.0", has its own version.
        if cue.start > name and (cue != passive or active):
            start = cue.start
        places = _anchors_for(text, start, end)
        # In "1.3 removes `x`, added in March", the version is not the second verb's.
        if cue == passive and active:
            places = [place for place in places if place > name]
        places = [place for place in places if not _belongs_elsewhere(text, place, start, end)]
        if places and not _is_unclear(text, min(start, *places), max(end, *places)):
            meant = _effect_in_setting(cue, text, name, places)
            for effect, anchor in _tied(meant, clause, places):
                if type(anchor) not in taken:
                    yield effect, anchor


def _belongs_elsewhere(text: str, place: int, start: int, end: int) -> bool:
    """As in "upgrading from 1.1 brings `x`" and "`x` was added for users on 1.1"."""
    if _FAULT_BEFORE.search(text, 0, place):
        return True
    is_about_people = _PEOPLE_BEFORE.search(text, 0, place)
    if place >= end:
        return bool(is_about_people or _ANOTHER_PHRASE.search(text, end, place))
    if is_about_people and _UPGRADES.search(text, end):
        return True
    return bool(_STARTING_POINT.search(text, 0, place))


def _effect_in_setting(cue: Cue, text: str, name: int, places: Sequence[int]) -> Effect:
    """In "in 1.2, `x` comes from the cache", the verb tells how 1.2 behaves."""
    is_the_setting = max(places) < name < cue.start
    if is_the_setting and _MAY_BE_BEHAVIOUR.match(text, cue.start):
        return "involves"
    return cue.effect


def _cues(text: str, name: int, active: Cue | None, passive: Cue | None) -> Iterator[Cue]:
    """With no verb that adds or removes it, a name may still be spoken of as being there."""
    if active:
        yield active
    if passive:
        yield passive
        for joint in _GOES_ON.finditer(text, passive.end):
            if NAME not in text[name + 1 : joint.end()] and (more := cue_at(text, joint.end())):
                yield more
    if active or passive:
        return
    if _FROM_A_RELEASE.match(text, name + 1):
        yield Cue("involves", name, name + 1)
    elif _STARTS_A_PART.search(text, 0, name):
        # "New in 1.2: `x`", or else "In 1.2, `x` retries".
        leading = cue_at(text, 0)
        if leading and NAME not in text[:name]:
            yield leading
        elif not _ANCHOR_OF_AN_OBJECT.match(text, name + 1):
            yield Cue("involves", name, name + 1)
    elif does := _DOES_SOMETHING.search(text, 0, name):
        is_same_part = not _PART_END.search(text, does.end(), name)
        if is_same_part:
            yield Cue("involves", does.start(), does.end())


def _active_cue(text: str, name: int) -> Cue | None:
    """In "since 1.2 the proxy removes `x`", the release removes nothing."""
    cue = cue_before(text, name)
    if not cue:
        return None
    is_by_a_change = text.endswith(f"{CHANGE} ", 0, cue.start)
    if is_by_a_change and cue.effect == "has" and _MAKES.match(text, cue.start):
        return cue._replace(effect="alters")
    if cue.effect in ("has", "involves") or not cue.needs_a_doer:
        return cue
    if _ANCHOR_DOES_IT.search(text, 0, cue.start) or _SHARES_THE_SUBJECT.match(text, 0, cue.start):
        return cue
    if _SAYS_HOW.match(text, 0, cue.start):
        return cue
    if _ONLY_AUTHORS_DO.match(text, cue.start) and not _RELATIVE.search(text, 0, cue.start):
        return cue
    # "On 1.2, try adding `x`" is advice, and "1.2 awaits the addition of `x`" has no `x` yet.
    if _HAS_NO_TENSE.match(text, cue.start) or is_a_noun(text, cue):
        return None
    return cue._replace(effect="involves")


def _said_in_aside(
    clause: Outline, name: int, active: Cue | None
) -> Iterator[tuple[Effect, Anchor]]:
    """As in "`x` (added in 1.2)" or "ships `x` (#123)"."""
    nouns = _KIND_AFTER.match(clause.text, name + 1)
    assert nouns
    aside = clause.asides.get(name + 1) or clause.asides.get(nouns.end())
    if not aside or len(aside.marks) != 1 or UNCLEAR.search(aside.text):
        return
    if cue := cue_at(aside.text, 0):
        yield from _tied(cue.effect, aside, _anchors_for(aside.text, cue.start, cue.end))
    elif _is_unclear(clause.text, name, name + 1):
        return
    elif re.fullmatch(rf"(?:since |from |in )?{RELEASE}", aside.text):
        yield from _tied("involves", aside, list(aside.marks))
    elif aside.text == CHANGE and active and active.effect != "involves":
        effect = active.effect if active.effect in ("adds", "removes") else "alters"
        yield from _tied(effect, aside, [0])


def _said_after_the_verb(
    clause: Outline, name: int, passive: Cue
) -> Iterator[tuple[Effect, Anchor]]:
    """As in "`x` was removed (#12)"."""
    aside = clause.asides.get(passive.end)
    if not aside or aside.text not in (RELEASE, CHANGE):
        return
    if not _is_unclear(clause.text, name, passive.end):
        yield from _tied(passive.effect, aside, [0])


def _anchors_for(text: str, start: int, end: int) -> list[int]:
    """Where the release and the change are that this slice speaks of, if there are any."""
    release = _anchor_for(text, start, end, RELEASE, rivals=RELEASE + OTHER_VERSION)
    change = _anchor_for(text, start, end, CHANGE, rivals=CHANGE)
    return [place for place in (release, change) if place is not None]


def _anchor_for(text: str, start: int, end: int, mark: str, rivals: str) -> int | None:
    """The one in the slice's own part of the clause, or else the one that the clause opens with."""
    part_start, part_end = _part_around(text, start, end)
    inside = [at for at in range(part_start, part_end) if text[at] in rivals]
    if inside:
        place = inside[0]
        is_one_of_a_list = re.match(rf",? (?:and )?[{rivals}](?! \w+(?:s|ed) )", text[place + 1 :])
        is_in_another_clause = _RELATIVE.search(text, end, place)
        if len(inside) > 1 or text[place] != mark or is_one_of_a_list or is_in_another_clause:
            return None
        # In "1.1 users gain `x`", the version only says which users.
        if _PEOPLE_AFTER.match(text, place + 1):
            return None
        return place if _IS_AT.search(text, 0, place) else None

    before = [at for at in range(part_start) if text[at] in rivals]
    if not before or text[before[-1]] != mark:
        return None
    place = before[-1]
    if text.startswith(", which ", place + 1) and part_start == place + len(f"{mark}, "):
        return place
    leading = _LEADING_ANCHOR.match(text)
    if len(before) > 1 or not leading or leading.start("anchor") != place:
        return None
    # In "1.2 is affected, and main has `x`", the second part has a subject of its own.
    follows_directly = text[place + 1 : part_start].strip() in (",", ":")
    has_no_subject = text[start] != NAME and re.fullmatch(_ADVERBS, text[part_start:start])
    return place if follows_directly or has_no_subject else None


def _part_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The slice, widened to the nearest comma, colon or "and" on each side."""
    first = max((found.end() for found in _PART_END.finditer(text, 0, start)), default=0)
    following = _PART_END.search(text, end)
    return first, following.start() if following else len(text)


def _is_unclear(text: str, start: int, end: int) -> bool:
    """Words after a relative pronoun describe the name, and leave the rest as it is."""
    start, part_end = _part_around(text, start, end)
    if description := _DESCRIBES_THE_NAME.search(text, end, part_end):
        part_end = description.start()
    is_supposed = text.startswith("had ") or HEDGE.search(text, 0, start)
    return bool(is_supposed or UNCLEAR.search(text, start, part_end))


def _tied(
    effect: Effect, clause: Outline, places: Sequence[int]
) -> Iterator[tuple[Effect, Anchor]]:
    for place in places:
        anchor = clause.marks.get(place)
        if not isinstance(anchor, NamedVersion | NamedChange):
            continue
        if clause.text.endswith("only since ", 0, place) and effect == "has":
            yield "adds", anchor
            continue
        if clause.text.endswith("since ", 0, place) and _is_an_event(effect, clause.text):
            continue
        if isinstance(anchor, NamedVersion) and _BY_THEN.search(clause.text, 0, place):
            yield _STATE_AFTER.get(effect, effect), anchor
        else:
            yield effect, anchor


def _is_an_event(effect: Effect, text: str) -> bool:
    """What was done "since 1.2" may have been done after it."""
    return effect in ("adds", "removes", "alters") or bool(_PERFECT_TENSE.search(text))
