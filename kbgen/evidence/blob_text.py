"""A blob as numbered lines, counted as git and the forges count them."""

import codecs
from collections import Counter
from functools import cached_property

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_LFS_POINTER_BYTES = 1024
"""The specification keeps a pointer below this size."""
_SNIFFED_BYTES = 8000
"""git calls a file binary if it has a NUL this near its start."""


class BlobText:
    def __init__(self, oid: str, data: bytes) -> None:
        self.oid = oid
        self.data = data
        self._last_found: tuple[bytes, list[int]] = (b"", [])
        """Following some lines asks for the same text many times in a row."""

    @cached_property
    def not_text(self) -> str | None:
        """What the blob is, if its lines are not a file's lines."""
        if b"\0" in self.data[:_SNIFFED_BYTES]:
            return "a binary file"
        if self.data.startswith(_LFS_POINTER) and len(self.data) < _LFS_POINTER_BYTES:
            return "a Git LFS pointer"
        return None

    @cached_property
    def _body(self) -> bytes:
        """Every line between two LFs, with no CR at its end and no BOM."""
        body = self.data.removeprefix(codecs.BOM_UTF8)
        if self.data and not body.endswith(b"\n"):
            body += b"\n"
        return b"\n" + body.replace(b"\r\n", b"\n")

    @cached_property
    def lines(self) -> list[bytes]:
        return self._body.split(b"\n")[1:-1]

    @cached_property
    def counts(self) -> Counter[bytes]:
        """How often each line stands."""
        return Counter(self.lines)

    def cut(self, start: int, end: int) -> list[bytes]:
        """Lines `start` to `end`, counted from 1."""
        return self.lines[start - 1 : end]

    def occurrences(self, needle: bytes) -> list[int]:
        """The first line of each place where the whole lines of `needle_of(…)` stand."""
        if needle == self._last_found[0]:
            return self._last_found[1].copy()
        body = self._body
        found = []
        line, counted = 1, 0
        at = body.find(needle)
        while at >= 0:
            line += body.count(b"\n", counted, at)
            found.append(line)
            counted = at
            at = body.find(needle, at + 1)
        self._last_found = needle, found
        return found.copy()


def needle_of(lines: list[bytes]) -> bytes:
    """What `BlobText.occurrences` takes to find these whole lines."""
    return b"\n" + b"\n".join(lines) + b"\n"


def decode(line: bytes) -> str:
    return line.decode(errors="replace")
