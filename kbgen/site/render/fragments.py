"""Bodies and excerpts are slow to render, so each distinct one is rendered once."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVarTuple

import markdown_it
import pygments

from kbgen.cache import Cache

Args = TypeVarTuple("Args")

_IN_MEMORY = 5000


def page_cache(folder: Path, base: Path) -> Cache:
    """The excerpts and bodies that the last build of the base at `base` rendered."""
    path = folder / "site" / f"{hashlib.sha256(bytes(base)).hexdigest()[:16]}.sqlite"
    return Cache(path, (pygments.__version__, markdown_it.__version__), prune=True)


class Fragments:
    """With no `cache` they are kept in memory, and any thread may ask."""

    def __init__(self, cache: Cache | None = None) -> None:
        self._render: Callable[..., str] = cache.render if cache else lru_cache(_IN_MEMORY)(_call)

    def render(self, function: Callable[[*Args], str], *args: *Args) -> str:
        """The text that a pure function makes of its arguments."""
        return self._render(function, *args)


def _call(function: Callable[..., str], *args: object) -> str:
    return function(*args)
