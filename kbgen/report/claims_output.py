"""What `kbgen claims` prints."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal

from typing_extensions import TypedDict

from kbgen.phrasing import count, shorten
from kbgen.report import text
from kbgen.report.json_v1 import Diagnostic, diagnostic_entry
from kbgen.report.terminal import one_line, paint
from kbgen.results import CheckStatus, LinkedEvidence, Report, SentenceResult

_SHOWN_LINES = 8
"""Of each excerpt, unless all are asked for."""
_SHOWN_CHARS = 160


class EvidenceRow(TypedDict):
    target: str
    excerpt: str | None
    words: str
    id: str | None
    status: CheckStatus
    message: str


class ClaimRow(TypedDict):
    finding: str
    file: str
    line: int
    field: str | None
    text: str
    evidence: list[EvidenceRow]


class ClaimsReport(TypedDict):
    """What `kbgen claims` prints with `--format json`."""

    format: Literal[1]
    claims: list[ClaimRow]
    diagnostics: list[Diagnostic]


def as_json(report: Report, sentences: Sequence[SentenceResult]) -> str:
    result: ClaimsReport = {
        "format": 1,
        "claims": [_claim_row(sentence) for sentence in sentences],
        "diagnostics": [diagnostic_entry(found) for found in report.diagnostics],
    }
    return json.dumps(result, indent=2) + "\n"


def as_text(report: Report, sentences: Sequence[SentenceResult], color: bool, verbose: bool) -> str:
    lines: list[str] = []
    for sentence in sentences:
        place = paint(one_line(f"{sentence.record.file}:{sentence.line}:"), "bold", color)
        lines.append(f"{place} {one_line(sentence.text)}")
        if not sentence.evidence:
            lines.append(paint("  no evidence", "dim", color))
        for evidence in sentence.evidence:
            lines += _evidence_lines(sentence, evidence, color, verbose)
    backed = sum(bool(sentence.evidence) for sentence in sentences)
    total = f"{count(len(sentences), 'sentence')}, {backed:,} of them with evidence."
    return "\n".join([*lines, "", text.render(report, color) + total]) + "\n"


def _claim_row(sentence: SentenceResult) -> ClaimRow:
    rows = [
        EvidenceRow(
            target=each.target,
            excerpt=each.excerpt,
            words=each.words,
            id=each.id,
            status=each.status,
            message=each.message,
        )
        for each in sentence.evidence
    ]
    return ClaimRow(
        finding=sentence.record.id,
        file=sentence.record.file,
        line=sentence.line,
        field=sentence.field,
        text=sentence.text,
        evidence=rows,
    )


def _evidence_lines(
    sentence: SentenceResult, evidence: LinkedEvidence, color: bool, verbose: bool
) -> Iterator[str]:
    heading = evidence.target
    if evidence.words not in (sentence.text, evidence.target):
        heading = f'"{evidence.words}": {heading}'
    yield f"  {paint(one_line(heading), 'cyan', color)}"
    yield one_line(f"    {evidence.status}: {evidence.message}")
    lines = evidence.excerpt.split("\n") if evidence.excerpt else []
    shown = lines if verbose else _around(lines, evidence.quote_row)
    for line in shown:
        is_long = len(line) > _SHOWN_CHARS and not verbose
        yield one_line(f"    | {shorten(line, _SHOWN_CHARS) if is_long else line}")
    if len(shown) < len(lines):
        yield f"    ({count(len(lines) - len(shown), 'more line')}; -v shows all)"


def _around(lines: Sequence[str], row: int) -> Sequence[str]:
    first = max(min(row - _SHOWN_LINES // 2, len(lines) - _SHOWN_LINES), 0)
    return lines[first : first + _SHOWN_LINES]
