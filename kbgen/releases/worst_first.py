"""The order in which findings are listed, wherever the worst should come first."""

from kbgen.records.models import SEVERITIES, FindingSeverity
from kbgen.releases.upgrades import STANDINGS, Standing


def worst_first(
    is_defect: bool, severity: FindingSeverity | None, standing: Standing = "unknown"
) -> tuple[bool, int, int]:
    """A sort key: defects first, then by severity, then by how surely the finding applies."""
    rank = len(SEVERITIES)
    if severity:
        rank = SEVERITIES.index(severity)
    return not is_defect, rank, STANDINGS.index(standing)
