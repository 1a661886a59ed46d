"""An advisory's scores and ratings, as one of a record's four severities."""

from collections.abc import Iterator

from kbgen.authoring.importing.osv.advisory import Advisory, AffectedEntry, Score
from kbgen.records.models import SEVERITIES, FindingSeverity

_WORDS: dict[str, FindingSeverity] = {
    **{word: word for word in SEVERITIES},
    "important": "high",
    "moderate": "medium",
    "negligible": "low",
}
_NEWEST_FIRST = ("CVSS_V4", "CVSS_V3", "CVSS_V2")


def severity_of(advisory: Advisory, entries: list[AffectedEntry]) -> FindingSeverity | None:
    """The package's own before the advisory's; a stated rating before one worked out here."""
    parts: list[AffectedEntry | Advisory] = [*entries, advisory]
    words = (word.strip().lower() for part in parts for word in _ratings(part))
    return next((_WORDS[word] for word in words if word in _WORDS), None)


def _ratings(part: Advisory | AffectedEntry) -> Iterator[str]:
    yield str(part.database_specific.get("severity"))
    if isinstance(part, AffectedEntry):
        yield str(part.ecosystem_specific.get("severity"))
    for kind in _NEWEST_FIRST:
        yield from (_rating(score) for score in part.severity if score.type == kind)
    yield from (score.score for score in part.severity)


def _rating(score: Score) -> str:
    import cvss

    calculator = {"CVSS_V4": cvss.CVSS4, "CVSS_V3": cvss.CVSS3, "CVSS_V2": cvss.CVSS2}[score.type]
    try:
        return str(calculator(score.score).severities()[0])
    except cvss.CVSSError:
        return ""
