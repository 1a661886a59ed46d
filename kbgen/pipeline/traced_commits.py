"""The commits that changed a finding's cited definitions, with their picks and their releases."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from kbgen.evidence.git.batching import gather
from kbgen.releases.definition_history import DefinitionEdit
from kbgen.releases.picks import picks_and_reverts
from kbgen.releases.release_list import day_of
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import ReleaseInfo, TracedCommit
from kbgen.tracking.cited_text import CitedText
from kbgen.tracking.range_diff import range_diff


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
    traced = []
    for original, picks in _with_picks(index, list(edits)).items():
        group = [original, *picks]
        direction: Literal["earlier", "later"] = "later"
        if any(is_past[commit] for commit in group):
            direction = "earlier"
        nearness = min(_distance(index, commit, pins, direction) for commit in group)
        commit = TracedCommit(
            direction=direction,
            commit=original,
            picks=tuple(picks),
            subject=index.upstream.history.messages[original].subject,
            date=day_of(index.upstream.history.time[original]),
            releases=_first_releases(index, group),
            diff=_diff(index, list(edits[original])),
        )
        traced.append(((direction == "earlier", nearness), commit))
    return [commit for _, commit in sorted(traced, key=lambda pair: pair[0])]


def is_shipped(index: SourceIndex, commit: str) -> bool:
    """Whether a release or the default branch has it. Other branches are work in progress."""
    return commit in index.upstream.history.landed or bool(index.containing(commit))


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


def _with_picks(index: SourceIndex, commits: list[str]) -> dict[str, list[str]]:
    """Each original with its picks. A second attempt on the same branch stands by itself."""
    history = index.upstream.history
    commits.sort(key=lambda commit: (commit not in history.landed, history.time[commit]))
    subjects = [history.messages[commit].subject for commit in commits]
    # Asking is costly, and a pick is on another branch unless that was merged back.
    asked = [
        commit
        for commit, subject in zip(commits, subjects, strict=True)
        if commit not in history.landed or subjects.count(subject) > 1
    ]
    related = gather(lambda commit: picks_and_reverts(index, commit).picks, asked)
    alike = dict(zip(asked, related, strict=True))
    groups: dict[str, list[str]] = {}
    for commit in commits:
        originals = [
            other
            for other in alike.get(commit, ())
            if other in groups and not history.descends(commit, other)
        ]
        if originals:
            groups[min(originals, key=commits.index)].append(commit)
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
