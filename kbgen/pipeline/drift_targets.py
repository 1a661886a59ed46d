"""The releases, branches and commits that drift compares a pin with."""

from collections.abc import Sequence
from typing import NamedTuple

from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import did_you_mean
from kbgen.records.permalinks import SHORT_ID
from kbgen.releases.source_index import SourceIndex

_MOST_NAMED = 4
"""Enough of the releases that a name may mean to show how they differ."""


class Target(NamedTuple):
    name: str
    release: int | None = None
    """Its index in the `ReleaseList`."""
    commit: Snapshot | None = None
    fault: UnavailableError | None = None

    def snapshot(self, source_index: SourceIndex) -> Snapshot:
        """Raises UnavailableError."""
        if self.fault:
            raise self.fault.with_traceback(None)
        if self.commit:
            return self.commit
        assert self.release is not None
        return source_index.releases.snapshot(self.release)


def releases_as_targets(source_index: SourceIndex, indexes: Sequence[int]) -> list[Target]:
    return [Target(source_index.releases[index].name, index) for index in indexes]


def default_targets(source_index: SourceIndex, all_releases: bool) -> list[Target]:
    releases = source_index.releases
    if releases.by_version and all_releases:
        return releases_as_targets(source_index, releases.by_version)
    if releases.by_version:
        return releases_as_targets(source_index, releases.by_version[-1:])
    hint = "name a branch or a commit with --to"
    fault = releases.fault or UnavailableError("the source has no recognised release", hint)
    return [Target("newest release", fault=fault)]


def named_target(source_index: SourceIndex, name: str) -> Target:
    """A release first, then any other tag, a branch, or a commit."""
    try:
        release = _release_named(source_index, name)
        if release is not None:
            return Target(name, release)
        if oid := _id_named(source_index.upstream, name):
            return Target(name, commit=_commit_at(source_index.upstream, oid, name))
        return Target(name, fault=_why_not_found(source_index, name))
    except UnavailableError as fault:
        return Target(name, fault=fault)


def _release_named(source_index: SourceIndex, name: str) -> int | None:
    """`1.2` means the release `v1.2`, unless some other tag is called exactly `1.2`."""
    releases, upstream = source_index.releases, source_index.upstream
    positions = releases.named(name)
    if not positions:
        return None
    names = [releases[position].name for position in positions]
    if name not in names and upstream.has_live_refs and name in upstream.tags:
        return None
    if len(names) > 1:
        choices = " or ".join(names[:_MOST_NAMED])
        raise UnavailableError(f"{name} may mean {choices}; give the tag's whole name")
    return positions[0]


def _id_named(upstream: Upstream, name: str) -> str | None:
    """The id of the tag or branch of that name, or the name itself if it looks like an id."""
    if upstream.has_live_refs:
        branch = name
        if name == "HEAD":
            branch = upstream.refs.default or ""
        if oid := upstream.refs.tags.get(name) or upstream.branch(branch):
            return oid
    if SHORT_ID.fullmatch(name.lower()):
        return name.lower()
    return None


def _commit_at(upstream: Upstream, oid: str, name: str) -> Snapshot:
    found = upstream.locate(oid)
    if found.commit:
        return found.snapshot
    if found.state == "ambiguous":
        raise UnavailableError(f"the short id {name} is ambiguous")
    raise found.fault or UnavailableError(f"upstream has no commit {name}")


def _why_not_found(source_index: SourceIndex, name: str) -> UnavailableError:
    upstream = source_index.upstream
    if not upstream.can_prove_absence:
        reason = f"{name} is no release at hand, and {upstream.why_unsure.reason}"
        return UnavailableError(reason, upstream.why_unsure.hint)
    reason = f"{source_index.name} has no release, tag or branch {name}"
    if suggestion := did_you_mean(name, [*upstream.refs.tags, *upstream.refs.branches]):
        reason += f"; {suggestion}"
    return UnavailableError(reason)


def is_later(source_index: SourceIndex, pin: str | None, target: Target) -> bool | None:
    """Whether `target` is newer than the pinned commit; None where that can't be told."""
    releases = source_index.releases
    order = releases.by_version
    pinned_releases = [index for index in releases.at_commit(pin) if index in order]
    if pinned_releases and target.release in order:
        return order.index(target.release) > max(map(order.index, pinned_releases))
    try:
        return _is_later_in_history(source_index, pin, target)
    except UnavailableError:
        return None


def _is_later_in_history(source_index: SourceIndex, pin: str | None, target: Target) -> bool | None:
    history = source_index.upstream.history
    if not pin or pin not in history:
        return None
    commit, released_at = None, None
    if target.release is not None:
        release = source_index.releases[target.release]
        commit, released_at = release.commit, release.time
    if target.commit:
        commit = target.commit.commit

    if commit and commit in history:
        if history.descends(commit, pin):
            return commit != pin
        if pin in history.landed:
            # An old line's patch release is later in time, and yet has none of the pin's code.
            return False
        return history.time[commit] > history.time[pin]
    if released_at:
        return released_at > history.time[pin]
    return None
