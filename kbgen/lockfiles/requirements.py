"""pip's requirements files.

`packaging` reads each requirement. The libraries that read whole files either give no lines
or are no longer released.
"""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from kbgen import limits
from kbgen.lockfiles.dependency import (
    ANY,
    FROM_ADDRESS,
    FROM_GIT,
    FROM_PATH,
    NO_VERSION,
    Dependency,
    locked,
    unread_list,
)
from kbgen.lockfiles.parsing import read_text, unreadable
from kbgen.phrasing import shorten
from kbgen.records.purl import Package
from kbgen.records.scalars import redact_url

NAMES = ("requirements*.txt", "*[-_.]requirements.txt", "requirements*.lock")

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_OPTION = re.compile(r"(?:-(?P<short>[rce])|--(?P<long>requirement|constraint|editable)\b=?)\s*")
_OTHER_OPTION = re.compile(r"-[if]|--[a-z]")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_NAMED_ADDRESS = re.compile(rf"({_NAME.pattern})\s*(?:\[[^\]]*\]\s*)?@\s*(\S+)")
_ARCHIVE = re.compile(r"\.(?:whl|zip|tgz|tar(?:\.\w+)?)$")
_FORGE_ARCHIVE = re.compile(r"/(?:archive|tarball|zipball)/(?!.*[a-z]-\d).*|/-/archive/.*")
"""A forge's download of a branch or tag, unless the file is named as a package's archive is."""
_VERSION_CONTROL = re.compile(r"(?:git|hg|svn|bzr)[+:@]")


class _Listed(NamedTuple):
    dependency: Dependency
    constraint: bool
    conditional: bool = False
    """It has a marker, so it holds only in some environments."""


def read(text: str, file: Path) -> Iterator[Dependency]:
    """A pinned constraint counts as installed: it usually pins an indirect dependency."""
    listed = list(_read(text, file, False, set(), 0))
    pinned = {e.dependency.package for e in listed if e.dependency.version and not e.conditional}
    for dependency, constraint, _ in listed:
        if dependency.why_skipped != NO_VERSION or not (constraint or dependency.package in pinned):
            yield dependency


def _read(
    text: str, file: Path, constraint: bool, seen: set[tuple[Path, bool]], depth: int
) -> Iterator[_Listed]:
    seen.add((file.resolve(), constraint))
    for line, written in _logical_lines(text):
        option = _OPTION.match(written)
        if not option:
            if not _OTHER_OPTION.match(written):
                yield _requirement(written, file, line, constraint)
            continue
        letter, value = option["short"] or option["long"][0], written[option.end() :]
        if letter == "e":
            yield _Listed(_from_place(value, file, line), constraint)
        elif "://" in value or "${" in value:
            why = "this list of requirements is not a local file, and was not read"
            yield _Listed(unread_list("pypi", _shown(value), file, line, why), constraint)
        else:
            other = _included(value, file, line, depth)
            if (other.resolve(), letter == "c") not in seen:
                yield from _read(read_text(other), other, letter == "c", seen, depth + 1)


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines joined at their backslashes and without comments, each with its first line's number."""
    parts: list[str] = []
    for number, row in enumerate([*text.split("\n"), ""], 1):
        row = _COMMENT.sub("", row).rstrip()
        parts.append(row.removesuffix("\\"))
        if not row.endswith("\\"):
            if written := "".join(parts).strip():
                yield number - len(parts) + 1, written
            parts = []


def _included(value: str, file: Path, line: int, depth: int) -> Path:
    if depth >= limits.NESTING:
        raise unreadable(file, line, "files include each other too deeply", "merge some of them")
    try:
        other = file.parent / shlex.split(value.replace("\\", "/"))[0]
        if other.is_file():
            return other
    except (ValueError, IndexError, OSError):
        pass
    hint = "a file's name is relative to the file that names it"
    raise unreadable(file, line, f"there is no file `{shorten(value)}` to include", hint)


def _requirement(written: str, file: Path, line: int, constraint: bool) -> _Listed:
    written = re.split(r"\s--?[a-zA-Z]", written, maxsplit=1)[0].strip()
    first = re.split(r"[\s;\[]", written, maxsplit=1)[0]
    is_place = first.startswith(".") or re.search(r"[/\\]", first) or _ARCHIVE.search(first)
    if is_place or _NAMED_ADDRESS.match(written):
        return _Listed(_from_place(written, file, line), constraint)
    if "${" in written:
        name = _NAME.match(written)
        package = Package.named("pypi", name[0] if name else ANY)
        why = "it depends on an environment variable"
        return _Listed(Dependency(package, file, line, None, why, None if name else first), False)
    try:
        requirement = Requirement(written)
    except (InvalidRequirement, RecursionError):
        why = f"`{_shown(written)}` is not a requirement"
        raise unreadable(file, line, why, "write it as `name==1.2.3`") from None
    exact = [s.version for s in requirement.specifier if s.operator in ("==", "===")]
    version = min((version for version in exact if "*" not in version), default=None)
    dependency = locked(Package.named("pypi", requirement.name), version, file, line, None)
    return _Listed(dependency, constraint, requirement.marker is not None)


def _from_place(written: str, file: Path, line: int) -> Dependency:
    """A requirement that gives a path or an address, with or without a name."""
    named = None if _VERSION_CONTROL.match(written) else _NAMED_ADDRESS.match(written)
    place = named[2] if named else re.split(r"[\s;]", written, maxsplit=1)[0]
    why = FROM_ADDRESS if re.match(r"(?!file:)\w+://", place) else FROM_PATH
    why = FROM_GIT if _VERSION_CONTROL.match(place) else why
    if name := named or re.search(rf"[#&]egg=({_NAME.pattern})", place):
        return locked(Package.named("pypi", name[1]), None, file, line, why)
    # The folder, repository or archive is usually named after the package.
    path = re.split(r"[?#\[@]", redact_url(place).removeprefix("git@"), maxsplit=1)[0]
    if folder := re.search(r"[#&]subdirectory=([^&]+)", place):
        path = folder[1]
    elif why == FROM_ADDRESS:
        path = _FORGE_ARCHIVE.sub("", path)
    last = re.split(r"[/\\]", path.rstrip("/\\"))[-1]
    guess = _NAME.match(re.split(r"-\d|\.git$", last)[0])
    package = Package.named("pypi", guess[0]) if guess else None
    return Dependency(package, file, line, why_skipped=why, written=_shown(place))


def _shown(written: str) -> str:
    """Without the password or token that an address may hold."""
    return shorten(redact_url(written).partition("?")[0], 120)
