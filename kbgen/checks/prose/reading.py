"""A record's sentences, each with what its links cite and the source that it speaks of."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from kbgen.checks.prose.spans import fold
from kbgen.records.config import Config, Source
from kbgen.records.permalinks import BadLinkError, Link, declared_repos, parse_link
from kbgen.records.prose import ProseField, prose_fields
from kbgen.records.record import Record
from kbgen.records.sentences import Sentence, TextLink, split_sentences

_OF_THE_PAST = ("corrections", "status_note", "not_reached")
"""These fields speak of what was wrong, or was not read, so they are not checked."""


def own_names(name: str, source: Source) -> frozenset[str]:
    """What prose and commands may call a source, folded: `geminicli` and `gemini`."""
    called = set()
    for each in (name, source.label or "", source.home or "", *source.packages):
        last_part = each.rpartition("/")[2]
        first_word = last_part.replace("-", " ").partition(" ")[0]
        called |= {fold(last_part).replace(" ", ""), fold(first_word)}
    return frozenset(called - {""})


def checked_fields(record: Record) -> list[ProseField]:
    return [f for f in prose_fields(record.meta, record.lines) if f.name not in _OF_THE_PAST]


def plain_sentences(record: Record) -> Iterator[Sentence]:
    """The sentences of a record's fields and body, with no source and nothing cited."""
    for field in checked_fields(record):
        yield from split_sentences(field.text, field.line, field.name)
    yield from split_sentences(record.body, record.body_line)


def linked_id(target: str) -> str | None:
    """The id that a link such as `#timeout` names."""
    return unquote(target[1:]).lower() if target.startswith("#") else None


class SentenceReader:
    """Reads the records of one base.

    A sentence belongs to its record's source. In a record that has none, such as a digest, it
    belongs to the one source that it links to or names, and otherwise to none.
    """

    def __init__(self, config: Config) -> None:
        self._repos = declared_repos(config)
        self._own_names = {name: own_names(name, each) for name, each in config.sources.items()}
        self._mentions = {name: _mention(name, each) for name, each in config.sources.items()}
        settings = (self._repos, self._repos.changelog_pages, self._repos.forges.keys())
        called = [(name, each.label, each.packages) for name, each in config.sources.items()]
        self.settings_hash = hashlib.sha256(ascii((settings, called)).encode()).hexdigest()
        """For a cache's key: it changes with any setting that bears on how a sentence is read."""

    def own_names(self, source: str | None) -> frozenset[str]:
        return self._own_names.get(source or "", frozenset())

    def name_pattern(self, source: str) -> re.Pattern[str]:
        """Finds the source's key or label in a sentence."""
        return self._mentions[source]

    def sentences(self, record: Record) -> list[Sentence]:
        by_id = {each.receipt.id: each.link for each in record.citations if each.receipt.id}
        sentences = []
        for sentence in plain_sentences(record):
            links = tuple(self._resolved(record, link, by_id) for link in sentence.links)
            sentence = replace(sentence, links=links)
            sentences.append(replace(sentence, source=self._source_of(record, sentence)))
        return sentences

    def sources_in(self, record: Record, sentence: Sentence) -> set[str]:
        """The sources that a sentence links to or names."""
        sources = {link.cites.source for link in sentence.links if link.cites and link.cites.source}
        words = sentence.words()
        for name in record.covers or self._mentions:
            if self._mentions[name].search(words):
                sources.add(name)
        return sources

    def _source_of(self, record: Record, sentence: Sentence) -> str | None:
        if record.source:
            return record.source
        sources = self.sources_in(record, sentence)
        return sources.pop() if len(sources) == 1 else None

    def _resolved(self, record: Record, link: TextLink, by_id: dict[str, Link]) -> TextLink:
        if name := linked_id(link.target):
            return link._replace(cites=by_id.get(name))
        if "://" not in link.target:
            return link
        try:
            return link._replace(
                cites=parse_link(link.target, self._repos.preferring(record.source))
            )
        except BadLinkError:
            return link


def _mention(name: str, source: Source) -> re.Pattern[str]:
    """Finds the source's key or label, such as `gemini-cli` or `Gemini CLI`, outside addresses."""
    spellings = []
    for each in filter(None, (name, source.label)):
        spellings.append("[ _-]".join(map(re.escape, re.split(r"[\s_-]+", each))))
    return re.compile(rf"(?<![\w/.-])(?:{'|'.join(spellings)})(?![\w-]|\.\w)", re.I)
