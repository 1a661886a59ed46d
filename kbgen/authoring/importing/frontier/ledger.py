"""A corrections ledger's entries, as the corrections of findings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from kbgen.authoring.importing.inputs import Input, tidy_keys, unreadable
from kbgen.records.dates import parse_date
from kbgen.records.diagnostics import Diagnostic
from kbgen.records.models import Correction
from kbgen.records.yaml_reader import Lines, UnreadableError, parse_yaml

_BLOCK = re.compile(r"^```ya?ml[ \t]*\n(.*?)(?:^```|\Z)", re.M | re.S | re.I)
_FIELDS = {"field": "field", "before": "before", "after": "after", "receipt": "url"}
_FIELDS |= {"reporter": "by", "verdict": "note"}
_OTHER_THINGS = ("digest", "signal", "profile")


@dataclass(frozen=True, slots=True)
class LedgerEntry:
    ids: tuple[str, ...]
    """The words of its `object` that may be findings' ids, case-folded."""
    correction: dict[str, Any]


def entries(item: Input, problems: list[Diagnostic]) -> Iterator[LedgerEntry]:
    for data, lines in _documents(item, problems):
        listed = data.get("corrections")
        for index, given in enumerate(listed if isinstance(listed, list) else []):
            extra = tidy_keys(given) if isinstance(given, dict) else {}
            try:
                day = parse_date(str(extra.pop("corrected_on", "")))
            except ValueError as error:
                reason, _, advice = str(error).partition("; ")
                line = lines.of("corrections", index, "corrected_on")
                problems.append(item.problem(line, f"`corrected_on`: {reason}", advice))
                continue
            correction: dict[str, Any] = {"date": day}
            for theirs, ours in _FIELDS.items():
                if extra.get(theirs) and _fits({"date": day, ours: extra[theirs]}):
                    correction[ours] = extra.pop(theirs)
            yield LedgerEntry(_ids(str(extra.get("object", ""))), correction | {"extra": extra})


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
    """Of `finding A and profile B (a remark)`, only A."""
    ids, about_findings = [], True
    for word in re.findall(r"[\w.@+-]+", re.sub(r"\([^()]*\)", " ", subject.casefold())):
        if word.removesuffix("s") in ("finding", *_OTHER_THINGS):
            about_findings = word.startswith("finding")
        elif about_findings and word != "and":
            ids.append(word.rstrip("."))
    return tuple(ids)
