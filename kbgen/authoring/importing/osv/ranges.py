"""An advisory's version ranges, as a record's `introduced`, `fixed`, `range_gaps` and `versions`.

A record says less than an advisory can. It has one start, and a fixed version clears the rest of
its major.minor line and, if it is the highest, everything after. So a fix is left out where it
would clear an affected version, and the unaffected versions that no fix clears become gaps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from kbgen.authoring.importing.osv.advisory import Event, Range
from kbgen.records.ecosystems import ECOSYSTEMS
from kbgen.records.scalars import version_name
from kbgen.records.version_order import VersionKey, order_key

Loss = Literal["unordered", "returns", "gap"]
"""unordered: a version can't be compared. returns: a fixed version is followed by affected ones
that it would clear. gap: unaffected versions lie between the ranges, and no fix clears them."""

_BEGINNING = VersionKey(-1, (), 0)
_FOR_EVER = VersionKey(2**62, (), 0)
_MOST_NAMED = 20
"""Of a bare list of versions. Each one that a record names is checked, and shown on its page."""


@dataclass(slots=True)
class Carried:
    introduced: str | None = None
    fixed: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)
    gaps: list[dict[str, str]] = field(default_factory=list)
    losses: set[Loss] = field(default_factory=set)
    unlisted: list[str] = field(default_factory=list)
    """Those of the advisory's `versions` that its ranges don't hold."""


class _Point(NamedTuple):
    key: VersionKey
    name: str

    @property
    def line(self) -> tuple[int, ...]:
        return (self.key.epoch, *self.key.numbers, 0, 0)[:3]


class _Span(NamedTuple):
    """Affected versions from `start` to `end`, which is one of them only if it is the `last`."""

    start: _Point
    end: _Point
    ending: Literal["fixed", "limit", "last"] = "last"

    @property
    def is_fixed(self) -> bool:
        return self.ending == "fixed"

    @property
    def reach(self) -> tuple[VersionKey, bool]:
        return self.end.key, self.ending == "last"

    def holds(self, key: VersionKey) -> bool:
        return self.start.key <= key and (key, True) <= self.reach


_OPEN = _Point(_FOR_EVER, "")


class _UnorderedError(Exception):
    pass


def _point(name: str, ecosystem: str) -> _Point | None:
    try:
        key = order_key(version_name(name), ecosystem)
    except ValueError:
        return None
    return _Point(key, name) if key else None


def carry(ranges: Sequence[Range], listed: Sequence[str], ecosystem: str) -> Carried:
    carried = Carried()
    points = []
    for name in listed:
        if point := _point(name, ecosystem):
            points.append(point)
        else:
            carried.unlisted.append(name)
    try:
        spans = [span for each in ranges for span in _spans(each.events, ecosystem)]
    except _UnorderedError:
        start = _sure_start(ranges, points, ecosystem)
        return Carried(introduced=start, losses={"unordered"}, unlisted=list(listed))
    strays = [each for each in points if not any(span.holds(each.key) for span in spans)]
    carried.unlisted += [each.name for each in strays]
    if not spans:
        # A list alone doesn't say that it is complete, so it has no start either.
        carried.versions = [each.name for each in sorted(points)[-_MOST_NAMED:]]
        return carried
    spans += [_Span(point, point) for point in strays]
    _carry_spans(carried, _merged(spans, carried), points, ecosystem)
    return carried


def _point_of(event: Event, ecosystem: str) -> _Point | None:
    if (event.kind, event.value) == ("introduced", "0"):
        return _Point(_BEGINNING, "0")
    if (event.kind, event.value) == ("limit", "*"):
        return _OPEN
    return _point(event.value, ecosystem)


def _sure_start(ranges: Sequence[Range], listed: list[_Point], ecosystem: str) -> str | None:
    """Where ranges that can't be put in order begin, if all their starts can be read."""
    starts = []
    others = list(listed)
    for event in (event for each in ranges for event in each.events):
        point = _point_of(event, ecosystem)
        if event.kind == "introduced" and not point:
            return None
        if point and event.kind == "introduced":
            starts.append(point)
        elif point:
            others.append(point)
    if starts and all(min(starts).key <= other.key for other in others):
        return min(starts).name
    return None


def _spans(events: Sequence[Event], ecosystem: str) -> Iterator[_Span]:
    """Raises _UnorderedError."""
    steps = []
    limits = []
    for event in events:
        point = _point_of(event, ecosystem)
        if not point:
            raise _UnorderedError
        if event.kind == "limit":
            limits.append(point)
        else:
            steps.append((point, event.kind))
    # The range speaks only of the versions below one of its limits.
    limit = max(limits, default=_OPEN)
    for span in _paired_up(steps):
        if span.holds(limit.key) and span.start.key < limit.key < _FOR_EVER:
            yield _Span(span.start, limit, "limit")
        elif span.start.key < limit.key:
            yield span


def _paired_up(steps: list[tuple[_Point, str]]) -> Iterator[_Span]:
    """Events may come in any order. Where they pair up as written, that is what was meant."""
    if not steps:
        raise _UnorderedError
    if not _is_in_pairs(steps):
        order = {"fixed": 0, "introduced": 1, "last_affected": 2}
        steps = sorted(steps, key=lambda step: (step[0].key, order[step[1]]))
    start = None
    is_open = False
    for point, kind in steps:
        if kind == "introduced":
            if not is_open:
                start = point
            is_open = True
            continue
        if not start:
            raise _UnorderedError
        is_open = False
        if kind == "last_affected":
            yield _Span(start, point)
        elif start.key < point.key:
            yield _Span(start, point, "fixed")
    if start and is_open:
        yield _Span(start, _OPEN)


def _is_in_pairs(steps: list[tuple[_Point, str]]) -> bool:
    starts, ends = steps[::2], steps[1::2]
    if any(kind != "introduced" for _, kind in starts):
        return False
    pairs = zip(starts, ends, strict=False)
    return all(kind != "introduced" and start.key <= end.key for (start, _), (end, kind) in pairs)


def _merged(spans: list[_Span], carried: Carried) -> list[_Span]:
    """Spans that don't touch, lowest first."""
    merged: list[_Span] = []
    for span in sorted(spans):
        if not merged or merged[-1].end.key < span.start.key:
            merged.append(span)
            continue
        lower, higher = sorted((merged[-1], span), key=lambda each: each.reach)
        if lower.is_fixed and span.start.key < lower.end.key < higher.end.key:
            # One range has a fix where another goes on. It was probably a backport to one line.
            _, major, minor = lower.end.line
            before = higher.end.name
            if lower.end.line < higher.end.line:
                before = f"{major}.{minor + 1}.0"
            carried.gaps.append({"first": lower.end.name, "before": before})
            carried.losses.add("gap")
        merged[-1] = higher._replace(start=merged[-1].start)
    return merged


def _carry_spans(
    carried: Carried, spans: list[_Span], listed: list[_Point], ecosystem: str
) -> None:
    last = spans[-1]
    carried.introduced = spans[0].start.name
    for span, following in pairwise(spans):
        would_clear_too_much = not last.is_fixed or span.end.line == following.start.line
        if span.is_fixed and would_clear_too_much:
            carried.losses.add("returns")
        elif span.is_fixed:
            carried.fixed.append(span.end.name)
        if span.is_fixed and last.is_fixed:
            _carry_gap(carried, span.end, following.start, ecosystem)
        else:
            carried.gaps.append({"first": span.end.name, "before": following.start.name})
            carried.losses.add("gap")
    if last.is_fixed:
        carried.fixed.append(last.end.name)
        return
    # With no fix, a record's range ends at the highest version that it names.
    known = [span.end for span in spans if span.ending == "last" and span.end != _OPEN] + listed
    stable = [each for each in known if each.key.phase >= 0]
    if known:
        carried.versions = [max(stable or known).name]


def _carry_gap(carried: Carried, fix: _Point, start: _Point, ecosystem: str) -> None:
    """The versions from a fix up to the next range. The previews of its start count as affected."""
    is_its_preview = fix.key.phase < 0 and fix.key[:2] == start.key[:2] and start.key.phase <= 0
    starts_line = len(start.key.numbers) <= 2 and start.key.phase <= 0
    epoch, major, minor = fix.line
    if is_its_preview or (starts_line and start.line == (epoch, major, minor + 1)):
        return
    before = start.name
    if starts_line and start.line == (epoch, major + 1, 0) and ecosystem in ECOSYSTEMS:
        # 2.0 probably follows 1.26, so nothing is lost. But there may have been a 1.27.
        before = ECOSYSTEMS[ecosystem].first_preview(f"{major + 1}.0.0")
    else:
        carried.losses.add("gap")
    carried.gaps.append({"first": fix.name, "before": before})
