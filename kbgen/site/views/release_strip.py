"""A finding's strip of releases, and what differs in each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from markupsafe import Markup

from kbgen.results import Drift
from kbgen.site import addresses
from kbgen.site.render.excerpts import diff_html
from kbgen.site.render.templating import macro
from kbgen.site.views import evidence_state
from kbgen.site.views.entries import PublishedRecord, PublishedSource
from kbgen.site.views.evidence_state import ReleaseCell


@dataclass(frozen=True, slots=True)
class ShownDrift:
    drift: Drift
    name: str
    anchor: str
    shape: str
    word: str

    @property
    def diff(self) -> Markup:
        return Markup(diff_html(self.drift.diff or ""))


@dataclass(frozen=True)
class ReleaseRun:
    """Neighbouring releases in which the cited code stands alike, newest first."""

    anchor: str
    cells: Sequence[ReleaseCell]
    changes: Sequence[ShownDrift]

    @property
    def names(self) -> str:
        return ", ".join(cell.release for cell in self.cells)

    def changes_html(self, finding_page: str) -> Markup:
        """Its changes, with links to the receipts on the page at the address `finding_page`."""
        # Text is escaped, so only a link can have this form.
        return Markup(self._html.replace('<a href="#', f'<a href="{finding_page}#'))

    @cached_property
    def _html(self) -> str:
        return str(macro("changes.html", "rows")(self.changes))


@dataclass(frozen=True, slots=True)
class Strip:
    source: PublishedSource
    own: bool
    """Whether it is the source that the finding is about."""
    runs: Sequence[ReleaseRun]
    """Newest first."""
    compared: bool
    """False if the code is unchecked in every release."""


def has_differences(drifts: Iterable[Drift]) -> bool:
    """Whether there is anything to put on a page of differences."""
    return any(d.source and d.state not in ("unchanged", "unchecked") for d in drifts)


def strips_of(entry: PublishedRecord, sources: Mapping[str, PublishedSource]) -> list[Strip]:
    """One for each source that the finding cites, its own first."""
    strips = []
    for key, found in entry.releases.items():
        source = sources[key]
        if cells := [found[name] for name in source.result.compared if name in found]:
            own = source is entry.source
            runs = list(_runs(entry, cells, "" if own else f"{key}-"))
            strips.append(
                Strip(source, own, runs, any(cell.state != "unchecked" for cell in cells))
            )
    return sorted(strips, key=lambda strip: not strip.own)


def _runs(
    entry: PublishedRecord, cells: Sequence[ReleaseCell], prefix: str
) -> Iterator[ReleaseRun]:
    names = _names(entry)
    for _, group in groupby(reversed(cells), _outcome):
        alike = list(group)
        changes = [
            ShownDrift(
                d, *names[d.line, d.target], *evidence_state.shape_and_word(d.state, d.later)
            )
            for d in alike[0].drift
            if d.state != "unchanged" and not (d.context and d.state == "unchecked")
        ]
        yield ReleaseRun(addresses.release_anchor(prefix + alike[0].release), alike, changes)


def _outcome(cell: ReleaseCell) -> object:
    return [(d.state, d.later, d.place, d.diff, d.candidates, d.hits) for d in cell.drift]


def _names(entry: PublishedRecord) -> dict[tuple[int, str], tuple[str, str]]:
    """The name and anchor of each receipt and search, by what a Drift knows of it."""
    names = {}
    for number, citation in enumerate(entry.record.citations, 1):
        names[citation.line, citation.receipt.url] = (f"Receipt {number}", f"receipt-{number}")
    searches = (check for check in entry.result.checks if check.kind == "search")
    for number, check in enumerate(searches, 1):
        names[check.line, check.target] = (f"Search {number}", f"search-{number}")
    return names
