"""A file's code without its comments and layout, in which a commit's edits are looked for."""

import bisect
import re
from collections import Counter
from collections.abc import Iterable, Set
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from kbgen.evidence.blob_text import BlobText, needle_of

START = b"\0"
END = b"\1"
"""These stand before a file's first line and after its last, so that every line has neighbours."""

CONTEXT_LINES = 12
"""How far from an edit its neighbours are taken. Further lines are often another function's."""

DEFINITION = re.compile(
    rb"\s*(?:(?:export|default|async|pub(?:\(\w+\))?|public|private|protected|static)\s+)*"
    rb"(?:def|class|function|fn|struct|enum|interface|func(?:\s*\([^()]*\))?)\s+(\w+)"
)
"""The first line of a function or a class. Its group is the name."""

_LAYOUT = b" \t\r\"'`,;()"
"""What formatters add, remove or change."""
_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*|\d+(?:\.\d+)*")
_COMMENT = re.compile(rb"^[ \t]*(?:(?:#|\*|--)(?:[ \t].*)?|//.*|/\*.*(?<!;)|\*/)$", re.M)
_NOTE_AFTER_CODE = {
    True: re.compile(rb" # [^\"'\n]{0,200}$", re.M),
    False: re.compile(rb" (?://| #) [^\"'`\n]{0,200}$", re.M),
}
"""For Python, where `//` divides, and for others. With a quote, it may be part of a string."""
_DOCSTRING = re.compile(rb'(\A|:[ \t]*\n)(\s*[ru]?""".*?""")', re.S)
_BLOCK_COMMENT = re.compile(rb"^[ \t]*/\*(?:[^*]|\*(?!/)){0,4000}+\*/[ \t]*$", re.M)
"""One that has its lines to itself, as when code is commented out.

The limit on its length keeps a file of unclosed comments from taking quadratic time.
"""
_LONG_STRING = re.compile(rb"""(^[ \t]*)?(?<!["'\\])("{3}|'{3}).*?\2""", re.M | re.S)
_BEFORE_A_VALUE = tuple(bytes([each]) for each in b"([{,:=+%\\")
"""After one of these, a Python string that starts a line may be a value."""
_LONGEST_GAP = 200
"""The bytes of white space that are looked back over for one."""


class UniquePassage(NamedTuple):
    """Some lines that stand once in one version of a file, and nowhere in another."""

    exact: bytes
    plain: bytes | None
    """The same without layout or line breaks. None if only layout tells the two versions apart."""


class PlainCode:
    def __init__(self, text: BlobText, is_python: bool, with_comments: bool) -> None:
        data = b"\n".join(text.lines)
        if not with_comments:
            if not is_python:
                data = _BLOCK_COMMENT.sub(_blanked, data)
            data = _COMMENT.sub(b"", data)
            data = _NOTE_AFTER_CODE[is_python].sub(b"", data)
            if is_python:
                data = _DOCSTRING.sub(_without_docstring, data)
                data = _without_idle_strings(data)
        self._numbered = list(map(bytes.rstrip, data.split(b"\n")))
        self.lines = [START, *filter(None, self._numbered), END]
        self._exact = needle_of(self.lines)
        self._compared: tuple[object, Set[bytes]] = (None, set())
        """The last answer of `gained_since`, which each edit of a file asks for."""

    @cached_property
    def plain_lines(self) -> list[bytes]:
        """Each of `lines` without its layout."""
        return without_layout(self._exact).split(b"\n")[1:-1]

    @cached_property
    def counts(self) -> Counter[bytes]:
        """How often each plain line stands."""
        return Counter(self.plain_lines)

    @cached_property
    def words(self) -> set[bytes]:
        return words_of(self.lines)

    def gained_since(self, old: "PlainCode") -> Set[bytes]:
        """The plain lines that stand more often here than in `old`."""
        if self is old:
            return set()
        if self._compared[0] is not old.counts:
            self._compared = (old.counts, (self.counts - old.counts).keys())
        return self._compared[1]

    def position_of(self, plain_line: bytes) -> int | None:
        """Where a plain line stands in `lines`, if it stands just once."""
        if self.counts[plain_line] != 1:
            return None
        return self.plain_lines.index(plain_line)

    def bodies_of(self, name: bytes) -> list[list[bytes]]:
        """The lines of each function or class of that name, as far as the next definition."""
        return [self.lines[part] for part in self._definitions.get(name, [])]

    def number_of(self, position: int) -> int:
        """The number in the file of one of `lines`."""
        return min(self._numbers[position], len(self._numbered))

    def slice_of(self, first: int, count: int) -> slice:
        """The part of `lines` that comes from `count` lines of the file, from number `first` on."""
        start = bisect.bisect_left(self._numbers, first)
        return slice(start, bisect.bisect_left(self._numbers, first + count))

    def passage(self, part: slice, other: "PlainCode", up: int, down: int) -> UniquePassage | None:
        """`part` of the lines, with enough neighbours to stand once here and nowhere in `other`.

        `up` and `down` are 1 for a side on which neighbours may be taken, and else 0.
        """
        start, stop = part.start, part.stop
        for _ in range(CONTEXT_LINES):
            start = max(start - up, 0)
            stop = min(stop + down, len(self.lines))
            if up and not _can_end_a_passage(self.lines[start]):
                continue
            if down and not _can_end_a_passage(self.lines[stop - 1]):
                continue
            exact = needle_of(self.lines[start:stop])
            if exact in other._exact or self._exact.count(exact) != 1:
                continue
            plain = b"".join(self.plain_lines[start:stop])
            if len(other._find_plain(plain)) > 0 or len(self._find_plain(plain)) != 1:
                return UniquePassage(exact, None)
            return UniquePassage(exact, plain)
        return None

    def has_exactly(self, passage: UniquePassage) -> bool:
        return passage.exact in self._exact

    def find(self, passage: UniquePassage) -> int | None:
        """Where in `lines` a passage starts, however it is indented, quoted or wrapped."""
        offset = self._exact.find(passage.exact)
        if offset >= 0:
            return self._exact.count(b"\n", 0, offset)
        if passage.plain and (found := self._find_plain(passage.plain)):
            return found[0]
        return None

    def _find_plain(self, plain: bytes) -> list[int]:
        """The first two places where `plain` is whole lines, so that `n=4` is not in `n=40`."""
        found: list[int] = []
        offset = self._plain.find(plain)
        while plain and offset >= 0 and len(found) < 2:
            if offset in self._line_at and offset + len(plain) in self._line_at:
                found.append(self._line_at[offset])
            offset = self._plain.find(plain, offset + 1)
        return found

    @cached_property
    def _definitions(self) -> dict[bytes, list[slice]]:
        starts = {}
        for position, line in enumerate(self.lines):
            if definition := DEFINITION.match(line):
                starts[position] = definition[1]
        parts: dict[bytes, list[slice]] = {}
        for start, stop in pairwise([*starts, len(self.lines)]):
            parts.setdefault(starts[start], []).append(slice(start, stop))
        return parts

    @cached_property
    def _plain(self) -> bytes:
        return b"".join(self.plain_lines)

    @cached_property
    def _line_at(self) -> dict[int, int]:
        """The line that starts at each offset of `_plain`."""
        offsets = accumulate(map(len, self.plain_lines), initial=0)
        return dict(zip(offsets, range(len(self.lines) + 1), strict=True))

    @cached_property
    def _numbers(self) -> list[int]:
        """The number in the file of each of `lines`."""
        numbers = [number for number, line in enumerate(self._numbered, 1) if line]
        return [0, *numbers, len(self._numbered) + 2]


def without_layout(data: bytes) -> bytes:
    return data.translate(None, _LAYOUT)


def words_of(lines: Iterable[bytes]) -> set[bytes]:
    """The names and numbers in some lines."""
    return set(_WORD.findall(b"\n".join(lines)))


def _can_end_a_passage(line: bytes) -> bool:
    """A lone bracket says nothing of where it stands."""
    return line in (START, END) or bool(_WORD.search(line))


def _without_docstring(match: re.Match[bytes]) -> bytes:
    return match[1] + b"\n" * match[2].count(b"\n")


def _without_idle_strings(data: bytes) -> bytes:
    """A string that is a statement of its own does nothing, so code is switched off that way."""
    if b'"""' not in data and b"'''" not in data:
        return data
    return _LONG_STRING.sub(_unless_a_value, data)


def _unless_a_value(match: re.Match[bytes]) -> bytes:
    if match[1] is None:
        return match[0]
    before = match.string[max(match.start() - _LONGEST_GAP, 0) : match.start()].rstrip()
    if before.endswith(_BEFORE_A_VALUE):
        return match[0]
    return _blanked(match)


def _blanked(match: re.Match[bytes]) -> bytes:
    return b"\n" * match[0].count(b"\n")
