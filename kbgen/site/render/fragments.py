"""Bodies and excerpts are slow to render, so each distinct one is rendered once."""

from collections.abc import Callable, Hashable, Mapping

from kbgen.cache import Cache, Key, Namespace

Call = tuple[Callable[..., str], tuple[Hashable, ...]]
"""A pure function and its arguments."""

RENDERED = Namespace("rendered", str)


class Fragments:
    """Starts with what is `known`, and also reads and fills `cache`, if it has one."""

    def __init__(self, known: Mapping[Call, str] | None = None, cache: Cache | None = None) -> None:
        self._html = dict(known or {})
        self._cache = cache

    def render(self, call: Call) -> str:
        html = self._html.get(call)
        if html is None and self._cache:
            html = self._cache.get(RENDERED, key_of(call), lambda: run(call))
        elif html is None:
            html = self._html[call] = run(call)
        return html


def run(call: Call) -> str:
    function, arguments = call
    return function(*arguments)


def key_of(call: Call) -> Key:
    function, arguments = call
    return function.__name__, arguments
