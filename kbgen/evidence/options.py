"""Where the checks get their evidence."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kbgen.results import RecordResult


def _silent(news: object) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Options:
    offline: bool = False
    repos: Mapping[str, str] = field(default_factory=dict)
    """By source: the path of a checkout to read, or a URL that stands in for the upstream."""
    archive: Path | None = None
    """A file from `kbgen archive`, to read instead of any upstream."""
    progress: Callable[[str], None] = _silent
    """Called with a few words on the work in hand."""
    drafts: bool = False
    """Whether drafts get states too, as they do in a preview."""
    on_receipts: Callable[[Iterable[RecordResult]], None] = _silent
    """Called once the receipts are checked, so that a build can start on their excerpts."""
