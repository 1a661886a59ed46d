"""A search at a pinned commit, with the result that it has there."""

from collections.abc import Sequence
from typing import Any

from kbgen.authoring.citing.citer import Citer
from kbgen.errors import KbgenError
from kbgen.phrasing import count, shorten
from kbgen.results import SearchRun

# Enough to tell whether the pattern finds what was meant.
_HITS_SHOWN = 5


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
    source = citer.source()
    search: dict[str, Any] = {"pattern": pattern}
    if ignore_case:
        search["ignore_case"] = True
    search["at"] = _place(citer, source)
    if paths:
        search["paths"] = tuple(paths)

    if only_in or expect:
        search["expect"] = _expectation(expect, only_in)
        run = _run(citer, source, search)
    else:
        run = _run(citer, source, search | {"expect": "some"}, tolerate="search-mismatch")
        search["expect"] = "some" if run.count else "none"
    _note_matches(citer, run)
    return search


def _expectation(expect: str | None, only_in: Sequence[str]) -> object:
    if not expect:
        return {"only_in": tuple(only_in)}
    word = expect.strip().lower()
    if word.isascii() and word.isdigit():
        return int(word)
    return word


def _run(
    citer: Citer, source: str, search: dict[str, Any], tolerate: str | None = None
) -> SearchRun:
    (check,) = citer.trial(source, {"searches": [search]}, tolerate).checks
    assert check.search
    if check.search.count is None and tolerate:
        hint = check.hint or "say what you expect, with --expect"
        raise KbgenError(f"the search could not be run: {check.message}", hint)
    return check.search


def _note_matches(citer: Citer, run: SearchRun) -> None:
    if run.count is None:
        return
    files = count(run.files or 0, "file")
    citer.notes.append(f"{count(run.count, 'line matches', 'lines match')} in {files}")
    for hit in run.hits[:_HITS_SHOWN]:
        citer.notes.append(f"{hit.path}:{hit.line}: {shorten(hit.text)}")


def _place(citer: Citer, source: str) -> str:
    """The name of a pin where there is one, and otherwise a full commit id."""
    ref = citer.ref(source)
    if pin := citer.base.config.sources[source].pin_name(ref):
        return pin
    if tree := citer.checkout_with(""):
        return citer.commit_in(tree)
    with citer.upstream(source) as upstream:
        return citer.commit_at(upstream, ref)
