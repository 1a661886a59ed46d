"""What a receipt cites, and what can become of it in another version of the code."""

from typing import Literal, NamedTuple

from kbgen.evidence.snapshot import Snapshot
from kbgen.results import Place


class CitedText(NamedTuple):
    """Lines, a whole file or a folder, as a verified receipt cites them."""

    snapshot: Snapshot
    path: str
    blob: str
    start: int | None = None
    end: int | None = None
    quote: str | None = None

    @property
    def key(self) -> tuple[object, ...]:
        """What it is by content, whichever commit it was cited at."""
        return self.path, self.blob, self.start, self.end, self.quote


class FileVersion(NamedTuple):
    path: str
    blob: str


class Unread(NamedTuple):
    """Why kbgen didn't see what became of some text."""

    reason: str
    hint: str | None = None
    is_fault: bool = True
    """False where another run would do no better, as when a package doesn't ship the file."""


class Fate(NamedTuple):
    """What became of cited text in some releases."""

    state: Literal["same", "edited", "gone", "ambiguous", "unreadable"]
    place: Place | None = None
    """Where it is now, if it is `same` or `edited`."""
    file: FileVersion | None = None
    """The file at `place`. With no place, it is what the cited file has become."""
    quote_kept: bool | None = None
    """Whether edited text still has the receipt's quote, as whole words. None with no quote."""
    is_certain: bool = False
    """The place is beyond doubt. A common line with new neighbours may be a look-alike."""
    candidates: tuple[Place, ...] = ()
    """Other places that have the same text."""
    unread: Unread | None = None
