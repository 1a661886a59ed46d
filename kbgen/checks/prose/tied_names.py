"""What to look for, in code and in a changelog, when a sentence ties a code span to something."""

import re
from collections.abc import Container
from typing import NamedTuple

from kbgen.checks.prose.spans import Name, fold, names_in

_COMMAND = re.compile(r"([\w-]+)((?: [a-z][\w-]*)+)(?: [<\[].*)?")
_SLASH_COMMAND = re.compile(r"/[a-z][\w-]{2,}")
_BARE = re.compile(r"[@$./]?[\w./:#@-]+(?:\(\.{0,3}\))?")
_WITH_FLAG = re.compile(r"(?:[\w-]+ )*--[\w-]+(?:[ =][<\[A-Z].*)?")


class TiedName(NamedTuple):
    written: str
    """As a message shows it, and as a changelog would write it."""
    name: Name | None
    """What stands for it in code. None for a command, which code may spell in any way."""
    is_whole_span: bool = True
    """False for `mode="fast"`, where what is added or removed may be only the value."""

    @property
    def is_countable(self) -> bool:
        """Whether each place that has the word is likely to be about this one thing."""
        return bool(self.name and self.name.is_distinctive)

    def pattern(self) -> re.Pattern[str]:
        """Finds it in a changelog. A plain word must be in backticks there too."""
        if self.name and self.is_countable:
            literal = re.escape(self.name.text.rpartition("/")[2])
            return re.compile(rf"(?<![\w-]){literal}(?![\w-])")
        literal = re.escape(self.written.removesuffix("()"))
        if self.name:
            return re.compile(rf"(?<=[`.~]){literal}(?=[`(])")
        return re.compile(rf"(?<![\w/-]){literal}(?![\w-])")


def tied_name(span: str, own_names: Container[str]) -> TiedName | None:
    """For `client.sendAll()`, `sendAll`. None if the span holds no name."""
    command = _COMMAND.fullmatch(span)
    if command and fold(command[1]) in own_names:
        return TiedName(command[1] + command[2], None)
    if _SLASH_COMMAND.fullmatch(span):
        return TiedName(span, None)
    is_whole_span = bool(_BARE.fullmatch(span) or _WITH_FLAG.fullmatch(span))
    before_arguments = re.sub(r"\(.+", "()", span)
    names = [
        name for name in names_in(before_arguments, own_names) if fold(name.text) not in own_names
    ]
    if not names:
        return None
    name = names[-1]
    written = name.text if name.is_distinctive else before_arguments
    return TiedName(written, name, is_whole_span)
