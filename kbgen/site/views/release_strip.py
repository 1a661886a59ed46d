"""A finding's strip of releases, and what differs in each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from kbgen.results import Drift
from kbgen.site import addresses
from kbgen.site.render.excerpts import diff_html
from kbgen.site.render.templating import macro
from kbgen.site.views import evidence_state
from kbgen.site.views.entries import PublishedRecord, PublishedSource
from kbgen.site.views.evidence_state import ReleaseCell

# A longer diff starts folded, so that the next receipt's row stays in sight.
_MOST_UNFOLDED_LINES = 15


class ShownDiff(NamedTuple):
    title: str
    text: str
    shown_under: str | None
    """The earlier receipt in this release that has the same diff, as those in one definition do."""

    @property
    def html(self) -> Markup:
        return Markup(diff_html(self.text))

    @property
    def is_short(self) -> bool:
        return self.text.count("\n") <= _MOST_UNFOLDED_LINES


class _Followed(NamedTuple):
    """A receipt or a search, as its finding's page shows it."""

    name: str
    anchor: str
    definition: str | None = None


@dataclass(frozen=True, slots=True)
class ShownDrift:
    drift: Drift
    name: str
    anchor: str
    shape: str
    word: str
    diffs: Sequence[ShownDiff]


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
    for drift in drifts:
        if drift.source and (
            drift.definition_diff or drift.state not in ("unchanged", "unchecked")
        ):
            return True
    return False


def strips_of(entry: PublishedRecord, sources: Mapping[str, PublishedSource]) -> list[Strip]:
    """One for each source that the finding cites, its own first."""
    strips = []
    for key, by_name in entry.releases.items():
        source = sources[key]
        cells = [by_name[name] for name in source.result.compared if name in by_name]
        if not cells:
            continue
        own = source is entry.source
        runs = list(_runs(entry, cells, "" if own else f"{key}-"))
        compared = any(cell.state != "unchecked" for cell in cells)
        strips.append(Strip(source, own, runs, compared))
    return sorted(strips, key=lambda strip: not strip.own)


def _runs(
    entry: PublishedRecord, cells: Sequence[ReleaseCell], prefix: str
) -> Iterator[ReleaseRun]:
    followed = _followed(entry)
    for _, group in groupby(reversed(cells), _outcome):
        alike = list(group)
        changes = []
        shown: dict[tuple[str, ...], str] = {}
        for drift in filter(_is_worth_a_row, alike[0].drift):
            mark = evidence_state.shape_and_word(evidence_state.shown_state(drift), drift.later)
            receipt = followed[drift.line, drift.target]
            diffs = list(_diffs(drift, receipt, shown))
            changes.append(ShownDrift(drift, receipt.name, receipt.anchor, *mark, diffs))
        yield ReleaseRun(addresses.release_anchor(prefix + alike[0].release), alike, changes)


def _is_worth_a_row(drift: Drift) -> bool:
    if drift.state == "unchanged":
        return bool(drift.definition_diff)
    return not (drift.context and drift.state == "unchecked")


def _outcome(cell: ReleaseCell) -> object:
    return [
        (d.state, d.later, d.place, d.diff, d.definition_diff, d.candidates, d.hits)
        for d in cell.drift
    ]


def _diffs(
    drift: Drift, receipt: _Followed, shown: dict[tuple[str, ...], str]
) -> Iterator[ShownDiff]:
    """Of the cited lines, and of the definition around them where that shows more.

    `shown` gathers each diff's edits, with the name of the first receipt that has them.
    """
    around = f"`{receipt.definition}`" if receipt.definition else "the code around them"
    for where, diff in (("the cited lines", drift.diff), (around, drift.definition_diff)):
        if not diff:
            continue
        edits = tuple(line for line in diff.split("\n") if line.startswith(("+", "-")))
        first = shown.get(edits)
        if first != receipt.name:
            shown.setdefault(edits, receipt.name)
            yield ShownDiff(f"The difference in {where}", diff, first)


def _followed(entry: PublishedRecord) -> dict[tuple[int, str], _Followed]:
    """Each receipt and search, by what a Drift knows of it."""
    checks = entry.result.checks
    definitions = {(check.line, check.target): check.definition for check in checks}
    followed = {}
    for number, citation in enumerate(entry.record.citations, 1):
        key = (citation.line, citation.receipt.url)
        followed[key] = _Followed(f"Receipt {number}", f"receipt-{number}", definitions.get(key))
    searches = (check for check in checks if check.kind == "search")
    for number, check in enumerate(searches, 1):
        followed[check.line, check.target] = _Followed(f"Search {number}", f"search-{number}")
    return followed
