"""Receipts that cite a commit, a tag, a pull request or a comparison."""

import re

from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.checks.ref_quotes import find_in_ref
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import did_you_mean, shorten
from kbgen.records.permalinks import SHORT_ID
from kbgen.releases.answers import Evidence
from kbgen.releases.pull_requests import pull_evidence
from kbgen.releases.source_index import SourceIndex


def check_commit(case: ReceiptCheck, upstream: Upstream, name: str) -> ReceiptResult:
    """Raises UnavailableError, as do the others here."""
    found = upstream.locate(name)
    if found.state == "missing":
        return case.missing(name)
    if found.state == "ambiguous":
        assert found.fault
        message = f"the short id {name} is ambiguous: it fits {found.fault.reason}"
        return case.failed("commit-ambiguous", message, "give the full id")
    if found.commit:
        commit = found.commit.commit
        evidence, time = Evidence("commit", commit), found.commit.time
        if upstream.is_archive:
            raise upstream.why_unsure.with_traceback(None)
        if found.state == "reachable":
            return case.verified(f"commit {commit[:7]} exists", evidence, time)
        if case.is_context and upstream.served(commit):
            message = f"commit {commit[:7]} exists, on no branch or tag"
            return case.verified(message, evidence, time)
        if found.state == "unreachable":
            return case.unreachable(commit)
    assert found.fault
    raise found.fault.with_traceback(None)


def check_tag(case: ReceiptCheck, upstream: Upstream, name: str) -> ReceiptResult:
    if not upstream.has_live_refs:
        raise upstream.why_unsure.with_traceback(None)
    if tag := upstream.tags.get(name):
        evidence = Evidence("tag", tag.commit, tag=name)
        message = f"the tag {name} exists, at commit {tag.commit[:7]}"
        return case.verified(message, evidence, tag.tagged or tag.time)
    if name in upstream.refs.tags:
        return case.verified(f"the tag {name} exists, though not on a commit", None)
    if upstream.branch(name) and "/releases/" not in case.link.url:
        return case.listed(f"{name} is a branch, which moves, so there is nothing fixed to check")
    if upstream.is_local_copy:
        raise upstream.why_unsure.with_traceback(None)
    hint = did_you_mean(name, upstream.refs.tags) or "check its name; tags do get deleted"
    return case.failed("tag-missing", f"upstream has no tag {name}", hint)


def check_pull(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    upstream, number = source_index.upstream, int(case.link.ref)
    if not upstream.has_history:
        raise upstream.why_unsure.with_traceback(None)
    history, head = upstream.history, upstream.refs.pulls.get(number)
    if evidence := pull_evidence(source_index, number):
        assert evidence.commit
        message = f"pull request {number} landed as commit {evidence.commit[:7]}"
        if evidence.commit == head and number not in source_index.messages.pulls:
            message = f"pull request {number} was merged with its head, commit {head[:7]}"
        return case.verified(message, evidence, history.time[evidence.commit])
    if head and case.is_context:
        return case.verified(f"pull request {number} exists; git doesn't show it merged", None)
    if not head and not upstream.can_prove_absence:
        raise upstream.why_unsure.with_traceback(None)
    known = "exists, but git shows no commit that merged it" if head else "left no trace in git"
    raise UnavailableError(
        f"pull request {number} {known}",
        "if it was merged by rebase, cite its commits; if it wasn't merged, use `role: context`",
    )


def check_compare(case: ReceiptCheck, upstream: Upstream) -> ReceiptResult:
    ends = compare_ends(case.link.ref)
    if any(re.search(r"[:~^]|@\{|^HEAD$|^$", end) for end in ends):
        return case.listed("it compares with a fork or a relative ref, which git can't check here")
    outcomes = [
        check_commit(case, upstream, end.lower())
        if _is_id(end) and end not in upstream.refs.tags
        else check_tag(case, upstream, end)
        for end in ends
    ]
    for status in ("failed", "unchecked", "listed"):
        for outcome in outcomes:
            if outcome.check.status == status:
                return outcome._replace(evidence=None)
    return case.verified(f"both ends of the comparison exist: {' and '.join(ends)}", None)


def check_quote(
    case: ReceiptCheck, source_index: SourceIndex, exists: ReceiptResult
) -> ReceiptResult:
    """The quote of a receipt whose commit, pull request or tag was found."""
    assert case.quote
    found = find_in_ref(source_index, case.link, case.quote)
    if not found.excerpt:
        message = f'"{shorten(case.quote)}" is not in {found.where}'
        return case.failed("quote-missing", message, found.hint or "copy the words again")
    message = f"{exists.check.message}, and the quote is in {found.where}"
    result = case.verified(message, exists.evidence, exists.time, excerpt=found.excerpt)
    return result.by_changelog() if found.excerpt.kind == "changelog" else result


def compare_ends(ref: str) -> list[str]:
    return re.split(r"\.{2,3}", re.sub(r"\.(diff|patch)$", "", ref), maxsplit=1)


def _is_id(name: str) -> bool:
    return len(name) >= 7 and bool(SHORT_ID.fullmatch(name.lower()))
