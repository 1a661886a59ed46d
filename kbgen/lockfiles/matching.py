"""A dependency against the states that a site publishes for its source."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from kbgen.lockfiles.audit_results import AuditedFinding, Upgrade, UpgradedFinding
from kbgen.lockfiles.dependency import Dependency
from kbgen.lockfiles.published import PublishedSite, SiteFinding, SiteRange, SiteSource
from kbgen.phrasing import count
from kbgen.records.purl import Package, packages_in
from kbgen.records.version_order import VersionKey, order_key, version_line
from kbgen.releases.package_releases import releases_of
from kbgen.releases.stated_fixes import covering_fix
from kbgen.releases.upgrades import CLEAR, effect_of_move, safe_releases
from kbgen.releases.worst_first import worst_first
from kbgen.results import Change, Ground, State

# Go's name for an untagged commit: v0.0.0-TIME-HASH if no tag is before it, v1.2.4-0.TIME-HASH
# after v1.2.3, and v1.3.0-rc.1.0.TIME-HASH after v1.3.0-rc.1.
_PSEUDO_VERSION = re.compile(
    r"v?(?P<line>\d+\.\d+)\.(?P<patch>\d{1,9})-(?P<after_tag>(?:(?P<preview>[^+]+)\.)?0\.)?"
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)\d{6}-[0-9a-f]{12}(?:\+incompatible)?"
)

_Spans = list[tuple[range, SiteRange]]
"""Each of a finding's ranges, with the indexes of its releases."""


class _Answer(NamedTuple):
    state: State
    ground: Ground | None
    message: str
    change: Change | None = None


class PackageStates:
    """What one source of a site says about the versions of one of its packages."""

    def __init__(self, site: PublishedSite, source: SiteSource, package: Package) -> None:
        self.site, self.source, self.package = site, source, package

    def findings_at(
        self, version: str, places: Sequence[Dependency], clear_too: bool = False
    ) -> Iterator[AuditedFinding]:
        """The source's current findings, but for those that are fixed or not yet there.

        `places` are where the project has this version.
        """
        named = self._named(version)
        around = [] if named else self._around(version)
        offers = self._offers(version, named)
        safe_in = self._first([index for index in offers if self._safe[index]])
        purl = self.package.purl
        also_in = tuple((place.file, place.line) for place in places[1:] if place.file)
        for finding, spans in self._findings:
            if named:
                answer = self._in_release(spans, named)
            elif around:
                answer = self._between(spans, around)
            else:
                answer = self._unlisted(finding, spans, version)
            fixed_in = None
            if answer.state not in CLEAR:
                fixed_in = self._fix_among(offers, spans)
            elif not clear_too:
                continue
            yield AuditedFinding(
                package=purl,
                name=self.package.name,
                version=version,
                file=places[0].file,
                line=places[0].line,
                source=self.source.id,
                finding=finding.id,
                title=finding.title,
                state=answer.state,
                ground=answer.ground,
                message=answer.message,
                half=finding.half,
                severity=finding.severity,
                consequence=finding.consequence,
                fixed_in=fixed_in,
                url=self.site.link(finding),
                check_failed=finding.evidence == "failed",
                safe_in=safe_in,
                only_if=finding.only_if,
                change=answer.change,
                aliases=finding.aliases,
                also_in=also_in,
            )

    def why_incomplete(self, version: str) -> str | None:
        """Why the site's findings may not be all that it would say of this version."""
        if left_out := self.site.left_out_of(self.source):
            what = count(len(left_out), "finding")
            return f"the site left out {what} that may be about it: {left_out[0].reason}"
        if self.site.is_stale and not self._named(version) and not self._around(version):
            age = count(self.site.age_in_days, "day")
            return f"the site never saw this version, and was last checked {age} ago"
        return None

    def upgrade(self, version: str, target: str, places: Sequence[Dependency]) -> Upgrade:
        befores = self.findings_at(version, places, clear_too=True)
        afters = self.findings_at(target, places, clear_too=True)
        changed = []
        for before, after in zip(befores, afters, strict=True):
            if effect := effect_of_move(before.standing, after.standing):
                changed.append(UpgradedFinding(effect, before, after))
        changed.sort(key=lambda each: report_order(each.before))
        return Upgrade(
            package=self.package.purl,
            name=self.package.name,
            source=self.source.id,
            before=version,
            after=target,
            yanked=any(self.source.releases[index].yanked for index in self._named(target)),
            findings=tuple(changed),
            caution=self.why_incomplete(target),
        )

    def _order(self, version: str) -> VersionKey | None:
        return order_key(version, self.package.type)

    @cached_property
    def _own(self) -> list[int]:
        return releases_of(self.package, packages_in(self.source.packages), self.source.releases)

    @cached_property
    def _ordered(self) -> list[tuple[VersionKey, int]]:
        """Those of the package's releases whose versions can be read, lowest first."""
        keys = ((self._order(self.source.releases[index].version), index) for index in self._own)
        return sorted((key, index) for key, index in keys if key)

    @cached_property
    def _findings(self) -> list[tuple[SiteFinding, _Spans]]:
        index_of = {release.name: index for index, release in enumerate(self.source.releases)}
        findings = []
        for finding in self.site.current_findings(self.source):
            try:
                spans = [
                    (range(index_of[r.first], index_of[r.last] + 1), r) for r in finding.states
                ]
            except KeyError as error:
                why = f"`{finding.id}` has a state for {error.args[0]}, which is not a release"
                raise self.site.damaged(why) from None
            findings.append((finding, spans))
        return findings

    @cached_property
    def _safe(self) -> list[bool]:
        total = len(self.source.releases)
        if self.site.left_out_of(self.source):
            return [False] * total
        defects = [
            [(indexes, part.state) for indexes, part in spans]
            for finding, spans in self._findings
            if finding.is_defect
        ]
        return safe_releases(total, defects)

    def _named(self, version: str) -> list[int]:
        """The releases that a version may mean. `2.1.0+cpu` is another build of 2.1.0."""
        if spelt := [i for i in self._own if self.source.releases[i].version == version]:
            return spelt
        for wanted in map(self._order, (version, version.partition("+")[0])):
            if equal := [index for key, index in self._ordered if key == wanted]:
                return equal
        return []

    def _around(self, version: str) -> list[int]:
        """The releases on both sides of a Go pseudo-version; none if either side is unknown.

        The next version may have been cut from another branch before this commit was made, so
        the upper side goes on to the first release that is no older than the commit.
        """
        pseudo = self.package.is_module and _PSEUDO_VERSION.fullmatch(version)
        own_key = self._order(version)
        if not pseudo or not own_key or not pseudo["after_tag"]:
            return []
        if pseudo["preview"]:
            base = f"{pseudo['line']}.{pseudo['patch']}-{pseudo['preview']}"
        else:
            base = f"{pseudo['line']}.{int(pseudo['patch']) - 1}"
        around = self._named(base)
        if not around:
            return []
        committed = f"{pseudo['year']}-{pseudo['month']}-{pseudo['day']}"
        for key, index in self._ordered:
            if key > own_key:
                around.append(index)
                released = self.source.releases[index].date or dt.date.max
                if released.isoformat() >= committed:
                    return around
        return []

    def _offers(self, version: str, named: list[int]) -> list[int]:
        """The releases that a reader could move up to: the stable ones, then the previews."""
        releases, own_key = self.source.releases, self._order(version)
        series = {releases[index].series for index in named or self._own}
        if not own_key or len(series) != 1:
            return []
        later = [index for key, index in self._ordered if key > own_key]
        usable = [i for i in later if releases[i].series in series and not releases[i].yanked]
        return sorted(usable, key=lambda index: releases[index].kind != "stable")

    def _fix_among(self, offers: list[int], spans: _Spans) -> str | None:
        fixed = [indexes for indexes, part in spans if part.state == "fixed"]
        for index in offers if fixed else ():
            for indexes in fixed:
                if index in indexes:
                    return self._first([index])
        return None

    def _first(self, indexes: list[int]) -> str | None:
        return self.source.releases[indexes[0]].version if indexes else None

    def _in_release(self, spans: _Spans, named: list[int]) -> _Answer:
        parts = _parts_at(spans, named)
        if len(parts) < len(named):
            return _Answer("unknown", None, "the site gives no state for this version")
        if len(parts) > 1 and not _agree(parts):
            names = " and ".join(self.source.releases[index].name for index in named)
            return _Answer("unknown", None, f"this version has the tags {names}, which differ")
        return _Answer(parts[0].state, parts[0].ground, parts[0].message, parts[0].change)

    def _between(self, spans: _Spans, around: list[int]) -> _Answer:
        parts = _parts_at(spans, around)
        lower, upper = (self.source.releases[index].name for index in (around[0], around[-1]))
        where = f"this commit lies between {lower} and {upper}"
        if len(parts) < len(around) or not _agree(parts):
            return _Answer("unknown", None, f"{where}, which differ")
        ground: Ground | None = None if parts[0].state == "unknown" else "between"
        message = f"{where}, which agree; in {lower}, {parts[0].message}"
        return _Answer(parts[0].state, ground, message, parts[0].change)

    def _unlisted(self, finding: SiteFinding, spans: _Spans, version: str) -> _Answer:
        """A stated fix covers a version, unless the release just below that is not fixed."""
        unknown = _Answer("unknown", None, "the site doesn't know this version")
        fixed = finding.fixed_versions
        if self.site.is_stale or not all(map(self._order, (version, *fixed))):
            return unknown
        if not (fix := covering_fix(version, fixed, self._order, version_line)):
            return unknown
        # Among several series, a fix that isn't this package's release may be another's.
        if not self._named(fix) and any(release.series for release in self.source.releases):
            return unknown
        low, high = self._order(fix) or (), self._order(version) or ()
        since = [index for key, index in self._ordered if low <= key <= high]
        if since and self._in_release(spans, since[-1:]).state != "fixed":
            return unknown
        return _Answer("fixed", "stated", f"the author says that it was fixed in {fix}")


def _parts_at(spans: _Spans, releases: list[int]) -> list[SiteRange]:
    return [part for index in releases for indexes, part in spans if index in indexes]


def _agree(parts: list[SiteRange]) -> bool:
    return len({(part.state, part.change) for part in parts}) == 1


def report_order(found: AuditedFinding) -> tuple[object, ...]:
    gravity = worst_first(found.is_defect, found.severity, found.standing)
    return *gravity, found.name, found.version, found.finding
