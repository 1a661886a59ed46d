"""`llms.txt`: a line for each record, for language models."""

import re

from kbgen.site.render.escaping import plain
from kbgen.site.views import applicability
from kbgen.site.views.entries import PublishedRecord, PublishedRecords

_MARKUP = re.compile(r"([\\\[\]<>])")


def render(published: PublishedRecords, root: str) -> str:
    lines = [
        f"# {_text(published.config.title)}\n",
        f"> {_text(published.description)}\n",
        "Each record speaks for its date. Checks show that cited code and quoted words exist, "
        f"not that the finding is true. They last ran on {published.checked_at.date()}. "
        f"[findings.json]({root}findings.json) has every record's fields, checks and state in "
        "each release. Defects are also published as OSV records, under osv/.",
    ]
    for heading, entries in _sections(published):
        if entries:
            lines.append(f"\n## {_text(heading)}\n")
            lines += [_line(entry, root) for entry in entries]
    return "\n".join(lines) + "\n"


def _sections(published: PublishedRecords) -> list[tuple[str, list[PublishedRecord]]]:
    digests = []
    by_source: dict[str | None, list[PublishedRecord]] = {}
    for entry in published.entries:
        if entry.meta.kind == "digest":
            digests.append(entry)
        else:
            by_source.setdefault(entry.record.source, []).append(entry)
    sections = [("Digests", digests)]
    for key, source in published.sources.items():
        sections.append((source.label, by_source.get(key, [])))
    sections.append(("Other records", by_source.get(None, [])))
    return sections


def _line(entry: PublishedRecord, root: str) -> str:
    parts = [_text(entry.summary)]
    if entry.successor and not entry.current:
        parts.append(f"Read instead: {_link(entry.successor, root)}.")
    parts.append(_text(applicability.text(entry.result.states, entry.meta, entry.result.checks)))
    if facts := _facts(entry):
        parts.append(f"({', '.join(facts)})")
    return f"- {_link(entry, root)}: {' '.join(filter(None, parts))}"


def _facts(entry: PublishedRecord) -> list[str]:
    meta = entry.meta
    facts = [str(fact) for fact in (meta.date, meta.channel, meta.half) if fact]
    if meta.kind == "profile":
        facts.append("profile")
    if meta.window:
        facts.append(f"covers {meta.window.start} to {meta.window.end}")
    if meta.severity:
        facts.append(f"{meta.severity} severity")
    if entry.badge:
        facts.append(entry.badge_words.lower())
    if meta.corrections:
        facts.append(f"corrected on {max(correction.date for correction in meta.corrections)}")
    return facts


def _link(entry: PublishedRecord, root: str) -> str:
    return f"[{_text(entry.headline)}]({root}{entry.address})"


def _text(words: str) -> str:
    """Words that can't be taken for a link or a tag."""
    return _MARKUP.sub(r"\\\1", plain(words))
