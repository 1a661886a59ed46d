"""The comment that ties an imported record to its original.

It is a comment so that it is no part of the record's data, and survives edits and a new file name.
"""

import hashlib
import re
from typing import NamedTuple

_STAMP = "# kbgen import {}: keep this line, and importing the same text again adds nothing.\n"
_REVISION = "# revision {} {}: a later one replaces this file, unless you have edited it.\n"
_STAMPED = re.compile(r"^# kbgen import ([0-9a-f]{16})\b(?:.*\n# revision (\S+) (\w+).*\n)?", re.M)
_UNDATED = "content-"


class Stamp(NamedTuple):
    digest: str
    revision: str | None
    is_untouched: bool = False
    """Whether the record is still as it was imported. Only known where it has a revision."""


def stamped(rest: str, digest: str, revision: str | None) -> str:
    """A record's text, of which `rest` is all that follows the first `---`."""
    second = _REVISION.format(revision, _hash(rest)) if revision else ""
    return f"---\n{_STAMP.format(digest)}{second}{rest}"


def stamps_in(text: str) -> list[Stamp]:
    return [
        Stamp(m[1], m[2], text[: m.start()] == "---\n" and m[3] == _hash(text[m.end() :]))
        for m in _STAMPED.finditer(text)
    ]


def undated_revision(content: str) -> str:
    """The revision of an original that doesn't say when it last changed."""
    return _UNDATED + _hash(content)


def is_later(revision: str | None, than: str | None) -> bool:
    """Of two revisions that can't be put in order, the one being imported counts as later."""
    new, old = revision or "", than or ""
    if new.startswith(_UNDATED) or old.startswith(_UNDATED):
        return new != old
    return new > old


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
