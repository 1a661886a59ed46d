"""How a finding's cited code and searches differ between two releases, for `review`."""

import difflib
from collections.abc import Sequence

from kbgen.checks.search_run import judge
from kbgen.checks.states.cited_code import CodeReceipt, cited_in
from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import shorten
from kbgen.records.permalinks import place_label
from kbgen.releases.fates import fate_in_release
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Difference, Hit, RecordResult
from kbgen.tracking.cited_text import CitedText, Fate


def differences(
    result: RecordResult, finding: PlacedFinding, old: int | None, new: int
) -> tuple[Difference, ...]:
    """With no `old` release, they are from the pin."""
    index = finding.index
    passages = [each for each in finding.evidence.code.passages if each.evidence.kind != "tree"]
    searches = [check for check in result.checks if check.kind == "search"]
    found = gather(lambda passage: _of_receipt(passage, index, old, new), passages)
    found += gather(lambda check: _of_search(check, index, old, new), searches)
    # Several receipts may cite one definition.
    distinct: dict[tuple[str, str], Difference] = {}
    for difference in filter(None, found):
        distinct.setdefault((difference.message, difference.diff or difference.subject), difference)
    return tuple(distinct.values())


def _of_receipt(
    passage: CodeReceipt, index: SourceIndex, old: int | None, new: int
) -> Difference | None:
    cited = passage.cited
    try:
        if old is not None:
            earlier = cited_in(index, cited, old)
            if not earlier and not cited_in(index, cited, new):
                return None
            cited = earlier or cited
        change = _change(index, cited, fate_in_release(index, cited, new))
    except UnavailableError as fault:
        change = fault.reason, None
    if not change:
        return None
    return Difference(passage.line, place_label(cited.path, cited.start, cited.end), *change)


def _change(index: SourceIndex, cited: CitedText, fate: Fate) -> tuple[str, str | None] | None:
    """What happened, and its diff. None if the code is the same."""
    if fate.unread:
        return fate.unread.reason, None
    definitions = index.tracker.definitions
    place, name, diff = fate.place, None, None
    if cited.start:
        counterpart = definitions.counterpart(cited, fate)
        if counterpart.is_same:
            return None
        place = counterpart.place or place
        name, diff = definitions.surroundings(cited).label, definitions.diff(cited, fate)
    elif fate.state == "same":
        return None
    if place:
        now = place_label(place.path, place.start, place.end)
        return f"{name + ' ' if name else ''}changed, now {now}", diff
    if fate.state == "gone":
        return "gone", None
    if fate.candidates:
        return f"it left its place; similar lines stand in {fate.candidates[0].path}", None
    return "it could not be followed", None


def _of_search(check: Check, index: SourceIndex, old: int | None, new: int) -> Difference | None:
    if not check.search or check.status != "verified":
        return None
    search, subject = check.search.search, f'search for "{shorten(check.target, 60)}"'
    try:
        now = judge(search, index, index.releases.snapshot(new))
        then = None if old is None else judge(search, index, index.releases.snapshot(old))
    except UnavailableError as fault:
        return Difference(check.line, subject, fault.reason)
    if now.state == "holds":
        return None
    # A search that holds lists its expected matches, and one that doesn't only the others.
    before = then.hits if then and then.state != "holds" else ()
    rows = list(difflib.unified_diff(_rows(before), _rows(now.hits), n=0, lineterm=""))
    diff = "\n".join(row for row in rows[2:] if not row.startswith("@@"))
    if before and not diff:
        return None
    return Difference(check.line, subject, now.message, diff or None)


def _rows(hits: Sequence[Hit]) -> list[str]:
    return [f"{hit.path}: {hit.text.strip()}" for hit in hits]
