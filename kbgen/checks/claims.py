"""A finding's `versions` and `channel`, held against the releases that have its evidence."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_
from typing import Literal, NamedTuple

from kbgen.checks.channel_claims import CHECKED, Verdict, Window, in_channel
from kbgen.checks.check_result import CheckResult, ReceiptResult
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import did_you_mean
from kbgen.records.dates import spell
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.models import Channel
from kbgen.records.record import Record
from kbgen.releases.presence import Holding
from kbgen.releases.release_list import ReleaseList, day_of
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.results import Basis, Check, CheckStatus


class PlacedReceipt(NamedTuple):
    """A receipt that release checks judge."""

    outcome: ReceiptResult
    holding: Holding

    @property
    def tag(self) -> str | None:
        return self.holding.evidence.tag

    @property
    def is_read(self) -> bool:
        return self.holding.evidence.kind != "unread"

    @property
    def name(self) -> str:
        assert self.outcome.check.citation
        return self.outcome.check.citation.link.label


class Claim(NamedTuple):
    kind: Literal["version", "channel"]
    value: str
    line: int
    receipts: list[PlacedReceipt]

    @property
    def releases(self) -> ReleaseList:
        return self.receipts[0].holding.releases


Answers = list[tuple[PlacedReceipt, Verdict]]

_IN_WORDS = {
    "tagged-release": "in a stable release",
    "preview-or-beta": "in a preview and in no stable release",
    "main-unreleased": "on the default branch and in no release",
}


def check_claims(record: Record, receipts: Sequence[PlacedReceipt]) -> list[CheckResult]:
    """A check for each version and channel that the record or one of its receipts states."""

    def settle(claim: Claim) -> CheckResult | None:
        return (_version if claim.kind == "version" else _channel)(record, claim)

    return [settled for settled in gather(settle, _claims(record, receipts)) if settled]


def unsupported_versions(record: Record, outcomes: Sequence[ReceiptResult]) -> list[CheckResult]:
    """For a record whose links to git are all context or comparisons: `versions` rests on none."""
    in_git = [outcome.check for outcome in outcomes if outcome.check.source == record.source]
    if not record.source or not in_git or any(check.status == "failed" for check in in_git):
        return []
    message = "no receipt is one that can be placed in a release"
    hint = "cite lines, a commit or the tag, without `role: context`"
    lines = (record.lines.of("versions", index) for index in range(len(record.meta.versions)))
    return [
        CheckResult(Check(record.id, "version", version, "unchecked", line, message, hint))
        for version, line in zip(record.meta.versions, lines, strict=True)
    ]


def _claims(record: Record, receipts: Sequence[PlacedReceipt]) -> list[Claim]:
    meta, lines = record.meta, record.lines
    claims: dict[tuple[str, str, str], Claim] = {}
    for placed in receipts:
        citation, source = placed.outcome.check.citation, placed.holding.source_index.name
        assert citation
        own, receipt = source == record.source, citation.receipt
        stated: list[tuple[Literal["version", "channel"], str, int]] = []
        if receipt.versions is not None:
            stated += [("version", version, citation.line) for version in receipt.versions]
        elif own:
            stated += [("version", v, lines.of("versions", i)) for i, v in enumerate(meta.versions)]
        if receipt.channel:
            stated.append(("channel", receipt.channel, citation.line))
        elif own and meta.channel:
            stated.append(("channel", meta.channel, lines.of("channel")))
        for kind, value, line in dict.fromkeys(stated):
            claim = claims.setdefault((source, kind, value), Claim(kind, value, line, []))
            claim.receipts.append(placed)
    return sorted(claims.values(), key=lambda claim: claim.kind == "channel")


def _version(record: Record, claim: Claim) -> CheckResult:
    releases = claim.releases
    named = releases.named(claim.value)
    cited_tags = {placed.tag for placed in claim.receipts}
    named = tuple(i for i in named if releases[i].name in cited_tags) or named
    if not named:
        fault = releases.fault or claim.receipts[0].holding.source_index.upstream.why_unsure
        if releases.fault or releases.why_incomplete(2**62):
            return _unchecked(
                record, claim, f"{claim.value} was not found: {fault.reason}", fault.hint
            )
        near = did_you_mean(claim.value, (release.version for release in releases.releases))
        hint = near or "if its tag has an unusual name, add a `tags` rule"
        return _unchecked(record, claim, f"no tag and no package is named {claim.value}", hint)

    def answer_of(index: int) -> Answers:
        def one(placed: PlacedReceipt) -> tuple[PlacedReceipt, Verdict]:
            answer = bool(placed.tag) or placed.holding.at(index)
            if answer is None:
                return placed, Verdict("unknown", why=placed.holding.why, hint=_SETTLE)
            return placed, Verdict("yes" if answer else "no", index)

        name = releases[index].name
        return gather(one, [w for w in claim.receipts if w.tag in (None, name)])

    answers_by_release = gather(answer_of, named)
    if len({tuple(verdict.answer for _, verdict in answers) for answers in answers_by_release}) > 1:
        names = " or ".join(releases[index].name for index in named[:4])
        message = f"{claim.value} may mean {names}, which differ"
        return _unchecked(record, claim, message, "write the tag's whole name, or add `tags` rules")
    index = named[0]
    label = releases.label(index)

    def wrong(receipts: list[PlacedReceipt]) -> str:
        reasons = filter(None, (placed.holding.absence(index) for placed in receipts))
        reason = next((f" ({reason})" for reason in reasons), "")
        return f"not in {label}{reason}; {_truth(releases, receipts)}"

    check, found = _conclude(record, claim, answers_by_release[0], f"in {label}", wrong)
    time = releases[index].time
    if record.meta.date and time and time > Window.around(record.meta.date).end:
        found += (postdates(record, claim.line, label, time),)
    return CheckResult(check, found)


def _channel(record: Record, claim: Claim) -> CheckResult | None:
    releases, day = claim.releases, record.meta.date
    if claim.value not in CHECKED or not day or not (releases.releases or releases.fault):
        return None
    channel: Channel = claim.value
    window = Window.around(day)

    def answer_of(placed: PlacedReceipt) -> tuple[PlacedReceipt, Verdict] | None:
        if not placed.is_read and not placed.holding.held:
            return placed, Verdict("unknown", why=placed.holding.why)
        if not placed.tag:
            return placed, in_channel(placed.holding, channel, window)
        own = releases.nightly if channel != "tagged-release" else releases.stable
        own |= releases.preview if channel == "preview-or-beta" else NO_RELEASES
        for index in releases.named(placed.tag):
            if releases[index].name == placed.tag and index in own:
                in_time = index in releases.until(window.end)
                return placed, Verdict("yes" if in_time else "no", index)
        return None

    def wrong(receipts: list[PlacedReceipt]) -> str:
        shipped = (held_by_all(releases, receipts) - releases.nightly) & releases.until(window.end)
        why = " (the default branch lacked it)" * (channel == "main-unreleased" and not shipped)
        return f"not {channel} on {spell(day)}{why}; {_truth(releases, receipts, dated=True)}"

    answers = [voted for voted in gather(answer_of, claim.receipts) if voted]
    return _conclude(record, claim, answers, f"{_IN_WORDS[channel]} on {spell(day)}", wrong)


_SETTLE = "cite the lines as they are in that release, or give the receipt its own `versions`"


def _conclude(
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
            by_answer["unknown"].append((placed, Verdict("unknown", why=placed.holding.why)))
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
        check = _check(record, claim, "verified", message, hint, answers, partial=True)
        return CheckResult(check, (problem("partial", message, hint),))
    if unknown:
        placed, verdict = unknown[0]
        message = f"{placed.name} could not be placed: {verdict.why}"
        return _unchecked(record, claim, message, verdict.hint or placed.outcome.check.hint)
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
            return _unchecked(record, claim, "its receipts are unchecked", None)
        message = "the cited tags speak only for other releases"
        return _unchecked(record, claim, message, "cite its tag, a commit or lines")
    message = f"the evidence {'is' if claim.kind == 'version' else 'was'} {right}"
    _, verdict = max(by_answer["yes"], key=lambda answer_of: answer_of[1].release or 0)
    if verdict.release is not None and claim.kind == "channel":
        message += f" (held by {claim.releases.label(verdict.release)})"
    elif verdict.release is not None:
        message += f" ({routes([witness for witness, _ in yes], verdict.release)})"
    return CheckResult(_check(record, claim, "verified", message, None, answers))


def routes(receipts: Sequence[PlacedReceipt], index: int) -> str:
    """What proved that a release holds them."""
    said = ("the cited tag" if w.tag else w.holding.route(index) for w in receipts)
    return "; ".join(dict.fromkeys(said))


def held_by_all(releases: ReleaseList, receipts: Sequence[PlacedReceipt]) -> ReleaseSet:
    """The releases that hold all the evidence; where that is only tags, those tags."""
    if masks := [placed.holding.held for placed in receipts if not placed.tag]:
        return reduce(and_, masks)
    tags = {placed.tag for placed in receipts if placed.is_read}
    return ReleaseSet.where(release.name in tags for release in releases.releases)


def basis_of(receipts: Sequence[PlacedReceipt], releases: ReleaseList, index: int | None) -> Basis:
    """`package` if any step of the proof rests on one."""
    listed = releases[index].basis if index is not None else "git"
    weak = releases.fault or listed == "package"
    return "package" if weak or any(w.outcome.check.package for w in receipts) else "git"


def postdates(record: Record, line: int, what: str, time: int) -> Diagnostic:
    message = f"{what} is from {spell(day_of(time))}, after the record's date, {record.meta.date}"
    hint = "correct `date`, or cite what existed on that day"
    return record.problem("evidence-postdates", line, message, hint)


def _truth(releases: ReleaseList, receipts: list[PlacedReceipt], dated: bool = False) -> str:
    def name(mask: ReleaseSet) -> str:
        info = releases.infos[mask.first]
        return releases.label(mask.first) + (
            f" ({spell(info.date)})" if dated and info.date else ""
        )

    held = held_by_all(releases, receipts)
    stable, preview = held & releases.stable, held & releases.preview
    if preview and not (stable and stable.first < preview.first):
        return f"first in {name(preview)}" + (f", stable in {name(stable)}" if stable else "")
    if stable:
        return f"first in stable {name(stable)}"
    return f"only in nightlies, first {name(held)}" if held else "no release at hand holds it"


def _unchecked(record: Record, claim: Claim, message: str, hint: str | None) -> CheckResult:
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
    bases = {basis_of([placed], claim.releases, verdict.release) for placed, verdict in answers}
    basis: Basis | None = None
    if status != "unchecked":
        basis = "package" if "package" in bases else "git"
    if basis == "package":
        message += ", going by the published packages"
    return Check(
        finding=record.id,
        kind=claim.kind,
        target=claim.value,
        status=status,
        line=claim.line,
        message=message,
        hint=hint,
        basis=basis,
        source=claim.receipts[0].holding.source_index.name,
        partial=partial,
    )
