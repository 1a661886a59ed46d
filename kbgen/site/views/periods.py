"""What happened in a digest's window, or since a profile: the lists that no author has to type."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from kbgen.records.dates import spell
from kbgen.records.models import Correction, DigestWindow
from kbgen.releases import ranges
from kbgen.results import ReleaseInfo
from kbgen.site.views import wording
from kbgen.site.views.entries import PublishedRecord, PublishedRecords, PublishedSource


class SourceReleases(NamedTuple):
    source: PublishedSource
    releases: list[ReleaseInfo]
    """The stable and preview ones, oldest first."""
    nightlies: int
    gap: str | None
    """Why some may be missing. A source that wasn't read must not look like a quiet one."""


class ReleasedFix(NamedTuple):
    finding: PublishedRecord
    release: ReleaseInfo

    @property
    def words(self) -> str:
        """`Fixed in 1.2.0`."""
        verb = wording.state_mark("fixed", self.finding.meta.half)[1]
        return f"{verb} in {ranges.label(self.release)}"


class Revision(NamedTuple):
    """A correction or, if there is none, the record's withdrawal or supersession."""

    day: dt.date
    record: PublishedRecord
    correction: Correction | None


@dataclass
class Period:
    sources: list[SourceReleases] = field(default_factory=list)
    findings: list[PublishedRecord] = field(default_factory=list)
    fixes: list[ReleasedFix] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)

    @property
    def active(self) -> list[SourceReleases]:
        return [each for each in self.sources if each.releases or each.nightlies]

    @property
    def quiet(self) -> list[PublishedSource]:
        """The sources that are known to have released nothing."""
        return [e.source for e in self.sources if not (e.releases or e.nightlies or e.gap)]

    @property
    def unread(self) -> dict[str, list[PublishedSource]]:
        """The sources that may or may not have released something, by the reason."""
        by_gap: dict[str, list[PublishedSource]] = {}
        for each in self.sources:
            if each.gap and not (each.releases or each.nightlies):
                by_gap.setdefault(each.gap, []).append(each.source)
        return by_gap


class Periods:
    def __init__(self, published: PublishedRecords) -> None:
        self._published = published
        self._today = published.checked_at.date()

    def of(self, overview: PublishedRecord) -> Period | None:
        """A digest's window, or the days after a profile. None if the record lacks its dates."""
        meta = overview.meta
        window = meta.window
        if meta.kind == "profile" and meta.date:
            start = meta.date + dt.timedelta(days=1)
            window = DigestWindow(start=start, end=max(start, self._today))
        if not window:
            return None

        keys = overview.record.covers
        period = Period()
        for key, source in self._published.sources.items():
            if key in keys:
                period.sources.append(self._releases(source, window))
        for finding in self._findings:
            if finding.record.source in keys and window.holds(finding.meta.date):
                period.findings.append(finding)
        for fix in self._fixes:
            if fix.finding.record.source in keys and window.holds(fix.release.date):
                period.fixes.append(fix)
        for revision in self._revisions:
            is_other = revision.record is not overview
            if is_other and window.holds(revision.day) and _concerns(revision.record, overview):
                period.revisions.append(revision)
        return period

    def _releases(self, source: PublishedSource, window: DigestWindow) -> SourceReleases:
        inside = [release for release in source.result.releases if window.holds(release.date)]
        releases = [release for release in inside if release.kind != "nightly"]
        gap = _gap(source, min(window.end, self._today))
        return SourceReleases(source, releases, len(inside) - len(releases), gap)

    @cached_property
    def _findings(self) -> Sequence[PublishedRecord]:
        findings = [entry for entry in self._published.entries if entry.meta.kind == "finding"]
        return sorted(findings, key=lambda entry: entry.gravity)

    @cached_property
    def _fixes(self) -> Sequence[ReleasedFix]:
        fixes = []
        for finding in self._findings:
            fixes += [ReleasedFix(finding, each) for each in ranges.fixed_in(finding.result.states)]
        return fixes

    @cached_property
    def _revisions(self) -> Sequence[Revision]:
        revisions = []
        for entry in self._published.entries:
            revisions += [Revision(each.date, entry, each) for each in entry.meta.corrections]
            if not entry.current and (day := _retired_on(entry)):
                revisions.append(Revision(day, entry, None))
        return sorted(revisions, key=lambda revision: revision.day)


def _concerns(record: PublishedRecord, overview: PublishedRecord) -> bool:
    """A correction of an earlier digest, which has no source, belongs in a digest too."""
    if record.record.source:
        return record.record.source in overview.record.covers
    return overview.meta.kind == "digest"


def _retired_on(entry: PublishedRecord) -> dt.date | None:
    recorded = entry.result.news_times.retired
    return entry.meta.status_date or (recorded and recorded.date())


def _gap(source: PublishedSource, last_day: dt.date) -> str | None:
    result, settings = source.result, source.settings
    if not (settings.repo or settings.readable_package):
        return "This site follows no repository or package"
    if not result.read_until:
        return "Releases could not be read when this site was built"
    if not result.releases:
        return "This site knows of no release at all"
    if result.read_until < last_day:
        return f"Releases after {spell(result.read_until)} may be missing"
    if not all(release.date for release in result.releases):
        return "Some releases have no date"
    return None
