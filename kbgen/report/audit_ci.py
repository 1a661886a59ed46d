"""An audit as GitHub annotations or SARIF, on the lines of the lock files."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

from kbgen.evidence.git.worktree import top_of
from kbgen.lockfiles.audit_results import AuditedFinding, AuditReport
from kbgen.lockfiles.project import STANDARD_INPUT
from kbgen.phrasing import shorten
from kbgen.records.diagnostics import Rule, Severity
from kbgen.records.models import FindingSeverity
from kbgen.report import audit_text, github, sarif
from kbgen.report.annotations import Problem

_SKIPPED = "package-skipped"
_UNREAD = "file-unread"
_UNUSED = "acceptance-unused"
_RULES = {
    _SKIPPED: Rule("note", "A package could not be audited."),
    _UNREAD: Rule("note", "A dependency file could not be read."),
    _UNUSED: Rule("note", "An acceptance has expired, or matches no finding."),
}


def render_github(report: AuditReport, fail_on: FindingSeverity | None) -> github.Output:
    closing = [line for upgrade in report.upgrades for line in audit_text.upgrade_lines(upgrade)]
    closing += audit_text.totals(report, fail_on, listed=True)
    closing += audit_text.file_lines(report)
    return github.output("kbgen audit", _Problems(report, fail_on).all(), closing)


def render_sarif(report: AuditReport, fail_on: FindingSeverity | None) -> str:
    problems = _Problems(report, fail_on)
    files = [file.as_posix() for file in report.files]
    summary = {"packages": report.packages, "covered": report.covered, "files": files}
    return sarif.document(problems.all(), problems.rules, summary)


class _Problems:
    def __init__(self, report: AuditReport, fail_on: FindingSeverity | None) -> None:
        self.report, self.fail_on = report, fail_on
        self.rules = dict(_RULES)
        """Each defect is a rule of its own, or code scanning would merge those on one line."""
        self._place = cache(_in_repository)

    def all(self) -> list[Problem]:
        problems: list[Problem] = []
        for found in self.report.findings:
            if found.is_defect:
                fails = found.applies and found.reaches(self.fail_on)
                problems += self._of_finding(found, "error" if fails else "warning")
        problems += self._of_skipped()
        for entry in self.report.accepted:
            for problem in self._of_finding(entry.found, "note"):
                problems.append(problem._replace(ignored=entry.acceptance.reason))
        for note in self.report.notes:
            problems.append(
                Problem(_UNUSED, "note", self._place(note.file), note.line, note.message)
            )
        return sorted(problems, key=lambda problem: problem.severity != "error")

    def _of_finding(self, found: AuditedFinding, level: Severity) -> Iterator[Problem]:
        rule = "/".join(quote(part, "", errors="replace") for part in (found.source, found.finding))
        title = shorten(found.title, 1000)
        self.rules.setdefault(rule, Rule(level, title))
        message = f"{found.name} {found.version}: {audit_text.verdict(found)}: {title}"
        for file, line in ((found.file, found.line), *found.also_in):
            yield Problem(rule, level, self._place(file), line, message, _hint(found))

    def _of_skipped(self) -> Iterator[Problem]:
        for entry in self.report.skipped:
            rule, verb = _SKIPPED, "skipped"
            if entry.is_unread_file:
                rule, verb = _UNREAD, "not read"
            message = f"{entry.name} was {verb}: {entry.reason}"
            place = self._place(entry.file)
            if entry.covered:
                yield Problem(rule, "warning", place, entry.line, message, "findings may apply")
            else:
                yield Problem(rule, "note", place, entry.line, message)


def _hint(found: AuditedFinding) -> str:
    sentences = [audit_text.change_line(found)]
    if found.fixed_in:
        sentences.append(f"Fixed in {found.fixed_in}.")
    if found.safe_in and found.safe_in != found.fixed_in:
        sentences.append(f"The lowest later release with no known defect is {found.safe_in}.")
    elif found.fixed_in and not found.safe_in:
        sentences.append("That release has another defect, or may.")
    if found.only_if:
        sentences.append(f"Only if: {found.only_if.rstrip('.')}.")
    sentences.append(found.consequence)
    advice = shorten(" ".join(filter(None, sentences)), 2000)
    return f"{advice} See {found.url}".lstrip()


def _in_repository(file: Path | None) -> str:
    if not file or file == STANDARD_INPUT:
        return ""
    real = file.parent.resolve() / file.name
    top = top_of(real.parent) or Path.cwd()
    if real.is_relative_to(top):
        return real.relative_to(top).as_posix()
    return file.as_posix()
