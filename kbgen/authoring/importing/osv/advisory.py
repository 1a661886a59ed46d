"""The fields of an OSV record that an import understands."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from kbgen.authoring.importing.inputs import Input
from kbgen.records.scalars import Many, field_name
from kbgen.records.yaml_reader import UnreadableError

_UPPER = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
_Word = Annotated[str, _UPPER]
_EVENTS = ("introduced", "fixed", "last_affected", "limit")


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {field_name(k): value for k, value in data.items() if value not in ("", "null", "~")}


class Event(_Part):
    kind: str
    value: str

    @model_validator(mode="before")
    @classmethod
    def _from_one_field(cls, data: Any) -> Any:
        if not isinstance(data, dict) or [field_name(key) in _EVENTS for key in data] != [True]:
            raise ValueError(f"an event has one field, which is one of {', '.join(_EVENTS)}")
        ((kind, value),) = data.items()
        return {"kind": field_name(kind), "value": value}


class Range(_Part):
    # A range of another type may hold affected versions, so it can't be passed over.
    type: Annotated[Literal["ECOSYSTEM", "SEMVER", "GIT"], _UPPER]
    repo: str = ""
    events: Many[Event]


class Score(_Part):
    type: _Word
    score: str


class AffectedPackage(_Part):
    ecosystem: str = ""
    name: str
    purl: str = ""


class AffectedEntry(_Part):
    package: AffectedPackage | None = None
    ranges: Many[Range] = ()
    versions: Many[str] = ()
    severity: Many[Score] = ()
    ecosystem_specific: dict[str, Any] = {}
    database_specific: dict[str, Any] = {}


def _with_anchor(url: str) -> str:
    """Many advisories have `a.py%23L20` for `a.py#L20`, and no file has that name."""
    return url if "#" in url else re.sub(r"%23(?=L\d+(?:-L\d+)?$)", "#", url)


class Reference(_Part):
    type: _Word = "WEB"
    url: Annotated[str, AfterValidator(_with_anchor)]


class Contributor(_Part):
    name: str


class Advisory(_Part):
    id: str = Field(min_length=1, max_length=200)
    modified: str = ""
    published: str = ""
    withdrawn: str = ""
    aliases: Many[str] = ()
    summary: str = ""
    details: str = ""
    severity: Many[Score] = ()
    affected: Many[AffectedEntry] = ()
    references: Many[Reference] = ()
    credits: Many[Contributor] = ()
    database_specific: dict[str, Any] = {}


def read_advisory(item: Input) -> Advisory:
    """Raises UnreadableError."""
    try:
        return Advisory.model_validate(item.fields)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        place = ".".join(map(str, first["loc"]))
        name = item.fields.get("id") if isinstance(item.fields.get("id"), str) else "this"
        message = f"{name} is not valid OSV, at `{place}`: {reason[0].lower()}{reason[1:]}"
        raise UnreadableError(item.lines.of(*first["loc"]), message, "correct it") from None


def ranges_of(entries: list[AffectedEntry], *types: str) -> Iterator[Range]:
    return (each for entry in entries for each in entry.ranges if each.type in types)
