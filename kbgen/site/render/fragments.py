"""Bodies and excerpts are slow to render, so each distinct one is rendered once."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

import markdown_it
import pygments

from kbgen.cache import Cache, Namespace
from kbgen.site import workers

Call = tuple[Callable[..., str], tuple[Hashable, ...]]
"""A pure function and its arguments."""

_RENDERED = Namespace("rendered", str)


def page_cache(folder: Path, base: Path) -> Cache:
    """The excerpts and bodies that the last build of the base at `base` rendered."""
    path = folder / "site" / f"{hashlib.sha256(bytes(base)).hexdigest()[:16]}.sqlite"
    return Cache(path, (pygments.__version__, markdown_it.__version__), prune=True)


class Fragments:
    def __init__(self) -> None:
        self._html: dict[Call, str] = {}

    def render(self, call: Call) -> str:
        if (html := self._html.get(call)) is None:
            html = self._html[call] = call[0](*call[1])
        return html

    def prepare(self, calls: Iterable[Call], cache: Cache) -> None:
        """Take these from the cache, and render what it lacks on every core."""
        missing = []
        for call in dict.fromkeys(calls):
            if (html := cache.peek(_RENDERED, _key(call))) is None:
                missing.append(call)
            else:
                self._html[call] = html
        with workers.mapped(self.render, missing) as results:
            for call, html in zip(missing, results(), strict=True):
                self._html[call] = html
                cache.put(_RENDERED, _key(call), html)


def _key(call: Call) -> tuple[object, ...]:
    return call[0].__name__, call[1]
