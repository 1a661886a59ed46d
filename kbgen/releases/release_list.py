"""A source's releases, from its tags and its package index, oldest first."""

import bisect
import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property

from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.records.version_names import VersionNames, version_key
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.versions import read_package_version, read_tag, version_order
from kbgen.results import Basis, ReleaseClass, ReleaseInfo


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

    @property
    def basis(self) -> Basis:
        return "git" if self.tree else "package"


def day_of(time: int) -> date:
    return datetime.fromtimestamp(time, UTC).date()


class ReleaseList:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self.fault: UnavailableError | None = None
        """Why the tags can't be used."""
        tagged, ignored = self._from_tags()
        self.series = sorted({r.series for r in tagged if r.kind != "nightly"})
        known = ignored | {version_key(release.version) for release in tagged}
        published = [r for r in self._from_index() if version_key(r.version) not in known]
        self.releases = sorted(
            [*tagged, *published], key=lambda r: (r.time is None, r.time, version_order(r.version))
        )
        self._times = [release.time for release in self.releases if release.time is not None]
        self.all = ReleaseSet.span(0, len(self.releases))
        self.stable, self.preview, self.nightly = (
            ReleaseSet.where(release.kind == kind for release in self.releases)
            for kind in ("stable", "preview", "nightly")
        )
        self.tagged = ReleaseSet.where(bool(release.tree) for release in self.releases)
        self.lightweight = ReleaseSet.where(release.lightweight for release in self.releases)
        self.undated = self.all - self.until(2**62)
        self.index_of = {release.name: index for index, release in enumerate(self.releases)}
        self._at_commit: dict[str | None, ReleaseSet] = {}
        for index, release in enumerate(self.releases):
            if release.commit:
                self._at_commit[release.commit] = self.at_commit(release.commit) | ReleaseSet.of(
                    index
                )
        self.fingerprint = hashlib.sha256(ascii(self.releases).encode()).hexdigest()
        self._names = VersionNames({release.name: release.version for release in self.releases})

    def __getitem__(self, index: int) -> Release:
        return self.releases[index]

    def at_commit(self, commit: str | None) -> ReleaseSet:
        """The releases that were made from this very commit."""
        return self._at_commit.get(commit, NO_RELEASES)

    def until(self, time: float) -> ReleaseSet:
        """The releases made at or before `time`."""
        return self.all.before(bisect.bisect_right(self._times, time))

    def why_incomplete(self, day_ends: int) -> UnavailableError | None:
        """Why releases up to that time may be missing from the list; None if it is whole."""
        upstream, packages = self._upstream, self._upstream.packages
        if upstream.can_prove_absence and not self.fault:
            return None
        if packages and packages.releases and not packages.fault and not self.tagged:
            return None
        if self.fault:
            return self.fault
        if upstream.shallow or not upstream.has_all_tags:
            reason = "the checkout is shallow or follows only part of upstream"
            return UnavailableError(reason, "use a full clone, or leave out --repo")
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

    def label(self, index: int) -> str:
        """The release's name, with its series where there are several."""
        release = self.infos[index]
        return f"{release.name} (series {release.series})" if release.series else release.name

    @cached_property
    def by_version(self) -> list[int]:
        """Every release but the nightlies, oldest first: by version, or across series by date."""
        indexes = list(self.all - self.nightly)
        if len(self.series) > 1:
            return indexes
        return sorted(indexes, key=lambda index: version_order(self.releases[index].version))

    def newest(self, count: int) -> list[int]:
        """The releases that a reader is likeliest to run: previews only since the last stable."""
        stable = [index for index in self.by_version if index in self.stable]
        ahead = self.by_version[self.by_version.index(stable[-1]) + 1 :] if stable else []
        if not stable or count < 2:
            return self.by_version[-count:] if count else []
        return [*stable, *ahead[-(count // 2) :]][-count:]

    def named(self, name: str) -> tuple[int, ...]:
        """The releases that a version or a tag's name may mean: several, if series share it."""
        found = (self.index_of[each] for each in self._names.find(name))
        # `v1.0` that follows `v1.0.x` is not `1.0.0`, but two names of one commit are one.
        return tuple({self.releases[index].commit: index for index in found}.values())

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
            )
            for release in self.releases
        )

    def _from_tags(self) -> tuple[list[Release], set[object]]:
        upstream = self._upstream
        releases: list[Release] = []
        ignored: set[object] = set()
        try:
            tags = upstream.tags
        except UnavailableError as fault:
            self.fault, tags = fault, {}
        for name, tag in tags.items():
            series, version, kind = read_tag(name, upstream.source.tags)
            if kind == "ignore":
                ignored |= {version_key(version)} if not series else set()
            else:
                time, light = tag.tagged or tag.time, tag.tagged is None
                releases.append(
                    Release(name, version, series, kind, time, tag.commit, tag.tree, light)
                )
        if not upstream.has_history or (upstream.refresh_failed and releases):
            self.fault = upstream.why_unsure
            return [], set()
        return releases, ignored

    def _from_index(self) -> Iterator[Release]:
        packages, source = self._upstream.packages, self._upstream.source
        series = self.series[0] if len(self.series) == 1 else ""
        for listed in packages.releases.values() if packages else ():
            assert packages
            kind = read_package_version(listed.version, source.tags, series).kind
            pin = source.pin_name(listed.version)
            commit = source.pins[pin].commit if pin and pin not in packages.repinned else None
            # A pin can't tie a package to a commit that was made after its upload.
            with contextlib.suppress(UnavailableError):
                made = self._upstream.history.time.get(commit, 0) if commit else 0
                commit = None if listed.time and made > listed.time + 86400 else commit
            if kind != "ignore":
                yield Release(listed.version, listed.version, series, kind, listed.time, commit)


def series_name(prefix: str) -> str:
    return prefix.rstrip("-_/@.") or "unprefixed"
