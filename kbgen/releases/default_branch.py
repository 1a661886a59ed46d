"""Whether the default branch held a piece of evidence during some span of time."""

import bisect
import re
from typing import NamedTuple

from kbgen.releases.answers import Evidence, Presence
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
    times, landed, commit = history.mainline_times, history.landed, evidence.commit or ""
    oldest = max(bisect.bisect_right(times, start) - 1, 0)
    span = ReleaseSet.span(oldest, bisect.bisect_right(times, end))

    def contains(other: str) -> ReleaseSet:
        return ReleaseSet.span(landed.get(other, len(times)), len(times))

    def look(moments: ReleaseSet) -> Presence:
        assert evidence.cited
        peeled = {moment: index.store.peel(history.mainline[moment]) for moment in moments}
        files = FileVersions(index.store, {m: each.tree for m, each in peeled.items() if each})
        if evidence.kind == "tree":
            return Presence.of(folder_reasons(index, evidence.cited, files, moments), moments)
        fates = index.tracker.track(evidence.cited, files, moments)
        return Presence.of(reasons_of(evidence.cited, fates), moments)

    if evidence.cited:
        found = look(span and span & ReleaseSet.of(oldest, span.last, landed.get(commit, oldest)))
        found = found if found.held else look(span)
    elif commit in history:
        found = index.tracer.trace(commit, contains, span, evidence.earlier)
    else:
        return OnMain(None)
    if found.because("unreadable"):
        index.partly_read.add(evidence)
    if found.held:
        return OnMain(times[found.held.first])
    whole = bool(times) and upstream.complete_until(end) and not upstream.shallow
    return OnMain(None, whole and found.absent == span and not _is_redrawn(index, commit, end))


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
