"""How one run of a probe ended."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kbgen.probes import saved
from kbgen.probes.selection import Job
from kbgen.results import ProbeRow

Status = Literal["reproduced", "differs", "failed", "unchecked", "not-run"]


@dataclass(frozen=True, slots=True)
class ProbeRun:
    job: Job
    status: Status
    """`failed`: it ran, and gave no observations. `unchecked`: it couldn't start."""
    message: str | None = None
    hint: str | None = None
    log: str = ""
    run: saved.SavedRun | None = None
    rows: tuple[ProbeRow, ...] = ()
    saved_to: Path | None = None
