"""Which of an advisory's fixed versions each of its commits belongs to, by upstream's history."""

import contextlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from kbgen.evidence.options import Options
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run, with_these_sources
from kbgen.records.base import Base
from kbgen.records.permalinks import Link
from kbgen.releases.answers import Evidence
from kbgen.releases.presence import presence
from kbgen.releases.release_list import ReleaseList
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.releases.stated_fixes import covering_fix

_log = logging.getLogger(__name__)
_SOURCES_AT_ONCE = 16
"""A database names hundreds of repositories, and each open one has its own git processes."""


@dataclass(slots=True)
class Fixes:
    """What one advisory says of the fix in one source."""

    source: str
    versions: list[str]
    commits: list[Link]
    """Those that it calls fixes."""
    candidates: list[Link]
    """Other commits that it links to. GitHub's advisories don't say which link is the fix."""
    pairs: list[tuple[str, str]] = field(default_factory=list)
    """A commit's link, and a fixed version that is the first on its line to hold that commit."""
    was_read: bool = False
    """Whether upstream's history was at hand."""

    @property
    def needs_history(self) -> bool:
        return bool(self.versions and (self.commits or self.candidates))

    def links(self) -> list[str]:
        """Of every commit that counts as a fix."""
        paired = [url for url, _ in self.pairs]
        return list(dict.fromkeys([*(link.url for link in self.commits), *paired]))

    def entries(self) -> list[str | dict[str, str]]:
        """A record's `fixed`."""
        paired = {half for pair in self.pairs for half in pair}
        alone = [each for each in (*self.links(), *self.versions) if each not in paired]
        return [*({"url": url, "version": version} for url, version in self.pairs), *alone]


def pair_fixes(every: Iterable[Fixes], base: Base, options: Options) -> list[str]:
    """Fill in the pairs. Returns the sources whose history could not be read."""
    by_source: dict[str, list[Fixes]] = defaultdict(list)
    for fixes in every:
        if fixes.needs_history:
            by_source[fixes.source].append(fixes)
    names = sorted(by_source)

    def work(run: Run) -> None:
        for name, index in run.sources.items():
            with contextlib.suppress(UnavailableError):
                _pair_in(run, index, by_source[name])

    for start in range(0, len(names), _SOURCES_AT_ONCE):
        with_these_sources(base, names[start : start + _SOURCES_AT_ONCE], (), options, work)
    return [name for name in names if not all(fixes.was_read for fixes in by_source[name])]


def _pair_in(run: Run, index: SourceIndex, every: list[Fixes]) -> None:
    """Raises UnavailableError."""
    upstream = index.upstream
    if not upstream.has_live_refs:
        return
    # Only a tag has a history, so no registry need be asked.
    upstream.packages = None
    found = run.each(f"Pairing the fixes of {index.name}", partial(_pairs, index), every)
    for fixes, pairs in zip(every, found, strict=True):
        fixes.pairs = pairs
        fixes.was_read = not upstream.outage


def _pairs(index: SourceIndex, fixes: Fixes) -> list[tuple[str, str]]:
    pairs = []
    for version in fixes.versions:
        named = index.releases.named(version)
        if len(named) != 1:
            continue
        release = named[0]
        previous = _last_affected(index.releases, release, fixes.versions)
        if previous is None:
            continue
        # An advisory that names its fix is taken at its word before its other links are tried.
        for links in (fixes.commits, fixes.candidates):
            if urls := _arriving(index, links, previous, release):
                _log.debug("%s %s is the first to hold %s", index.name, version, urls)
                pairs += [(url, version) for url in urls]
                break
    return pairs


def _last_affected(releases: ReleaseList, release: int, fixed: list[str]) -> int | None:
    """The nearest stable release below a fixed version that the advisory doesn't call fixed."""
    readable = [version for version in fixed if releases.order_of(version)]
    order = releases.by_version
    below = order[: order.index(release)] if release in order else []
    for earlier in reversed(below):
        if earlier not in releases.stable or releases[earlier].series != releases[release].series:
            continue
        version = releases[earlier].version
        if not covering_fix(version, readable, releases.order_of, releases.line_of):
            return earlier
    return None


def _arriving(index: SourceIndex, links: list[Link], previous: int, release: int) -> list[str]:
    """The commits that `release` holds and `previous` doesn't. Its own come before any picks."""
    own, picked = [], []
    for url, commit in _on_a_branch(index, links):
        found = presence(index, Evidence("commit", commit), ReleaseSet.of(previous, release))
        is_own = release in index.containing(commit)
        # For want of proof, that a release doesn't descend from a commit is enough here.
        is_new = previous not in found.held and previous not in index.containing(commit)
        if release in found.held and is_new and is_own:
            own.append(url)
        elif release in found.held and previous in found.absent:
            picked.append(url)
    return own or picked


def _on_a_branch(index: SourceIndex, links: list[Link]) -> Iterator[tuple[str, str]]:
    """Each commit's link, with its full id in place of a short one, and that id."""
    for link in links:
        written = link.commit or link.ref or ""
        matches = index.upstream.history.starting_with(written)
        if len(matches) == 1:
            yield link.url.replace(written, matches[0]), matches[0]
