"""An audit, for someone who has never seen the site."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from kbgen.lockfiles.audit_results import (
    AcceptedFinding,
    AuditedFinding,
    AuditedSite,
    AuditReport,
    SkippedPackage,
    Upgrade,
    UpgradedFinding,
)
from kbgen.lockfiles.project import STANDARD_INPUT
from kbgen.lockfiles.walk import INSTALLED
from kbgen.phrasing import count, series
from kbgen.records.dates import spell
from kbgen.records.models import FindingSeverity
from kbgen.releases.upgrades import Effect, Standing
from kbgen.report.terminal import one_line, paint

_STANDINGS: dict[Standing, str] = {
    "applies": "applies",
    "likely": "probably applies",
    "included": "has this change",
    "has": "has this change",
    "lacks": "lacks this change",
    "fixed": "fixed",
    "not-yet": "not in this version",
    "unknown": "unknown",
}
_EFFECTS: dict[Effect, str] = {
    "fixed": "Would be fixed or gone",
    "arrives": "Would arrive",
    "stays": "Would stay",
    "gains": "Would gain a change, which may be the cure or the cause",
    "loses": "Would lose a change, which may be the cure or the cause",
    "unknown": "Can't tell",
}
_VERDICTS: tuple[tuple[Standing, str, str], ...] = (
    ("applies", "applies", "apply"),
    ("likely", "probably applies", "probably apply"),
    ("unknown", "may apply", "may apply"),
)
_EXIT_STYLES = {0: "green", 1: "red", 3: "yellow"}
# Longer lists are cut short, unless the reader asks for everything.
_MOST_NAMES = 50
_MOST_PASSED_OVER = 10
_MOST_FILES_IN_TOTALS = 4


def render(
    report: AuditReport, fail_on: FindingSeverity | None, color: bool, verbose: bool = False
) -> str:
    """Each defect, then what was accepted or skipped, the upgrades and the totals."""
    blocks = [_finding(found, color) for found in report.findings if found.is_defect or verbose]
    sections = {
        "Accepted:": [line for entry in report.accepted for line in _accepted(entry)],
        "Notes:": [f"{note.message}{_place(note.file, note.line)}." for note in report.notes],
        "Skipped:": _skipped(report.skipped, verbose),
        "Read:": _files_by_folder(report.files, verbose),
        "Not read:": _unread(report, verbose),
    }
    for heading, lines in sections.items():
        if lines:
            blocks.append("\n  ".join([paint(heading, "bold", color), *map(one_line, lines)]))
    blocks += ["\n".join(upgrade_lines(upgrade, verbose)) for upgrade in report.upgrades]
    first, *rest = totals(report, fail_on, verbose)
    style = _EXIT_STYLES[report.exit_code(fail_on)]
    blocks.append("\n".join([paint(first, style, color), *map(one_line, rest)]))
    return "\n\n".join(blocks) + "\n"


def _kind(found: AuditedFinding) -> str:
    """`high defect`, `capability`."""
    if not found.is_defect:
        return "capability"
    kind = "defect" if found.half else "possible defect"
    return f"{found.severity} {kind}" if found.severity else kind


def verdict(found: AuditedFinding) -> str:
    """`high defect, probably applies`."""
    state = "may apply" if found.state == "unknown" else _STANDINGS[found.state]
    words = f"{_kind(found)}, {state}"
    if found.check_failed:
        words += " (but some of its evidence failed the site's check)"
    return words


def change_line(found: AuditedFinding) -> str | None:
    if found.standing == found.state:
        return None
    return f"{_STANDINGS[found.standing].capitalize()}: {found.message}."


def _advice(found: AuditedFinding) -> Iterator[str]:
    if change := change_line(found):
        yield change
    elif found.state != "applies" and found.message:
        yield f"Why: {found.message}"
    if found.only_if:
        yield f"Only if: {_flat(found.only_if)}"
    if found.consequence:
        yield f"What to do: {_flat(found.consequence)}"
    if found.is_defect:
        yield from _where_to_go(found)
    elif found.fixed_in:
        yield f"Ends in: {found.fixed_in}"
    if found.also_in:
        yield f"Also in: {series([f'{_name(file)}:{line}' for file, line in found.also_in])}"
    yield f"Details: {found.url}"


def _where_to_go(found: AuditedFinding) -> Iterator[str]:
    if found.fixed_in or not found.change:
        yield f"Fixed in: {found.fixed_in or 'no later release that the site knows of'}"
    if found.safe_in:
        yield f"Safe in: {found.safe_in}, the lowest later release with no known defect"
    elif found.fixed_in:
        yield "Safe in: no later release; each has another defect, or may"


def _finding(found: AuditedFinding, color: bool) -> str:
    style = "cyan"
    if found.is_defect:
        style = "red" if found.applies else "yellow"
    package = one_line(f"{found.name} {found.version}{_place(found.file, found.line)}:")
    heading = f"{paint(package, 'bold', color)} {paint(verdict(found), style, color)}"
    return "\n  ".join([heading, *map(one_line, (_flat(found.title), *_advice(found)))])


def _accepted(entry: AcceptedFinding) -> Iterator[str]:
    found, acceptance = entry.found, entry.acceptance
    yield f"{found.name} {found.version}{_place(found.file, found.line)}: {verdict(found)}"
    yield f"  {found.finding}: {_flat(found.title)}"
    until = f" (until {spell(acceptance.until)})" if acceptance.until else ""
    yield f"  Reason: {_flat(acceptance.reason)}{until}"
    yield f"  Details: {found.url}"


def _skipped(skipped: Sequence[SkippedPackage], verbose: bool) -> list[str]:
    lines = []
    names_by_reason: dict[str, list[str]] = defaultdict(list)
    for entry in skipped:
        if entry.is_unread_file:
            continue
        if not entry.covered:
            names_by_reason[entry.reason].append(entry.name)
        elif entry.file and entry.name == entry.file.as_posix():
            lines.append(f"{entry.name}: {entry.reason}. Findings may apply.")
        else:
            place = _place(entry.file, entry.line)
            lines.append(f"{entry.name}{place}: {entry.reason}. Findings may apply.")
    for reason, names in sorted(names_by_reason.items()):
        lines.append(f"{_listed(names, _MOST_NAMES, verbose)}: {reason}.")
    return lines


def _files_by_folder(files: Sequence[Path], verbose: bool) -> list[str]:
    """Empty if they are so few that the totals name them."""
    if len(files) <= _MOST_FILES_IN_TOTALS:
        return []
    names: dict[Path, list[str]] = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.parent.parts, file.name)):
        names[file.parent].append(_name(Path(file.name)))
    lines = [f"{folder.as_posix()}/: {', '.join(each)}" for folder, each in names.items()]
    if len(lines) > _MOST_NAMES and not verbose:
        more = count(len(lines) - _MOST_NAMES, "more folder")
        lines[_MOST_NAMES:] = [f"and {more}; --verbose lists them."]
    return lines


def file_lines(report: AuditReport) -> Iterator[str]:
    """Which files were read and which weren't, where there are no sections."""
    yield from (f"Read: {line}" for line in _files_by_folder(report.files, verbose=False))
    yield from (f"Not read: {line}" for line in _unread(report, verbose=False))


def _unread(report: AuditReport, verbose: bool) -> list[str]:
    """The files that couldn't be read, and then what was left out on purpose."""
    lines = []
    for entry in report.skipped:
        if entry.is_unread_file:
            place = f"{entry.name}:{entry.line}" if entry.line > 1 else entry.name
            warning = " Findings may apply." if entry.covered else ""
            lines.append(f"{place}: {entry.reason}.{warning}")
    paths_by_reason: dict[str, list[str]] = defaultdict(list)
    for path, reason in report.passed_over:
        if verbose or (reason != INSTALLED and path.name != "__pycache__"):
            paths_by_reason[reason].append(path.as_posix())
    for reason, paths in sorted(paths_by_reason.items()):
        lines.append(f"{_listed(paths, _MOST_PASSED_OVER, verbose)}: {reason}.")
    return lines


def upgrade_lines(upgrade: Upgrade, verbose: bool = False) -> Iterator[str]:
    """Capabilities that stay are counted, unless `verbose`."""
    lines = [f"Moving {upgrade.name} from {upgrade.before} to {upgrade.after}:"]
    if upgrade.yanked:
        lines.append(f"  {upgrade.after} was yanked or deprecated: its publisher advises another.")
    if upgrade.caution:
        lines.append(f"  For {upgrade.after}, this may not be all: {upgrade.caution}.")
    elif not upgrade.findings:
        lines.append("  No finding applies to either version.")
    for effect, heading in _EFFECTS.items():
        changed = [entry for entry in upgrade.findings if entry.effect == effect]
        if changed:
            lines.append(f"  {heading}: {len(changed):,}")
        shown = changed
        if effect == "stays" and not verbose:
            shown = [entry for entry in changed if entry.before.is_defect]
        for entry in shown:
            lines += _moved(entry)
        if counted := len(changed) - len(shown):
            lines.append(f"    {count(counted, 'capability', 'capabilities')}")
    return map(one_line, lines)


def _moved(entry: UpgradedFinding) -> Iterator[str]:
    yield f"    {_kind(entry.after)}: {_flat(entry.after.title)}"
    ends = (entry.before, entry.after)
    if entry.change == "unknown" or any(end.state == "likely" for end in ends):
        yield "      " + "; ".join(f"{end.version}: {_STANDINGS[end.standing]}" for end in ends)
    yield f"      {entry.after.url}"


def totals(
    report: AuditReport, fail_on: FindingSeverity | None, listed: bool = False
) -> Iterator[str]:
    """The first line is the verdict, and holds none of the site's text."""
    yield _overall(report)
    defects = [found for found in report.findings if found.is_defect]
    if below := sum(not found.reaches(fail_on) for found in defects):
        yield f"Below the bar of --fail-on {fail_on}: {count(below, 'defect')}."
    if capabilities := [found for found in report.findings if not found.is_defect]:
        line = f"Also {count(len(capabilities), 'capability', 'capabilities')}"
        if unknown := sum(found.state == "unknown" for found in capabilities):
            line += f", {unknown:,} of them unknown in your version"
        yield line + ("." if listed else "; --verbose lists them.")
    yield _what_was_read(report)
    if report.settings:
        yield f"Settings: {report.settings.as_posix()}."
    yield from map(_age, report.sites)


def _overall(report: AuditReport) -> str:
    states: Counter[Standing] = Counter(found.state for found in report.findings if found.is_defect)
    parts = []
    for state, one, many in _VERDICTS:
        if number := states[state]:
            parts.append(count(number, f"defect {one}", f"defects {many}"))
    if unaudited := sum(entry.covered for entry in report.skipped):
        what = count(unaudited, "package or file", "packages or files")
        parts.append(f"{what} could not be audited")
    if report.accepted and parts:
        return f"{series(parts)}, apart from {len(report.accepted):,} accepted."
    if report.accepted:
        return f"No known defect applies, apart from {len(report.accepted):,} accepted."
    if parts:
        return f"{series(parts)}."
    return "No known defect applies." if report.covered else "None of these packages is covered."


def _what_was_read(report: AuditReport) -> str:
    line = count(report.packages, "package")
    if len(report.files) > _MOST_FILES_IN_TOTALS:
        line += f" in {len(report.files):,} files"
    elif report.files:
        line += f" in {series([_name(file) for file in report.files])}"
    sites = "the site" if len(report.sites) == 1 else "the sites"
    line += f": {report.covered:,} covered by {sites}"
    unread = sum(entry.is_unread_file for entry in report.skipped)
    if skipped := len(report.skipped) - unread:
        line += f", {skipped:,} skipped"
    if unread:
        line += f"; {count(unread, 'file')} not read"
    return f"{line}."


def _age(site: AuditedSite) -> str:
    days = (dt.datetime.now(dt.UTC).date() - site.checked_at.date()).days
    ago = "today" if days <= 0 else f"{count(days, 'day')} ago"
    day = spell(site.checked_at.date())
    return f"Site: {_flat(site.title)} ({site.place}), last checked {ago}, on {day}."


def _listed(names: list[str], most: int, verbose: bool) -> str:
    if len(names) > most and not verbose:
        names = [*names[:most], f"{len(names) - most:,} more that --verbose lists"]
    return series(names)


def _name(file: Path) -> str:
    return "standard input" if file == STANDARD_INPUT else file.as_posix()


def _place(file: Path | None, line: int) -> str:
    return f" ({_name(file)}:{line})" if file else ""


def _flat(text: str) -> str:
    return " ".join(text.split())
