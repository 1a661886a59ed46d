"""A dependency against the states that a site publishes for its source."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from kbgen.lockfiles.audit_results import AuditedFinding, Upgrade, UpgradeChange, UpgradedFinding
from kbgen.lockfiles.dependency import Dependency
from kbgen.lockfiles.published import PublishedSite, SiteFinding, SiteRange, SiteSource
from kbgen.records.models import SEVERITIES
from kbgen.records.purl import Package, packages_in
from kbgen.records.version_order import VersionKey, order_key, version_line
from kbgen.releases.package_releases import releases_of
from kbgen.releases.stated_fixes import covering_fix
from kbgen.results import Ground, State

_LACKING: tuple[State, ...] = ("fixed", "not-yet")


_Spans = list[tuple[range, SiteRange]]
"""Each of a finding's ranges, with the indexes of its releases."""


class _Answer(NamedTuple):
    state: State
    ground: Ground | None
    message: str


class PackageStates:
    """What one source of a site says about the versions of one of its packages."""

    def __init__(self, site: PublishedSite, source: SiteSource, package: Package) -> None:
        self.site, self.source, self.package = site, source, package

    def findings_at(
        self, version: str, dependency: Dependency, lacking_too: bool = False
    ) -> Iterator[AuditedFinding]:
        """The source's current findings, but for those that are fixed or not yet there."""
        named = self._named(version)
        offers = self._offers(version, named)
        purl = self.package.purl
        for finding in self.site.current_findings(self.source):
            spans = self._spans(finding)
            answer = (
                self._answer(spans, named) if named else self._unlisted(finding, spans, version)
            )
            if answer.state in _LACKING and not lacking_too:
                continue
            fixed = [indexes for indexes, part in spans if part.state == "fixed"]
            fixes = (index for index in offers for indexes in fixed if index in indexes)
            fix = next(fixes, None) if fixed and answer.state not in _LACKING else None
            yield AuditedFinding(
                package=purl,
                name=self.package.name,
                version=version,
                file=dependency.file,
                line=dependency.line,
                source=self.source.id,
                finding=finding.id,
                title=finding.title,
                state=answer.state,
                ground=answer.ground,
                message=answer.message,
                half=finding.half,
                severity=finding.severity,
                consequence=finding.consequence,
                fixed_in=None if fix is None else self.source.releases[fix].version,
                url=self.site.link(finding),
                check_failed=finding.evidence == "failed",
            )

    def upgrade(self, version: str, target: str, dependency: Dependency) -> Upgrade:
        ends = (self.findings_at(end, dependency, lacking_too=True) for end in (version, target))
        pairs = zip(*ends, strict=True)
        changed = [
            UpgradedFinding(change, before, after)
            for before, after in sorted(pairs, key=lambda pair: worst_first(pair[0]))
            if (change := _change(before.state, after.state))
        ]
        yanked = any(self.source.releases[index].yanked for index in self._named(target))
        purl, name = self.package.purl, self.package.name
        return Upgrade(purl, name, self.source.id, version, target, yanked, tuple(changed))

    def _order(self, version: str) -> VersionKey | None:
        return order_key(version, self.package.type)

    @cached_property
    def _own(self) -> list[int]:
        return releases_of(self.package, packages_in(self.source.packages), self.source.releases)

    @cached_property
    def _index_of(self) -> dict[str, int]:
        return {release.name: index for index, release in enumerate(self.source.releases)}

    @cached_property
    def _ordered(self) -> list[tuple[VersionKey, int]]:
        """Those of the package's releases whose versions can be read, lowest first."""
        keys = ((self._order(self.source.releases[index].version), index) for index in self._own)
        return sorted((key, index) for key, index in keys if key)

    def _named(self, version: str) -> list[int]:
        """The releases that a version may mean. `2.1.0+cpu` is another build of 2.1.0."""
        if spelt := [i for i in self._own if self.source.releases[i].version == version]:
            return spelt
        for wanted in map(self._order, (version, version.partition("+")[0])):
            if equal := [index for key, index in self._ordered if key == wanted]:
                return equal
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

    def _spans(self, finding: SiteFinding) -> _Spans:
        index = self._index_of
        try:
            return [(range(index[r.first], index[r.last] + 1), r) for r in finding.states]
        except KeyError as error:
            why = f"`{finding.id}` has a state for {error.args[0]}, which is not a release"
            raise self.site.damaged(why) from None

    def _answer(self, spans: _Spans, named: list[int]) -> _Answer:
        answers = [part for index in named for indexes, part in spans if index in indexes]
        if len(answers) < len(named):
            return _Answer("unknown", None, "the site gives no state for this version")
        if any(answer.state != answers[0].state for answer in answers):
            names = " and ".join(self.source.releases[index].name for index in named)
            return _Answer("unknown", None, f"this version has the tags {names}, which differ")
        return _Answer(answers[0].state, answers[0].ground, answers[0].message)

    def _unlisted(self, finding: SiteFinding, spans: _Spans, version: str) -> _Answer:
        """A stated fix covers a version, unless the release just below that is not fixed."""
        fixed = finding.fixed_versions
        readable = all(map(self._order, (version, *fixed)))
        if readable and (fix := covering_fix(version, fixed, self._order, version_line)):
            low, high = self._order(fix) or (), self._order(version) or ()
            since = [index for key, index in self._ordered if low <= key <= high]
            # Among several series, a fix that isn't this package's release may be another's.
            is_own = self._named(fix) or not any(each.series for each in self.source.releases)
            if is_own and (not since or self._answer(spans, since[-1:]).state == "fixed"):
                return _Answer("fixed", "stated", f"the author says that it was fixed in {fix}")
        return _Answer("unknown", None, "the site doesn't know this version")


def _change(before: State, after: State) -> UpgradeChange | None:
    if "unknown" in (before, after):
        return "unknown"
    if before in _LACKING:
        return None if after in _LACKING else "arrives"
    return "fixed" if after in _LACKING else "stays"


def worst_first(found: AuditedFinding) -> tuple[bool, int, bool, str, str, str]:
    rank = SEVERITIES.index(found.severity) if found.severity else len(SEVERITIES)
    return not found.is_defect, rank, not found.applies, found.name, found.version, found.finding
