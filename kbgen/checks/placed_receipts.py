"""Receipts and searches as the checks of `versions` and `channel` see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

from kbgen import limits
from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.search_presence import search_on_main, search_presence
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import shorten
from kbgen.records.dates import spell
from kbgen.releases.answers import Evidence, Presence
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.default_branch import OnMain, on_main
from kbgen.releases.presence import presence, within_reach
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Basis


@dataclass(frozen=True)
class PlacedReceipt:
    """A receipt that release checks judge."""

    outcome: ReceiptResult
    index: SourceIndex
    evidence: Evidence

    @property
    def tag(self) -> str | None:
        return self.evidence.tag

    @property
    def is_read(self) -> bool:
        return self.evidence.kind != "unread"

    @property
    def is_context(self) -> bool:
        citation = self.outcome.check.citation
        return bool(citation and citation.receipt.role == "context")

    @property
    def is_whole_changelog(self) -> bool:
        """It stands for the sections that `versions` names, and cites no entry in them."""
        excerpt = self.outcome.check.excerpt
        is_entry = self.outcome.check.kind == "lines" or (excerpt and excerpt.quote)
        return bool(self.outcome.sections) and not is_entry

    @property
    def name(self) -> str:
        assert self.outcome.check.citation
        return self.outcome.check.citation.link.label

    def at(self, release: int) -> Presence:
        """For a release that the record names."""
        return presence(self.index, self.evidence, ReleaseSet.of(release))

    def presence(self, among: ReleaseSet) -> Presence:
        """For releases that the record doesn't name. Only those within reach are looked at."""
        reach = within_reach(self.index, self.evidence, among)
        return presence(self.index, self.evidence, among & reach)

    def on_main(self, start: int, end: int) -> OnMain:
        """Raises UnavailableError."""
        return on_main(self.index, self.evidence, start, end)


class PlacedSearch(PlacedReceipt):
    """A search that didn't fail at its own pin. A release holds it if the result is the same."""

    @property
    def name(self) -> str:
        return f'the search for "{shorten(self.outcome.check.target, 40)}"'

    def at(self, release: int) -> Presence:
        return self._run(ReleaseSet.of(release))

    def presence(self, among: ReleaseSet) -> Presence:
        releases = self.index.releases
        packages = list(among - releases.tagged)[-limits.PACKAGES_EACH_WAY :]
        return self._run((among & releases.tagged) | ReleaseSet.of(*packages))

    def on_main(self, start: int, end: int) -> OnMain:
        run = self.outcome.check.search
        return search_on_main(run, self.index, start, end) if run and self.is_read else OnMain(None)

    def _run(self, among: ReleaseSet) -> Presence:
        if not (self.is_read and (run := self.outcome.check.search)):
            return presence(self.index, self.evidence, among)
        return search_presence(run, self.index, among).presence


def routes(receipts: Sequence[PlacedReceipt], release: int) -> str:
    """What proved that a release holds them."""

    def route(placed: PlacedReceipt) -> str:
        if placed.is_whole_changelog:
            return "its section of the changelog has a name or a quotation from the finding"
        return "the cited tag" if placed.tag else placed.at(release).reason(release).text

    return "; ".join(dict.fromkeys(gather(route, receipts)))


def held_by_all(receipts: Sequence[PlacedReceipt], among: ReleaseSet) -> ReleaseSet:
    """Those of the releases that hold all the evidence; where that is only tags, those tags."""
    if untagged := [placed for placed in receipts if not placed.tag]:
        return reduce(and_, gather(lambda placed: placed.presence(among).held, untagged))
    tags = {placed.tag for placed in receipts if placed.is_read}
    releases = receipts[0].index.releases
    return among & ReleaseSet.where(release.name in tags for release in releases.releases)


def likely_span(receipts: Sequence[PlacedReceipt]) -> ReleaseSet:
    """Stable and preview releases, up to the first of each class that follows the receipts' pins.

    The first to hold the evidence is nearly always among these, so later ones are seldom read.
    """
    releases = receipts[0].index.releases
    later = releases.all
    for receipt in receipts:
        later &= descending_from(receipt.index, receipt.evidence.commit or "")
    span = NO_RELEASES
    for of_class in (releases.stable, releases.preview):
        if following := of_class & later:
            of_class -= of_class.after(following.first)
        span |= without_later_packages(receipts, of_class)
    return span


def without_later_packages(receipts: Sequence[PlacedReceipt], among: ReleaseSet) -> ReleaseSet:
    """Those that may be the first to hold the evidence, less downloads that couldn't change it."""
    tagged = among & receipts[0].index.releases.tagged
    if among != tagged and (held := held_by_all(receipts, tagged)):
        return tagged | among.before(held.first)
    return among


def earliest_held(receipts: Sequence[PlacedReceipt]) -> ReleaseSet:
    """Releases that hold all the evidence, among them the first stable and the first preview."""
    releases = receipts[0].index.releases
    span = likely_span(receipts)
    held = held_by_all(receipts, span)
    for of_class in (releases.stable, releases.preview):
        may_come_later = (of_class - span) and not (held & of_class)
        if may_come_later:
            return held_by_all(receipts, releases.stable | releases.preview)
    return held


def not_ruled_out(receipts: Sequence[PlacedReceipt], among: ReleaseSet) -> ReleaseSet:
    """Those of the releases that no receipt is proved absent from. A tag rules out none."""
    return among - ReleaseSet.union(gather(lambda placed: placed.presence(among).absent, receipts))


def basis_of(receipts: Sequence[PlacedReceipt], releases: ReleaseList, index: int | None) -> Basis:
    """The weakest that any step of the proof rests on."""
    if any(placed.outcome.sections for placed in receipts):
        return "changelog"
    if releases.fault or any(placed.outcome.check.package for placed in receipts):
        return "package"
    if index is None:
        return "git"
    return releases[index].basis


def where_it_is(releases: ReleaseList, receipts: list[PlacedReceipt], dated: bool = False) -> str:
    """For a version or channel that failed: the first releases that do hold the evidence."""

    def first_of(some: ReleaseSet) -> str:
        label = releases.label(some.first)
        day = releases.infos[some.first].date
        if dated and day:
            return f"{label} ({spell(day)})"
        return label

    shipped = releases.stable | releases.preview
    held = earliest_held(receipts) or held_by_all(receipts, releases.nightly)
    if not held & shipped:
        if not_ruled_out(receipts, shipped):
            return f"it is in {first_of(held)}" if held else "no release is known to hold it"
        if held:
            return f"only in nightlies, first {first_of(held)}"
        return "no release at hand holds it"

    first = (held & shipped).first
    may_be_earlier = not_ruled_out(receipts, shipped.before(first))
    opening = "it is" if may_be_earlier else "first"
    stable = held & releases.stable
    if first in stable:
        return f"{opening} in stable {first_of(stable)}"
    words = f"{opening} in {first_of(held & releases.preview)}"
    if stable:
        words += f", stable in {first_of(stable)}"
    return words
