"""What a source's page shows: questions, the table of releases, a timeline and the cited files."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from kbgen.results import ReleaseInfo
from kbgen.site.views.entries import PublishedRecord, PublishedRecords, PublishedSource

RELEASES_IN_A_ROW = 5


@dataclass(slots=True)
class Moment:
    """A finding or a release."""

    date: dt.date | None
    entry: PublishedRecord | None = None
    release: ReleaseInfo | None = None
    passed_over: int = 0
    """How many releases between this moment and the one before it are left out."""


def answers(source: PublishedSource) -> dict[str, list[PublishedRecord]]:
    found: dict[str, list[PublishedRecord]] = {key: [] for key in source.settings.questions}
    for entry in source.entries:
        for key in dict.fromkeys(entry.meta.questions):
            if entry.current and key in found:
                found[key].append(entry)
    return found


def citing(published: PublishedRecords) -> dict[str, list[PublishedRecord]]:
    """Each source's own records and those of other sources that cite it, newest first."""
    found: dict[str, list[PublishedRecord]] = {key: [] for key in published.sources}
    for entry in published.entries:
        record = entry.record
        for key in {record.source, *(citation.link.source for citation in record.citations)}:
            if key:
                found[key].append(entry)
    return found


def cited_files(
    key: str, entries: Sequence[PublishedRecord]
) -> list[tuple[str, dict[PublishedRecord, int]]]:
    """Each path, with the findings that cite it and the number of their first such receipt."""
    files: dict[str, dict[PublishedRecord, int]] = {}
    for entry in entries:
        for number, citation in enumerate(entry.record.citations, 1):
            link = citation.link
            if entry.current and link.source == key and link.traits.is_text:
                files.setdefault(link.path, {}).setdefault(entry, number)
    return sorted(files.items())


def timeline(
    entries: Sequence[PublishedRecord],
    releases: Sequence[ReleaseInfo],
    after: dt.date | None,
    until: dt.date | None,
) -> list[Moment]:
    """Newest first, with the releases later than `after` and no later than `until`."""
    events = [Moment(entry.meta.date, entry) for entry in entries]
    for release in reversed(releases):
        day = release.date
        if day and release.kind != "nightly" and (after or dt.date.min) < day <= (until or day):
            events.append(Moment(day, release=release))
    events.sort(key=lambda event: event.date or dt.date.min, reverse=True)
    moments: list[Moment] = []
    for released, group in groupby(events, lambda event: event.release is not None):
        run = list(group)
        if released and len(run) > RELEASES_IN_A_ROW:
            run[RELEASES_IN_A_ROW - 2].passed_over = len(run) - RELEASES_IN_A_ROW
            del run[RELEASES_IN_A_ROW - 1 : -1]
        moments += run
    return moments
