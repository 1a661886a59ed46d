"""A page's own part, which the theme's shell surrounds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Page:
    address: str
    title: str
    description: str
    content: str
    section: str = ""
    """The item of the header that it belongs under."""
    feed: str | None = None
    article: bool = False
