"""The commits and pull requests that a sentence names or links to."""

import re
from collections.abc import Container, Iterator
from typing import Literal, NamedTuple

from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.version_mentions import is_own_name
from kbgen.records.sentences import CODE, Sentence

_MENTION = regex(
    rf"""(?<![\w/#&.-])(?:
        (?P<called_pull>(?i:pull[ ]request|merge[ ]request)|PR|MR)[ ]?[#!]?(?P<pull>\d{{1,9}})
      | \#(?P<number>\d{{1,9}})
      | (?P<called_commit>(?i:commit)[ ])?(?P<commit>[0-9a-f]{{7,64}}|{CODE})
    )(?![\w/]|[.,-]\d)""",
    re.X,
)
_OWNER_BEFORE = regex(r"(\S+) $")
_OWNER_AFTER = regex(r" (?:of|in|from|on|to) (?:the |its |a )?(\S+)")
# The words beside a change that don't name the project whose change it is.
_NOBODY = regex(
    r"\W*(?:in|by|to|from|since|with|at|of|on|as|via|for|and|or|but|is|was|the|a|an|its|that|see|"
    r"then|after|before|until|when|while|because|through|upstream(?:'s)?|merged?|fix(?:ing)?|"
    r"why|how|where|which|what|so|yet|although|though|however|finally|meanwhile|via|inside|"
    r"squash(?:ed)?|later|earlier|also|both|only|main|master|v?\d.*)\W*|.*[,;:(\u2014]|\W*",
    re.I,
)
_NOT_A_PULL = regex(r"\b(?:issues?|bugs?|tickets?|discussions?|items?|steps?|questions?) $", re.I)
_NOT_UPSTREAM = regex(
    r"\b(?:forks?|force[- ]push\w*|unmerged|rebas\w+|squash\w*|branch|no such|not|never|"
    r"private|local|internal|example|typo|gone|deleted)\b|n['\u2019]t\b",
    re.I,
)
_LONGEST_LABEL = 4
"""A link with more words than this is a claim about a change, and not a name for it."""


class NamedChange(NamedTuple):
    kind: Literal["commit", "pull"]
    ref: str
    """A commit's id, which may be short, or a pull request's number."""
    line: int = 0
    is_asserted: bool = False
    """The words call it upstream's commit or pull request, and no link checks that."""
    start: int = 0
    end: int = 0
    """The slice of the sentence's text that names it."""

    @property
    def label(self) -> str:
        return f"commit {self.ref[:7]}" if self.kind == "commit" else f"pull request {self.ref}"


def changes_in(sentence: Sentence, own_names: Container[str]) -> list[NamedChange]:
    """Those of the sentence's own source, in the order of the text."""
    linked = list(_linked(sentence))
    written = []
    for change in _written(sentence, own_names):
        is_link = sentence.link_at(change.end - 1)
        if not is_link:
            written.append(change)
    return sorted([*linked, *written], key=lambda change: change.start)


def _linked(sentence: Sentence) -> Iterator[NamedChange]:
    for link in sentence.links:
        cites = link.cites
        if not cites or not cites.traits.has_diff or cites.whole_tree:
            continue
        if not cites.source or cites.source != sentence.source:
            continue
        has_names = any(not _is_id(code.text) for code in sentence.code_in(link.start, link.end))
        if has_names or len(sentence.text[link.start : link.end].split()) > _LONGEST_LABEL:
            continue
        kind: Literal["commit", "pull"] = "pull" if cites.kind == "pull" else "commit"
        yield NamedChange(kind, cites.ref, link.line, False, link.start, link.end)


def _written(sentence: Sentence, own_names: Container[str]) -> Iterator[NamedChange]:
    for found in _MENTION.finditer(sentence.text):
        before, after = sentence.around(*found.span())
        kind: Literal["commit", "pull"] = "pull"
        ref = found["pull"] or found["number"]
        if found["commit"]:
            kind, ref = "commit", found["commit"]
            if ref == CODE:
                ref = sentence.code_in(*found.span())[0].text
            if not _is_id(ref, is_called_a_commit=bool(found["called_commit"])):
                continue
        if _NOT_A_PULL.search(before) or _is_of_other_software(before, after, own_names):
            continue
        is_called = bool(found["called_pull"] or found["called_commit"])
        is_asserted = is_called and not _NOT_UPSTREAM.search(f"{before} {after}")
        yield NamedChange(kind, ref, sentence.line_at(found.start()), is_asserted, *found.span())


def _is_id(word: str, is_called_a_commit: bool = False) -> bool:
    """Alone, only a mix of digits and letters is an id: `defaced` and `1500000` are not."""
    if not re.fullmatch("[0-9a-f]{7,64}", word):
        return False
    return not word.isalpha() and (is_called_a_commit or not word.isdigit())


def _is_of_other_software(before: str, after: str, own_names: Container[str]) -> bool:
    """As in "OpenSSL commit 1a2b3c4" or "pull request 12 of authlib"."""
    for found in (_OWNER_BEFORE.search(before), _OWNER_AFTER.match(after)):
        if not found or _NOBODY.fullmatch(found[1]):
            continue
        last_two = "".join(before.split()[-2:])
        if not (is_own_name(found[1], own_names) or is_own_name(last_two, own_names)):
            return True
    return False
