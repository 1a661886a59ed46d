"""Finding a quote in text, with runs of white space equal."""

import re
from collections.abc import Iterator
from itertools import accumulate, islice


def find_quote(quote: str, text: str) -> tuple[int, int] | None:
    """The first place where `quote` stands in `text`, as a slice."""
    start = text.find(quote)
    return (start, start + len(quote)) if start >= 0 else next(_places(quote, text), None)


def lines_of_quote(quote: str, text: str, most: int) -> list[tuple[int, int]]:
    """The first and last line of each place where it stands."""
    lines = (
        (text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 1)
        for start, end in islice(_places(quote, text), most)
    )
    return list(dict.fromkeys(lines))


def _places(quote: str, text: str) -> Iterator[tuple[int, int]]:
    wanted, folded = " ".join(quote.split()), " ".join(text.split())
    at = folded.find(wanted)
    if at < 0:
        return
    # Walks the words of both forms together, to turn offsets in one into offsets in the other.
    words = re.finditer(r"\S+", text)
    ends = accumulate(len(word) + 1 for word in folded.split(" "))
    word, word_end = next(words), next(ends)

    def original(offset: int) -> int:
        nonlocal word, word_end
        while offset >= word_end:
            word, word_end = next(words), next(ends)
        return word.end() - (word_end - 1 - offset)

    while at >= 0:
        yield original(at), original(at + len(wanted))
        at = folded.find(wanted, at + len(wanted))
