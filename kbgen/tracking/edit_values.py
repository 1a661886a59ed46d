"""Whether another commit, which edits the same place as an edit, sets the same values there.

Two commits that set one constant to different numbers have nearly all of their words in common.
"""

import re
from collections.abc import Iterable

from kbgen.tracking.edits import CodeEdit
from kbgen.tracking.plain_code import PlainCode, without_layout

_VALUE = re.compile(
    rb"""(?<!\\)(?P<quote>["'`])(?P<string>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"""
    rb"|(?<!\w)(?P<other>-?\d[\w.]*|[Tt]rue\b|[Ff]alse\b)"
)
_PLACEHOLDER = re.compile(rb"\$?\{(?:[A-Za-z_!][^{}]*)?\}|%[sdr]")
"""Where a string takes a variable, which older versions of a language spell in another way."""
_ATTRIBUTE_NAME = re.compile(rb"""\b(?:get|has)attr\([\w.]+, *["']\w+["']""")
"""A string that only names an attribute, which another branch may read directly."""


def sets_other_values(edit: CodeEdit, original: PlainCode, old: PlainCode, new: PlainCode) -> bool:
    """`original` is the file as the edit left it. The other commit turns `old` into `new`."""
    not_copied = [line for line in edit.added if without_layout(line) not in new.counts]
    wanted = _values(not_copied) - _values(edit.removed)
    dropped = _values(edit.removed) - _values(edit.added)
    if not not_copied or not (wanted or dropped):
        return False

    gained = new.gained_since(old)
    if place := edit.place_in(new):
        lines = place.lines
    else:
        lines = [line for line in new.lines if without_layout(line) in gained]
    if not wanted <= _values(lines):
        return True
    if not place:
        return False

    its_own = gained - original.counts.keys()
    values = _values(line for line in lines if without_layout(line) in its_own)
    if values & dropped:
        return True
    # A value that the branch had there before is not the other commit's doing.
    old_place = edit.place_in(old)
    before = old_place.lines if old_place else old.lines
    return bool(values - _values(edit.added) - _values(before))


def _values(lines: Iterable[bytes]) -> set[bytes]:
    """The numbers, strings and truth values in some lines."""
    values = set()
    for line in lines:
        for match in _VALUE.finditer(_ATTRIBUTE_NAME.sub(b"", line)):
            values.add(match["other"] or _PLACEHOLDER.sub(b"{}", match["string"]))
    return values
