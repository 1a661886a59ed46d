"""One source's evidence: its repository, from wherever that can be read, and its packages."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from kbgen.errors import KbgenError
from kbgen.evidence.git import process
from kbgen.evidence.git.checkout import read_checkout
from kbgen.evidence.git.graph import CommitGraph
from kbgen.evidence.git.mirror import Mirror
from kbgen.evidence.git.pack import Archive
from kbgen.evidence.git.readers import Readers
from kbgen.evidence.git.refs import Refs
from kbgen.evidence.git.store import Peeled, Store
from kbgen.evidence.options import Options
from kbgen.evidence.packages.published import Packages
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import did_you_mean
from kbgen.records.config import Config, Source

Access = Literal["fresh", "local", "outdated", "archive", "none"]
"""How far the refs can be trusted.

fresh: fetched in this run. local: a checkout, or the cache when offline; it may be behind.
outdated: the cache after a failed refresh. archive: objects without refs. none: no repository.
"""

_URL = re.compile(r"[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+:", re.I)
_OFFLINE_HINT = "run without --offline, or read a clone with --repo SOURCE=PATH"
_FETCH_HINT = "run `git fetch --tags --force` in it, or leave out --repo"
_SOURCES_AT_ONCE = 16
"""Opening a source mostly waits for its server, and a forge throttles a larger crowd."""
_AMBIGUOUS_IDS_NAMED = 3


class CommitLookup(NamedTuple):
    """What is known of a commit id.

    reachable: on a branch or tag. unreachable: upstream has it, but on none. stray: at hand, but
    on none of the refs at hand, which may be behind. missing: upstream says that it has none.
    """

    state: Literal["reachable", "unreachable", "stray", "missing", "ambiguous", "unknown"]
    commit: Peeled | None = None
    fault: UnavailableError | None = None

    @property
    def snapshot(self) -> Snapshot:
        assert self.commit
        return Snapshot(self.commit.tree, self.commit.commit)


class Upstream:
    def __init__(
        self,
        name: str,
        source: Source,
        options: Options,
        archive: Archive | None = None,
        readers: Readers | None = None,
    ) -> None:
        self.name = name
        self.source = source
        self.access: Access = "none"
        self.refs = Refs()
        self.shallow = False
        self.has_all_tags = True
        self.may_use_cache = True
        """False for an archive or a partial clone: a result from the cache could rest on files
        that it lacks, and so differ from what it shows by itself."""
        self.why_unsure = UnavailableError(
            "the source has no repository", "give it a `repo` in kbgen.yml"
        )
        """Unless `can_prove_absence`: why something that is absent here may yet be upstream."""
        self._options = options
        self._readers = readers
        self._mirror: Mirror | None = None
        self._missing_upstream: set[str] = set()
        self._asked: set[str] = set()
        self._located: dict[str, CommitLookup] = {}
        self._ask_fault: UnavailableError | None = None
        self._outage: UnavailableError | None = None

        place = options.repos.get(name, source.repo)
        if archive:
            self.store = self._open_archive(archive)
        elif place and _URL.match(place):
            self.store = self._open_mirror(Mirror(place))
        elif place:
            self.store = self._open_checkout(Path(place))
        else:
            self.store = Store(readers=self._readers)
        self.packages: Packages | None = None
        if source.readable_package and not archive:
            self.packages = Packages(source.readable_package, source, self.store, options)

    @property
    def can_prove_absence(self) -> bool:
        """Whether the refs were fetched in this run, so that what they lack, upstream lacks."""
        return self.access == "fresh"

    @property
    def has_live_refs(self) -> bool:
        """Whether the refs may be used: fetched, or those of a copy that the user chose to read."""
        return self.access in ("fresh", "local")

    @property
    def has_history(self) -> bool:
        """Whether there are refs and commits to read, however old."""
        return self.access not in ("none", "archive")

    @property
    def is_local_copy(self) -> bool:
        """Whether the refs are a checkout's, or the cache's when offline. They may be behind."""
        return self.access == "local"

    @property
    def refresh_failed(self) -> bool:
        """Whether the cache is being read because upstream couldn't be reached."""
        return self.access == "outdated"

    @property
    def is_archive(self) -> bool:
        return self.access == "archive"

    def complete_until(self, time: float, tip: str | None = None) -> bool:
        """Whether the commits up to `time` are all here: on the default branch, or up to `tip`."""
        if self.can_prove_absence:
            return True
        if tip:
            return self.history.time.get(tip, 0) > time
        times = self.history.mainline_times
        return bool(times) and times[-1] > time

    @property
    def outage(self) -> UnavailableError | None:
        """Why a server that was asked in this run didn't answer, if one didn't."""
        if self.packages and not self._options.offline:
            return self._outage or self.packages.fault
        return self._outage

    @property
    def can_mend(self) -> bool:
        """Whether damage was met that opening the source again would repair."""
        owns_objects = self.can_prove_absence or bool(self.packages)
        return self.store.damaged and owns_objects and not self._options.offline

    def served(self, commit: str) -> bool:
        """Whether a commit at hand is known to have come from upstream, not from local work."""
        return bool(self._mirror) or commit in self.refs.pulls.values()

    def close(self) -> None:
        if self.store.damaged:
            if self._mirror:
                self._mirror.mark_damaged()
            if self.packages and not self._options.offline and not self.packages.fault:
                self.packages.discard()
        self.store.close()

    @cached_property
    def tags(self) -> dict[str, Peeled]:
        """The tags that point at commits. Raises UnavailableError."""
        tags = {}
        for name, oid in self.refs.tags.items():
            if commit := self.store.peel(oid):
                tags[name] = commit
        return tags

    @property
    def history(self) -> CommitGraph:
        """Raises UnavailableError."""
        if isinstance(self._history, UnavailableError):
            raise self._history.with_traceback(None)
        return self._history

    def branch(self, name: str) -> str | None:
        """The tip of a branch; in a checkout, its remote's where there is one."""
        branches = self.refs.branches
        if self._mirror:
            return branches.get(name)
        remote_tip = branches.get(f"upstream/{name}") or branches.get(f"origin/{name}")
        return remote_tip or branches.get(name)

    def package_for(self, commit: str | None, fault: UnavailableError, pin: str = "") -> Snapshot:
        """The package that a pin ties to a commit which git can't show, because of `fault`."""
        packages, pins = self.packages, self.source.pins
        if pin:
            tied = [pin]
        else:
            tied = [name for name in pins if pins[name].commit == commit]
        hashed = [name for name in tied if pins[name].sha256]
        if not packages or not tied:
            raise fault.with_traceback(None)
        if not hashed:
            hint = f"add the `sha256` of its source archive to the pin {tied[0]}: `kbgen pin` does"
            raise UnavailableError(fault.reason, hint)
        try:
            return packages.snapshot(hashed[0])
        except UnavailableError as second:
            raise UnavailableError(f"{fault.reason}, and {second.reason}", second.hint) from None

    def ask_for(self, commits: Iterable[str]) -> None:
        """Ask upstream, in one go, for those full ids that are on no branch or tag."""
        if not self.can_prove_absence or not self._mirror:
            return
        full_length = len(self.store.empty_tree)
        try:
            known = self.history
            strays = {oid for oid in commits if len(oid) == full_length and oid not in known}
            strays -= self._asked
            self._asked |= strays
            absent = {oid for oid in strays if not self.store.kind(oid)}
            if absent:
                self._options.progress(f"Asking {self.name} for {len(absent)} commits")
                missing, self._ask_fault = self._mirror.fetch_commits(absent)
                self._missing_upstream |= missing
            # The cache may keep a commit that upstream has since dropped.
            at_hand = strays - absent - set(self.refs.pulls.values())
            cached = {oid for oid in at_hand if self.store.kind(oid) == "commit"}
            if cached:
                self._missing_upstream |= self._mirror.since_dropped(cached)
        except UnavailableError as fault:
            self._ask_fault = self._outage = fault

    def locate(self, oid: str) -> CommitLookup:
        """Find a commit by its full or short id."""
        if oid not in self._located:
            try:
                self._located[oid] = self._locate(oid)
            except UnavailableError as fault:
                self._located[oid] = CommitLookup("unknown", fault=fault)
        return self._located[oid]

    def _locate(self, oid: str) -> CommitLookup:
        if self.access == "none":
            raise self.why_unsure
        if len(oid) < len(self.store.empty_tree):
            return self._locate_short(oid)
        self.ask_for([oid])
        if oid in self._missing_upstream:
            return CommitLookup("missing")
        if oid not in self.history and not self.store.kind(oid):
            raise self._ask_fault or self.why_unsure
        commit = self.store.peel(oid)
        if not commit:
            return CommitLookup("missing")
        if commit.commit in self.history or self.is_archive:
            return CommitLookup("reachable", commit)
        if self.can_prove_absence:
            return CommitLookup("unreachable", commit)
        reason = "the commit is on no branch or tag of the copy that was read, which may be behind"
        return CommitLookup("stray", commit, UnavailableError(reason, self.why_unsure.hint))

    def _locate_short(self, prefix: str) -> CommitLookup:
        matches = self.history.starting_with(prefix)
        if not matches:
            matches = sorted({oid for oid in self.refs.pulls.values() if oid.startswith(prefix)})
        if len(matches) > 1:
            return CommitLookup(
                "ambiguous", fault=UnavailableError(" and ".join(matches[:_AMBIGUOUS_IDS_NAMED]))
            )
        if matches:
            return self.locate(matches[0])
        if not self.can_prove_absence:
            raise self.why_unsure
        raise UnavailableError(
            f"no branch or tag has a commit {prefix}, and upstream can't be asked for a short id",
            "cite the full commit id",
        )

    @cached_property
    def _history(self) -> CommitGraph | UnavailableError:
        try:
            tips = [*self.refs.branches.values(), *(tag.commit for tag in self.tags.values())]
            return CommitGraph(self.store, tips, self.refs.branches.get(self.refs.default or ""))
        except UnavailableError as fault:
            return fault

    def _open_mirror(self, mirror: Mirror) -> Store:
        refs: Refs | None = None
        if self._options.offline:
            self.why_unsure = UnavailableError(
                "it is not in the cache, and kbgen was run offline", _OFFLINE_HINT
            )
        else:
            self._options.progress(f"Fetching {self.name}")
            try:
                refs = mirror.refresh()
                self.access = "fresh"
                self.why_unsure = UnavailableError("the upstream did not send it", "try again")
            except UnavailableError as fault:
                self.why_unsure = self._outage = fault
        if not refs and (refs := mirror.cached()):
            self.access = "local" if self._options.offline else "outdated"
        store = Store(mirror.object_format, self._readers)
        store.why_no_blob = self.why_unsure
        if refs:
            self.refs, self._mirror = refs, mirror
            store.borrow(mirror.path / "objects")
        if self.can_prove_absence:
            store.fetch = self._fetch_blobs
        return store

    def _fetch_blobs(self, blobs: set[str]) -> set[str]:
        assert self._mirror
        self._options.progress(f"Fetching {len(blobs):,} files of {self.name}")
        try:
            return self._mirror.fetch_blobs(blobs)
        except UnavailableError as fault:
            self._outage = fault
            raise

    def _open_checkout(self, path: Path) -> Store:
        try:
            checkout = read_checkout(path)
        except UnavailableError as fault:
            self.why_unsure = fault
            return Store(readers=self._readers)
        store = Store(checkout.object_format, self._readers)
        store.borrow(checkout.objects)
        if checkout.shallow:
            (store.path / "shallow").write_bytes(checkout.shallow)
        store.why_no_blob = UnavailableError(
            "the checkout is a partial clone that lacks a file", "use a full clone, or no --repo"
        )
        self.access, self.refs = "local", checkout.refs
        self.may_use_cache = not checkout.is_partial
        self.shallow, self.has_all_tags = bool(checkout.shallow), checkout.has_all_tags
        self.why_unsure = UnavailableError("the checkout lacks it, and may be behind", _FETCH_HINT)
        return store

    def _open_archive(self, archive: Archive) -> Store:
        store = Store(archive.object_format, self._readers)
        store.borrow(archive.objects)
        self.access, self.may_use_cache = "archive", False
        self.why_unsure = store.why_no_blob = store.why_no_tree = UnavailableError(
            "the evidence archive can't prove it", "leave out --archive to ask upstream"
        )
        return store


@contextlib.contextmanager
def open_upstreams(
    config: Config, names: Iterable[str], options: Options
) -> Iterator[dict[str, Upstream]]:
    """Open these sources side by side, so that slow ones wait out their time limits together."""
    process.require_git()
    process.time_limit()
    options = replace(options, repos=_repos_by_key(config, options))
    with contextlib.ExitStack() as stack:
        archive = None
        if options.archive:
            archive = Archive(options.archive)
            stack.callback(archive.close)

        readers = Readers()

        def open_one(name: str) -> Upstream:
            upstream = Upstream(name, config.sources[name], options, archive, readers)
            stack.callback(upstream.close)
            return upstream

        with ThreadPoolExecutor(_SOURCES_AT_ONCE) as pool:
            try:
                opened = {source.name: source for source in pool.map(open_one, sorted(set(names)))}
            except KeyboardInterrupt:
                pool.shutdown(wait=False, cancel_futures=True)
                process.stop_all()
                raise
        yield opened


def _repos_by_key(config: Config, options: Options) -> dict[str, str]:
    repos = {}
    for name, place in options.repos.items():
        key = config.source_id(name)
        if not key:
            hint = did_you_mean(name, config.sources) or "give a key of `sources` in kbgen.yml"
            raise KbgenError(f"--repo names `{name}`, and there is no such source", hint)
        if not _URL.match(place) and not Path(place).expanduser().is_dir():
            raise KbgenError(f"--repo {name}: there is no folder {place}")
        repos[key] = str(place)
    return repos
