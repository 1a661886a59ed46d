"""Drift as a researcher's work list, most affected finding first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from kbgen.phrasing import count, shorten
from kbgen.records.permalinks import place_label
from kbgen.report.diff_lines import diff_lines
from kbgen.report.drift_table import STYLES, WORST_FIRST, tables
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import Drift, Place, RecordResult, Report

# These keep the list short enough to scan. `--verbose` shows every candidate and hit.
_MOST_PLACES = 5
_MOST_RELEASES_NAMED = 3
_TITLE_CHARS = 90
_HIT_CHARS = 70


def render(report: Report, color: bool = False, table: bool = False, verbose: bool = False) -> str:
    """With `table`, findings by releases and each first change, in place of every difference."""
    lines = []
    for found in report.diagnostics:
        if found.severity == "error":
            lines.append(diagnostic_text(found, color))
    results = by_urgency(report)
    if table:
        lines += tables(report, results, color)
    for result in results:
        drifts = result.first_changes if table else list(result.drift)
        if not verbose:
            drifts = [drift for drift in drifts if drift.state != "unchanged"]
        if drifts:
            title = shorten(result.record.meta.title or "", _TITLE_CHARS)
            lines += ["", paint(one_line(f"{result.record.id}: {title}"), "bold", color)]
            lines += _entries(result, drifts, color, table, verbose)
    lines += ["", _total(report, len(results))]
    return "\n".join(lines).lstrip("\n") + "\n"


def _total(report: Report, findings: int) -> str:
    if not findings:
        return "No line receipt, file receipt or search to follow."
    states = Counter(drift.state for drift in report.drift)
    tally = ", ".join(f"{states[state]:,} {state}" for state in WORST_FIRST if states[state])
    releases = list(dict.fromkeys(drift.to for drift in report.drift))
    against = ", ".join(releases)
    if len(releases) > _MOST_RELEASES_NAMED:
        against = count(len(releases), "release")
    return one_line(f"{count(findings, 'finding')} compared with {against}: {tally}.")


def by_urgency(report: Report) -> list[RecordResult]:
    """The findings that have something to follow, with the most broken evidence first."""
    followed = [result for result in report.results if result.drift]
    return sorted(followed, key=_urgency, reverse=True)


def _urgency(result: RecordResult) -> tuple[int, ...]:
    states = Counter(drift.state for drift in result.drift if not drift.context)
    lost_quotes = sum(drift.quote_survives is False for drift in result.drift)
    broken = states["gone"] + states["changed"] + states["ambiguous"]
    return broken, states["gone"] + lost_quotes, states["moved"], states["unchecked"]


def subject_of(result: RecordResult, drift: Drift) -> str:
    """The receipt or search, in a few words."""
    for citation in result.record.citations:
        if citation.link.url == drift.target and drift.kind != "search":
            return citation.link.label
    return f'search for "{shorten(drift.target, 60)}"'


def _entries(
    result: RecordResult, drifts: Iterable[Drift], color: bool, only_first: bool, verbose: bool
) -> Iterator[str]:
    """With `only_first`, `drifts` are first changes, and are shown without their diffs."""
    by_line = sorted(drifts, key=lambda drift: drift.line)
    for (line, _), of_receipt in groupby(by_line, lambda drift: (drift.line, drift.target)):
        # Releases in a row that give the same answer share a line.
        runs = [list(run) for _, run in groupby(of_receipt, _answer)]
        yield one_line(f"{result.record.file}:{line}: {subject_of(result, runs[0][0])}")
        for run in runs:
            drift = run[-1]
            label = paint(drift.state, STYLES.get(drift.state, "green"), color)
            if only_first:
                label = f"first {label}"
            releases = one_line(", ".join(each.to for each in run))
            yield f"  {label} in {releases}: {one_line(_detail(drift))}"
            yield from _places_to_look(drift, verbose)
            if not only_first:
                yield from diff_lines(drift.diff or drift.definition_diff, color, verbose)


def _answer(drift: Drift) -> tuple[object, ...]:
    return drift.state, _detail(drift), drift.diff, drift.definition_diff, drift.candidates


def _places_to_look(drift: Drift, verbose: bool) -> Iterator[str]:
    most = None if verbose else _MOST_PLACES
    if drift.state == "moved" and drift.permalink:
        yield one_line(f"    new permalink: {drift.permalink}")
    for place in drift.candidates[:most]:
        yield one_line(f"    candidate: {_place(place)}")
    if drift.state == "changed":
        for hit in drift.hits[:most]:
            yield one_line(f"    hit: {hit.path}:{hit.line}: {shorten(hit.text, _HIT_CHARS)}")


def _detail(drift: Drift) -> str:
    if not drift.place:
        return drift.message
    detail = _place(drift.place)
    if drift.quote_survives:
        detail += "; the quote survives"
    elif drift.quote_survives is False:
        detail += "; the quote is gone"
    if drift.definition_diff and not drift.diff:
        detail += "; the code around it changed"
    if drift.basis == "package":
        detail += " (by package)"
    return detail


def _place(place: Place) -> str:
    return place_label(place.path, place.start, place.end)
