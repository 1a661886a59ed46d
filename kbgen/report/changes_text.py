"""What `kbgen changes` prints for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from kbgen.phrasing import count, series, shorten
from kbgen.pipeline.changes import SourceChanges, UpstreamChange
from kbgen.records.diagnostics import Diagnostic
from kbgen.releases.ranges import label
from kbgen.report.terminal import one_line, paint
from kbgen.report.text import diagnostic_text
from kbgen.results import ReleaseInfo

_ROWS_IN_ALL = 45
"""Shared by the sources. With their headings, a busy week then fits two screens."""
_FEWEST_ROWS = 3
_MOST_RELEASES = 6
_TITLE_WIDTH = 72
_DOUBT_WIDTH = 140
_SHORT_ID = 9
"""Enough digits to be unique in all but the largest histories."""
_CHANNEL_WORDS = {
    "tagged-release": "stable",
    "preview-or-beta": "preview",
    "main-unreleased": "unreleased",
}
_STANDINGS = ("stable", "preview", "unreleased", "reverted", "unknown")


def render(
    sources: Sequence[SourceChanges],
    problems: Sequence[Diagnostic],
    color: bool,
    verbose: bool,
    uncited: bool,
) -> str:
    """`uncited` says that the changes which a finding cites have been left out."""
    busy = [source for source in sources if source.changes]
    most_rows = max(_FEWEST_ROWS, _ROWS_IN_ALL // max(len(busy), 1))
    lines: list[str] = []
    for source in sources:
        lines += _of_source(source, None if verbose else most_rows, color, uncited)
        lines.append("")
    if problems:
        lines += [diagnostic_text(found, color) for found in problems]
        lines += ["What those records cite may be shown as not written up.", ""]
    if busy:
        lines.append('To write one up: kbgen new "THE CLAIM" --from COMMIT')
    if unread := [source.name for source in sources if source.unread]:
        lines.append(paint(f"Could not be read in full: {series(unread)}.", "red", color))
    return "\n".join(lines).rstrip("\n") + "\n"


def _of_source(
    source: SourceChanges, most_rows: int | None, color: bool, uncited: bool
) -> Iterator[str]:
    heading = source.name
    if source.start:
        heading += f", {_window_end(source.start)} to {_window_end(source.end)}"
    if source.changes or (source.start and not source.unread):
        heading += f": {_summary(source.changes, uncited)}"
    yield paint(one_line(heading), "bold", color)
    if source.unread:
        how_far = " in full" if source.start else ""
        yield paint(one_line(f"  Could not be read{how_far}: {source.unread}"), "red", color)
    if source.hint:
        yield one_line(f"  hint: {source.hint}")
    for note in source.notes:
        yield one_line(f"  {note}")
    if source.releases or (source.start and not source.unread):
        yield one_line(f"  {_releases(source.releases, most_rows is None)}")

    shown = source.changes[:most_rows]
    width = max((len(_place(change)) for change in shown), default=0)
    for change in shown:
        yield from _rows(change, width, color, most_rows is None)
    if hidden := source.changes[len(shown) :]:
        more = f"  … and {len(hidden):,} more"
        if urgent := sum(1 for change in hidden if change.touches or change.watched):
            more += f", {urgent:,} of them in cited code or watched"
        yield f"{more} (--verbose lists them)"


def _window_end(end: ReleaseInfo | date | None) -> str:
    if isinstance(end, ReleaseInfo):
        return label(end)
    return end.isoformat() if end else "now"


def _summary(changes: Sequence[UpstreamChange], uncited: bool) -> str:
    """`12 changes (9 stable, 3 unreleased), 2 written up`."""
    noun = "uncited change" if uncited else "change"
    if not changes:
        return f"no {noun}s"
    totals = Counter(map(_standing, changes))
    parts = [f"{totals[word]:,} {word}" for word in _STANDINGS if totals[word]]
    summary = f"{count(len(changes), noun)} ({', '.join(parts)})"
    if cited := sum(1 for change in changes if change.cited_by):
        summary += f", {cited:,} written up"
    return summary


def _releases(releases: Sequence[ReleaseInfo], verbose: bool) -> str:
    shipped = [release for release in releases if release.kind != "nightly"]
    shown = shipped
    if not verbose and len(shipped) > _MOST_RELEASES:
        stable_last = sorted(shipped, key=lambda release: release.kind == "stable")
        shown = [release for release in shipped if release in stable_last[-_MOST_RELEASES:]]
    parts = [f"{label(release)} ({release.date or 'undated'})" for release in shown]
    if len(shown) < len(shipped):
        parts.append(f"{len(shipped) - len(shown):,} more")
    if nightlies := len(releases) - len(shipped):
        parts.append(count(nightlies, "nightly", "nightlies"))
    return f"Released: {series(parts)}" if parts else "No release."


def _standing(change: UpstreamChange) -> str:
    """One of `_STANDINGS`."""
    if change.channel:
        return _CHANNEL_WORDS[change.channel]
    return "reverted" if change.reverted_by else "unknown"


def _place(change: UpstreamChange) -> str:
    """The first release of its channel, or a word for why it has none."""
    if change.channel == "tagged-release" and change.first_stable:
        return label(change.first_stable)
    if change.channel == "preview-or-beta" and change.first_preview:
        return label(change.first_preview)
    return _standing(change)


def _rows(change: UpstreamChange, width: int, color: bool, verbose: bool) -> Iterator[str]:
    title = change.title if verbose else shorten(change.title, _TITLE_WIDTH)
    if change.pull:
        title += f" (#{change.pull})"
    commit = paint(change.commit[:_SHORT_ID], "yellow", color)
    day = f"{change.date}  " if verbose else ""
    yield f"  {commit}  {day}" + one_line(f"{_place(change):{width}}  {title}")
    if remarks := list(_remarks(change, verbose)):
        yield paint(one_line(f"      {'; '.join(remarks)}"), "cyan", color)
    if verbose and change.url:
        yield paint(one_line(f"      {change.url}"), "dim", color)


def _remarks(change: UpstreamChange, verbose: bool) -> Iterator[str]:
    if change.touches:
        yield f"edits the code cited by {series(change.touches)}"
    if change.watched:
        yield f"watched: {', '.join(change.watched)}"
    if change.cited_by:
        yield f"written up in {series(change.cited_by)}"
    if change.reverted_by:
        yield f"reverted by {change.reverted_by[:_SHORT_ID]}"
    if change.backported_in:
        yield f"backported in {series([label(release) for release in change.backported_in])}"
    elif change.is_backport:
        yield "a copy of a change that is outside the window"
    if change.doubt:
        yield change.doubt if verbose else shorten(change.doubt, _DOUBT_WIDTH)
    if verbose and change.picks:
        yield f"picked as {series([pick[:_SHORT_ID] for pick in change.picks])}"
    if verbose and change.first_stable and change.channel != "tagged-release":
        yield f"since released in {label(change.first_stable)}"
