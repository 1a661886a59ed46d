"""A planned change to one of the author's files, and making it without losing anyone else's."""

import codecs
import difflib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from kbgen import limits
from kbgen.errors import KbgenError
from kbgen.files import locked, write_atomically

T = TypeVar("T")
_LINE_END = re.compile(r"\r\n?|\n")
# An editor that saves more often than this while one command runs will go on doing so.
_ATTEMPTS = 5


class FileChangedError(KbgenError):
    def __init__(self, file: str) -> None:
        super().__init__(f"{file} changed while kbgen ran", "run the command again")


@dataclass(frozen=True, slots=True)
class Edit:
    root: Path
    file: str
    before: bytes | None
    """What the file held when it was read; None for a new one."""
    text: str
    """What it is to hold, with LF line ends and no BOM."""

    @classmethod
    def of(cls, root: Path, file: str) -> "Edit":
        """No change yet, to a file that the base has already read."""
        before = (root / file).read_bytes()
        return cls(root, file, before, _as_text(before))

    def to(self, text: str) -> "Edit":
        if len(text.encode()) > limits.RECORD_BYTES:
            size = f"{limits.RECORD_BYTES // limits.MIB} MiB"
            raise KbgenError(f"{self.file} would grow past {size}, and then could not be read")
        return replace(self, text=text)

    @property
    def path(self) -> Path:
        return self.root / self.file

    @property
    def changes(self) -> bool:
        return self.before is None or self.text != _as_text(self.before)

    def diff(self) -> list[str]:
        old_name, old_rows = "/dev/null", []
        if self.before is not None:
            old_name, old_rows = self.file, _as_text(self.before).split("\n")
        rows = self.text.split("\n")
        return list(difflib.unified_diff(old_rows, rows, old_name, self.file, lineterm=""))

    def apply(self) -> None:
        """Write the file whole or not at all, and never over what someone else has since saved."""
        if self.changes:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path, self._content(), self.require_unchanged)

    def require_unchanged(self) -> None:
        if self.before is None:
            is_same = not (self.path.exists() or self.path.is_symlink())
        else:
            is_same = self.path.exists() and self.path.read_bytes() == self.before
        if not is_same:
            raise FileChangedError(self.file)

    def _content(self) -> bytes:
        """`text` with the file's BOM, and each old line with the end that it had."""
        if self.before is None:
            return self.text.encode()
        *rows, unended_row = self.text.split("\n")
        ends = _line_ends(self.before.decode("utf-8-sig"), rows)
        text = "".join(row + end for row, end in zip(rows, ends, strict=True)) + unended_row
        if self.before.startswith(codecs.BOM_UTF8):
            return codecs.BOM_UTF8 + text.encode()
        return text.encode()


def _line_ends(old_text: str, rows: list[str]) -> list[str]:
    """For each of the new rows, the end of the old line that it replaces, or else the usual one."""
    old_ends = _LINE_END.findall(old_text)
    ((usual, _),) = Counter(old_ends or ["\n"]).most_common(1)
    ends = [usual] * len(rows)
    if len(set(old_ends)) <= 1:
        return ends
    old_rows = _LINE_END.split(old_text)[:-1]
    matcher = difflib.SequenceMatcher(None, old_rows, rows)
    for _, old_start, old_stop, start, stop in matcher.get_opcodes():
        paired = min(old_stop - old_start, stop - start)
        ends[start : start + paired] = old_ends[old_start : old_start + paired]
    return ends


def apply_all(edits: Sequence[Edit]) -> None:
    """Write the files in order; none of them, if one has changed since it was read."""
    edits = [edit for edit in edits if edit.changes]
    with ExitStack() as stack:
        for folder in sorted({edit.path.parent for edit in edits}):
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
        for edit in edits:
            edit.require_unchanged()
        for edit in edits:
            edit.apply()


def exclusively(root: Path, work: Callable[[], T], waiting: Callable[[], None] = lambda: None) -> T:
    """Run `work`, which reads files of the base at `root` and then edits them.

    Other kbgen commands wait for it. An editor doesn't, so if one saves a file in the meantime,
    `work` runs again on what was saved.
    """
    with locked(root, waiting):
        for _ in range(_ATTEMPTS - 1):
            with suppress(FileChangedError):
                return work()
        return work()


def _as_text(content: bytes) -> str:
    return _LINE_END.sub("\n", content.decode("utf-8-sig"))
