"""Field types. YAML hands over only text, lists and mappings; these give them their meaning."""

import datetime
import re
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    WithJsonSchema,
    model_validator,
)

from kbgen.records.dates import parse_date

_CREDENTIALS = re.compile(r"(?<=://)[^/\s?#\"<>]*@")
_WEB_CREDENTIALS = re.compile(r"(https?://)[^/\s?#\"<>]*@", re.I)
_WEB_URL = re.compile(r"https?://[^\s/?#]+(?:[/?#][^\x00-\x1f\x7f]*)?", re.I)
_VERSION_CHARS = 100
"""Anything longer is pasted text, not a release's name."""


def redact(text: str) -> str:
    """`text` without the user name and password of any web address in it."""
    return _WEB_CREDENTIALS.sub(r"\1", text) if "@" in text else text


def redact_url(url: str) -> str:
    """An address of any scheme without its user name and password."""
    return _CREDENTIALS.sub("", url)


def field_name(key: str) -> str:
    """`Not-Reached` and `not reached` both mean `not_reached`."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _text(value: str) -> str:
    if not value.strip():
        raise ValueError("it is empty")
    return redact(value.strip())


def web_url(value: str) -> str:
    value = _text(value).removeprefix("<").removesuffix(">")
    if not _WEB_URL.fullmatch(value):
        raise ValueError("it is not an http(s) address")
    return value


def is_link(value: str) -> bool:
    return "://" in value


def version_name(value: str) -> str:
    """One version. A range or a commit id would be compared as if it were one, and mislead."""
    if re.fullmatch(r"(?=.*[a-f])[0-9a-f]{7,64}", value, re.I):
        raise ValueError("it looks like a commit id; give the commit's link, as `kbgen cite` does")
    is_range = re.search(r"[\s,<>=~^*|]|\.[xX]$", value)
    if is_range or len(value) > _VERSION_CHARS or not re.search(r"\d", value):
        raise ValueError("it is not one version; write a release's name, such as 1.2.0")
    return value


def evidence_id(value: str) -> str:
    """An id is written after `#` in a link, where letter case makes no difference."""
    name = value.strip().removeprefix("#").lower()
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("it must be up to 64 letters, digits, dots and hyphens, such as `timeout`")
    return name


def _choice(value: object) -> object:
    """`Tagged release` and `tagged_release` both mean `tagged-release`."""
    if not isinstance(value, str):
        return value
    return re.sub(r"[\s_]+", "-", value.strip().lower())


def _day(value: object) -> object:
    return parse_date(value) if isinstance(value, str) else value


def _many(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def hexadecimal(*lengths: int, what: str) -> AfterValidator:
    def check(value: str) -> str:
        value = value.strip().lower().removeprefix("sha256:")
        if len(value) not in lengths or not re.fullmatch("[0-9a-f]+", value):
            raise ValueError(f"it is not {what} ({' or '.join(map(str, lengths))} hex digits)")
        return value

    return AfterValidator(check)


T = TypeVar("T")

Text = Annotated[str, AfterValidator(_text)]
Name = Annotated[Text, WithJsonSchema({"type": ["string", "number"]})]
"""Text that an editor's YAML parser may take for a number: a version, a question's key."""
VersionName = Annotated[Name, AfterValidator(version_name)]
EvidenceId = Annotated[Name, AfterValidator(evidence_id)]
"""What a claim calls a receipt, a search or a probe: `[30 seconds](#timeout)`."""
WebUrl = Annotated[str, AfterValidator(web_url)]
Day = Annotated[datetime.date, BeforeValidator(_day)]
CommitId = Annotated[str, hexadecimal(40, 64, what="a full commit id")]
Choice = Annotated[T, BeforeValidator(_choice)]
Many = Annotated[tuple[T, ...], BeforeValidator(_many)]
"""A list, where a single value stands for a list of one."""


class Model(BaseModel):
    """Frozen, strict about unknown fields, and lenient about how known ones are spelt."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = cls.__pydantic_fields__
        if data.keys() <= known.keys() and "" not in data.values():
            return data
        tidy = {}
        for key, value in data.items():
            name = key if key in known else field_name(key)
            is_second_spelling = name != key and (name in data or name in tidy)
            if name not in known or is_second_spelling:
                # Left as it was written, to be reported as an unknown field.
                tidy[key] = value
            elif value != "" or not cls._blank_means_absent(name):
                tidy[name] = value
        return tidy

    @classmethod
    def _blank_means_absent(cls, field: str) -> bool:
        return True
