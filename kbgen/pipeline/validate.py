"""`validate`: the rules that need neither git nor a network."""

import os
from datetime import UTC, datetime

from kbgen.checks.evidence_ids import id_problems
from kbgen.checks.prose_references import prose_references
from kbgen.checks.record_rules import duplicate_ids, record_problems
from kbgen.errors import KbgenError
from kbgen.records.base import Base
from kbgen.records.config import CONFIG_NAME
from kbgen.records.diagnostics import Diagnostic, in_order
from kbgen.records.record_files import FINDINGS
from kbgen.results import RecordResult, Report


def validate(base: Base) -> Report:
    """Check the selected records against the schema and each other."""
    found = [*base.problems, *duplicate_ids(base)]
    for record in base.records:
        found += record_problems(base, record)
        found += prose_references(record)
        found += id_problems(record)
    if not base.selected and not base.may_be_empty and all(d.rule != "no-records" for d in found):
        message = "the selection holds no record" if base.files else f"{FINDINGS}/ holds no record"
        hint = f"records are .md files under {FINDINGS}/; `kbgen new` starts one"
        found.append(Diagnostic("no-records", "error", CONFIG_NAME, 1, message, hint))

    diagnostics = in_order(found)
    by_file: dict[str, list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        by_file.setdefault(diagnostic.file, []).append(diagnostic)
    results = tuple(RecordResult(r, (), tuple(by_file.get(r.file, ()))) for r in base.records)
    return Report(base, results, diagnostics, now())


def now() -> datetime:
    """The time to stamp on results."""
    if not (epoch := os.environ.get("SOURCE_DATE_EPOCH")):
        return datetime.now(UTC).replace(microsecond=0)
    try:
        return datetime.fromtimestamp(int(epoch), UTC)
    except (ValueError, OverflowError, OSError):
        raise KbgenError(f"SOURCE_DATE_EPOCH is not a number of seconds: {epoch}") from None
