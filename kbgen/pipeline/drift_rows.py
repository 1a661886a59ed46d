"""One receipt's or one search's drift in each target, in the words of `drift` and the site."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.search_run import judge, judge_all
from kbgen.evidence.git.batching import gather
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.drift_targets import Target
from kbgen.records.models import Search
from kbgen.releases.fates import fate_in_commit, fates_in_releases
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Drift, DriftState, Place
from kbgen.tracking.cited_text import CitedText, Fate, Unread
from kbgen.tracking.range_diff import BlobLines, range_diff

Targets = Mapping[Target, bool | None]
"""Each target, and whether it is newer than the pin."""


class _Changes(NamedTuple):
    """What a fate means, for all the targets that share it."""

    diff: str | None = None
    definition_diff: str | None = None
    remark: str = ""
    """What to add about the definition."""


def receipt_drift(index: SourceIndex, receipt: ReceiptResult, targets: Targets) -> list[Drift]:
    check = receipt.check
    cited = receipt.evidence and receipt.evidence.cited
    if not cited:
        why = f"the receipt is {check.status} at its pin: {check.message}"
        return [_unchecked(check, target, later, why) for target, later in targets.items()]

    releases = [target.release for target in targets if target.release is not None]
    in_releases = fates_in_releases(index, cited, ReleaseSet.of(*releases))
    changes: dict[Fate, _Changes] = {}

    def row(target: Target) -> Drift:
        try:
            snapshot = target.snapshot(index)
            if target.release is None:
                fate = fate_in_commit(index, cited, snapshot)
            else:
                fate = next(each for each, some in in_releases.items() if target.release in some)
            if fate.unread:
                return _unchecked(
                    check, target, targets[target], _why_unread(fate.unread, snapshot)
                )
            if fate not in changes:
                changes[fate] = _changes(index, cited, fate)
        except UnavailableError as fault:
            return _unchecked(check, target, targets[target], fault.reason)
        return _row(check, cited, fate, changes[fate], target.name, targets[target], snapshot)

    return gather(row, targets)


def search_drift(
    index: SourceIndex, search: Search, at_pin: Check, targets: Targets
) -> list[Drift]:
    releases = [target.release for target in targets if target.release is not None]
    tagged = [index.releases.snapshot(each) for each in releases if each in index.releases.tagged]
    # One pass over their distinct files leaves each tree's result in the cache.
    judge_all(search, index, tagged)

    def row(target: Target) -> Drift:
        blank = _unchecked(at_pin, target, targets[target], "")
        try:
            return _search_again(blank, index, search, target.snapshot(index), at_pin)
        except UnavailableError as fault:
            return replace(blank, message=fault.reason)

    return gather(row, targets)


def _search_again(
    blank: Drift, index: SourceIndex, search: Search, snapshot: Snapshot, at_pin: Check
) -> Drift:
    if at_pin.status == "failed":
        raise UnavailableError(f"the search fails at its pin: {at_pin.message}")
    result = judge(search, index, snapshot)
    idle_at_pin = at_pin.search.idle_paths if at_pin.search else ()
    if lost := set(result.idle_paths) - set(idle_at_pin):
        raise UnavailableError(f"`{min(lost)}` selects no file in {blank.to}")
    lost_its_files = result.state == "vacuous" and result.files == 0
    state: DriftState
    if result.state == "holds":
        state = "unchanged"
    elif result.state == "differs" or (lost_its_files and search.expect not in ("none", 0)):
        state = "changed"
    else:
        return replace(blank, message=result.message, hits=result.hits)
    return replace(
        blank, state=state, message=result.message, basis=snapshot.basis, hits=result.hits
    )


def _unchecked(check: Check, target: Target, later: bool | None, why: str) -> Drift:
    where = (check.target, check.line, check.source, target.name)
    return Drift(
        check.finding,
        _kind(check),
        *where,
        "unchecked",
        why,
        later=later,
        context=_is_context(check),
    )


def _row(
    check: Check,
    cited: CitedText,
    fate: Fate,
    changes: _Changes,
    to: str,
    later: bool | None,
    snapshot: Snapshot,
) -> Drift:
    state, place = _state(cited, fate), fate.place
    permalink = None
    if place and snapshot.commit and check.citation:
        permalink = check.citation.link.moved(snapshot.commit, place.path, place.start, place.end)
    return Drift(
        finding=check.finding,
        kind=_kind(check),
        target=check.target,
        line=check.line,
        source=check.source,
        to=to,
        state=state,
        message=_in_words(cited, fate, state, to, snapshot) + changes.remark,
        place=place,
        basis="package" if snapshot.package or cited.snapshot.package else "git",
        diff=changes.diff,
        quote_survives=fate.quote_kept,
        candidates=fate.candidates,
        permalink=permalink,
        later=later,
        context=_is_context(check),
        definition_diff=changes.definition_diff,
    )


def _changes(index: SourceIndex, cited: CitedText, fate: Fate) -> _Changes:
    if not (cited.start and cited.end and fate.file):
        return _Changes()
    diff = None
    place = fate.place
    if fate.state == "edited" and place and place.start and place.end:
        old = BlobLines(cited.blob, cited.start, cited.end)
        new = BlobLines(fate.file.blob, place.start, place.end)
        diff = range_diff(index.store, index.cache, old, new)
    definitions = index.tracker.definitions
    definition_diff = definitions.diff(cited, fate)
    name = definitions.surroundings(cited).label
    remark = ""
    if fate.state == "same" and definition_diff:
        remark = f", but {name or 'the surrounding code'} changed"
    elif fate.state != "same" and name and definitions.counterpart(cited, fate).is_same:
        remark = f"; layout and comments apart, {name} is the same"
    return _Changes(diff, definition_diff, remark)


def _state(cited: CitedText, fate: Fate) -> DriftState:
    if fate.state == "same":
        return "unchanged" if fate.place == Place(cited.path, cited.start, cited.end) else "moved"
    if fate.state == "edited":
        return "changed"
    return "gone" if fate.state == "gone" else "ambiguous"


def _kind(check: Check) -> Literal["lines", "file", "search"]:
    if check.kind == "search":
        return "search"
    return "lines" if check.kind == "lines" else "file"


def _is_context(check: Check) -> bool:
    return check.citation is not None and check.citation.receipt.role == "context"


def _why_unread(unread: Unread, snapshot: Snapshot) -> str:
    return unread.reason.replace("its package", snapshot.label)


def _in_words(cited: CitedText, fate: Fate, state: DriftState, to: str, snapshot: Snapshot) -> str:
    if cited.start != cited.end:
        thing, be, have, its = "the cited lines", "are", "have", "their"
    else:
        thing, be, have, its = f"the cited {'line' if cited.start else 'file'}", "is", "has", "its"
    at = _new_place(cited, fate.place)
    if state == "unchanged":
        return f"{thing} {be} the same in {to}"
    if state == "moved":
        return f"{thing} {be} the same in {to}{at}"
    if state == "changed":
        return f"{thing} {have} changed in {to}{at}"
    if state == "gone" and snapshot.package:
        return f"{thing} {be} not in the files shipped in {to}"
    if state == "gone":
        return f"{thing} {be} not in {to}"
    if not fate.candidates:
        return f"{thing} left {its} place in {to}, and could not be followed"
    if len(fate.candidates) == 1:
        return f"{thing} left {its} place in {to}; a copy stands elsewhere"
    return f"the same text stands in several places in {to}, and which is {thing} can't be told"


def _new_place(cited: CitedText, place: Place | None) -> str:
    """`, at lines 4-9 of new/name.py`, less what there is no need to say."""
    if not place:
        return ""
    parts = []
    if place.start and place.start == place.end:
        parts.append(f"line {place.start}")
    elif place.start:
        parts.append(f"lines {place.start}-{place.end}")
    if place.path != cited.path:
        parts.append(place.path)
    return ", at " + " of ".join(parts) if parts else ""
