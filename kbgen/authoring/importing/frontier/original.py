"""A file in another format, whose fields are taken out one by one as they are understood."""

import hashlib
import json
import unicodedata
from contextlib import suppress
from typing import Any

from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.frontier import labels
from kbgen.authoring.importing.inputs import Input, tidy_keys
from kbgen.phrasing import shorten
from kbgen.records.dates import parse_date

_DATED_FIELDS = ("window", "date", "event_date", "corrected_on")
_FOR_PUBLISHING = ("accepted", "published", "imported")


class Original:
    """What is never taken stays in `extra`, so the record loses nothing."""

    def __init__(self, item: Input) -> None:
        self.item = item
        self.extra = dict(item.fields)
        for name in _DATED_FIELDS:
            if name in self.extra:
                self.extra[name] = _with_plain_dates(self.extra[name])
        self.converted = Converted(item, extra=self.extra, digest=_hash(self.extra, item.body))
        self.fields = self.converted.fields
        self.labels: list[labels.Label] = []
        if item.form in ("record", "text"):
            self.labels = labels.labelled(item.body, item.body_line)

    def take(self, *names: str) -> str | None:
        """The first of these fields that holds text."""
        for name in names:
            value = self.extra.get(name)
            if isinstance(value, str) and value.strip():
                del self.extra[name]
                return value.strip()
        return None

    def stated(self, name: str, *synonyms: str) -> list[labels.Label]:
        """The field of this name, else each label of it in the prose."""
        for key in (name, *synonyms):
            if value := self.take(key):
                return [labels.Label(name, self.item.lines.of(key), value)]
        return [label for label in self.labels if label.name == name]

    def warn(self, line: int, message: str, hint: str) -> None:
        self.converted.problems.append(self.item.problem(line, message, hint))

    def note(self, name: str, *remarks: str) -> None:
        """Set the note of a field: these remarks, then the original's own note."""
        own_note = self.take(f"{name}_note")
        if note := " ".join(filter(None, (*remarks, own_note))):
            self.fields[f"{name}_note"] = note

    def take_status(self) -> None:
        """Whatever may not be meant for readers becomes a draft."""
        stated = self.item.fields.get("status")
        if not isinstance(stated, str) or not stated.strip():
            # This is how Hugo and Jekyll mark a page that is not to be published.
            is_draft = str(self.extra.get("draft")).lower() == "true"
            if is_draft or str(self.extra.get("published")).lower() == "false":
                self.fields["status"] = "draft"
            return

        word = self.extra["status"] = stated.strip().lower()
        if word in ("draft", "withdrawn"):
            self.fields["status"] = self.extra.pop("status")
        elif not word.startswith(_FOR_PUBLISHING):
            self.fields["status"] = "draft"
            shown = shorten(word, 40)
            message = f'the status "{shown}" may not be for publishing, so it is a draft'
            self.warn(self.item.lines.of("status"), message, "set the record's `status`")


def listed(value: Any) -> list[Any]:
    """A field as a list, where a single value stands for a list of one."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def _hash(fields: dict[str, Any], body: str) -> str:
    """Imported records carry this in their stamp, so it must not change."""
    stated = json.dumps([fields, body.split()], sort_keys=True, ensure_ascii=False)
    folded = unicodedata.normalize("NFC", stated).casefold()
    plain = " ".join(folded.split())
    return hashlib.sha256(plain.encode(errors="surrogatepass")).hexdigest()[:16]


def _with_plain_dates(value: Any) -> Any:
    """A copy in which the dates that can be read are spelt one way. A time is left as it is."""
    if isinstance(value, dict):
        return {key: _with_plain_dates(item) for key, item in tidy_keys(value).items()}
    if isinstance(value, str) and ":" not in value:
        with suppress(ValueError):
            return "..".join(str(parse_date(part)) for part in value.split(".."))
    return value
