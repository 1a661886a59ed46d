"""Format 1 of `kbgen audit --format json`. Keys are only ever added."""

import datetime as dt
import json
from pathlib import Path
from typing import Literal

from typing_extensions import TypedDict

from kbgen.lockfiles.audit_results import AuditedFinding, AuditReport, Upgrade, UpgradeChange
from kbgen.records.models import FindingSeverity, Half
from kbgen.results import Ground, State


class AuditRow(TypedDict):
    """A finding that applies to a locked version, or may. `package` is a package URL."""

    package: str
    version: str
    finding: str
    state: State
    ground: Ground | None
    half: Half | None
    severity: FindingSeverity | None
    consequence: str | None
    fixed_in: str | None
    url: str
    title: str
    source: str
    message: str
    check_failed: bool
    file: str | None
    line: int | None


class SkippedRow(TypedDict):
    """`covered`: a site has a source for this package, or for one that this file may list."""

    package: str
    reason: str
    covered: bool
    file: str | None
    line: int | None


class UpgradeRow(AuditRow):
    """The finding in the locked version, and what moving to `to` does to it."""

    to: str
    change: UpgradeChange
    state_after: State


class SiteRow(TypedDict):
    title: str
    place: str
    checked_at: dt.datetime


class Audit(TypedDict):
    """What `kbgen audit` found. Defects come first, by severity."""

    format: Literal[1]
    audit: list[AuditRow]
    skipped: list[SkippedRow]
    upgrade: list[UpgradeRow]
    sites: list[SiteRow]
    files: list[str]
    packages: int
    covered: int


def render(report: AuditReport) -> str:
    document = Audit(
        format=1,
        audit=[_row(found) for found in report.findings],
        skipped=[
            SkippedRow(
                package=skipped.package,
                reason=skipped.reason,
                covered=skipped.covered,
                file=_path(skipped.file),
                line=skipped.line or None,
            )
            for skipped in report.skipped
        ],
        upgrade=[row for upgrade in report.upgrades for row in _upgrade_rows(upgrade)],
        sites=[
            SiteRow(title=s.title, place=s.place, checked_at=s.checked_at) for s in report.sites
        ],
        files=[file.as_posix() for file in report.files],
        packages=report.packages,
        covered=report.covered,
    )
    return json.dumps(document, default=dt.datetime.isoformat) + "\n"


def _row(found: AuditedFinding) -> AuditRow:
    return AuditRow(
        package=found.package,
        version=found.version,
        finding=found.finding,
        state=found.state,
        ground=found.ground,
        half=found.half,
        severity=found.severity,
        consequence=found.consequence,
        fixed_in=found.fixed_in,
        url=found.url,
        title=found.title,
        source=found.source,
        message=found.message,
        check_failed=found.check_failed,
        file=_path(found.file),
        line=found.line or None,
    )


def _upgrade_rows(upgrade: Upgrade) -> list[UpgradeRow]:
    return [
        {**_row(f.before), "to": upgrade.after, "change": f.change, "state_after": f.after.state}
        for f in upgrade.findings
    ]


def _path(file: Path | None) -> str | None:
    return file.as_posix() if file else None
