"""A source's releases, from its tags and its package index, oldest first."""

import bisect
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Literal

from kbgen.evidence.packages.registry import PackageRelease
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.records.version_names import VersionNames, version_key
from kbgen.records.version_order import VersionKey, order_key
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_tags import SourceTags
from kbgen.releases.versions import class_of, first_rule, loose_key, rule_for, series_name
from kbgen.results import Basis, ReleaseClass, ReleaseInfo

Order = tuple[int, VersionKey]
"""Sorts a source's versions: by their scheme of numbering, and then within it."""
_BEGINNING: Order = (-1, VersionKey(-1, (), 0))
"""What `introduced: "0"` means. It is below even Go's `0.0.0-20190125091013-d26f9f9a57f3`."""
_END_OF_TIME = 2**62
_CLOCK_SKEW_SECONDS = 86400
"""A commit may be dated a little after the upload of the package that was built from it."""
_FIRST_YEAR, _LAST_YEAR = 1900, 2999
"""A first number in this range is a year, and a higher one is a whole date."""


@dataclass(frozen=True, slots=True)
class Release:
    name: str
    version: str
    series: str
    kind: ReleaseClass
    time: int | None
    commit: str | None
    """For a package, the commit that a pin ties it to."""
    tree: str | None = None
    """None for a release that only the package index has."""
    lightweight: bool = False
    """Its time is only its commit's: it may have been pushed later."""
    yanked: str | None = None
    set_aside: Literal["unreadable", "other"] | None = None
    """Why a tag doesn't count, whatever `kind` says: it isn't understood, or isn't the source's."""

    @property
    def basis(self) -> Basis:
        if self.tree:
            return "git"
        return "package"


def day_of(time: int) -> date:
    return datetime.fromtimestamp(time, UTC).date()


class ReleaseList:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self.fault: UnavailableError | None = None
        """Why the tags can't be used."""
        tagged = self._from_tags()
        own = [release for release in tagged if not release.set_aside]
        self.series = sorted({release.series for release in own if release.kind != "nightly"})
        self.releases = sorted(
            self._with_packages(tagged),
            key=lambda r: (r.time is None, r.time, self._key(r), r.name),
        )
        self._times = [release.time for release in self.releases if release.time is not None]
        self.all = ReleaseSet.span(0, len(self.releases))
        self.stable = self._of_class("stable")
        self.preview = self._of_class("preview")
        self.nightly = self._of_class("nightly")
        self.counted = self.stable | self.preview | self.nightly
        self.unreadable = ReleaseSet.where(r.set_aside == "unreadable" for r in self.releases)
        """Tags that may be releases, of a class that kbgen can't tell."""
        self.tagged = ReleaseSet.where(bool(release.tree) for release in self.releases)
        self.lightweight = ReleaseSet.where(release.lightweight for release in self.releases)
        self.undated = self.all - self.until(_END_OF_TIME)
        self.index_of = {release.name: index for index, release in enumerate(self.releases)}
        self._at_commit: dict[str | None, ReleaseSet] = {}
        for index, release in enumerate(self.releases):
            if release.commit:
                others = self.at_commit(release.commit)
                self._at_commit[release.commit] = others | ReleaseSet.of(index)
        self._names = VersionNames(
            {r.name: r.version for r in self.releases if r.set_aside != "other"},
            self._tags.ecosystem,
        )

    def __getitem__(self, index: int) -> Release:
        return self.releases[index]

    def at_commit(self, commit: str | None) -> ReleaseSet:
        """The releases that were made from this very commit."""
        return self._at_commit.get(commit, NO_RELEASES)

    def until(self, time: float) -> ReleaseSet:
        """The releases made at or before `time`."""
        return self.all.before(bisect.bisect_right(self._times, time))

    def why_unreadable(self, index: int) -> UnavailableError:
        name = self.releases[index].name
        return UnavailableError(
            f"the tag {name} looks like a version, but kbgen can't tell what kind of release it is",
            f"add a rule to the source's `tags` in kbgen.yml: {rule_for(name)}: stable "
            "(or preview, nightly or ignore)",
        )

    def why_incomplete(self, day_ends: int) -> UnavailableError | None:
        """Why releases up to that time may be missing from the list; None if it is whole."""
        upstream, packages = self._upstream, self._upstream.packages
        if not self.counted and not self.fault:
            hint = "if its releases aren't tagged, give it a `package`, or cite with no `channel`"
            if self.unreadable:
                hint = self.why_unreadable(self.unreadable.last).hint or hint
            return UnavailableError("the source has no release that kbgen can read", hint)
        if upstream.can_prove_absence and not self.fault:
            return None
        listed = packages and packages.releases and packages.lists_every_release
        if packages and listed and not packages.fault and not self.tagged:
            return None
        if self.fault:
            return self.fault
        if upstream.shallow:
            reason = "the checkout is shallow"
            return UnavailableError(reason, "use a full clone, or leave out --repo")
        if not upstream.has_all_tags:
            reason = "the checkout may lack some of upstream's tags"
            hint = (
                "run `git config remote.origin.tagOpt --tags` and `git fetch --tags` in it, "
                "or leave out --repo"
            )
            return UnavailableError(reason, hint)
        if self.tagged - self.until(day_ends):
            return None
        reason = (
            "the copy that was read has no release after the record's date, so it may lack some"
        )
        return UnavailableError(reason, upstream.why_unsure.hint)

    def snapshot(self, index: int) -> Snapshot:
        """Raises UnavailableError."""
        release = self.releases[index]
        if release.tree:
            return Snapshot(release.tree, release.commit)
        assert self._upstream.packages
        return self._upstream.packages.snapshot(release.version)

    def prefetch(self, among: ReleaseSet) -> None:
        """Call this before `snapshot` of several releases: some packages come quicker together."""
        if packages := self._upstream.packages:
            packages.prefetch(self.releases[index].version for index in among - self.tagged)

    def label(self, index: int) -> str:
        """The release's name, with its series where there are several."""
        release = self.infos[index]
        if release.series:
            return f"{release.name} (series {release.series})"
        return release.name

    @cached_property
    def by_version(self) -> list[int]:
        """The stable and preview releases, lowest first. Of several series, the latest is last."""
        shipped = self.stable | self.preview
        latest = {self.releases[index].series: index for index in shipped}
        return sorted(
            shipped,
            key=lambda index: (latest[self[index].series], self._order(self._key(self[index]))),
        )

    def order_of(self, version: str) -> Order | None:
        """Where a version, released or not, stands among those of `by_version`.

        None if it can't be read, or if there are several series, whose numbers don't compare.
        """
        if len(self.series) > 1:
            return None
        if version == "0":
            return _BEGINNING
        key = self._key_named(version)
        return key and self._order(key)

    def line_of(self, version: str) -> tuple[int, int] | None:
        """The major and minor numbers of a version or a tag's name."""
        key = self._key_named(version)
        return key and key.line

    def newest(self, count: int) -> list[int]:
        """The releases that a reader is likeliest to run: previews only since the last stable."""
        if not count:
            return []
        order = self.by_version
        if len(self.series) > 1:
            order = list(self.stable | self.preview)
        stable = [index for index in order if index in self.stable]
        if not stable or count == 1:
            return order[-count:]
        # Previews take no more than half of the places.
        previews = order[order.index(stable[-1]) + 1 :][-(count // 2) :]
        return [*stable, *previews][-count:]

    def named(self, name: str) -> tuple[int, ...]:
        """The releases that a version or a tag's name may mean: several, if series share it."""
        names = [name]
        if name not in self.index_of:
            names = list(self._names.find(name))
        # `2.0` may mean `2.0.0`, or the release that the floating tag `v2.0` is on.
        names += filter(None, map(self._tags.floating.get, (name, f"v{name}")))
        # Two names of one commit are one release.
        by_commit: dict[str | None, int] = {}
        for each in names:
            if each in self.index_of:
                index = self.index_of[each]
                by_commit.setdefault(self.releases[index].commit, index)
        return tuple(by_commit.values())

    @cached_property
    def counted_infos(self) -> tuple[ReleaseInfo, ...]:
        """The releases to show to readers, oldest first."""
        return tuple(self.infos[index] for index in self.counted)

    @cached_property
    def infos(self) -> tuple[ReleaseInfo, ...]:
        return tuple(
            ReleaseInfo(
                name=release.name,
                version=release.version,
                kind=release.kind,
                date=None if release.time is None else day_of(release.time),
                basis=release.basis,
                commit=release.commit,
                series=series_name(release.series) if len(self.series) > 1 else None,
                yanked=release.yanked,
            )
            for release in self.releases
        )

    def _key(self, release: Release) -> VersionKey:
        return self._tags.key(release.version) or loose_key(release.version, release.kind)

    def _key_named(self, version: str) -> VersionKey | None:
        for name in self._names.find(version):
            if self.index_of[name] in self.counted:
                return self._key(self[self.index_of[name]])
        return self._tags.key(version)

    def _of_class(self, kind: ReleaseClass) -> ReleaseSet:
        return ReleaseSet.where(each.kind == kind and not each.set_aside for each in self.releases)

    def _order(self, key: VersionKey) -> Order:
        scheme = _scheme(key)
        if scheme in self._schemes:
            return self._schemes[scheme], key
        # Of schemes that the project never used, ordinary numbers come first and dates last.
        if scheme == 0:
            return 0, key
        return len(self.releases) + scheme, key

    @cached_property
    def _schemes(self) -> dict[int, int]:
        """Where a project moved from dates to version numbers or back, the later is last."""
        dated = (self.stable | self.preview) - self.undated
        ranked = sorted(dated, key=lambda index: self._key(self[index]))
        schemes = {_scheme(self._key(self[index])): index + 1 for index in ranked}
        return schemes | {-1: -1}

    def _from_tags(self) -> list[Release]:
        upstream = self._upstream
        try:
            commits = upstream.tags
        except UnavailableError as fault:
            self.fault, commits = fault, {}
        self._tags = SourceTags(upstream.name, upstream.source, commits)
        releases = []
        for name, (series, version, kind) in self._tags.tags.items():
            if kind != "ignore":
                tag = commits[name]
                time, light = tag.tagged or tag.time, tag.tagged is None
                release = Release(
                    name, version, series, "stable", time, tag.commit, tag.tree, light
                )
                if kind == "unreadable" or kind == "other":
                    releases.append(replace(release, set_aside=kind))
                else:
                    releases.append(replace(release, kind=kind))
        if not upstream.has_history or (upstream.refresh_failed and releases):
            self.fault = upstream.why_unsure
            self._tags = SourceTags(upstream.name, upstream.source, {})
            return []
        return releases

    def _with_packages(self, tagged: list[Release]) -> Iterator[Release]:
        """The tagged releases with what the registry says of them, and those that only it has."""
        packages = self._upstream.packages
        if not packages:
            yield from tagged
            return
        ecosystem = self._tags.ecosystem
        versions = [release.version for release in tagged if not release.set_aside]
        published = packages.releases_of_tags([*versions, *self._tags.ruled_out])
        for release in tagged:
            if not release.set_aside and (listed := published.get(release.version)):
                # Readers know a version as the registry spells it. The tag keeps its name.
                release = replace(release, version=listed.version, yanked=listed.yanked)
            yield release
        known = {version_key(listed.version, ecosystem) for listed in published.values()}
        for listed in packages.releases.values():
            key = version_key(listed.version, ecosystem)
            if key not in known and (untagged := self._from_package(listed)):
                known.add(key)
                yield untagged

    def _from_package(self, listed: PackageRelease) -> Release | None:
        packages, source, version = self._upstream.packages, self._upstream.source, listed.version
        assert packages
        series = self.series[0] if len(self.series) == 1 else ""
        # Rules are written for tags, so the version is also tried as its tag would be spelt.
        rule = first_rule(source.tags, (f"{series}v{version}", f"{series}{version}", version))
        kind = class_of(version, order_key(version, self._tags.ecosystem))
        if rule:
            kind = source.tags[rule]
        if kind is None or kind == "ignore":
            return None
        commit = self._pinned_commit(listed)
        return Release(version, version, series, kind, listed.time, commit, yanked=listed.yanked)

    def _pinned_commit(self, listed: PackageRelease) -> str | None:
        """A pin can't tie a package to a commit that was made after its upload."""
        packages, source = self._upstream.packages, self._upstream.source
        assert packages
        pin = source.pin_name(listed.version)
        if not pin or pin in packages.repinned:
            return None
        commit = source.pins[pin].commit
        with contextlib.suppress(UnavailableError):
            if commit and listed.time:
                made = self._upstream.history.time.get(commit, 0)
                if made > listed.time + _CLOCK_SKEW_SECONDS:
                    return None
        return commit


def _scheme(key: VersionKey) -> int:
    """0 for ordinary numbers, 1 for `2024.1`, 2 for `20240101`; -1 for `0`, the beginning."""
    if not key.numbers:
        return -1
    if key.epoch or key.numbers[0] < _FIRST_YEAR:
        return 0
    if key.numbers[0] <= _LAST_YEAR:
        return 1
    return 2
