"""A finding's states as ranges of versions that a person can read."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from kbgen.phrasing import series
from kbgen.results import ReleaseInfo, State, StateRange

WORDS: dict[State, str] = {
    "applies": "applies",
    "likely": "probably applies",
    "fixed": "fixed",
    "included": "has this change",
    "not-yet": "not in this version",
    "unknown": "unknown",
}
_LEADING = ("applies", "probably applies", "has this change", "lacks this change")
_MOST_SPANS = 6


def label(release: ReleaseInfo) -> str:
    """Its version; its tag's whole name where several series could have that version."""
    return release.name if release.series else release.version


def span(releases: Sequence[ReleaseInfo]) -> str:
    """Neighbouring releases, as `1.2.0` or `1.2.0 to 1.4.1`."""
    first, last = label(releases[0]), label(releases[-1])
    return f"{first} to {last}" if len(releases) > 1 else first


def runs(states: Sequence[StateRange], *wanted: State) -> list[list[ReleaseInfo]]:
    """The stretches of neighbouring releases that are in one of these states, on any ground."""
    return [
        [release for part in parts for release in part.releases]
        for is_wanted, parts in groupby(states, lambda part: part.state in wanted)
        if is_wanted
    ]


def spans(stretches: Sequence[Sequence[ReleaseInfo]]) -> str:
    """`1.23 to 1.26.18, 2.0.0 to 2.2.1`. Of a long list, the highest are given."""
    words = [span(stretch) for stretch in stretches[-_MOST_SPANS:]]
    earlier = sum(map(len, stretches[:-_MOST_SPANS]))
    return ", ".join(words) + (f" and {earlier:,} earlier" if earlier else "")


def fixed_in(states: Sequence[StateRange]) -> list[ReleaseInfo]:
    """The release to move to in each fixed stretch: its first that is stable and not yanked."""
    return [
        min(stretch, key=lambda release: (bool(release.yanked), release.kind != "stable"))
        for stretch in runs(states, "fixed")
        if not all(release.yanked for release in stretch)
    ]


def words_for(part: StateRange) -> str:
    """Its state, unless all that is known is whether its releases have the cited change."""
    if part.state == "unknown" and part.change:
        return f"{part.change} this change"
    return WORDS[part.state]


def describe(states: Sequence[StateRange]) -> str:
    """`1.23 to 1.26.18, 2.0.0 to 2.2.1: applies. Fixed in 1.26.19 and 2.2.2.`"""
    stretches: dict[str, list[list[ReleaseInfo]]] = defaultdict(list)
    for words, parts in groupby(states, words_for):
        stretches[words].append([release for part in parts for release in part.releases])
    shown = [words for words in _LEADING if words in stretches]
    if not shown and WORDS["not-yet"] in stretches:
        shown = [WORDS["not-yet"]]
    sentences = [f"{spans(stretches[words])}: {words}." for words in shown]
    if fixes := fixed_in(states):
        sentences.append(f"Fixed in {series([label(release) for release in fixes])}.")
    if "unknown" in stretches:
        sentences.append(f"Unknown in {spans(stretches['unknown'])}.")
    return " ".join(sentences) or "No release of its source is known."
