"""Whether what upstream has done since a record was checked can bear on that record's results.

Most pushes can't. A new commit, or a release after all the others, changes nothing that was proved
about an older one.
"""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from kbgen.checks.first_releases import Firsts
from kbgen.checks.stated_channel import Window
from kbgen.records.prose import prose_fields
from kbgen.records.record import Record
from kbgen.releases.release_list import Release
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check

_window = lru_cache(4096)(Window.around)


class RefsState(NamedTuple):
    """A source's refs at one time."""

    refs: str
    release_count: int
    releases: str
    """A hash of the list of releases."""


class UpstreamChanges:
    def __init__(self, index: SourceIndex) -> None:
        self._upstream, self._releases = index.upstream, index.releases
        count = len(self._releases.releases)
        self.now = RefsState(_hash(index.upstream.refs), count, self._first_releases(count))
        self._added_since = cache(self._added)

    def bear_on(
        self, then: RefsState, record: Record, checks: Sequence[Check], firsts: Firsts
    ) -> bool:
        """`checks` are those about this source, all of which passed at the moment `then`."""
        if then == self.now:
            return False
        added = self._added_since(then)
        if added is None or not all(map(self._rests_on_old_objects, checks)):
            return True
        for kind, first in (("preview", firsts.preview), ("stable", firsts.stable)):
            if not first and any(release.kind == kind for release in added):
                return True
            # A copy that has caught up may now rule out the earlier releases.
            if first and first.or_earlier and not self._upstream.can_prove_absence:
                return True
        if not added:
            return False
        if record.meta.date and (added[0].time or 0) <= _window(record.meta.date).end:
            return True
        return any(_may_name(record, release) for release in added)

    def _added(self, then: RefsState) -> list[Release] | None:
        """The releases made since; None if an older one was added, moved, deleted or renamed."""
        if then.releases != self._first_releases(then.release_count):
            return None
        old, added = (
            self._releases.releases[part]
            for part in (slice(then.release_count), slice(then.release_count, None))
        )
        # A second name for an old commit, or for an old version, changes what the first one means.
        order_of = self._releases.order_of
        taken = {each for release in old for each in (release.commit, order_of(release.version))}
        for release in added:
            if release.set_aside or taken & {release.commit, order_of(release.version)}:
                return None
        return added

    def _rests_on_old_objects(self, check: Check) -> bool:
        if check.kind in ("version", "channel"):
            return check.target != "main-unreleased" and check.basis == "git"
        if check.basis != "git" or check.commit not in self._upstream.history:
            return False
        if not check.citation:
            return True
        link = check.citation.link
        if link.kind == "tag":
            tag = self._upstream.tags.get(link.ref)
            is_release = link.ref in self._releases.index_of
            return (
                is_release
                and bool(tag and tag.commit == check.commit)
                and not check.citation.receipt.quote
            )
        # A short id can become ambiguous.
        return link.kind == "pull" or bool(link.commit)

    def _first_releases(self, count: int) -> str:
        # Tags that are no releases, such as a floating `v2`, can change what a name means.
        tags = self._upstream.refs.tags
        others = [(name, tags[name]) for name in tags if name not in self._releases.index_of]
        return _hash((self._releases.releases[:count], self._releases.series, others))


def _may_name(record: Record, release: Release) -> bool:
    """Whether the record's text could mean this release, which it was not checked against."""
    number = release.version.removesuffix(".0")
    return number in record.body or any(
        number in text for _, text, _ in prose_fields(record.meta, record.lines)
    )


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
