"""A quote for lines that the user cited without one."""

import re
from collections import Counter

from kbgen.evidence.blob_text import BlobText, decode
from kbgen.tracking.definitions import Definition
from kbgen.tracking.quotes import cuts_a_word

# A quote is a few words: it fits on a line of the record, and copies little of upstream's work.
_QUOTE_CHARS = 60
# A shorter line, such as `else:` or `return x`, says nothing of which code is meant.
_TELLING_CHARS = 12
# The rest of a longer line is generated code, and not worth searching.
_LINE_CHARS = 1000
# Bytes that aren't UTF-8, and control characters, could not be typed or compared.
_UNTYPEABLE = re.compile("[\ufffd\x00-\x08\x0e-\x1f\x7f-\x9f]")


def choose_quote(text: BlobText, start: int, end: int) -> str | None:
    """A few words of the first line that says something, and that the file has only once."""
    times_in_file = Counter(line.strip() for line in text.lines)
    ranked = []
    for number, line in enumerate(text.cut(start, end)):
        words = _few_words(decode(line))
        if re.search(r"\w", words):
            is_short = len(words) < _TELLING_CHARS
            is_repeated = times_in_file[line.strip()] > 1
            ranked.append((is_short, is_repeated, number, words))
    if not ranked:
        return None
    *_, best = min(ranked)
    return best


def quote_of_definition(text: BlobText, definition: Definition) -> str | None:
    """The start of the line that names it, and not a decorator above that."""
    own_name = definition.name.rpartition(".")[2]
    mention = re.compile(rf"(?<![\w@.]){re.escape(own_name)}(?!\w)")
    for line in text.cut(definition.start, definition.end):
        words = _few_words(decode(line))
        if mention.search(words) and not words.startswith(("@", "#[")):
            return words
    return None


def _few_words(line: str) -> str:
    longest_piece = max(_UNTYPEABLE.split(line[:_LINE_CHARS]), key=len)
    words = " ".join(longest_piece.split())
    if len(words) <= _QUOTE_CHARS:
        return words
    up_to_a_space = words[: _QUOTE_CHARS + 1].rpartition(" ")[0]
    if up_to_a_space:
        return up_to_a_space
    for end in range(_QUOTE_CHARS, 0, -1):
        if not cuts_a_word(words, (0, end)):
            return words[:end]
    return words
