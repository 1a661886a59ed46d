"""A source's changelog in one tree, and the entries in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from kbgen.evidence.blob_text import BlobText, decode
from kbgen.evidence.git.store import Peeled, Store
from kbgen.evidence.upstream import Upstream
from kbgen.records.version_names import version_in, version_key
from kbgen.results import Excerpt
from kbgen.tracking.quotes import RenderedText, cuts_a_word, find_rendered_quote
from kbgen.tracking.sections import Section, read_sections

_NAMES = ("changelog", "changes", "history", "news", "release-notes", "release_notes", "releases")
_ENDINGS = (".md", ".rst", ".markdown", ".mdx", ".txt", "")
_USUAL = [name + ending for name in _NAMES for ending in _ENDINGS]
_SHOWN_LINES = 30
"""Of a section or an entry, beyond those that the quote is in."""
_FEWEST_WORDS = 5
"""A shorter entry, such as "Bug fixes", may well stand twice for two changes."""
_ANY_WORD = re.compile(r"\w")
_ITEM = re.compile(r"\s{0,3}(?:[-*+]|\d+\.)\s|#+ ")


def is_changelog(path: str, stated: str | None) -> bool:
    """`stated` is the source's `changelog.path`."""
    return path == _from_top(stated) if stated else path.lower() in _USUAL


class Entry(NamedTuple):
    """A list item or a paragraph, and the section that it stands in."""

    section: Section
    excerpt: Excerpt


class ChangelogFile:
    def __init__(self, path: str, text: BlobText) -> None:
        self.path = path
        self.lines = decode(b"\n".join(text.lines)).split("\n")

    @cached_property
    def sections(self) -> list[Section]:
        return read_sections(self.path, self.lines)

    def is_about(self, section: Section, package: str) -> bool:
        """Whether the heading, or else the file's title or folder, names a monorepo's package."""
        named = section.name or f"{self.lines[0]} {self.path.rpartition('/')[0]}"
        return package.rpartition("/")[2].lower() in re.split(r"[\s,/]+", named.lower())

    def sections_for(self, name: str) -> list[Section]:
        """Those of a version, which may be given as a tag's name."""
        for spelling in (name, version_in(name)):
            if sections := self._by_version.get(version_key(spelling)):
                return sections
        return []

    def find(self, quote: str, sections: Iterable[Section]) -> Entry | None:
        """The first entry that has the quote in whole words; or else, inside a word."""
        if not self.mentions(quote):
            return None
        inside_a_word = None
        for section in sections:
            text = "\n".join(self.lines[section.start - 1 : section.end])
            if not (place := find_rendered_quote(quote, text)):
                continue
            first, last = (section.start + text.count("\n", 0, offset) for offset in place)
            top, bottom = self._entry_around(section, first, last)
            skipped = sum(len(line) + 1 for line in self.lines[section.start - 1 : top - 1])
            in_entry = (place[0] - skipped, place[1] - skipped)
            entry = Entry(section, self._excerpt(top, bottom, in_entry))
            if not cuts_a_word(text, place):
                return entry
            inside_a_word = inside_a_word or entry
        return inside_a_word

    def entries(
        self, sections: Iterable[Section], having: re.Pattern[str] = _ANY_WORD
    ) -> Iterator[Entry]:
        """Each entry of those sections with a line in which `having` is found."""
        for section in sections:
            done = 0
            for number in range(section.body, section.end + 1):
                if number > done and having.search(self.lines[number - 1]):
                    top, done = self._entry_around(section, number, number)
                    yield Entry(section, self._excerpt(top, done, None))

    def entry_text(self, section: Section, first: int, last: int) -> str:
        """The whole of the entries that some lines are part of."""
        top, bottom = self._entry_around(section, first, last)
        return "\n".join(self.lines[top - 1 : bottom])

    def mentions(self, quote: str) -> bool:
        """Whether the quote is anywhere in the file, in a section or not."""
        return self._whole.has(quote)

    @cached_property
    def _whole(self) -> RenderedText:
        return RenderedText("\n".join(self.lines))

    def repeating(self, lines: Iterable[str]) -> list[Section]:
        """The released sections that have each of these lines, as a backport's often does."""
        wanted = {" ".join(line.split()) for line in lines} - {""}
        if sum(len(line.split()) for line in wanted) < _FEWEST_WORDS:
            return []
        having = set.intersection(*(self._sections_by_line.get(line, set()) for line in wanted))
        return sorted(having, key=lambda section: section.start)

    @cached_property
    def _by_version(self) -> dict[object, list[Section]]:
        found: dict[object, list[Section]] = defaultdict(list)
        for section in self.sections:
            if section.version:
                found[version_key(section.version)].append(section)
        return found

    @cached_property
    def _sections_by_line(self) -> dict[str, set[Section]]:
        found: dict[str, set[Section]] = defaultdict(set)
        for section in self.sections:
            if section.released:
                for line in self.lines[section.body - 1 : section.end]:
                    found[" ".join(line.split())].add(section)
        return found

    def opening(self, section: Section) -> Excerpt:
        """A section's heading and first lines."""
        return self._excerpt(section.start, min(section.end, section.start + _SHOWN_LINES), None)

    def _entry_around(self, section: Section, first: int, last: int) -> tuple[int, int]:
        """The first and last line of the list item or paragraph around some lines."""
        top = first
        highest = max(section.body, first - _SHOWN_LINES)
        while top > highest and self._continues_an_entry(top):
            top -= 1
        bottom = last
        lowest = min(section.end, last + _SHOWN_LINES)
        while bottom < lowest and self._continues_an_entry(bottom + 1):
            bottom += 1
        return top, bottom

    def _continues_an_entry(self, number: int) -> bool:
        above, line = self.lines[number - 2 : number]
        return bool(above.strip() and line.strip() and not _ITEM.match(line))

    def _excerpt(self, start: int, end: int, quote: tuple[int, int] | None) -> Excerpt:
        return Excerpt(start, tuple(self.lines[start - 1 : end]), quote, "changelog", self.path)


@lru_cache(16)
def read_changelog(path: str, text: BlobText) -> ChangelogFile:
    """Many receipts cite one changelog, so the last few stay parsed."""
    return ChangelogFile(path, text)


def changelogs_in(store: Store, tree: str, stated: str | None) -> Iterator[ChangelogFile]:
    """The stated file, or else those with a usual name. Raises UnavailableError."""
    if stated:
        paths = [_from_top(stated)]
    else:
        names = {decode(name).lower(): decode(name) for name in store.tree(tree)}
        paths = [names[name] for name in _USUAL if name in names]
    for path in paths:
        entry = store.lookup(tree, path)
        if entry and entry.is_file and not (text := store.text(entry.oid)).not_text:
            yield read_changelog(path, text)


def default_tip(upstream: Upstream) -> Peeled | None:
    """Where the changelog is most complete. Raises UnavailableError."""
    tip = upstream.refs.branches.get(upstream.refs.default or "")
    return upstream.store.peel(tip) if tip else None


def _from_top(path: str) -> str:
    return "/".join(step for step in re.split(r"[/\\]", path) if step not in ("", "."))
