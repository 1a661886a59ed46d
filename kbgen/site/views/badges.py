"""How far a finding, or one check, was checked. A badge says nothing more than that."""

from collections import Counter
from collections.abc import Sequence

from kbgen.phrasing import count, series
from kbgen.results import Check, RecordResult
from kbgen.site.views import wording

_RECEIPTS = {"content": "Quote found", "lines": "Lines exist", "existence": "Link exists"}
_ALL_VERIFIED = ("verified", "package", "saved-page")
_COUNTED = {
    "failed": ("check failed", "checks failed"),
    "quote": ("quote was found", "quotes were found"),
    "search": ("search gave the expected result", "searches gave the expected results"),
    "lines": ("range of lines exists", "ranges of lines exist"),
    "existence": ("link exists", "links exist"),
    "verified": ("release check holds", "release checks hold"),
    "changelog": (
        "release check rests on upstream's changelog",
        "release checks rest on upstream's changelog",
    ),
    "partial": ("release check holds in part", "release checks hold in part"),
    "unchecked": ("check could not be made", "checks could not be made"),
    "listed": ("web page was not checked", "web pages were not checked"),
}


def badge(result: RecordResult, evidence: str) -> str:
    """A key of `wording.BADGES`, from a key of `wording.EVIDENCE`."""
    return (result.proof or "existence") if evidence in _ALL_VERIFIED else evidence


def badge_words(result: RecordResult, evidence: str) -> str:
    if evidence == "partial" and result.doubts:
        return f"{wording.BADGES['partial']}: its text is in doubt"
    if evidence == "partial" and result.proof:
        found = "links only" if result.proof == "existence" else _proved(result).lower()
        return f"{wording.BADGES['partial']}: {found}"
    if evidence in _ALL_VERIFIED:
        return _proved(result) + (" in a package" if evidence == "package" else "")
    return wording.EVIDENCE[evidence]


def _proved(result: RecordResult) -> str:
    if result.proof != "content":
        return wording.BADGES[result.proof or "existence"]
    own = [c for c in result.checks if not (c.citation and c.citation.receipt.role == "context")]
    kinds = {_kind(check) for check in own}
    if {check.basis for check in own if _kind(check) == "quote"} == {"saved-page"}:
        return "Quoted text found in a saved page"
    if "quote" in kinds:
        return "Quoted text found"
    return "Search result confirmed" if "search" in kinds else "Reproduced by a probe"


def status(check: Check) -> tuple[str, str]:
    """A check's shape and its words."""
    kind = _kind(check)
    if check.status != "verified":
        return kind, "Web page" if kind == "listed" else kind.capitalize()
    if kind == "partial":
        return kind, "In part"
    if kind == "changelog":
        return wording.FOUND_BY[kind]
    shape = "content" if kind in ("quote", "search") else kind
    words = "As expected" if kind == "search" else _RECEIPTS.get(shape, "Verified")
    if shape == "existence" and check.basis == "changelog":
        words = "Changelog has this version"
    elif check.basis == "saved-page":
        words = "Quote found in a saved copy" if shape == "content" else "A copy was saved"
    elif check.basis == "package":
        words = f"{words} in package {check.package or ''}".rstrip()
    return shape, words


def summary(checks: Sequence[Check]) -> str:
    """`2 quotes were found and 1 check could not be made.`"""
    counts = Counter(map(_kind, checks))
    parts = [count(counts[kind], *words) for kind, words in _COUNTED.items() if counts[kind]]
    verified = [check.basis == "package" for check in checks if check.status == "verified"]
    if not any(verified):
        return f"{series(parts)}."
    share = "This was" if all(verified) else "Some of this was"
    return f"{series(parts)}. {share} read in a published package, not in git."


def _kind(check: Check) -> str:
    """A key of _COUNTED."""
    if check.status != "verified":
        return check.status
    if check.partial:
        return "partial"
    if check.kind == "search":
        return "search"
    if not check.citation:
        return "changelog" if check.basis == "changelog" else "verified"
    return "quote" if check.proof == "content" else check.proof or "existence"
