"""A finding's state in each release: its signs, weighed, and then the releases that have none."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Literal

from kbgen.checks.states.affected_signs import AFFECTED_SIGNS
from kbgen.checks.states.cited_changes import by_cited_changes
from kbgen.checks.states.clear_signs import CLEAR_SIGNS
from kbgen.checks.states.doubts import DOUBTS
from kbgen.checks.states.placed_finding import PlacedFinding
from kbgen.checks.states.signs import Doubt, Sign, name_of
from kbgen.checks.states.weighing import Answer, Weighed, weigh
from kbgen.evidence.git.batching import gather
from kbgen.records.dates import spell
from kbgen.releases.release_set import ReleaseSet, add_to
from kbgen.results import Argument, ReleaseInfo, State, StateRange

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Weighing:
    finding: PlacedFinding
    signs: Sequence[Sign]
    doubts: Sequence[Doubt]
    weighed: Sequence[Weighed]

    def releases_in(self, *states: State) -> ReleaseSet:
        return ReleaseSet.union(
            each.balance.releases
            for each in self.weighed
            if each.answer and each.answer.state in states
        )


def weigh_finding(finding: PlacedFinding, from_rules: Sequence[Doubt]) -> Weighing:
    """`from_rules` are the doubts that came with the diagnostics of its range."""
    kinds = (_reviews, *AFFECTED_SIGNS, *CLEAR_SIGNS)
    found = gather(lambda kind: list(kind(finding)), kinds)
    signs = [sign for sign in chain.from_iterable(found) if sign.releases]
    doubts = list(from_rules)
    if any(sign.is_clear for sign in signs):
        doubts += chain.from_iterable(gather(lambda kind: list(kind(finding, signs)), DOUBTS))
    doubts = [doubt for doubt in doubts if doubt.releases]
    weighing = Weighing(finding, signs, doubts, weigh(signs, doubts, finding.versions.all))
    if log.isEnabledFor(logging.DEBUG):
        for each in arguments_of(weighing):
            names = " ".join(release.name for release in each.releases)
            log.debug("%s: %s: %s: %s", finding.record.id, each.side, each.reason, names)
    return weighing


def states_of(weighing: Weighing) -> tuple[StateRange, ...]:
    releases = weighing.finding.index.releases
    answers: dict[Answer, ReleaseSet] = {}
    for each in weighing.weighed:
        if each.answer:
            add_to(answers, each.answer, each.balance.releases)
    undecided = weighing.finding.versions.all - ReleaseSet.union(answers.values())
    for some, answer in _without_a_sign(weighing, undecided) if undecided else ():
        add_to(answers, answer, some & undecided)
        undecided -= some
    answer_in = {release: answer for answer, some in answers.items() for release in some}
    return tuple(
        StateRange(tuple(releases.infos[release] for release in run), *answer)
        for answer, run in groupby(releases.by_version, answer_in.__getitem__)
    )


def arguments_of(weighing: Weighing) -> tuple[Argument, ...]:
    """Every sign, and every doubt where it meets a sign that it is against."""
    finding = weighing.finding

    def listed(some: ReleaseSet) -> tuple[ReleaseInfo, ...]:
        infos = finding.index.releases.infos
        return tuple(infos[release] for release in finding.versions.in_order(some))

    arguments = []
    for sign in weighing.signs:
        if sign.is_suspicion:
            arguments.append(Argument("doubt", listed(sign.releases), None, sign.reason))
        else:
            side: Literal["affected", "clear"] = "clear" if sign.is_clear else "affected"
            releases = listed(sign.releases)
            arguments.append(Argument(side, releases, sign.ground, sign.reason, sign.is_weak))
    for doubt in weighing.doubts:
        met = ReleaseSet.union(sign.releases for sign in weighing.signs if doubt.is_against(sign))
        arguments.append(Argument("doubt", listed(doubt.releases & met), None, doubt.reason))
    return tuple(argument for argument in dict.fromkeys(arguments) if argument.releases)


def _reviews(finding: PlacedFinding) -> Iterator[Sign]:
    for release, (review, line) in finding.stated.reviewed.items():
        reason = f"this release has {name_of(review)}, made on {spell(review.date)}"
        own = ReleaseSet.of(release)
        yield Sign("review", own, review.result, "review", reason, review.version, line)


def _without_a_sign(weighing: Weighing, among: ReleaseSet) -> Iterator[tuple[ReleaseSet, Answer]]:
    """What can still be said of these releases. The first answer that names one counts."""
    finding = weighing.finding
    between = Answer("likely", "between", "it applies to an earlier and to a later release")
    yield _unread_between(weighing) - finding.stated.in_gaps, between
    yield from by_cited_changes(finding, among, weighing.releases_in("applies"))
    left_out = "the stated range leaves it out, but names no fix for it"
    yield finding.stated.in_gaps - finding.stated.said_fixed, Answer("unknown", None, left_out)
    for some, why in _why_unknown(finding):
        yield some, Answer("unknown", None, why)


def _unread_between(weighing: Weighing) -> ReleaseSet:
    """Where the code was read and is gone, that may be a backported fix, so it doesn't count."""
    finding, versions = weighing.finding, weighing.finding.versions
    applying = versions.in_order(weighing.releases_in("applies"))
    if len(applying) < 2:
        return ReleaseSet()
    lowest, highest = versions.releases[applying[0]], versions.releases[applying[-1]]
    between = versions.at_least(lowest.version) & versions.below(highest.version)
    if finding.evidence.code or finding.stated.fix_commits:
        return between & finding.code.all_unread
    return between


def _why_unknown(finding: PlacedFinding) -> Iterator[tuple[ReleaseSet, str]]:
    stated, code, everything = finding.stated, finding.code, finding.versions.all
    if finding.evidence.code:
        for why, some in code.unread.items():
            yield some, why
        if stated.reviewed_as("applies"):
            why = "it differs both from the cited code and from each release that was reviewed"
            yield everything - code.gone, why
        yield code.searches_differ, "a search gives another result there"
        yield code.gone, "the cited code is not there, but other code may do the same"
        yield everything, "the cited code differs there, and nobody has reviewed it"
    if not stated.introduced:
        why = "it is before the fix, but the finding has no `introduced` to say when this began"
        yield stated.before_a_fix | stated.below_a_fixed_version, why
    elif stated.introduced.is_unread:
        yield everything, "the link in `introduced` could not be placed in upstream's history"
    if stated.fix_commits and not finding.evidence.cites_code:
        yield everything, "it was seen to have neither the fix nor the code that the fix replaced"
    yield everything, finding.evidence.why_undecided
