"""A finding's strip of releases, and what differs in each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from kbgen.checks.results import Drift
from kbgen.site import standing
from kbgen.site.catalog import Catalog, Entry, SourceEntry
from kbgen.site.excerpts import diff_html
from kbgen.site.standing import InRelease

_HUNK_HEADER = re.compile("^@@.*", re.M)


@dataclass(frozen=True, slots=True)
class Change:
    drift: Drift
    name: str
    anchor: str
    shape: str
    word: str
    diff: Markup | None
    same_as: str | None
    """Another release under which the page already shows this diff."""


@dataclass(frozen=True, slots=True)
class Run:
    """Neighbouring releases in which the cited code stands alike."""

    cells: Sequence[InRelease]
    changes: Sequence[Change]


@dataclass(frozen=True, slots=True)
class Strip:
    source: SourceEntry
    cells: Sequence[InRelease]
    newest: InRelease
    runs: Sequence[Run]
    """Newest first."""


def strips_of(entry: Entry, catalog: Catalog) -> list[Strip]:
    """One for each source that the finding cites, its own first."""
    strips = []
    for key, found in entry.releases.items():
        known = catalog.report.sources.get(key)
        cells = [found[name] for name in (known.compared if known else found) if name in found]
        if cells and key in catalog.sources:
            strips.append(Strip(catalog.sources[key], cells, cells[-1], list(_runs(entry, cells))))
    return sorted(strips, key=lambda strip: strip.source is not entry.source)


def _runs(entry: Entry, cells: Sequence[InRelease]) -> Iterator[Run]:
    names = _names(entry)
    shown: dict[str, str] = {}
    for _, group in groupby(reversed(cells), _outcome):
        alike = list(group)[::-1]
        last = alike[-1]
        changes = []
        for drift in last.drift:
            if drift.state == "unchanged" or (drift.line, drift.target) not in names:
                continue
            diff = same_as = None
            if drift.diff and not (same_as := shown.get(lines := _HUNK_HEADER.sub("", drift.diff))):
                shown[lines] = last.release
                diff = Markup(diff_html(drift.diff))
            words = standing.shape_and_word(drift.state, drift.later)
            changes.append(Change(drift, *names[drift.line, drift.target], *words, diff, same_as))
        yield Run(alike, changes)


def _outcome(cell: InRelease) -> object:
    return [(d.state, d.later, d.place, d.diff, d.candidates, d.hits) for d in cell.drift]


def _names(entry: Entry) -> dict[tuple[int, str], tuple[str, str]]:
    """The name and anchor of each receipt and search, by what a Drift knows of it."""
    names = {}
    for number, citation in enumerate(entry.result.record.citations, 1):
        names[citation.line, citation.receipt.url] = (f"Receipt {number}", f"receipt-{number}")
    searches = (check for check in entry.result.checks if check.kind == "search")
    for number, check in enumerate(searches, 1):
        names[check.line, check.target] = (f"Search {number}", f"search-{number}")
    return names
