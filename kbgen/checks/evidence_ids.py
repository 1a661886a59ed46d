"""The ids of receipts, searches and probes, and the links to them. It needs no git."""

import re
from collections.abc import Iterator

from kbgen.checks.prose.evidence_keys import evidence_by_id
from kbgen.checks.prose.reading import checked_fields, linked_id, plain_sentences
from kbgen.phrasing import did_you_mean
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.record import Record

_LINK_TO_AN_ID = re.compile(r"\]\(\s*<?#([^\s)>]*)|\]:\s*<?#([^\s>]*)")
_HAVE_IDS = ("receipts", "searches", "probes")


def id_problems(record: Record) -> Iterator[Diagnostic]:
    if record.meta.status == "withdrawn":
        return
    yield from _repeated_ids(record)
    if not record.wrong.intersection(_HAVE_IDS):
        yield from _unknown_ids(record)


def _repeated_ids(record: Record) -> Iterator[Diagnostic]:
    first_lines: dict[str, int] = {}
    for field in _HAVE_IDS:
        for position, item in enumerate(getattr(record.meta, field)):
            if not item.id:
                continue
            line = record.lines.of(*record.lines.item(field, position), "id")
            if item.id in first_lines:
                message = f"the id `{item.id}` is also given at line {first_lines[item.id]}"
                yield record.problem("record-field", line, message, "rename one, and its links")
            first_lines.setdefault(item.id, line)


def _unknown_ids(record: Record) -> Iterator[Diagnostic]:
    """A warning, because the words are still shown, with no link."""
    if "#" not in record.body and "](#" not in "".join(f.text for f in checked_fields(record)):
        return
    ids = evidence_by_id(record)
    texts = [record.body, *(field.text for field in checked_fields(record))]
    linked = {
        (found[1] or found[2] or "").lower() for found in _LINK_TO_AN_ID.finditer("\n".join(texts))
    }
    # Parsing Markdown is slow, and is needed only to place a link that may be wrong.
    if linked <= ids.keys():
        return
    sentences = list(plain_sentences(record))
    headings = {_letters(sentence.words()) for sentence in sentences if sentence.is_heading}
    for sentence in sentences:
        for link in sentence.links:
            name = linked_id(link.target)
            if not name or name in ids:
                continue
            if any(heading and _letters(name).startswith(heading) for heading in headings):
                continue
            message = f"no receipt, search, probe or heading has the id `{name}`"
            hint = did_you_mean(name, ids) or f"add `id: {name}` to the evidence for these words"
            yield record.problem("unknown-reference", link.line, message, hint, "warning")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
