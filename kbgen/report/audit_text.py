"""An audit, for someone who has never seen the site."""

import datetime as dt
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from kbgen.lockfiles.audit_results import (
    AuditedFinding,
    AuditedSite,
    AuditReport,
    SkippedPackage,
    Upgrade,
    UpgradeChange,
)
from kbgen.phrasing import count, series
from kbgen.records.dates import spell
from kbgen.records.models import FindingSeverity
from kbgen.report.terminal import one_line, paint
from kbgen.results import State

_STATES: dict[State, str] = {
    "applies": "applies",
    "likely": "probably applies",
    "included": "has this change",
    "fixed": "fixed",
    "not-yet": "not in this version",
    "unknown": "unknown",
}
_CHANGES: dict[UpgradeChange, str] = {
    "fixed": "Would be fixed or gone",
    "arrives": "Would arrive",
    "stays": "Would stay",
    "unknown": "Can't tell",
}
_MOST_NAMES = 50


def render(
    report: AuditReport, fail_on: FindingSeverity | None, color: bool, verbose: bool = False
) -> str:
    """Each defect, then what was skipped, the upgrades and the totals. `verbose` adds the rest."""
    blocks = [_finding(found, color) for found in report.findings if found.is_defect or verbose]
    if report.skipped:
        blocks.append(_skipped(report.skipped, color, verbose))
    blocks += ["\n".join(upgrade_lines(upgrade, verbose)) for upgrade in report.upgrades]
    first, *rest = totals(report, fail_on, verbose)
    style = {0: "green", 1: "red"}.get(report.exit_code(fail_on), "yellow")
    blocks.append("\n".join([paint(first, style, color), *map(one_line, rest)]))
    return "\n\n".join(blocks) + "\n"


def _kind(found: AuditedFinding) -> str:
    """`high defect`, `capability`."""
    if found.is_defect:
        return f"{found.severity} defect" if found.severity else "defect"
    return "capability" if found.half == "capability" else "finding"


def verdict(found: AuditedFinding) -> str:
    """`high defect, probably applies`."""
    state = "may apply" if found.state == "unknown" else _STATES[found.state]
    caution = " (but some of its evidence failed the site's check)" if found.check_failed else ""
    return f"{_kind(found)}, {state}{caution}"


def _advice(found: AuditedFinding) -> list[str]:
    lines = [f"Why: {found.message}"] if found.state != "applies" and found.message else []
    if found.consequence:
        lines.append(f"What to do: {_flat(found.consequence)}")
    if found.is_defect or found.fixed_in:
        label = "Fixed in" if found.is_defect else "Ends in"
        lines.append(f"{label}: {found.fixed_in or 'no later release that the site knows of'}")
    return [*lines, f"Details: {found.url}"]


def _finding(found: AuditedFinding, color: bool) -> str:
    style = "cyan" if not found.is_defect else "red" if found.applies else "yellow"
    package = one_line(f"{found.name} {found.version}{_place(found.file, found.line)}:")
    heading = f"{paint(package, 'bold', color)} {paint(verdict(found), style, color)}"
    return "\n  ".join([heading, *map(one_line, (_flat(found.title), *_advice(found)))])


def _skipped(skipped: Sequence[SkippedPackage], color: bool, verbose: bool) -> str:
    lines = [
        f"{entry.name}{_place(entry.file, entry.line)}: {entry.reason}. Findings may apply."
        for entry in skipped
        if entry.covered
    ]
    others = sorted((entry for entry in skipped if not entry.covered), key=lambda e: e.reason)
    for reason, entries in groupby(others, lambda entry: entry.reason):
        names = [entry.name for entry in entries]
        if len(names) > _MOST_NAMES and not verbose:
            names[_MOST_NAMES:] = [f"{len(names) - _MOST_NAMES:,} more that --verbose lists"]
        lines.append(f"{series(names)}: {reason}.")
    return "\n  ".join([paint("Skipped:", "bold", color), *map(one_line, lines)])


def upgrade_lines(upgrade: Upgrade, verbose: bool = False) -> Iterator[str]:
    """Capabilities that stay are counted, unless `verbose`."""
    yield one_line(f"Moving {upgrade.name} from {upgrade.before} to {upgrade.after}:")
    if upgrade.yanked:
        yield one_line(
            f"  {upgrade.after} was yanked or deprecated: its publisher advises another."
        )
    if not upgrade.findings:
        yield "  No finding applies to either version."
    for change, heading in _CHANGES.items():
        changed = [entry for entry in upgrade.findings if entry.change == change]
        if changed:
            yield f"  {heading}: {len(changed):,}"
        counted = 0
        for entry in changed:
            found = entry.after if change == "arrives" else entry.before
            if change == "stays" and not (found.is_defect or verbose):
                counted += 1
                continue
            yield one_line(f"    {_kind(found)}: {_flat(found.title)}")
            if change == "unknown" or "likely" in (entry.before.state, entry.after.state):
                ends = (
                    f"{end.version}: {_STATES[end.state]}" for end in (entry.before, entry.after)
                )
                yield one_line(f"      {'; '.join(ends)}")
            yield one_line(f"      {found.url}")
        if counted:
            yield f"    {count(counted, 'finding')} other than defects"


def totals(
    report: AuditReport, fail_on: FindingSeverity | None, listed: bool = False
) -> Iterator[str]:
    """The first line is the verdict, and holds none of the site's text."""
    defects = [found for found in report.findings if found.is_defect]
    parts = [
        f"{count(number, 'defect')} {one if number == 1 else many}"
        for state, one, many in (
            ("applies", "applies", "apply"),
            ("likely", "probably applies", "probably apply"),
            ("unknown", "may apply", "may apply"),
        )
        if (number := sum(found.state == state for found in defects))
    ]
    if unaudited := sum(entry.covered for entry in report.skipped):
        what = count(unaudited, "package or file", "packages or files")
        parts.append(f"{what} could not be audited")
    nothing = "No known defect applies" if report.covered else "None of these packages is covered"
    yield f"{series(parts) if parts else nothing}."
    if below := sum(not found.reaches(fail_on) for found in defects):
        yield f"Below the bar of --fail-on {fail_on}: {count(below, 'defect')}."
    others = [found for found in report.findings if not found.is_defect]
    capabilities = sum(found.half == "capability" for found in others)
    if others:
        counts = [
            count(capabilities, "capability", "capabilities") if capabilities else "",
            count(rest, "other finding") if (rest := len(others) - capabilities) else "",
        ]
        unknown = sum(found.state == "unknown" for found in others)
        line = f"Also {series([part for part in counts if part])}"
        line += f", {unknown:,} of them unknown in your version" if unknown else ""
        yield line + ("." if listed else "; --verbose lists them.")
    where = f" in {series([file.as_posix() for file in report.files])}" if report.files else ""
    sites = "the site" if len(report.sites) == 1 else "the sites"
    skipped = f", {len(report.skipped):,} skipped" if report.skipped else ""
    packages = count(report.packages, "package")
    yield f"{packages}{where}: {report.covered:,} covered by {sites}{skipped}."
    yield from map(_age, report.sites)


def _age(site: AuditedSite) -> str:
    days = (dt.datetime.now(dt.UTC).date() - site.checked_at.date()).days
    ago = "today" if days <= 0 else f"{count(days, 'day')} ago"
    day = spell(site.checked_at.date())
    return f"Site: {_flat(site.title)} ({site.place}), last checked {ago}, on {day}."


def _place(file: Path | None, line: int) -> str:
    return f" ({file.as_posix()}:{line})" if file else ""


def _flat(text: str) -> str:
    return " ".join(text.split())
