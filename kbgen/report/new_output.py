"""What `kbgen new` prints with `--format json`."""

from typing import Literal

from typing_extensions import TypedDict


class NewReport(TypedDict):
    """What `kbgen new` prints with `--format json`. `missing` are the fields left to fill in."""

    format: Literal[1]
    id: str
    file: str
    text: str
    missing: list[str]
    notes: list[str]
    written: bool
