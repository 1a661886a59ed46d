"""Lock files as text, JSON, TOML and YAML, with errors that name the file and the line."""

import io
import json
import re
import stat
import tomllib
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from pydantic import TypeAdapter, ValidationError

from kbgen import limits
from kbgen.errors import KbgenError
from kbgen.records.yaml_reader import Document, UnreadableError, parse_yaml

T = TypeVar("T")

_WRITE_AGAIN = "write the file again with the tool that made it"
# pip looks for this comment on the first two lines, as Python does.
_DECLARED_ENCODING = re.compile(rb"(?:[^\n]*\n)??#[^\n]*?coding[:=][ \t]*([-\w.]+)")


class UnreadableFileError(KbgenError):
    """One of the reader's files can't be read. The others still can."""

    def __init__(self, file: Path, line: int | None, why: str, hint: str | None = None) -> None:
        place = f"{file}:{line}" if line else str(file)
        super().__init__(f"{place}: {why}", hint)
        self.file, self.line, self.why = file, line, why


def unreadable(
    file: Path, line: int | None, why: str, hint: str = _WRITE_AGAIN
) -> UnreadableFileError:
    return UnreadableFileError(file, line, why, hint)


def read_bytes(file: Path) -> bytes:
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFileError(file, None, "this is not a regular file")
        with file.open("rb") as stream:
            return read_stream(stream, file, status.st_size)
    except OSError as error:
        raise UnreadableFileError(file, None, error.strerror or "it can't be read") from None
    except ValueError:
        raise UnreadableFileError(file, None, "no file can have this name") from None


def read_stream(stream: BinaryIO, file: Path, size: int | None = None) -> bytes:
    """All of `stream`, unless that is past the limit. A file's `size` is known beforehand."""
    most = limits.LOCK_FILE_BYTES
    if size is None:
        content = stream.read(most + 1)
        if len(content) <= most:
            return content
    elif size <= most:
        return stream.read()
    raise UnreadableFileError(file, None, f"the file is larger than {most // limits.MIB} MiB")


def read_text(file: Path) -> str:
    return decoded(read_bytes(file), file)


def decoded(content: bytes, file: Path) -> str:
    """With LF line ends and no BOM."""
    # In Windows PowerShell, `pip freeze > requirements.txt` writes UTF-16.
    encoding: str = json.detect_encoding(content)
    if b"\0" in content and encoding.startswith("utf-8"):
        raise unreadable(file, None, "this is not a text file")
    declared = _DECLARED_ENCODING.match(content)
    if declared and not content.isascii():
        encoding = declared[1].decode()
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        why = f"the file is not {encoding.upper().removesuffix('-SIG')} text"
        raise unreadable(file, line, why, "save it as UTF-8") from None
    except (LookupError, UnicodeError):
        why = f"the file declares the encoding `{encoding}`, and can't be read in it"
        raise unreadable(file, 1, why, "save it as UTF-8") from None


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
        place = re.search(r"\(at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        raise unreadable(file, line, f"this is not valid TOML: {error}") from None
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
        valid: T = _adapter(shape).validate_python(data)
    except ValidationError as error:
        raise unreadable(file, None, f"this is not {what}: {first_fault(error)}") from None
    return valid


# Making an adapter takes longer than reading a small file, and a project may have thousands.
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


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


class NameLines:
    """Where a manifest first mentions each name, for parsers that give no lines."""

    def __init__(self, text: str) -> None:
        self._first: dict[str, int] = {}
        for word, line in matches_by_line(
            r"(?m)(?:[\"']|^[ \t]*|dependencies\.)([\w@][\w@./-]*)", text
        ):
            self._first.setdefault(word[1], line)
            # In TOML, `tokio.version = "1"` is about tokio.
            self._first.setdefault(word[1].partition(".")[0], line)

    def of(self, written: str) -> int:
        """The line of a name, or of a requirement that starts with one."""
        name = re.match(r"[\w@./-]*", written.strip())
        return self._first.get(name[0] if name else "", 1)
