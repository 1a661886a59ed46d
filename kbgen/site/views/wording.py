"""The plain words for each value that a reader meets."""

from collections.abc import Sequence

from kbgen.phrasing import count
from kbgen.records.dates import spell
from kbgen.records.models import Half, OnlyIn, Review
from kbgen.records.permalinks import FULL_ID, Link
from kbgen.releases.upgrades import Standing
from kbgen.results import Check, Excerpt, FirstRelease, Ground, SearchRun, SourceResult, State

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
    "saved-page": "Matches a saved page",
    "partial": "Partly checked",
    "unchecked": "Unchecked",
    "failed": "Failed a check",
    "listed": "Web pages only",
    "none": "No receipts",
    "withdrawn": "Withdrawn",
}
BADGES = {
    "content": "Quote, search or probe checked",
    "lines": "Cited lines exist",
    "existence": "Only links checked",
    **{key: EVIDENCE[key] for key in ("partial", "unchecked", "failed", "listed", "none")},
}
_BADGES_COUNTED = {
    "content": "checked by quote, search or probe",
    "lines": "whose lines exist",
    "existence": "with only links checked",
    "listed": "on web pages only",
    "none": "with no receipts",
}
SEVERITIES = {"critical": "Critical", "high": "High", "medium": "Medium", "low": "Low"}
STATES: dict[Standing, str] = {
    "applies": "Applies",
    "likely": "Probably applies",
    "unknown": "Unknown",
    "lacks": "Lacks this change",
    "has": "Has this change",
    "included": "Has this change",
    "fixed": "Fixed",
    "not-yet": "Not in this version",
}
"""Most pressing first."""
_CAPABILITY_MARKS = {
    "applies": ("available", "Applies"),
    "likely": ("likely-available", "Probably applies"),
    "fixed": ("ended", "Ended"),
}
_GROUNDS = {
    "commit": "the commit history",
    "stated": "the author's word",
    "probe": "a probe that reproduced it",
    "code": "unchanged code",
    "between": "the releases on either side",
    "changelog": "upstream's changelog",
}
FOUND_BY = {
    "git": ("verified", "Found in git"),
    "package": ("package", "By its package"),
    "changelog": ("changelog", "By upstream's changelog"),
}
PROBES = {
    "reproduced": ("verified", "Reproduced"),
    "differs": ("failed", "Not reproduced"),
    "out-of-date": ("partial", "Out of date"),
    "not-run": ("unchecked", "Not run"),
}


def state_mark(state: Standing, half: Half | None) -> tuple[str, str]:
    """A state's shape and its word. Having a capability is no alarm, and losing it is no fix."""
    usual = (state, STATES[state])
    return _CAPABILITY_MARKS.get(state, usual) if half == "capability" else usual


def ground(kind: Ground, state: State, reviews: Sequence[Review]) -> str:
    """What follows `going by`."""
    if kind == "review":
        labelled = {review.model_labelled for review in reviews}
        if len(labelled) > 1:
            return "reviews (some model-labelled)"
        noun = "model-labelled review" if True in labelled else "review"
        return f"{noun}s" if len(reviews) > 1 else f"a {noun}"
    return (
        "cited text that is still there" if (kind, state) == ("code", "likely") else _GROUNDS[kind]
    )


def no_releases(label: str, source: SourceResult) -> str:
    """Why there is no answer about versions."""
    if source.unread:
        return f"the releases of {label} could not be read when the site was built"
    return f"no release of {label} is known"


def tallied(badge: str, number: int) -> str:
    """`3 partly checked`."""
    return f"{number:,} {_BADGES_COUNTED.get(badge) or EVIDENCE[badge].lower()}"


def release_check(check: Check) -> str:
    """What a check of a version, a fixed version or a channel is about."""
    if check.kind == "channel":
        return CHANNELS.get(check.target, check.target)
    return f"{'Fixed in' if check.kind == 'fixed' else 'Version'} {check.target}"


def excerpt_caption(excerpt: Excerpt) -> str:
    """What an excerpt is, where the receipt's own heading doesn't say."""
    where = f" `{excerpt.path}`" if excerpt.path else ""
    return {
        "lines": "",
        "page": "From a copy of the page, which is the author's word:",
        "diff": f"From its changes to{where or ' the code'}:",
        "message": "From its message, which is upstream's word and not its code:",
        "changelog": f"From the changelog{where}, which is upstream's word and not its code:",
    }[excerpt.kind]


def short(ref: str) -> str:
    return ref[:7] if FULL_ID.fullmatch(ref) else ref


def line_range(start: int | None, end: int | None) -> str:
    if start is None:
        return ""
    return f"line {start}" if end in (None, start) else f"lines {start}\u2013{end}"


def cited(link: Link) -> str:
    """What a receipt points at, less its lines."""
    if link.traits.is_text:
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


def field(name: str) -> str:
    """A record's field, as its page calls it."""
    return {"consequence": "what to do", "half": "type", "body": "explanation"}.get(name, name)


def label(key: str) -> str:
    """`a_key_like_this` as words."""
    return key if " " in key else key.replace("_", " ")
