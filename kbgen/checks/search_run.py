"""Running a record's search on a tree, and holding the result against `expect`."""

import re
import shlex
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from kbgen.checks.results import Hit
from kbgen.checks.subject import Subject
from kbgen.evidence import grep
from kbgen.evidence.faults import UnavailableError
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.store import Store
from kbgen.evidence.text import decode
from kbgen.records.diagnostics import shorten
from kbgen.records.models import OnlyIn, Search

MOST_HITS = 50
_HIT_CHARS = 300
_WILDCARD = re.compile(r"[*?\[\\]")
# Outside brackets, where a backslash or a dollar is only itself.
_TOKENS = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|\\.|\(\?|.", re.S)
_NOT_POSIX = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\t": "[[:blank:]]",
    r"\n": "a search for each line",
    r"\r": "[[:space:]]",
    "(?": "plain groups, and `ignore_case`",
}


class Judged(NamedTuple):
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
    hits: list[list[Any]]
    idle_paths: list[str]
    misses_crlf: bool
    refusal: str


def flaw_in(pattern: str) -> Judged | None:
    """Why the pattern can't mean what it seems to, whatever it is run on."""
    if not pattern.strip() or "\n" in pattern or "\0" in pattern:
        message = "the pattern is empty or holds a line break, and git matches one line at a time"
        return Judged("vacuous", message, "write it on one line, in single quotes")
    if re.search("[\x01-\x08\x0b-\x1f]", pattern):
        hint = "in double quotes YAML turns \\b into a backspace; use single quotes"
        return Judged("vacuous", "the pattern holds a control character", hint)
    for token in _TOKENS.findall(pattern):
        if token in _NOT_POSIX:
            message = f"`{token}` has no such meaning in an extended regular expression"
            return Judged("vacuous", message, f"use {_NOT_POSIX[token]}")
        if token.startswith("[") and (escape := re.search(r"(?<!\\)\\[dws]", token)):
            message = f"inside brackets `{escape[0]}` is a backslash and a letter"
            return Judged("vacuous", message, "use [:digit:], [:alnum:] or [:space:] there")
    return None


def command_for(search: Search, revision: str, pathspecs: Sequence[str]) -> str:
    flags = ["-n", "-I", "-E", *(["-i"] if search.ignore_case else [])]
    paths = ["--", *pathspecs] if pathspecs else []
    return shlex.join(["git", "grep", *flags, "-e", search.pattern, revision, *paths])


def pathspecs_for(paths: Sequence[str], store: Store | None = None, tree: str = "") -> list[str]:
    """Each path as git must be told it. With a tree, `app/[id]` may name a real folder."""
    specs = []
    for given in paths:
        steps = [step for step in given.split("/") if step not in ("", ".")]
        path = "/".join(steps) or "**"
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


def judge(search: Search, subject: Subject, read: Snapshot) -> Judged:
    """Raises UnavailableError."""
    if flaw := flaw_in(search.pattern):
        return flaw
    only_in = search.expect.only_in if isinstance(search.expect, OnlyIn) else None
    key = ("search", read.tree, search.pattern, search.ignore_case, search.paths, only_in)
    row: list[Any] = subject.memo.get(key, lambda: list(_run(search, only_in, subject, read)))
    found = _Found(*row)
    where = f"{'in' if read.package else 'at'} {read.label}"
    if found.refusal:
        message = f"the pattern is not a valid extended regular expression: {found.refusal}"
        return Judged("vacuous", message, "put a backslash before ( ) [ { + ? * to match them")
    if not found.files:
        message = f"`paths` select no text file {where}"
        hint = "paths start at the repository's top; * stays within a folder and ** spans folders"
        return Judged("unknown" if read.package else "vacuous", message, hint, 0)
    # ` \| ` and `\|\|` are how a shell's pipe and an operator are written on purpose.
    if not found.matches and re.search(r"(?<![\s|\\])\\\|(?![\s$]|\\\||$)", search.pattern):
        message = "`\\|` matches a bar in an extended expression, so no alternative was tried"
        return Judged("vacuous", message, "write | for alternatives, or [|] for a bar", found.files)
    if found.misses_crlf:
        message = "`$` misses lines that end in CRLF, and some that would match do"
        return Judged("unknown", message, "write [[:space:]]*$", found.files)
    return _against(search, found, read, where)


def _against(search: Search, found: _Found, read: Snapshot, where: str) -> Judged:
    expect, count = search.expect, found.matches
    files = f"{found.files:,} file{'s' * (found.files != 1)}"
    scope = f"in the {files} shipped {where}" if read.package else f"in {files} {where}"
    result = f"{count:,} lines match" if count > 1 else f"{'1' if count else 'no'} line matches"
    if isinstance(expect, OnlyIn):
        wanted = f"matches only in {shorten(', '.join(expect.only_in), 70)}"
        too_many, too_few = found.strays > 0, count == 0
        result += f", {found.strays:,} of them elsewhere," if found.strays else ""
    else:
        wanted = str(expect)
        too_many = count > (0 if expect == "none" else count if expect == "some" else expect)
        too_few = count < (0 if expect == "none" else 1 if expect == "some" else expect)
    hits = tuple(Hit(*row) for row in found.hits)
    judged = Judged("holds", f"{result} {scope}", None, found.files, count, hits)
    if not too_many and not too_few:
        return judged._replace(idle_paths=() if read.package else tuple(found.idle_paths))
    message = f"{judged.message}; the record expects {wanted}"
    if read.package and not too_many:
        hint = "the rest may be in files that the package omits; git would settle it"
        return judged._replace(state="unknown", message=message, hint=hint)
    hint = "read the lines, then correct the finding, or the search's `paths` or `expect`"
    return judged._replace(state="differs", message=message, hint=hint)


def _run(search: Search, only_in: Sequence[str] | None, subject: Subject, read: Snapshot) -> _Found:
    store = subject.store

    def select(paths: Sequence[str]) -> dict[str, str]:
        specs = pathspecs_for(paths, store, read.tree)
        return subject.files(read.tree, tuple(specs)) if specs or not paths else {}

    def count(pattern: str) -> dict[str, int]:
        return grep.count(store, read.tree, pattern, search.ignore_case, specs)

    specs = pathspecs_for(search.paths, store, read.tree)
    if not (selected := select(search.paths)):
        return _Found(0, 0, 0, [], [], False, "")
    store.require(selected.values())
    try:
        counts = count(search.pattern)
        tokens = _TOKENS.findall(search.pattern)
        tolerant = "".join("\r?$" if token == "$" else token for token in tokens)
        misses_crlf = "$" in tokens and count(tolerant) != counts
    except grep.BadPatternError as error:
        return _Found(0, 0, 0, [], [], False, str(error))
    allowed = select(only_in) if only_in else selected
    strays = [path for path in counts if path not in allowed]
    hits: list[list[Any]] = []
    for path in strays or counts:
        if len(hits) < MOST_HITS:
            rows = grep.hits(store, read.tree, search.pattern, search.ignore_case, path)
            hits += [[path, n, decode(text[:_HIT_CHARS]).rstrip()] for n, text in rows[:MOST_HITS]]
    if counts and not hits:
        raise UnavailableError("git gave two different answers to the search")
    return _Found(
        files=subject.memo.get(("text files", read.tree, specs), lambda: len(count(""))),
        matches=sum(counts.values()),
        strays=sum(counts[path] for path in strays),
        hits=hits[:MOST_HITS],
        idle_paths=[path for path in search.paths if len(search.paths) > 1 and not select([path])],
        misses_crlf=misses_crlf,
        refusal="",
    )
