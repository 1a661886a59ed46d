"""An audit as GitHub annotations or SARIF, on the lines of the lock files."""

from functools import cache
from pathlib import Path
from urllib.parse import quote

from kbgen.evidence.git.worktree import top_of
from kbgen.lockfiles.audit_results import AuditReport
from kbgen.phrasing import shorten
from kbgen.records.diagnostics import Rule, Severity
from kbgen.records.models import FindingSeverity
from kbgen.report import audit_text, github, sarif
from kbgen.report.annotations import Problem

_SKIPPED = "package-skipped"


def render_github(report: AuditReport, fail_on: FindingSeverity | None) -> github.Output:
    upgrades = [line for upgrade in report.upgrades for line in audit_text.upgrade_lines(upgrade)]
    closing = [*upgrades, *audit_text.totals(report, fail_on, listed=True)]
    return github.output("kbgen audit", _problems(report, fail_on)[0], closing)


def render_sarif(report: AuditReport, fail_on: FindingSeverity | None) -> str:
    summary = {"packages": report.packages, "covered": report.covered}
    return sarif.document(*_problems(report, fail_on), summary)


def _problems(
    report: AuditReport, fail_on: FindingSeverity | None
) -> tuple[list[Problem], dict[str, Rule]]:
    """Each defect is a rule of its own, or code scanning would merge those on one line."""
    problems: list[Problem] = []
    rules = {_SKIPPED: Rule("note", "A package could not be audited.")}
    place = cache(_in_repository)
    for found in report.findings:
        if found.is_defect:
            rule = "/".join(
                quote(part, "", errors="replace") for part in (found.source, found.finding)
            )
            level: Severity = "error" if found.applies and found.reaches(fail_on) else "warning"
            rules.setdefault(rule, Rule(level, shorten(found.title, 1000)))
            heading = audit_text.verdict(found)
            message = f"{found.name} {found.version}: {heading}: {shorten(found.title, 1000)}"
            fix = found.fixed_in and f"Fixed in {found.fixed_in}."
            hint = shorten(" ".join(filter(None, (fix, found.consequence))), 2000)
            hint = f"{hint} See {found.url}".lstrip()
            problems.append(Problem(rule, level, place(found.file), found.line, message, hint))
    for entry in report.skipped:
        level = "warning" if entry.covered else "note"
        message = f"{entry.name} was skipped: {entry.reason}"
        warning = "findings may apply" if entry.covered else None
        problems.append(Problem(_SKIPPED, level, place(entry.file), entry.line, message, warning))
    return sorted(problems, key=lambda problem: problem.severity != "error"), rules


def _in_repository(file: Path | None) -> str:
    if not file:
        return ""
    top = top_of(file) or Path.cwd()
    inside = file.resolve().is_relative_to(top)
    return (file.resolve().relative_to(top) if inside else file).as_posix()
