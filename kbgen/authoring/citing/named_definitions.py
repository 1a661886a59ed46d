"""The definition that `FILE::NAME` means."""

import difflib
import re
from collections.abc import Sequence

from kbgen.authoring.wording import some
from kbgen.errors import KbgenError
from kbgen.evidence.blob_text import BlobText, decode
from kbgen.phrasing import shorten
from kbgen.records.permalinks import place_label
from kbgen.tracking.definitions import Definition, ParsedFile, UnparsedError
from kbgen.tracking.quotes import find_quote

_SUGGESTIONS = 5


def find_definition(
    path: str, text: BlobText, written: str, quote: str | None, version: str
) -> Definition:
    """`written` may leave out the class, if only one has such a member. `quote` narrows it too."""
    by_lines = f"cite its lines, as {path}:FIRST-LAST, or give its words with --quote"
    try:
        definitions = ParsedFile(path, text).definitions()
    except UnparsedError as error:
        raise KbgenError(f"no name can be looked up in {path}, since {error}", by_lines) from None

    name = dotted(written)
    matches = [each for each in definitions if each.name == name]
    if not matches:
        matches = [each for each in definitions if each.name.endswith(f".{name}")]
    if not matches:
        message = f"{path} defines no `{shorten(written)}` at {version}"
        raise KbgenError(message, _nearest(name, definitions) or by_lines)
    if quote and len(matches) > 1:
        matches = [each for each in matches if _has_quote(text, each, quote)] or matches
    if len(matches) > 1:
        message = f"`{shorten(written)}` has {len(matches)} definitions in {path} at {version}"
        raise KbgenError(message, f"name one: {some(_choices(path, matches))}")
    if matches[0].has_error:
        message = f"`{matches[0].name}` doesn't parse at {version}, so its end is uncertain"
        raise KbgenError(message, by_lines)
    return matches[0]


def dotted(written: str) -> str:
    """`Client.send`, from `Client::send`, `Client#send`, `(*Client).send` or `Client.send()`."""
    name = written.strip().removesuffix("()")
    name = re.sub(r"^\(\*?(\w+)\)", r"\1", name)
    return re.sub(r"::|(?<=\w)#", ".", name)


def _has_quote(text: BlobText, definition: Definition, quote: str) -> bool:
    lines = text.cut(definition.start, definition.end)
    return bool(find_quote(quote, decode(b"\n".join(lines))))


def _choices(path: str, matches: Sequence[Definition]) -> list[str]:
    """What to type for each. Overloads share a name, so those go by their lines."""
    names = [each.name for each in matches]
    choices = []
    for each in matches:
        if names.count(each.name) == 1:
            choices.append(f"{path}::{each.name}")
        else:
            choices.append(place_label(path, each.start, each.end))
    return choices


def _nearest(name: str, definitions: Sequence[Definition]) -> str | None:
    """A hint with the names that are spelt most like `name`, or else with the file's first."""
    depth = name.count(".") + 1
    by_ending: dict[str, list[str]] = {}
    for each in definitions:
        ending = ".".join(each.name.split(".")[-depth:]).casefold()
        by_ending.setdefault(ending, []).append(each.name)
    near = []
    for ending in difflib.get_close_matches(name.casefold(), by_ending, _SUGGESTIONS):
        near += by_ending[ending]
    if near:
        return f"did you mean {some([f'`{each}`' for each in dict.fromkeys(near)])}?"
    if definitions:
        return f"it defines {some(list(dict.fromkeys(each.name for each in definitions)))}"
    return None
