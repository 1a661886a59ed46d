"""The plain words for each value that a reader meets."""

from collections import Counter
from collections.abc import Sequence

from kbgen.phrasing import count, series
from kbgen.records.dates import spell
from kbgen.records.models import OnlyIn
from kbgen.records.permalinks import FULL_ID, Link
from kbgen.results import Check, FirstRelease, SearchRun

NOT_STATED = "not-stated"

CHANNELS = {
    "tagged-release": "Tagged release",
    "preview-or-beta": "Preview or beta",
    "main-unreleased": "Main, unreleased",
    "docs-only": "Docs only",
    "pinned-changelog-only": "Changelog only",
    "paper": "Paper",
}
CHANNEL_MEANINGS = {
    "tagged-release": "in a stable release",
    "preview-or-beta": "in a prerelease, and no stable release",
    "main-unreleased": "on the default branch, and in no release",
    "docs-only": "described in documentation",
    "pinned-changelog-only": "described in a changelog",
    "paper": "described in a paper",
}
HALVES = {"defect": "Defect", "capability": "Capability", "both": "Capability and defect"}
HALF_MEANINGS = {
    "defect": "something to guard against",
    "capability": "something that you can use",
    "both": "useful, with a catch",
}
EVIDENCE = {
    "verified": "Verified in git",
    "package": "Matches a package",
    "partial": "Partly checked",
    "unchecked": "Unchecked",
    "failed": "Failed a check",
    "listed": "Web pages only",
    "none": "No receipts",
    "withdrawn": "Withdrawn",
}
_EVIDENCE_COUNTED = {
    "package": ("matches a package", "match a package"),
    "listed": ("on web pages only",) * 2,
    "none": ("with no receipts",) * 2,
}
PROBES = {
    "reproduced": ("verified", "Reproduced"),
    "differs": ("failed", "Not reproduced"),
    "out-of-date": ("partial", "Out of date"),
    "not-run": ("unchecked", "Not run"),
}


def status(check: Check) -> tuple[str, str]:
    """A check's shape and its word."""
    if check.status != "verified":
        return check.status, check.status.capitalize()
    if check.partial:
        return "partial", "In part"
    if check.kind == "search":
        on_package = check.basis == "package"
        return ("package", "As expected in package") if on_package else ("verified", "As expected")
    if check.basis == "package":
        return "package", f"Matches package {check.package}" if check.package else "Matches package"
    return "verified", "Verified"


def tallied(state: str, number: int) -> str:
    """`3 match a package`."""
    return count(number, *_EVIDENCE_COUNTED.get(state, (EVIDENCE[state].lower(),) * 2))


def checks(found: Sequence[Check]) -> str:
    """`Of 7 checks, 6 match a package and 1 is unchecked.`"""
    counts = Counter(status(check)[0] for check in found)
    parts = [
        f"{counts[shape]} {one if counts[shape] == 1 else many}"
        for shape, one, many in (
            ("failed", "failed", "failed"),
            ("verified", "is verified in git", "are verified in git"),
            ("package", "matches a published package", "match a published package"),
            ("partial", "holds in part", "hold in part"),
            ("unchecked", "is unchecked", "are unchecked"),
            ("listed", "is a web page, only listed", "are web pages, only listed"),
        )
        if counts[shape]
    ]
    if len(parts) == 1:
        return f"{count(len(found), 'check')} {parts[0].partition(' ')[2]}."
    return f"Of {count(len(found), 'check')}, {series(parts)}."


def short(ref: str) -> str:
    return ref[:7] if FULL_ID.fullmatch(ref) else ref


def line_range(start: int | None, end: int | None) -> str:
    if start is None:
        return ""
    return f"line {start}" if end in (None, start) else f"lines {start}\u2013{end}"


def cited(link: Link) -> str:
    """What a receipt points at, less its lines."""
    if link.kind in ("lines", "file"):
        return link.path
    if link.kind == "tree":
        return f"{link.path}/" if link.path else f"The tree at {short(link.ref)}"
    if link.kind == "link":
        return link.url.partition("://")[2].removeprefix("www.").rstrip("/")
    if link.kind == "compare":
        return "Changes " + "...".join(map(short, link.ref.split("...")))
    names = {"commit": "Commit ", "tag": "Release ", "pull": "Pull request #"}
    return names[link.kind] + short(link.ref)


def first_release(first: FirstRelease) -> str:
    """`First in stable v0.47.0, 18 June 2026`."""
    release = first.release
    words = f"{'In' if first.or_earlier else 'First in'} {release.kind} {release.name}"
    if release.date:
        words += f", {spell(release.date)}"
    return words + (", and perhaps earlier" if first.or_earlier else "")


def expectation(run: SearchRun) -> str:
    expect = run.search.expect
    if isinstance(expect, OnlyIn):
        return "matches only in " + ", ".join(f"`{glob}`" for glob in expect.only_in)
    if isinstance(expect, int):
        return count(expect, "matching line")
    return "no match" if expect == "none" else "a match"


def search_result(check: Check) -> str:
    """What a search found. In a package, it can speak only for the files that were shipped."""
    run = check.search
    assert run
    if check.status == "verified" and check.basis == "package" and run.files is not None:
        found = count(run.count, "line matches", "lines match") if run.count else "no line matches"
        return (
            f"{found}, searching only in the {count(run.files, 'file')} shipped in package "
            f"{check.package}; the repository may hold more"
        )
    return check.message


def label(key: str) -> str:
    """`a_key_like_this` as words."""
    return key if " " in key else key.replace("_", " ")
