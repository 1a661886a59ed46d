"""`code-differs`: code in the prose that is a cited line, but for a number or a string."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from itertools import pairwise
from typing import NamedTuple

from kbgen.checks.prose.lazy_regex import regex
from kbgen.checks.prose.scope import CitedFile, Scope
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import diffs
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import shorten
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.records.sentences import CODE, Code, Sentence
from kbgen.tracking.diff_quotes import diff_rows

_TOKEN = regex(
    r"""(?P<string>(?<!\w)[bfru]?(?:"(?:\\.|[^"\\]){0,300}+"|'(?:\\.|[^'\\]){0,300}+'))"""
    r"|(?P<number>\d[\w]*+(?:\.\d\w*+)*+)|[^\W\d]\w*+|[=!<>]=+|\S"
)
_ANNOTATION = regex(r"(?<=\w): ?[\w.\[\]<>|&' ]{1,60}?(?= ?=[^=>])")
_COMMENT = regex(r"\s(?:#|//)\s.*")
_ASSIGNMENT = regex(
    r"\b(?=\w{0,99}?(?:_|[A-Z]{3}|[a-z][A-Z]))[^\W\d]\w*+ ?= ?"
    r"""(?:\d\w*(?:\.\d+)*|"[^"]{0,300}"|'[^']{0,300}')"""
)
_STANDS_FOR_ANY = regex(r"\.\.\.|…|<.*>")
# What the reader is told to write, or a caller may write, is not what the source says.
_ADVICE = (
    r"(?:^|[,:] |\b(?:and|or|then|so|to|you|can|should|must|please) )\W*"
    r"(?:set|pass|use|add|put|write|give|try|run|call|change|lower|raise|reduce|increase|configure|"
    r"override|patch|replace|supply|specify|start|keep|prefer|cap|limit|edit|export)\b"
    r"|\b(?:workaround|mitigat\w+|example|instance)\b|\be\.g\."
)
_SUPPOSED = (
    r"^\W*with\b|\b(?:setting|passing|calling|using|given|if|when|unless|suppose|should|would|could|"
    r"(?:caller|user|client|operator|attacker|probe)s?(?: \w+)? (?:set|pass|send|call|give)\w*|"
    r"previously|formerly|used to)\b"
)
_NOT_THE_SOURCE = regex(
    rf"(?:{_ADVICE}).{{0,80}}$|(?:{_SUPPOSED})[^,]{{0,40}}$"
    rf"|(?:\b(?:was|from|to|with|old|not|instead of|rather than):?|{CODE} (?:→|->|or)) $",
    re.I,
)
_THE_SOURCE = regex(
    r"\b(?:defaults to|default is|(?:ships|comes) with|hard-?cod\w+(?: to| as)?):? $", re.I
)
_LONGEST_LINE = 2000
_LONGEST_NUMBER = 100
_FEWEST_TOKENS = 3
"""A name, a sign and a value."""
_MOST_WRONG = 10
"""Each wrong piece of code costs a look at other versions of the cited files."""
_MOST_ADDED = 1000
"""A file that gains more lines in one commit is most likely generated."""
_AROUND_A_NAME = range(-3, 9)
"""The lines before and after a name that one statement may take."""
_SHOWN_CHARS = 80


class _Token(NamedTuple):
    shape: str
    """Its text; for a literal, its kind."""
    value: object = None


class _Line(NamedTuple):
    place: str
    text: str


class _Match(NamedTuple):
    """A line that differs from some code at most in its literals."""

    line: _Line
    is_same: bool


class _UncitedLine(NamedTuple):
    place: str
    is_in_cited_version: bool


def quoted_code(sentences: Iterable[Sentence]) -> Iterator[Code]:
    """Code that has a name and a literal, and is given as what the source says."""
    for sentence in sentences:
        for code in _code_in(sentence):
            if len(code.text) > _LONGEST_LINE or not _can_differ(_tokens_of_prose(code.text)):
                continue
            if _THE_SOURCE.search(code.before) or not _NOT_THE_SOURCE.search(code.before):
                yield code


def _code_in(sentence: Sentence) -> Iterator[Code]:
    for code in sentence.code:
        if not sentence.is_elsewhere(code.start):
            yield code
    yield from sentence.fenced
    # A title may well hold `NAME = 8` without backticks.
    if "=" in sentence.text:
        for bare in _ASSIGNMENT.finditer(sentence.text):
            if not sentence.is_elsewhere(bare.start()):
                yield Code(bare[0], sentence.line_at(bare.start()), *sentence.around(*bare.span()))


def differing_code(record: Record, quoted: Sequence[Code], scope: Scope) -> Iterator[Diagnostic]:
    """Raises UnavailableError."""
    cited = _TokenStream(_cited_lines(scope))
    tokens_of = {code.text: _tokens_of_prose(code.text) for code in quoted}
    told_truly: set[_Line] = set()
    contradicted: dict[str, _Line] = {}
    for text, tokens in tokens_of.items():
        matches = list(cited.shaped_like(tokens))
        same = {match.line for match in matches if match.is_same}
        told_truly |= same
        if matches and not same and len(contradicted) < _MOST_WRONG:
            contradicted[text] = matches[0].line
    elsewhere = gather(lambda text: _uncited_lines(tokens_of[text], scope), contradicted)
    uncited_lines = dict(zip(contradicted, elsewhere, strict=True))

    for code in quoted:
        if code.text not in contradicted:
            continue
        line = contradicted[code.text]
        uncited = uncited_lines[code.text]
        is_of_another_version = any(not each.is_in_cited_version for each in uncited)
        is_of_a_second_place = bool(uncited) and line in told_truly
        if is_of_another_version or is_of_a_second_place:
            continue
        shown = _meant_part(line, tokens_of[code.text])
        message = f'`{shorten(code.text)}` is not what {line.place} says: "{shown}"'
        hint = "copy the value from the cited line"
        if uncited:
            hint += f", or cite {uncited[0].place}, which has this one"
        else:
            hint += "; if it is advice, say so, as in: set `…`"
        yield record.problem("code-differs", code.line, message, hint)


class _TokenStream:
    """Lines as one run of tokens, so that layout makes no difference."""

    def __init__(self, lines: Iterable[_Line]) -> None:
        self._as_written: list[tuple[_Token, _Line]] = []
        self._without_types: list[tuple[_Token, _Line]] = []
        for line in lines:
            text = line.text[:_LONGEST_LINE]
            self._as_written += ((token, line) for token in _tokens(text))
            self._without_types += ((token, line) for token in _tokens(_ANNOTATION.sub("", text)))

    def shaped_like(self, tokens: Sequence[_Token]) -> Iterator[_Match]:
        for stream in (self._as_written, self._without_types):
            for start, (first, _) in enumerate(stream):
                if first.shape != tokens[0].shape:
                    continue
                if match := _match(tokens, stream[start : start + len(tokens) + 1]):
                    yield match


def _match(said: Sequence[_Token], stream: Sequence[tuple[_Token, _Line]]) -> _Match | None:
    """Compare with the start of `stream`, which also has the token that follows."""
    real = stream[: len(said)]
    if [token.shape for token, _ in real] != [token.shape for token in said]:
        return None
    wrong_lines = []
    for said_token, (real_token, line) in zip(said, real, strict=True):
        if said_token.value not in (None, real_token.value):
            wrong_lines.append(line)
    if not wrong_lines:
        return _Match(real[0][1], is_same=True)
    # `TIMEOUT = 300` may well be right for `TIMEOUT = 5 * 60`.
    for following, line in stream[len(said) :]:
        if following.shape in "*+/<" and line is real[-1][1] and said[-1].value is not None:
            return None
    return _Match(wrong_lines[0], is_same=False)


def _cited_lines(scope: Scope) -> Iterator[_Line]:
    for check in scope.read:
        if not (check.excerpt and check.citation):
            continue
        link = check.citation.link
        for number, text in enumerate(check.excerpt.lines, check.excerpt.start):
            if check.excerpt.kind == "lines":
                yield _Line(f"{link.path}:{number}", text)
            elif check.excerpt.kind == "diff":
                yield _Line(link.label, text[1:])
            else:
                yield _Line(link.label, text)
    for added in gather(lambda edit: _added_lines(scope, *edit), scope.edits):
        yield from added


def _added_lines(scope: Scope, source: str, change: diffs.Change) -> list[_Line]:
    rows = diff_rows(scope.sources[source].store, change)
    added = [_Line(f"{change.path}:{row.new}", row.text) for row in rows if row.side == "+"]
    return added if len(added) <= _MOST_ADDED else []


def _uncited_lines(tokens: Sequence[_Token], scope: Scope) -> list[_UncitedLine]:
    """Where any version of a cited file says just this."""
    longest_name = max((token.shape for token in tokens if token.shape.isidentifier()), key=len)

    def lines_in(file: CitedFile) -> list[_UncitedLine]:
        lines = scope.sources[file.source].store.text(file.blob).lines
        rows: set[int] = set()
        for row, line in enumerate(lines):
            if longest_name.encode() in line:
                rows.update(row + step for step in _AROUND_A_NAME if 0 <= row + step < len(lines))
        stream = _TokenStream(_Line(f"{file.path}:{n + 1}", decode(lines[n])) for n in sorted(rows))
        same = (match.line for match in stream.shaped_like(tokens) if match.is_same)
        return [_UncitedLine(line.place, file in scope.files) for line in same]

    return [line for lines in gather(lines_in, _versions_of_cited_files(scope)) for line in lines]


def _versions_of_cited_files(scope: Scope) -> list[CitedFile]:
    paths = {(file.source, file.path) for file in scope.near_files}
    for check in scope.read:
        if check.source and check.excerpt and check.excerpt.path:
            paths.add((check.source, check.excerpt.path))
    files = []
    for tree in (*scope.cited, *scope.others):
        for source, path in sorted(paths):
            if source != tree.source:
                continue
            entry = scope.sources[source].store.lookup(tree.snapshot.tree, path)
            if entry and entry.is_file:
                files.append(CitedFile(source, path, entry.oid))
    return list(dict.fromkeys(files))


def _meant_part(line: _Line, tokens: Sequence[_Token]) -> str:
    """The line; of a long one, the part from the code's first name on."""
    name = next(token.shape for token in tokens if token.shape.isidentifier())
    start = line.text.find(name)
    if start > _SHOWN_CHARS // 2 and len(line.text.strip()) > _SHOWN_CHARS:
        return shorten("…" + line.text[start:], _SHOWN_CHARS)
    return shorten(line.text, _SHOWN_CHARS)


def _can_differ(tokens: Sequence[_Token]) -> bool:
    has_literal = any(token.value is not None for token in tokens)
    has_name = any(token.shape.isidentifier() for token in tokens)
    return len(tokens) >= _FEWEST_TOKENS and has_literal and has_name


def _tokens_of_prose(text: str) -> list[_Token]:
    return _tokens(_COMMENT.sub("", text))


def _tokens(text: str) -> list[_Token]:
    """Without a comma or semicolon that ends the text or stands before a closing bracket."""
    tokens = [_token(found) for found in _TOKEN.finditer(text)]
    kept = []
    for token, following in pairwise([*tokens, _Token(")")]):
        if not (token.shape in ",;" and following.shape in ")]}"):
            kept.append(token)
    return kept


def _token(found: re.Match[str]) -> _Token:
    text = found[0]
    if found["string"]:
        content = text.lstrip("bfru")[1:-1]
        return _Token("<string>", None if _STANDS_FOR_ANY.search(content) else content)
    if found["number"]:
        with suppress(ValueError):
            return _Token("<number>", int(text[:_LONGEST_NUMBER], 0))
        with suppress(InvalidOperation):
            return _Token("<number>", Decimal(text[:_LONGEST_NUMBER]))
        return _Token("<number>", text.lower())
    # Prose writes `timeout=5` for `timeout: 5`, and the other way round.
    return _Token("=" if text == ":" else text)
