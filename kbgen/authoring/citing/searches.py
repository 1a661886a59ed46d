"""A search at a pinned commit, with the result that it has there."""

from collections.abc import Sequence
from typing import Any

from kbgen.authoring.citing.citer import Citer
from kbgen.authoring.resolve_ref import resolve
from kbgen.errors import KbgenError
from kbgen.phrasing import count, shorten
from kbgen.results import SearchRun

_SHOWN = 5


def cite_search(
    citer: Citer,
    pattern: str,
    paths: Sequence[str] = (),
    ignore_case: bool = False,
    expect: str | None = None,
    only_in: Sequence[str] = (),
) -> dict[str, Any]:
    """An entry of `searches`. What the user expects must hold; else it is `none` or `some`."""
    if expect and only_in:
        raise KbgenError("give --expect or --only-in, not both")
    name = citer.source()
    search: dict[str, Any] = {"pattern": pattern}
    search |= {"ignore_case": True} if ignore_case else {}
    search["at"] = _place(citer, name)
    search |= {"paths": tuple(paths)} if paths else {}

    def run(expected: object, tolerate: str | None = None) -> SearchRun:
        fields = {"searches": [search | {"expect": expected}]}
        (check,) = citer.trial(name, fields, tolerate).checks
        assert check.search
        if check.search.count is None and tolerate:
            hint = check.hint or "say what you expect, with --expect"
            raise KbgenError(f"the search could not be run: {check.message}", hint)
        return check.search

    if only_in:
        search["expect"] = {"only_in": tuple(only_in)}
    elif expect:
        word = expect.strip().lower()
        search["expect"] = int(word) if word.isascii() and word.isdigit() else word
    ran = run(search["expect"]) if "expect" in search else run("some", "search-mismatch")
    search.setdefault("expect", "some" if ran.count else "none")
    if ran.count is not None:
        files = count(ran.files or 0, "file")
        citer.notes.append(f"{count(ran.count, 'line matches', 'lines match')} in {files}")
        citer.notes += [f"{h.path}:{h.line}: {shorten(h.text)}" for h in ran.hits[:_SHOWN]]
    return search


def _place(citer: Citer, name: str) -> str:
    """The name of a pin where there is one, and otherwise a full commit id."""
    at = citer.ref(name)
    if pin := citer.base.config.sources[name].pin_name(at):
        return pin
    if tree := citer.checkout_with(""):
        at = citer.scope.at or "HEAD"
        return tree.commit(at, f"v{at}", at.removeprefix("v"))
    with citer.upstream(name) as upstream:
        found = resolve(upstream, at)
    if found.kind != "commit":
        what = "the default branch" if at == "HEAD" else at
        citer.notes.append(f"{what} is at {found.commit[:12]}")
    return found.commit
