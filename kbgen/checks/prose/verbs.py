"""The verbs and nouns that say what happens to a name, by sense.

Each verb is listed once. `wording.py` builds "removes `x`", "by removing `x`", "`x` was removed"
and the rest from its forms. A verb that often tells what a program does as it runs, such as
"strip" or "discard", is not listed.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Effect = Literal["adds", "removes", "alters", "has", "lacks", "involves"]
"""`lacks` is "no longer has". `involves` says only that the name was there or had just been."""


class Sense(NamedTuple):
    """Each field is a list with commas."""

    done_to_it: str
    """Verbs whose object is the name, or whose subject it is in the passive."""
    done_by_it: str
    """Verbs whose subject is the name."""
    nouns: str


SENSES: dict[Effect, Sense] = {
    "adds": Sense(
        "add, readd, re-add, introduce, reintroduce, re-introduce, debut, unveil, land, gain, "
        "bring, bring in, bring back, usher in, roll out, put in, contribute",
        "arrive, land, debut, originate, emerge, come, come in, come along, come into being, "
        "enter the code, enter the codebase, date, date back, go back, trace back, stem, "
        "become available",
        "addition, introduction, arrival, debut, first appearance, newcomer",
    ),
    "removes": Sense(
        "remove, drop, delete, retire, eliminate, withdraw, scrap, axe, ditch, abolish, excise, "
        "jettison, discontinue, lose, take out, take away, rip out, tear out, do away with, "
        "get rid of, dispense with, say goodbye to",
        "disappear, vanish, go away, cease to exist",
        "removal, deletion, retirement, elimination, withdrawal, disappearance, casualty",
    ),
    "alters": Sense(
        "change, alter, modify, edit, update, touch, rewrite, rework, refactor, rename, replace, "
        "raise, lower, bump, increase, reduce, adjust, tweak, revise, deprecate, amend, overhaul, "
        "redesign, redefine, reimplement, restructure, revamp, simplify, extend, widen, narrow, "
        "tighten, loosen, relax, clean up, cut",
        "change",
        "change, edit, update, modification, rewrite, rework, refactor, refactoring, rename, "
        "adjustment, tweak, revision, deprecation, overhaul, redesign",
    ),
    "has": Sense(
        "have, ship, ship with, come with, come out with, include, contain, define, declare, "
        "expose, provide, feature, use, export, offer, accept, support, deliver, carry, bundle, "
        "retain, keep, release, publish, implement, create, get, give, see, find, "
        "recognise, recognize",
        "ship, exist, appear, show up, turn up, remain, live, survive, reach, make it",
        "part, feature",
    ),
}

ONLY_AUTHORS_DO = "introduce, reintroduce, debut, unveil, gain, retire, deprecate, refactor"
"""Whoever is the subject of these, the code was edited. A running program may "add" or "drop"."""

MAKES = "implement, create"
"""A release that does these has the name, and a commit that does them has it in its diff."""

_IRREGULAR = {
    "become": ("became", "become"),
    "bring": ("brought", "brought"),
    "come": ("came", "come"),
    "cut": ("cut", "cut"),
    "do": ("did", "done"),
    "find": ("found", "found"),
    "get": ("got", "got"),
    "give": ("gave", "given"),
    "go": ("went", "gone"),
    "have": ("had", "had"),
    "keep": ("kept", "kept"),
    "lose": ("lost", "lost"),
    "make": ("made", "made"),
    "put": ("put", "put"),
    "rewrite": ("rewrote", "rewritten"),
    "say": ("said", "said"),
    "see": ("saw", "seen"),
    "show": ("showed", "shown"),
    "take": ("took", "taken"),
    "tear": ("tore", "torn"),
    "withdraw": ("withdrew", "withdrawn"),
}
_DOUBLES_ITS_LAST_LETTER = ("cut", "drop", "get", "put", "rip", "scrap", "ship", "stem")

Form = Literal["plain", "present", "past", "participle", "gerund"]
FINITE: tuple[Form, ...] = ("present", "past", "participle")
"""With the participle, for "has taken out"."""
EVERY_FORM: tuple[Form, ...] = ("plain", "gerund", *FINITE)


def verb_pattern(verbs: str, forms: Iterable[Form]) -> str:
    """A regular expression for those forms of each verb. "take out" gives "took out"."""
    spellings = set()
    for phrase in verbs.split(", "):
        verb, space, particles = phrase.partition(" ")
        inflected = _forms_of(verb)
        for form in forms:
            spellings.add(inflected[form] + space + particles)
    return _longest_first(spellings)


def noun_pattern(nouns: str) -> str:
    """A regular expression for each noun and its plural."""
    singular = nouns.split(", ")
    return _longest_first({*singular, *map(_with_s, singular)})


def _longest_first(spellings: Iterable[str]) -> str:
    ordered = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    return f"(?:{'|'.join(ordered)})"


def _forms_of(verb: str) -> dict[Form, str]:
    stem = verb
    if verb in _DOUBLES_ITS_LAST_LETTER:
        stem = verb + verb[-1]
    elif verb.endswith("e") and not verb.endswith("ee"):
        stem = verb[:-1]
    regular = stem + "ed"
    if _ends_in_consonant_and_y(verb):
        regular = verb[:-1] + "ied"
    past, participle = _IRREGULAR.get(verb, (regular, regular))
    return {
        "plain": verb,
        "present": _with_s(verb),
        "past": past,
        "participle": participle,
        "gerund": stem + "ing",
    }


def _with_s(word: str) -> str:
    if word == "have":
        return "has"
    if _ends_in_consonant_and_y(word):
        return word[:-1] + "ies"
    if word.endswith(("s", "sh", "ch", "x", "o")):
        return word + "es"
    return word + "s"


def _ends_in_consonant_and_y(word: str) -> bool:
    return word.endswith("y") and word[-2] not in "aeiou"
