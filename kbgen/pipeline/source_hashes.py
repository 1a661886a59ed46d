"""Short hashes of a source's state, for the keys of results that depend on it."""

import hashlib
from datetime import date
from functools import cache, cached_property

from kbgen.checks.stated_channel import Window
from kbgen.releases.release_set import NO_RELEASES
from kbgen.releases.source_index import SourceIndex


class SourceHashes:
    def __init__(self, index: SourceIndex) -> None:
        self.index = index
        self.releases_read = cache(self._releases_read)

    @cached_property
    def settings(self) -> str | None:
        """None where more than the refs decide: an archive, a partial copy, a failed refresh."""
        upstream = self.index.upstream
        if not upstream.has_live_refs or not upstream.may_use_cache or upstream.shallow:
            return None
        return short_hash(self.index.source.model_dump(), upstream.access, upstream.has_all_tags)

    def was_read_whole(self) -> bool:
        """False if a fault may have had a part in this run's results. It asks the registry."""
        upstream, packages = self.index.upstream, self.index.upstream.packages
        if self.index.releases.fault or upstream.outage or upstream.store.damaged:
            return False
        return not packages or not (packages.fault or packages.repinned)

    @cached_property
    def refs(self) -> str:
        """Of every branch, tag, pull request and published package."""
        return short_hash(self.index.upstream.refs, self._packages)

    @cached_property
    def _packages(self) -> str:
        packages = self.index.upstream.packages
        return short_hash(packages and (packages.releases, bool(packages.fault)))

    @cached_property
    def _release_hashes(self) -> list[str]:
        return [short_hash(release) for release in self.index.releases.releases]

    def _releases_read(
        self, day: date | None, versions: tuple[str, ...], preview: str | None, stable: str | None
    ) -> str:
        """Of the releases that a record's checks look in.

        Those are the ones that `versions` names, those made by its date, and those of each class up
        to the first that holds its evidence. `preview` and `stable` name those first ones.
        """
        releases = self.index.releases
        read = releases.undated | releases.unreadable
        if day:
            read |= releases.until(Window.around(day).end)
        for first, of_class in ((preview, releases.preview), (stable, releases.stable)):
            later = NO_RELEASES
            if first in releases.index_of:
                later = of_class.after(releases.index_of[first])
            read |= of_class - later

        named = [[releases[position] for position in releases.named(name)] for name in versions]
        listed = [self._release_hashes[position] for position in read]
        # A package's files, unlike a tag's, are not named by its entry in the list of releases.
        packages = None
        if read - releases.tagged:
            packages = self._packages
        return short_hash(listed, named, releases.series, packages, self.was_read_whole())


def short_hash(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]
