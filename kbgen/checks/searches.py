"""A record's `searches`, re-run where they say."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kbgen.checks.check_result import CheckResult
from kbgen.checks.search_patterns import flaw_in
from kbgen.checks.search_run import SearchResult, command_for, judge
from kbgen.checks.search_tally import pathspecs_for
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import shorten
from kbgen.records.config import Source
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.models import Search
from kbgen.records.permalinks import FULL_ID
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Basis, Check, CheckStatus, Hit, SearchRun

# A diagnostic is one line. The JSON and the page have more of the hits.
_HITS_IN_MESSAGE = 5
_TEXT_CHARS = 60


class _Reporting(NamedTuple):
    status: CheckStatus
    rule: str | None = None
    field: str = "pattern"
    """The search's field whose line the diagnostic points at."""


_BY_OUTCOME = {
    "holds": _Reporting("verified"),
    "unknown": _Reporting("unchecked"),
    "differs": _Reporting("failed", "search-mismatch"),
    "vacuous": _Reporting("failed", "search-vacuous"),
    "missing": _Reporting("failed", "commit-missing", "at"),
    "unreachable": _Reporting("unchecked", "commit-unreachable", "at"),
}


class _Attempt(NamedTuple):
    outcome: str
    """A key of `_BY_OUTCOME`."""
    result: SearchResult
    searched: Snapshot | None = None


def check_search(record: Record, index: int, sources: Mapping[str, SourceIndex]) -> CheckResult:
    search = record.meta.searches[index]
    source_index = sources.get(record.source or "")
    commit = None
    if source_index:
        commit = searched_commit(search, source_index.source)
    try:
        attempt = _attempt(search, source_index, commit)
    except UnavailableError as fault:
        attempt = _Attempt("unknown", SearchResult("unknown", fault.reason, fault.hint))

    result, searched = attempt.result, attempt.searched
    status = _BY_OUTCOME[attempt.outcome].status
    command = _command(search, source_index, commit, searched)
    check = Check(
        finding=record.id,
        kind="search",
        target=search.pattern,
        status=status,
        line=record.lines.of("searches", index, "pattern"),
        message=result.message,
        hint=result.hint,
        basis=_basis(attempt),
        source=record.source,
        commit=commit,
        package=searched.package if searched else None,
        search=SearchRun(
            search, command, commit, result.files, result.matches, result.hits, result.idle_paths
        ),
        proof="content" if status == "verified" else None,
    )
    return CheckResult(check, tuple(_diagnostics(record, index, attempt)))


def searched_commit(search: Search, source: Source) -> str | None:
    if pin := source.pin_name(search.at):
        return source.pins[pin].commit
    if FULL_ID.fullmatch(search.at.lower()):
        return search.at.lower()
    return None


def _attempt(search: Search, source_index: SourceIndex | None, commit: str | None) -> _Attempt:
    """Search the commit or, if git can't show it, the package that its pin names."""
    if flaw := flaw_in(search.pattern):
        return _Attempt("vacuous", SearchResult("vacuous", flaw.message, flaw.hint))
    pin = source_index and source_index.source.pin_name(search.at)
    if not source_index or not (pin or commit):
        raise UnavailableError("the search names no known source, pin or commit")
    why_not_git = UnavailableError(f"the pin {pin} has no commit", "`kbgen pin` records it")
    if commit:
        try:
            return _attempt_in_git(search, source_index, commit)
        except UnavailableError as fault:
            why_not_git = fault
    package = source_index.upstream.package_for(commit, why_not_git, pin or "")
    result = judge(search, source_index, package)
    return _Attempt(result.state, result, package)


def _attempt_in_git(search: Search, source_index: SourceIndex, commit: str) -> _Attempt:
    found = source_index.upstream.locate(commit)
    if found.state == "missing":
        message = f"upstream has no commit {commit}"
        return _Attempt("missing", SearchResult("unknown", message, "check `at` and its pin"))
    if found.state == "unreachable":
        message = f"upstream serves commit {commit[:7]}, but no branch or tag has it"
        hint = "search a commit that one has"
        return _Attempt("unreachable", SearchResult("unknown", message, hint))
    if found.fault:
        raise found.fault.with_traceback(None)
    result = judge(search, source_index, found.snapshot)
    return _Attempt(result.state, result, found.snapshot)


def _basis(attempt: _Attempt) -> Basis | None:
    if _BY_OUTCOME[attempt.outcome].status == "unchecked":
        return None
    if attempt.searched:
        return attempt.searched.basis
    if attempt.outcome == "missing":
        return "git"
    return None


def _command(
    search: Search, source_index: SourceIndex | None, commit: str | None, searched: Snapshot | None
) -> str:
    if source_index and searched:
        pathspecs = pathspecs_for(search.paths, source_index.store, searched.tree)
    else:
        pathspecs = pathspecs_for(search.paths, None, "")
    return command_for(search, commit or f"refs/tags/{search.at}", pathspecs)


def _diagnostics(record: Record, index: int, attempt: _Attempt) -> Iterator[Diagnostic]:
    result = attempt.result
    _, rule, field = _BY_OUTCOME[attempt.outcome]
    if rule:
        pattern = shorten(record.meta.searches[index].pattern, _TEXT_CHARS)
        message = f'search for "{pattern}": {result.message}'
        if rule == "search-mismatch" and result.hits:
            message += f": {_listing(result.hits)}"
        if result.files == 0:
            field = "paths"
        yield record.problem(rule, record.lines.of("searches", index, field), message, result.hint)
    for path in result.idle_paths:
        message = f"`{path}` selects no file, so the search says nothing about it"
        line = record.lines.of("searches", index, "paths")
        yield record.problem("search-vacuous", line, message, "correct it or remove it", "warning")


def _listing(hits: tuple[Hit, ...]) -> str:
    rows = []
    for hit in hits[:_HITS_IN_MESSAGE]:
        rows.append(f"{hit.path}:{hit.line}: {shorten(hit.text, _TEXT_CHARS)}")
    if len(hits) > _HITS_IN_MESSAGE:
        rows.append("…")
    return "; ".join(rows)
