"""Where cited lines, files and searches stand in other releases."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Literal, NamedTuple

from kbgen.cache import Namespace
from kbgen.checks.check_result import ReceiptResult
from kbgen.checks.search_run import judge
from kbgen.checks.searches import check_search, searched_commit
from kbgen.evidence.blob_text import decode
from kbgen.evidence.options import Options
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.pipeline import drift_targets
from kbgen.pipeline.drift_targets import Target
from kbgen.pipeline.run import Run, with_sources
from kbgen.pipeline.validate import validate
from kbgen.records.base import Base
from kbgen.records.models import Search
from kbgen.records.record import Record
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Check, Drift, DriftState, Place, Report, SourceResult
from kbgen.tracking.follow import CitedText, FollowResult
from kbgen.tracking.quotes import find_quote, lines_of_quote

_CHANGES = Namespace("changes", tuple[str | None, bool | None])


class _Job(NamedTuple):
    record: Record
    item: ReceiptResult | int
    """A receipt's outcome, or the index of a search."""
    source_index: SourceIndex
    target: Target


def drift(
    base: Base, options: Options | None = None, to: Sequence[str] = (), all_releases: bool = False
) -> Report:
    """Follow the selected records to `to`, to every release, or else to the newest."""
    report = validate(base)
    if not base.config_ok:
        return report

    def aim(source_index: SourceIndex) -> list[Target]:
        named = [drift_targets.named_target(source_index, name) for name in dict.fromkeys(to)]
        usual = (
            drift_targets.default_targets(source_index, all_releases)
            if all_releases or not to
            else []
        )
        listed = {target.release for target in usual} - {None}
        return usual + [target for target in named if target.release not in listed]

    def work(run: Run) -> Report:
        sources = run.sources
        targets = {name: aim(source_index) for name, source_index in sources.items()}
        drifts = follow_all(run, run.check_receipts(run.records), targets)
        return replace(
            report,
            results=tuple(replace(r, drift=drifts.get(r.record, ())) for r in report.results),
            sources={name: source_result(sources[name], targets[name]) for name in sources},
            receipts_checked=True,
        )

    return with_sources(base, options or Options(), work)


def site_targets(base: Base, source_index: SourceIndex) -> list[Target]:
    count = source_index.source.compare_releases
    count = base.config.compare_releases if count is None else count
    return drift_targets.releases_as_targets(source_index, source_index.releases.newest(count))


def source_result(source_index: SourceIndex, targets: Sequence[Target]) -> SourceResult:
    return SourceResult(
        source_index.releases.counted_infos, tuple(target.name for target in targets)
    )


def follow_all(
    run: Run, outcomes: Mapping[Record, list[ReceiptResult]], targets: Mapping[str, list[Target]]
) -> dict[Record, tuple[Drift, ...]]:
    jobs = []
    for record, mine in outcomes.items():
        items: list[tuple[str | None, ReceiptResult | int]] = [
            (outcome.check.source, outcome)
            for outcome in mine
            if outcome.check.kind in ("lines", "file")
            and not (outcome.evidence and outcome.evidence.kind == "tree")
            # A whole changelog stands for released sections, and grows with every release.
            and not (outcome.sections is not None and outcome.check.kind == "file")
        ]
        items += [(record.source, index) for index in range(len(record.meta.searches))]
        for source, item in items:
            if source:
                source_index = run.sources[source]
                jobs += [_Job(record, item, source_index, target) for target in targets[source]]
    later = cache(drift_targets.is_later)

    at_pin = cache(lambda record, index: check_search(record, index, run.sources).check)

    def follow(job: _Job) -> Drift:
        blank = _blank(job, later(job.source_index, _pin(job), job.target))
        try:
            if isinstance(job.item, int):
                search = job.record.meta.searches[job.item]
                read = job.target.snapshot(job.source_index)
                return _search_again(
                    blank, job.source_index, search, read, at_pin(job.record, job.item)
                )
            return _follow(blank, job.source_index, job.target, job.item)
        except UnavailableError as fault:
            return replace(blank, message=fault.reason)

    drifts = defaultdict(list)
    for job, found in zip(jobs, run.each("Following lines", follow, jobs, _locality), strict=True):
        drifts[job.record].append(found)
    return {record: tuple(found) for record, found in drifts.items()}


def _locality(job: _Job) -> tuple[str, str, str, str]:
    """One release at a time, and within it one file at a time."""
    citation = None if isinstance(job.item, int) else job.item.check.citation
    link = citation.link if citation else None
    return (
        job.source_index.name,
        job.target.name,
        link.ref if link else "",
        link.path if link else "",
    )


def _pin(job: _Job) -> str | None:
    if isinstance(job.item, int):
        return searched_commit(job.record.meta.searches[job.item], job.source_index.source)
    return job.item.check.commit


def _blank(job: _Job, later: bool | None) -> Drift:
    """A Drift that is still unchecked."""
    record, source, to = job.record, job.source_index.name, job.target.name
    if isinstance(job.item, int):
        search = record.meta.searches[job.item]
        line = record.lines.of("searches", job.item, "pattern")
        return Drift(
            record.id, "search", search.pattern, line, source, to, "unchecked", "", later=later
        )
    check = job.item.check
    context = bool(check.citation and check.citation.receipt.role == "context")
    kind: Literal["lines", "file"] = "lines" if check.kind == "lines" else "file"
    where = (check.target, check.line, source, to)
    return Drift(record.id, kind, *where, "unchecked", "", later=later, context=context)


def _search_again(
    blank: Drift, source_index: SourceIndex, search: Search, read: Snapshot, pinned: Check
) -> Drift:
    if pinned.status == "failed":
        raise UnavailableError(f"the search fails at its pin: {pinned.message}")
    judged = judge(search, source_index, read)
    if lost := set(judged.idle_paths) - set(pinned.search.idle_paths if pinned.search else ()):
        raise UnavailableError(f"`{min(lost)}` selects no file in {blank.to}")
    states: dict[str, DriftState] = {"holds": "unchanged", "differs": "changed"}
    state = states.get(judged.state, "unchecked")
    if judged.state == "vacuous" and judged.files == 0 and search.expect not in ("none", 0):
        state = "changed"
    basis = read.basis if state != "unchecked" else None
    return replace(blank, state=state, message=judged.message, basis=basis, hits=judged.hits)


def _follow(blank: Drift, source_index: SourceIndex, to: Target, outcome: ReceiptResult) -> Drift:
    check, evidence = outcome.check, outcome.evidence
    if not (evidence and evidence.cited and check.citation):
        raise UnavailableError(f"the receipt is {check.status} at its pin: {check.message}")
    cited, read = evidence.cited, to.snapshot(source_index)
    followed = source_index.follower.follow(cited, read)
    if followed.state == "unchecked":
        if source_index.store.lookup(read.tree, cited.path) or not read.package:
            raise UnavailableError("a package's build may have rewritten this file")
        raise UnavailableError(f"{read.label} doesn't ship this file")
    place, quote = followed.place, check.citation.receipt.quote
    permalink = diff = survives = None
    if place and read.commit:
        permalink = check.citation.link.moved(read.commit, place.path, place.start, place.end)
    if place and followed.state == "changed":
        diff, survives = _changes(source_index, cited, read, place, quote)
    return replace(
        blank,
        state=followed.state,
        message=_in_words(cited, followed, to.name, read),
        place=place,
        candidates=followed.candidates,
        basis="package" if read.package or cited.snapshot.package else "git",
        permalink=permalink,
        diff=diff,
        quote_survives=survives,
    )


def _changes(
    source_index: SourceIndex, cited: CitedText, read: Snapshot, place: Place, quote: str | None
) -> tuple[str | None, bool | None]:
    """The diff of changed lines, and whether the quote is still among them."""
    entry = source_index.store.lookup(read.tree, place.path)
    assert entry

    def compute() -> tuple[str | None, bool | None]:
        text = source_index.store.text(entry.oid)
        lines = text.cut(place.start, place.end) if place.start and place.end else text.lines
        survives = None
        if quote:
            inside = find_quote(quote, decode(b"\n".join(lines))) is not None
            survives = inside or _stands_apart(source_index, cited, entry.oid, quote)
        return (
            source_index.follower.diff(cited, entry.oid, place) if place.start else None,
            survives,
        )

    return source_index.cache.get(
        _CHANGES, (*cited[2:], entry.oid, place.start, place.end, quote), compute
    )


def _stands_apart(source_index: SourceIndex, cited: CitedText, blob: str, quote: str) -> bool:
    """Whether the quote's own lines live on in the file, as when the range was split in two."""
    if not (cited.start and cited.end):
        return False
    before = decode(b"\n".join(source_index.store.text(cited.blob).cut(cited.start, cited.end)))
    first, last = (cited.start + line - 1 for line in lines_of_quote(quote, before, 1)[0])
    return source_index.follower.stands_in(cited._replace(start=first, end=last), blob)


def _in_words(cited: CitedText, followed: FollowResult, to: str, read: Snapshot) -> str:
    many = cited.start != cited.end
    thing = "the cited " + ("lines" if many else "line" if cited.start else "file")
    be, have = ("are", "have") if many else ("is", "has")
    now = ""
    if place := followed.place:
        lines = (
            f"lines {place.start}-{place.end}" if place.start != place.end else f"line {place.end}"
        )
        parts = [lines] if place.start else []
        now = " of ".join([*parts, place.path] if place.path != cited.path else parts)
    if followed.state == "unchanged":
        return f"{thing} {be} the same in {to}"
    if followed.state == "moved":
        return f"{thing} {be} the same in {to}, at {now}"
    if followed.state == "changed":
        return f"{thing} {have} changed in {to}" + (f", at {now}" if now else "")
    if followed.state == "gone":
        return f"{thing} {be} not in {'the files shipped in ' if read.package else ''}{to}"
    if len(followed.candidates) == 1:
        return f"{thing} left {'their' if many else 'its'} place in {to}; a copy stands elsewhere"
    return f"the same text stands in several places in {to}, and which is {thing} can't be told"
