"""The releases, branches and commits that drift compares a pin with."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import did_you_mean
from kbgen.records.permalinks import SHORT_ID
from kbgen.releases.source_index import SourceIndex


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
    if releases.by_version:
        return releases_as_targets(source_index, releases.by_version[0 if all_releases else -1 :])
    hint = "name a branch or a commit with --to"
    fault = releases.fault or UnavailableError("the source has no recognised release", hint)
    return [Target("newest release", fault=fault)]


def named_target(source_index: SourceIndex, name: str) -> Target:
    """A release first, then any other tag, a branch, or a commit."""
    releases, upstream = source_index.releases, source_index.upstream
    try:
        live = upstream.has_live_refs
        named = releases.named(name)
        exact = [index for index in named if releases[index].name == name]
        if exact or (named and not (live and name in upstream.tags)):
            if len(named) > 1:
                names = " or ".join(releases[index].name for index in named[:4])
                raise UnavailableError(f"{name} may mean {names}; give the tag's whole name")
            return Target(name, named[0])
        oid = None
        if live:
            branch = upstream.refs.default or "" if name == "HEAD" else name
            oid = upstream.refs.tags.get(name) or upstream.branch(branch)
        if oid := oid or (name.lower() if SHORT_ID.fullmatch(name.lower()) else None):
            found = upstream.locate(oid)
            if found.commit:
                return Target(name, commit=found.snapshot)
            if found.state == "ambiguous":
                raise UnavailableError(f"the short id {name} is ambiguous")
            raise found.fault or UnavailableError(f"upstream has no commit {name}")
        if not upstream.can_prove_absence:
            reason = f"{name} is no release at hand, and {upstream.why_unsure.reason}"
            raise UnavailableError(reason, upstream.why_unsure.hint)
        near = did_you_mean(name, [*upstream.refs.tags, *upstream.refs.branches])
        reason = f"{source_index.name} has no release, tag or branch {name}"
        raise UnavailableError(f"{reason}; {near}" if near else reason)
    except UnavailableError as fault:
        return Target(name, fault=fault)


def is_later(source_index: SourceIndex, pin: str | None, target: Target) -> bool | None:
    """Whether `target` is newer than the pinned commit; None where that can't be told."""
    releases = source_index.releases
    order = releases.by_version
    own = [index for index in releases.at_commit(pin) if index in order]
    if own and target.release in order:
        return order.index(target.release) > max(map(order.index, own))
    release = None if target.release is None else releases[target.release]
    commit = target.commit.commit if target.commit else release and release.commit
    with contextlib.suppress(UnavailableError):
        history = source_index.upstream.history
        if pin and pin in history:
            if commit and commit in history:
                # An old series' patch release is later in time, and yet has none of the pin's code.
                if history.descends(commit, pin) or pin in history.landed:
                    return commit != pin and history.descends(commit, pin)
                return history.time[commit] > history.time[pin]
            if release and release.time:
                return release.time > history.time[pin]
    return None
