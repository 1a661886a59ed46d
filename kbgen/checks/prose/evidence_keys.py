"""Which receipt, search or probe a link in a record's prose leads to."""

from typing import Literal, NamedTuple

from kbgen.checks.prose.reading import linked_id
from kbgen.records.record import Record, cited
from kbgen.records.sentences import TextLink


class EvidenceKey(NamedTuple):
    """One of a record's `citations`, `searches` or `probes`."""

    kind: Literal["receipt", "search", "probe"]
    position: int

    @property
    def anchor(self) -> str:
        """Its id on the record's page."""
        return f"{self.kind}-{self.position + 1}"


def evidence_by_id(record: Record) -> dict[str, EvidenceKey]:
    """Where two have the same id, the first keeps it."""
    keys: dict[str, EvidenceKey] = {}
    lists: dict[Literal["receipt", "search", "probe"], list[str | None]] = {
        "receipt": [citation.receipt.id for citation in record.citations],
        "search": [search.id for search in record.meta.searches],
        "probe": [probe.id for probe in record.meta.probes],
    }
    for kind, ids in lists.items():
        for position, name in enumerate(ids):
            if name:
                keys.setdefault(name, EvidenceKey(kind, position))
    return keys


def evidence_of(record: Record, link: TextLink) -> EvidenceKey | None:
    """What a link in the record's prose is tied to, if anything."""
    if name := linked_id(link.target):
        return evidence_by_id(record).get(name)
    if link.cites:
        for position, citation in enumerate(record.citations):
            is_same_page = citation.link.url == link.cites.url
            if is_same_page or (
                link.cites.kind != "link" and cited(citation.link) == cited(link.cites)
            ):
                return EvidenceKey("receipt", position)
    return None
