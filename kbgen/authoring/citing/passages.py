"""The lines that a path, a range, a name or a phrase means in a tree."""

import re
from typing import NamedTuple

from kbgen.authoring.citing.choose_quote import choose_quote, quote_of_definition
from kbgen.authoring.citing.named_definitions import find_definition
from kbgen.authoring.wording import some
from kbgen.errors import KbgenError
from kbgen.evidence.blob_text import BlobText, decode
from kbgen.evidence.git import diffs, grep
from kbgen.evidence.git.store import Store
from kbgen.evidence.snapshot import Snapshot
from kbgen.phrasing import did_you_mean, shorten
from kbgen.records.permalinks import is_rendered, place_label
from kbgen.tracking.quotes import find_rendered_quote, lines_of_quote

# Far more than a hint lists, so that repeats on one line can't hide a second place.
_MOST_PLACES = 1000


class Wanted(NamedTuple):
    path: str
    """A file, a folder, or nothing for the whole tree."""
    start: int | None = None
    end: int | None = None
    quote: str | None = None
    name: str | None = None
    """Of a definition in the file, in the place of `start` and `end`."""


class CitedLines(NamedTuple):
    path: str
    text: BlobText
    start: int | None
    end: int | None
    quote: str | None
    definition: str | None = None
    """The whole name, if the lines were found by a name."""


def find_passage(store: Store, snapshot: Snapshot, wanted: Wanted, exact: bool) -> CitedLines:
    """Unless `exact`, a path may lack its first folders, as paths in prose do."""
    path = wanted.path.strip("/")
    entry = store.lookup(snapshot.tree, path)
    if not entry:
        path = _full_path(store, snapshot, path, exact)
        entry = store.lookup(snapshot.tree, path)
    assert entry
    if entry.is_tree and wanted.quote and wanted.start is None and not wanted.name:
        return _search_folder(store, snapshot, path, wanted.quote)
    if not entry.is_file:
        raise _not_text(snapshot, path, entry.what)
    text = store.text(entry.oid)
    if text.not_text:
        raise _not_text(snapshot, path, text.not_text)

    if wanted.name:
        return _of_definition(snapshot, path, text, wanted.name, wanted.quote)
    quote = wanted.quote
    if quote and is_rendered(path):
        quote = _as_in_markup(quote, wanted, text)
    if wanted.start is not None and wanted.end is not None:
        return _of_lines(snapshot, CitedLines(path, text, wanted.start, wanted.end, quote))
    if quote:
        return _only_place(snapshot, quote, {path: text}, path)
    return CitedLines(path, text, None, None, None)


def _not_text(snapshot: Snapshot, path: str, what: str) -> KbgenError:
    message = f"{path or 'that'} is {what} at {snapshot.label}"
    return KbgenError(message, "cite lines of a text file")


def _of_definition(
    snapshot: Snapshot, path: str, text: BlobText, name: str, quote: str | None
) -> CitedLines:
    definition = find_definition(path, text, name, quote, snapshot.label)
    quote = quote or quote_of_definition(text, definition)
    lines = CitedLines(path, text, definition.start, definition.end, quote, definition.name)
    return _of_lines(snapshot, lines)


def _of_lines(snapshot: Snapshot, lines: CitedLines) -> CitedLines:
    """Check that the lines exist and hold the quote. Without a quote, choose one."""
    path, text, start, end, quote, _ = lines
    assert start is not None and end is not None
    if start < 1 or end > len(text.lines):
        raise KbgenError(f"{path} has lines 1-{len(text.lines)} at {snapshot.label}")
    if not quote:
        return lines._replace(quote=choose_quote(text, start, end))
    if _places_of(quote, text.cut(start, end)):
        return lines._replace(quote=" ".join(quote.split()))

    hint = "it is nowhere in that file"
    if elsewhere := _places_of(quote, text.lines):
        hint = f"it is at line {some([str(first) for first, _ in elsewhere])}"
    where = f"lines {start}-{end} of {path} at {snapshot.label}"
    raise KbgenError(f'"{shorten(quote)}" is not in {where}', hint)


def _as_in_markup(phrase: str, wanted: Wanted, text: BlobText) -> str:
    """The file's own spelling of a phrase that may have been copied from the rendered page."""
    lines = text.lines
    if wanted.start and wanted.end:
        lines = text.cut(wanted.start, wanted.end)
    markup = decode(b"\n".join(lines))
    place = find_rendered_quote(phrase, markup)
    if not place:
        return phrase
    start, end = place
    return markup[start:end]


def _full_path(store: Store, snapshot: Snapshot, path: str, exact: bool) -> str:
    files = diffs.files(store, snapshot.tree)
    if not exact:
        matches = [file for file in files if file.endswith(f"/{path}")]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise KbgenError(f"{path} could be {some(matches)}", "give more of the path")
    name = path.rpartition("/")[2].lower()
    namesakes = [file for file in files if file.rpartition("/")[2].lower() == name]
    advice = "cite a file that is committed, or give words as --quote"
    raise KbgenError(f"{snapshot.label} has no {path}", did_you_mean(path, namesakes) or advice)


def _search_folder(store: Store, snapshot: Snapshot, folder: str, phrase: str) -> CitedLines:
    pathspecs = [f":(literal){folder}"] if folder else []
    files = diffs.files(store, snapshot.tree, pathspecs)
    store.require(files.values())
    # git looks within lines, and a phrase may span two: its longest word narrows the files down.
    longest_word = max(phrase.split(), key=len)
    pattern = re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", longest_word)
    paths = grep.count(store, snapshot.tree, pattern, False, pathspecs)
    texts = {path: store.text(files[path]) for path in paths}
    return _only_place(snapshot, phrase, texts, folder or "any file")


def _only_place(
    snapshot: Snapshot, phrase: str, texts: dict[str, BlobText], where: str
) -> CitedLines:
    places = []
    for path, text in texts.items():
        for start, end in _places_of(phrase, text.lines):
            places.append(CitedLines(path, text, start, end, " ".join(phrase.split())))
    if not places:
        raise KbgenError(f'"{shorten(phrase)}" is not in {where} at {snapshot.label}')
    if len(places) > 1:
        labels = [place_label(place.path, place.start, place.end) for place in places]
        message = f'"{shorten(phrase)}" is in more than one place at {snapshot.label}'
        raise KbgenError(message, f"name one: {some(labels)}")
    return places[0]


def _places_of(phrase: str, lines: list[bytes]) -> list[tuple[int, int]]:
    """The first and last line of each occurrence. Runs of white space compare equal."""
    return lines_of_quote(phrase, "\n".join(map(decode, lines)), _MOST_PLACES)
