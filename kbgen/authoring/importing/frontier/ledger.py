"""A corrections ledger's entries, as the corrections of records."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from pydantic import ValidationError

from kbgen.authoring.importing.frontier.overviews import profile_id
from kbgen.authoring.importing.inputs import Input, tidy_keys, unreadable
from kbgen.records.dates import parse_date
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.models import Correction
from kbgen.records.yaml_reader import Lines, UnreadableError, parse_yaml

_BLOCK = re.compile(r"^```ya?ml[ \t]*\n(.*?)(?:^```|\Z)", re.M | re.S | re.I)
# Each field of a correction, by its name in a ledger.
_FIELDS = {
    "field": "field",
    "before": "before",
    "after": "after",
    "receipt": "url",
    "reporter": "by",
    "verdict": "note",
}
_KINDS = ("finding", "digest", "profile", "signal")


@dataclass(frozen=True, slots=True)
class LedgerEntry:
    ids: tuple[str, ...]
    """The words of its `object` that may be records' ids, case-folded."""
    correction: dict[str, Any]


def entries(item: Input, problems: list[Diagnostic]) -> Iterator[LedgerEntry]:
    for data, lines in _documents(item, problems):
        listed = data.get("corrections")
        if not isinstance(listed, list):
            continue
        for index, given in enumerate(listed):
            fields = tidy_keys(given) if isinstance(given, dict) else {}
            try:
                day = parse_date(str(fields.pop("corrected_on", "")))
            except ValueError as error:
                reason, _, advice = str(error).partition("; ")
                line = lines.of("corrections", index, "corrected_on")
                problems.append(item.problem(line, f"`corrected_on`: {reason}", advice))
            else:
                yield _entry(day, fields)


def _entry(day: date, fields: dict[str, Any]) -> LedgerEntry:
    """Fields that a correction has no place for go to its `extra`."""
    correction: dict[str, Any] = {"date": day}
    for theirs, ours in _FIELDS.items():
        if fields.get(theirs) and _fits({"date": day, ours: fields[theirs]}):
            correction[ours] = fields.pop(theirs)
    correction["extra"] = fields
    return LedgerEntry(_ids(str(fields.get("object", ""))), correction)


def _documents(item: Input, problems: list[Diagnostic]) -> Iterator[tuple[dict[str, Any], Lines]]:
    yield item.fields, item.lines
    line, counted = item.body_line, 0
    for block in _BLOCK.finditer(item.body):
        line += item.body.count("\n", counted, block.start(1))
        counted = block.start(1)
        try:
            document = parse_yaml(block[1], line)
        except UnreadableError as error:
            problems.append(unreadable(item.path, error))
        else:
            yield tidy_keys(document.data), document.lines


def _fits(correction: dict[str, Any]) -> bool:
    try:
        Correction.model_validate(correction)
    except ValidationError:
        return False
    return True


def _ids(subject: str) -> tuple[str, ...]:
    """Of `finding A, profile B and signal C (a remark)`, the ids of A and B."""
    without_remarks = re.sub(r"\([^()]*\)", " ", subject.casefold())
    ids = []
    kind = "finding"
    for word in re.findall(r"[\w.@+-]+", without_remarks):
        name = word.rstrip(".")
        if word.removesuffix("s") in _KINDS:
            kind = word.removesuffix("s")
        elif word == "and" or kind == "signal":
            continue
        elif kind == "profile":
            ids.append(profile_id(name))
        else:
            ids.append(name)
    return tuple(ids)
