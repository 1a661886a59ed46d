"""What search knows of one record: its terms, its filters and its row in a list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from kbgen.records.dates import spell
from kbgen.site.render import markdown
from kbgen.site.render.escaping import fit_text, plain
from kbgen.site.render.excerpts import published as shown_part
from kbgen.site.render.search_terms import phrases, terms_in
from kbgen.site.render.templating import macro
from kbgen.site.views import wording
from kbgen.site.views.entries import PublishedRecord, PublishedRecords

# What a word counts for in each part of a record. docs/measurements.md has the recall they give.
_TITLE, _SEVERITY, _SUMMARY, _BODY, _EVIDENCE = 10, 10, 3, 1, 0.5
_RETIRED_SHARE = 0.25
_OFTEN = 3
"""A word that a part of a record has this many times counts double."""
_SHORTEST_SPELLING = 4

WeightedTerms = tuple[tuple[float, str], ...]
"""Each weight with its terms, one to a line. Text is far cheaper to keep and send than lists."""


class SearchDocument(NamedTuple):
    row: str
    """HTML, with links from the site's root."""
    text: str
    """Where a result's passage is taken from."""
    words: WeightedTerms
    phrases: WeightedTerms
    length: int
    """How many terms it has."""
    spellings: str
    """Those of its words that a typo may be corrected to."""
    filters: tuple[tuple[str, str], ...]
    urgency: tuple[int, ...]
    """Empty for one of the base's own pages."""


def facets(published: PublishedRecords) -> list[dict[str, object]]:
    """The filters in their order, each with its values' words."""
    unstated = {wording.NOT_STATED: "Not stated"}
    days = {entry.meta.date.replace(day=1) for entry in published.entries if entry.meta.date}
    months = {f"{day:%Y-%m}": spell(day)[2:] for day in sorted(days, reverse=True)}
    sources = {source.key: source.label for source in published.sources.values()}
    kinds = {
        "finding": "Finding",
        "guide": "Guide",
        "digest": "Digest",
        "profile": "Profile",
        "page": "Page",
    }
    questions = {
        f"{key}:{number}": plain(question)
        for key, source in published.config.sources.items()
        for number, question in source.questions.items()
    }
    only_in_links = ("question", "evidence")
    return [
        {
            "name": name,
            "title": title,
            "words": [*words.items()],
            "listed": name not in only_in_links,
        }
        for name, title, words in (
            ("source", "Source", sources | unstated),
            ("severity", "Severity", wording.SEVERITIES | unstated),
            ("half", "Defect or capability", wording.HALVES | {"both": "Both"} | unstated),
            ("channel", "Channel", wording.CHANNELS | unstated),
            ("checked", "How far it was checked", wording.BADGES),
            ("date", "Date", months | unstated),
            ("tag", "Tag", {}),
            ("kind", "Kind", kinds),
            ("question", "Question", questions),
            ("evidence", "Evidence", wording.EVIDENCE),
        )
    ]


def record_document(entry: PublishedRecord) -> SearchDocument:
    meta = entry.meta
    body = " ".join([markdown.text_of(entry.body), *map(plain, _notes(entry))])
    evidence, versions = " ".join(_evidence(entry)), " ".join(_versions(entry))
    parts = [
        (_TITLE, entry.title),
        (_SEVERITY, meta.severity if meta.severity and entry.current else ""),
        (_SUMMARY, f"{meta.consequence or ''} {versions}"),
        (_BODY, body),
        (_EVIDENCE, f"{evidence} {entry.id}"),
        (_EVIDENCE, " ".join([entry.flag, *(words for _, words in entry.nature)])),
    ]
    if not entry.current:
        parts = [(weight * _RETIRED_SHARE, text) for weight, text in parts]
    row = str(macro("parts.html", "cards")([entry], "", 2))
    named = versions and f"Versions: {versions}."
    text = " ".join(filter(None, [plain(meta.consequence or ""), body, named, evidence]))
    return _document(row, text, parts, _filters(entry), entry.urgency)


def page_document(address: str, title: str, html: str) -> SearchDocument:
    """For one of the base's own pages."""
    text = markdown.text_of(html)
    link = f'<a href="./{escape(address)}">{escape(title)}</a>'
    row = f'<li><h2>{link}</h2><p class="kb-meta"><span>Page</span></p></li>'
    return _document(row, text, [(_TITLE, title), (_EVIDENCE, text)], [("kind", "page")], ())


def _filters(entry: PublishedRecord) -> list[tuple[str, str]]:
    meta = entry.meta
    finding = meta.kind == "finding"
    unstated = wording.NOT_STATED if finding else None
    halves = wording.HALVES if meta.half == "both" else [meta.half or unstated]
    filters = [
        ("kind", meta.kind),
        ("source", entry.source.key if entry.source else unstated),
        *(("source", key) for key in entry.record.covers if key != entry.record.source),
        ("severity", (meta.severity or unstated) if entry.current else None),
        *(("half", half) for half in halves),
        ("channel", meta.channel or unstated),
        ("checked", entry.badge),
        ("evidence", entry.evidence if finding or entry.evidence != "none" else None),
        ("date", f"{meta.date:%Y-%m}" if meta.date else wording.NOT_STATED),
        *(("tag", plain(tag)) for tag in meta.tags),
        *(("question", f"{entry.source.key}:{key}") for key in meta.questions if entry.source),
    ]
    return [(name, value) for name, value in filters if value]


def _notes(entry: PublishedRecord) -> Iterator[str]:
    meta = entry.meta
    notes = [meta.status_note, meta.date_note, meta.channel_note, meta.half_note]
    notes += [citation.receipt.note for citation in entry.record.citations]
    notes += [search.note for search in meta.searches]
    notes += [correction.note for correction in meta.corrections]
    notes += [review.note for review in meta.reviews]
    notes += [probe.title for probe in meta.probes]
    if source := entry.source:
        notes += [*map(source.settings.questions.get, meta.questions), source.label]
    yield from filter(None, [*notes, *meta.not_reached, *meta.aliases, *meta.tags])


def _versions(entry: PublishedRecord) -> Iterator[str]:
    """The versions that the author names in its fields."""
    meta = entry.meta
    named = [*meta.versions, *(fix.version for fix in meta.fixed)]
    named += [review.version for review in meta.reviews]
    if meta.introduced != "0" and "://" not in (meta.introduced or ""):
        named.append(meta.introduced)
    yield from filter(None, dict.fromkeys(named))


def _evidence(entry: PublishedRecord) -> Iterator[str]:
    result = entry.result
    seen: dict[str | None, None] = {}
    for citation in (*entry.record.citations, *entry.record.range_citations):
        link = citation.link
        seen |= dict.fromkeys([link.path, link.ref or link.url, citation.receipt.quote])
    for check in result.checks:
        seen |= dict.fromkeys([check.commit, check.package])
        if check.excerpt:
            seen |= dict.fromkeys(line.strip() for line in shown_part(check.excerpt).lines)
    seen |= dict.fromkeys(search.pattern for search in entry.meta.searches)
    for first in filter(None, (result.first_preview, result.first_stable)):
        seen[first.release.name] = None
    yield from filter(None, seen)


def _document(
    row: str,
    text: str,
    parts: Sequence[tuple[float, str]],
    filters: Sequence[tuple[str, str]],
    urgency: tuple[int, ...],
) -> SearchDocument:
    words: defaultdict[float, set[str]] = defaultdict(set)
    pairs: defaultdict[float, set[str]] = defaultdict(set)
    plain_words: set[str] = set()
    for weight, part in parts:
        found = terms_in(part)
        counts = Counter(found.words)
        plain_words.update(counts)
        words[weight].update(counts, found.compounds)
        frequent = [word for word, times in counts.items() if times >= _OFTEN]
        words[min(2 * weight, _TITLE)].update(frequent)
        pairs[weight].update(phrases(found.words))
    spellings = [word for word in plain_words if word.isalpha() and len(word) >= _SHORTEST_SPELLING]
    word_groups, word_count = _at_highest_weight(words.items())
    phrase_groups, phrase_count = _at_highest_weight(pairs.items())
    return SearchDocument(
        row=fit_text(row),
        text=fit_text(text),
        words=word_groups,
        phrases=phrase_groups,
        length=word_count + phrase_count,
        spellings=" ".join(sorted(spellings)),
        filters=tuple((name, fit_text(value)) for name, value in filters),
        # As it comes back from the cache, with no booleans.
        urgency=tuple(map(int, urgency)),
    )


def _at_highest_weight(weighted: Iterable[tuple[float, set[str]]]) -> tuple[WeightedTerms, int]:
    """Each term once, and how many there are."""
    groups = []
    given: set[str] = set()
    for weight, terms in sorted(weighted, reverse=True):
        if new := terms - given:
            groups.append((float(weight), "\n".join(sorted(new))))
            given |= new
    return tuple(groups), len(given)
