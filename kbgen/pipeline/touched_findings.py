"""Which findings' cited code each of a window's changes edits."""

from collections.abc import Sequence
from typing import NamedTuple

from kbgen.cache import Namespace
from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.states.finding_evidence import code_receipts
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline.run import Run
from kbgen.pipeline.source_hashes import SourceHashes
from kbgen.pipeline.window_changes import WindowChange
from kbgen.records.record import Citation, Record
from kbgen.releases.fates import fate_in_commit
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.cited_text import CitedText


class TouchedFindings(NamedTuple):
    by_change: dict[str, list[str]]
    """The ids of the findings, by the change's commit."""
    unfollowed: list[str]
    """The findings with cited code that could not be followed, and so may be touched too."""


_TOUCHED = Namespace("touched-findings", TouchedFindings)


def touched_findings(
    run: Run, index: SourceIndex, changes: Sequence[WindowChange]
) -> TouchedFindings:
    links = {}
    for record in run.records:
        if record.source == index.name and record.meta.status != "superseded":
            links[record] = [each for each in record.citations if _cites_code(each, index.name)]
    change_of: dict[str, str] = {}
    for change in changes:
        for landing in (change.original, *change.picks):
            change_of |= dict.fromkeys(landing.edits, change.original.commit)
    if not change_of or not any(links.values()):
        return TouchedFindings({}, [])

    hashes = SourceHashes(index)
    key = (hashes.settings, hashes.refs, change_of, [(each.id, each.digest) for each in links])
    if hashes.settings and (touched := index.cache.peek(_TOUCHED, key)):
        return touched
    touched = _find(run, index, run.check_links(links), change_of)
    if hashes.settings and not touched.unfollowed and hashes.was_read_whole():
        index.cache.put(_TOUCHED, key, touched)
    return touched


def _cites_code(citation: Citation, source: str) -> bool:
    return citation.link.source == source and citation.link.traits.is_text


def _find(
    run: Run,
    index: SourceIndex,
    receipts: dict[Record, list[ReceiptResult]],
    change_of: dict[str, str],
) -> TouchedFindings:
    unfollowed = set()
    citers: dict[CitedText, set[str]] = {}
    for record, results in receipts.items():
        for receipt in code_receipts(record, results):
            if receipt.evidence and receipt.evidence.cited:
                citers.setdefault(receipt.evidence.cited, set()).add(record.id)
            else:
                unfollowed.add(record.id)
    start = _code_before(index, list(change_of))

    def editing(cited: CitedText) -> set[str] | None:
        try:
            edits = index.definition_history.edits(cited, change_of.__contains__)
            if moved := _moved_by_then(index, cited, start):
                edits += index.definition_history.edits(moved, change_of.__contains__)
        except UnavailableError:
            return None
        return {change_of[edit.commit] for edit in edits}

    by_change: dict[str, set[str]] = {}
    for cited, commits in run.for_each("Following cited code", editing, list(citers)).items():
        if commits is None:
            unfollowed |= citers[cited]
        for commit in commits or ():
            by_change.setdefault(commit, set()).update(citers[cited])
    listed = {commit: sorted(findings) for commit, findings in by_change.items()}
    return TouchedFindings(listed, sorted(unfollowed))


def _code_before(index: SourceIndex, commits: Sequence[str]) -> Snapshot:
    """The code as the oldest of these commits found it."""
    history = index.upstream.history
    oldest = min(commits, key=lambda commit: (history.time[commit], -history.rank[commit]))
    peeled = index.store.peel(next(iter(history.parents[oldest]), oldest))
    assert peeled
    return Snapshot(peeled.tree, peeled.commit)


def _moved_by_then(index: SourceIndex, cited: CitedText, start: Snapshot) -> CitedText | None:
    """The same code in another file, if it had moved there before the window."""
    history = index.upstream.history
    if history.time[cited.snapshot.commit or ""] >= history.time[start.commit or ""]:
        return None
    fate = fate_in_commit(index, cited, start)
    if fate.unread and fate.unread.is_fault:
        raise UnavailableError(fate.unread.reason, fate.unread.hint)
    if not fate.file or fate.file.path == cited.path:
        return None
    return index.tracker.definitions.relocated(cited, fate, start)
