"""How a channel or a version that the author states stood up to its check.

A page shows such a value in several places, and must not show it as a fact in any if it failed.
"""

from kbgen.records.record import Citation
from kbgen.results import Check, RecordResult


def check_of(
    result: RecordResult, kind: str, value: str | None, citation: Citation | None = None
) -> Check | None:
    """The check of a value in the record's own fields, or else in those of `citation`."""
    receipt_lines = {cited.line for cited in result.record.citations}
    for check in result.checks:
        if check.kind != kind or check.target != value:
            continue
        if citation and check.line == citation.line:
            return check
        if not citation and check.line not in receipt_lines:
            return check
    return None


def has_failed(
    result: RecordResult, kind: str, value: str | None, citation: Citation | None = None
) -> bool:
    check = check_of(result, kind, value, citation)
    return check is not None and check.status == "failed"
