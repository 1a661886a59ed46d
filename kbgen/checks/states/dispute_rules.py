"""The diagnostics for releases about which a finding's signs disagree."""

import shlex
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from kbgen.checks.states.backport_signs import UNLISTED_BACKPORT
from kbgen.checks.states.finding_states import Weighing
from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.range_rules import CORRECT_ONE, range_problem
from kbgen.checks.states.signs import FIXED, Sign
from kbgen.checks.states.weighing import Balance, Weighed
from kbgen.records.diagnostics import Diagnostic
from kbgen.releases import ranges
from kbgen.releases.release_set import ReleaseSet

_OTHER_EVIDENCE = ("same-code", "replaced-code", "before-fix", "probe")
"""Signs that a release is affected, other than the author's word on that release."""


class Dispute(NamedTuple):
    """Releases that one review can settle."""

    releases: ReleaseSet
    to_review: int
    clear: Sign
    message: str
    is_probed: bool


def disputes_of(weighing: Weighing) -> list[Dispute]:
    """Those that the author can settle. An outage isn't one of them."""
    groups: dict[object, list[Weighed]] = {}
    for each in weighing.weighed:
        here = each.balance
        is_suspect = each.answer and each.answer.state == "unknown" and _is_backport(here)
        if (each.is_disputed or is_suspect) and not here.rests_on_unread:
            clear = (here.clear or here.maybe_clear)[0]
            against = frozenset((sign.kind, sign.subject) for sign in here.affected)
            doubts = frozenset(here.doubts_about(clear))
            groups.setdefault((against, clear.kind, clear.state, doubts), []).append(each)
    return [_dispute(weighing.finding, group) for group in groups.values()]


def dispute_problems(weighing: Weighing) -> list[Diagnostic]:
    finding = weighing.finding
    found = [*_named_but_cleared(weighing), *_probed_but_cleared(weighing)]
    for dispute in disputes_of(weighing):
        rule = "fix-unlisted" if dispute.clear.kind == UNLISTED_BACKPORT else "range-disputed"
        message = f"unknown in {_spans(finding, dispute.releases)}: {dispute.message}"
        found.append(
            finding.record.problem(rule, dispute.clear.line, message, _hint(finding, dispute))
        )
    return found


def review_command(finding_id: str, version: str, result: str) -> str:
    return shlex.join(["kbgen", "review", finding_id, "--at", version, "--result", result])


def _is_backport(here: Balance) -> bool:
    return bool(here.maybe_clear) and here.maybe_clear[0].kind == UNLISTED_BACKPORT


def _dispute(finding: PlacedFinding, group: list[Weighed]) -> Dispute:
    releases = ReleaseSet.union(each.balance.releases for each in group)
    ordered = finding.versions.in_order(releases)
    here = group[0].balance
    # A review is surest nearest to where the finding is said to begin or to end.
    is_before = (here.clear or here.maybe_clear)[0].state == "not-yet"
    to_review = ordered[-1] if is_before else ordered[0]
    here, answer, _ = next(each for each in group if to_review in each.balance.releases)
    assert answer
    is_probed = any(sign.kind == "probe" for sign in here.affected)
    return Dispute(
        releases, to_review, (here.clear or here.maybe_clear)[0], answer.message, is_probed
    )


def _hint(finding: PlacedFinding, dispute: Dispute) -> str:
    version = ranges.label(finding.index.releases.infos[dispute.to_review])
    if dispute.is_probed:
        command = review_command(finding.record.id, version, "applies")
        return f"make the probe test what the finding claims, or run `{command}`"
    command = review_command(finding.record.id, version, dispute.clear.state)
    return f"read {version}, then run `{command}`, or the same with `--result applies`"


def _spans(finding: PlacedFinding, some: ReleaseSet) -> str:
    releases = finding.index.releases
    runs = groupby(releases.by_version, lambda release: release in some)
    return ranges.spans([[releases.infos[each] for each in run] for is_in, run in runs if is_in])


def _named_but_cleared(weighing: Weighing) -> Iterator[Diagnostic]:
    """`versions` and `applies` reviews must name releases that the finding can apply to."""
    finding, record = weighing.finding, weighing.finding.record
    named = [
        ("`versions`", version, record.lines.of("versions", number))
        for number, version in enumerate(record.meta.versions)
    ]
    for review, line in finding.stated.reviewed.values():
        if review.result == "applies":
            named.append(("a review", review.version, line))
    for field, version, line in named:
        here = _balance_of(weighing, version)
        if not here:
            continue
        # A review that settles a dispute contradicts nothing.
        has_support = any(sign.kind in _OTHER_EVIDENCE for sign in here.affected)
        if here.review and (here.review.is_clear or has_support):
            continue
        kinds = _otherwise_undoubted(here)
        claim = f"{field} says that it applies to {version}"
        if kinds.intersection(FIXED):
            message = f"{claim}, which is fixed"
            yield range_problem(record, "range-invalid", line, message, CORRECT_ONE)
        elif "before-introduced" in kinds:
            message = f"{claim}, before `introduced`"
            yield record.problem("range-invalid", line, message, "correct one of them", "warning")


def _probed_but_cleared(weighing: Weighing) -> Iterator[Diagnostic]:
    record = weighing.finding.record
    for version in weighing.finding.evidence.reproduced:
        here = _balance_of(weighing, version)
        kinds = _otherwise_undoubted(here) if here and not here.review else set()
        if kinds:
            where = "fixed" if kinds.intersection(FIXED) else "before `introduced`"
            message = f"a probe reproduced it on {version}, which is {where}"
            hint = "correct the range, or make the probe test what the finding claims"
            yield record.problem(
                "range-invalid", record.lines.of("probes"), message, hint, "warning"
            )


def _balance_of(weighing: Weighing, version: str) -> Balance | None:
    own = weighing.finding.versions.named(version)
    return next((each.balance for each in weighing.weighed if own & each.balance.releases), None)


def _otherwise_undoubted(here: Balance) -> set[str]:
    """The kinds of clear sign that would stand, had nobody said that the finding applies here."""
    return {
        sign.kind
        for sign in here.maybe_clear
        if not sign.is_suspicion
        and all(doubt.is_from_the_author for doubt in here.doubts_about(sign))
    }
