"""A source as the checks see it. Each costly part is worked out when first needed, and once."""

from functools import cached_property

from kbgen.cache import Cache
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.records.forges import forge_of
from kbgen.releases.commit_messages import CommitLinks
from kbgen.releases.commit_presence import CommitTracer
from kbgen.releases.file_versions import FileVersions
from kbgen.releases.release_list import ReleaseList
from kbgen.tracking.follow import Follower


class SourceIndex:
    def __init__(self, upstream: Upstream, cache: Cache) -> None:
        self.name = upstream.name
        self.upstream = upstream
        self.source = upstream.source
        self.store = upstream.store
        self.cache = cache
        self.follower = Follower(upstream.store, cache)

    @cached_property
    def releases(self) -> ReleaseList:
        return ReleaseList(self.upstream)

    @cached_property
    def file_versions(self) -> FileVersions:
        return FileVersions(self.store, (release.tree for release in self.releases.releases))

    @cached_property
    def messages(self) -> CommitLinks:
        """Raises UnavailableError."""
        history = self.upstream.history
        tips = [*history.mainline[-1:], *(tag.commit for tag in self.upstream.tags.values())]
        return CommitLinks(history, forge_of(self.source.home or "///"), tips)

    @cached_property
    def tracer(self) -> CommitTracer:
        """Raises UnavailableError."""
        return CommitTracer(
            self.store, self.cache, self.upstream.history, self.messages, self.releases
        )

    def package_for(self, commit: str | None, fault: UnavailableError, pin: str = "") -> Snapshot:
        """The package that a pin ties to a commit which git can't show, because of `fault`."""
        packages, pins = self.upstream.packages, self.source.pins
        tied = [pin] if pin else [name for name in pins if pins[name].commit == commit]
        hashed = next((name for name in tied if pins[name].sha256), None)
        if not packages or not tied:
            raise fault.with_traceback(None)
        if not hashed:
            hint = f"add the `sha256` of its source archive to the pin {tied[0]}: `kbgen pin` does"
            raise UnavailableError(fault.reason, hint)
        try:
            return packages.snapshot(hashed)
        except UnavailableError as second:
            raise UnavailableError(f"{fault.reason}, and {second.reason}", second.hint) from None
