"""A probe's files, and the dependencies that its script declares (PEP 723)."""

import codecs
import hashlib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from kbgen import limits
from kbgen.phrasing import shorten
from kbgen.records.probe_fields import Probe, inside
from kbgen.records.record import Record

FILE_BYTES = 16 * limits.MIB

_OPENING, _CLOSING = "# /// script", "# ///"


class ScriptError(Exception):
    """The probe can't be run as it is written."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


@dataclass(frozen=True, slots=True)
class Metadata:
    dependencies: tuple[Requirement, ...]
    python: SpecifierSet


def read_inside(path: Path, root: Path, name: str) -> bytes:
    """The content of an ordinary file of the base. Messages call it `name`."""
    if not inside(path, root):
        raise ScriptError(f"{name} is outside the knowledge base", "copy it in")
    try:
        if not path.is_file():
            raise ScriptError(f"there is no file {name}", "give its path from the record's folder")
        if path.stat().st_size > FILE_BYTES:
            raise ScriptError(f"{name} is over {FILE_BYTES // limits.MIB} MiB", "make it smaller")
        return path.read_bytes()
    except OSError as error:
        raise ScriptError(f"{name} can't be read: {error.strerror}", "check the file") from None


def read_files(record: Record, probe: Probe) -> dict[str, bytes]:
    """The script and its other files, by the names that the record gives them."""
    names = (probe.script, *probe.files)
    return {name: read_inside(record.path.parent / name, record.root, name) for name in names}


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    """Each file's SHA-256. A checkout's line ends and a BOM don't count as a change."""
    return {name: hashlib.sha256(_plain(content)).hexdigest() for name, content in files.items()}


def _plain(content: bytes) -> bytes:
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def exact_version(requirement: Requirement) -> str | None:
    """The version, if the requirement allows just one."""
    match list(requirement.specifier):
        case [only] if only.operator == "==" and not only.version.endswith("*"):
            return only.version
    return None


def read_metadata(name: str, script: bytes) -> Metadata:
    """What the script asks for. One with no `script` block has only the standard library."""
    try:
        table = tomllib.loads(_block(name, _plain(script).decode(errors="replace")))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ScriptError(f"the metadata of {name} is not TOML: {error}", "correct it") from None
    if key := _unfollowed_key(table):
        message = f"the metadata of {name} has `{key}`, which kbgen would not follow"
        raise ScriptError(message, "keep to `dependencies` and `requires-python`")
    dependencies, python = table.get("dependencies", []), table.get("requires-python", "")
    if not isinstance(dependencies, list):
        raise ScriptError(f"`dependencies` in {name} is not a list", 'write ["NAME==VERSION"]')
    try:
        versions = SpecifierSet(str(python))
    except InvalidSpecifier:
        message = f"`requires-python` in {name} is not a range of versions"
        raise ScriptError(message, 'write it like ">=3.11"') from None
    return Metadata(tuple(_dependency(name, str(text)) for text in dependencies), versions)


def _unfollowed_key(table: Mapping[str, object]) -> str | None:
    """A setting that `uv run` would obey, so that a run by hand would differ from kbgen's."""
    if unknown := table.keys() - {"dependencies", "requires-python", "tool"}:
        return min(unknown)
    tools = table.get("tool")
    if isinstance(tools, dict) and "uv" in tools:
        return "tool.uv"
    return None


def _block(name: str, script: str) -> str:
    """The TOML of the `script` block, on the same line numbers as in the script."""
    lines = [line.rstrip() for line in re.split("[\r\n]", script)]
    if _OPENING not in lines:
        return ""
    if lines.count(_OPENING) > 1:
        raise ScriptError(f"{name} has more than one `{_OPENING}` block", "keep one")
    start = lines.index(_OPENING) + 1
    end = None
    for number in range(start, len(lines)):
        if not re.match("#( |$)", lines[number]):
            break
        if lines[number] == _CLOSING:
            end = number
    if end is None:
        message = f"the `{_OPENING}` block at line {start} of {name} is not closed"
        raise ScriptError(message, f"start each of its lines with `# `, and end with `{_CLOSING}`")
    blank_lines = "\n" * start
    return blank_lines + "\n".join(line[len("# ") :] for line in lines[start:end])


def _dependency(name: str, text: str) -> Requirement:
    try:
        if exact_version(requirement := Requirement(text)):
            return requirement
    except (InvalidRequirement, RecursionError):
        pass
    raise ScriptError(
        f'{name} depends on "{shorten(text)}", which is not one exact version',
        "write NAME==VERSION, so that the run can be repeated",
    )
