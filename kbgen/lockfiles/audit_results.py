"""What an audit found. Each of its output formats renders only these values."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kbgen.records.models import SEVERITIES, FindingSeverity, Half
from kbgen.results import Ground, State

UpgradeChange = Literal["fixed", "arrives", "stays", "unknown"]


@dataclass(frozen=True, slots=True)
class AuditedFinding:
    """A finding's state in one version of a package."""

    package: str
    """A package URL, with no version."""
    name: str
    version: str
    file: Path | None
    """The first lock file that has this version; None for a package that was named directly."""
    line: int
    source: str
    finding: str
    title: str
    state: State
    ground: Ground | None
    message: str
    half: Half | None
    severity: FindingSeverity | None
    consequence: str | None
    fixed_in: str | None
    """The lowest later release that is fixed and not yanked: a stable one, if there is one."""
    url: str
    check_failed: bool
    """The site was published although some of this finding's evidence failed its check."""

    @property
    def is_defect(self) -> bool:
        """A change that a finding cites may have caused a defect or mended it."""
        return self.half in ("defect", "both") and self.state != "included"

    @property
    def applies(self) -> bool:
        return self.state in ("applies", "likely")

    def reaches(self, bar: FindingSeverity | None) -> bool:
        """A defect with no severity may be of any, so it reaches every bar."""
        if not (bar and self.severity):
            return self.is_defect
        return self.is_defect and SEVERITIES.index(self.severity) <= SEVERITIES.index(bar)


@dataclass(frozen=True, slots=True)
class SkippedPackage:
    package: str
    """A package URL, or what the file says where it gives no name."""
    name: str
    reason: str
    file: Path | None
    line: int
    covered: bool
    """A site has a source for it, or for a package that it may hold, so findings may apply."""


@dataclass(frozen=True, slots=True)
class UpgradedFinding:
    change: UpgradeChange
    before: AuditedFinding
    after: AuditedFinding


@dataclass(frozen=True, slots=True)
class Upgrade:
    package: str
    name: str
    source: str
    before: str
    after: str
    yanked: bool
    """The registry advises against `after`."""
    findings: tuple[UpgradedFinding, ...]


@dataclass(frozen=True, slots=True)
class AuditedSite:
    title: str
    place: str
    checked_at: dt.datetime


@dataclass(frozen=True, slots=True)
class AuditReport:
    findings: tuple[AuditedFinding, ...]
    """Defects first, by severity. What is fixed, or not yet in a version, is left out."""
    skipped: tuple[SkippedPackage, ...]
    upgrades: tuple[Upgrade, ...]
    sites: tuple[AuditedSite, ...]
    files: tuple[Path, ...]
    packages: int
    """How many exact versions of packages were found."""
    covered: int
    """How many of those a site has a source for."""

    def exit_code(self, fail_on: FindingSeverity | None = None) -> int:
        """1 if a defect applies or probably does, else 3 if that can't be told, else 0."""
        defects = [found for found in self.findings if found.reaches(fail_on)]
        if any(found.applies for found in defects):
            return 1
        return 3 if defects or any(skipped.covered for skipped in self.skipped) else 0
