"""A finding's state in each release: of the rows of the table, the first that holds decides."""

from collections.abc import Container, Sequence
from itertools import groupby
from typing import NamedTuple

from kbgen import limits
from kbgen.checks.states import cited_changes
from kbgen.checks.states.finding_evidence import FindingEvidence
from kbgen.checks.states.range_claims import RangeVerdict
from kbgen.checks.states.same_code import CodeComparison
from kbgen.checks.states.stated_range import PlacedCommit, StatedRange
from kbgen.evidence.git.batching import gather
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import count, series
from kbgen.records.dates import spell
from kbgen.records.models import Review
from kbgen.releases.presence import still_has_replaced_code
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
    table = _Table(index, evidence, stated)
    table.reviews()
    table.disputes(verdict.disputes)
    table.fixed(verdict.contradicted)
    table.not_yet()
    table.probes()
    table.within_range()
    table.perhaps_fixed()
    table.code()
    table.between()
    table.changes()
    table.rest()
    order, infos = index.releases.by_version, index.releases.infos
    return tuple(
        StateRange(tuple(infos[position] for position in run), *answer)
        for answer, run in groupby(order, table.answers.__getitem__)
    )


class _Table:
    def __init__(self, index: SourceIndex, evidence: FindingEvidence, stated: StatedRange) -> None:
        self.index, self.evidence, self.stated = index, evidence, stated
        self.versions, self.releases = stated.versions, index.releases
        self.open = self.versions.all
        self.applying = NO_RELEASES
        self.answers: dict[int, _Answer] = {}
        self.comparison = CodeComparison()
        self.unread = NO_RELEASES
        self.why_unknown = evidence.why_undecided
        self.replaced = self._with_replaced_code()

    def decide(
        self, releases: ReleaseSet, state: State, ground: Ground | None, message: str
    ) -> None:
        decided = releases & self.open
        self.answers |= dict.fromkeys(decided, _Answer(state, ground, message))
        self.open -= decided
        if state == "applies":
            self.applying |= decided

    def reviews(self) -> None:
        for position, (review, _) in self.stated.reviewed.items():
            message = f"{_reviewer(review)} read this release on {spell(review.date)}"
            self.decide(ReleaseSet.of(position), review.result, "review", message)

    def disputes(self, disputes: Sequence[tuple[ReleaseSet, str]]) -> None:
        stated = self.stated
        for releases, why in disputes:
            self.decide(releases, "unknown", None, why)
        for commit in stated.fix_commits:
            for releases, reason in commit.presence.reasons:
                if reason.kind in ("reverted", "dropped", "maybe-reverted"):
                    why = f"the fix, {commit.id[:7]}, may have been undone: {reason.text}"
                    self.decide(
                        releases - stated.holding_a_fix - self._reviewed_as_fixed(),
                        "unknown",
                        None,
                        why,
                    )
        # On other lines than its own, a fixed version only suggests that later ones are fixed.
        for version, covered in stated.covered.items():
            doubted = covered - self.versions.on_line(version) - self.versions.named(version)
            doubted &= stated.before_a_fix - stated.holding_a_fix | self.replaced
            why = f"it is later than the fixed version {version}, but doesn't have the fix commit"
            self.decide(doubted, "unknown", None, why)
        if any(fix.version for fix in stated.fixes):
            partly = stated.holding_a_fix & stated.before_a_fix
            why = "it has one fix commit, but is before another and before the fixed version"
            self.decide(partly - ReleaseSet.union(stated.covered.values()), "unknown", None, why)

    def fixed(self, contradicted: Container[str]) -> None:
        for commit in (each for each in self.stated.fix_commits if each.id not in contradicted):
            self.decide(
                commit.presence.held, "fixed", "commit", f"it has the fix, commit {commit.id[:7]}"
            )
        by_review = {review.version: review for review, _ in self.stated.reviewed.values()}
        for version, covered in self.stated.covered.items():
            who = _reviewer(by_review[version]) if version in by_review else "the author"
            self.decide(covered, "fixed", "stated", f"{who} says that it is fixed in {version}")

    def not_yet(self) -> None:
        if start := self.stated.introduced:
            if start.commit:
                message = f"it doesn't have commit {start.commit.id[:7]}, where this began"
                self.decide(self.stated.not_started, "not-yet", "commit", message)
            else:
                message = f"the author says that it began in {start.version}"
                self.decide(self.stated.not_started, "not-yet", "stated", message)

    def probes(self) -> None:
        for version, day in self.evidence.reproduced.items():
            message = f"a probe reproduced it on this release on {spell(day)}"
            self.decide(self.versions.named(version), "applies", "probe", message)

    def within_range(self) -> None:
        stated, versions = self.stated, self.versions
        if not (start := stated.introduced):
            return
        since = f"commit {start.commit.id[:7]}" if start.commit else start.version
        since = "the beginning" if since == "0" else since
        below = ReleaseSet.union(map(versions.below, stated.covered))
        message = f"the author says that it applies from {since} until it was fixed"
        self.decide(stated.started & below, "applies", "stated", message)
        reviewed = [review.version for review in self._applying_reviews().values()]
        pins = [self.releases[position].version for position in self.evidence.pinned]
        read = ReleaseSet.union(map(versions.up_to, (*self.evidence.named, *reviewed, *pins)))
        message = f"the author says that it began with {since}, and saw it here or later"
        message = message.replace("began with the beginning", "was always so")
        self.decide(
            stated.started & (read | self.evidence.before_pin), "applies", "stated", message
        )
        self.decide(
            stated.started & stated.before_a_fix,
            "applies",
            "commit",
            "it came before the fix commit",
        )
        message = "it still has the code that the fix replaced"
        self.decide(stated.started & self.replaced, "applies", "commit", message)

    def perhaps_fixed(self) -> None:
        """A fix may be elsewhere than in the cited code, so that being the same proves nothing."""
        for commit in self.stated.fix_commits:
            held = [
                self.releases[p].version
                for p in self.releases.by_version
                if p in commit.presence.held
            ]
            suspected = commit.presence.because("maybe-picked")
            suspected |= self.versions.at_least(held[0]) if held else NO_RELEASES
            self._doubt_fix(commit, suspected - self.replaced)

    def code(self) -> None:
        evidence, code = self.evidence, self.evidence.code
        what = "the cited code is" if code.passages else "the searches give"
        same = "the same" if code.passages else "the same results"
        aside = ""
        if evidence.left_out:
            aside = (
                f" (leaving out {count(evidence.left_out, 'receipt')} that could not be checked)"
            )
        if code and self.open:
            try:
                self.comparison = code.as_at_pin(self.open & (reach := code.within_reach()))
                self.decide(
                    self.comparison.same,
                    "applies",
                    "code",
                    f"{what} {same} as the author read{aside}",
                )
                reviews = self._applying_reviews()
                matches = gather(lambda position: code.as_in(position, self.open & reach), reviews)
                for review, alike in zip(reviews.values(), matches, strict=True):
                    message = (
                        f"{what} {same} as in {review.version}, which {_reviewer(review)} read"
                    )
                    self.decide(alike, "applies", "code", message + aside)
                self.unread = self.open - reach
            except UnavailableError as fault:
                self.why_unknown = f"the cited code could not be compared: {fault.reason}"
        if evidence.cites_code:
            named = ReleaseSet.union(map(self.versions.named, evidence.named))
            self.decide(named, "applies", "stated", "the author names this release")
        message = f"the cited code was edited, but the quoted words are still in it{aside}"
        self.decide(self.comparison.quotes_kept, "likely", "code", message)

    def between(self) -> None:
        if len(self.applying) > 1 and self.open:
            order = self.releases.by_version
            places = [place for place, position in enumerate(order) if position in self.applying]
            inner = ReleaseSet.of(*order[places[0] : places[-1]])
            # Across several series, the order is only that of dates.
            inner &= self.versions.at_least(self.releases[order[places[0]]].version)
            for commit in self.stated.fix_commits:
                inner &= commit.presence.absent
            self.decide(
                inner, "likely", "between", "it applies to an earlier and to a later release"
            )

    def changes(self) -> None:
        evidence = self.evidence
        if evidence.cites_code or not self.open:
            return
        ground: Ground = "changelog" if evidence.by_changelog else "commit"
        if evidence.changes:
            found = cited_changes.of_changes(self.index, evidence.changes, self.open)
            what = "the cited change" + "s" * (len(evidence.changes) > 1)
            what += ", going by the changelog" * evidence.by_changelog
        elif tags := evidence.tags:
            found = cited_changes.of_tags(self.index, self.versions, tags)
            what = f"the changes of {series(tags) if len(tags) < 5 else 'the cited releases'}"
        else:
            return
        aside = f" ({count(evidence.left_out, 'receipt')} could not be checked)" * bool(
            evidence.left_out
        )
        self.decide(found.included, "included", ground, f"it has {what}{aside}")
        self.decide(found.not_yet, "not-yet", ground, f"it doesn't have {what}{aside}")
        self.decide(found.partly, "unknown", None, f"it has only some of {what}")

    def rest(self) -> None:
        stated = self.stated
        self.decide(
            self.unread, "unknown", None, "it has no tag, and its package was not downloaded"
        )
        for releases, why in self.comparison.doubts:
            self.decide(releases, "unknown", None, why)
        for commit in stated.fix_commits:
            self._doubt_fix(commit, self.open)
        if not stated.introduced:
            earlier = stated.before_a_fix | ReleaseSet.union(
                map(self.versions.below, stated.covered)
            )
            why = "it is before the fix, but the finding has no `introduced` to say when this began"
            self.decide(earlier, "unknown", None, why)
        if stated.fix_commits and not self.evidence.cites_code:
            self.why_unknown = "neither the fix nor the code that it replaced was found there"
        self.decide(self.open, "unknown", None, self.why_unknown)

    def _doubt_fix(self, commit: PlacedCommit, among: ReleaseSet) -> None:
        for releases, reason in commit.presence.reasons:
            why = f"it may or may not have the fix, {commit.id[:7]}: {reason.text}"
            self.decide(releases & among - commit.presence.absent, "unknown", None, why)

    def _applying_reviews(self) -> dict[int, Review]:
        reviews = self.stated.reviewed.items()
        return {position: review for position, (review, _) in reviews if review.result == "applies"}

    def _reviewed_as_fixed(self) -> ReleaseSet:
        """A review speaks for its releases whatever became of the fix commit."""
        reviewed = (
            review.version
            for review, _ in self.stated.reviewed.values()
            if review.result == "fixed"
        )
        return ReleaseSet.union(self.stated.covered[version] for version in reviewed)

    def _with_replaced_code(self) -> ReleaseSet:
        """The releases with code that a fix replaced, and no doubt about any other fix."""
        commits = self.stated.fix_commits
        among = self.stated.started | ReleaseSet.union(self.stated.covered.values())
        among -= self.stated.holding_a_fix | self.stated.before_a_fix
        among -= ReleaseSet.of(*list(among - self.releases.tagged)[: -limits.PACKAGES_EACH_WAY])
        found = gather(
            lambda commit: still_has_replaced_code(self.index, commit.id, among), commits
        )
        for commit, replaced in zip(commits, found, strict=True):
            among &= replaced | commit.presence.absent
        return among & ReleaseSet.union(found)


def _reviewer(review: Review) -> str:
    return "a language model (model-labelled)" if review.model_labelled else "the author"
