"""Where a finding applies, for a reader: one sentence, a band of releases, and a line for lists.

Everything here is read from the finding's states. Nothing is decided again.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Literal

from kbgen.phrasing import count, series
from kbgen.records.models import FrontMatter
from kbgen.records.scalars import is_link
from kbgen.releases import ranges
from kbgen.releases.upgrades import Standing, standing_in
from kbgen.results import Check, ReleaseInfo, StateRange
from kbgen.site.views import wording

MOST_SEGMENTS = 7
MOST_SPANS = 3
MOST_TICKS = 24

_OPENINGS: dict[Standing, str] = {
    "applies": "applies in",
    "likely": "probably applies in",
    "not-yet": "not in",
    "lacks": "change is not in",
    "unknown": "unknown for",
}

_CURE_OR_CAUSE = "the finding doesn't say whether the change is the cure or the cause"


@dataclass(frozen=True, slots=True)
class Clause:
    """`applies in 1.0 to 1.4`, going by `the author's word`."""

    shape: str
    claim: str
    grounds: str = ""


@dataclass(frozen=True, slots=True)
class Segment:
    """Neighbouring releases in the band."""

    shape: str
    word: str
    releases: Sequence[ReleaseInfo]
    row: int
    """The index, among the finding's states, of the range that its highest release is in."""

    @property
    def width(self) -> int:
        """Its share of the spare room: one release stays visible beside four hundred."""
        return len(self.releases).bit_length()


@dataclass(frozen=True, slots=True)
class Band:
    segments: Sequence[Segment]
    """Lowest version first."""
    stable_only: bool
    """Previews are left out, since with them there would be too many segments."""

    @property
    def ticked(self) -> bool:
        """Whether there are so few releases that each gets its own piece of the bar."""
        return sum(len(segment.releases) for segment in self.segments) <= MOST_TICKS


def sentence(
    states: Sequence[StateRange], meta: FrontMatter, checks: Sequence[Check] = ()
) -> list[Clause]:
    """Where it applies and where it is fixed, then what is unknown.

    `checks` tell whether a change that the finding describes was itself read.
    """
    plainer = _without_previews(states)
    states = plainer or states
    by_state: dict[Standing, list[StateRange]] = {}
    for part in states:
        by_state.setdefault(standing_in(part), []).append(part)

    def clause(state: Standing, claim: str) -> Clause:
        shape = wording.state_mark(state, meta.half)[0]
        return Clause(shape, claim, grounds(by_state[state], meta))

    clauses = []
    for state in ("applies", "likely"):
        if state in by_state:
            clauses.append(clause(state, f"{_OPENINGS[state]} {_where(states, state)}"))
    if "included" in by_state:
        usual = clause("included", f"this change is in {_where(states, 'included')}")
        clauses += _change_clauses(usual, checks)
    if "has" in by_state:
        usual = clause("has", f"this change is in {_where(states, 'has')}")
        clauses += _change_clauses(usual, checks)
    if "lacks" in by_state:
        clauses.append(clause("lacks", f"this change is not in {_where(states, 'lacks')}"))
    if "has" in by_state or "lacks" in by_state:
        clauses.append(Clause("", _CURE_OR_CAUSE))
    if "fixed" in by_state:
        clauses.append(clause("fixed", _fixed(states, meta)))
    elif not clauses and "not-yet" in by_state:
        clauses.append(clause("not-yet", f"not in {_where(states, 'not-yet')}"))
    if "unknown" in by_state:
        clauses.append(Clause("", f"unknown for {_where_unknown(states)}"))
    if plainer:
        clauses.append(Clause("", "some previews differ"))
    affected = "applies" in by_state or "likely" in by_state
    if affected and "fixed" not in by_state and meta.half != "capability":
        known = "no release is known to have the fix" if meta.fixed else "no fix is recorded"
        clauses.append(Clause("", known))
    if clauses:
        clauses[0] = replace(clauses[0], claim=_capital(clauses[0].claim))
    return clauses


def text(states: Sequence[StateRange], meta: FrontMatter, checks: Sequence[Check] = ()) -> str:
    """The sentence as plain text; empty where there are no states."""
    parts = []
    for clause in sentence(states, meta, checks):
        going_by = f", going by {clause.grounds}" if clause.grounds else ""
        parts.append(clause.claim + going_by)
    return "; ".join(parts) + "." if parts else ""


def _change_clauses(usual: Clause, checks: Sequence[Check]) -> list[Clause]:
    """A tag or a whole changelog shows that a release exists, and not what is in it."""
    read = _what_was_read(checks)
    if read == "notes":
        return [replace(usual, grounds="upstream's release notes")]
    if read == "nothing":
        claim = usual.claim.replace("is in", "should be in", 1)
        expected = Clause(usual.shape, claim, "the release that the author names")
        return [expected, Clause("", "the change itself was not checked")]
    return [usual]


def _what_was_read(checks: Sequence[Check]) -> Literal["change", "notes", "nothing"]:
    """The most that was read of a change: its commit or entry, a quote from a tag, or nothing."""
    receipts = [
        check
        for check in checks
        if check.status == "verified"
        and check.citation
        and check.citation.receipt.role != "context"
    ]
    for check in receipts:
        if check.kind in ("commit", "pull", "compare"):
            return "change"
        if check.kind != "tag" and check.proof in ("content", "lines"):
            return "change"
    if any(check.proof == "content" for check in receipts):
        return "notes"
    return "nothing" if receipts else "change"


def _where_unknown(states: Sequence[StateRange]) -> str:
    stretches = _runs(states, "unknown")
    if len(stretches) == 1:
        return _where(states, "unknown")
    if standing_in(states[-1]) == "unknown":
        return _where(states, "unknown", most=1)
    return count(sum(map(len, stretches)), "other release")


def grounds(parts: Iterable[StateRange], meta: FrontMatter) -> str:
    """`unchanged code and a probe`."""
    words = (wording.ground(part.ground, part.state, meta.reviews) for part in parts if part.ground)
    found = list(dict.fromkeys(words))
    return series(found) if found else ""


def stated(meta: FrontMatter) -> str:
    """What the author says of versions, for when there are no releases to hold it against."""
    began = meta.introduced if meta.introduced and not is_link(meta.introduced) else None
    fixed = [fix.version for fix in meta.fixed if fix.version]
    verb = "ended" if meta.half == "capability" else "was fixed"
    parts = (
        began and ("was there from the beginning" if began == "0" else f"began in {began}"),
        meta.versions and f"is in {series(meta.versions)}",
        fixed and f"{verb} in {series(fixed)}",
    )
    said = [part for part in parts if isinstance(part, str)]
    return f"The author says that it {series(said)}." if said else ""


def has_answer(states: Sequence[StateRange]) -> bool:
    return any(standing_in(part) != "unknown" for part in states)


def mark(part: StateRange, meta: FrontMatter) -> tuple[str, str]:
    return wording.state_mark(standing_in(part), meta.half)


def yanked(releases: Sequence[ReleaseInfo]) -> str:
    """`2.0.0 and 2.0.1 were yanked: …`"""
    few = len(releases) <= MOST_SPANS
    which = series([*map(ranges.label, releases)]) if few else f"{len(releases)} of these"
    verb, them = ("were", "them") if releases[1:] else ("was", "it")
    return f"{which} {verb} yanked: the registry advises against {them}."


def rows(states: Sequence[StateRange]) -> list[tuple[int, int, StateRange]]:
    """Newest first, each with its number and the count of releases up to its end."""
    ends = accumulate(len(part.releases) for part in states)
    return list(zip(range(1, len(states) + 1), ends, states, strict=True))[::-1]


def in_newest(
    states: Sequence[StateRange],
    newest: ReleaseInfo | None,
    meta: FrontMatter,
    checks: Sequence[Check] = (),
) -> tuple[Standing, str] | None:
    """Its state in its source's newest release, and a few words on it for a list."""
    part = next((p for p in reversed(states) if newest in p.releases), None)
    if not part or not newest:
        return None
    name = f"{ranges.label(newest)}, the latest release"
    standing = standing_in(part)
    if standing == "fixed":
        words = _fixed(states, meta)
    elif all(standing_in(other) == "unknown" for other in states):
        words = "versions unknown"
    elif standing in ("included", "has"):
        verb = "should be" if _what_was_read(checks) == "nothing" else "is"
        words = f"change {verb} in {_where(states, standing, most=1)}"
    else:
        words = f"{_OPENINGS[standing]} {name}"
    return standing, _capital(words)


def band(states: Sequence[StateRange], meta: FrontMatter) -> Band:
    """At most MOST_SEGMENTS, so the oldest may be gathered in one."""
    segments = list(_segments(states, meta, stable_only=False))
    crowded = len(segments) > MOST_SEGMENTS or _without_previews(states)
    stable = list(_segments(states, meta, stable_only=True)) if crowded else []
    segments = stable or segments
    if len(segments) > MOST_SEGMENTS:
        older, segments = segments[: 1 - MOST_SEGMENTS], segments[1 - MOST_SEGMENTS :]
        releases = [release for segment in older for release in segment.releases]
        segments.insert(0, Segment("mixed", "Varies", releases, older[-1].row))
    previews = any(release.kind != "stable" for part in states for release in part.releases)
    return Band(segments, bool(stable) and previews)


def _without_previews(states: Sequence[StateRange]) -> list[StateRange] | None:
    """The stable releases alone, where previews only break up their ranges and add no state."""
    runs = [state for state, _ in groupby(map(standing_in, states))]
    if len(runs) <= MOST_SPANS:
        return None
    stable = [
        replace(part, releases=kept)
        for part in states
        if (kept := tuple(release for release in part.releases if release.kind == "stable"))
    ]
    fewer = [state for state, _ in groupby(map(standing_in, stable))]
    return stable if len(fewer) < len(runs) and set(fewer) == set(runs) else None


def _segments(
    states: Sequence[StateRange], meta: FrontMatter, stable_only: bool
) -> Iterator[Segment]:
    shown = [
        (standing_in(part), row, kept)
        for row, part in enumerate(states)
        if (kept := [r for r in part.releases if r.kind == "stable" or not stable_only])
    ]
    for state, group in groupby(shown, lambda row: row[0]):
        alike = list(group)
        releases = [release for _, _, kept in alike for release in kept]
        yield Segment(*wording.state_mark(state, meta.half), releases, alike[-1][1])


def _runs(states: Sequence[StateRange], wanted: Standing) -> list[list[ReleaseInfo]]:
    return [
        [release for part in parts for release in part.releases]
        for standing, parts in groupby(states, standing_in)
        if standing == wanted
    ]


def _where(states: Sequence[StateRange], state: Standing, most: int = MOST_SPANS) -> str:
    stretches = _runs(states, state)
    spans = [ranges.span(stretch) for stretch in stretches[-most:]]
    if all(standing_in(part) == state for part in states) and len(stretches[0]) > 1:
        return f"every known release, {spans[0]}"
    earlier = sum(map(len, stretches[:-most]))
    return series([*spans, count(earlier, "earlier release")] if earlier else spans)


def _capital(words: str) -> str:
    return words[0].upper() + words[1:]


def _fixed(states: Sequence[StateRange], meta: FrontMatter) -> str:
    verb = wording.state_mark("fixed", meta.half)[1].lower()
    names = [ranges.label(release) for release in ranges.fixed_in(states)]
    if not names:
        return f"{verb} only in releases that were yanked"
    earlier = ["earlier lines"] if len(names) > MOST_SPANS + 1 else []
    return f"{verb} in {series(names[-MOST_SPANS - 1 :] + earlier)}"
