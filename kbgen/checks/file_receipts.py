"""Receipts that cite lines, a file or a folder at a commit."""

from kbgen import limits
from kbgen.checks.check_result import ReceiptCheck, ReceiptResult
from kbgen.evidence.blob_text import BlobText, decode
from kbgen.evidence.git.store import Store, TreeEntry
from kbgen.evidence.snapshot import Snapshot
from kbgen.evidence.unavailable import UnavailableError
from kbgen.evidence.upstream import Upstream
from kbgen.phrasing import did_you_mean, shorten
from kbgen.releases.presence import Evidence
from kbgen.releases.source_index import SourceIndex
from kbgen.results import Excerpt
from kbgen.tracking.changelogs import is_changelog
from kbgen.tracking.cited_text import CitedText
from kbgen.tracking.quotes import find_quote, find_rendered_quote, lines_of_quote, undecodable

_BY_ARCHIVE = ", by the evidence archive, which can't show that upstream has that commit"


def check_file(case: ReceiptCheck, source_index: SourceIndex) -> ReceiptResult:
    """Raises UnavailableError."""
    link, upstream = case.link, source_index.upstream
    if not link.commit:
        hint = f"`kbgen pin {case.record.file}` rewrites it"
        raise UnavailableError(
            "the link is not pinned to a commit, so its content may change", hint
        )
    found = upstream.locate(link.commit)
    if found.state == "missing":
        return case.missing(link.commit)
    fault = found.fault
    excused = case.is_context and upstream.served(link.commit)
    if found.commit and (found.state != "stray" or excused):
        try:
            outcome = _read(case, upstream, found.snapshot)._replace(time=found.commit.time)
        except UnavailableError as unread:
            fault = unread
        else:
            if found.state == "unreachable" and not excused and outcome.check.status == "verified":
                return case.unreachable(link.commit)
            return outcome
    assert fault
    package = upstream.package_for(link.commit, fault)
    if not upstream.store.lookup(package.tree, link.path) or link.kind == "tree":
        lacks = (
            "may ship only part of a folder" if link.kind == "tree" else "doesn't ship this file"
        )
        if not package.is_faithful(link.path):
            lacks = "has no copy of this file, or only a generated one"
        raise UnavailableError(f"{package.label} {lacks}, and {fault.reason}", fault.hint)
    outcome = _read(case, upstream, package)
    if outcome.check.status == "failed" and not package.is_faithful(link.path):
        reason = f"{outcome.check.message}, but the package's build may have rewritten that file"
        raise UnavailableError(f"{reason}, and {fault.reason}", fault.hint)
    return outcome


def _read(case: ReceiptCheck, upstream: Upstream, read: Snapshot) -> ReceiptResult:
    link, store = case.link, upstream.store
    where = f"{link.path} {'in' if read.package else 'at'} {read.label}"
    entry = store.lookup(read.tree, link.path)
    if not entry:
        hint = _near_path(store, read, link.path)
        return case.failed("path-missing", f"there is no {where}", hint, read)
    quote = case.quote
    # Forges show a folder at a file's form of address too.
    if entry.is_tree and link.kind != "lines" and not quote and not read.package:
        evidence = Evidence("tree", read.commit, CitedText(read, link.path, entry.oid))
        if not link.path:
            evidence = Evidence("commit", read.commit)
        return case.verified(f"the folder exists at {read.label}", evidence, read=read)
    if link.kind == "tree" and not entry.is_file and not quote:
        return case.verified(f"it exists at {read.label}, as {entry.what}", None, read=read)
    text = store.text(entry.oid) if entry.is_file else None
    if not text or text.not_text:
        what = text.not_text if text else entry.what
        hint = "cite a text file, or the commit that added this"
        return case.failed("not-text", f"{where} is {what}, not a text file", hint, read)

    excerpt = None
    total = len(text.lines)
    if link.start is not None and link.end is not None:
        if link.start < 1 or link.end > total:
            has = f"{total:,} line{'s' * (total != 1)}"
            message = f"{where} has {has}, so it has no {_lines(link.start, link.end)}"
            hint = _quote_hint(quote, text) if quote else "copy the link again at this commit"
            return case.failed("lines-out-of-range", message, hint, read)
        excerpt = _excerpt(text, link.start, link.end, quote)
    elif quote:
        # As on the changelog's web page, or pinning a link would make its quote fail.
        is_notes = is_changelog(link.path, upstream.source.changelog.path)
        if place := (find_rendered_quote if is_notes else find_quote)(quote, whole := _whole(text)):
            first, last = (whole.count("\n", 0, at) + 1 for at in place)
            excerpt = _excerpt(text, first, last, whole[slice(*place)])
    if quote and not (excerpt and excerpt.quote):
        if fault := undecodable(quote, excerpt.text if excerpt else _whole(text)):
            raise fault
        inside = f"{_lines(link.start, link.end)} of " if link.start and link.end else ""
        message = f'"{shorten(quote)}" is not in {inside}{where}'
        return case.failed("quote-missing", message, _quote_hint(quote, text), read, excerpt)

    cited = CitedText(read, link.path, entry.oid, link.start, link.end, quote)
    evidence = Evidence("lines" if link.kind == "lines" else "file", read.commit, cited)
    message = _proved(case, read) + _BY_ARCHIVE * upstream.is_archive
    return case.verified(message, evidence, None, read, excerpt)


def _proved(case: ReceiptCheck, read: Snapshot) -> str:
    link = case.link
    many = link.kind == "lines" and link.start != link.end
    thing = "these lines" if many else "this line" if link.kind == "lines" else "this file"
    s = "" if many else "s"
    quoted = f" and contain{s} the quote" if case.quote else ""
    if read.package:
        return (
            f"matches {read.label}: {thing} exist{s} there{quoted}; "
            f"that it was made from commit {link.ref[:7]} is assumed"
        )
    return f"{thing} exist{s} at commit {read.label}{quoted}"


def _excerpt(text: BlobText, start: int, end: int, quote: str | None) -> Excerpt:
    lines = text.cut(start, end)
    if len(text.data) > limits.LINE_BYTES and max(map(len, lines)) > limits.LINE_BYTES:
        reason = f"a cited line is longer than {limits.LINE_BYTES // limits.MIB} MiB"
        raise UnavailableError(reason, "cite the source that this file was generated from")
    whole = decode(b"\n".join(lines))
    return Excerpt(start, tuple(whole.split("\n")), find_quote(quote, whole) if quote else None)


def _whole(text: BlobText) -> str:
    return decode(b"\n".join(text.lines))


def _lines(start: int, end: int) -> str:
    return f"line {start}" if start == end else f"lines {start}-{end}"


def _quote_hint(quote: str, text: BlobText) -> str:
    whole = _whole(text)
    if places := lines_of_quote(quote, whole, 6):
        listed = ", ".join(_lines(*place) for place in places[:5])
        return f"it is at {listed}{' and elsewhere' if len(places) > 5 else ''}"
    if places := lines_of_quote(quote.lower(), whole.lower(), 1):
        return f"with other letter case, it is at {_lines(*places[0])}"
    return "it is nowhere in the file; copy the words again, and check the path and the commit"


def _near_path(store: Store, read: Snapshot, path: str) -> str:
    folder, known = TreeEntry(b"40000", read.tree), ""
    for name in path.split("/"):
        if not folder.is_tree:
            return f"{known[:-1]} is {folder.what}, not a folder"
        if not (child := store.child(folder, name)):
            names = [decode(other) for other in store.tree(folder.oid)]
            if near := did_you_mean(name, names):
                return near.replace("`", f"`{known}", 1)
            break
        folder, known = child, f"{known}{name}/"
    return "check the path; the file may have had another name at this commit"
