"""An advisory's version ranges, as the `introduced`, `fixed` and `versions` that stay true.

A record says less than an advisory can. It has one start, and a fixed version clears the rest of
its major.minor line and, if it is the highest, everything after. So a value is left out wherever
it would make a record say something that the advisory doesn't.
"""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from kbgen.authoring.importing.osv.advisory import Event, Range
from kbgen.records.scalars import version_name
from kbgen.records.version_order import VersionKey, order_key

Loss = Literal["unordered", "returns", "gap"]
"""unordered: a version can't be compared. returns: a fixed version is followed by affected ones
that it would clear. gap: unaffected versions lie between the ranges, and no fix clears them."""

_BEGINNING = VersionKey(-1, (), 0)
_FOR_EVER = VersionKey(2**62, (), 0)
_MOST_NAMED = 20


@dataclass(slots=True)
class Carried:
    introduced: str | None = None
    fixed: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)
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
    """Affected versions: from `start`, up to `end` if that is a fix and otherwise through it."""

    start: _Point
    end: _Point
    is_fixed: bool = False

    def holds(self, key: VersionKey) -> bool:
        return self.start.key <= key and (key, self.is_fixed) <= (self.end.key, False)


_OPEN = _Point(_FOR_EVER, "")


class _UnorderedError(Exception):
    pass


class Versions:
    """One package's versions: how to order them, and those that any advisory shows to exist."""

    def __init__(self, ecosystem: str, listed: Iterable[str]) -> None:
        self._ecosystem = ecosystem
        self._known = {name: self._read(name) for name in set(listed)}
        self._stable = sorted(p for p in self._known.values() if p and p.key.phase >= 0)

    def point(self, name: str) -> _Point | None:
        return self._known[name] if name in self._known else self._read(name)

    def has_other_line(self, fix: _Point, start: _Point) -> bool:
        """Whether a stable release that `fix` doesn't clear is known to lie before `start`."""
        below = bisect.bisect_left(self._stable, (start.key,))
        return below > 0 and self._stable[below - 1].line > fix.line

    def _read(self, name: str) -> _Point | None:
        try:
            key = order_key(version_name(name), self._ecosystem)
        except ValueError:
            return None
        return _Point(key, name) if key else None


def carry(ranges: Sequence[Range], listed: Sequence[str], versions: Versions) -> Carried:
    try:
        spans = [span for each in ranges for span in _spans(each.events, versions)]
    except _UnorderedError:
        return Carried(losses={"unordered"}, unlisted=list(listed))
    read = {name: versions.point(name) for name in listed}
    points = list(filter(None, read.values()))
    carried = Carried(unlisted=[name for name, point in read.items() if not point])
    strays = [each for each in points if not any(span.holds(each.key) for span in spans)]
    carried.unlisted += [each.name for each in strays]
    if spans:
        _carry_spans(carried, *_merged([*spans, *(_Span(p, p) for p in strays)]), points, versions)
    else:
        # A list alone doesn't say that it is complete, so it has no start either.
        carried.versions = [each.name for each in sorted(points)[-_MOST_NAMED:]]
    return carried


def _spans(events: Sequence[Event], versions: Versions) -> Iterator[_Span]:
    steps = []
    for kind, name in ((event.kind, event.value) for event in events):
        if (kind, name) == ("introduced", "0"):
            steps.append((_Point(_BEGINNING, name), kind))
        elif kind != "limit" and (point := versions.point(name)):
            steps.append((point, kind))
        elif (kind, name) != ("limit", "*"):
            raise _UnorderedError
    kinds = [kind == "introduced" for _, kind in steps]
    if not any(kinds):
        raise _UnorderedError
    # Events may come in any order. Where they pair up as written, that is what was meant.
    is_paired = kinds == [index % 2 == 0 for index in range(len(steps))] and all(
        first[0].key <= last[0].key for first, last in zip(steps[::2], steps[1::2], strict=False)
    )
    if not is_paired:
        order = {"fixed": 0, "introduced": 1, "last_affected": 2}
        steps.sort(key=lambda step: (step[0].key, order[step[1]]))
    start, is_open = None, False
    for at, kind in steps:
        if kind == "introduced":
            start, is_open = start if is_open else at, True
        elif not start:
            raise _UnorderedError
        else:
            is_open = False
            if start.key < at.key or kind == "last_affected":
                yield _Span(start, at, kind == "fixed")
    if start and is_open:
        yield _Span(start, _OPEN)


def _merged(spans: list[_Span]) -> tuple[list[_Span], bool]:
    """Spans that don't touch, lowest first; and whether a fix lay inside another's range."""
    merged: list[_Span] = []
    is_doubtful = False
    for span in sorted(spans):
        if not merged or merged[-1].end.key < span.start.key:
            merged.append(span)
            continue
        lower, higher = sorted((merged[-1], span), key=lambda s: (s.end.key, not s.is_fixed))
        is_doubtful |= lower.is_fixed and span.start.key < lower.end.key < higher.end.key
        merged[-1] = higher._replace(start=merged[-1].start)
    return merged, is_doubtful


def _carry_spans(
    carried: Carried,
    spans: list[_Span],
    is_doubtful: bool,
    listed: list[_Point],
    versions: Versions,
) -> None:
    first, last = spans[0], spans[-1]
    if not last.is_fixed:
        if any(span.is_fixed for span in spans):
            carried.losses.add("returns")
        elif len(spans) > 1:
            carried.losses.add("gap")
        # With no fix, `introduced` speaks only for what is before it, and up to a named version.
        carried.introduced = first.start.name
        known = [each for each in (*listed, first.end) if first.holds(each.key) and each != _OPEN]
        stable = [each for each in known if each.key.phase >= 0]
        if known and not is_doubtful:
            carried.versions = [max(stable or known).name]
        return
    for span, following in pairwise(spans):
        if span.is_fixed and span.end.line == following.start.line:
            carried.losses.add("returns")
        elif span.is_fixed:
            carried.fixed.append(span.end.name)
        if not (span.is_fixed and _only_previews_between(span.end, following.start, versions)):
            carried.losses.add("gap")
    carried.fixed.append(last.end.name)
    if is_doubtful:
        carried.losses.add("gap")
    if "gap" not in carried.losses:
        carried.introduced = first.start.name


def _only_previews_between(fix: _Point, start: _Point, versions: Versions) -> bool:
    """Whether `fix` clears every stable release from itself up to `start`, or there is none."""
    if fix.key.phase < 0 and fix.key[:2] == start.key[:2] and start.key.phase <= 0:
        return True
    # By the numbers alone, 2.0 may follow 1.26: they don't tell whether there was a 1.27.
    epoch, major, minor = fix.line
    is_next = start.line in ((epoch, major, minor + 1), (epoch, major + 1, 0))
    starts_line = len(start.key.numbers) <= 2 and start.key.phase <= 0
    return is_next and starts_line and not versions.has_other_line(fix, start)
