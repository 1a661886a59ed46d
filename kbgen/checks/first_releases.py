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
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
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
    placed = [receipt for receipt in own if not receipt.tag]
    held = earliest_held(own)

    def earliest(kind: ReleaseSet) -> FirstRelease | None:
        if not held & kind:
            return None
        index = (held & kind).first
        open_before = not_ruled_out(placed, (kind | releases.unreadable).before(index))
        gap = releases.why_incomplete((releases[index].time or 0) - 1)
        # Tags may go further back than the package index does.
        oldest_package = releases.fault and index == kind.first
        return FirstRelease(
            release=releases.infos[index],
            route=routes(placed or own, index),
            basis=basis_of(own, releases, index),
            or_earlier=bool(open_before or gap or oldest_package),
        )

    reached: ReleaseClass | None = None
    if record.meta.date and record.meta.channel in ("main-unreleased", "preview-or-beta"):
        on_main = record.meta.channel == "main-unreleased"
        wider = releases.stable | (releases.preview if on_main else NO_RELEASES)
        already = releases.until(Window.around(record.meta.date).start - 1)
        if held & wider and not held & wider & already:
            reached = "stable" if held & releases.stable else "preview"
    return Firsts(earliest(releases.preview), earliest(releases.stable), reached)


def late_evidence(record: Record, receipts: Sequence[PlacedReceipt]) -> Iterator[Diagnostic]:
    if not record.meta.date:
        return
    end = Window.around(record.meta.date).end
    seen = set()
    for receipt in receipts:
        check, time = receipt.outcome.check, receipt.outcome.time
        if check.package and (pinned := receipt.index.releases.at_commit(receipt.evidence.commit)):
            time = receipt.index.releases[pinned.first].time
        # A changelog may be read later than the release that its entry describes.
        releases = receipt.index.releases
        announcing = [i for each in receipt.evidence.sections for i in releases.named(each)]
        if any(index in releases.until(end) for index in announcing):
            continue
        what = f"commit {(check.commit or '')[:7]}"
        what = f"package {check.package}" if check.package else receipt.tag or what
        if time and time > end and what not in seen:
            seen.add(what)
            yield postdates(record, check.line, what, time)
