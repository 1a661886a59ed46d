"""The first releases that hold a finding's evidence, and evidence that is later than its date."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbgen.checks.placed_receipts import (
    PlacedReceipt,
    basis_of,
    earliest_held,
    not_ruled_out,
    routes,
)
from kbgen.checks.release_checks import postdates
from kbgen.checks.stated_channel import Window
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import ReleaseSet
from kbgen.results import FirstRelease, ReleaseClass


class Firsts(NamedTuple):
    preview: FirstRelease | None = None
    stable: FirstRelease | None = None
    since_reached: ReleaseClass | None = None


def first_releases(record: Record, receipts: Sequence[PlacedReceipt]) -> Firsts:
    own = [receipt for receipt in receipts if receipt.index.name == record.source]
    if record.meta.is_overview or not any(receipt.is_read for receipt in own):
        return Firsts()
    releases = own[0].index.releases
    held = earliest_held(own)
    return Firsts(
        preview=_earliest(own, held, releases.preview),
        stable=_earliest(own, held, releases.stable),
        since_reached=_channel_reached_since(record, releases, held),
    )


def _earliest(
    receipts: Sequence[PlacedReceipt], held: ReleaseSet, among: ReleaseSet
) -> FirstRelease | None:
    """The first release `among` these that holds the evidence."""
    holding = held & among
    if not holding:
        return None
    releases = receipts[0].index.releases
    first = holding.first
    without_tags = [receipt for receipt in receipts if not receipt.tag]
    earlier = (among | releases.unreadable).before(first)
    undecided_earlier = not_ruled_out(without_tags, earlier)
    list_has_gap = releases.why_incomplete((releases[first].time or 0) - 1)
    # Tags may go further back than the package index does.
    is_oldest_package = releases.fault and first == among.first
    return FirstRelease(
        release=releases.infos[first],
        route=routes(without_tags or receipts, first),
        basis=basis_of(receipts, releases, first),
        or_earlier=bool(undecided_earlier or list_has_gap or is_oldest_package),
    )


def _channel_reached_since(
    record: Record, releases: ReleaseList, held: ReleaseSet
) -> ReleaseClass | None:
    """A wider channel than the record states, if the evidence reached it only after its date."""
    meta = record.meta
    if not meta.date or meta.channel not in ("main-unreleased", "preview-or-beta"):
        return None
    wider = releases.stable
    if meta.channel == "main-unreleased":
        wider |= releases.preview
    reached = held & wider
    before_the_date = releases.until(Window.around(meta.date).start - 1)
    if not reached or (reached & before_the_date):
        return None
    if held & releases.stable:
        return "stable"
    return "preview"


def late_evidence(record: Record, receipts: Sequence[PlacedReceipt]) -> Iterator[Diagnostic]:
    """One diagnostic for each commit, tag or package that was made after the record's date."""
    if not record.meta.date:
        return
    end = Window.around(record.meta.date).end
    reported = set()
    for receipt in receipts:
        # A changelog may be read later than the release that its entry describes.
        if _describes_a_release_until(receipt, end):
            continue
        name, time = _name_of(receipt), _time_of(receipt)
        if time and time > end and name not in reported:
            reported.add(name)
            yield postdates(record, receipt.outcome.check.line, name, time)


def _describes_a_release_until(receipt: PlacedReceipt, time: float) -> bool:
    releases = receipt.index.releases
    for version in receipt.evidence.sections:
        if ReleaseSet.of(*releases.named(version)) & releases.until(time):
            return True
    return False


def _name_of(receipt: PlacedReceipt) -> str:
    check = receipt.outcome.check
    if check.package:
        return f"package {check.package}"
    return receipt.tag or f"commit {(check.commit or '')[:7]}"


def _time_of(receipt: PlacedReceipt) -> int | None:
    """When its commit was made or, if only its package was read, when that was released."""
    releases = receipt.index.releases
    if receipt.outcome.check.package and (pinned := releases.at_commit(receipt.evidence.commit)):
        return releases[pinned.first].time
    return receipt.outcome.time
