"""What `kbgen cite` prints with `--format json`."""

from typing import Any, Literal

from typing_extensions import TypedDict

CitedField = Literal["receipts", "searches", "fixed", "introduced"]


class CiteReport(TypedDict):
    """What `kbgen cite` prints with `--format json`."""

    format: Literal[1]
    field: CitedField
    value: str | dict[str, Any]
    yaml: str
    link: str | None
    notes: list[str]
    warnings: list[str]
    file: str | None
    diff: str | None
    written: bool
