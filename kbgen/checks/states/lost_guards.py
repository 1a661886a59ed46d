"""Releases that have the cited lines, but no longer what a fixed release put around them."""

from collections.abc import Iterator
from typing import NamedTuple

from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.evidence.git.batching import gather
from kbgen.releases.fates import fate_in_release, fates_in_releases
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.tracking.cited_text import CitedText, Fate
from kbgen.tracking.edits import KEYWORDS, TRACE
from kbgen.tracking.plain_code import PlainCode, without_layout, words_of


class _Definition(NamedTuple):
    """One version of the definition around cited lines, without its comments."""

    lines: list[bytes]
    file: PlainCode


def without_the_guard(finding: PlacedFinding, fixed: int, later: ReleaseSet) -> ReleaseSet:
    """Those of `later` whose cited definitions have no trace of what they gained in `fixed`.

    Raises UnavailableError.
    """
    order = finding.index.releases.by_version
    below = ReleaseSet.of(*order[: order.index(fixed)]) - finding.stated.said_fixed
    unfixed = finding.versions.in_order(below & (finding.code.same | finding.code.edited))
    if not unfixed:
        return NO_RELEASES

    def lost(cited: CitedText) -> ReleaseSet:
        return ReleaseSet.union(_losses(finding.index, cited, unfixed[-1], fixed, later))

    passages = [each.cited for each in finding.evidence.code.passages if each.cited.start]
    return ReleaseSet.union(gather(lost, passages))


def _losses(
    index: SourceIndex, cited: CitedText, unfixed: int, fixed: int, later: ReleaseSet
) -> Iterator[ReleaseSet]:
    def read(fate: Fate) -> _Definition | None:
        return _definition(index, cited, fate)

    before, after = gather(lambda at: read(fate_in_release(index, cited, at)), [unfixed, fixed])
    if not before or not after:
        return
    new_words = words_of(after.lines) - words_of(before.lines) - KEYWORDS
    if not new_words:
        return
    telling = [line for line in after.lines if words_of([line]) & new_words]
    new_lines = set(map(without_layout, telling))
    fates = fates_in_releases(index, cited, later)
    for releases, now in zip(fates.values(), gather(read, fates), strict=True):
        if not now:
            continue
        has_trace = len(new_words & words_of(now.lines)) >= TRACE * len(new_words)
        is_in_a_helper = new_lines <= now.file.gained_since(before.file)
        if not has_trace and not is_in_a_helper:
            yield releases


def _definition(index: SourceIndex, cited: CitedText, fate: Fate) -> _Definition | None:
    if fate.unread or not fate.file:
        return None
    counterpart = index.tracker.definitions.counterpart(cited, fate)
    place = counterpart.place
    if counterpart.why_neighbours or not (place and place.start and place.end):
        return None
    is_python = fate.file.path.endswith((".py", ".pyi"))
    file = PlainCode(index.store.text(fate.file.blob), is_python, with_comments=False)
    return _Definition(file.lines[file.slice_of(place.start, place.end - place.start + 1)], file)
