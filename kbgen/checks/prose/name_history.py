"""How often a name is used in each release, and where that starts or stops."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kbgen import limits
from kbgen.cache import Namespace
from kbgen.checks.prose.spans import Name, fold
from kbgen.checks.prose.word_search import WordSearch, is_at, key_of, text_of
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.changelogs import is_changelog
from kbgen.tracking.path_roles import Role, role_of


class Usage(NamedTuple):
    """How many times a name stands in one tree. Changelogs don't count: they keep every name."""

    in_code: int
    in_tests_and_docs: int
    as_spelt: int
    """The uses in code that have the very letter case and underscores; for a path, the files."""

    def exceeds(self, other: "Usage") -> bool:
        """Renaming `send_all` to `sendAll` adds one name and removes another."""
        return self.in_code > other.in_code or self.as_spelt > other.as_spelt


_USAGE = Namespace("name-usage", Usage)


class NameHistory:
    """One name in one source. Its methods raise UnavailableError."""

    def __init__(self, index: SourceIndex, words: WordSearch, spellings: Sequence[Name]) -> None:
        self._index = index
        self._releases = index.releases
        self._words = words
        self._spellings = tuple(spellings)

    def in_release(self, release: int) -> Usage:
        return self.in_tree(self._releases.snapshot(release).tree)

    def in_tree(self, tree: str) -> Usage:
        key = (tree, self._spellings, self._index.source.changelog.path)
        return self._index.cache.get(_USAGE, key, lambda: self._count(tree))

    def first_with_it(self, after: int) -> int | None:
        """The nearest higher release whose code has the name."""
        return self._nearest(self._beside(after, higher=True), self._is_in_code)

    def next_if_it_has_it(self, after: int) -> int | None:
        return self._nearest(self._beside(after, higher=True)[:1], self._is_in_code)

    def first_without_it(self, after: int) -> int | None:
        return self._nearest(self._beside(after, higher=True), lambda r: not self._is_in_code(r))

    def last_with_it(self, before: int) -> int | None:
        return self._nearest(self._beside(before, higher=False), self._is_in_code)

    def start_of_run(self, release: int) -> int:
        """For a release that has the name, the first of those before it that have it too."""
        lower = self._beside(release, higher=False)
        lacking = self._nearest(lower, lambda other: not self._is_in_code(other))
        with_it = lower if lacking is None else lower[: lower.index(lacking)]
        return with_it[-1] if with_it else release

    def predecessors(self, release: int) -> list[int]:
        """The releases that an author may have compared this one with, nearest first.

        That is the one before it. If that is a patch on a side branch, it may hold a backport,
        so the start of its line counts too.
        """
        releases = self._releases
        lower = self._beside(release, higher=False)
        lower = [each for each in lower if each < release] or lower
        if not lower:
            return []
        previous = lower[0]
        its_line = releases.line_of(releases[previous].name)
        commit = releases[previous].commit
        if its_line == releases.line_of(releases[release].name) or release not in releases.tagged:
            return [previous]
        if not commit or release in self._index.containing(commit):
            return [previous]
        on_its_line = [each for each in lower if releases.line_of(releases[each].name) == its_line]
        return list(dict.fromkeys((previous, on_its_line[-1])))

    def _is_in_code(self, release: int) -> bool:
        return self.in_release(release).in_code > 0

    def _beside(self, release: int, higher: bool) -> list[int]:
        """The releases on one side, nearest first.

        From a stable release, previews count only where no stable release follows them.
        """
        releases = self._releases
        line = _comparable_releases(self._index, release)
        at = line.index(release)
        side = line[at + 1 :] if higher else line[:at][::-1]
        if release in releases.stable:
            newest_stable = max(n for n, each in enumerate(line) if each in releases.stable)
            ahead = set(line[newest_stable:])
            side = [each for each in side if each in releases.stable or each in ahead]
        # Each package costs a download.
        return side if release in releases.tagged else side[: limits.PACKAGES_EACH_WAY]

    @staticmethod
    def _nearest(side: Sequence[int], test: Callable[[int], bool]) -> int | None:
        """Look in ever longer strides, then halve. Each release that is read costs a whole tree."""
        failed = -1
        stride = 1
        while failed < len(side) - 1:
            passed = min(failed + stride, len(side) - 1)
            if test(side[passed]):
                while passed - failed > 1:
                    middle = (failed + passed) // 2
                    if test(side[middle]):
                        passed = middle
                    else:
                        failed = middle
                return side[passed]
            failed = passed
            stride *= 2
        return None

    def _count(self, tree: str) -> Usage:
        store = self._index.store
        counts = dict.fromkeys(Role, 0)
        as_spelt = 0
        for name in self._spellings:
            any_spelling = _pattern(name)
            for path in self._words.files_with(tree, name):
                entry = store.lookup(tree, path)
                if not entry or is_changelog(path, self._index.source.changelog.path):
                    continue
                text = text_of(store, entry.oid) if entry.is_file else b""
                uses = len(any_spelling.findall(text)) if any_spelling else 0
                counts[role_of(path)] += max(uses, 1)
                if name.kind == "path":
                    as_spelt += is_at(b"/" + path.encode(errors="surrogateescape"), name)
                elif role_of(path) == Role.CODE:
                    as_spelt += text.count(name.text.encode())
        return Usage(counts[Role.CODE], counts[Role.SUPPORT], as_spelt)


def _comparable_releases(index: SourceIndex, release: int) -> list[int]:
    """Those of its series, lowest first. Packages leave files out, so they don't mix with tags."""
    releases = index.releases
    is_tagged = release in releases.tagged
    line = []
    for other in releases.by_version:
        if (
            releases[other].series == releases[release].series
            and (other in releases.tagged) == is_tagged
        ):
            line.append(other)
    return line


def _pattern(name: Name) -> re.Pattern[bytes] | None:
    """Finds each spelling of the name. A path counts once for each file that has it."""
    if name.kind == "path":
        return None
    letters = [re.escape(bytes([letter])) for letter in fold(key_of(name).decode()).encode()]
    return re.compile(b"[-_]?".join(letters) + rb"(?![a-z\d])", re.I)
