"""What `kbgen pin` plans to write, and what it has to say of each thing that it looked at."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kbgen.authoring.config_access import require_settings
from kbgen.authoring.edits import Edit
from kbgen.records.base import Base

PinState = Literal[
    "pinned", "estimate", "recorded", "saved", "quoted", "unquoted", "unchecked", "error"
]


class PinResult(NamedTuple):
    state: PinState
    file: str
    line: int
    message: str
    hint: str | None = None


@dataclass(slots=True)
class Pinning:
    edits: list[Edit] = field(default_factory=list)
    """In the order in which they are to be written."""
    outcomes: list[PinResult] = field(default_factory=list)


def start_pinning(base: Base) -> Pinning:
    """A plan with an error for each selected record that can't be read."""
    require_settings(base)
    plan = Pinning()
    for found in base.problems:
        if found.rule in ("record-syntax", "no-records"):
            outcome = PinResult("error", found.file, found.line, found.message, found.hint)
            plan.outcomes.append(outcome)
    return plan
