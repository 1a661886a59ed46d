"""Patterns that don't mean to `git grep -E` what their author takes them to."""

import re
from itertools import pairwise
from typing import NamedTuple

from kbgen.evidence.git.patterns import TOKENS

# An escaped letter that git doesn't know, or a class such as [:digit:] outside brackets.
_MEANINGLESS_TOKEN = re.compile(r"\\(?![bBsSwW])[A-Za-z]|\[:\w+:\]")
# Operators as basic expressions spell them. ` \| ` and `\|\|` are a pipe and an "or", on purpose.
_BASIC_OPERATOR = re.compile(r"\\\||\\\{\d+,?\d*\\\}|(?<=\])\\\+")
_LITERAL_PIPE = re.compile(r"\\\|\\\||(?:^|(?<=[\s*?+]))\\\|(?=\s|\\s|\[|$)")
_TOLERANT_ANCHORS = {"$": "\r?$", "^": "^(\ufeff)?"}
_INSTEAD_OF = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\t": "[[:blank:]]",
    r"\n": "a search for each line",
    r"\r": "[[:space:]]",
    # To GNU these are the two ends of the file, and on macOS the characters themselves.
    r"\'": "the quote with no backslash",
    r"\`": "the backtick with no backslash",
    "(?": "plain groups, and `ignore_case`",
}


class Flaw(NamedTuple):
    message: str
    hint: str


def flaw_in(pattern: str) -> Flaw | None:
    """Why the pattern can't mean what it seems to, whatever it is run on."""
    if not pattern.strip() or "\n" in pattern or "\0" in pattern:
        message = "the pattern is empty or holds a line break, and git matches one line at a time"
        return Flaw(message, "write it on one line, in single quotes")
    if re.search("[\x01-\x08\x0b-\x1f]", pattern):
        hint = "in double quotes YAML turns \\b into a backspace; use single quotes"
        return Flaw("the pattern holds a control character", hint)
    tokens = TOKENS.findall(pattern)
    for token in tokens:
        if flaw := _flaw_in_token(token):
            return flaw
    # The bars that are added make one at either end of the pattern count too.
    if ("|", "|") in pairwise(["|", *tokens, "|"]):
        return Flaw("an empty alternative matches every line", "remove the spare |")
    return None


def _flaw_in_token(token: str) -> Flaw | None:
    is_bracketed = token.startswith("[")
    message = f"`{token}` has no such meaning in an extended regular expression"
    if token in _INSTEAD_OF:
        return Flaw(message, f"use {_INSTEAD_OF[token]}")
    if _MEANINGLESS_TOKEN.fullmatch(token):
        if is_bracketed:
            return Flaw(message, f"use [{token}]")
        return Flaw(message, "use the character itself, ^ or $")
    if is_bracketed and (escape := re.search(r"(?<!\\)\\[dwstnr]", token)):
        message = f"inside brackets `{escape[0]}` is a backslash and a letter"
        return Flaw(message, "use [:digit:], [:alnum:] or [:space:] there")
    return None


def why_no_match(pattern: str) -> Flaw | None:
    """For a pattern that found nothing: an operator in it that is spelt for plain grep."""
    basic = _BASIC_OPERATOR.search(_LITERAL_PIPE.sub("", pattern))
    if not basic:
        return None
    return Flaw(
        f"in an extended expression `{basic[0]}` is plain text, and no operator",
        "leave out the backslash; for the character itself, use brackets: [|]",
    )


def with_tolerant_anchors(pattern: str) -> str:
    """The pattern, with `^` allowing a BOM and `$` a CR."""
    return "".join(_TOLERANT_ANCHORS.get(token, token) for token in TOKENS.findall(pattern))
