"""A planned change to one of the author's files."""

import codecs
import difflib
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from kbgen import limits
from kbgen.errors import KbgenError
from kbgen.files import write_atomically

_LINE_END = re.compile(r"\r\n?|\n")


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
    def changes(self) -> bool:
        return self.before is None or self.text != _as_text(self.before)

    def diff(self) -> list[str]:
        old = _as_text(self.before).split("\n") if self.before is not None else []
        name = "/dev/null" if self.before is None else self.file
        return list(difflib.unified_diff(old, self.text.split("\n"), name, self.file, lineterm=""))

    def apply(self) -> None:
        """Write the file whole or not at all, and never over what someone else has since saved."""
        if not self.changes:
            return
        path = self.root / self.file
        if self.before is None:
            moved_on = path.exists() or path.is_symlink()
        else:
            moved_on = path.read_bytes() != self.before
        if moved_on:
            raise KbgenError(f"{self.file} changed while kbgen ran", "run the command again")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, self._content())

    def _content(self) -> bytes:
        """`text` with the file's BOM, and each old line with the end that it had."""
        if self.before is None:
            return self.text.encode()
        written = self.before.decode("utf-8-sig")
        ends = _LINE_END.findall(written)
        usual = Counter(ends or ["\n"]).most_common(1)[0][0]
        *rows, tail = self.text.split("\n")
        new_ends = [usual] * len(rows)
        if len(set(ends)) > 1:
            old_rows = _LINE_END.split(written)[:-1]
            for _, a, a_end, b, b_end in difflib.SequenceMatcher(
                None, old_rows, rows
            ).get_opcodes():
                kept = min(a_end - a, b_end - b)
                new_ends[b : b + kept] = ends[a : a + kept]
        text = "".join(row + end for row, end in zip(rows, new_ends, strict=True)) + tail
        return (codecs.BOM_UTF8 if self.before.startswith(codecs.BOM_UTF8) else b"") + text.encode()


def _as_text(content: bytes) -> str:
    return _LINE_END.sub("\n", content.decode("utf-8-sig"))
