"""The other commits that make or undo a commit's change."""

from collections.abc import Iterable
from typing import NamedTuple

from kbgen.releases.source_index import SourceIndex


class PicksAndReverts(NamedTuple):
    """Each is confirmed by its edits, and not only by its message."""

    picks: frozenset[str]
    """The other commits that make the same change: cherry-picks, backports and relands.

    If the commit is itself a pick, its original is among them.
    """
    reverts: frozenset[str]


def prepare(index: SourceIndex, commits: Iterable[str]) -> None:
    """Before asking about many commits, read at once what they need. Raises UnavailableError."""
    index.related.prepare(commits)


def picks_and_reverts(index: SourceIndex, commit: str) -> PicksAndReverts:
    """Call it inside `Run.each`, for a commit of the history. Raises UnavailableError."""
    related = index.related.with_namesakes(commit)
    return PicksAndReverts(frozenset(related.carriers) - {commit}, frozenset(related.reverts))
