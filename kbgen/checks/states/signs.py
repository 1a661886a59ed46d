"""Signs that a release is affected or clear, and doubts about the clear ones."""

from dataclasses import dataclass
from typing import Literal, get_args

from kbgen.records.models import Review
from kbgen.releases.release_set import ReleaseSet
from kbgen.results import Ground

ClearKind = Literal["fix-commit", "fixed-version", "fixed-review", "before-introduced"]
FIXED_ON_SOMEONES_WORD: tuple[ClearKind, ...] = ("fixed-version", "fixed-review")
FIXED: tuple[ClearKind, ...] = ("fix-commit", *FIXED_ON_SOMEONES_WORD)
CLEAR: tuple[ClearKind, ...] = get_args(ClearKind)


@dataclass(frozen=True, slots=True, eq=False)
class Sign:
    """One reason to think that some releases have a state. It knows nothing of other signs."""

    kind: str
    """Doubts name the kinds that they are against. Disputes between equal kinds are the same."""
    releases: ReleaseSet
    state: Literal["applies", "likely", "fixed", "not-yet"]
    ground: Ground
    reason: str
    """In a reader's words."""
    subject: str | None = None
    """The commit or version that it rests on, if a record can have several signs of its kind."""
    line: int = 1
    """Where the record says it."""
    is_weak: bool = False
    """It yields to any sign on the other side."""
    is_suspicion: bool = False
    """The releases may be fixed. That clears none, but keeps the finding from applying."""
    is_unread: bool = False
    """It is a suspicion only because something couldn't be read."""
    reviewed: int | None = None
    """The release whose review it rests on."""

    @property
    def is_clear(self) -> bool:
        return self.state in ("fixed", "not-yet")


@dataclass(frozen=True, slots=True, eq=False)
class Doubt:
    """A reason not to trust some clear signs in some releases."""

    releases: ReleaseSet
    reason: str
    against: tuple[str, ...]
    subject: str | None = None
    """If it is set, the doubt is only against the sign with this subject."""
    is_proof: bool = False
    """The signs are proved wrong. Otherwise they may be right, and the releases are unknown."""
    is_unread: bool = False
    """Something couldn't be read, which no review of another release makes up for."""
    is_from_the_author: bool = False
    """It rests only on the record's saying that the finding applies to one of these releases."""

    def is_against(self, sign: Sign) -> bool:
        if sign.kind not in self.against or self.subject not in (None, sign.subject):
            return False
        return sign.reviewed is None or not self.was_answered_in(sign.reviewed)

    def was_answered_in(self, reviewed: int) -> bool:
        """Whether someone who reviewed that release had this doubt before them."""
        return reviewed in self.releases and not self.is_unread


def name_of(review: Review) -> str:
    return "a model-labelled review" if review.model_labelled else "the author's review"
