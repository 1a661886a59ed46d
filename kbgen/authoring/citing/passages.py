"""The lines that a path, a range or a phrase means in a tree."""

import re
from collections import Counter
from typing import NamedTuple

from kbgen.authoring.wording import some
from kbgen.errors import KbgenError
from kbgen.evidence.blob_text import BlobText, decode
from kbgen.evidence.git import diffs, grep
from kbgen.evidence.git.store import Store
from kbgen.evidence.snapshot import Snapshot
from kbgen.phrasing import did_you_mean, shorten
from kbgen.records.permalinks import is_rendered, place_label
from kbgen.tracking.quotes import cuts_a_word, find_rendered_quote, lines_of_quote


class Wanted(NamedTuple):
    path: str
    """A file, a folder, or nothing for the whole tree."""
    start: int | None = None
    end: int | None = None
    quote: str | None = None


class CitedLines(NamedTuple):
    path: str
    text: BlobText
    start: int | None
    end: int | None
    quote: str | None


def find_passage(store: Store, snapshot: Snapshot, wanted: Wanted, exact: bool) -> CitedLines:
    """Unless `exact`, a path may lack its first folders, as paths in prose do."""
    path = wanted.path.strip("/")
    entry = store.lookup(snapshot.tree, path)
    if not entry:
        path = _full_path(store, snapshot, path, exact)
        entry = store.lookup(snapshot.tree, path)
    assert entry
    if entry.is_tree and wanted.quote and wanted.start is None:
        return _search(store, snapshot, path, wanted.quote)
    text = store.text(entry.oid) if entry.is_file else None
    if not text or text.not_text:
        what = text.not_text if text else entry.what
        raise KbgenError(
            f"{path or 'that'} is {what} at {snapshot.label}", "cite lines of a text file"
        )
    if wanted.quote and is_rendered(path):
        wanted = wanted._replace(quote=_in_markup(wanted, text))
    if wanted.start is None or wanted.end is None:
        if wanted.quote:
            return _only(snapshot, wanted.quote, {path: text}, path)
        return CitedLines(path, text, None, None, None)

    start, end = wanted.start, wanted.end
    if start < 1 or end > len(text.lines):
        raise KbgenError(f"{path} has lines 1-{len(text.lines)} at {snapshot.label}")
    if not wanted.quote:
        return CitedLines(path, text, start, end, choose_quote(text, start, end))
    if not places_of(wanted.quote, BlobText("", b"\n".join(text.cut(start, end)))):
        elsewhere = [str(first) for first, _ in places_of(wanted.quote, text)]
        where = f"lines {start}-{end} of {path} at {snapshot.label}"
        raise KbgenError(
            f'"{shorten(wanted.quote)}" is not in {where}',
            f"it is at line {some(elsewhere)}" if elsewhere else "it is nowhere in that file",
        )
    return CitedLines(path, text, start, end, " ".join(wanted.quote.split()))


def _in_markup(wanted: Wanted, text: BlobText) -> str:
    """The file's own spelling of a phrase that may have been copied from the rendered page."""
    assert wanted.quote
    lines = text.cut(wanted.start, wanted.end) if wanted.start and wanted.end else text.lines
    place = find_rendered_quote(wanted.quote, whole := decode(b"\n".join(lines)))
    return whole[slice(*place)] if place else wanted.quote


def _full_path(store: Store, snapshot: Snapshot, path: str, exact: bool) -> str:
    files = diffs.files(store, snapshot.tree)
    matches = [] if exact else [file for file in files if file.endswith(f"/{path}")]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise KbgenError(f"{path} could be {some(matches)}", "give more of the path")
    name = path.rpartition("/")[2].lower()
    namesakes = [file for file in files if file.rpartition("/")[2].lower() == name]
    hint = (
        did_you_mean(path, namesakes) or "cite a file that is committed, or give words as --quote"
    )
    raise KbgenError(f"{snapshot.label} has no {path}", hint)


def _search(store: Store, snapshot: Snapshot, folder: str, phrase: str) -> CitedLines:
    pathspecs = [f":(literal){folder}"] if folder else []
    files = diffs.files(store, snapshot.tree, pathspecs)
    store.require(files.values())
    # git looks within lines, and a phrase may span two: its longest word narrows the files down.
    word = re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", max(phrase.split(), key=len))
    found = grep.count(store, snapshot.tree, word, False, pathspecs)
    texts = {path: store.text(files[path]) for path in found}
    return _only(snapshot, phrase, texts, folder or "any file")


def _only(snapshot: Snapshot, phrase: str, texts: dict[str, BlobText], where: str) -> CitedLines:
    places = [(path, *place) for path, text in texts.items() for place in places_of(phrase, text)]
    if not places:
        raise KbgenError(f'"{shorten(phrase)}" is not in {where} at {snapshot.label}')
    if len(places) > 1:
        named = [place_label(*place) for place in places]
        message = f'"{shorten(phrase)}" is in more than one place at {snapshot.label}'
        raise KbgenError(message, f"name one: {some(named)}")
    ((path, start, end),) = places
    return CitedLines(path, texts[path], start, end, " ".join(phrase.split()))


_QUOTE_CHARS = 60
_TELLING_CHARS = 12
_MOST_PLACES = 1000


def choose_quote(text: BlobText, start: int, end: int) -> str | None:
    """A few words of the first line that says something, and that the file has only once."""
    times = Counter(line.strip() for line in text.lines)
    candidates = [
        (len(words) < _TELLING_CHARS, times[line.strip()] > 1, number, words)
        for number, line in enumerate(text.cut(start, end))
        if re.search(r"\w", words := _few_words(decode(line)))
    ]
    return min(candidates)[-1] if candidates else None


def _few_words(line: str) -> str:
    # Bytes that aren't UTF-8, and control characters, could not be typed or compared.
    pieces = re.split("[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f]", line[:1000])
    words = " ".join(max(pieces, key=len).split())
    if len(words) > _QUOTE_CHARS:
        whole = (end for end in range(_QUOTE_CHARS, 0, -1) if not cuts_a_word(words, (0, end)))
        words = words[: _QUOTE_CHARS + 1].rpartition(" ")[0] or words[: next(whole, len(words))]
    return words


def places_of(phrase: str, text: BlobText) -> list[tuple[int, int]]:
    """The first and last line of its first occurrences. Runs of white space compare equal."""
    return lines_of_quote(phrase, "\n".join(map(decode, text.lines)), _MOST_PLACES)
