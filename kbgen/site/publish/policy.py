"""Whether a report may be published."""

from collections.abc import Iterable

from kbgen.errors import KbgenError
from kbgen.phrasing import count, did_you_mean
from kbgen.records.config import Config
from kbgen.records.diagnostics import Severity
from kbgen.results import Report


def refusal(
    report: Report,
    keep_going: bool = False,
    strict: bool = False,
    required: Iterable[str] = (),
    fail_on: Severity = "error",
) -> str | None:
    """Why `report` should not be published, if it shouldn't.

    `required` are the sources whose outage would make a worse site than the one it replaces.
    """
    total = report.summary
    if not report.base.config_ok or not report.receipts_checked:
        return "kbgen.yml has errors"
    if total["errors"] and not keep_going:
        return f"there {'is' if total['errors'] == 1 else 'are'} {count(total['errors'], 'error')}"
    if total["warnings"] and fail_on == "warning":
        return f"--fail-on warning was given, and kbgen found {count(total['warnings'], 'warning')}"
    if down := sorted(report.outages.keys() & set(required)):
        others = f" (nor could {count(len(down) - 1, 'other source')})" if down[1:] else ""
        return f"{down[0]} could not be read{others}: {report.outages[down[0]]}"
    if total["unchecked"] and strict:
        return f"{count(total['unchecked'], 'check is', 'checks are')} unchecked"
    return None


def sources_except(config: Config, excused: Iterable[str]) -> set[str]:
    """The keys of all sources but those that `--allow-outage` names."""
    keys = set(config.sources)
    for name in excused:
        if not (key := config.source_id(name)):
            hint = did_you_mean(name, config.sources) or "give a key of `sources` in kbgen.yml"
            raise KbgenError(f"--allow-outage names `{name}`, and there is no such source", hint)
        keys.discard(key)
    return keys
