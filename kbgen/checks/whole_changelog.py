"""Whether a section of a changelog speaks of what a record does.

Every release has a section, so that one exists says nothing of a finding.
"""

import re
from collections.abc import Container
from dataclasses import replace

from kbgen.checks.prose.details import quotations_in
from kbgen.checks.prose.reading import plain_sentences
from kbgen.checks.prose.spans import fold
from kbgen.checks.prose.tied_names import tied_name
from kbgen.phrasing import shorten
from kbgen.records.record import Record
from kbgen.tracking.changelogs import ChangelogFile, Entry, is_changelog
from kbgen.tracking.sections import Section

_MOST_TRIED = 500
"""How many of a record's names, and how many of its quotations, are looked for."""
_FEWEST_WORDS = 3
"""A shorter quotation, such as "by default", is in many sections."""
_MOST_OFFERED = 2
_OFFERED_CHARS = 70
_STEM_LETTERS = 6
"""Words that start with the same this many letters are taken for one: `removes`, `removed`."""
# These need no backticks. `PowerShell` and `macOS` would match sections about anything.
_BARE_NAME = re.compile(r"\b(?:[a-z]+(?:[A-Z][a-z]+){2}|[A-Za-z]+_[A-Za-z])\w*")
_WORD = re.compile(r"[a-z][a-z\d]{3,}")


def unbacked_section(version: str) -> str:
    return f"the changelog's section for {version} has none of the finding's names or quotations"


class Topic:
    """What a record is about: its names, its quotations and its words."""

    def __init__(self, record: Record, own_names: Container[str]) -> None:
        names: dict[re.Pattern[str], None] = {}
        quotes = [receipt.quote for receipt in record.meta.receipts if receipt.quote]
        self._stems: set[str] = set()
        for sentence in plain_sentences(record):
            spans = [code.text for code in sentence.code]
            for span in (*spans, *_BARE_NAME.findall(sentence.text)):
                name = tied_name(span, own_names)
                if not name or is_changelog(span, None) or fold(span) in own_names:
                    continue
                if len(names) < _MOST_TRIED:
                    names[name.pattern()] = None
            quotes += quotations_in(sentence, 0, len(sentence.text))
            self._stems |= _stems(sentence.words())
        self._names = list(names)
        long_enough = (quote for quote in quotes if len(quote.split()) >= _FEWEST_WORDS)
        self._quotes = list(dict.fromkeys(long_enough))[:_MOST_TRIED]

    def entry_in(self, changelog: ChangelogFile, section: Section) -> Entry | None:
        """Of the entries that have a name or a quotation, the one that fits best."""
        entries = []
        for quote in self._quotes:
            if entry := changelog.find(quote, [section]):
                entries.append(entry._replace(excerpt=replace(entry.excerpt, quote=None)))
        for name in self._names:
            entries += changelog.entries([section], name)
        return max(entries, key=self._fit, default=None)

    def hint(self, changelog: ChangelogFile, section: Section) -> str:
        """Offers the entries that fit best: those with a name anywhere, then that section's."""
        others = [other for other in changelog.sections if other != section]
        named = {entry for name in self._names for entry in changelog.entries(others, name)}
        own = [entry for entry in changelog.entries([section]) if self._fit(entry)[0]]
        best = [
            *sorted(named, key=self._fit, reverse=True),
            *sorted(own, key=self._fit, reverse=True),
        ]
        if not best:
            return "correct `versions`, or give the receipt a `quote` from the entry that you mean"
        offers = []
        for entry in best[:_MOST_OFFERED]:
            words = shorten(entry.excerpt.text.lstrip("-*+ ").replace("**", ""), _OFFERED_CHARS)
            offers.append(f'"{words}" under {entry.section.title}')
        return f"quote the entry that you mean, and name its version: {' or '.join(offers)}"

    def _fit(self, entry: Entry) -> tuple[float, int]:
        """The words that it shares with the record, weighed against its length.

        Only the first sentence counts: the rest often explains how to migrate.
        """
        stems = _stems(re.split(r"\.\W*\s", entry.excerpt.text, maxsplit=1)[0])
        shared = len(stems & self._stems)
        return shared / (len(stems) + 1) ** 0.5, -entry.excerpt.start


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LETTERS].rstrip("sd") for word in _WORD.findall(text.lower())}
