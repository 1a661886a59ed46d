"""What English says is done to a name: "adds `x`", "`x` was removed", "the removal of `x`".

The text is in lower case, with `NAME` for a name or a list of names, and `RELEASE` or `CHANGE`
for a version or a commit. Findings and changelog entries are both read with these rules.
"""

import re
from typing import NamedTuple

from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.verbs import EVERY_FORM, FINITE, SENSES, Effect, noun_pattern, verb_pattern
from kbgen.records.sentences import CODE

NAME = CODE
RELEASE = "\ufff9"
CHANGE = "\ufffa"
OTHER_VERSION = "\ufff8"
"""A range, a nightly or another program's version."""
ANCHOR = f"[{RELEASE}{CHANGE}]"

ADVERB = (
    r"(?:also|then|now|first|only|finally|later|already|still|just|both|all|itself|too|again|"
    r"last|once|soon|even|thus|indeed|therefore|at last|in fact|in turn|"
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
_DETERMINER = r"(?:the|an?|its|their|one|some|several|two|another)"
_EVENTS: tuple[Effect, ...] = ("adds", "removes", "alters")

_HAS = SENSES["has"]
_HAVING = verb_pattern(_HAS.done_to_it, EVERY_FORM)
_IS_THERE = (
    rf"(?:{verb_pattern(_HAS.done_by_it, ('plain', *FINITE))}|"
    rf"{verb_pattern(_HAS.done_to_it, ['participle'])}|available|present|there|usable)"
)
NO_LONGER_THERE = (
    r"no longer (?:ha[sd]|have|ship|incl|contain|defin|export|provid|offer|carri|"
    r"exist|there|present|avail|part)"
)
_AFTER_IS = r"(?<=\bis )|(?<=\bwas )|(?<=\bare )|(?<=\bwere )|(?<='s )"
_PROPERTY = r"(?:default value|default|value|signature|type|definition|body|implementation)"


def _noun_for(effect: Effect) -> str:
    return noun_pattern(SENSES[effect].nouns)


def _before_the_name(effect: Effect) -> str:
    """As in "removes `x`", "the removal of `x`" and "one removal in 1.2 is `x`"."""
    verb = verb_pattern(SENSES[effect].done_to_it, EVERY_FORM)
    noun = _noun_for(effect)
    # "A change to `x`" changes it, but "an addition to `x`" doesn't add it.
    of = "(?:of|to)" if effect == "alters" else "of"
    return rf"{verb}|{noun} {of}|{noun}(?: (?:in|of) {ANCHOR})? (?:is|are|was|were|include)"


def _after_the_name(effect: Effect) -> str:
    """As in "`x` vanished", "`x` was removed", "`x` is a late addition" and "`x`'s removal"."""
    sense = SENSES[effect]
    passive = verb_pattern(sense.done_to_it, ["participle"])
    active = verb_pattern(sense.done_by_it, FINITE)
    noun = (
        rf"(?:(?:one of|among) the |{_DETERMINER} )?(?:{_PLAIN_WORD} ){{0,2}}?{_noun_for(effect)}"
    )
    light_verb = verb_pattern("make, have, get, receive, undergo", FINITE)
    return rf"{passive}|{active}|(?:{light_verb} |{_AFTER_IS}){noun}"


# "First" makes any way of having a name into adding it, and "no longer" into lacking it.
_BEFORE: dict[Effect, str] = {
    "lacks": rf"{NO_LONGER_THERE}\w*",
    "adds": (
        rf"{_before_the_name('adds')}|(?:(?:we|you) )?first {_HAVING}|"
        rf"(?:first|earliest|oldest) (?:{_A_RELEASE} )?(?:with|(?:to|that) {_HAVING})"
    ),
    "removes": _before_the_name("removes"),
    "alters": rf"(?:{_before_the_name('alters')})(?: the {_PROPERTY} (?:of|for))?",
    "has": (
        rf"(?:renam|replac)\w+ (?:the )?{NAME}(?: {KIND})? (?:to|with|by)|"
        rf"{verb_pattern(_HAS.done_to_it, FINITE)}|"
        rf"(?:we|you|they|users|callers|operators) (?:{ADVERB} )?"
        rf"{verb_pattern(_HAS.done_to_it, ['plain'])}|"
        r"(?:can|will|lets? you|to) (?:use|call|set|pass|import|run|get|find|see)|"
        r"there(?: is| are| was|'s)"
    ),
}
_AFTER: dict[Effect, str] = {
    "lacks": rf"gone(?! away)|{NO_LONGER_THERE}\w*",
    "adds": (
        rf"(?!comes with {RELEASE})(?:{_after_the_name('adds')})|new|appeared|"
        rf"first (?:{_IS_THERE}|written)|"
        rf"{_IS_THERE} (?:first|for the first time)"
    ),
    "removes": _after_the_name("removes"),
    "alters": _after_the_name("alters"),
    "has": (
        rf"comes(?= with)|{_after_the_name('has')}|{_IS_THERE}|part|"
        r"(?:is|are|was|were|been)(?= in\b)"
    ),
}


def _any_of(forms: dict[Effect, str]) -> str:
    return "|".join(f"(?P<{effect}>{form})" for effect, form in forms.items())


# In "has added `x`" and "has now dropped `x`", the verb is the second one.
_NO_SECOND_VERB = rf"(?! (?:{ADVERB} )?(?:{'|'.join(_BEFORE.values())}) )"
_CUE_BEFORE = regex(rf"\b(?:{_any_of(_BEFORE)}){_NO_SECOND_VERB}:? {_ADJECTIVES}{_KIND_BEFORE}$")
_PASSIVE = (
    rf"(?:(?:{_AUXILIARY}|{ADVERB}) )*?(?:{_any_of(_AFTER)})"
    rf"(?=$| ?[,.:!]| (?:{PREPOSITION}|{ADVERB}|{_JOINING}|starting|beginning|back)\b| {ANCHOR}|"
    r" upstream\b| (?:came|happened|landed) (?:in|with)\b)"
)
_NOUNS = rf"(?: (?:{_PLAIN_WORD} ){{0,2}}?{KIND}\b)?"
_CUE_AFTER = regex(rf"{_NOUNS}(?:'s(?: {_PROPERTY})?|,?(?: which| that)?) {_PASSIVE}")
_CUE_ALONE = regex(_PASSIVE)
_IS_A_NOUN = regex(
    rf"(?:{'|'.join(map(_noun_for, _EVENTS))}) (?:of|to|in|is|are|was|were|include)\b"
)
# What an event does in "the removal of `x` came in 1.2".
_HAPPENS = regex(
    rf"{_NOUNS} (?:{ADVERB} )?(?:is|was|was made|"
    rf"{verb_pattern('come, happen, land, ship, arrive, date, date back, take place', FINITE)}|"
    rf"occurred) (?:{PREPOSITION} )?{ANCHOR}"
)
# "1.2 delays the removal of `x`" and "1.2 warns of the removal of `x`" tell of no removal.
_OPENS_A_PHRASE = regex(
    rf"(?:^|, |{ANCHOR}'s |\bwith )(?:{_DETERMINER} )?(?:{ANCHOR} )?"
    rf"(?:(?<!{ANCHOR} ){_PLAIN_WORD} ){{0,2}}$"
)
_HAS_A_NEW_ONE = regex(
    rf"(?:there is|{verb_pattern('ship, ship with, come with, include, offer, provide', FINITE)}) "
    r"an? (?:brand[- ])?new $"
)
# As in "took `x` out".
_TAKES = regex(rf"\b(?P<verb>takes?|took|rips?|ripped|pull(?:s|ed)) {_ADJECTIVES}$")
_OUT = regex(rf"{_NOUNS} (?:out|away)\b(?! of)")
_ENDS_THE_PHRASE = regex(
    rf"{_NOUNS}(?:$| ?[,.:!\u2014]| upstream\b|"
    rf" (?:{PREPOSITION}|{ADVERB}|{_JOINING}|without|starting|beginning|back)\b)"
)
_AFTER_A_PREPOSITION = regex(rf"\b{PREPOSITION} {_ADJECTIVES}$")
# What happens to "support for `x`" happens to `x`, as far as that it is there.
_STANDS_FOR_THE_NAME = regex(rf"(?:^|, )(?:the {_PROPERTY} (?:of|for)|support for) (?:the )?$")
_FOR_THE_FIRST_TIME = regex(rf"{_NOUNS} for the first time\b")
_OWN_DEFAULT = regex(r"(?:'s)? (?:default|value|signature|type)\b")
# "removes `token` from the request" and "adds `x` when …" say what the program does as it runs.
_OF_THE_CODE = (
    rf"(?:the |its )?(?:\w+ )?(?:{RELEASE}|code(?:base)?|api|cli|package|library|project|sdk|"
    r"source|repository|tree|exports)\b"
)
_AT_RUN_TIME = regex(
    rf"{_NOUNS}(?: {ADVERB})? (?:when(?:ever)?|if|unless|before|after|during|on|for (?:each|every)|"
    r"to (?:each|every|all|any|\d+)|by default|(?:in|into) line|up to)\b"
)
_FROM_SOMETHING = regex(
    rf"{_NOUNS}(?: {ADVERB})? (?:from|as|for) (?!{_OF_THE_CODE}|of |good\b|{RELEASE})"
)


class Cue(NamedTuple):
    """The words that say what is done to a name, as a slice of the clause."""

    effect: Effect
    start: int
    end: int
    needs_a_doer: bool = True
    """False for "the removal of `x`" and "there is a new `x`"."""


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
    start, end = found.span(_effect_of(found))
    if _HAS_A_NEW_ONE.match(clause[start:name]) and "since" not in clause:
        return Cue(_of_the_whole_phrase("adds", clause, name), start, end, needs_a_doer=False)
    is_an_event = _IS_A_NOUN.match(clause, start) and _OPENS_A_PHRASE.search(clause, 0, start)
    # In "1.2's removal of `x` hurts", the next word is the sentence's verb.
    if is_an_event and clause.endswith("'s ", 0, start):
        return Cue(effect, start, end, needs_a_doer=False)
    return Cue(_of_the_whole_phrase(effect, clause, name), start, end, needs_a_doer=not is_an_event)


def _of_the_whole_phrase(effect: Effect, clause: str, name: int) -> Effect:
    """In "adds `x` support", the name only describes what is added."""
    rest = name + 1
    is_own_default = effect == "alters" and _OWN_DEFAULT.match(clause, rest)
    if _ENDS_THE_PHRASE.match(clause, rest) or _HAPPENS.match(clause, rest) or is_own_default:
        return _unless_at_run_time(effect, clause, rest)
    return "involves"


def cue_after(clause: str, name: int) -> Cue | None:
    """For the name at that offset, a verb whose subject it is."""
    found = _CUE_AFTER.match(clause, name + 1)
    if not found:
        return None
    cue = _passive_cue(found, clause)
    if _STANDS_FOR_THE_NAME.search(clause, 0, name):
        return cue._replace(effect="alters")
    # In "the check in `x` was removed", the subject is the check.
    if _AFTER_A_PREPOSITION.search(clause, 0, name):
        return None
    if clause.startswith("'s ", name + 1) and not _IS_A_NOUN.match(clause, name + len("x's ")):
        return cue._replace(effect="alters")
    return cue


def cue_at(clause: str, start: int) -> Cue | None:
    """A verb with no subject that starts there, as in "… and was removed" or "New in 1.2:"."""
    found = _CUE_ALONE.match(clause, start)
    return _passive_cue(found, clause) if found else None


def is_a_noun(clause: str, cue: Cue) -> bool:
    return bool(_IS_A_NOUN.match(clause, cue.start))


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
