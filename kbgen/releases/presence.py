"""Which releases hold one piece of evidence, and which are proved not to."""

import bisect
import contextlib
import re
from typing import Literal, NamedTuple

from kbgen.cache import Namespace
from kbgen.evidence.git.batching import gather
from kbgen.evidence.git.store import TreeEntry
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.rewritten import back_in
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.follow import CitedText

_PACKAGES_EACH_WAY = 12
"""Each release that only the index has costs a download, so only those near the pin are read."""
_SEARCHED_PER_CLASS = 8


_HELD = Namespace("held", list[int])
_LACKS = Namespace("lacks", list[int])


class Evidence(NamedTuple):
    """What a receipt gives the release checks. `unread` is a receipt that is itself unchecked."""

    kind: Literal["commit", "lines", "file", "tree", "tag", "unread"]
    commit: str | None = None
    cited: CitedText | None = None
    tag: str | None = None


class OnMain(NamedTuple):
    since: int | None
    """The earliest time in the window at which the default branch is known to have held it."""
    never: bool = False
    """It is proved not to have, at any time in the window."""


class Holding:
    """A release that neither holds nor lacks it is unknown.

    This base class is an unchecked receipt: all that is known is the commit that it names.
    """

    def __init__(self, source_index: SourceIndex, evidence: Evidence) -> None:
        self.source_index = source_index
        self.releases = source_index.releases
        self.evidence = evidence
        self.pinned = self.releases.at_commit(evidence.commit)
        self.held = self.pinned
        self.examined = self.pinned
        self.is_faulty = False
        """Something that should have been readable was not."""
        self.why = "its receipt is unchecked"
        """Why a release may be unknown."""

    def lacks(self, among: ReleaseSet) -> ReleaseSet:
        """Those of these releases that are proved not to hold it."""
        return NO_RELEASES

    def at(self, index: int) -> bool | None:
        """The closest look at one release."""
        if index in self.held:
            return True
        return False if self.lacks(ReleaseSet.of(index)) else None

    def route(self, index: int) -> str:
        return "the release is the pinned commit"

    def absence(self, index: int) -> str | None:
        """What explains that a release lacks it, where there is more to say."""
        return None

    def on_main(self, start: int, end: int) -> OnMain:
        return OnMain(None)

    def _window(self, start: int, end: int) -> tuple[int, int, bool]:
        """The first and last of `CommitGraph.mainline` in that time, and whether that is all."""
        upstream = self.source_index.upstream
        times = upstream.history.mainline_times
        whole = upstream.complete_until(end)
        whole = whole and bool(times) and not upstream.shallow and not self._is_redrawn(end)
        last = bisect.bisect_right(times, end) - 1
        return max(bisect.bisect_right(times, start) - 1, 0), last, whole

    def _is_redrawn(self, end: int) -> bool:
        """Whether the default branch was later merged into another, which then took its place.

        First parents then no longer show what it held before.
        """
        upstream, commit = self.source_index.upstream, self.evidence.commit or ""
        history = upstream.history
        index = history.landed.get(commit)
        if index is None or not history.time[commit] <= end < history.mainline_times[index]:
            return False
        name = re.escape((upstream.refs.default or "").rpartition("/")[2])
        title = self.source_index.messages.of[history.mainline[index]].subject
        return bool(re.match(rf"Merge (?:(?:remote-tracking )?branch )?'?(?:\w+/)?{name}\b", title))


class CommitHolding(Holding):
    def __init__(self, source_index: SourceIndex, evidence: Evidence) -> None:
        super().__init__(source_index, evidence)
        assert evidence.commit
        upstream, history = source_index.upstream, source_index.upstream.history
        self._commit = evidence.commit
        self._presence = source_index.tracer.in_releases(evidence.commit)
        self.held = self._presence.held
        walked = ReleaseSet.where(release.commit in history for release in self.releases.releases)
        # A package can't hold what had not been written when it was uploaded.
        earlier = self.releases.until(source_index.messages.of[evidence.commit].authored - 1)
        lacks = (walked | earlier) - self._presence.unsure - self.held
        self._lacks = NO_RELEASES if upstream.shallow else lacks
        self.examined = self.held | self._lacks
        if upstream.shallow:
            self.why = "a shallow history can't prove that a commit is absent"
        elif self._presence.unsure:
            self.why = "a similar commit may be a pick or a revert of it, and git can't tell"
        else:
            self.why = "a commit can't be placed in a release that has no tag"

    def lacks(self, among: ReleaseSet) -> ReleaseSet:
        lacks = self._lacks & among
        for mask, revert in self._presence.reverted:
            try:
                if mask & lacks and (
                    back := back_in(self.source_index, self._commit, revert, mask & lacks)
                ):
                    self.why = f"it was reverted by {revert[:10]}, yet most of its lines are back"
                    lacks -= back
            except UnavailableError as fault:
                self.why, lacks = fault.reason, lacks - mask
        return lacks

    def route(self, index: int) -> str:
        return next(route for mask, route in self._presence.routes if index in mask)

    def absence(self, index: int) -> str | None:
        undone = (commit for mask, commit in self._presence.reverted if index in mask)
        return next((f"reverted by {commit[:10]}" for commit in undone), None)

    def on_main(self, start: int, end: int) -> OnMain:
        oldest, newest, whole = self._window(start, end)
        window = ReleaseSet.span(oldest, newest + 1)
        presence = self.source_index.tracer.on_mainline(self._commit)
        if held := presence.held & window:
            return OnMain(self.source_index.upstream.history.mainline_times[held.first])
        return OnMain(None, whole and not presence.unsure & window)


class ContentHolding(Holding):
    """Lines, a file or a folder."""

    def __init__(self, source_index: SourceIndex, evidence: Evidence) -> None:
        super().__init__(source_index, evidence)
        assert evidence.cited
        self._cited: CitedText = evidence.cited
        self._key = (self.releases.fingerprint, self._cited.snapshot.tree, *self._cited[1:])
        what = "lines are" if evidence.kind == "lines" else f"{evidence.kind} is"
        self.why = f"the cited {what} different there, or could not be followed"
        self._package_lacks = NO_RELEASES
        if tagged := self.releases.tagged:
            self.held |= ReleaseSet.of(*source_index.cache.get(_HELD, self._key, self._in_tags))
            self.examined |= tagged
        if untagged := self.releases.all - tagged:
            self._in_packages(untagged)

    def at(self, index: int) -> bool | None:
        if index in self.pinned:
            return True
        try:
            return self._in(self.releases.snapshot(index))
        except UnavailableError as fault:
            self.why = fault.reason
            return None

    def lacks(self, among: ReleaseSet) -> ReleaseSet:
        asked = among & self.releases.tagged - self.held
        lacks = self._package_lacks & among
        try:
            if asked:
                key, cache = (*self._key, hex(asked.bits)), self.source_index.cache
                lacks |= ReleaseSet.of(*cache.get(_LACKS, key, lambda: list(self._gone_in(asked))))
        except UnavailableError as fault:
            self.why = fault.reason
        return lacks

    def route(self, index: int) -> str:
        if index in self.pinned:
            return super().route(index)
        return f"the same {'folder' if self.evidence.kind == 'tree' else self.evidence.kind}"

    def on_main(self, start: int, end: int) -> OnMain:
        history, store = self.source_index.upstream.history, self.source_index.store
        oldest, newest, whole = self._window(start, end)
        landed = history.landed.get(self.evidence.commit or "", oldest)
        moments = sorted({oldest, newest, landed} & set(range(oldest, newest + 1)))

        def look(index: int) -> bool | None:
            commit = store.peel(history.mainline[index])
            assert commit
            return self._in(Snapshot(commit.tree, commit.commit))

        def version(index: int) -> TreeEntry | None:
            commit = store.peel(history.mainline[index])
            return commit and store.lookup(commit.tree, self._cited.path)

        answers = gather(look, moments)
        if True not in answers and newest - oldest > 1:
            moments = sorted({version(i): i for i in range(newest, oldest - 1, -1)}.values())
            answers = gather(look, moments)
        if True in answers:
            return OnMain(history.mainline_times[moments[answers.index(True)]])
        return OnMain(None, whole and None not in answers)

    def _in(self, target: Snapshot) -> bool | None:
        cited = self._cited
        if self.evidence.kind == "lines":
            followed = self.source_index.follower.follow(cited, target)
            if followed.state in ("unchanged", "moved") and followed.same_file:
                return True
            return False if followed.state == "gone" else None
        if entry := self.source_index.store.lookup(target.tree, cited.path):
            return entry.oid == cited.blob or None
        if target.package:
            return None
        # A file that only had another name then is not absent.
        renamed = self.source_index.follower.renames(cited.snapshot.tree, target.tree)
        if cited.path in renamed:
            entry = self.source_index.store.lookup(target.tree, renamed[cited.path])
            return bool(entry and entry.oid == cited.blob) or None
        return None if any(old.startswith(cited.path + "/") for old in renamed) else False

    def _in_packages(self, untagged: ReleaseSet) -> None:
        indexes = list(untagged)
        near = bisect.bisect_left(indexes, self.pinned.first if self.pinned else self._newest())
        chosen = indexes[max(near - _PACKAGES_EACH_WAY, 0) : near + _PACKAGES_EACH_WAY + 1]

        def look(index: int) -> None:
            try:
                answer = self._in(self.releases.snapshot(index))
            except UnavailableError as fault:
                self.why = fault.reason
                return
            self.examined |= (one := ReleaseSet.of(index))
            self.held |= one if answer else NO_RELEASES
            self._package_lacks |= one if answer is False else NO_RELEASES

        gather(look, [index for index in chosen if index not in self.pinned])

    def _newest(self) -> int:
        """The index that a release made at the pinned commit would have."""
        time = 2**62
        with contextlib.suppress(UnavailableError):
            time = self.source_index.upstream.history.time.get(self.evidence.commit or "", time)
        return len(self.releases.until(time))

    def _in_tags(self) -> list[int]:
        cited, versions = self._cited, self._versions()
        if self.evidence.kind != "lines":
            return list(versions.get(cited.blob, ()))
        self.source_index.store.require(versions)
        stands_in = self.source_index.follower.stands_in
        return [i for blob, mask in versions.items() if stands_in(cited, blob) for i in mask]

    def _gone_in(self, asked: ReleaseSet) -> ReleaseSet:
        versions = self._versions()
        gone = asked - ReleaseSet.union(versions.values())
        for blob, mask in versions.items() if self.evidence.kind == "lines" else ():
            if mask & asked:
                local = self.source_index.follower.within(self._cited, blob)
                if local.state == "deleted" and not local.candidates:
                    gone |= mask & asked
        # Code moves between files. Searching hundreds of trees for it would fetch the whole
        # history, so that is done in the newest releases, where it is likeliest to be.
        classes = (self.releases.stable, self.releases.preview, self.releases.nightly)
        searched = list(gone)
        if len(searched) > len(classes) * _SEARCHED_PER_CLASS:
            searched = [i for kind in classes for i in list(gone & kind)[-_SEARCHED_PER_CLASS:]]
        answers = gather(lambda index: self._in(self.releases.snapshot(index)), searched)
        if all(answer is False for answer in answers):
            return gone
        return ReleaseSet.of(
            *(i for i, said in zip(searched, answers, strict=True) if said is False)
        )

    def _versions(self) -> dict[str, ReleaseSet]:
        """Each version of the cited file in the tagged releases, under this name or another."""
        releases, cited, files = self.releases, self._cited, self.source_index.file_versions
        versions: dict[str, ReleaseSet] = {}

        def take(path: str, among: ReleaseSet) -> ReleaseSet:
            """Note the file at `path` in these releases, and return those that lack it."""
            for entry, mask in files.at(path).items():
                if mask & among and (entry.is_file or self.evidence.kind == "tree"):
                    versions[entry.oid] = versions.get(entry.oid, NO_RELEASES) | mask & among
                    among -= mask
            return among

        def trace(forward: bool) -> None:
            """Walk away from the pin, looking for a rename where the file is first absent."""
            side = releases.tagged - before if forward else before
            path, tree, lacking = cited.path, cited.snapshot.tree, absent & side
            while lacking:
                index = lacking.first if forward else lacking.last
                nearer = side.before(index) if forward else side.after(index)
                having = nearer & ReleaseSet.union(files.at(path).values())
                if having:
                    nearest = having.last if forward else having.first
                    tree = releases.snapshot(nearest).tree
                renamed = self.source_index.follower.renames(tree, releases.snapshot(index).tree)
                if path not in renamed:
                    return
                path, tree = renamed[path], releases.snapshot(index).tree
                lacking = take(path, lacking) - ReleaseSet.of(index)

        if absent := take(cited.path, releases.tagged):
            before = releases.tagged.before(self.pinned.first if self.pinned else self._newest())
            gather(trace, (False, True))
        return versions


def holding_of(source_index: SourceIndex, evidence: Evidence) -> Holding:
    try:
        if evidence.kind == "commit" and evidence.commit in source_index.upstream.history:
            return CommitHolding(source_index, evidence)
        if evidence.cited:
            return ContentHolding(source_index, evidence)
    except UnavailableError as fault:
        unknown = Holding(source_index, evidence)
        unknown.why, unknown.is_faulty = fault.reason, True
        return unknown
    return Holding(source_index, evidence)
