"""What an audit found. Each of its output formats renders only these values."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kbgen.lockfiles.settings import Acceptance
from kbgen.lockfiles.walk import PassedOver
from kbgen.records.models import SEVERITIES, FindingSeverity, Half
from kbgen.releases import upgrades
from kbgen.releases.upgrades import Effect, Standing
from kbgen.results import Change, Ground, State

UpgradeChange = Literal["fixed", "arrives", "stays", "unknown"]


@dataclass(frozen=True, slots=True)
class AuditedFinding:
    """A finding's state in one version of a package."""

    package: str
    """A package URL, with no version."""
    name: str
    version: str
    file: Path | None
    """The first file that has this version; None for a package that was named directly."""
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
    safe_in: str | None = None
    """As `fixed_in`, but for a release that is clear of every defect that the site has."""
    only_if: str | None = None
    change: Change | None = None
    """For a finding that cites only a change, whether this version has that change."""
    aliases: tuple[str, ...] = ()
    also_in: tuple[tuple[Path, int], ...] = ()
    """The other files that have this version, each with the line."""

    @property
    def is_defect(self) -> bool:
        """A finding that doesn't say which half it is may well be one."""
        return self.half != "capability"

    @property
    def standing(self) -> Standing:
        return upgrades.standing(self.state, self.change)

    @property
    def applies(self) -> bool:
        return self.state in ("applies", "likely")

    def reaches(self, bar: FindingSeverity | None) -> bool:
        """A defect with no severity may be of any, so it reaches every bar."""
        if not (bar and self.severity):
            return self.is_defect
        return self.is_defect and SEVERITIES.index(self.severity) <= SEVERITIES.index(bar)


@dataclass(frozen=True, slots=True)
class AcceptedFinding:
    found: AuditedFinding
    acceptance: Acceptance


@dataclass(frozen=True, slots=True)
class AuditNote:
    """An acceptance that has expired, or that matches nothing."""

    message: str
    file: Path | None
    line: int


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
    is_unread_file: bool = False
    """It is a whole file or folder that could not be read."""


@dataclass(frozen=True, slots=True)
class UpgradedFinding:
    effect: Effect
    before: AuditedFinding
    after: AuditedFinding

    @property
    def change(self) -> UpgradeChange:
        """What the move does to the finding. To gain or lose a cited change doesn't tell."""
        match self.effect:
            case "gains" | "loses":
                return "unknown"
            case known:
                return known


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
    caution: str | None = None
    """Why the site may not know all that is true of `after`."""


@dataclass(frozen=True, slots=True)
class AuditedSite:
    title: str
    place: str
    checked_at: dt.datetime


@dataclass(frozen=True, slots=True)
class AuditReport:
    findings: tuple[AuditedFinding, ...]
    """Defects first, by severity. What is accepted, fixed, or not yet in a version is left out."""
    skipped: tuple[SkippedPackage, ...]
    upgrades: tuple[Upgrade, ...]
    sites: tuple[AuditedSite, ...]
    files: tuple[Path, ...]
    """Those that were read."""
    packages: int
    """How many exact versions of packages were found."""
    covered: int
    """How many of those a site has a source for."""
    accepted: tuple[AcceptedFinding, ...] = ()
    notes: tuple[AuditNote, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()
    settings: Path | None = None
    """The `kbgen-audit.toml` that was used."""

    def exit_code(self, fail_on: FindingSeverity | None = None) -> int:
        """1 if a defect applies or probably does, else 3 if that can't be told, else 0."""
        defects = [found for found in self.findings if found.reaches(fail_on)]
        if any(found.applies for found in defects):
            return 1
        if defects or any(skipped.covered for skipped in self.skipped):
            return 3
        return 0
