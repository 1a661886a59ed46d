"""Choosing the id by which a record's prose can link to a new receipt or search."""

import re
from collections.abc import Container
from itertools import count
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from kbgen.checks.prose.evidence_keys import evidence_by_id
from kbgen.errors import KbgenError
from kbgen.records.permalinks import Link
from kbgen.records.record import Record
from kbgen.records.scalars import evidence_id

_MOST_WORDS = 3
_LONGEST = 40
# Words that say nothing of what some lines are about.
_FILLER = re.compile(
    r"an?|and|are|as|async|await|class|const|def|else|export|fn|for|func|function|if|in|is|let|"
    r"new|of|on|or|pub|return|self|the|this|to|var|was|with|."
)


def receipt_id(record: Record, link: Link, quote: str | None, chosen: str | None) -> str:
    """`chosen`, or else a few words of the quote, or a name for what the link cites."""
    return _free_id(record, chosen, _slug(quote or "") or _name_of(link) or "receipt")


def search_id(record: Record, pattern: str, is_absence: bool, chosen: str | None) -> str:
    """`no-retry-policy` for a search that expects no `retry_?policy|attempts`."""
    first_choice = pattern.split("|")[0]
    slug = _slug(re.sub(r"\\[a-zA-Z]|\[.*?\]", " ", first_choice)) or "match"
    return _free_id(record, chosen, f"no-{slug}" if is_absence else slug)


def claim_link(name: str) -> str:
    """What to paste in the body."""
    return f"[your words](#{name})"


def checked_id(name: str) -> str:
    try:
        return evidence_id(name)
    except ValueError as error:
        raise KbgenError(f"`{name}` can't be an id", str(error)) from None


def _free_id(record: Record, chosen: str | None, suggested: str) -> str:
    taken = evidence_by_id(record)
    if chosen and chosen in taken:
        hint = "give another --id, or leave it out"
        raise KbgenError(f"{record.file} already has the id `{chosen}`", hint)
    if chosen:
        return chosen
    # An id would take over the links to a heading of the same name.
    headings = {_slug(words) for words in re.findall(r"^#+ (.*)", record.body, re.M)}
    return _numbered(suggested, {*taken, *headings})


def _numbered(name: str, taken: Container[str]) -> str:
    if name not in taken:
        return name
    return next(f"{name}-{number}" for number in count(2) if f"{name}-{number}" not in taken)


def _name_of(link: Link) -> str:
    if link.kind == "commit":
        return f"commit-{link.ref[:7]}"
    if link.kind == "pull":
        return f"pull-{link.ref}"
    if link.kind == "link":
        return _slug(PurePosixPath(urlsplit(link.url).path).stem) or "page"
    if link.path:
        return _slug(PurePosixPath(link.path).stem)
    return re.sub(r"[^a-z\d.]+", "-", link.ref.lower()).strip("-.")[:_LONGEST]


def _slug(text: str) -> str:
    """Numbers are left out, so that an id stays true when a value changes."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
    telling = [word.lower() for word in words if not _FILLER.fullmatch(word.lower())]
    return "-".join(telling[:_MOST_WORDS])[:_LONGEST].rstrip("-")
