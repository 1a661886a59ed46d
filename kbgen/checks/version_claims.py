"""A finding's `versions`, held against the releases that have its evidence."""

from collections.abc import Sequence

from kbgen.checks.channel_claims import Window
from kbgen.checks.check_result import CheckResult, ReceiptResult
from kbgen.checks.claims import (
    Answers,
    Claim,
    PlacedReceipt,
    Verdict,
    conclude,
    postdates,
    unchecked,
    where_it_is,
)
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import did_you_mean
from kbgen.records.record import Record
from kbgen.releases.presence import presence
from kbgen.releases.release_set import ReleaseSet
from kbgen.results import Check

_SETTLE = "cite the lines as they are in that release, or give the receipt its own `versions`"


def check_version(record: Record, claim: Claim) -> CheckResult:
    releases = claim.index.releases
    named = releases.named(claim.value)
    cited_tags = {placed.tag for placed in claim.receipts}
    named = tuple(i for i in named if releases[i].name in cited_tags) or named
    if not named:
        fault = releases.fault or claim.index.upstream.why_unsure
        if releases.fault or releases.why_incomplete(2**62):
            return unchecked(
                record, claim, f"{claim.value} was not found: {fault.reason}", fault.hint
            )
        near = did_you_mean(claim.value, (release.version for release in releases.releases))
        hint = near or "if its tag has an unusual name, add a `tags` rule"
        return unchecked(record, claim, f"no tag and no package is named {claim.value}", hint)

    def answer_of(index: int) -> Answers:
        def one(placed: PlacedReceipt) -> tuple[PlacedReceipt, Verdict]:
            if placed.tag:
                return placed, Verdict("yes", index)
            found = presence(placed.index, placed.evidence, ReleaseSet.of(index))
            if found.held or found.absent:
                return placed, Verdict("yes" if found.held else "no", index)
            reason = found.reason(index)
            return placed, Verdict("unknown", why=reason.text, hint=reason.hint or _SETTLE)

        name = releases[index].name
        return gather(one, [w for w in claim.receipts if w.tag in (None, name)])

    answers_by_release = gather(answer_of, named)
    if len({tuple(verdict.answer for _, verdict in answers) for answers in answers_by_release}) > 1:
        names = " or ".join(releases[index].name for index in named[:4])
        message = f"{claim.value} may mean {names}, which differ"
        return unchecked(record, claim, message, "write the tag's whole name, or add `tags` rules")
    index = named[0]
    label = releases.label(index)

    def wrong(receipts: list[PlacedReceipt]) -> str:
        reasons = (
            presence(p.index, p.evidence, ReleaseSet.of(index)).reason(index) for p in receipts
        )
        reason = next((f" ({r.text})" for r in reasons if r.kind in ("reverted", "dropped")), "")
        return f"not in {label}{reason}; {where_it_is(releases, receipts)}"

    check, found = conclude(record, claim, answers_by_release[0], f"in {label}", wrong)
    time = releases[index].time
    if record.meta.date and time and time > Window.around(record.meta.date).end:
        found += (postdates(record, claim.line, label, time),)
    return CheckResult(check, found)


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
