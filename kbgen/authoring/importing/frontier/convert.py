"""One finding in another format, as a record's fields and body."""

import datetime
import hashlib
import json
import re
import unicodedata
from contextlib import suppress
from typing import Any, get_args

from pydantic import ValidationError

from kbgen.authoring.ids import record_id, source_key
from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.frontier import labels, values
from kbgen.authoring.importing.inputs import Input, tidy_keys
from kbgen.phrasing import shorten
from kbgen.records.body import prose_lines
from kbgen.records.dates import parse_date
from kbgen.records.models import Channel, FrontMatter, Half, Receipt

_SLUG = re.compile(r"[\w.@+]+(?:-[\w.@+]*){2,}")
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)(?:[-_]|$)")
_QUESTIONS = re.compile(r"\banswers (?:operator )?questions? (\d+(?:(?:,? and|,) \d+)*)", re.I)
_REJECTED = re.compile(r"\brejected evidence: `?(\w+_\w+)", re.I)
_STUB = re.compile(r"index stub\b", re.I)
_POINTER = re.compile(r" (?:Full receipted detail lives|Detail) in \S+$")
_DUNDER = re.compile(r"(?<![\w/\\])__(?=\w)")
_WORD = re.compile(r"cve-\d{4}-\d+|[^_-]+(?:(?<=\d)-(?:alpha|beta|rc)\.\d+)?", re.I)
_CAPITALS = re.compile(r"cve(?:-[\d-]+)?|ai|api|cli|csrf|http|jwt|llm|mcp|sdk|ui|url")
# Fields that mean here what they mean in a record, and need only be valid.
_AS_THEY_ARE = ("not_reached", "rejected_evidence", "tags", "credit", "corrections")


def convert(item: Input) -> Converted:
    return _Converter(item).run()


class _Converter:
    """Takes fields out of `extra` as it understands them, so what it doesn't stays there."""

    def __init__(self, item: Input) -> None:
        self.item = item
        self.out = Converted(item, extra=_with_plain_dates(item.fields))
        self.fields, self.extra = self.out.fields, self.out.extra
        self.labels = labels.labelled(item.body, item.body_line) if item.form != "ledger" else []

    def run(self) -> Converted:
        self.out.digest = _digest(self.extra, self.item.body)
        self.identify()
        self.receipts()
        if self.item.form == "ledger" or not (self.item.fields or self.labels or self.cites()):
            self.fields |= {"kind": "guide", "status": "draft"}
        else:
            self.status()
            self.source()
            self.choice("channel", get_args(Channel))
            self.choice("half", get_args(Half))
            self.consequence()
            self.versions()
            self.references()
        self.date()
        return self.out

    def cites(self) -> bool:
        return "receipts" in self.fields

    def take(self, *names: str) -> str | None:
        """The first of these fields that holds text."""
        for name in names:
            if isinstance(value := self.extra.get(name), str) and value.strip():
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
        self.out.problems.append(self.item.problem(line, message, hint))

    def note(self, name: str, *remarks: str | None) -> None:
        said = [remark for remark in (*remarks, self.take(f"{name}_note")) if remark]
        if said:
            self.fields[f"{name}_note"] = " ".join(said)

    def identify(self) -> None:
        """The id, the title, and the body less the lines that only gave those."""
        name, title = self.take("finding_id", "id"), self.take("title")
        rows = self.item.body.split("\n")
        filled = [index for index, row in enumerate(rows) if row.strip()]
        for index in filled[:2]:
            row = " ".join(rows[index].split())
            text = row.removeprefix("# ")
            is_plain = self.item.form == "text"
            repeats_id = text.casefold() in (
                (name or "").casefold(),
                self.item.path.stem.casefold(),
            )
            if (repeats_id and (name or "-" in text)) or (not name and _SLUG.fullmatch(text)):
                name = name or text
            elif title is None and (row.startswith("# ") or (is_plain and _is_title(rows, index))):
                title = text
            elif text != title:
                break
            rows[index] = ""
        self.out.stated_id = name or self.item.path.stem
        self.out.id = record_id(self.out.stated_id)
        body = re.sub(r"\A(?:[ \t]*\n)+", "", "\n".join(rows)).rstrip()
        self.out.body = (
            _as_markdown(body) if self.item.path.suffix.lower() == ".txt" else body
        ) + "\n"

        first = next((b.text for b in labels.blocks(body, 1) if b.kind == "paragraph"), "")
        if not title and not _STUB.match(first) and not first.lower().startswith("http"):
            title = labels.title_from(first)
        self.out.untitled = not title
        self.fields["title"] = title or title_of_id(self.out.id)

    def status(self) -> None:
        stated = self.item.fields.get("status")
        word = stated.strip().lower() if isinstance(stated, str) else ""
        if word:
            self.extra["status"] = word
        if word in ("draft", "withdrawn"):
            self.fields["status"] = self.extra.pop("status")
        elif word and not word.startswith(("accepted", "published", "imported")):
            self.fields["status"] = "draft"
            message = (
                f'the status "{shorten(word, 40)}" may not be for publishing, so it is a draft'
            )
            self.warn(self.item.lines.of("status"), message, "set the record's `status`")
        # As Hugo and Jekyll mark a page that is not to be published.
        marks = [str(self.extra.get(name)).lower() for name in ("draft", "published")]
        if not word and (marks[0] == "true" or marks[1] == "false"):
            self.fields["status"] = "draft"
        if str(self.extra.get("kind")).lower() in ("finding", "guide"):
            self.fields["kind"] = self.extra.pop("kind").lower()

    def source(self) -> None:
        stated = self.extra.get("source")
        if isinstance(stated, str) and "/" not in stated and (key := source_key(stated)):
            self.fields["source"] = key
            if key == stated.strip().lower():
                del self.extra["source"]

    def choice(self, name: str, choices: tuple[str, ...]) -> None:
        stated = self.stated(name)
        if name == "channel" and not stated:
            named = labels.channels_in_passing(self.item.body, self.item.body_line)
            stated = [label for label in named if label.value.lower() in choices]
        texts = list(dict.fromkeys(_split_dated(label.value)[0] for label in stated))
        readings = [values.choice_in(text, choices) for text in texts]
        chosen = {choice for choice, _ in readings}
        if len(chosen) == 1 and None not in chosen:
            self.fields[name] = chosen.pop()
            self.note(name, "; ".join(remark for _, remark in readings if remark))
            return
        self.note(name, "; ".join(texts))
        if stated:
            message = f'"{shorten("; ".join(texts), 60)}" is not one {name}'
            hint = f"it is kept in `{name}_note`; set `{name}` to one of {', '.join(choices)}"
            self.warn(stated[0].line, message, hint)

    def consequence(self) -> None:
        stated = self.stated("consequence", "operator_consequence", "operator_implication")
        if stated and (text := _POINTER.sub("", labels.without_markup(stated[0].value)).strip()):
            source = self.fields.get("source", "").replace("-", "")
            word = text.split()[0].rstrip(",:").replace("-", "")
            if word.isalpha() and word.islower() and word != source:
                text = text[0].upper() + text[1:]
            self.fields["consequence"] = text

    def date(self) -> None:
        stated = self.stated("date", "event_date")
        beside_channel = [
            label._replace(value=text)
            for label in self.labels
            if label.name == "channel" and (text := _split_dated(label.value)[1])
        ]
        remarks = []
        for label in stated + beside_channel:
            try:
                day, remark = values.date_in(label.value)
            except ValueError as error:
                self.warn(label.line, *_split_advice(error))
                return self.note("date", f"The original says: {label.value}")
            remarks += [f"The original says: {remark}"] if remark else []
            if day:
                return self.dated(day, "Stated in the original.", remarks)
        if match := _DATED.match(self.out.stated_id):
            with suppress(ValueError):
                return self.dated(parse_date(match[1]), "Taken from the original's id.", remarks)
        if end := _window_end(self.extra.get("window")):
            try:
                return self.dated(parse_date(end), "The end of the original's window.", remarks)
            except ValueError as error:
                self.warn(self.item.lines.of("window", "end"), *_split_advice(error))
        return self.note("date", *remarks)

    def dated(self, day: datetime.date, whence: str, remarks: list[str]) -> None:
        self.fields["date"] = day
        self.note("date", whence, *remarks)

    def versions(self) -> None:
        tags = {link.ref for link in self.out.links() if link.kind == "tag"}
        found = []
        for name in ("versions", "versions_covered", "version"):
            stated = _listed(self.extra.get(name))
            exact = [v for text in stated for v in values.versions_in(str(text), tags)]
            found += exact
            if [version.lower() for version in exact] == [str(text).lower() for text in stated]:
                self.extra.pop(name, None)
        for label in self.labels:
            found += values.version_present(label.value) if label.name == "date" else []
        if found:
            self.fields["versions"] = tuple(dict.fromkeys(found))

    def references(self) -> None:
        text = " ".join(block.text for block in labels.blocks(self.item.body, 1))
        keys = [key for found in _QUESTIONS.findall(text) for key in re.findall(r"\d+", found)]
        listed = _listed(self.extra.get("questions"))
        if all(isinstance(key, str) and re.fullmatch(r"[\w-]{1,40}", key) for key in listed):
            keys = listed + keys
            self.extra.pop("questions", None)
        if keys:
            self.fields["questions"] = tuple(dict.fromkeys(keys))
        if rejected := _REJECTED.findall(text):
            self.fields["rejected_evidence"] = list(dict.fromkeys(rejected))
        if confidence := self.take("confidence"):
            self.fields["confidence"] = confidence.lower() if confidence.isalpha() else confidence
        for name in _AS_THEY_ARE:
            with suppress(ValidationError):
                if self.extra.get(name) and FrontMatter.model_validate({name: self.extra[name]}):
                    self.fields[name] = self.extra.pop(name)

    def receipts(self) -> None:
        found: dict[str, dict[str, Any]] = {}
        for name in ("evidence", "receipts"):
            left = []
            for entry in _listed(self.extra.pop(name, None)):
                receipt, rest = _receipt(entry)
                if receipt:
                    first = found.setdefault(receipt["url"], receipt)
                    # The same address may be listed again, under another label.
                    if any(first.setdefault(key, it) != it for key, it in receipt.items()):
                        rest = entry
                left += [rest] if rest else []
            if left:
                self.extra[name] = left
        for url in labels.receipt_urls(self.item.body, 1):
            if _receipt(url)[0]:
                found.setdefault(url, {"url": url})
        if found:
            self.fields["receipts"] = [r if len(r) > 1 else r["url"] for r in found.values()]


def _digest(fields: dict[str, Any], body: str) -> str:
    stated = json.dumps([fields, body.split()], sort_keys=True, ensure_ascii=False)
    plain = " ".join(unicodedata.normalize("NFC", stated).casefold().split())
    return hashlib.sha256(plain.encode(errors="surrogatepass")).hexdigest()[:16]


def _receipt(entry: Any) -> tuple[dict[str, Any] | None, Any]:
    """The receipt in a list's entry, and what of the entry a receipt has no place for."""
    rest = tidy_keys(entry) if isinstance(entry, dict) else {"url": entry}
    if "note" not in rest and rest.get("label"):
        rest["note"] = rest.pop("label")
    receipt = {name: rest.pop(name) for name in Receipt.model_fields if rest.get(name)}
    try:
        receipt["url"] = Receipt.model_validate(receipt).url
    except ValidationError:
        return None, entry
    return receipt, rest and {"url": receipt["url"], **rest}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _split_dated(text: str) -> tuple[str, str]:
    """`tagged-release, 2026-06-25` as its two halves."""
    head, _, tail = text.partition(", ")
    try:
        is_date = bool(tail) and values.date_in(tail)[1] == ""
    except ValueError:
        is_date = True
    return (head, tail) if is_date else (text, "")


def _split_advice(error: ValueError) -> tuple[str, str]:
    reason, _, advice = str(error).partition("; ")
    return reason, f"the record has no `date` until you {advice}"


def _window_end(window: Any) -> str | None:
    end = window.get("end") if isinstance(window, dict) else window
    return end.rpartition("..")[2] if isinstance(end, str) else None


def _with_plain_dates(fields: dict[str, Any]) -> dict[str, Any]:
    """A copy in which the dates that can be read are spelt one way."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in tidy_keys(value).items()}
        with suppress(ValueError):
            if isinstance(value, str) and ":" not in value:
                return "..".join(str(parse_date(part)) for part in value.split(".."))
        return value

    dated = ("window", "date", "event_date", "corrected_on")
    return {key: plain(value) if key in dated else value for key, value in fields.items()}


def _is_title(rows: list[str], index: int) -> bool:
    """A short line that stands alone above the text, and is no sentence."""
    row = rows[index].strip()
    alone = len(rows) > index + 2 and (not rows[index + 1].strip() or _DATED.match(rows[index + 1]))
    is_text = labels.labelled(row, 1) or labels.BULLET.match(row) or row[0] in "#`~" or "://" in row
    is_heading = labels.blocks(row, 1)[:1] != [labels.Block("paragraph", 1, " ".join(row.split()))]
    return bool(alone) and len(row) <= 120 and row[-1] not in ".:," and not (is_text or is_heading)


def _as_markdown(text: str) -> str:
    """Plain text that keeps its lists, and its `__init__.py`, when read as Markdown."""
    rows = text.split("\n")
    for index, row in prose_lines(text, 0):
        row = re.sub(r"^([ \t]*)[\u2022\u25e6\u25aa\u2023][ \t]*", r"\1- ", row)
        rows[index] = row if "`" in row or "://" in row else _DUNDER.sub(r"\\_\\_", row)
    return "\n".join(rows)


def title_of_id(name: str, source: str | None = None, label: str | None = None) -> str:
    """For want of a title, the id's words: less its date, and with its source's proper name."""
    slug, lead = _DATED.sub("", name, 1) if _DATED.match(name) else name, ""
    for prefix in (f"{source}-", f"{source.partition('-')[0]}-") if source and label else ():
        if not lead and slug.lower().startswith(prefix.lower()):
            slug, lead = slug[len(prefix) :], f"{label}: "
    words = " ".join(w.upper() if _CAPITALS.fullmatch(w) else w for w in _WORD.findall(slug))
    return lead + words if lead else words[:1].upper() + words[1:] or name
