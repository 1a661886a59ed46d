"""Gathering a record's claims about releases, and combining its receipts' answers to each."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Literal, NamedTuple

from kbgen import limits
from kbgen.checks.check_result import CheckResult, ReceiptResult
from kbgen.checks.search_presence import search_on_main, search_presence
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import shorten
from kbgen.records.dates import spell
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.record import Record
from kbgen.releases.default_branch import OnMain, on_main
from kbgen.releases.presence import Evidence, Presence, descending_from, presence, within_reach
from kbgen.releases.release_list import ReleaseList, day_of
from kbgen.releases.release_set import ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Basis, Check, CheckStatus


@dataclass(frozen=True)
class PlacedReceipt:
    """A receipt that release checks judge."""

    outcome: ReceiptResult
    index: SourceIndex
    evidence: Evidence

    @property
    def tag(self) -> str | None:
        return self.evidence.tag

    @property
    def is_read(self) -> bool:
        return self.evidence.kind != "unread"

    @property
    def is_context(self) -> bool:
        citation = self.outcome.check.citation
        return bool(citation and citation.receipt.role == "context")

    @property
    def is_whole_changelog(self) -> bool:
        """It stands for the sections that `versions` names, and cites no entry in them."""
        excerpt = self.outcome.check.excerpt
        is_entry = self.outcome.check.kind == "lines" or (excerpt and excerpt.quote)
        return bool(self.outcome.sections) and not is_entry

    @property
    def is_faulty(self) -> bool:
        """Whether an answer so far met something that should have been readable and was not."""
        return self.evidence in self.index.partly_read

    @property
    def name(self) -> str:
        assert self.outcome.check.citation
        return self.outcome.check.citation.link.label

    def at(self, release: int) -> Presence:
        """For a release that a claim names."""
        return presence(self.index, self.evidence, ReleaseSet.of(release))

    def presence(self, among: ReleaseSet) -> Presence:
        """For releases that no claim names, of which only those within reach are looked at."""
        return presence(self.index, self.evidence, among & within_reach(self.index, self.evidence))

    def on_main(self, start: int, end: int) -> OnMain:
        """Raises UnavailableError."""
        return on_main(self.index, self.evidence, start, end)


class PlacedSearch(PlacedReceipt):
    """A search that didn't fail at its own pin. A release holds it if the result is the same."""

    @property
    def name(self) -> str:
        return f'the search for "{shorten(self.outcome.check.target, 40)}"'

    def at(self, release: int) -> Presence:
        return self._run(ReleaseSet.of(release))

    def presence(self, among: ReleaseSet) -> Presence:
        releases = self.index.releases
        packages = list(among - releases.tagged)[-limits.PACKAGES_EACH_WAY :]
        return self._run((among & releases.tagged) | ReleaseSet.of(*packages))

    def on_main(self, start: int, end: int) -> OnMain:
        run = self.outcome.check.search
        return search_on_main(run, self.index, start, end) if run and self.is_read else OnMain(None)

    def _run(self, among: ReleaseSet) -> Presence:
        if not (self.is_read and (run := self.outcome.check.search)):
            return presence(self.index, self.evidence, among)
        return search_presence(run, self.index, among).presence


@dataclass(frozen=True, slots=True)
class Claim:
    kind: Literal["version", "channel"]
    value: str
    line: int
    index: SourceIndex
    receipts: list[PlacedReceipt]


class Verdict(NamedTuple):
    """`doubtful` is a no that rests only on the date of a recent lightweight tag."""

    answer: Literal["yes", "no", "doubtful", "unknown"]
    release: int | None = None
    """The release that settles it."""
    why: str | None = None
    hint: str | None = None


Answers = list[tuple[PlacedReceipt, Verdict]]
_GOING_BY: dict[Basis, str] = {
    "changelog": ", going by upstream's changelog",
    "package": ", going by the published packages",
}
UNREAD = Verdict("unknown", why="its receipt is unchecked")


def claims_of(record: Record, receipts: Sequence[PlacedReceipt]) -> list[Claim]:
    """Each version and channel that the record or one of its receipts states."""
    meta, lines = record.meta, record.lines
    claims: dict[tuple[object, ...], Claim] = {}
    for placed in receipts:
        check, source = placed.outcome.check, placed.index.name
        receipt = check.citation.receipt if check.citation else None
        own = source == record.source and not placed.is_context
        stated: list[tuple[Literal["version", "channel"], str, int]] = []
        if receipt and receipt.versions is not None:
            stated += [("version", version, check.line) for version in receipt.versions]
        elif own:
            stated += [("version", v, lines.of("versions", i)) for i, v in enumerate(meta.versions)]
        if receipt and receipt.channel:
            stated.append(("channel", receipt.channel, check.line))
        elif own and meta.channel:
            stated.append(("channel", meta.channel, lines.of("channel")))
        for kind, value, line in dict.fromkeys(stated):
            # A receipt for context answers for itself alone.
            key = (source, kind, value, placed.is_context and line)
            claim = claims.setdefault(key, Claim(kind, value, line, placed.index, []))
            claim.receipts.append(placed)
    return sorted(claims.values(), key=lambda c: (c.kind == "channel", c.receipts[0].is_context))


def conclude(
    record: Record,
    claim: Claim,
    answers: Answers,
    right: str,
    wrong: Callable[[list[PlacedReceipt]], str],
) -> CheckResult:
    by_answer: dict[str, Answers] = defaultdict(list)
    for placed, verdict in answers:
        # A receipt that could not be read may agree with the others, but settles nothing.
        if placed.is_read or verdict.answer in ("yes", "unknown"):
            by_answer[verdict.answer].append((placed, verdict))
        else:
            by_answer["unknown"].append((placed, UNREAD))
    yes = [(placed, verdict) for placed, verdict in by_answer["yes"] if placed.is_read]
    against = [placed for placed, _ in by_answer["no"] + by_answer["doubtful"]]
    unknown = by_answer["unknown"]

    def problem(rule: str, message: str, hint: str, severity: Severity | None = None) -> Diagnostic:
        return record.problem(f"{claim.kind}-{rule}", claim.line, message, hint, severity)

    field = "`versions`" if claim.kind == "version" else "`channel`"
    if yes and against:
        names = ", ".join(placed.name for placed in against[:3])
        message = f"only some of the evidence is {right}: {names} is {wrong(against)}"
        hint = f"give that receipt its own {field}, or `role: context`"
        if isinstance(against[0], PlacedSearch):
            hint = f"correct {field}, or the search's `paths` or `expect`"
        check = _check(record, claim, "verified", message, hint, answers, partial=True)
        return CheckResult(check, (problem("partial", message, hint),))
    if unknown:
        placed, verdict = unknown[0]
        message = f"{placed.name} could not be placed: {verdict.why}"
        return unchecked(record, claim, message, verdict.hint or placed.outcome.check.hint)
    if against:
        message = f"the evidence is {wrong(against)}"
        if by_answer["doubtful"]:
            message += ", but that is a lightweight tag's date, and it may have been pushed later"
            hint = "look up when the release was published, and correct `channel` if it was before"
            check = _check(record, claim, "unchecked", message, hint, answers)
            return CheckResult(check, (problem("mismatch", message, hint, "warning"),))
        hint = f"correct {field}{' or `date`' * (claim.kind == 'channel')}, or cite other evidence"
        check = _check(record, claim, "failed", message, hint, answers)
        return CheckResult(check, (problem("mismatch", message, hint),))
    if not yes:
        if answers:
            return unchecked(record, claim, "its receipts are unchecked", None)
        message = "the cited tags speak only for other releases"
        return unchecked(record, claim, message, "cite its tag, a commit or lines")
    message = f"the evidence {'is' if claim.kind == 'version' else 'was'} {right}"
    _, verdict = max(by_answer["yes"], key=lambda answer_of: answer_of[1].release or 0)
    if verdict.release is not None and claim.kind == "channel":
        message += f" (held by {claim.index.releases.label(verdict.release)})"
    elif verdict.release is not None:
        message += f" ({routes([placed for placed, _ in yes], verdict.release)})"
    return CheckResult(_check(record, claim, "verified", message, None, answers))


def routes(receipts: Sequence[PlacedReceipt], release: int) -> str:
    """What proved that a release holds them."""

    def route(placed: PlacedReceipt) -> str:
        if placed.is_whole_changelog:
            return "the changelog has a section for it, and no entry is cited"
        return "the cited tag" if placed.tag else placed.at(release).reason(release).text

    return "; ".join(dict.fromkeys(gather(route, receipts)))


def held_by_all(receipts: Sequence[PlacedReceipt], among: ReleaseSet) -> ReleaseSet:
    """Those of the releases that hold all the evidence; where that is only tags, those tags."""
    if untagged := [placed for placed in receipts if not placed.tag]:
        return reduce(and_, gather(lambda placed: placed.presence(among).held, untagged))
    tags = {placed.tag for placed in receipts if placed.is_read}
    releases = receipts[0].index.releases
    return among & ReleaseSet.where(release.name in tags for release in releases.releases)


def likely_span(receipts: Sequence[PlacedReceipt]) -> ReleaseSet:
    """Stable and preview releases, up to the first of each class that follows the receipts' pins.

    The first to hold the evidence is nearly always among these, so later ones are seldom read.
    """
    releases = receipts[0].index.releases
    later = releases.all
    for receipt in receipts:
        later &= descending_from(receipt.index, receipt.evidence.commit or "")
    return ReleaseSet.union(
        kind - kind.after((kind & later).first) if kind & later else kind
        for kind in (releases.stable, releases.preview)
    )


def earliest_held(receipts: Sequence[PlacedReceipt]) -> ReleaseSet:
    """Releases that hold all the evidence, among them the first stable and the first preview."""
    releases, span = receipts[0].index.releases, likely_span(receipts)
    held = held_by_all(receipts, span)
    if any(kind - span and not held & kind for kind in (releases.stable, releases.preview)):
        return held_by_all(receipts, releases.stable | releases.preview)
    return held


def not_ruled_out(receipts: Sequence[PlacedReceipt], among: ReleaseSet) -> ReleaseSet:
    """Those of the releases that no receipt is proved absent from. A tag rules out none."""
    return among - ReleaseSet.union(gather(lambda placed: placed.presence(among).absent, receipts))


def basis_of(receipts: Sequence[PlacedReceipt], releases: ReleaseList, index: int | None) -> Basis:
    """The weakest that any step of the proof rests on."""
    if any(placed.outcome.sections for placed in receipts):
        return "changelog"
    listed = releases[index].basis if index is not None else "git"
    weak = releases.fault or listed == "package"
    return "package" if weak or any(w.outcome.check.package for w in receipts) else "git"


def postdates(record: Record, line: int, what: str, time: int) -> Diagnostic:
    message = f"{what} is from {spell(day_of(time))}, after the record's date, {record.meta.date}"
    hint = "correct `date`, or cite what existed on that day"
    return record.problem("evidence-postdates", line, message, hint)


def where_it_is(releases: ReleaseList, receipts: list[PlacedReceipt], dated: bool = False) -> str:
    """For a claim that failed: the first releases that do hold the evidence."""

    def name(some: ReleaseSet) -> str:
        info = releases.infos[some.first]
        return releases.label(some.first) + (
            f" ({spell(info.date)})" if dated and info.date else ""
        )

    held = earliest_held(receipts) or held_by_all(receipts, releases.nightly)
    stable, preview = held & releases.stable, held & releases.preview
    earlier = (releases.stable | releases.preview).before(
        (stable | preview or held).first if held else 0
    )
    first = "it is" if not_ruled_out(receipts, earlier) else "first"
    if preview and not (stable and stable.first < preview.first):
        return f"{first} in {name(preview)}" + (f", stable in {name(stable)}" if stable else "")
    if stable:
        return f"{first} in stable {name(stable)}"
    if not_ruled_out(receipts, releases.stable | releases.preview):
        return f"it is in {name(held)}" if held else "no release is known to hold it"
    return f"only in nightlies, first {name(held)}" if held else "no release at hand holds it"


def unchecked(record: Record, claim: Claim, message: str, hint: str | None) -> CheckResult:
    return CheckResult(_check(record, claim, "unchecked", message, hint, []))


def _check(
    record: Record,
    claim: Claim,
    status: CheckStatus,
    message: str,
    hint: str | None,
    answers: Answers,
    partial: bool = False,
) -> Check:
    bases = {
        basis_of([placed], claim.index.releases, verdict.release) for placed, verdict in answers
    }
    basis: Basis | None = None
    if status != "unchecked":
        basis = next((weak for weak in _GOING_BY if weak in bases), "git")
        message += _GOING_BY.get(basis, "")
    return Check(
        finding=record.id,
        kind=claim.kind,
        target=claim.value,
        status=status,
        line=claim.line,
        message=message,
        hint=hint,
        basis=basis,
        source=claim.index.name,
        partial=partial,
    )
