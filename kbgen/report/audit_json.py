"""Format 1 of `kbgen audit --format json`. Keys are only ever added."""

import datetime as dt
import json
from pathlib import Path
from typing import Literal

from typing_extensions import TypedDict

from kbgen.lockfiles.audit_results import (
    AcceptedFinding,
    AuditedFinding,
    AuditReport,
    SkippedPackage,
    Upgrade,
    UpgradeChange,
)
from kbgen.records.models import FindingSeverity, Half
from kbgen.results import Change, Ground, State


class PlaceRow(TypedDict):
    file: str
    line: int


class FindingRow(TypedDict):
    package: str
    version: str
    finding: str
    state: State
    ground: Ground | None
    half: Half | None
    severity: FindingSeverity | None
    consequence: str | None
    fixed_in: str | None
    safe_in: str | None
    only_if: str | None
    url: str
    title: str
    source: str
    message: str
    check_failed: bool
    file: str | None
    line: int | None
    also_in: list[PlaceRow]


class AuditRow(FindingRow):
    """A finding that applies to a locked version, or may. `package` is a package URL.

    `safe_in` is the lowest later release with no known defect. For a defect that cites only a
    change, `state` is `unknown`, and `change` says whether this version has that change.
    """

    change: Change | None


class AcceptedRow(AuditRow):
    """A finding that the reader has accepted. It doesn't set the exit code."""

    reason: str
    until: dt.date | None


class NoteRow(TypedDict):
    """An acceptance that has expired, or that matches nothing."""

    message: str
    file: str | None
    line: int | None


class UnreadRow(TypedDict):
    """A dependency file that couldn't be read. `covered`: it may list a package of the site's."""

    file: str
    line: int
    reason: str
    covered: bool


class PassedOverRow(TypedDict):
    """A folder or a dependency file that was left out on purpose."""

    path: str
    reason: str


class SkippedRow(TypedDict):
    """`covered`: a site has a source for this package, or for one that this file may list."""

    package: str
    reason: str
    covered: bool
    file: str | None
    line: int | None


class UpgradeRow(FindingRow):
    """The finding in the locked version, and what moving to `to` does to it."""

    to: str
    change: UpgradeChange
    state_after: State
    cited_change: Change | None
    cited_change_after: Change | None


class SiteRow(TypedDict):
    title: str
    place: str
    checked_at: dt.datetime


class Audit(TypedDict):
    """What `kbgen audit` found. Defects come first, by severity. `files` were read."""

    format: Literal[1]
    audit: list[AuditRow]
    skipped: list[SkippedRow]
    upgrade: list[UpgradeRow]
    sites: list[SiteRow]
    files: list[str]
    packages: int
    covered: int
    accepted: list[AcceptedRow]
    notes: list[NoteRow]
    unread: list[UnreadRow]
    passed_over: list[PassedOverRow]
    settings: str | None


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
        accepted=[_accepted_row(entry) for entry in report.accepted],
        notes=[
            NoteRow(message=note.message, file=_path(note.file), line=note.line or None)
            for note in report.notes
        ],
        unread=[_unread_row(entry) for entry in report.skipped if entry.is_unread_file],
        passed_over=[
            PassedOverRow(path=path.as_posix(), reason=reason)
            for path, reason in report.passed_over
        ],
        settings=_path(report.settings),
    )
    return json.dumps(document, default=lambda time: time.isoformat()) + "\n"


def _row(found: AuditedFinding) -> AuditRow:
    return {**_finding_row(found), "change": found.change}


def _accepted_row(entry: AcceptedFinding) -> AcceptedRow:
    return {**_row(entry.found), "reason": entry.acceptance.reason, "until": entry.acceptance.until}


def _unread_row(entry: SkippedPackage) -> UnreadRow:
    return UnreadRow(file=entry.name, line=entry.line, reason=entry.reason, covered=entry.covered)


def _finding_row(found: AuditedFinding) -> FindingRow:
    return FindingRow(
        package=found.package,
        version=found.version,
        finding=found.finding,
        state=found.state,
        ground=found.ground,
        half=found.half,
        severity=found.severity,
        consequence=found.consequence,
        fixed_in=found.fixed_in,
        safe_in=found.safe_in,
        only_if=found.only_if,
        url=found.url,
        title=found.title,
        source=found.source,
        message=found.message,
        check_failed=found.check_failed,
        file=_path(found.file),
        line=found.line or None,
        also_in=[PlaceRow(file=file.as_posix(), line=line) for file, line in found.also_in],
    )


def _upgrade_rows(upgrade: Upgrade) -> list[UpgradeRow]:
    return [
        {
            **_finding_row(moved.before),
            "to": upgrade.after,
            "change": moved.change,
            "state_after": moved.after.state,
            "cited_change": moved.before.change,
            "cited_change_after": moved.after.change,
        }
        for moved in upgrade.findings
    ]


def _path(file: Path | None) -> str | None:
    return file.as_posix() if file else None
