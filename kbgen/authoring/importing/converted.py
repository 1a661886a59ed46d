"""A record that is yet to be written, whatever format it came from."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from kbgen.authoring.importing.inputs import Input
from kbgen.records.body import body_urls
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.permalinks import BadLinkError, Link, parse_link


@dataclass(slots=True)
class Converted:
    origin: Input
    id: str = ""
    stated_id: str = ""
    fields: dict[str, Any] = field(default_factory=dict)
    extra: dict[str, Any] = field(default_factory=dict)
    body: str = ""
    digest: str = ""
    """The same for the same input, however it was saved and whatever became of the record."""
    revision: str | None = None
    """For an original that is revised under one id, which `digest` then stands for: when."""
    rests_on_history: bool = False
    """It was made with upstream's history at hand, so it replaces one that was made without."""
    untitled: bool = False
    advice: list[str] = field(default_factory=list)
    """What could not be carried over, in words that follow a count of findings."""
    problems: list[Diagnostic] = field(default_factory=list)

    def links(self) -> Iterator[Link]:
        """What it cites in repositories."""
        listed = [r if isinstance(r, str) else r["url"] for r in self.fields.get("receipts", ())]
        for url in (*listed, *(url for _, url in body_urls(self.body, 1))):
            with suppress(BadLinkError):
                if (link := parse_link(url)).home:
                    yield link
