"""The commits that changed a finding's cited definitions, with their picks and their releases."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, compress
from typing import Literal

from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.file_history import subjects_of
from kbgen.releases.definition_history import DefinitionEdit
from kbgen.releases.release_list import day_of
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import ReleaseInfo, TracedCommit
from kbgen.tracking.cited_text import CitedText
from kbgen.tracking.range_diff import range_diff

_EDITED_LINE = re.compile(r"^([-+])\s*(\S.*)", re.M)


def traced_commits(
    index: SourceIndex, passages: Sequence[CitedText], is_wanted: Callable[[str], bool]
) -> list[TracedCommit]:
    """The later commits and then the earlier ones, nearest first. Raises UnavailableError."""
    edits: dict[str, dict[DefinitionEdit, None]] = defaultdict(dict)
    is_past: dict[str, bool] = {}
    found = gather(lambda cited: index.definition_history.edits(cited, is_wanted), passages)
    for cited, some in zip(passages, found, strict=True):
        for edit in some:
            edits[edit.commit][edit] = None
            is_past.setdefault(edit.commit, _is_past(index, edit.commit, _pin(cited)))
    if not edits:
        return []
    pins = [_pin(cited) for cited in passages]
    diffs = {commit: _diff(index, list(some)) for commit, some in edits.items()}
    groups = _with_picks(index, diffs)
    subjects = subjects_of(index.store, groups)
    traced = []
    for original, picks in groups.items():
        group = [original, *picks]
        direction: Literal["earlier", "later"] = "later"
        if any(is_past[commit] for commit in group):
            direction = "earlier"
        nearness = min(_distance(index, commit, pins, direction) for commit in group)
        commit = TracedCommit(
            direction=direction,
            commit=original,
            picks=tuple(picks),
            subject=subjects[original],
            date=day_of(index.upstream.history.time[original]),
            releases=_first_releases(index, group),
            diff=diffs[original],
        )
        traced.append(((direction == "earlier", nearness), commit))
    return [commit for _, commit in sorted(traced, key=lambda pair: pair[0])]


def _pin(cited: CitedText) -> str:
    return cited.snapshot.commit or ""


def _is_past(index: SourceIndex, commit: str, pin: str) -> bool:
    """An ancestor of the pin, or a commit on another line that was released before the pin."""
    history = index.upstream.history
    if history.at_or_before(pin)(commit):
        return True
    if _shares_the_pins_future(index, commit, pin):
        return False
    return bool(index.containing(commit) & index.releases.until(history.time[pin]))


def _shares_the_pins_future(index: SourceIndex, commit: str, pin: str) -> bool:
    landed = index.upstream.history.landed
    is_on_main = pin in landed and commit in landed
    return is_on_main or bool(index.containing(commit) & index.containing(pin))


def _distance(
    index: SourceIndex, commit: str, pins: Sequence[str], direction: str
) -> tuple[bool, int, int, int]:
    """Sorts commits on the pin's own line first, and then by when they arrived."""
    history = index.upstream.history
    if direction == "earlier":
        is_own_line = any(history.at_or_before(pin)(commit) for pin in pins)
        return not is_own_line, 0, -history.time[commit], history.rank[commit]
    is_own_line = any(_shares_the_pins_future(index, commit, pin) for pin in pins)
    releases = index.containing(commit) & (index.releases.stable | index.releases.preview)
    arrival = releases.first if releases else len(index.releases.releases)
    return not is_own_line, arrival, history.time[commit], -history.rank[commit]


def _with_picks(index: SourceIndex, diffs: Mapping[str, str]) -> dict[str, list[str]]:
    """Each original with its picks. A second attempt on the same branch stands by itself."""
    history = index.upstream.history
    commits = sorted(diffs, key=lambda commit: (commit not in history.landed, history.time[commit]))
    edited = {commit: set(_EDITED_LINE.findall(diff)) for commit, diff in diffs.items()}

    def may_be_a_pick(commit: str, original: str) -> bool:
        if 2 * len(edited[commit] & edited[original]) < len(edited[original]):
            return False
        return not history.descends(commit, original) and not history.descends(original, commit)

    def is_a_pick(pair: tuple[str, str]) -> bool:
        pick, original = map(index.content.span, pair)
        return index.effects.effect(original, pick) in ("made", "adapted")

    pairs = [
        (pick, first) for first, pick in combinations(commits, 2) if may_be_a_pick(pick, first)
    ]
    confirmed = set(compress(pairs, gather(is_a_pick, pairs)))
    groups: dict[str, list[str]] = {}
    for commit in commits:
        original = next((other for other in groups if (commit, other) in confirmed), None)
        if original:
            groups[original].append(commit)
        else:
            groups[commit] = []
    return groups


def _first_releases(index: SourceIndex, commits: Sequence[str]) -> tuple[ReleaseInfo, ...]:
    """For each commit, the first stable release with it, and a preview that came before that."""
    releases = index.releases
    firsts = NO_RELEASES
    for commit in commits:
        having = index.containing(commit)
        for some in (having & releases.stable, having & (releases.stable | releases.preview)):
            if some:
                firsts |= ReleaseSet.of(some.first)
    return tuple(releases.infos[release] for release in releases.by_version if release in firsts)


def _diff(index: SourceIndex, edits: Sequence[DefinitionEdit]) -> str:
    rows = []
    for edit in edits:
        if len(edits) > 1:
            rows.append(f"--- {edit.path}")
        rows.append(range_diff(index.store, index.cache, edit.old, edit.new))
    return "\n".join(rows)
