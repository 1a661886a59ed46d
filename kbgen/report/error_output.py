"""What a command that can't run prints with `--format json`."""

import json
from typing import Literal

from typing_extensions import TypedDict


class ErrorEntry(TypedDict):
    message: str
    hint: str | None


class ErrorReport(TypedDict):
    """What any command prints with `--format json` when it exits with 2."""

    format: Literal[1]
    error: ErrorEntry


def render(message: str, hint: str | None) -> str:
    return json.dumps(ErrorReport(format=1, error=ErrorEntry(message=message, hint=hint))) + "\n"
