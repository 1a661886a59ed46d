"""Holding what a record's search finds against its `expect`."""

import shlex
from collections.abc import Sequence
from typing import Literal, NamedTuple

from kbgen.checks.search_patterns import flaw_in, why_no_match
from kbgen.checks.search_tally import Tally, tallies
from kbgen.evidence.git.patterns import portable
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import count, shorten
from kbgen.records.models import OnlyIn, Search
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Hit


class SearchResult(NamedTuple):
    state: Literal["holds", "differs", "vacuous", "unknown"]
    message: str
    hint: str | None = None
    files: int | None = None
    matches: int | None = None
    hits: tuple[Hit, ...] = ()
    idle_paths: tuple[str, ...] = ()
    """Those of `paths` that select no file, when others do."""
    fingerprint: str = ""
    """Equal for two trees in which the same lines match in the same files."""


def command_for(search: Search, revision: str, pathspecs: Sequence[str]) -> str:
    words = ["git", "grep", "-n", "-I", "-E"]
    if search.ignore_case:
        words.append("-i")
    words += ["-e", portable(search.pattern), revision]
    if pathspecs:
        words += ["--", *pathspecs]
    return shlex.join(words)


def judge(search: Search, index: SourceIndex, snapshot: Snapshot) -> SearchResult:
    """Raises UnavailableError."""
    result = judge_all(search, index, [snapshot])[snapshot]
    if isinstance(result, UnavailableError):
        raise result.with_traceback(None)
    return result


def judge_all(
    search: Search, index: SourceIndex, snapshots: Sequence[Snapshot]
) -> dict[Snapshot, SearchResult | UnavailableError]:
    if flaw := flaw_in(search.pattern):
        return dict.fromkeys(snapshots, SearchResult("vacuous", *flaw))
    return {
        snapshot: _verdict(search, found, snapshot) if isinstance(found, Tally) else found
        for snapshot, found in tallies(search, index, snapshots).items()
    }


def _verdict(search: Search, found: Tally, snapshot: Snapshot) -> SearchResult:
    if found.refusal:
        message = f"the pattern is not a valid extended regular expression: {found.refusal}"
        hint = "put a backslash before ( ) [ { + ? * to match them"
        return SearchResult("vacuous", message, hint)
    if not found.files:
        message = f"`paths` select no text file {_where(snapshot)}"
        hint = "paths start at the repository's top; * stays within a folder and ** spans folders"
        return SearchResult("unknown" if snapshot.package else "vacuous", message, hint, 0)
    if not found.matches and (flaw := why_no_match(search.pattern)):
        return SearchResult("vacuous", *flaw, found.files)
    if found.has_near_miss:
        message = "some lines would match but for a CRLF, a BOM, or bytes that are not UTF-8"
        hint = "leave out ^, end with [[:space:]]*$ rather than $, or match fewer characters"
        return SearchResult("unknown", message, hint, found.files)
    return _against_expectation(search, found, snapshot)


def _against_expectation(search: Search, found: Tally, snapshot: Snapshot) -> SearchResult:
    message = _in_words(found, snapshot)
    result = SearchResult(
        "holds", message, None, found.files, found.matches, found.hits, (), found.fingerprint
    )
    expect = search.expect
    wanted = str(expect)
    if isinstance(expect, OnlyIn):
        wanted = f"matches only in {shorten(', '.join(expect.only_in), 70)}"
        fewest, excess = 1, found.strays
    elif expect == "some":
        fewest, excess = 1, 0
    else:
        fewest = 0 if expect == "none" else expect
        excess = max(found.matches - fewest, 0)
    if not excess and found.matches >= fewest:
        return result._replace(idle_paths=() if snapshot.package else found.idle_paths)

    message += f"; the record expects {wanted}"
    if snapshot.package and not excess:
        hint = "the rest may be in files that the package omits; git would settle it"
        return result._replace(state="unknown", message=message, hint=hint)
    if 0 < excess <= found.rewritten:
        hint = "a build may have written the files that match; git would settle it"
        return result._replace(state="unknown", message=message, hint=hint)
    hint = "read the lines, then correct the finding, or the search's `paths` or `expect`"
    return result._replace(state="differs", message=message, hint=hint)


def _in_words(found: Tally, snapshot: Snapshot) -> str:
    if found.matches > 1:
        words = f"{found.matches:,} lines match"
    else:
        words = f"{found.matches or 'no'} line matches"
    if found.strays:
        words += f", {found.strays:,} of them elsewhere,"
    files = count(found.files, "file")
    words += f" in the {files} shipped" if snapshot.package else f" in {files}"
    words += f" {_where(snapshot)}"
    if found.skipped:
        words += f" ({found.skipped:,} more not text, so not searched)"
    return words


def _where(snapshot: Snapshot) -> str:
    return f"in {snapshot.label}" if snapshot.package else f"at {snapshot.label}"
