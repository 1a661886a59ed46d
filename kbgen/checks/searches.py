"""A record's `searches`, re-run where they say."""

from collections.abc import Mapping

from kbgen.checks.check_result import CheckResult
from kbgen.checks.search_patterns import flaw_in
from kbgen.checks.search_run import SearchResult, command_for, judge
from kbgen.checks.search_tally import pathspecs_for
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import shorten
from kbgen.records.config import Source
from kbgen.records.models import Search
from kbgen.records.permalinks import FULL_ID
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Basis, Check, CheckStatus, Hit, SearchRun

_ENDINGS: dict[str, tuple[CheckStatus, str | None, str]] = {
    "holds": ("verified", None, "pattern"),
    "unknown": ("unchecked", None, "pattern"),
    "differs": ("failed", "search-mismatch", "pattern"),
    "vacuous": ("failed", "search-vacuous", "pattern"),
    "missing": ("failed", "commit-missing", "at"),
    "unreachable": ("unchecked", "commit-unreachable", "at"),
}


def check_search(record: Record, index: int, sources: Mapping[str, SourceIndex]) -> CheckResult:
    search = record.meta.searches[index]
    source_index = sources.get(record.source or "")
    commit = searched_commit(search, source_index.source) if source_index else None
    read = None
    try:
        ending, judged, read = _attempt(search, source_index, commit)
    except UnavailableError as fault:
        ending, judged = "unknown", SearchResult("unknown", fault.reason, fault.hint)
    status, rule, field = _ENDINGS[ending]

    def line(name: str) -> int:
        return record.lines.of("searches", index, name)

    found = []
    if rule:
        message = f'search for "{shorten(search.pattern, 60)}": {judged.message}'
        message += _listing(judged.hits) if rule == "search-mismatch" else ""
        at = line("paths" if judged.files == 0 else field)
        found.append(record.problem(rule, at, message, judged.hint))
    for path in judged.idle_paths:
        message = f"`{path}` selects no file, so the search says nothing about it"
        hint = "correct it or remove it"
        found.append(record.problem("search-vacuous", line("paths"), message, hint, "warning"))
    store = source_index.store if source_index and read else None
    specs = pathspecs_for(search.paths, store, read.tree if read else "")
    command = command_for(search, commit or f"refs/tags/{search.at}", specs)
    basis: Basis | None = read.basis if read else "git" if ending == "missing" else None
    check = Check(
        finding=record.id,
        kind="search",
        target=search.pattern,
        status=status,
        line=line("pattern"),
        message=judged.message,
        hint=judged.hint,
        basis=basis if status != "unchecked" else None,
        source=record.source,
        commit=commit,
        package=read.package if read else None,
        search=SearchRun(
            search, command, commit, judged.files, judged.matches, judged.hits, judged.idle_paths
        ),
        proof="content" if status == "verified" else None,
    )
    return CheckResult(check, tuple(found))


def _listing(hits: tuple[Hit, ...]) -> str:
    rows = [f"{hit.path}:{hit.line}: {shorten(hit.text, 60)}" for hit in hits[:5]]
    return ": " + "; ".join([*rows, *["…"] * (len(hits) > 5)]) if rows else ""


def searched_commit(search: Search, source: Source) -> str | None:
    if pin := source.pin_name(search.at):
        return source.pins[pin].commit
    return search.at.lower() if FULL_ID.fullmatch(search.at.lower()) else None


def _attempt(
    search: Search, source_index: SourceIndex | None, commit: str | None
) -> tuple[str, SearchResult, Snapshot | None]:
    if flaw := flaw_in(search.pattern):
        return "vacuous", SearchResult("vacuous", *flaw), None
    pin = source_index and source_index.source.pin_name(search.at)
    if not source_index or not (pin or commit):
        raise UnavailableError("the search names no known source, pin or commit")
    fault = UnavailableError(f"the pin {pin} has no commit", "`kbgen pin` records it")
    if commit:
        found = source_index.upstream.locate(commit)
        if found.state == "missing":
            said = SearchResult(
                "unknown", f"upstream has no commit {commit}", "check `at` and its pin"
            )
            return "missing", said, None
        if found.state == "unreachable":
            message = f"upstream serves commit {commit[:7]}, but no branch or tag has it"
            return (
                "unreachable",
                SearchResult("unknown", message, "search a commit that one has"),
                None,
            )
        try:
            if found.fault:
                raise found.fault.with_traceback(None)
            judged = judge(search, source_index, found.snapshot)
            return judged.state, judged, found.snapshot
        except UnavailableError as unread:
            fault = unread
    package = source_index.upstream.package_for(commit, fault, pin or "")
    judged = judge(search, source_index, package)
    return judged.state, judged, package
