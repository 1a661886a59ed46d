"""Whether the default branch held a piece of evidence during some span of time."""

import bisect
import re
from typing import NamedTuple

from kbgen.releases.answers import Evidence, Presence, Reason
from kbgen.releases.commit_entries import entry_doubts, entry_edits
from kbgen.releases.content_presence import folder_reasons, reasons_of
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex


class OnMain(NamedTuple):
    since: int | None
    """The earliest time in the span at which the default branch is known to have held it."""
    never: bool = False
    """It is proved not to have, at any time in the span."""


def on_main(index: SourceIndex, evidence: Evidence, start: int, end: int) -> OnMain:
    """Each commit of `CommitGraph.mainline` is judged as a release is. Raises UnavailableError."""
    if evidence.kind != "commit" and not evidence.cited:
        return OnMain(None)
    upstream, history = index.upstream, index.upstream.history
    times, commit = history.mainline_times, evidence.commit or ""
    oldest = max(bisect.bisect_right(times, start) - 1, 0)
    moments = ReleaseSet.span(oldest, bisect.bisect_right(times, end))
    if evidence.cited and not moments:
        found = Presence.of([], moments)
    elif evidence.cited:
        # It is usually there at one of these, which saves reading the others.
        likeliest = ReleaseSet.of(oldest, moments.last, history.landed.get(commit, oldest))
        found = _of_content(index, evidence, moments & likeliest)
        if not found.held:
            found = _of_content(index, evidence, moments)
    elif commit in history:
        found = _of_commit(index, evidence, moments)
    else:
        return OnMain(None)
    if found.because("unreadable"):
        index.partly_read.add(evidence)
    if found.held:
        return OnMain(times[found.held.first])
    is_complete = bool(times) and upstream.complete_until(end) and not upstream.shallow
    is_never = is_complete and found.absent == moments and not _is_redrawn(index, commit, end)
    return OnMain(None, is_never)


def _of_content(index: SourceIndex, evidence: Evidence, moments: ReleaseSet) -> Presence:
    assert evidence.cited
    files = _files_at(index, moments)
    if evidence.kind == "tree":
        return Presence.of(folder_reasons(index, evidence.cited, files, moments), moments)
    fates = index.tracker.track(evidence.cited, files, moments)
    return Presence.of(reasons_of(evidence.cited, fates), moments)


def _of_commit(index: SourceIndex, evidence: Evidence, moments: ReleaseSet) -> Presence:
    assert evidence.commit
    history = index.upstream.history
    count = len(history.mainline)

    def contains(commit: str) -> ReleaseSet:
        return ReleaseSet.span(history.landed.get(commit, count), count)

    traced = index.tracer.trace(evidence.commit, contains, moments, evidence.earlier)
    if not traced.held:
        return traced
    first = ReleaseSet.of(traced.held.first)
    change = index.content.span(evidence.commit, evidence.earlier)
    files = _files_at(index, first)
    edits = index.edits.find(change, files, first)
    doubts = entry_doubts(entry_edits(index.content, change), files, first)
    if doubts or edits.any_edit("unmade", "missing", "doubtful"):
        why = Reason("maybe-reverted", "one of its edits was not found whole there")
        return Presence.of([(traced.held, why), *traced.reasons], moments)
    return traced


def _files_at(index: SourceIndex, moments: ReleaseSet) -> FileVersions:
    mainline = index.upstream.history.mainline
    trees = {moment: index.content.tree(mainline[moment]) for moment in moments}
    return FileVersions(index.store, trees)


def _is_redrawn(index: SourceIndex, commit: str, end: int) -> bool:
    """Whether the default branch was later merged into another, which then took its place.

    First parents then no longer show what it held before.
    """
    history = index.upstream.history
    landed = history.landed.get(commit)
    if landed is None or not history.time[commit] <= end < history.mainline_times[landed]:
        return False
    name = re.escape((index.upstream.refs.default or "").rpartition("/")[2])
    title = history.messages[history.mainline[landed]].subject
    return bool(re.match(rf"Merge (?:(?:remote-tracking )?branch )?'?(?:\w+/)?{name}\b", title))
