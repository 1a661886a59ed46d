"""Drift as a researcher's work list, most affected finding first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from kbgen.phrasing import count, shorten
from kbgen.records.permalinks import place_label
from kbgen.report.diff_lines import diff_lines
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import Drift, DriftState, Place, RecordResult, Report

WORST_FIRST: tuple[DriftState, ...] = (
    "gone",
    "changed",
    "ambiguous",
    "unchecked",
    "moved",
    "unchanged",
)
_STYLES = {"gone": "red", "changed": "red", "ambiguous": "yellow", "unchecked": "yellow"}
_TABLE_WIDTH = 100


def render(report: Report, color: bool = False, table: bool = False, verbose: bool = False) -> str:
    """With `table`, findings by releases and each first change, in place of every difference."""
    lines = [diagnostic_text(d, color) for d in report.diagnostics if d.severity == "error"]
    results = by_urgency(report)
    if table:
        lines += _tables(report, results, color)
    for result in results:
        drifts = result.first_changes if table else result.drift
        if shown := [d for d in drifts if verbose or d.state != "unchanged"]:
            title = f"{result.record.id}: {shorten(result.record.meta.title or '', 90)}"
            lines += ["", paint(one_line(title), "bold", color)]
            lines += _entries(result, shown, color, table, verbose)
    states = Counter(drift.state for drift in report.drift)
    totals = ", ".join(f"{states[state]:,} {state}" for state in WORST_FIRST if states[state])
    names = list(dict.fromkeys(drift.to for drift in report.drift))
    against = ", ".join(names) if len(names) <= 3 else count(len(names), "release")
    total = one_line(f"{count(len(results), 'finding')} compared with {against}: {totals}.")
    lines += ["", total if results else "No line receipt, file receipt or search to follow."]
    return "\n".join(lines).lstrip("\n") + "\n"


def by_urgency(report: Report) -> list[RecordResult]:
    def urgency(result: RecordResult) -> tuple[int, ...]:
        states = Counter(drift.state for drift in result.drift if not drift.context)
        lost = sum(drift.quote_survives is False for drift in result.drift)
        broken = states["gone"] + states["changed"] + states["ambiguous"]
        return (-broken, -states["gone"] - lost, -states["moved"], -states["unchecked"])

    return sorted((result for result in report.results if result.drift), key=urgency)


def subject_of(result: RecordResult, drift: Drift) -> str:
    """The receipt or search, in a few words."""
    for citation in result.record.citations:
        if citation.link.url == drift.target and drift.kind != "search":
            return citation.link.label
    return f'search for "{shorten(drift.target, 60)}"'


def _entries(
    result: RecordResult, drifts: Iterable[Drift], color: bool, first: bool, verbose: bool
) -> Iterator[str]:
    by_line = sorted(drifts, key=lambda drift: drift.line)
    for (line, _), mine in groupby(by_line, lambda drift: (drift.line, drift.target)):
        # Releases in a row that give the same answer share a line.
        runs = [list(run) for _, run in groupby(mine, _answer)]
        yield one_line(f"{result.record.file}:{line}: {subject_of(result, runs[0][0])}")
        for run in runs:
            drift = run[-1]
            label = paint(drift.state, _STYLES.get(drift.state, "green"), color)
            where = one_line(", ".join(each.to for each in run))
            yield f"  {'first ' * first}{label} in {where}: {one_line(_detail(drift))}"
            yield from _particulars(drift, color, not first, verbose)


def _answer(drift: Drift) -> tuple[object, ...]:
    return drift.state, _detail(drift), drift.diff, drift.definition_diff, drift.candidates


def _particulars(drift: Drift, color: bool, with_diff: bool, verbose: bool) -> Iterator[str]:
    few = slice(None if verbose else 5)
    if drift.state == "moved" and drift.permalink:
        yield one_line(f"    new permalink: {drift.permalink}")
    for place in drift.candidates[few]:
        yield one_line(f"    candidate: {_place(place)}")
    for hit in drift.hits[few] if drift.state == "changed" else ():
        yield one_line(f"    hit: {hit.path}:{hit.line}: {shorten(hit.text, 70)}")
    if with_diff:
        yield from diff_lines(drift.diff or drift.definition_diff, color, verbose)


def _detail(drift: Drift) -> str:
    if not drift.place:
        return drift.message
    quote = {True: "; the quote survives", False: "; the quote is gone", None: ""}
    basis = " (by package)" if drift.basis == "package" else ""
    around = "; the code around it changed" if drift.definition_diff and not drift.diff else ""
    return f"{_place(drift.place)}{quote[drift.quote_survives]}{around}{basis}"


def _place(place: Place) -> str:
    return place_label(place.path, place.start, place.end)


def _tables(report: Report, results: list[RecordResult], color: bool) -> Iterator[str]:
    """For each source, the worst state of each finding in each release."""
    for name, source in report.sources.items():
        rows = {}
        for result in results:
            worst: dict[str, DriftState] = {}
            mine = [drift for drift in result.drift if drift.source == name]
            for drift in [d for d in mine if not d.context] or mine:
                states = (drift.state, worst.get(drift.to, "unchanged"))
                worst[drift.to] = min(states, key=WORST_FIRST.index)
            if worst:
                rows[one_line(shorten(result.record.id, 40))] = worst
        if not rows:
            continue
        left = max(map(len, [name, *rows]))
        width = max(map(len, ["unchanged", *source.compared])) + 2
        across = max((_TABLE_WIDTH - left) // width, 1)
        for start in range(0, len(source.compared), across):
            columns = source.compared[start : start + across]
            header = name.ljust(left + 2) + "".join(to.ljust(width) for to in columns)
            yield from ("", paint(one_line(header.rstrip()), "bold", color))
            for finding, worst in rows.items():
                cells = (
                    paint(worst[to], _STYLES.get(worst[to], "dim"), color)
                    + " " * (width - len(worst[to]))
                    for to in columns
                )
                yield (finding.ljust(left + 2) + "".join(cells)).rstrip()
