r"""Spelling a pattern so that it means the same to every build of git.

`\s`, `\w` and `\b` are GNU's additions to POSIX. On macOS, git takes them for plain letters.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

TOKENS = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\.|\{\d*,?\d*\}|\(\?|.", re.S)
"""A bracket expression is one token, since inside it a backslash or a dollar is only itself."""

_WORD, _NOT_WORD = "[[:alnum:]_]", "[^[:alnum:]_]"
_CLASSES = {r"\s": "[[:space:]]", r"\S": "[^[:space:]]", r"\w": _WORD, r"\W": _NOT_WORD}
_EXTENSION = re.compile(r"\\[bB<>1-9]")
_REPEAT = re.compile(r"[*+?]|\{\d*,?\d*\}")
_OPTIONAL = re.compile(r"[*?]|\{0*(?:,\d*)?\}")
_WORD_ATOM = re.compile(
    r"\w|\[(?:a-z|A-Z|a-f|A-F|[0-9]-[0-9]|\w|\[:(?:alnum|alpha|digit|lower|upper):\])+\]", re.A
)
_OTHER_ATOM = re.compile(
    r"""[ !"#%&',/:;<=>@`~-]|\\[ -&(-/:;=?@\[-^{-~]|\[(?:[ !"#-,/;<>-@{-~]|\[:space:\])+\]"""
)
_DEEPEST_GROUP = 4
"""Each level multiplies the work by its alternatives. Past it, a boundary is left as it is."""
_MOST_REPEATS = 8
"""How many operators in a row, as in `a+?`, are read. No real pattern has more."""
_FORWARDS, _BACKWARDS = 1, -1


def portable(pattern: str) -> str:
    """The pattern in POSIX's terms, as far as that can match exactly the same lines."""
    tokens = [_CLASSES.get(token, token) for token in TOKENS.findall(pattern)]
    # New groups would renumber a back-reference.
    if not any(re.fullmatch(r"\\[1-9]", token) for token in tokens):
        for at, token in enumerate(tokens):
            if token in (r"\b", r"\<", r"\>"):
                tokens[at] = _boundary(tokens, at)
    return "".join(tokens)


def extension_in(pattern: str) -> str | None:
    """The first part of a pattern that only some builds of git understand."""
    return next(filter(_EXTENSION.fullmatch, TOKENS.findall(pattern)), None)


def _boundary(tokens: Sequence[str], at: int) -> str:
    """What may stand for the word boundary at `at`; the token itself if nothing may."""
    token = tokens[at]
    if _repeats(tokens, at):
        return token
    before = set(_neighbours(tokens, at, _BACKWARDS))
    after = set(_neighbours(tokens, at, _FORWARDS))
    may_start, may_end = token != r"\>", token != r"\<"
    starts = may_start and after == {"word"}
    ends = may_end and before == {"word"}
    if (starts and before == {"other"}) or (ends and after == {"other"}):
        return ""
    # At an end of the pattern, matching one character more changes no line's result.
    if before == {"end"}:
        if starts:
            return f"(^|{_NOT_WORD})"
        if may_end and after == {"other"}:
            return _WORD
    if after == {"end"}:
        if ends:
            return f"($|{_NOT_WORD})"
        if may_start and before == {"other"}:
            return _WORD
    return token


def _neighbours(tokens: Sequence[str], at: int, step: int, depth: int = 0) -> Iterator[str]:
    """What a match may have next to `at`: `word`, `other`, `any`, or the pattern's `end`."""
    enters, leaves = _parentheses(step)
    anchor = "$" if step == _FORWARDS else "^"
    at += step
    while 0 <= at < len(tokens) and depth < _DEEPEST_GROUP:
        token = tokens[at]
        if token in ("|", leaves):
            at = _group_edge(tokens, at - step, step)[-1]
            closing = at
            if step == _BACKWARDS:
                closing = _group_edge(tokens, at, _FORWARDS)[-1]
            if at in range(len(tokens)) and _repeats(tokens, closing):
                break
        elif token == enters:
            *bars, edge = _group_edge(tokens, at, step)
            if _repeats(tokens, max(at, edge)) or edge not in range(len(tokens)):
                break
            for start in (at, *bars):
                yield from _neighbours(tokens, start, step, depth + 1)
            return
        elif not _REPEAT.fullmatch(token):
            yield "other" if token == anchor else _kind(token)
            if not any(map(_OPTIONAL.fullmatch, _repeats(tokens, at))):
                return
        at += step
    yield "any" if at in range(len(tokens)) else "end"


def _group_edge(tokens: Sequence[str], start: int, step: int) -> list[int]:
    """Going on from `start`: each `|` of the enclosing group, and last its parenthesis."""
    enters, leaves = _parentheses(step)
    bars, depth, at = [], 0, start + step
    while 0 <= at < len(tokens) and (depth or tokens[at] != leaves):
        if tokens[at] == enters:
            depth += 1
        elif tokens[at] == leaves:
            depth -= 1
        elif tokens[at] == "|" and depth == 0:
            bars.append(at)
        at += step
    return [*bars, at]


def _parentheses(step: int) -> tuple[str, str]:
    """The one that enters a group and the one that leaves it, going this way."""
    if step == _FORWARDS:
        return "(", ")"
    return ")", "("


def _repeats(tokens: Sequence[str], at: int) -> list[str]:
    """The operators, such as `*`, that follow a token."""
    return list(takewhile(_REPEAT.fullmatch, tokens[at + 1 : at + 1 + _MOST_REPEATS]))


def _kind(atom: str) -> str:
    if _WORD_ATOM.fullmatch(atom):
        return "word"
    if atom == _NOT_WORD or _OTHER_ATOM.fullmatch(atom):
        return "other"
    return "any"
