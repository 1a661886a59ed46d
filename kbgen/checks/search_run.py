"""Running a record's search on a tree, and holding the result against `expect`."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from kbgen.cache import Cache, Namespace
from kbgen.checks.search_patterns import flaw_in, why_no_match, with_tolerant_anchors
from kbgen.evidence.blob_text import decode
from kbgen.evidence.git import grep
from kbgen.evidence.git.patterns import portable
from kbgen.evidence.git.store import Store, TooLargeError
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.phrasing import shorten
from kbgen.records.models import OnlyIn, Search
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Hit

MOST_HITS = 50
_HIT_CHARS = 300
_WILDCARD = re.compile(r"[*?\[\\]")


class SearchResult(NamedTuple):
    state: Literal["holds", "differs", "vacuous", "unknown"]
    message: str
    hint: str | None = None
    files: int | None = None
    matches: int | None = None
    hits: tuple[Hit, ...] = ()
    idle_paths: tuple[str, ...] = ()
    """Those of `paths` that select no file, when others do."""


class _Found(NamedTuple):
    files: int
    matches: int
    strays: int
    """Matching lines outside `only_in`."""
    hits: list[Hit]
    idle_paths: list[str]
    misses: bool
    refusal: str
    skipped: int = 0
    rewritten: int = 0
    """Of the lines that `expect` may find too many, those in files that a build may have made."""


class Counted(NamedTuple):
    """What one pass over the distinct files of many trees found."""

    trees: list[str]
    lines: dict[str, int]
    """How many lines match in each blob that has any."""


COUNTED = Namespace("search-counted", Counted)
_FOUND = Namespace("search", _Found)
_FORM = Namespace("form", str)


def command_for(search: Search, revision: str, pathspecs: Sequence[str]) -> str:
    flags = ["-n", "-I", "-E", *(["-i"] if search.ignore_case else [])]
    paths = ["--", *pathspecs] if pathspecs else []
    return shlex.join(["git", "grep", *flags, "-e", portable(search.pattern), revision, *paths])


def pathspecs_for(paths: Sequence[str], store: Store | None = None, tree: str = "") -> list[str]:
    """Each path as git must be told it. With a tree, `app/[id]` may name a real folder."""
    specs = []
    for given in paths:
        steps = [step for step in given.split("/") if step not in ("", ".")]
        # To git, `**.py` is only `*.py`.
        path = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", "/".join(steps)) or "**"
        if ".." in steps or "\0" in path:
            continue
        if not _WILDCARD.search(path) or (store and store.lookup(tree, path)):
            plain = re.fullmatch(r"\w[\w./-]*", path)
            specs.append(path if plain else f":(literal){path}")
        else:
            specs.append(f":(glob){path}")
            if "*" not in path.rpartition("/")[2] or given.endswith("/"):
                specs.append(f":(glob){path}/**")
    return specs


def judge(search: Search, source_index: SourceIndex, read: Snapshot) -> SearchResult:
    """Raises UnavailableError."""
    if flaw := flaw_in(search.pattern):
        return SearchResult("vacuous", *flaw)
    only_in = search.expect.only_in if isinstance(search.expect, OnlyIn) else None
    key = (read.tree, read.rewritten, search.pattern, search.ignore_case, search.paths, only_in)
    found = source_index.cache.get(_FOUND, key, lambda: _run(search, only_in, source_index, read))
    where = f"{'in' if read.package else 'at'} {read.label}"
    if found.refusal:
        message = f"the pattern is not a valid extended regular expression: {found.refusal}"
        return SearchResult(
            "vacuous", message, "put a backslash before ( ) [ { + ? * to match them"
        )
    if not found.files:
        message = f"`paths` select no text file {where}"
        hint = "paths start at the repository's top; * stays within a folder and ** spans folders"
        return SearchResult("unknown" if read.package else "vacuous", message, hint, 0)
    if not found.matches and (flaw := why_no_match(search.pattern)):
        return SearchResult("vacuous", *flaw, found.files)
    if found.misses:
        message = "some lines would match but for a CRLF, a BOM, or bytes that are not UTF-8"
        hint = "leave out ^, end with [[:space:]]*$ rather than $, or match fewer characters"
        return SearchResult("unknown", message, hint, found.files)
    return _against(search, found, read, where)


def _against(search: Search, found: _Found, read: Snapshot, where: str) -> SearchResult:
    expect, count = search.expect, found.matches
    files = f"{found.files:,} file{'s' * (found.files != 1)}"
    scope = f"in the {files} shipped {where}" if read.package else f"in {files} {where}"
    scope += f" ({found.skipped:,} more not text, so not searched)" if found.skipped else ""
    result = f"{count:,} lines match" if count > 1 else f"{'1' if count else 'no'} line matches"
    if isinstance(expect, OnlyIn):
        wanted = f"matches only in {shorten(', '.join(expect.only_in), 70)}"
        too_many, too_few = found.strays > 0, count == 0
        result += f", {found.strays:,} of them elsewhere," if found.strays else ""
    else:
        wanted = str(expect)
        too_many = count > (0 if expect == "none" else count if expect == "some" else expect)
        too_few = count < (0 if expect == "none" else 1 if expect == "some" else expect)
    hits = tuple(found.hits)
    judged = SearchResult("holds", f"{result} {scope}", None, found.files, count, hits)
    if not too_many and not too_few:
        return judged._replace(idle_paths=() if read.package else tuple(found.idle_paths))
    message = f"{judged.message}; the record expects {wanted}"
    if read.package and not too_many:
        hint = "the rest may be in files that the package omits; git would settle it"
        return judged._replace(state="unknown", message=message, hint=hint)
    allowed = expect if isinstance(expect, int) else 0
    counted = found.strays if isinstance(expect, OnlyIn) else count
    if too_many and counted - found.rewritten <= allowed:
        hint = "a build may have written the files that match; git would settle it"
        return judged._replace(state="unknown", message=message, hint=hint)
    hint = "read the lines, then correct the finding, or the search's `paths` or `expect`"
    return judged._replace(state="differs", message=message, hint=hint)


def _run(
    search: Search, only_in: Sequence[str] | None, source_index: SourceIndex, read: Snapshot
) -> _Found:
    store = source_index.store

    def select(paths: Sequence[str]) -> dict[str, str]:
        specs = pathspecs_for(paths, store, read.tree)
        return source_index.tracker.files(read.tree, tuple(specs)) if specs or not paths else {}

    def count(pattern: str, as_bytes: bool = False) -> dict[str, int]:
        return grep.count(store, read.tree, pattern, search.ignore_case, specs, as_bytes)

    specs = pathspecs_for(search.paths, store, read.tree)
    if not (selected := select(search.paths)):
        return _Found(0, 0, 0, [], [], False, "")
    store.require(selected.values())
    forms = Counter(form_of(store, source_index.cache, blob) for blob in selected.values())
    counted = source_index.cache.peek(COUNTED, (search.pattern, search.ignore_case, search.paths))
    try:
        if counted and read.tree in counted.trees:
            counts = {path: counted.lines[b] for path, b in selected.items() if b in counted.lines}
        else:
            counts = count(search.pattern)
        tolerant = with_tolerant_anchors(search.pattern)
        doubtful = tolerant != search.pattern and (forms["marked"] or forms["legacy"])
        others = [count(tolerant)] if doubtful else []
        others += [count(search.pattern, as_bytes=True)] if forms["legacy"] else []
        misses = any(n > counts.get(path, 0) for more in others for path, n in more.items())
    except grep.BadPatternError as error:
        return _Found(0, 0, 0, [], [], False, str(error))
    allowed = select(only_in) if only_in else selected
    strays = [path for path in counts if path not in allowed]
    hits: list[Hit] = []
    for path in strays or counts:
        if len(hits) < MOST_HITS:
            rows = grep.hits(store, read.tree, search.pattern, search.ignore_case, path)
            hits += [
                Hit(path, n, decode(text[:_HIT_CHARS]).rstrip()) for n, text in rows[:MOST_HITS]
            ]
    if counts and not hits:
        raise UnavailableError("git gave two different answers to the search")
    return _Found(
        files=forms["plain"] + forms["marked"] + forms["legacy"],
        matches=sum(counts.values()),
        strays=sum(counts[path] for path in strays),
        hits=hits[:MOST_HITS],
        idle_paths=[path for path in search.paths if len(search.paths) > 1 and not select([path])],
        misses=misses,
        refusal="",
        skipped=forms["other"],
        rewritten=sum(
            counts[path] for path in (strays if only_in else counts) if not read.is_faithful(path)
        ),
    )


def form_of(store: Store, cache: Cache, blob: str) -> str:
    """`marked` has a BOM or CRLF, `legacy` may not be UTF-8, and `other` is not text."""
    return cache.get(_FORM, (blob,), partial(_form, store, blob))


def _form(store: Store, blob: str) -> str:
    try:
        text = store.text(blob)
        if text.not_text or not text.data:
            return "other" if text.data else "empty"
        content = text.data.decode()
    except TooLargeError:
        return "legacy"
    except UnicodeDecodeError:
        return "legacy"
    return "marked" if content.startswith("\ufeff") or "\r\n" in content else "plain"
