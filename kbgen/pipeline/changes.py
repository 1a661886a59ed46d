"""`changes`: what upstream released and changed, beside what the base already says of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from kbgen.errors import KbgenError
from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import count, did_you_mean, series
from kbgen.pipeline.run import Run, with_these_sources
from kbgen.pipeline.touched_findings import TouchedFindings, touched_findings
from kbgen.pipeline.validate import now
from kbgen.pipeline.window_changes import WindowChange, window_changes
from kbgen.records.base import Base
from kbgen.records.config import Source
from kbgen.records.dates import spell
from kbgen.records.forges import known_forge
from kbgen.records.models import Channel
from kbgen.records.record import Record
from kbgen.releases.change_window import ChangeWindow
from kbgen.releases.commit_releases import descending_from
from kbgen.releases.landings import Landing
from kbgen.releases.release_list import day_of
from kbgen.releases.source_index import SourceIndex
from kbgen.results import ReleaseInfo

_DAYS_WITHOUT_A_FINDING = 7
"""How many days are listed for a source that has no finding to start from."""


class AskedWindow(NamedTuple):
    """The window's ends, as the user gave them."""

    since: date | None = None
    until: date | None = None
    from_release: str | None = None
    to_release: str | None = None


@dataclass(frozen=True, slots=True)
class UpstreamChange:
    """A merged pull request or a commit, with its picks folded in."""

    commit: str
    url: str | None
    """The commit's page, which shows its diff."""
    pull: int | None
    title: str
    date: date
    channel: Channel | None
    """As of the window's end. None if it was reverted before any release, or is in `doubt`."""
    first_preview: ReleaseInfo | None
    first_stable: ReleaseInfo | None
    commits: tuple[str, ...]
    """Those that make its edits: several, for a pull request that wasn't squashed."""
    picks: tuple[str, ...]
    is_backport: bool
    """Only a pick of it is in the window."""
    backported_in: tuple[ReleaseInfo, ...]
    """The first release of each such pick."""
    reverted_by: str | None
    doubt: str | None
    cited_by: tuple[str, ...]
    touches: tuple[str, ...]
    watched: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SourceChanges:
    name: str
    start: ReleaseInfo | date | None = None
    end: ReleaseInfo | date | None = None
    """None for now."""
    releases: tuple[ReleaseInfo, ...] = ()
    """Oldest first, nightlies included."""
    changes: tuple[UpstreamChange, ...] = ()
    """The most urgent first."""
    unread: str | None = None
    """Why the lists are empty, or may be short."""
    hint: str | None = None
    notes: tuple[str, ...] = ()


def changes(
    base: Base, names: Sequence[str], asked: AskedWindow, options: Options
) -> list[SourceChanges]:
    """The changes of the sources with these keys; with none, of all the base's sources."""
    every = list(dict.fromkeys(names or base.config.sources))
    if (asked.from_release or asked.to_release) and len(every) > 1:
        hint = f"name one of {series(every)}, or give days with --since and --until"
        raise KbgenError("--from and --to name the releases of one source", hint)
    findings = [record for record in base.records if _is_finding(record)]

    def work(run: Run) -> list[SourceChanges]:
        listed = []
        for name in every:
            if name not in run.sources:
                listed.append(
                    SourceChanges(name, notes=("It has no `repo`, so nothing is listed.",))
                )
                continue
            try:
                listed.append(_of_source(run, run.sources[name], asked))
            except UnavailableError as fault:
                listed.append(SourceChanges(name, unread=fault.reason, hint=fault.hint))
        return listed

    # A source that was asked for by name is an error if it has nothing to read.
    opened = [name for name in every if names or base.config.sources[name].repo]
    return with_these_sources(base, opened, findings, options, work)


def require_history(index: SourceIndex) -> None:
    """Raise UnavailableError unless the source's commits and tags can be trusted."""
    upstream = index.upstream
    if not upstream.has_live_refs:
        raise upstream.why_unsure
    if fault := index.releases.fault:
        raise fault
    if upstream.shallow:
        raise UnavailableError("the checkout is shallow", "use a full clone, or leave out --repo")
    if not upstream.history.mainline:
        raise UnavailableError("the repository has no default branch", "check its address")


def release_named(index: SourceIndex, name: str) -> int:
    """Its position in the source's releases. Raises UnavailableError if a copy may be behind."""
    releases = index.releases
    found = releases.named(name)
    if len(found) == 1:
        return found[0]
    if found:
        tags = series([releases[position].name for position in found])
        raise KbgenError(f"{tags} all have the version {name}", "give the whole tag")
    hint = did_you_mean(name, [release.version for release in releases.releases])
    if index.upstream.can_prove_absence:
        raise KbgenError(f"{index.name} has no release {name}", hint)
    unsure = index.upstream.why_unsure
    raise UnavailableError(f"no release {name} was found: {unsure.reason}", hint or unsure.hint)


def _is_finding(record: Record) -> bool:
    return record.meta.kind == "finding" and record.meta.status != "withdrawn"


def _of_source(run: Run, index: SourceIndex, asked: AskedWindow) -> SourceChanges:
    require_history(index)
    releases = index.releases
    window = _window_of(run.records, index, asked)
    found, fault = window_changes(run, index, window)
    citers = _citers(run.records, index)
    touched = touched_findings(run, index, found)
    listed = [_describe(change, index, citers, touched) for change in reversed(found)]
    listed.sort(key=_urgency)

    start: ReleaseInfo | date | None = window.since
    if window.after_release is not None:
        start = releases.infos[window.after_release]
    end: ReleaseInfo | date | None = window.until
    if window.up_to_release is not None:
        end = releases.infos[window.up_to_release]
    made = tuple(releases.infos[position] for position in window.releases_in(releases))

    gap = fault or _gap_in(index, window)
    notes = []
    if not gap and _may_be_behind(index, window):
        newest = spell(day_of(index.upstream.history.mainline_times[-1]))
        notes.append(f"This is from a local copy that ends on {newest}. Upstream may have more.")
    if touched.unfollowed:
        whose = count(len(touched.unfollowed), "finding")
        notes.append(
            f"Edits to the code cited by {whose}, such as {touched.unfollowed[0]}, may be "
            "unmarked: `kbgen trace` says why."
        )
    return SourceChanges(
        name=index.name,
        start=start,
        end=end,
        releases=made,
        changes=tuple(listed),
        unread=gap.reason if gap else None,
        hint=gap.hint if gap else None,
        notes=tuple(notes),
    )


def _window_of(findings: Sequence[Record], index: SourceIndex, asked: AskedWindow) -> ChangeWindow:
    releases = index.releases
    first = last = None
    if asked.from_release:
        first = release_named(index, asked.from_release)
    if asked.to_release:
        last = release_named(index, asked.to_release)
    window = ChangeWindow(asked.since, asked.until, first, last)

    if first is None and not asked.since:
        last_day = asked.until or now().date()
        if last is not None:
            last_day = releases.infos[last].date or last_day
        since = _default_start(findings, index.name, last_day)
        return ChangeWindow(since, asked.until, None, last)

    if first is not None and last is not None:
        is_backwards = last not in window.releases_in(releases) | releases.unreadable
        is_backwards = is_backwards and first >= last
    else:
        is_backwards = window.start_time(releases) > window.end_time(releases)
    if is_backwards:
        raise KbgenError("the window ends before it starts", "give the earlier end first")
    return window


def _default_start(findings: Sequence[Record], source: str, last_day: date) -> date:
    """The day of the source's newest finding. Drafts don't count: they are this week's work."""
    days = []
    for record in findings:
        day = record.meta.date
        if record.source == source and record.meta.status != "draft" and day and day <= last_day:
            days.append(day)
    return max(days, default=last_day - timedelta(days=_DAYS_WITHOUT_A_FINDING - 1))


def _gap_in(index: SourceIndex, window: ChangeWindow) -> UnavailableError | None:
    """Why a part of the window could not be seen, if it couldn't."""
    upstream = index.upstream
    if fault := upstream.outage:
        return fault
    if not upstream.has_all_tags:
        return index.releases.why_incomplete(window.end_time(index.releases))
    if not _may_be_behind(index, window):
        return None
    newest = upstream.history.mainline_times[-1]
    if newest >= window.start_time(index.releases):
        return None
    reason = f"the copy that was read ends on {spell(day_of(newest))}, before the window starts"
    return UnavailableError(reason, upstream.why_unsure.hint)


def _may_be_behind(index: SourceIndex, window: ChangeWindow) -> bool:
    if window.up_to_release is not None:
        return False
    return not index.upstream.complete_until(window.end_time(index.releases))


def _citers(findings: Sequence[Record], index: SourceIndex) -> dict[str | int, set[str]]:
    """By commit, and by pull request's number, the findings that cite it or give it as a fix."""
    citers: dict[str | int, set[str]] = defaultdict(set)
    for record in findings:
        for citation in (*record.citations, *record.range_citations):
            link = citation.link
            if link.source != index.name or link.whole_tree:
                continue
            if link.kind == "pull":
                citers[int(link.ref)].add(record.id)
            elif link.kind == "commit":
                for commit in index.upstream.history.starting_with(link.ref):
                    citers[commit].add(record.id)
    return citers


def _names_of(change: WindowChange) -> Iterator[str | int]:
    """Each commit and pull request by which a finding could cite the change."""
    for landing in (change.original, *change.picks):
        yield from (landing.commit, *landing.members)
        if landing.pull:
            yield landing.pull


def _describe(
    change: WindowChange,
    index: SourceIndex,
    citers: dict[str | int, set[str]],
    touched: TouchedFindings,
) -> UpstreamChange:
    def info(position: int | None) -> ReleaseInfo | None:
        return None if position is None else index.releases.infos[position]

    cited_by: set[str] = set()
    for name in _names_of(change):
        cited_by.update(citers.get(name, ()))
    return UpstreamChange(
        commit=change.original.commit,
        url=_commit_url(index.source, change.original.commit),
        pull=change.original.pull,
        title=change.title,
        date=day_of(change.time),
        channel=change.standing.channel,
        first_preview=info(change.standing.first_preview),
        first_stable=info(change.standing.first_stable),
        commits=change.original.edits,
        picks=tuple(pick.commit for pick in change.picks),
        is_backport=bool(change.backports),
        backported_in=_first_releases_with(index, change.backports),
        reverted_by=change.standing.reverted_by,
        doubt=change.standing.doubt,
        cited_by=tuple(sorted(cited_by)),
        touches=tuple(touched.by_change.get(change.original.commit, ())),
        watched=tuple(change.watched),
    )


def _first_releases_with(index: SourceIndex, picks: Sequence[Landing]) -> tuple[ReleaseInfo, ...]:
    releases = index.releases
    firsts = set()
    for pick in picks:
        if having := descending_from(index, pick.commit) & (releases.stable | releases.preview):
            firsts.add(having.first)
    return tuple(releases.infos[position] for position in sorted(firsts))


def _commit_url(source: Source, commit: str) -> str | None:
    if source.home and (forge := known_forge(source.home, source.forge)):
        return f"{source.home}/{forge.commit.format(commit=commit)}"
    return None


def _urgency(change: UpstreamChange) -> tuple[bool, bool]:
    return not change.touches, not change.watched
