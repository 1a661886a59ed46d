"""Receipts that cite lines, a file or a folder at a commit."""

from kbgen import limits
from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.evidence.blob_text import BlobText, decode
from kbgen.evidence.git.store import Store, TreeEntry
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import count, did_you_mean, shorten
from kbgen.records.permalinks import Link
from kbgen.releases.answers import Evidence
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Excerpt
from kbgen.tracking.changelogs import is_changelog
from kbgen.tracking.cited_text import CitedText
from kbgen.tracking.quotes import find_quote, find_rendered_quote, lines_of_quote, undecodable

_BY_ARCHIVE = ", by the evidence archive, which can't show that upstream has that commit"
# A quote that is in more places than this is too common for a list of them to help.
_PLACES_IN_A_HINT = 5


def check_file(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    """In git, or if that can't be read, in the commit's package. Raises UnavailableError."""
    commit, upstream = case.link.commit, source_index.upstream
    if not commit:
        reason = "the link is not pinned to a commit, so its content may change"
        raise UnavailableError(reason, f"`kbgen pin {case.record.file}` rewrites it")
    found = upstream.locate(commit)
    if found.state == "missing":
        return case.missing(commit)
    # Background may come from a fork or an open pull request, so long as upstream serves it.
    may_be_off_branch = case.is_context and upstream.served(commit)
    if not found.commit or (found.state == "stray" and not may_be_off_branch):
        assert found.fault
        return _check_in_package(case, upstream, commit, found.fault)

    try:
        outcome = _check_in(case, upstream, found.snapshot)
    except UnavailableError as fault:
        return _check_in_package(case, upstream, commit, fault)
    is_off_branch = found.state == "unreachable" and not may_be_off_branch
    if is_off_branch and outcome.check.status == "verified":
        return case.unreachable(commit)
    return outcome._replace(time=found.commit.time)


def _check_in_package(
    case: ReceiptCheck, upstream: Upstream, commit: str, git_fault: UnavailableError
) -> ReceiptResult:
    """A package leaves files out and rewrites others, so what it lacks proves little."""
    link = case.link
    package = upstream.package_for(commit, git_fault)
    is_faithful = package.is_faithful(link.path)

    def unavailable(why: str) -> UnavailableError:
        return UnavailableError(f"{why}, and {git_fault.reason}", git_fault.hint)

    if link.kind == "tree" or not upstream.store.lookup(package.tree, link.path):
        if not is_faithful:
            raise unavailable(f"{package.label} has no copy of this file, or only a generated one")
        if link.kind == "tree":
            raise unavailable(f"{package.label} may ship only part of a folder")
        raise unavailable(f"{package.label} doesn't ship this file")
    outcome = _check_in(case, upstream, package)
    if outcome.check.status == "failed" and not is_faithful:
        doubt = "but the package's build may have rewritten that file"
        raise unavailable(f"{outcome.check.message}, {doubt}")
    return outcome


def _check_in(case: ReceiptCheck, upstream: Upstream, read: Snapshot) -> ReceiptResult:
    link, store = case.link, upstream.store
    entry = store.lookup(read.tree, link.path)
    if not entry:
        hint = _near_path(store, read, link.path)
        return case.failed("path-missing", f"there is no {_where(link, read)}", hint, read)
    if not entry.is_file:
        return _check_non_file(case, read, entry)
    text = store.text(entry.oid)
    if text.not_text:
        return _not_text(case, read, text.not_text)
    return _check_text(case, upstream, read, text)


def _check_non_file(case: ReceiptCheck, read: Snapshot, entry: TreeEntry) -> ReceiptResult:
    """A folder, a symbolic link or a submodule."""
    link = case.link
    if case.quote or link.kind == "lines":
        return _not_text(case, read, entry.what)
    # Forges show a folder at a file's form of address too.
    if entry.is_tree and not read.package:
        evidence = Evidence("commit", read.commit)
        if link.path:
            evidence = Evidence("tree", read.commit, CitedText(read, link.path, entry.oid))
        return case.verified(f"the folder exists at {read.label}", evidence, read=read)
    if link.kind == "tree":
        return case.verified(f"it exists at {read.label}, as {entry.what}", None, read=read)
    return _not_text(case, read, entry.what)


def _not_text(case: ReceiptCheck, read: Snapshot, what: str) -> ReceiptResult:
    message = f"{_where(case.link, read)} is {what}, not a text file"
    return case.failed("not-text", message, "cite a text file, or the commit that added this", read)


def _check_text(
    case: ReceiptCheck, upstream: Upstream, read: Snapshot, text: BlobText
) -> ReceiptResult:
    link, quote = case.link, case.quote
    excerpt = None
    if link.start is not None and link.end is not None:
        if link.start < 1 or link.end > len(text.lines):
            return _out_of_range(case, read, text, _lines(link.start, link.end))
        excerpt = _excerpt(text, link.start, link.end, quote)
    elif quote:
        is_notes = is_changelog(link.path, upstream.source.changelog.path)
        excerpt = _excerpt_with(quote, text, is_notes)
    if quote and not (excerpt and excerpt.quote):
        return _quote_missing(case, read, text, excerpt)

    cited = CitedText(read, link.path, text.oid, link.start, link.end, quote)
    evidence = Evidence("lines" if link.kind == "lines" else "file", read.commit, cited)
    message = _proved(case, read)
    if upstream.is_archive:
        message += _BY_ARCHIVE
    return case.verified(message, evidence, None, read, excerpt)


def _out_of_range(case: ReceiptCheck, read: Snapshot, text: BlobText, lines: str) -> ReceiptResult:
    has = count(len(text.lines), "line")
    message = f"{_where(case.link, read)} has {has}, so it has no {lines}"
    hint = "copy the link again at this commit"
    if case.quote:
        hint = _quote_hint(case.quote, text)
    return case.failed("lines-out-of-range", message, hint, read)


def _quote_missing(
    case: ReceiptCheck, read: Snapshot, text: BlobText, excerpt: Excerpt | None
) -> ReceiptResult:
    link, quote = case.link, case.quote
    assert quote
    searched = excerpt.text if excerpt else _whole(text)
    if fault := undecodable(quote, searched):
        raise fault
    where = _where(link, read)
    if link.start and link.end:
        where = f"{_lines(link.start, link.end)} of {where}"
    message = f'"{shorten(quote)}" is not in {where}'
    return case.failed("quote-missing", message, _quote_hint(quote, text), read, excerpt)


def _proved(case: ReceiptCheck, read: Snapshot) -> str:
    link = case.link
    if link.kind != "lines":
        exists, contains = "this file exists", "contains"
    elif link.start == link.end:
        exists, contains = "this line exists", "contains"
    else:
        exists, contains = "these lines exist", "contain"
    quoted = f" and {contains} the quote" if case.quote else ""
    if read.package:
        assumed = f"that it was made from commit {link.ref[:7]} is assumed"
        return f"matches {read.label}: {exists} there{quoted}; {assumed}"
    return f"{exists} at commit {read.label}{quoted}"


def _excerpt_with(quote: str, text: BlobText, is_notes: bool) -> Excerpt | None:
    """The lines of a whole file that hold the quote."""
    whole = _whole(text)
    # A changelog is read as on its web page, or pinning a link would make its quote fail.
    find = find_rendered_quote if is_notes else find_quote
    place = find(quote, whole)
    if not place:
        return None
    start, end = place
    first_line = whole.count("\n", 0, start) + 1
    last_line = whole.count("\n", 0, end) + 1
    return _excerpt(text, first_line, last_line, whole[start:end])


def _excerpt(text: BlobText, start: int, end: int, quote: str | None) -> Excerpt:
    lines = text.cut(start, end)
    if len(text.data) > limits.LINE_BYTES and max(map(len, lines)) > limits.LINE_BYTES:
        reason = f"a cited line is longer than {limits.LINE_BYTES // limits.MIB} MiB"
        raise UnavailableError(reason, "cite the source that this file was generated from")
    cited = decode(b"\n".join(lines))
    place = find_quote(quote, cited) if quote else None
    return Excerpt(start, tuple(cited.split("\n")), place)


def _whole(text: BlobText) -> str:
    return decode(b"\n".join(text.lines))


def _where(link: Link, read: Snapshot) -> str:
    if read.package:
        return f"{link.path} in {read.label}"
    return f"{link.path} at {read.label}"


def _lines(start: int, end: int) -> str:
    return f"line {start}" if start == end else f"lines {start}-{end}"


def _quote_hint(quote: str, text: BlobText) -> str:
    whole = _whole(text)
    if places := lines_of_quote(quote, whole, _PLACES_IN_A_HINT + 1):
        hint = "it is at " + ", ".join(_lines(*place) for place in places[:_PLACES_IN_A_HINT])
        if len(places) > _PLACES_IN_A_HINT:
            hint += " and elsewhere"
        return hint
    if places := lines_of_quote(quote.lower(), whole.lower(), 1):
        return f"with other letter case, it is at {_lines(*places[0])}"
    return "it is nowhere in the file; copy the words again, and check the path and the commit"


def _near_path(store: Store, read: Snapshot, path: str) -> str:
    """A hint about the first step of `path` that the tree lacks."""
    folder = TreeEntry(b"40000", read.tree)
    walked = ""
    for name in path.split("/"):
        if not folder.is_tree:
            return f"{walked.removesuffix('/')} is {folder.what}, not a folder"
        child = store.child(folder, name)
        if not child:
            siblings = [decode(other) for other in store.tree(folder.oid)]
            if near := did_you_mean(name, siblings):
                return near.replace("`", f"`{walked}", 1)
            break
        folder = child
        walked += f"{name}/"
    return "check the path; the file may have had another name at this commit"
