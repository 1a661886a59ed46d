"""What a publication's digests refer to by id: its signals, and the posts that it quotes."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from kbgen.authoring.importing import formats
from kbgen.authoring.importing.frontier.original import listed
from kbgen.records.frontmatter import read_text
from kbgen.records.scalars import redact
from kbgen.records.yaml_reader import UnreadableError, parse_yaml

log = logging.getLogger(__name__)

_SCHEMA = re.compile(r"^schema_version: *['\"]?bitter\.frontier_(?:signal|social_cards)", re.M)
_WEB_ADDRESS = re.compile(r"https?://[^\s<>()]+")


class Post(NamedTuple):
    url: str
    excerpt: str
    """The words that a sentence quotes."""
    whole: str


@dataclass
class Lookups:
    signals: dict[str, list[str]] = field(default_factory=dict)
    """The ids, or the paths, of the findings that each signal rests on."""
    posts: dict[str, Post] = field(default_factory=dict)


def read_lookups(files: Iterable[Path]) -> Lookups:
    """From the files that an import passed over. What they lack is reported where it is missed."""
    lookups = Lookups()
    for path in files:
        if path.suffix.lower() not in formats.SETTINGS or path.is_symlink():
            continue
        try:
            text = redact(read_text(path))
            data = parse_yaml(text).data if _SCHEMA.search(text) else {}
        except UnreadableError as error:
            log.debug("%s gives no signals or posts: %s", path, error.message)
            continue
        for signal in _entries(data, "signals"):
            findings = [str(name) for name in listed(signal.get("finding_ids"))]
            # Older signals give paths, from the folder of their run.
            for file in listed(signal.get("supporting_findings")):
                findings.append(str(path.absolute().parent.parent / str(file)))
            lookups.signals.setdefault(signal["id"], []).extend(findings)
        for card in _entries(data, "cards"):
            if post := _post(card):
                lookups.posts[card["id"]] = post
    return lookups


def _entries(data: dict[str, Any], name: str) -> list[dict[str, Any]]:
    entries = [entry for entry in listed(data.get(name)) if isinstance(entry, dict)]
    return [entry for entry in entries if isinstance(entry.get("id"), str)]


def _post(card: dict[str, Any]) -> Post | None:
    """Only `verbatim` and its excerpt are the poster's own words. A paraphrase is never quoted."""
    whole = card.get("verbatim")
    urls = [url for url in listed(card.get("source_urls")) if _WEB_ADDRESS.fullmatch(str(url))]
    if not (urls and whole and isinstance(whole, str)):
        return None
    excerpt = str(card.get("inline") or whole)
    return Post(urls[0], " ".join(excerpt.split()), " ".join(whole.split()))
