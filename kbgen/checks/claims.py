"""A finding's `versions` and `channel`, held against the releases that have its evidence."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from operator import and_
from typing import Literal, NamedTuple

from kbgen.checks.channel_claims import CHECKED, Verdict, Window, in_channel
from kbgen.checks.check_result import Outcome
from kbgen.evidence.git.batching import together
from kbgen.phrasing import did_you_mean
from kbgen.records.dates import spell
from kbgen.records.diagnostics import Diagnostic, Severity
from kbgen.records.models import Channel
from kbgen.records.record import Record
from kbgen.releases.presence import Holding
from kbgen.releases.release_list import Catalogue, day_of, first
from kbgen.results import Basis, Check, CheckStatus


class Witness(NamedTuple):
    """A receipt that release checks judge."""

    outcome: Outcome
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
    witnesses: list[Witness]

    @property
    def releases(self) -> Catalogue:
        return self.witnesses[0].holding.releases


Settled = tuple[Check, list[Diagnostic]]
Votes = list[tuple[Witness, Verdict]]

_IN_WORDS = {
    "tagged-release": "in a stable release",
    "preview-or-beta": "in a preview and in no stable release",
    "main-unreleased": "on the default branch and in no release",
}


def check_claims(record: Record, witnesses: Sequence[Witness]) -> list[Settled]:
    """A check for each version and channel that the record or one of its receipts states."""

    def settle(claim: Claim) -> Settled | None:
        return (_version if claim.kind == "version" else _channel)(record, claim)

    return [settled for settled in together(settle, _claims(record, witnesses)) if settled]


def unsupported_versions(record: Record, outcomes: Sequence[Outcome]) -> list[Settled]:
    """For a record whose links to git are all context or comparisons: `versions` rests on none."""
    in_git = [outcome.check for outcome in outcomes if outcome.check.source == record.source]
    if not record.source or not in_git or any(check.status == "failed" for check in in_git):
        return []
    message = "no receipt is one that can be placed in a release"
    hint = "cite lines, a commit or the tag, without `role: context`"
    lines = (record.lines.of("versions", index) for index in range(len(record.meta.versions)))
    return [
        (Check(record.id, "version", version, "unchecked", line, message, hint), [])
        for version, line in zip(record.meta.versions, lines, strict=True)
    ]


def _claims(record: Record, witnesses: Sequence[Witness]) -> list[Claim]:
    meta, lines = record.meta, record.lines
    claims: dict[tuple[str, str, str], Claim] = {}
    for witness in witnesses:
        citation, source = witness.outcome.check.citation, witness.holding.subject.name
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
            claim.witnesses.append(witness)
    return sorted(claims.values(), key=lambda claim: claim.kind == "channel")


def _version(record: Record, claim: Claim) -> Settled:
    releases = claim.releases
    named = releases.named(claim.value)
    cited_tags = {witness.tag for witness in claim.witnesses}
    named = tuple(i for i in named if releases.releases[i].name in cited_tags) or named
    if not named:
        fault = releases.fault or claim.witnesses[0].holding.subject.upstream.doubt
        if releases.fault or releases.gap(2**62):
            return _unchecked(
                record, claim, f"{claim.value} was not found: {fault.reason}", fault.hint
            )
        near = did_you_mean(claim.value, (release.version for release in releases.releases))
        hint = near or "if its tag has an unusual name, add a `tags` rule"
        return _unchecked(record, claim, f"no tag and no package is named {claim.value}", hint)

    def vote(index: int) -> Votes:
        def one(witness: Witness) -> tuple[Witness, Verdict]:
            answer = bool(witness.tag) or witness.holding.at(index)
            if answer is None:
                return witness, Verdict("unknown", why=witness.holding.why, hint=_SETTLE)
            return witness, Verdict("yes" if answer else "no", index)

        name = releases.releases[index].name
        return together(one, [w for w in claim.witnesses if w.tag in (None, name)])

    ballots = together(vote, named)
    if len({tuple(verdict.answer for _, verdict in votes) for votes in ballots}) > 1:
        names = " or ".join(releases.releases[index].name for index in named[:4])
        message = f"{claim.value} may mean {names}, which differ"
        return _unchecked(record, claim, message, "write the tag's whole name, or add `tags` rules")
    index = named[0]
    label = releases.label(index)

    def wrong(witnesses: list[Witness]) -> str:
        reasons = filter(None, (witness.holding.absence(index) for witness in witnesses))
        reason = next((f" ({reason})" for reason in reasons), "")
        return f"not in {label}{reason}; {_truth(releases, witnesses)}"

    check, found = _conclude(record, claim, ballots[0], f"in {label}", wrong)
    time = releases.releases[index].time
    if record.meta.date and time and time > Window.around(record.meta.date).end:
        found.append(postdates(record, claim.line, label, time))
    return check, found


def _channel(record: Record, claim: Claim) -> Settled | None:
    releases, day = claim.releases, record.meta.date
    if claim.value not in CHECKED or not day or not (releases.releases or releases.fault):
        return None
    channel: Channel = claim.value
    window = Window.around(day)

    def vote(witness: Witness) -> tuple[Witness, Verdict] | None:
        if not witness.is_read and not witness.holding.held:
            return witness, Verdict("unknown", why=witness.holding.why)
        if not witness.tag:
            return witness, in_channel(witness.holding, channel, window)
        own = releases.nightly if channel != "tagged-release" else releases.stable
        own |= releases.preview if channel == "preview-or-beta" else 0
        for index in releases.named(witness.tag):
            if releases.releases[index].name == witness.tag and own >> index & 1:
                in_time = releases.until(window.end) >> index & 1
                return witness, Verdict("yes" if in_time else "no", index)
        return None

    def wrong(witnesses: list[Witness]) -> str:
        shipped = held_by_all(releases, witnesses) & ~releases.nightly & releases.until(window.end)
        why = " (the default branch lacked it)" * (channel == "main-unreleased" and not shipped)
        return f"not {channel} on {spell(day)}{why}; {_truth(releases, witnesses, dated=True)}"

    votes = [voted for voted in together(vote, claim.witnesses) if voted]
    return _conclude(record, claim, votes, f"{_IN_WORDS[channel]} on {spell(day)}", wrong)


_SETTLE = "cite the lines as they are in that release, or give the receipt its own `versions`"


def _conclude(
    record: Record, claim: Claim, votes: Votes, right: str, wrong: Callable[[list[Witness]], str]
) -> Settled:
    by_answer: dict[str, Votes] = defaultdict(list)
    for witness, verdict in votes:
        # A receipt that could not be read may agree with the others, but settles nothing.
        if witness.is_read or verdict.answer in ("yes", "unknown"):
            by_answer[verdict.answer].append((witness, verdict))
        else:
            by_answer["unknown"].append((witness, Verdict("unknown", why=witness.holding.why)))
    yes = [(witness, verdict) for witness, verdict in by_answer["yes"] if witness.is_read]
    against = [witness for witness, _ in by_answer["no"] + by_answer["doubtful"]]
    unknown = by_answer["unknown"]

    def problem(rule: str, message: str, hint: str, severity: Severity | None = None) -> Diagnostic:
        return record.problem(f"{claim.kind}-{rule}", claim.line, message, hint, severity)

    field = "`versions`" if claim.kind == "version" else "`channel`"
    if yes and against:
        names = ", ".join(witness.name for witness in against[:3])
        message = f"only some of the evidence is {right}: {names} is {wrong(against)}"
        hint = f"give that receipt its own {field}, or `role: context`"
        check = _check(record, claim, "verified", message, hint, votes, partial=True)
        return check, [problem("partial", message, hint)]
    if unknown:
        witness, verdict = unknown[0]
        message = f"{witness.name} could not be placed: {verdict.why}"
        return _unchecked(record, claim, message, verdict.hint or witness.outcome.check.hint)
    if against:
        message = f"the evidence is {wrong(against)}"
        if by_answer["doubtful"]:
            message += ", but that is a lightweight tag's date, and it may have been pushed later"
            hint = "look up when the release was published, and correct `channel` if it was before"
            check = _check(record, claim, "unchecked", message, hint, votes)
            return check, [problem("mismatch", message, hint, "warning")]
        hint = f"correct {field}{' or `date`' * (claim.kind == 'channel')}, or cite other evidence"
        check = _check(record, claim, "failed", message, hint, votes)
        return check, [problem("mismatch", message, hint)]
    if not yes:
        if votes:
            return _unchecked(record, claim, "its receipts are unchecked", None)
        message = "the cited tags speak only for other releases"
        return _unchecked(record, claim, message, "cite its tag, a commit or lines")
    message = f"the evidence {'is' if claim.kind == 'version' else 'was'} {right}"
    _, verdict = max(by_answer["yes"], key=lambda vote: vote[1].release or 0)
    if verdict.release is not None and claim.kind == "channel":
        message += f" (held by {claim.releases.label(verdict.release)})"
    elif verdict.release is not None:
        message += f" ({routes([witness for witness, _ in yes], verdict.release)})"
    return _check(record, claim, "verified", message, None, votes), []


def routes(witnesses: Sequence[Witness], index: int) -> str:
    """What proved that a release holds them."""
    said = ("the cited tag" if w.tag else w.holding.route(index) for w in witnesses)
    return "; ".join(dict.fromkeys(said))


def held_by_all(releases: Catalogue, witnesses: Sequence[Witness]) -> int:
    """The releases that hold all the evidence; where that is only tags, those tags."""
    if masks := [witness.holding.held for witness in witnesses if not witness.tag]:
        return reduce(and_, masks)
    tags = {witness.tag for witness in witnesses if witness.is_read}
    return releases.where(release.name in tags for release in releases.releases)


def basis_of(witnesses: Sequence[Witness], releases: Catalogue, index: int | None) -> Basis:
    """`package` if any step of the proof rests on one."""
    listed = releases.releases[index].basis if index is not None else "git"
    weak = releases.fault or listed == "package"
    return "package" if weak or any(w.outcome.check.package for w in witnesses) else "git"


def postdates(record: Record, line: int, what: str, time: int) -> Diagnostic:
    message = f"{what} is from {spell(day_of(time))}, after the record's date, {record.meta.date}"
    hint = "correct `date`, or cite what existed on that day"
    return record.problem("evidence-postdates", line, message, hint)


def _truth(releases: Catalogue, witnesses: list[Witness], dated: bool = False) -> str:
    def name(mask: int) -> str:
        info = releases.infos[first(mask)]
        return releases.label(first(mask)) + (
            f" ({spell(info.date)})" if dated and info.date else ""
        )

    held = held_by_all(releases, witnesses)
    stable, preview = held & releases.stable, held & releases.preview
    if preview and not (stable and first(stable) < first(preview)):
        return f"first in {name(preview)}" + (f", stable in {name(stable)}" if stable else "")
    if stable:
        return f"first in stable {name(stable)}"
    return f"only in nightlies, first {name(held)}" if held else "no release at hand holds it"


def _unchecked(record: Record, claim: Claim, message: str, hint: str | None) -> Settled:
    return _check(record, claim, "unchecked", message, hint, []), []


def _check(
    record: Record,
    claim: Claim,
    status: CheckStatus,
    message: str,
    hint: str | None,
    votes: Votes,
    partial: bool = False,
) -> Check:
    bases = {basis_of([witness], claim.releases, verdict.release) for witness, verdict in votes}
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
        source=claim.witnesses[0].holding.subject.name,
        partial=partial,
    )
