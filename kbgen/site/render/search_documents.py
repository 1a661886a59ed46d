"""What search knows. Pagefind reads a lean document per record, not the pages themselves."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from kbgen.records.dates import spell
from kbgen.site.render import markdown
from kbgen.site.render.escaping import brief, plain
from kbgen.site.render.excerpts import published
from kbgen.site.views import wording
from kbgen.site.views.entries import PublishedRecord, PublishedRecords

# search.js splits queries by the same rule, and cuts a result's text at the same mark.
_NAME = re.compile(r"\w+(?:[./:@-]+\w+)*")
_JOINT = re.compile(r"([./:@-]+)")
_END_OF_TEXT = "\u00b6\u00b6"
_LONGEST_NAME = 200

SearchDocument = str


def facets(catalog: PublishedRecords) -> list[dict[str, object]]:
    """The filters in their order, each with its values' words."""
    unstated = {wording.NOT_STATED: "Not stated"}
    days = {entry.meta.date.replace(day=1) for entry in catalog.entries if entry.meta.date}
    months = {f"{day:%Y-%m}": spell(day)[2:] for day in sorted(days, reverse=True)}
    sources = {source.key: source.label for source in catalog.sources.values()}
    kinds = {"finding": "Finding", "guide": "Guide", "page": "Page"}
    questions = {
        f"{key}:{number}": plain(question)
        for key, source in catalog.config.sources.items()
        for number, question in source.questions.items()
    }
    return [
        {"name": name, "title": title, "words": list(words.items()), "listed": name != "question"}
        for name, title, words in (
            ("source", "Source", sources | unstated),
            ("half", "Half", wording.HALVES | unstated),
            ("channel", "Channel", wording.CHANNELS | unstated),
            ("evidence", "Evidence", wording.EVIDENCE),
            ("date", "Date", months | unstated),
            ("tag", "Tag", {}),
            ("kind", "Kind", kinds),
            ("question", "Question", questions),
        )
    ]


def record_document(entry: PublishedRecord) -> str:
    meta = entry.meta
    finding = meta.kind == "finding"
    unstated = wording.NOT_STATED if finding else None
    filters = [
        ("kind", meta.kind),
        ("source", entry.source.key if entry.source else unstated),
        ("half", meta.half or unstated),
        ("channel", meta.channel or unstated),
        ("evidence", entry.evidence if finding or entry.evidence != "none" else None),
        ("date", f"{meta.date:%Y-%m}" if meta.date else wording.NOT_STATED),
        *(("tag", plain(tag)) for tag in meta.tags),
        *(("question", f"{entry.source.key}:{key}") for key in meta.questions if entry.source),
    ]
    summary = brief(entry.summary, 320)
    fields = {
        "title": " ".join(entry.title.split()),
        "id": entry.address.split("/")[1],
        "summary": summary,
        "day": str(meta.date or ""),
        "status": "" if entry.current else meta.status.capitalize(),
    }
    blocks = [
        (10, plain(entry.title)),
        (2 if meta.consequence else 0.1, plain(summary)),
        (1, " ".join([markdown.text_of(entry.body), *map(plain, _notes(entry))])),
        (0.5, " ".join(_evidence(entry))),
    ]
    return _document(fields, filters, blocks)


def page_document(address: str, title: str, html: str) -> str:
    """For one of the base's own pages."""
    blocks = [(10.0, title), (0.5, markdown.text_of(html))]
    return _document({"title": title, "page": address}, [("kind", "page")], blocks)


def names_in(text: str) -> Iterator[str]:
    """Each name that an engineer might type: `a/b.py` gives itself, `b.py`, `a/b`, `a`, and so on.

    Pagefind splits text only at spaces, so it would know `f(some_name)` as `fsome_name`.
    """
    for name in dict.fromkeys(_NAME.findall(text)):
        if len(name) > _LONGEST_NAME:
            continue
        yield name
        parts = _JOINT.split(name)
        # A query matches the start of a word, so tails are enough to find any run of parts.
        for start in range(2, len(parts), 2):
            if not (parts[start - 1] == "." and parts[start].isdigit()):
                yield "".join(parts[start:])
        for part in parts[:-1:2]:
            if "_" in part or not (part.islower() or part.isdigit()):
                yield part
        if version := re.fullmatch(r"[vV](\d+\.\d.*)", name.rpartition("-")[2]) or re.match(
            r"[vV](\d+\.\d.*)", name
        ):
            yield version[1]


def _notes(entry: PublishedRecord) -> Iterator[str]:
    meta = entry.meta
    notes = [meta.consequence, meta.status_note, meta.date_note, meta.channel_note, meta.half_note]
    notes += [citation.receipt.note for citation in entry.result.record.citations]
    notes += [search.note for search in meta.searches]
    notes += [correction.note for correction in meta.corrections]
    notes += [probe.title for probe in meta.probes]
    if source := entry.source:
        notes += [*map(source.settings.questions.get, meta.questions), source.label]
    yield from filter(None, [*notes, *meta.not_reached, *meta.versions, *meta.tags])


def _evidence(entry: PublishedRecord) -> Iterator[str]:
    result = entry.result
    seen: dict[str | None, None] = {}
    for citation in result.record.citations:
        link = citation.link
        seen |= dict.fromkeys([link.path, link.ref or link.url, citation.receipt.quote])
    for check in result.checks:
        seen[check.commit] = None
        if check.excerpt:
            seen |= dict.fromkeys(line.strip() for line in published(check.excerpt).lines)
    seen |= dict.fromkeys(search.pattern for search in entry.meta.searches)
    for first in filter(None, (result.first_preview, result.first_stable)):
        seen[first.release.name] = None
    yield from filter(None, seen)


def _document(
    fields: dict[str, str],
    filters: Sequence[tuple[str, str | None]],
    blocks: Sequence[tuple[float, str]],
) -> str:
    # Pagefind decodes the entities in a filter's value twice.
    escaped = [(name, value and escape(value)) for name, value in filters]
    head = [
        f'<meta data-pagefind-{role}="{name}[content]" content="{escape(value)}">'
        for role, pairs in (("meta", fields.items()), ("filter", escaped))
        for name, value in pairs
        if value
    ]
    head.append(f'<meta data-pagefind-sort="date:{fields.get("day") or "0"}">')
    names = []
    for weight, text in blocks:
        words = {word.strip(".,;:()\"'") for word in text.split()}
        extra = (name for name in dict.fromkeys(names_in(text)) if name not in words)
        names.append((weight, " ".join(extra)))
    body = [
        f'<p data-pagefind-weight="{weight}">{escape(text, quote=False)}</p>'
        for weight, text in (*blocks, (0, _END_OF_TEXT), *names)
        if text
    ]
    return f'<html lang="en"><head>{"".join(head)}</head><body>{"".join(body)}</body></html>'
