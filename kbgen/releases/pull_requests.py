"""The commits that a pull request brought, as far as git shows them."""

from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.answers import Evidence
from kbgen.releases.commit_presence import MOST_COMMITS
from kbgen.releases.source_index import SourceIndex


def pull_evidence(index: SourceIndex, number: int) -> Evidence | None:
    """None if git doesn't show it merged. Raises UnavailableError."""
    upstream, history = index.upstream, index.upstream.history
    head = upstream.refs.pulls.get(number)
    landing = index.messages.pulls.get(number)
    if landing and landing != head:
        return Evidence("commit", landing, earlier=_rebased_with(index, number, landing))
    if not head or head not in history:
        return None
    is_released = any(history.descends(tag.commit, head) for tag in upstream.tags.values())
    if head not in history.landed and not is_released:
        return None
    if head in history.landed:
        merge = history.mainline[history.landed[head]]
        if head in history.parents[merge][1:]:
            return Evidence("commit", merge)
    return Evidence("commit", head, earlier=_fast_forwarded_with(index, number, head))


def _rebased_with(index: SourceIndex, number: int, last: str) -> tuple[str, ...]:
    """Some projects put the pull request's number on each of its commits."""
    earlier = []
    for commit in index.upstream.history.first_parents(last):
        if index.messages.pull_number(commit) != number:
            break
        earlier.append(commit)
    return tuple(reversed(earlier[1:]))


def _fast_forwarded_with(index: SourceIndex, number: int, head: str) -> tuple[str, ...]:
    """Git doesn't record where such a pull request began, so every commit that may be its counts.

    Those are the commits since the last tag or other pull request, or since its branch was made.
    """
    upstream, history = index.upstream, index.upstream.history
    bounds = {tag.commit for tag in upstream.tags.values()} | set(upstream.refs.pulls.values())
    earlier: list[str] = []
    for commit in history.first_parents(head):
        if commit == head:
            continue
        is_anothers = index.messages.pull_number(commit) not in (None, number)
        is_before_its_branch = history.landed.get(commit) != history.landed.get(head)
        is_before_its_branch &= head not in history.mainline
        if commit in bounds or is_anothers or is_before_its_branch:
            break
        if not history.parents[commit] and not upstream.shallow:
            break
        if not history.parents[commit] or len(earlier) == MOST_COMMITS:
            reason = f"pull request {number} was merged, but git doesn't show where it began"
            raise UnavailableError(reason, "cite its commits")
        earlier.append(commit)
    return tuple(reversed(earlier))
