"""The one rule that weighs signs and doubts. It reads nothing, and knows no release's files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kbgen.checks.states.signs import Doubt, Sign
from kbgen.releases.release_set import ReleaseSet
from kbgen.results import Change, Ground, State

_STRONGEST_FIRST: tuple[Ground, ...] = ("review", "probe", "commit", "code", "stated")
_ONLY_OF_ONE_RELEASE = ("review", "probe", "cited", "named")
"""Kinds of sign that no other release can share."""


class Answer(NamedTuple):
    state: State
    ground: Ground | None
    message: str
    change: Change | None = None


@dataclass(frozen=True)
class Balance:
    """The signs and doubts of releases that have just the same ones, the strongest first."""

    releases: ReleaseSet
    signs: Sequence[Sign]
    doubts: Sequence[Doubt]

    @cached_property
    def review(self) -> Sign | None:
        return next((sign for sign in self.signs if sign.kind == "review"), None)

    @cached_property
    def affected(self) -> list[Sign]:
        return [sign for sign in self.signs if not sign.is_clear and not sign.is_weak]

    @cached_property
    def clear(self) -> list[Sign]:
        """The clear signs that nothing casts doubt on."""
        return [sign for sign in self.maybe_clear if self.why_doubted(sign) is None]

    @cached_property
    def maybe_clear(self) -> list[Sign]:
        """The clear signs that aren't proved wrong."""
        return [
            sign
            for sign in self.signs
            if sign.is_clear and not any(doubt.is_proof for doubt in self.doubts_about(sign))
        ]

    @property
    def rests_on_unread(self) -> bool:
        """Whether reading what couldn't be read might decide these releases."""
        return all(
            sign.is_unread or any(doubt.is_unread for doubt in self.doubts_about(sign))
            for sign in self.maybe_clear
        )

    def doubts_about(self, sign: Sign) -> list[Doubt]:
        return [doubt for doubt in self.doubts if doubt.is_against(sign)]

    def why_doubted(self, sign: Sign) -> str | None:
        if sign.is_suspicion:
            return sign.reason
        return next((doubt.reason for doubt in self.doubts_about(sign)), None)


class Weighed(NamedTuple):
    balance: Balance
    answer: Answer | None
    """None if no sign stands."""
    is_disputed: bool = False


def weigh(signs: Sequence[Sign], doubts: Sequence[Doubt], among: ReleaseSet) -> list[Weighed]:
    """Each of the releases `among` is in exactly one of the results."""
    balances = list(_balances(sorted(signs, key=_strength), doubts, among))
    reviewed = [balance for balance in balances if balance.review]
    return [_weigh(balance, reviewed) for balance in balances]


def _weigh(here: Balance, reviewed: Sequence[Balance]) -> Weighed:
    if review := _deciding_review(here):
        return Weighed(here, _answer(review))
    if here.affected and here.maybe_clear:
        for other in reviewed:
            if answer := _settled_by(other, here):
                return Weighed(here, answer)
        return Weighed(here, _unknown(_both_reasons(here)), is_disputed=True)
    if here.clear:
        return Weighed(here, _answer(here.clear[0]))
    if here.maybe_clear:
        return Weighed(here, _unknown(here.why_doubted(here.maybe_clear[0]) or ""))
    standing = [sign for sign in here.signs if not sign.is_clear]
    if standing:
        return Weighed(here, _answer(standing[0]))
    disproofs = [doubt for sign in here.signs for doubt in here.doubts_about(sign)]
    return Weighed(here, _unknown(disproofs[0].reason) if disproofs else None)


def _deciding_review(here: Balance) -> Sign | None:
    """A review decides, unless it clears a release on which a probe reproduced the finding."""
    review = here.review
    if not review or not review.is_clear:
        return review
    was_reproduced = any(sign.kind == "probe" for sign in here.signs)
    return review if review in here.clear and not was_reproduced else None


def _settled_by(reviewed: Balance, here: Balance) -> Answer | None:
    """A review settles its own dispute in each release that has no more against its result."""
    review = _deciding_review(reviewed)
    if not review or here.review:
        return None
    if review.is_clear:
        if not _kinds(here.affected) <= _kinds(reviewed.affected):
            return None
        weighed = {sign.kind for sign in reviewed.maybe_clear}
        standing = [sign for sign in _clear_after(review, here) if sign.kind in weighed]
    else:
        shared = [sign for sign in reviewed.affected if sign.kind not in _ONLY_OF_ONE_RELEASE]
        if not shared or not _kinds(shared) <= _kinds(here.affected):
            return None
        if not _kinds(here.maybe_clear) <= _kinds(reviewed.maybe_clear):
            return None
        standing = here.affected
    if not standing:
        return None
    sign = standing[0]
    if sign.kind in ("fixed-review", "reviewed-code"):
        return _answer(sign)
    message = f"{sign.reason}, and a review of {review.subject} bears that out"
    return Answer(sign.state, sign.ground, message)


def _clear_after(review: Sign, here: Balance) -> Iterator[Sign]:
    """The signs here that agree with a clear review, and have no doubt that it didn't answer."""
    for sign in here.maybe_clear:
        doubts = here.doubts_about(sign)
        # A doubt about a fix may have ended just before the reviewed release, with another fix.
        if review.state == "not-yet":
            doubts = [each for each in doubts if not each.was_answered_in(review.releases.first)]
        if sign.state == review.state and not sign.is_suspicion and not doubts:
            yield sign


def _balances(signs: list[Sign], doubts: Sequence[Doubt], among: ReleaseSet) -> Iterator[Balance]:
    groups = [among] if among else []
    for releases in {each.releases for each in signs} | {each.releases for each in doubts}:
        parts = [part for group in groups for part in (group & releases, group - releases)]
        groups = list(filter(None, parts))
    for group in sorted(groups, key=lambda group: group.first):
        release = group.first
        own_signs = [sign for sign in signs if release in sign.releases]
        yield Balance(group, own_signs, [doubt for doubt in doubts if release in doubt.releases])


def _strength(sign: Sign) -> tuple[bool, bool, bool, int]:
    return (
        sign.is_suspicion,
        sign.is_weak,
        sign.state == "likely",
        _STRONGEST_FIRST.index(sign.ground),
    )


def _kinds(signs: Sequence[Sign]) -> set[tuple[str, str | None]]:
    return {(sign.kind, sign.subject) for sign in signs}


def _both_reasons(here: Balance) -> str:
    clear = (here.clear or here.maybe_clear)[0]
    message = f"{clear.reason}, yet {here.affected[0].reason}"
    if not clear.is_suspicion and (doubt := here.why_doubted(clear)):
        message += f"; {doubt}"
    return message


def _answer(sign: Sign) -> Answer:
    return Answer(sign.state, sign.ground, sign.reason)


def _unknown(why: str) -> Answer:
    return Answer("unknown", None, why)
