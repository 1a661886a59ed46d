"""What moving from one release to another does to a finding, and which releases are safe.

`audit` calls these functions, and a source's page is given their results.
"""

from collections.abc import Iterable
from typing import Literal

from kbgen.results import Change, State, StateRange

Standing = State | Change
"""A finding's state in a release; or, for a defect that cites only a change, whether that is in."""
Effect = Literal["fixed", "arrives", "stays", "gains", "loses", "unknown"]
"""`gains` and `loses` are of a change that may have caused the defect, or mended it."""

STANDINGS: tuple[Standing, ...] = (
    "applies",
    "likely",
    "unknown",
    "lacks",
    "has",
    "included",
    "fixed",
    "not-yet",
)
"""Most pressing first."""
CLEAR: tuple[Standing, ...] = ("fixed", "not-yet")
_UNDECIDED: tuple[Standing, ...] = ("unknown", "has", "lacks")


def standing(state: State, change: Change | None) -> Standing:
    return change if change and state == "unknown" else state


def standing_in(part: StateRange) -> Standing:
    return standing(part.state, part.change)


def effect_of_move(before: Standing, after: Standing) -> Effect | None:
    """None if the finding is in neither release."""
    if (before, after) == ("lacks", "has"):
        return "gains"
    if (before, after) == ("has", "lacks"):
        return "loses"
    if before in _UNDECIDED or after in _UNDECIDED:
        return "unknown"
    if before in CLEAR and after in CLEAR:
        return None
    if before in CLEAR:
        return "arrives"
    return "fixed" if after in CLEAR else "stays"


def safe_releases(total: int, defects: Iterable[Iterable[tuple[range, State]]]) -> list[bool]:
    """For each release, whether every defect is known to be fixed there, or not yet there.

    Each defect comes as its states, with the positions of the releases that they cover.
    """
    # One bit for each release keeps this quick for thousands of defects and releases.
    safe = (1 << total) - 1
    for states in defects:
        clear = 0
        for positions, state in states:
            if state in CLEAR:
                clear |= ((1 << len(positions)) - 1) << positions.start
        safe &= clear
    return [bool((safe >> position) & 1) for position in range(total)]
