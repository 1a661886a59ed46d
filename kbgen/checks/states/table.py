"""A finding's state in each release: of the rows of the table, the first that holds decides."""

from itertools import groupby
from typing import NamedTuple

from kbgen.checks.states import cited_changes, disputes
from kbgen.checks.states.finding_evidence import FindingEvidence
from kbgen.checks.states.range_claims import RangeVerdict
from kbgen.checks.states.same_code import CodeComparison
from kbgen.checks.states.stated_range import PlacedCommit, StatedRange
from kbgen.evidence.git.batching import gather
from kbgen.phrasing import count, series
from kbgen.records.dates import spell
from kbgen.records.models import Review
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Ground, State, StateRange


class _Answer(NamedTuple):
    state: State
    ground: Ground | None
    message: str


def states_of(
    index: SourceIndex, evidence: FindingEvidence, stated: StatedRange, verdict: RangeVerdict
) -> tuple[StateRange, ...]:
    table = _Table(index, evidence, stated, verdict)
    table.reviewed()
    table.disputed()
    table.fixed()
    table.not_yet()
    table.probed()
    table.within_stated_range()
    table.before_the_fix()
    table.same_code()
    table.named()
    table.likely()
    table.cited_changes()
    table.rest()
    order, infos = index.releases.by_version, index.releases.infos
    return tuple(
        StateRange(tuple(infos[position] for position in run), *answer)
        for answer, run in groupby(order, table.answers.__getitem__)
    )


class _Table:
    """Each public method is a row or two, and decides only releases that are still `open`."""

    def __init__(
        self,
        index: SourceIndex,
        evidence: FindingEvidence,
        stated: StatedRange,
        verdict: RangeVerdict,
    ) -> None:
        self.index, self.evidence, self.stated, self.verdict = index, evidence, stated, verdict
        self.versions, self.releases = stated.versions, index.releases
        self.open = self.versions.all
        self.applying = NO_RELEASES
        self.answers: dict[int, _Answer] = {}
        self.comparison = CodeComparison()
        self.caveat = _caveat(evidence, stated)

    def reviewed(self) -> None:
        for position, (review, _) in self.stated.reviewed.items():
            message = f"this release has {_kind_of(review)}, made on {spell(review.date)}"
            self._decide(ReleaseSet.of(position), review.result, "review", message)

    def disputed(self) -> None:
        for releases, why in self.verdict.contradictions:
            self._unknown(releases, why)
        by_code = disputes.by_code(self.index, self.stated, self.evidence)
        for releases, why in (*self.verdict.disputes, *by_code):
            self._same_as_reviewed(releases, reviews_in=releases)
            self._unknown(releases, why)

    def fixed(self) -> None:
        stated = self.stated
        for commit in stated.fix_commits:
            if commit.id not in self.verdict.contradicted:
                message = f"it has the fix, commit {commit.id[:7]}"
                self._decide(commit.presence.held, "fixed", "commit", message)
        reviews = {review.version: review for review in stated.reviewed_as("fixed").values()}
        for version, covered in stated.covered.items():
            who = _kind_of(reviews[version]) if version in reviews else "the author"
            self._decide(covered, "fixed", "stated", f"{who} says that it is fixed in {version}")

    def not_yet(self) -> None:
        start, earlier = self.stated.introduced, self.stated.not_started
        if start and start.commit:
            message = f"it doesn't have {start.name}, where this began"
            self._decide(earlier, "not-yet", "commit", message)
        elif start:
            message = f"the author says that it began in {start.name}"
            self._decide(earlier, "not-yet", "stated", message)

    def probed(self) -> None:
        for version, day in self.evidence.reproduced.items():
            message = f"a probe reproduced it on this release on {spell(day)}"
            self._decide(self.versions.named(version), "applies", "probe", message)

    def within_stated_range(self) -> None:
        stated, evidence = self.stated, self.evidence
        if not stated.introduced:
            return
        claim = f"the author says that it applies from {stated.introduced.name}"
        until_fixed = stated.started & stated.below_a_fixed_version
        self._decide(until_fixed, "applies", "stated", f"{claim} until it was fixed")
        seen = [
            *evidence.named,
            *(review.version for review in stated.reviewed_as("applies").values()),
            *(self.releases[position].version for position in evidence.pinned),
        ]
        until_seen = ReleaseSet.union(map(self.versions.up_to, seen)) | evidence.before_pin
        message = f"{claim}, and saw it here or later"
        self._decide(stated.started & until_seen, "applies", "stated", message)

    def before_the_fix(self) -> None:
        stated = self.stated
        earlier = stated.started & stated.before_a_fix
        self._decide(earlier, "applies", "commit", "it came before the fix commit")
        replaced = stated.with_replaced_code(self.index, stated.started & self.open)
        self._decide(replaced, "applies", "commit", "it still has the code that the fix replaced")
        aside = stated.on_earlier_branches(self.index, stated.started & self.open)
        message = "its branch began before the fix commit, and left the fix's files alone"
        self._decide(aside, "applies", "commit", message)
        # A fix may be elsewhere than in the cited code, so that being the same would prove nothing.
        for commit in stated.fix_commits:
            suspected = commit.presence.because("maybe-picked")
            if holding := self.versions.in_order(commit.presence.held):
                suspected |= self.versions.at_least(self.releases[holding[0]].version)
            self._may_have(commit, suspected)

    def same_code(self) -> None:
        if self.evidence.code and self.open:
            self.comparison = self.evidence.code.as_at_pin(self.open)
            message = f"{self._sameness} as in the version that the author read{self.caveat}"
            self._decide(self.comparison.same, "applies", "code", message)
            self._same_as_reviewed(self.open, reviews_in=self.releases.all)

    def named(self) -> None:
        if self.evidence.cites_code:
            named = ReleaseSet.union(map(self.versions.named, self.evidence.named))
            self._decide(named, "applies", "stated", "the author names this release")

    def likely(self) -> None:
        message = f"the cited code was edited, but the quoted words are still in it{self.caveat}"
        self._decide(self.comparison.quotes_kept, "likely", "code", message)
        if len(self.applying) < 2 or not self.open or self.stated.unread_field == "fixed":
            return
        # Across several series no versions compare, so nothing is between.
        ordered = self.versions.in_order(self.applying)
        lowest, highest = (self.releases[ordered[end]].version for end in (0, -1))
        between = self.versions.at_least(lowest) & self.versions.below(highest)
        for commit in self.stated.fix_commits:
            between &= commit.presence.absent
        message = "it applies to an earlier and to a later release"
        self._decide(between, "likely", "between", message)

    def cited_changes(self) -> None:
        evidence = self.evidence
        if evidence.cites_code or not self.open or not (evidence.changes or evidence.tags):
            return
        among = self.open | self.releases.tagged & self.versions.all
        if evidence.changes:
            found = cited_changes.of_changes(self.index, evidence.changes, among)
            what = "the cited changes" if len(evidence.changes) > 1 else "the cited change"
        else:
            found = cited_changes.of_tags(self.index, self.versions, evidence.tags)
            tags = series(evidence.tags) if len(evidence.tags) < 5 else "the cited releases"
            what = f"the changes of {tags}"
        ground: Ground = "commit"
        if evidence.by_changelog:
            ground, what = "changelog", f"{what}, going by the changelog"
        self._decide(found.included, "included", ground, f"it has {what}{self.caveat}")
        if not cited_changes.may_be_the_fix(found, self.stated, self.applying):
            self._decide(found.not_yet, "not-yet", ground, f"it doesn't have {what}{self.caveat}")
        self._unknown(found.not_yet, f"it doesn't have {what}, but that may be the fix")
        self._unknown(found.partly, f"it has only some of {what}")

    def rest(self) -> None:
        stated = self.stated
        for releases, why in self.comparison.doubts:
            self._unknown(releases, why)
        for commit in stated.fix_commits:
            self._may_have(commit, self.open)
        if not stated.introduced:
            why = "it is before the fix, but the finding has no `introduced` to say when this began"
            self._unknown(stated.before_a_fix | stated.below_a_fixed_version, why)
        if stated.unread_field:
            why = f"a link in `{stated.unread_field}` could not be placed in upstream's history"
        elif stated.fix_commits and not self.evidence.cites_code:
            why = "neither the fix nor the code that it replaced was found there"
        else:
            why = self.evidence.why_undecided
        self._unknown(self.open, why)

    def _decide(
        self, releases: ReleaseSet, state: State, ground: Ground | None, message: str
    ) -> None:
        decided = releases & self.open
        self.answers |= dict.fromkeys(decided, _Answer(state, ground, message))
        self.open -= decided
        if state == "applies":
            self.applying |= decided

    def _unknown(self, releases: ReleaseSet, why: str) -> None:
        self._decide(releases, "unknown", None, why)

    def _may_have(self, commit: PlacedCommit, among: ReleaseSet) -> None:
        for releases, reason in commit.presence.reasons:
            why = f"it may or may not have the fix, {commit.id[:7]}: {reason.text}"
            self._unknown(releases & among - commit.presence.absent, why)

    def _same_as_reviewed(self, among: ReleaseSet, reviews_in: ReleaseSet) -> None:
        code, among = self.evidence.code, among & self.open
        if not code or not among:
            return
        reviews = {p: r for p, r in self.stated.reviewed_as("applies").items() if p in reviews_in}
        matches = gather(lambda position: code.as_in(position, among), reviews)
        for review, alike in zip(reviews.values(), matches, strict=True):
            message = f"{self._sameness} as in {review.version}, which has {_kind_of(review)}"
            self._decide(alike, "applies", "code", message + self.caveat)

    @property
    def _sameness(self) -> str:
        if self.evidence.code.passages:
            return "the cited code is the same"
        return "the searches give the same results"


def _caveat(evidence: FindingEvidence, stated: StatedRange) -> str:
    """What an answer that rests on the receipts had to leave out."""
    parts = [count(evidence.left_out, "receipt")] if evidence.left_out else []
    parts += [f"a link in `{stated.unread_field}`"] if stated.unread_field else []
    return f" (leaving out {series(parts)} that could not be checked)" if parts else ""


def _kind_of(review: Review) -> str:
    return "a model-labelled review" if review.model_labelled else "the author's review"
