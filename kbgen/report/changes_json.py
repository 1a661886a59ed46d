"""What `kbgen changes` prints with `--format json`."""

import json
from collections.abc import Sequence
from datetime import date
from typing import Literal

from typing_extensions import TypedDict

from kbgen.pipeline.changes import SourceChanges, UpstreamChange
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.models import Channel
from kbgen.releases.ranges import label
from kbgen.report import json_v1
from kbgen.results import ReleaseInfo


class SourceRow(TypedDict):
    """A source that was asked about. Each end of its window is a release's tag, a day or null."""

    source: str
    start: str | None
    end: str | None
    unread: str | None
    notes: list[str]


class ReleaseRow(TypedDict):
    """A stable release or a preview. `release` is its tag, or its version on a registry."""

    source: str
    release: str
    version: str
    channel: Channel
    date: str | None


class ChangeRow(TypedDict):
    """A merged pull request or a commit, with its picks folded in.

    `channel` is as of the window's end. It is null for a change that was reverted before any
    release, and where `doubt` says why it can't be told. The first releases are as of now.
    Each is a version, or its whole tag where the source has several series.
    """

    source: str
    commit: str
    pull: int | None
    title: str
    date: str
    channel: Channel | None
    first_preview: str | None
    first_stable: str | None
    cited_by: list[str]
    touches: list[str]
    watched: list[str]
    url: str | None
    commits: list[str]
    picks: list[str]
    backport: bool
    reverted_by: str | None
    doubt: str | None


class ChangesReport(TypedDict):
    """What `kbgen changes` prints with `--format json`."""

    format: Literal[1]
    sources: list[SourceRow]
    releases: list[ReleaseRow]
    changes: list[ChangeRow]
    diagnostics: list[json_v1.Diagnostic]


def render(sources: Sequence[SourceChanges], problems: Sequence[Diagnostic]) -> str:
    diagnostics = [json_v1.diagnostic_entry(found) for found in problems]
    report = ChangesReport(format=1, sources=[], releases=[], changes=[], diagnostics=diagnostics)
    for source in sources:
        report["sources"].append(_source_row(source))
        for release in source.releases:
            if release.kind != "nightly":
                report["releases"].append(_release_row(source.name, release))
        report["changes"] += [_change_row(source.name, change) for change in source.changes]
    return json.dumps(report) + "\n"


def _source_row(source: SourceChanges) -> SourceRow:
    start, end = _window_end(source.start), _window_end(source.end)
    return SourceRow(
        source=source.name, start=start, end=end, unread=source.unread, notes=list(source.notes)
    )


def _window_end(end: ReleaseInfo | date | None) -> str | None:
    if isinstance(end, ReleaseInfo):
        return end.name
    return end.isoformat() if end else None


def _release_row(source: str, release: ReleaseInfo) -> ReleaseRow:
    return ReleaseRow(
        source=source,
        release=release.name,
        version=release.version,
        channel="tagged-release" if release.kind == "stable" else "preview-or-beta",
        date=release.date.isoformat() if release.date else None,
    )


def _change_row(source: str, change: UpstreamChange) -> ChangeRow:
    return ChangeRow(
        source=source,
        commit=change.commit,
        pull=change.pull,
        title=change.title,
        date=change.date.isoformat(),
        channel=change.channel,
        first_preview=label(change.first_preview) if change.first_preview else None,
        first_stable=label(change.first_stable) if change.first_stable else None,
        cited_by=list(change.cited_by),
        touches=list(change.touches),
        watched=list(change.watched),
        url=change.url,
        commits=list(change.commits),
        picks=list(change.picks),
        backport=change.is_backport,
        reverted_by=change.reverted_by,
        doubt=change.doubt,
    )
