"""What in a receipt's note may be a quotation of its evidence."""

import re

from kbgen.records.record import Citation

# Fewer words, such as "Hooks documentation" or "stable release", label a link and quote nothing.
_FEWEST_WORDS = 5
# Each phrase costs a check.
_MOST_TRIED = 12
# An apostrophe within a word neither opens nor closes.
_QUOTED = re.compile(
    r"(?<!\w)'(.{1,1000}?)'(?!\w)|\"([^\"]+)\"|\u201c([^\u201d]+)\u201d"
    r"|\u2018(.{1,1000}?)\u2019(?!\w)"
)
_LABEL = re.compile("(?:: | [-\u2013\u2014] )")
_BETWEEN_CLAUSES = re.compile(r"[:;.] | [-\u2013\u2014] | \(|\)(?: |$)|\.\.\.|\u2026")


def phrases_in(note: str) -> list[str]:
    """What in a note may be upstream's own words, likeliest first.

    That is whatever is in quotation marks, and then the note, what follows a label such as
    "Bug fixes:", and each clause.
    """
    note = " ".join(note.split())
    phrases = ["".join(match.groups("")) for match in _QUOTED.finditer(note)]
    phrases.append(note)
    phrases += [note[label.end() :] for label in _LABEL.finditer(note)][:_MOST_TRIED]
    phrases += sorted(_BETWEEN_CLAUSES.split(note), key=len, reverse=True)
    trimmed = map(trimmed_phrase, phrases)
    long_enough = (phrase for phrase in trimmed if len(phrase.split()) >= _FEWEST_WORDS)
    return list(dict.fromkeys(long_enough))[:_MOST_TRIED]


def trimmed_phrase(phrase: str) -> str:
    return phrase.strip(" .,;\u2026'\"") or phrase


def lacks_a_quote(citation: Citation) -> bool:
    """Whether it has no quote, and a note that may hold one."""
    receipt = citation.receipt
    if citation.in_body or receipt.quote or not citation.link.traits.takes_quote:
        return False
    return bool(receipt.note and phrases_in(receipt.note))
