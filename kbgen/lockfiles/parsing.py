"""Lock files as text, JSON, TOML and YAML, with errors that name the file and the line."""

import io
import json
import re
import stat
import tomllib
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from kbgen import limits
from kbgen.errors import KbgenError
from kbgen.records.yaml_reader import Document, UnreadableError, parse_yaml

T = TypeVar("T")

_WRITE_AGAIN = "write the file again with the tool that made it"


def unreadable(file: Path, line: int | None, why: str, hint: str = _WRITE_AGAIN) -> KbgenError:
    return KbgenError(f"{file}:{line}: {why}" if line else f"{file}: {why}", hint)


def read_text(file: Path) -> str:
    """With LF line ends and no BOM."""
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise KbgenError(f"{file}: this is not a regular file")
        if status.st_size > limits.LOCK_FILE_BYTES:
            most = limits.LOCK_FILE_BYTES // limits.MIB
            raise KbgenError(f"{file}: the file is larger than {most} MiB")
        # In Windows PowerShell, `pip freeze > requirements.txt` writes UTF-16.
        data = file.read_bytes()
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise unreadable(file, line, "the file is not UTF-8 text", "save it as UTF-8") from None
    except OSError as error:
        raise KbgenError(f"{file}: {error.strerror}") from None


def json_in(text: str, file: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise unreadable(file, error.lineno, f"this is not valid JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise unreadable(file, None, "a value is too long, or nested too deeply") from None


def toml_in(text: str, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise unreadable(file, None, f"this is not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        raise unreadable(file, None, "a value is too long, or nested too deeply") from None


def yaml_in(text: str, file: Path, first_line: int = 1) -> Document:
    try:
        return parse_yaml(text, first_line)
    except UnreadableError as error:
        raise unreadable(file, error.line, f"this YAML can't be read: {error.message}") from None


def shaped(shape: type[T], data: object, file: Path, what: str) -> T:
    """The part of `data` that `shape` describes. `what` is the format, as in "a uv lock file"."""
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        raise unreadable(file, None, f"this is not {what}: {first_fault(error)}") from None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    where = f"`{'.'.join(map(str, fault['loc']))}`" if fault["loc"] else "the top level"
    return f"{where} {'is missing' if fault['type'] == 'missing' else 'has an unexpected value'}"


def matches_by_line(pattern: str, text: str) -> Iterator[tuple[re.Match[str], int]]:
    """JSON and TOML parsers give no lines, so an entry's line is looked up in the text."""
    line, counted = 1, 0
    for match in re.finditer(pattern, text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        yield match, line


def table_lines(name: str, text: str) -> Iterator[int]:
    """The line of each `[[name]]` in turn, then 1 for ever."""
    headers = matches_by_line(rf"(?m)^[ \t]*\[\[ *{name} *\]\]", text)
    return chain((line for _, line in headers), repeat(1))
