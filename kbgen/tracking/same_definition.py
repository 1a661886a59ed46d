"""Whether the definitions around cited lines are the same in another version of their file."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.blob_text import BlobText, decode, needle_of
from kbgen.evidence.git.store import Store
from kbgen.evidence.snapshot import Snapshot
from kbgen.phrasing import series
from kbgen.results import Place
from kbgen.tracking.cited_text import CitedText, Fate, FileVersion
from kbgen.tracking.definitions import Definition, ParsedFile, UnparsedError
from kbgen.tracking.facts import Facts
from kbgen.tracking.quotes import find_quote, has_whole_quote
from kbgen.tracking.range_diff import BlobLines, range_diff

log = logging.getLogger(__name__)

_NEIGHBOURS = 3
"""Lines on each side that stand in for a definition: as many as a diff shows."""
_COMMENT_STARTS = (b"#", b"//", b"/*", b"*")
_MOST_NAMED = 3
_PARSED_FILES_KEPT = 64
"""Findings are compared in the order of their files, so a file is seldom needed again."""


class Surroundings(NamedTuple):
    """The definitions around some lines, or the neighbouring lines that stand in for them."""

    start: int
    end: int
    names: tuple[str, ...] = ()
    why_neighbours: str | None = None
    """Why neighbouring lines stand in, in words that can follow "since"."""

    @property
    def label(self) -> str | None:
        """`Client.send`, or `Client.send and Client.close`. None if nothing there has a name."""
        if len(self.names) > _MOST_NAMED:
            return f"{self.names[0]} and {len(self.names) - 1} others"
        return series(self.names) if self.names else None


class Counterpart(NamedTuple):
    """What the surroundings of cited lines are in another version of their file."""

    is_same: bool
    place: Place | None = None
    """None if they weren't found."""
    why_neighbours: str | None = None


class _Frame(NamedTuple):
    """The text of a version of the definitions, between the nearest lines of other code.

    Any file with that text has that version, so it needn't be parsed.
    """

    needle: bytes
    length: int
    above: int
    """How many of its lines come before the definitions."""
    below: int
    starts_file: bool
    ends_file: bool


_SURROUNDINGS = Namespace("surroundings", Surroundings)
_COUNTERPARTS = Namespace("counterparts", dict[str, Counterpart])


class DefinitionComparer:
    """Its methods are for receipts that cite lines, and raise UnavailableError."""

    def __init__(self, store: Store, cache: Cache) -> None:
        self._store = store
        self._cache = cache
        self._counterparts = Facts(cache, _COUNTERPARTS)
        self._parsed = lru_cache(_PARSED_FILES_KEPT)(self._parse)
        self._definitions = lru_cache(_PARSED_FILES_KEPT)(self._find_definitions)
        self._surroundings: dict[tuple[object, ...], Surroundings] = {}
        self._frames: dict[tuple[object, ...], dict[_Frame, bool]] = {}
        """For each receipt, the versions seen so far, and whether each is the same as its own."""

    def surroundings(self, cited: CitedText) -> Surroundings:
        if cited.key not in self._surroundings:
            found = self._cache.get(_SURROUNDINGS, cited.key, lambda: self._surround(cited))
            self._surroundings[cited.key] = found
        return self._surroundings[cited.key]

    def counterpart(self, cited: CitedText, fate: Fate) -> Counterpart:
        """`fate` is what the tracker found of the cited lines."""
        file = fate.file
        if not file:
            return Counterpart(False)
        if file.blob == cited.blob:
            own = self.surroundings(cited)
            return Counterpart(True, Place(file.path, own.start, own.end), own.why_neighbours)
        name = f"{file.blob} {file.path} {fate.state} {fate.place and fate.place.start}"
        return self._counterparts.one(cited.key, name, lambda: self._compare(cited, fate, file))

    def relocated(self, cited: CitedText, fate: Fate, snapshot: Snapshot) -> CitedText | None:
        """The receipt as it would be written for `snapshot`; None if its code isn't found there.

        Edited lines can't be placed exactly, so their whole definition is cited.
        """
        place = fate.place
        if cited.start and fate.state != "same":
            counterpart = self.counterpart(cited, fate)
            if not counterpart.why_neighbours:
                place = counterpart.place
        if not place or not fate.file or bool(place.start) != bool(cited.start):
            return None
        return CitedText(snapshot, *fate.file, place.start, place.end, cited.quote)

    def diff(self, cited: CitedText, fate: Fate) -> str | None:
        """How the surroundings changed. None if they are the same, or weren't found."""
        counterpart = self.counterpart(cited, fate)
        now = counterpart.place
        if counterpart.is_same or not (fate.file and now and now.start and now.end):
            return None
        own = self.surroundings(cited)
        old, new = (
            BlobLines(cited.blob, own.start, own.end),
            BlobLines(fate.file.blob, now.start, now.end),
        )
        return range_diff(self._store, self._cache, old, new) or None

    def _surround(self, cited: CitedText) -> Surroundings:
        assert cited.start and cited.end
        try:
            definitions = self._definitions(cited)
        except UnparsedError as why:
            log.debug("%s:%s: comparing neighbouring lines, since %s", cited.path, cited.start, why)
            text = self._store.text(cited.blob)
            return Surroundings(*_with_neighbours(text, cited.start, cited.end), (), str(why))
        names = tuple(dict.fromkeys(each.name for each in definitions if each.name))
        return Surroundings(*_span(definitions, cited.start, cited.end), names)

    def _find_definitions(self, cited: CitedText) -> list[Definition]:
        """Raises UnparsedError."""
        assert cited.start and cited.end
        definitions = self._parsed(cited.path, cited.blob).around(cited.start, cited.end)
        if not definitions:
            raise UnparsedError("the cited lines are in no definition")
        if any(each.has_error for each in definitions):
            raise UnparsedError("the file doesn't parse")
        return definitions

    def _compare(self, cited: CitedText, fate: Fate, file: FileVersion) -> Counterpart:
        old, new = self._store.text(cited.blob), self._store.text(file.blob)
        own = self.surroundings(cited)
        if new.not_text:
            return Counterpart(False)
        if own.why_neighbours:
            return _by_neighbours(old, new, own, fate)
        if cited.key not in self._frames:
            self._frames[cited.key] = dict.fromkeys(_frames(old, own.start, own.end), True)
        frames = self._frames[cited.key]
        for frame, is_same in frames.items():
            if place := _framed(frame, new, file.path, fate.place):
                return Counterpart(is_same, place)
        last_parts = [name.rpartition(".")[2].encode(errors="replace") for name in own.names]
        if not fate.place and not any(part in new.data for part in last_parts):
            return Counterpart(False)
        try:
            found = self._by_tokens(cited, fate, file)
        except UnparsedError as why:
            return _by_text(old, new, own, fate, file, str(why))
        if (place := found.place) and place.start and place.end:
            frames |= dict.fromkeys(_frames(new, place.start, place.end), found.is_same)
        return found

    def _by_tokens(self, cited: CitedText, fate: Fate, file: FileVersion) -> Counterpart:
        """Raises UnparsedError."""
        parsed, place = self._parsed(file.path, file.blob), fate.place
        lines = (place.start, place.end) if place and place.start and place.end else None
        at_place = parsed.around(*lines) if lines else []
        if fate.state != "same" and not fate.is_certain:
            # A diff puts the lines of a deleted function in the one beside it, or around it.
            before = self._parsed(cited.path, cited.blob)
            own_names = self.surroundings(cited).names
            at_place = [
                each
                for each in at_place
                if not each.name or each.name in own_names or not before.named(each.name)
            ]
        is_same = True
        found: list[Definition] = []
        for old in self._definitions(cited):
            candidates = _candidates(old, parsed, at_place)
            equal = [each for each in candidates if each.is_same_as(old)]
            if not equal and any(each.has_error for each in candidates):
                raise UnparsedError("the file doesn't parse there")
            is_same &= bool(equal)
            found += equal[:1] or candidates
        if not found:
            return Counterpart(False, place if fate.state == "same" else None)
        start, end = _span(found, found[0].start, found[0].end)
        if lines and lines[0] <= end and start <= lines[1]:
            start, end = _span(found, *lines)
        now = decode(b"\n".join(self._store.text(file.blob).cut(start, end)))
        is_same &= all(has_whole_quote(words, now) for words in self._cited_comments(cited))
        return Counterpart(is_same, Place(file.path, start, end))

    def _cited_comments(self, cited: CitedText) -> list[str]:
        """The words of comments and docstrings that the receipt rests on."""
        assert cited.start and cited.end
        parsed = self._parsed(cited.path, cited.blob)
        passage = decode(b"\n".join(self._store.text(cited.blob).cut(cited.start, cited.end)))
        if not any(map(parsed.has_code, range(cited.start, cited.end + 1))):
            return [passage] if passage.strip() else []
        if not cited.quote or not (span := find_quote(cited.quote, passage)):
            return []
        for offset in (span[0], span[1] - 1):
            *above, beginning = passage[:offset].split("\n")
            if parsed.is_in_comment(cited.start + len(above), len(beginning.encode())):
                return [cited.quote]
        return []

    def _parse(self, path: str, blob: str) -> ParsedFile:
        return ParsedFile(path, self._store.text(blob))


def _candidates(
    old: Definition, parsed: ParsedFile, at_place: list[Definition]
) -> list[Definition]:
    """What may be `old` now. Of several with its name, the one with the cited lines counts."""
    named = parsed.named(old.name) if old.name else []
    if len(named) < 2:
        return named or at_place
    starts = {each.start for each in at_place}
    return [each for each in named if each.start in starts] or named


def _span(definitions: Sequence[Definition], start: int, end: int) -> tuple[int, int]:
    """The lines that hold both the definitions and this range."""
    return (
        min(start, *(each.start for each in definitions)),
        max(end, *(each.end for each in definitions)),
    )


def _frames(text: BlobText, start: int, end: int) -> list[_Frame]:
    """The frame of these lines; none if the file has it twice, since it then names no place."""
    first = _next_code_line(text, start, -1)
    last = _next_code_line(text, end, 1)
    starts_file, ends_file = first < 1, last > len(text.lines)
    first, last = max(first, 1), min(last, len(text.lines))
    needle = needle_of(text.cut(first, last))
    if len(text.occurrences(needle)) != 1:
        return []
    return [_Frame(needle, last - first + 1, start - first, last - end, starts_file, ends_file)]


def _next_code_line(text: BlobText, line: int, step: int) -> int:
    line += step
    while 1 <= line <= len(text.lines):
        content = text.lines[line - 1].lstrip()
        if content and not content.startswith(_COMMENT_STARTS):
            break
        line += step
    return line


def _framed(frame: _Frame, text: BlobText, path: str, lines: Place | None) -> Place | None:
    """Where the framed definitions stand in `text`, unless the cited `lines` went elsewhere."""
    found = text.occurrences(frame.needle)
    if len(found) != 1:
        return None
    first, last = found[0], found[0] + frame.length - 1
    if (frame.starts_file and first != 1) or (frame.ends_file and last != len(text.lines)):
        return None
    if lines and not first <= (lines.start or 0) <= last:
        return None
    return Place(path, first + frame.above, last - frame.below)


def _with_neighbours(text: BlobText, start: int, end: int) -> tuple[int, int]:
    """The range, with the next few lines on each side that aren't blank."""
    edges = []
    for line, step, limit in ((start, -1, 1), (end, 1, len(text.lines))):
        remaining = _NEIGHBOURS
        while remaining and line != limit:
            line += step
            remaining -= bool(text.lines[line - 1].strip())
        edges.append(line)
    return edges[0], edges[1]


def _by_neighbours(old: BlobText, new: BlobText, own: Surroundings, fate: Fate) -> Counterpart:
    place = fate.place
    if not (place and place.start and place.end):
        return Counterpart(False, None, own.why_neighbours)
    start, end = _with_neighbours(new, place.start, place.end)
    is_same = _written(old, own.start, own.end) == _written(new, start, end)
    return Counterpart(is_same, Place(place.path, start, end), own.why_neighbours)


def _by_text(
    old: BlobText, new: BlobText, own: Surroundings, fate: Fate, file: FileVersion, why: str
) -> Counterpart:
    """Where only the cited version parses, the text of its definitions is looked for."""
    found = new.occurrences(needle_of(old.cut(own.start, own.end)))
    if fate.state == "same" and len(found) == 1:
        start, end = found[0], found[0] + own.end - own.start
        return Counterpart(True, Place(file.path, start, end), why)
    neighbours = _by_neighbours(old, new, own._replace(why_neighbours=why), fate)
    return neighbours._replace(is_same=False)


def _written(text: BlobText, start: int, end: int) -> list[bytes]:
    return [line.rstrip() for line in text.cut(start, end) if line.strip()]
