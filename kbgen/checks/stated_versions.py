"""A finding's `versions`, held against the releases that have its evidence."""

from collections.abc import Sequence

from kbgen.checks.check_result import CheckResult, ReceiptCheck, ReceiptResult
from kbgen.checks.placed_receipts import PlacedReceipt, PlacedSearch, where_it_is
from kbgen.checks.release_checks import (
    Answers,
    StatedValue,
    Verdict,
    conclude,
    postdates,
    unchecked,
)
from kbgen.checks.stated_channel import Window
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import did_you_mean, series
from kbgen.records.record import Record
from kbgen.releases.changelog_presence import is_same_release
from kbgen.results import Check

_SETTLE = "cite the lines as they are in that release, or give the receipt its own `versions`"


def check_version(record: Record, stated: StatedValue) -> CheckResult:
    releases = stated.index.releases
    named = releases.named(stated.value)
    cited_tags = {name for p in stated.receipts for name in (p.tag, *(p.outcome.sections or ()))}
    named = tuple(i for i in named if releases[i].name in cited_tags) or named
    silent = [_why_silent(record, placed, stated.value) for placed in stated.receipts]
    speaking = [placed for placed, why in zip(stated.receipts, silent, strict=True) if not why]
    if not named and speaking and all(_announces(placed, stated.value) for placed in speaking):
        answers = [(placed, Verdict("yes")) for placed in speaking]
        right = f"in {stated.value}, which has no tag at hand"
        return conclude(record, stated, answers, right, lambda _: "")
    if not named:
        fault = releases.fault or stated.index.upstream.why_unsure
        if releases.fault or releases.why_incomplete(2**62):
            return unchecked(
                record, stated, f"{stated.value} was not found: {fault.reason}", fault.hint
            )
        near = did_you_mean(stated.value, (release.version for release in releases.releases))
        hint = near or "if its tag has an unusual name, add a `tags` rule"
        return unchecked(record, stated, f"no tag and no package is named {stated.value}", hint)

    if not speaking:
        hint = "correct `versions`, or cite that version's own entry, a commit or lines"
        return unchecked(record, stated, silent[0] or "", hint)

    def answer_of(index: int) -> Answers:
        def one(placed: PlacedReceipt) -> tuple[PlacedReceipt, Verdict]:
            if placed.tag:
                return placed, Verdict("yes", index)
            found = placed.at(index)
            if found.held or found.absent:
                return placed, Verdict("yes" if found.held else "no", index)
            reason = found.reason(index)
            return placed, Verdict("unknown", why=reason.text, hint=reason.hint or _SETTLE)

        name = releases[index].name
        return gather(one, [placed for placed in speaking if placed.tag in (None, name)])

    answers_by_release = gather(answer_of, named)
    if len({tuple(verdict.answer for _, verdict in answers) for answers in answers_by_release}) > 1:
        names = " or ".join(releases[index].name for index in named[:4])
        message = f"{stated.value} may mean {names}, which differ"
        return unchecked(record, stated, message, "write the tag's whole name, or add `tags` rules")
    index = named[0]
    label = releases.label(index)

    def wrong(receipts: list[PlacedReceipt]) -> str:
        reasons = [placed.at(index).reason(index) for placed in receipts]
        if isinstance(receipts[0], PlacedSearch):
            return f"not borne out in {label}: {reasons[0].text}"
        reason = next((f" ({r.text})" for r in reasons if r.kind in ("reverted", "dropped")), "")
        cited = [placed for placed in receipts if not isinstance(placed, PlacedSearch)]
        return f"not in {label}{reason}; {where_it_is(releases, cited)}"

    check, found = conclude(record, stated, answers_by_release[0], f"in {label}", wrong)
    time = None if stated.receipts[0].is_context else releases[index].time
    if record.meta.date and time and time > Window.around(record.meta.date).end:
        found += (postdates(record, stated.line, label, time),)
    return CheckResult(check, found)


def _announces(placed: PlacedReceipt, version: str) -> bool:
    sections = placed.outcome.sections or ()
    return any(is_same_release(placed.index.releases, version, each) for each in sections)


def _why_silent(record: Record, placed: PlacedReceipt, version: str) -> str | None:
    """Why a receipt that cites a changelog is no evidence for or against a version."""
    outcome, releases = placed.outcome, placed.index.releases
    if not outcome.sections or _announces(placed, version):
        return outcome.why_no_section
    if placed.is_whole_changelog:
        return f"the changelog has no section for {version}"
    assert outcome.check.citation
    cited_for = ReceiptCheck(record, outcome.check.citation).versions
    if any(_announces(placed, named) for named in cited_for):
        return None
    # A later release still has the lines, but they were written of another.
    own = [index for each in outcome.sections for index in releases.named(each)]
    if any(index < min(own, default=0) for index in releases.named(version)):
        return None
    return f"the cited entry stands under {series(outcome.sections)}, not {version}"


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
