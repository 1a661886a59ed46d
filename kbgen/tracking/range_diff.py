"""The diff of some lines of one file against some lines of another, with their real numbers."""

from difflib import SequenceMatcher
from typing import NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git.store import Store

_CONTEXT = 3
_MOST_COMPARED = 1000
"""Past this many lines, common ones are not paired up, which would take too long."""


_DIFFS = Namespace("range-diffs", str)


class BlobLines(NamedTuple):
    blob: str
    start: int
    """0 for no lines at all."""
    end: int


def range_diff(store: Store, cache: Cache, old: BlobLines, new: BlobLines) -> str:
    """A unified diff that starts at its first `@@`. Raises UnavailableError."""
    return cache.get(_DIFFS, (*old, *new), lambda: _unified(store, old, new))


def _unified(store: Store, old: BlobLines, new: BlobLines) -> str:
    before, after = _cut(store, old), _cut(store, new)
    matcher = SequenceMatcher(None, before, after, autojunk=len(after) > _MOST_COMPARED)
    rows = []
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        _, old_first, _, new_first, _ = group[0]
        _, _, old_stop, _, new_stop = group[-1]
        removed = f"{old.start + old_first},{old_stop - old_first}"
        added = f"{new.start + new_first},{new_stop - new_first}"
        rows.append(f"@@ -{removed} +{added} @@")
        for operation, old_from, old_to, new_from, new_to in group:
            if operation == "equal":
                rows += [" " + decode(line) for line in before[old_from:old_to]]
            else:
                rows += ["-" + decode(line) for line in before[old_from:old_to]]
                rows += ["+" + decode(line) for line in after[new_from:new_to]]
    return "\n".join(rows)


def _cut(store: Store, lines: BlobLines) -> list[bytes]:
    return store.text(lines.blob).cut(lines.start, lines.end) if lines.start else []
