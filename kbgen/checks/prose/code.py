"""`code-differs`: code in the prose that is a cited line, but for a number or a string."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from kbgen.checks.prose.scope import CitedFile, Scope
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import diffs
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import shorten
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.prose import CODE, Code, Passage
from kbgen.records.record import Record
from kbgen.tracking.diff_quotes import diff_rows

_TOKEN = re.compile(
    r"""(?P<string>(?<!\w)[bfru]?(?:"(?:\\.|[^"\\]){0,300}+"|'(?:\\.|[^'\\]){0,300}+'))"""
    r"|(?P<number>\d[\w]*+(?:\.\d\w*+)*+)|[^\W\d]\w*+|[=!<>]=+|\S"
)
_ANNOTATION = re.compile(r"(?<=\w): ?[\w.\[\]<>|&' ]{1,60}?(?= ?=[^=>])")
_COMMENT = re.compile(r"\s(?:#|//)\s.*")
_ASSIGNMENT = re.compile(
    r"\b(?=\w{0,99}?(?:_|[A-Z]{3}|[a-z][A-Z]))[^\W\d]\w*+ ?= ?"
    r"""(?:\d\w*(?:\.\d+)*|"[^"]{0,300}"|'[^']{0,300}')"""
)
_STANDS_FOR_ANY = re.compile(r"\.\.\.|…|<.*>")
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
_NOT_THE_SOURCE = re.compile(
    rf"(?:{_ADVICE}).{{0,80}}$|(?:{_SUPPOSED})[^,]{{0,40}}$"
    rf"|(?:\b(?:was|from|to|with|old|not|instead of|rather than):?|{CODE} (?:→|->|or)) $",
    re.I,
)
_THE_SOURCE = re.compile(
    r"\b(?:defaults to|default is|(?:ships|comes) with|hard-?cod\w+(?: to| as)?):? $", re.I
)
_LONGEST_LINE = 2000
_MOST_WRONG = 10
_MOST_ADDED = 1000
"""A file that gains more lines in one commit is most likely generated."""


class _Token(NamedTuple):
    shape: str
    """Its text; for a literal, its kind."""
    value: object = None


class _Line(NamedTuple):
    place: str
    text: str


def claimed_code(passages: Iterable[Passage]) -> Iterator[Code]:
    """Code that has a name and a literal, and is given as what the source says."""
    for code in (code for passage in passages for code in _code_in(passage)):
        if (
            len(code.text) <= _LONGEST_LINE
            and _can_differ(_tokens(_COMMENT.sub("", code.text)))
            and (_THE_SOURCE.search(code.before) or not _NOT_THE_SOURCE.search(code.before))
        ):
            yield code


def _code_in(passage: Passage) -> Iterator[Code]:
    yield from passage.code
    # A title may well hold `NAME = 8` without backticks.
    for bare in _ASSIGNMENT.finditer(passage.text) if "=" in passage.text else ():
        yield Code(bare[0], passage.line_of(bare[0]), *passage.around(*bare.span()))


def differing_code(record: Record, claimed: Sequence[Code], scope: Scope) -> Iterator[Diagnostic]:
    """Raises UnavailableError."""
    cited = _Stream(_cited_lines(scope))
    said = {code.text: _tokens(_COMMENT.sub("", code.text)) for code in claimed}
    matches = {text: list(cited.shaped_like(tokens)) for text, tokens in said.items()}
    told_truly = {line for alike in matches.values() for line, same in alike if same}
    wrong = [text for text, alike in matches.items() if alike and not any(s for _, s in alike)]
    wrong = wrong[:_MOST_WRONG]
    elsewhere = gather(lambda text: _uncited_lines(said[text], scope), wrong)
    for code in (code for code in claimed if code.text in wrong):
        tokens, line = said[code.text], matches[code.text][0][0]
        uncited = elsewhere[wrong.index(code.text)]
        # It is of another version of the file, or of a second place beside the cited one.
        if uncited and (line in told_truly or not all(is_cited for _, is_cited in uncited)):
            continue
        message = f'`{shorten(code.text)}` is not what {line.place} says: "{_near(line, tokens)}"'
        hint = "copy the value from the cited line; if it is advice, say so, as in: set `…`"
        if uncited:
            hint = (
                f"copy the value from the cited line, or cite {uncited[0][0]}, which has this one"
            )
        yield record.problem("code-differs", code.line, message, hint)


class _Stream:
    """Lines as one run of tokens, so that layout makes no difference."""

    def __init__(self, lines: Iterable[_Line]) -> None:
        self._views: tuple[list[tuple[_Token, _Line]], ...] = ([], [])
        for line in lines:
            text = line.text[:_LONGEST_LINE]
            for view, each in zip(self._views, (text, _ANNOTATION.sub("", text)), strict=True):
                view += ((token, line) for token in _tokens(each))

    def shaped_like(self, tokens: Sequence[_Token]) -> Iterator[tuple[_Line, bool]]:
        """Each place that differs at most in its literals, and whether those are equal too."""
        for view in self._views:
            for start in (n for n, (first, _) in enumerate(view) if first.shape == tokens[0].shape):
                run, rest = view[start : start + len(tokens)], view[start + len(tokens) :][:1]
                if [token.shape for token, _ in run] != [token.shape for token in tokens]:
                    continue
                pairs = zip(tokens, run, strict=True)
                wrong = [
                    line for said, (real, line) in pairs if said.value not in (None, real.value)
                ]
                # `TIMEOUT = 300` may well be right for `TIMEOUT = 5 * 60`.
                is_sum = rest and rest[0][0].shape in "*+/<" and rest[0][1] is run[-1][1]
                if not (wrong and is_sum and tokens[-1].value is not None):
                    yield (wrong[0], False) if wrong else (run[0][1], True)


def _cited_lines(scope: Scope) -> Iterator[_Line]:
    for check in scope.read:
        if (excerpt := check.excerpt) and check.citation:
            link = check.citation.link
            for number, text in enumerate(excerpt.lines, excerpt.start):
                if excerpt.kind == "lines":
                    yield _Line(f"{link.path}:{number}", text)
                else:
                    yield _Line(link.label, text[1:] if excerpt.kind == "diff" else text)
    for added in gather(lambda edit: _added_lines(scope, *edit), scope.edits):
        yield from added


def _added_lines(scope: Scope, source: str, change: diffs.Change) -> list[_Line]:
    rows = diff_rows(scope.sources[source].store, change)
    added = [_Line(f"{change.path}:{row.new}", row.text) for row in rows if row.side == "+"]
    return added if len(added) <= _MOST_ADDED else []


def _uncited_lines(tokens: Sequence[_Token], scope: Scope) -> list[tuple[str, bool]]:
    """Where any version of a cited file says just this, and whether that version is a cited one."""
    paths = {(file.source, file.path) for file in scope.near_files}
    paths |= {(c.source or "", c.excerpt.path) for c in scope.read if c.excerpt and c.excerpt.path}
    word = max((token.shape for token in tokens if token.shape.isidentifier()), key=len).encode()

    def places_in(file: CitedFile) -> list[tuple[str, bool]]:
        lines = scope.sources[file.source].store.text(file.blob).lines
        near = {n + step for n, line in enumerate(lines) if word in line for step in range(-3, 9)}
        rows = (n for n in sorted(near) if 0 <= n < len(lines))
        stream = _Stream(_Line(f"{file.path}:{n + 1}", decode(lines[n])) for n in rows)
        return [
            (line.place, file in scope.files) for line, same in stream.shaped_like(tokens) if same
        ]

    files = [
        CitedFile(source, path, entry.oid)
        for tree in (*scope.cited, *scope.others)
        for source, path in sorted(paths)
        if source == tree.source
        and (entry := scope.sources[source].store.lookup(tree.snapshot.tree, path))
        and entry.is_file
    ]
    return [place for places in gather(places_in, dict.fromkeys(files)) for place in places]


def _near(line: _Line, tokens: Sequence[_Token]) -> str:
    """The line; of a long one, the part that is meant."""
    word = next(token.shape for token in tokens if token.shape.isidentifier())
    at = line.text.find(word)
    return shorten("…" + line.text[at:] if at > 40 and len(line.text.strip()) > 80 else line.text)


def _can_differ(tokens: Sequence[_Token]) -> bool:
    return (
        len(tokens) >= 3
        and any(token.value is not None for token in tokens)
        and any(token.shape.isidentifier() for token in tokens)
    )


def _tokens(text: str) -> list[_Token]:
    tokens = [_token(found) for found in _TOKEN.finditer(text)]
    # A call may be cut short, or have a comma before its bracket.
    pairs = zip(tokens, [*tokens[1:], _Token(")")], strict=False)
    return [one for one, then in pairs if not (one.shape in ",;" and then.shape in ")]}")]


def _token(found: re.Match[str]) -> _Token:
    text = found[0]
    if found["string"]:
        content = text.lstrip("bfru")[1:-1]
        return _Token("<string>", None if _STANDS_FOR_ANY.search(content) else content)
    if found["number"]:
        with suppress(ValueError):
            return _Token("<number>", int(text[:100], 0))
        with suppress(InvalidOperation):
            return _Token("<number>", Decimal(text[:100]))
        return _Token("<number>", text.lower())
    # Prose writes `timeout=5` for `timeout: 5`, and the other way round.
    return _Token("=" if text == ":" else text)
