"""One finding in another format, as a record's fields and body."""

import re
from contextlib import suppress
from typing import get_args

from pydantic import ValidationError

from kbgen.authoring.ids import source_key
from kbgen.authoring.importing.converted import Converted
from kbgen.authoring.importing.frontier import labels, values
from kbgen.authoring.importing.frontier.dates import split_off_date, take_date
from kbgen.authoring.importing.frontier.evidence import take_receipts
from kbgen.authoring.importing.frontier.original import Original, listed
from kbgen.authoring.importing.frontier.titles import take_id_and_title
from kbgen.authoring.importing.inputs import Input
from kbgen.phrasing import shorten
from kbgen.records.models import Channel, FrontMatter, Half

_QUESTIONS = re.compile(r"\banswers (?:operator )?questions? (\d+(?:(?:,? and|,) \d+)*)", re.I)
_QUESTION_KEY = re.compile(r"[\w-]{1,40}")
_REJECTED = re.compile(r"\brejected evidence: `?(\w+_\w+)", re.I)
# It points to a file of the original publication.
_POINTER = re.compile(r" (?:Full receipted detail lives|Detail) in \S+$")
# Fields that mean here what they mean in a record, and need only be valid.
_AS_THEY_ARE = ("not_reached", "rejected_evidence", "tags", "credit", "corrections")


def convert(item: Input) -> Converted:
    original = Original(item)
    take_id_and_title(original)
    take_receipts(original)
    is_finding = item.fields or original.labels or "receipts" in original.fields
    if item.form == "ledger" or not is_finding:
        original.fields |= {"kind": "guide", "status": "draft"}
    else:
        _take_finding(original)
    take_date(original)
    return original.converted


def _take_finding(original: Original) -> None:
    original.take_status()
    if str(original.extra.get("kind")).lower() in ("finding", "guide"):
        original.fields["kind"] = original.extra.pop("kind").lower()
    _take_source(original)
    _take_choice(original, "channel", _stated_channels(original), get_args(Channel))
    _take_choice(original, "half", original.stated("half"), get_args(Half))
    _take_consequence(original)
    _take_versions(original)

    prose = " ".join(block.text for block in labels.blocks(original.item.body, 1))
    _take_questions(original, prose)
    if rejected := _REJECTED.findall(prose):
        original.fields["rejected_evidence"] = list(dict.fromkeys(rejected))
    if confidence := original.take("confidence"):
        original.fields["confidence"] = confidence.lower() if confidence.isalpha() else confidence
    for name in _AS_THEY_ARE:
        if value := original.extra.get(name):
            with suppress(ValidationError):
                FrontMatter.model_validate({name: value})
                original.fields[name] = original.extra.pop(name)


def _take_source(original: Original) -> None:
    stated = original.extra.get("source")
    if not isinstance(stated, str) or "/" in stated:
        return
    if key := source_key(stated):
        original.fields["source"] = key
        if key == stated.strip().lower():
            del original.extra["source"]


def _stated_channels(original: Original) -> list[labels.Label]:
    if stated := original.stated("channel"):
        return stated
    in_passing = labels.channels_in_passing(original.item.body, original.item.body_line)
    return [label for label in in_passing if label.value.lower() in get_args(Channel)]


def _take_choice(
    original: Original, name: str, stated: list[labels.Label], choices: tuple[str, ...]
) -> None:
    """Set the field if all that is stated agrees. Any other words go to the field's note."""
    texts = list(dict.fromkeys(split_off_date(label.value)[0] for label in stated))
    chosen = set()
    remarks = []
    for text in texts:
        choice, remark = values.choice_in(text, choices)
        chosen.add(choice)
        if remark:
            remarks.append(remark)
    if len(chosen) == 1 and None not in chosen:
        original.fields[name] = chosen.pop()
        original.note(name, "; ".join(remarks))
        return

    everything = "; ".join(texts)
    original.note(name, everything)
    if stated:
        message = f'"{shorten(everything, 60)}" is not one {name}'
        hint = f"it is kept in `{name}_note`; set `{name}` to one of {', '.join(choices)}"
        original.warn(stated[0].line, message, hint)


def _take_consequence(original: Original) -> None:
    stated = original.stated("consequence", "operator_consequence", "operator_implication")
    if not stated:
        return
    text = _POINTER.sub("", labels.without_markup(stated[0].value)).strip()
    if not text:
        return
    # After a label it starts in lower case. A source's name, such as "eve", stays so.
    source = original.fields.get("source", "").replace("-", "")
    first_word = text.split()[0].rstrip(",:").replace("-", "")
    if first_word.isalpha() and first_word.islower() and first_word != source:
        text = text[0].upper() + text[1:]
    original.fields["consequence"] = text


def _take_versions(original: Original) -> None:
    tags = {link.ref for link in original.converted.links() if link.kind == "tag"}
    versions = []
    for name in ("versions", "versions_covered", "version"):
        stated = [str(text) for text in listed(original.extra.get(name))]
        exact = []
        for text in stated:
            exact += values.versions_in(text, tags)
        versions += exact
        said_no_more = list(map(str.lower, exact)) == list(map(str.lower, stated))
        if said_no_more:
            original.extra.pop(name, None)
    for label in original.labels:
        if label.name == "date":
            versions += values.version_present(label.value)
    if versions:
        original.fields["versions"] = tuple(dict.fromkeys(versions))


def _take_questions(original: Original, prose: str) -> None:
    keys = []
    stated = listed(original.extra.get("questions"))
    if all(isinstance(key, str) and _QUESTION_KEY.fullmatch(key) for key in stated):
        keys += stated
        original.extra.pop("questions", None)
    for numbers in _QUESTIONS.findall(prose):
        keys += re.findall(r"\d+", numbers)
    if keys:
        original.fields["questions"] = tuple(dict.fromkeys(keys))
