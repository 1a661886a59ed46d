"""A record's file: its text, and the split into front matter and body."""

import re
import stat
from pathlib import Path
from typing import NamedTuple

from kbgen import limits
from kbgen.records.yaml_reader import UnreadableError

# Blank lines, or a heading that repeats the title, may stand above the front matter.
_OPENING = re.compile(r"\s*+(?:#[^\n]*\n\s*+)?---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$\n?", re.M)


class Parts(NamedTuple):
    front: str
    front_line: int
    body: str
    body_line: int


def read_text(path: Path) -> str:
    """A user's file, with LF line ends and no BOM."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError(1, "this is not a regular file", "remove or replace it")
        if status.st_size > limits.RECORD_BYTES:
            message = f"the file is larger than {limits.RECORD_BYTES // limits.MIB} MiB"
            raise UnreadableError(1, message, "split it, or cite long text instead of pasting it")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UnreadableError(line, "the file is not UTF-8 text", "save it as UTF-8") from None
    except OSError as error:
        message = f"the file can't be read: {error.strerror}"
        raise UnreadableError(1, message, "check its permissions") from None


def split(text: str) -> Parts:
    """Cut `text`, whose lines end in LF, at the `---` lines."""
    opening = _OPENING.match(text)
    if not opening:
        if len(fences := list(_CLOSING.finditer(text))) > 1:
            line = text.count("\n", 0, fences[0].start()) + 1
            message = f"text stands above the front matter, which starts at line {line}"
            raise UnreadableError(1, message, "move it below the closing `---`")
        hint = "start with `---`, the fields and another `---`; `kbgen new` writes an outline"
        raise UnreadableError(1, "the file has no front matter", hint)
    front_line = text.count("\n", 0, opening.end()) + 1
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        hint = "end it with a line that holds only `---`"
        raise UnreadableError(front_line - 1, "the front matter is never closed", hint)
    front = text[opening.end() : closing.start()]
    return Parts(front, front_line, text[closing.end() :], front_line + front.count("\n") + 1)
