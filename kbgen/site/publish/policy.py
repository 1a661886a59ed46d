"""Whether a report may be published."""

from kbgen.phrasing import count
from kbgen.results import Report


def refusal(report: Report, keep_going: bool = False, strict: bool = False) -> str | None:
    """Why `report` should not be published, if it shouldn't."""
    total = report.summary
    if not report.base.config_ok or not report.receipts_checked:
        return "kbgen.yml has errors"
    if total["errors"] and not keep_going:
        return f"there {'is' if total['errors'] == 1 else 'are'} {count(total['errors'], 'error')}"
    if total["unchecked"] and strict:
        return f"{count(total['unchecked'], 'check is', 'checks are')} unchecked"
    return None
