"""Lists in the messages of the commands that edit."""

from collections.abc import Sequence

_LISTED = 8


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + (", …" if len(names) > _LISTED else "")
