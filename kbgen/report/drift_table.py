"""Drift as a table: the worst state of each finding in each release."""

from collections.abc import Iterator, Mapping, Sequence

from kbgen.phrasing import shorten
from kbgen.report.terminal import one_line, paint
from kbgen.results import DriftState, RecordResult, Report

WORST_FIRST: tuple[DriftState, ...] = (
    "gone",
    "changed",
    "ambiguous",
    "unchecked",
    "moved",
    "unchanged",
)
STYLES = {"gone": "red", "changed": "red", "ambiguous": "yellow", "unchecked": "yellow"}
_TABLE_WIDTH = 100
"""Releases that don't fit go into a further table, so that a terminal wraps no row."""
_ID_CHARS = 40
_GAP = 2

_Row = dict[str, DriftState]


def tables(report: Report, results: list[RecordResult], color: bool) -> Iterator[str]:
    """The lines of each source's tables."""
    for name, source in report.sources.items():
        rows = {}
        for result in results:
            if row := _worst_by_release(result, name):
                rows[one_line(shorten(result.record.id, _ID_CHARS))] = row
        if rows:
            yield from _source_tables(name, source.compared, rows, color)


def _worst_by_release(result: RecordResult, source: str) -> _Row:
    """Context receipts count only if the finding has nothing else in this source."""
    drifts = [drift for drift in result.drift if drift.source == source]
    evidence = [drift for drift in drifts if not drift.context]
    worst: _Row = {}
    for drift in evidence or drifts:
        so_far = worst.get(drift.to, "unchanged")
        worst[drift.to] = min(drift.state, so_far, key=WORST_FIRST.index)
    return worst


def _source_tables(
    source: str, releases: Sequence[str], rows: Mapping[str, _Row], color: bool
) -> Iterator[str]:
    id_width = max(map(len, [source, *rows]))
    cell_width = max(map(len, [*WORST_FIRST, *releases])) + _GAP
    per_table = max((_TABLE_WIDTH - id_width) // cell_width, 1)
    for start in range(0, len(releases), per_table):
        columns = releases[start : start + per_table]
        header = source.ljust(id_width + _GAP)
        for release in columns:
            header += release.ljust(cell_width)
        yield ""
        yield paint(one_line(header.rstrip()), "bold", color)
        for finding, row in rows.items():
            line = finding.ljust(id_width + _GAP)
            for release in columns:
                line += _cell(row[release], cell_width, color)
            yield line.rstrip()


def _cell(state: DriftState, width: int, color: bool) -> str:
    # Padded by hand, since colour codes would count towards `ljust`.
    return paint(state, STYLES.get(state, "dim"), color) + " " * (width - len(state))
