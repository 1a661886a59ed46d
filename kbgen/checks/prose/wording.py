"""What English says is done to a name: "adds `x`", "`x` was removed", "the removal of `x`".

The text is in lower case, with `NAME` for a name or a list of names, and `RELEASE` or `CHANGE`
for a version or a commit. Findings and changelog entries are both read with these rules.
"""

import re
from typing import Literal, NamedTuple

from kbgen.checks.prose.lazy_regex import regex
from kbgen.records.sentences import CODE

NAME = CODE
RELEASE = "\ufff9"
CHANGE = "\ufffa"
OTHER_VERSION = "\ufff8"
"""A range, a nightly or another program's version."""
ANCHOR = f"[{RELEASE}{CHANGE}]"

Effect = Literal["adds", "removes", "alters", "has", "lacks", "involves"]
"""`lacks` is "no longer has". `involves` says only that the name was there or had just been."""

ADVERB = (
    r"(?:also|then|now|first|only|finally|later|already|still|just|both|all|itself|too|again|"
    r"altogether|outright|(?!apply|reply|supply|rely)[a-z]{3,}ly)"
)
PREPOSITION = (
    r"(?:in|of|to|for|from|on|with|by|at|as|into|inside|within|around|under|over|via|through|"
    r"about|against|between|behind|beside|alongside|across|like|than|before|after|until|since)"
)
KIND = (
    r"(?:options?|flags?|settings?|class(?:es)?|functions?|methods?|helpers?|hooks?|types?|"
    r"interfaces?|constants?|variables?|vars?|parameters?|arguments?|fields?|propert(?:y|ies)|"
    r"attributes?|keys?|(?:sub)?commands?|tools?|modules?|files?|packages?|apis?|events?|"
    r"switch(?:es)?|routes?|endpoints?|exports?|enums?|structs?|traits?|decorators?|exceptions?|"
    r"components?|symbols?|names?|abstractions?|alias(?:es)?|utilit(?:y|ies)|macros?|knobs?)"
)
_JOINING = r"(?:and|or|but|so|that|which|who|where|when|if|because|while)"
_AUXILIARY = r"(?:is|are|was|were|has|have|had|been|being|gets?|got|became|becomes|did|does|can be)"
_PLAIN_WORD = rf"(?:(?!(?:{PREPOSITION}|{_JOINING}|{_AUXILIARY})\b)[\w'-]+)"
_ADJECTIVES = rf"(?:{_PLAIN_WORD},? ){{0,4}}?"
_KIND_BEFORE = rf"(?:{KIND},? (?:called |named )?)?"
_A_RELEASE = r"(?:\w+ )?(?:release|version|one|tag|build)"

# Each is followed by the name: as a verb's object, or after a noun such as "removal of".
_BEFORE: dict[Effect, str] = {
    "lacks": r"no longer (?:ha(?:s|ve)|(?:ship|include|contain|define|export|provide|offer)s?)",
    "adds": (
        r"(?:re-?)?add(?:s|ed|ing)?|(?:re-?)?introduc(?:e[sd]?|ing)|debut(?:s|ed)|land(?:s|ed)|"
        r"brings?(?: in| us| you)?|brought(?: in| us| you)?|gain(?:s|ed)|"
        r"first (?:ship(?:s|ped)|ha[sd]|offer(?:s|ed))|"
        rf"(?:first|earliest|oldest) (?:{_A_RELEASE} )?"
        r"(?:with|(?:to|that) (?:ha(?:ve|s|d)|(?:ship|include|contain|offer|carry|provide)\w*))|"
        r"(?:addition|introduction|arrival|debut) of"
    ),
    "removes": (
        r"remov(?:e[sd]?|ing)|drop(?:s|ped|ping)?|delet(?:e[sd]?|ing)|retir(?:e[sd]?|ing)|"
        r"eliminat(?:es|ed)|withdr(?:aws|ew)|scrap(?:s|ped)|ax(?:es|ed)|ditch(?:es|ed)|"
        r"(?:takes?|took|rips?|ripped) (?:out|away)|(?:does|did|do) away with|"
        r"(?:gets?|got) rid of|los(?:es|t)|(?:removal|deletion|retirement) of"
    ),
    "alters": (
        r"(?:chang(?:e[sd]|ing)|alter(?:s|ed)|modifie[sd]|edit(?:s|ed)|updat(?:e[sd])|"
        r"touch(?:es|ed)|rewr(?:ites|ote)|rework(?:s|ed)|refactor(?:s|ed)|renam(?:e[sd])|"
        r"replac(?:e[sd])|rais(?:e[sd])|lower(?:s|ed)|bump(?:s|ed)|increas(?:e[sd])|"
        r"reduc(?:e[sd])|adjust(?:s|ed)|tweak(?:s|ed)|revis(?:e[sd])|deprecat(?:e[sd]))"
        r"(?: the (?:default|value|default value|signature|type|definition) (?:of|for))?|"
        r"(?:change|edit|update)s? to"
    ),
    "has": (
        r"ha(?:s|ve|d)|(?:ship(?:s|ped)|comes?|came)(?: out)? with|ship(?:s|ped)|"
        r"(?:includ|defin|expos|provid|featur|us)(?:es|ed)|"
        r"(?:contain|export|offer|accept|support|deliver)(?:s|ed)|carrie[sd]|"
        r"gives? (?:you|us)|gave (?:you|us)|gets|got|implement(?:s|ed)|creat(?:es|ed)|"
        r"(?:can|will|lets? you|to) (?:use|call|set|pass|import|run|get|find|see)|"
        r"there(?: is| are|'s)|"
        rf"(?:renam|replac)\w+ (?:the )?{NAME}(?: {KIND})? (?:to|with|by)"
    ),
}
# Each follows the name, which is the subject: "`x` arrived", "`x` was dropped".
_AFTER: dict[Effect, str] = {
    "lacks": r"gone|no longer (?:exists?|there|present|available)",
    "adds": (
        r"(?:re-?)?added|(?:re-?)?introduced|arrive[sd]|land(?:s|ed)|debut(?:s|ed)|new|"
        r"first (?:show(?:s|ed) up|appears|ships|[a-z]+ed|available|seen|written)|"
        r"(?:appear(?:s|ed)|ship(?:s|ped)) (?:first|for the first time)|appeared|"
        r"(?:came|comes)(?: in(?= with)| along)?|(?:dates|goes) (?:from|back to)|"
        r"(?:made|makes) (?:its|their) (?:debut|first appearance)|became available"
    ),
    "removes": (
        r"removed|dropped|deleted|retired|eliminated|withdrawn|scrapped|axed|"
        r"disappear(?:s|ed)|vanishe[sd]|(?:went|goes) away|(?:taken|ripped) out"
    ),
    "alters": (
        r"changed|altered|modified|edited|updated|touched|rewritten|reworked|refactored|renamed|"
        r"replaced|raised|lowered|bumped|increased|reduced|adjusted|tweaked|revised|deprecated"
    ),
    "has": (
        r"ship(?:s|ped)|released|available|present|included|exist(?:s|ed)?|appears|part|found|"
        r"defined|exported|supported|reache[sd]|made it|(?:is|are|was|were|been)(?= in\b)"
    ),
}


def _any_of(forms: dict[Effect, str]) -> str:
    return "|".join(f"(?P<{effect}>{form})" for effect, form in forms.items())


# In "has added `x`" and "has now dropped `x`", the verb is the second one.
_NO_SECOND_VERB = rf"(?! (?:{ADVERB} )?(?:{'|'.join(_BEFORE.values())}) )"
_CUE_BEFORE = regex(rf"\b(?:{_any_of(_BEFORE)}){_NO_SECOND_VERB}:? {_ADJECTIVES}{_KIND_BEFORE}$")
_PASSIVE = (
    rf"(?:(?:{_AUXILIARY}|{ADVERB}) )*?(?:{_any_of(_AFTER)})"
    rf"(?=$| ?[,.:!]| (?:{PREPOSITION}|{ADVERB}|{_JOINING}|starting|beginning|back)\b| {ANCHOR})"
)
_NOUNS = rf"(?: (?:{_PLAIN_WORD} ){{0,2}}?{KIND}\b)?"
_CUE_AFTER = regex(rf"{_NOUNS},?(?: which| that)? {_PASSIVE}")
_CUE_ALONE = regex(_PASSIVE)
# As in "took `x` out".
_TAKES = regex(rf"\b(?P<verb>takes?|took|rips?|ripped|pull(?:s|ed)) {_ADJECTIVES}$")
_OUT = regex(rf"{_NOUNS} (?:out|away)\b(?! of)")
_ENDS_THE_PHRASE = regex(
    rf"{_NOUNS}(?:$| ?[,.:!\u2014]|"
    rf" (?:{PREPOSITION}|{ADVERB}|{_JOINING}|without|starting|beginning|back)\b)"
)
_AFTER_A_PREPOSITION = regex(rf"\b{PREPOSITION} {_ADJECTIVES}$")
_FOR_THE_FIRST_TIME = regex(rf"{_NOUNS} for the first time\b")
_OWN_DEFAULT = regex(r"(?:'s)? (?:default|value|signature|type)\b")
# "removes `token` from the request" and "adds `x` when …" say what the program does as it runs.
_OF_THE_CODE = (
    rf"(?:the |its )?(?:\w+ )?(?:{RELEASE}|code(?:base)?|api|cli|package|library|project|sdk|"
    r"source|repository|tree|exports)\b"
)
_AT_RUN_TIME = regex(
    rf"{_NOUNS}(?: {ADVERB})? (?:when(?:ever)?|if|unless|before|after|during|on|for (?:each|every)|"
    r"to (?:each|every|all|any)|by default)\b"
)
_FROM_SOMETHING = regex(
    rf"{_NOUNS}(?: {ADVERB})? (?:from|as|for) (?!{_OF_THE_CODE}|of |good\b|{RELEASE})"
)


class Cue(NamedTuple):
    """The words that say what is done to a name, as a slice of the clause."""

    effect: Effect
    start: int
    end: int


def cue_before(clause: str, name: int) -> Cue | None:
    """For the name at that offset, a verb whose object it is."""
    taken = _TAKES.search(clause, 0, name)
    if taken and (out := _OUT.match(clause, name + 1)):
        return Cue(_unless_at_run_time("removes", clause, out.end()), *taken.span("verb"))
    found = _CUE_BEFORE.search(clause, 0, name)
    if not found:
        return None
    effect = _effect_of(found)
    if effect == "has" and _FOR_THE_FIRST_TIME.match(clause, name + 1):
        effect = "adds"
    is_own_default = effect == "alters" and _OWN_DEFAULT.match(clause, name + 1)
    # In "adds `x` support", the name only describes what is added.
    if not (_ENDS_THE_PHRASE.match(clause, name + 1) or is_own_default):
        effect = "involves"
    return Cue(_unless_at_run_time(effect, clause, name + 1), *found.span(_effect_of(found)))


def cue_after(clause: str, name: int) -> Cue | None:
    """For the name at that offset, a verb whose subject it is."""
    found = _CUE_AFTER.match(clause, name + 1)
    if not found:
        return None
    # In "the check in `x` was removed", the subject is the check.
    if _AFTER_A_PREPOSITION.search(clause, 0, name):
        return None
    return _passive_cue(found, clause)


def cue_at(clause: str, start: int) -> Cue | None:
    """A verb with no subject that starts there, as in "… and was removed" or "New in 1.2:"."""
    found = _CUE_ALONE.match(clause, start)
    return _passive_cue(found, clause) if found else None


def _passive_cue(found: re.Match[str], clause: str) -> Cue:
    effect = _effect_of(found)
    return Cue(_unless_at_run_time(effect, clause, found.end()), *found.span(effect))


def _effect_of(found: re.Match[str]) -> Effect:
    return next(effect for effect in _BEFORE if found.groupdict().get(effect))


def _unless_at_run_time(effect: Effect, clause: str, rest: int) -> Effect:
    if effect in ("adds", "removes", "lacks") and _AT_RUN_TIME.match(clause, rest):
        return "involves"
    if effect in ("removes", "lacks") and _FROM_SOMETHING.match(clause, rest):
        return "involves"
    return effect
