"""A finding's `versions`, held against the releases that have its evidence."""

from collections.abc import Sequence
from functools import partial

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
from kbgen.checks.whole_changelog import unbacked_section
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import did_you_mean, series
from kbgen.records.record import Record
from kbgen.releases.changelog_presence import is_same_release
from kbgen.results import Check

_END_OF_TIME = 2**62
_MOST_NAMED = 4
_CITE_ITS_OWN = "correct `versions`, or cite that version's own entry, a commit or lines"
_SETTLE = "cite the lines as they are in that release, or give the receipt its own `versions`"


def check_version(record: Record, stated: StatedValue) -> CheckResult:
    releases = stated.index.releases
    speaking = []
    silences = []
    for placed in stated.receipts:
        if silence := _why_silent(record, placed, stated.value):
            silences.append(silence)
        else:
            speaking.append(placed)
    named = _releases_meant(stated)
    if not speaking and (named or any(placed.outcome.unbacked for placed in stated.receipts)):
        return unchecked(record, stated, *silences[0])
    if not named:
        return _without_a_release(record, stated, speaking)

    by_release = gather(lambda release: _answers(speaking, release), named)
    outcomes = {tuple(verdict.answer for _, verdict in answers) for answers in by_release}
    if len(outcomes) > 1:
        names = " or ".join(releases[release].name for release in named[:_MOST_NAMED])
        message = f"{stated.value} may mean {names}, which differ"
        return unchecked(record, stated, message, "write the tag's whole name, or add `tags` rules")

    release = named[0]
    label = releases.label(release)
    check, found = conclude(
        record, stated, by_release[0], f"in {label}", partial(_why_not, release)
    )
    made = releases[release].time
    is_later = made and record.meta.date and made > Window.around(record.meta.date).end
    if made and is_later and not stated.receipts[0].is_context:
        found += (postdates(record, stated.line, label, made),)
    return CheckResult(check, found)


def _releases_meant(stated: StatedValue) -> tuple[int, ...]:
    """Where several series share the version, a cited tag or section says which is meant."""
    releases = stated.index.releases
    named = releases.named(stated.value)
    cited: set[str | None] = set()
    for placed in stated.receipts:
        cited.update((placed.tag, *(placed.outcome.sections or ())))
    return tuple(release for release in named if releases[release].name in cited) or named


def _without_a_release(
    record: Record, stated: StatedValue, speaking: Sequence[PlacedReceipt]
) -> CheckResult:
    """For a version that no tag and no package has. A changelog may yet announce it."""
    releases, version = stated.index.releases, stated.value
    if speaking and all(_announces(placed, version) for placed in speaking):
        answers = [(placed, Verdict("yes")) for placed in speaking]
        right = f"in {version}, which has no tag at hand"
        return conclude(record, stated, answers, right, lambda _: "")
    if releases.fault or releases.why_incomplete(_END_OF_TIME):
        fault = releases.fault or stated.index.upstream.why_unsure
        return unchecked(record, stated, f"{version} was not found: {fault.reason}", fault.hint)
    near = did_you_mean(version, (release.version for release in releases.releases))
    hint = near or "if its tag has an unusual name, add a `tags` rule"
    return unchecked(record, stated, f"no tag and no package is named {version}", hint)


def _answers(receipts: Sequence[PlacedReceipt], release: int) -> Answers:
    """Whether the release holds each. Another release's tag has no answer."""

    def answer(placed: PlacedReceipt) -> tuple[PlacedReceipt, Verdict]:
        if placed.tag:
            return placed, Verdict("yes", release)
        found = placed.at(release)
        if found.held:
            return placed, Verdict("yes", release)
        if found.absent:
            return placed, Verdict("no", release)
        reason = found.reason(release)
        return placed, Verdict("unknown", why=reason.text, hint=reason.hint or _SETTLE)

    name = receipts[0].index.releases[release].name
    return gather(answer, [placed for placed in receipts if placed.tag in (None, name)])


def _why_not(release: int, receipts: list[PlacedReceipt]) -> str:
    """Completes "the evidence is …" for receipts that the release lacks."""
    releases = receipts[0].index.releases
    label = releases.label(release)
    reasons = [placed.at(release).reason(release) for placed in receipts]
    if isinstance(receipts[0], PlacedSearch):
        return f"not borne out in {label}: {reasons[0].text}"
    words = f"not in {label}"
    if undone := [reason for reason in reasons if reason.kind in ("reverted", "dropped")]:
        words += f" ({undone[0].text})"
    cited = [placed for placed in receipts if not isinstance(placed, PlacedSearch)]
    return f"{words}; {where_it_is(releases, cited)}"


def _announces(placed: PlacedReceipt, version: str) -> bool:
    sections = placed.outcome.sections or ()
    return any(is_same_release(placed.index.releases, version, each) for each in sections)


def _why_silent(record: Record, placed: PlacedReceipt, version: str) -> tuple[str, str] | None:
    """Why a receipt that cites a changelog is no evidence for or against a version, and a hint."""
    outcome, releases = placed.outcome, placed.index.releases
    if _announces(placed, version):
        return None
    for section, hint in outcome.unbacked:
        if is_same_release(releases, version, section):
            return unbacked_section(section), hint
    if not outcome.sections:
        return (outcome.why_no_section, _CITE_ITS_OWN) if outcome.why_no_section else None
    if placed.is_whole_changelog:
        return f"the changelog has no section for {version}", _CITE_ITS_OWN

    assert outcome.check.citation
    cited_for = ReceiptCheck(record, outcome.check.citation).versions
    if any(_announces(placed, named) for named in cited_for):
        return None
    # A later release still has the lines, but they were written of another.
    own = [release for each in outcome.sections for release in releases.named(each)]
    if own and any(release < min(own) for release in releases.named(version)):
        return None
    return f"the cited entry stands under {series(outcome.sections)}, not {version}", _CITE_ITS_OWN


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
