"""Which versions a stated fix speaks for. It needs no history, so `audit` can ask too."""

from collections.abc import Callable, Sequence
from typing import Any


def covering_fix(
    version: str, fixed: Sequence[str], order: Callable[[str], Any], line: Callable[[str], object]
) -> str | None:
    """The fixed version that is at or below `version` on its major.minor line, or the highest.

    With 1.26.19 and 2.2.2 fixed, 1.26.20 and 2.3.0 are covered, and 2.0.0 is not.
    """
    below = sorted((fix for fix in fixed if order(fix) <= order(version)), key=order)
    on_line = (fix for fix in below if line(fix) == line(version))
    return next(on_line, below[-1] if below and len(below) == len(fixed) else None)
