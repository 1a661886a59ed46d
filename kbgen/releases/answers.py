"""The question "which releases hold this evidence?", and its answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kbgen.evidence.unavailable import UnavailableError
from kbgen.releases.release_set import NO_RELEASES, ReleaseSet
from kbgen.tracking.cited_text import CitedText

ReasonKind = Literal[
    "pinned",  # Held: the release was made from the very commit.
    "ancestor",  # Held: it descends from the commit.
    "picked",  # Held: another commit made the same change.
    "same",  # Held: it has the same lines, file or folder.
    "announced",  # Held: its changelog section, or an earlier one, has the cited text.
    "announced-later",  # Absent: the cited text stands in a later version's section.
    "never-arrived",  # Absent: no commit in it made the change.
    "reverted",  # Absent: a commit undid the change.
    "dropped",  # Absent: a merge left the change out.
    "gone",  # Absent: the lines, file or folder are nowhere in it.
    "changed",  # Unknown: the lines were edited, or can't be told from others.
    "maybe-picked",  # Unknown: a commit in it may have made the change.
    "maybe-reverted",  # Unknown: the change arrived, and may have been undone.
    "undecidable",  # Unknown: this kind of evidence can't be placed there, or it wasn't searched.
    "unreadable",  # Unknown: something that should have been readable was not.
]
_HELD = ("pinned", "ancestor", "picked", "same", "announced")
_ABSENT = ("never-arrived", "reverted", "dropped", "gone", "announced-later")


class Evidence(NamedTuple):
    """What a receipt gives the release checks. `unread` is a receipt that is itself unchecked."""

    kind: Literal["commit", "lines", "file", "tree", "tag", "unread"]
    commit: str | None = None
    cited: CitedText | None = None
    tag: str | None = None
    sections: tuple[str, ...] = ()
    """The versions under whose changelog headings the cited text stands."""
    entry_changes: tuple[tuple[str, ...], ...] = ()
    """The commits of each change that the cited changelog entry names, oldest first."""
    undone_in: tuple[str, ...] = ()
    """Later versions with a changelog entry that may undo the cited one."""
    earlier: tuple[str, ...] = ()
    """For a pull request that no merge stands for, the commits before `commit`, oldest first."""


class Reason(NamedTuple):
    kind: ReasonKind
    text: str
    """For a reader, to stand in brackets after a release's name."""
    hint: str | None = None

    @classmethod
    def unreadable(cls, fault: UnavailableError) -> "Reason":
        return cls("unreadable", fault.reason, fault.hint)


ReasonFor = tuple[ReleaseSet, Reason]
"""Some releases, and the reason for their answer."""
_NOT_ASKED = Reason("undecidable", "it was not looked at")


@dataclass(frozen=True, slots=True)
class Presence:
    held: ReleaseSet
    absent: ReleaseSet
    """Proved. Every other release is unknown."""
    reasons: tuple[ReasonFor, ...]
    """Each release that was asked about is in exactly one of these."""

    @classmethod
    def of(cls, reasons: Iterable[ReasonFor], among: ReleaseSet) -> "Presence":
        """For each of `among`, the first reason that names it decides."""
        parts: dict[Reason, ReleaseSet] = {}
        for releases, reason in reasons:
            if releases := releases & among:
                parts[reason] = parts.get(reason, NO_RELEASES) | releases
                among -= releases
        held, absent = (
            ReleaseSet.union(some for reason, some in parts.items() if reason.kind in kinds)
            for kinds in (_HELD, _ABSENT)
        )
        return cls(held, absent, tuple((some, reason) for reason, some in parts.items()))

    def reason(self, release: int) -> Reason:
        return next((reason for some, reason in self.reasons if release in some), _NOT_ASKED)

    def because(self, *kinds: ReasonKind) -> ReleaseSet:
        """The releases whose reason is of one of these kinds."""
        return ReleaseSet.union(some for some, reason in self.reasons if reason.kind in kinds)
