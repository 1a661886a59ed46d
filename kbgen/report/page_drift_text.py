"""`drift --pages` for a person at a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from kbgen.phrasing import count
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import Drift, Report

_STYLES = {"gone": "red", "changed": "red", "unchecked": "yellow"}
_DIFF_STYLES = {"-": "red", "+": "green"}
_DIFF_WIDTH = 92


def render(report: Report, color: bool = False, verbose: bool = False) -> str:
    """Each page that differs or couldn't be read; with `verbose`, every page."""
    lines = [diagnostic_text(d, color) for d in report.diagnostics if d.severity == "error"]
    for result in report.results:
        for drift in result.drift:
            if verbose or drift.state != "unchanged" or drift.diff:
                lines += _entry(result.record.file, drift, color)
    if lines:
        lines.append("")
    return "\n".join([*lines, *_totals(report)]) + "\n"


def _entry(file: str, drift: Drift, color: bool) -> Iterator[str]:
    state = paint(drift.state, _STYLES.get(drift.state, "green"), color)
    yield one_line(f"{file}:{drift.line}: {drift.target}")
    yield f"  {state}: {one_line(drift.message)}"
    if drift.permalink:
        yield one_line(f"    it now leads to {drift.permalink}")
    for row in (drift.diff or "").split("\n")[1:]:
        sign = row[0]
        for piece in textwrap.wrap(row[1:], _DIFF_WIDTH):
            yield "    | " + paint(one_line(sign + piece), _DIFF_STYLES[sign], color)


def _totals(report: Report) -> Iterator[str]:
    states = Counter(drift.state for drift in report.drift)
    if states:
        tally = ", ".join(f"{number:,} {state}" for state, number in states.most_common())
        yield f"{count(states.total(), 'receipt')} compared with the web: {tally}."
    else:
        yield "No web page to compare."
    listed = sum(len(result.record.page_citations) for result in report.results)
    if left_out := listed - states.total():
        links = count(left_out, "link has", "links have")
        yield f"{links} neither a quote nor a copy; `kbgen pin --pages` saves one."
