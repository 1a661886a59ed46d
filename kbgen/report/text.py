"""Results for a person at a terminal."""

from collections import Counter
from collections.abc import Iterator

from kbgen.phrasing import count, shorten
from kbgen.records.diagnostics import Diagnostic
from kbgen.report.terminal import one_line, paint
from kbgen.results import Check, Report

_STYLES = {"error": "red", "warning": "yellow", "note": "cyan", "unchecked": "yellow"}
# An unreachable upstream gives hundreds of checks one reason: past this many, they are counted.
_REPEATS = 10


def render(report: Report, color: bool = False, verbose: bool = False) -> str:
    """Each problem at its file and line, then the totals. `verbose` lists every check."""
    entries = [((d.file, d.line), diagnostic_text(d, color)) for d in report.diagnostics]
    explained = {(d.file, d.line) for d in report.diagnostics if d.rule in _SAY_UNCHECKED}
    reasons: Counter[str] = Counter()
    for result in report.results:
        file = result.record.file
        for check in result.checks:
            if check.status == "unchecked" and (file, check.line) not in explained:
                reasons[check.message] += 1
                if verbose or reasons[check.message] <= _REPEATS:
                    entries.append(((file, check.line), _check_text(file, check, color)))
            elif verbose and check.status in ("verified", "listed"):
                entries.append(((file, check.line), _check_text(file, check, color)))
    lines = [text for _, text in sorted(entries, key=lambda e: (e[0][0] != "kbgen.yml", e[0]))]
    lines += [
        one_line(f"… and {times - _REPEATS:,} more unchecked (--verbose lists them): {reason}")
        for reason, times in reasons.items()
        if times > _REPEATS and not verbose
    ]
    if lines:
        lines.append("")
    return "\n".join([*lines, *totals(report, color)]) + "\n"


_SAY_UNCHECKED = ("receipt-unpinned", "commit-unreachable")


def diagnostic_text(found: Diagnostic, color: bool = False) -> str:
    label = paint(f"{found.severity}[{found.rule}]", _STYLES[found.severity], color)
    text = f"{_place(found.file, found.line, color)} {label}: {one_line(found.message)}"
    return "\n  ".join([text, *map(one_line, advice(found.hint, found.ignored))])


def advice(hint: str | None, ignored: str | None = None) -> list[str]:
    """The line that follows a problem, if it has one."""
    return [f"ignored: {ignored}"] if ignored else [f"hint: {hint}"] if hint else []


def describe(check: Check) -> str:
    """What a check is about, in a few words."""
    if check.kind == "search":
        return f'search for "{shorten(check.target, 60)}"'
    return check.citation.link.label if check.citation else f"{check.kind} {check.target}"


def _check_text(file: str, check: Check, color: bool) -> str:
    label = paint(check.status, _STYLES.get(check.status, "green"), color)
    text = f"{_place(file, check.line, color)} {label}: "
    text += one_line(f"{describe(check)}: {check.message}")
    return "\n  ".join([text, *map(one_line, advice(check.hint))])


def _place(file: str, line: int, color: bool) -> str:
    return paint(one_line(f"{file}:{line}:"), "bold", color)


def totals(report: Report, color: bool) -> Iterator[str]:
    total = report.summary
    problems = f"{count(total['errors'], 'error')}, {count(total['warnings'], 'warning')}"
    style = "red" if total["errors"] else "bold"
    yield paint(f"{count(total['findings'], 'record')}: {problems}.", style, color)
    if not report.receipts_checked:
        if report.base.config_ok:
            yield "Receipts were not checked: that is left to `kbgen verify`."
        else:
            yield "Receipts were not checked: mend kbgen.yml, then run `kbgen verify`."
        return
    verified = [check for check in report.checks if check.status == "verified"]
    weaker = sum(check.basis == "package" for check in verified)
    parts = [f"{len(verified):,} verified"]
    if weaker:
        versions = {check.package for check in verified if check.basis == "package"} - {None}
        which = f"package {versions.pop()}" if len(versions) == 1 else "a package"
        parts[0] += f" ({'each' if weaker == len(verified) else f'{weaker:,}'} matches {which}"
        parts[0] += ", not git)"
    parts += [f"{total['failed']:,} failed", f"{total['unchecked']:,} unchecked"]
    if total["listed"]:
        parts.append(f"{count(total['listed'], 'web page')} listed")
    checks = sum(total[status] for status in ("verified", "failed", "unchecked", "listed"))
    yield f"{count(checks, 'check')}: {', '.join(parts)}."
