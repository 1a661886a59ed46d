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
from kbgen.lockfiles import version_ranges
from kbgen.lockfiles.dependency import (
    ANY,
    FROM_ADDRESS,
    FROM_GIT,
    FROM_PATH,
    NO_VERSION,
    Dependency,
    LockFile,
    Manifest,
    PackageRequest,
    locked,
    unread_list,
)
from kbgen.lockfiles.parsing import read_text, unreadable
from kbgen.phrasing import shorten
from kbgen.records.purl import Package
from kbgen.records.scalars import redact_url

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_OPTION = re.compile(r"(?:-(?P<short>[rce])|--(?P<long>requirement|constraint|editable)\b=?)\s*")
_OTHER_OPTION = re.compile(r"-[if]|--[a-z]")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_NAMED_ADDRESS = re.compile(rf"({_NAME.pattern})\s*(?:\[[^\]]*\]\s*)?@\s*(\S+)")
_ARCHIVE = re.compile(r"\.(?:whl|zip|tgz|tar(?:\.\w+)?)$")
_FORGE_ARCHIVE = re.compile(r"/(?:archive|tarball|zipball)/(?!.*[a-z]-\d).*|/-/archive/.*")
"""A forge's download of a branch or tag, unless the file is named as a package's archive is."""
_VERSION_CONTROL = re.compile(r"(?:git|hg|svn|bzr)[+:@]")
# pip-compile and uv name their inputs in the header, and after `# via`.
_MANIFEST_NAME = re.compile(r"(?<![\w.-])(pyproject\.toml|setup\.(?:py|cfg)|[\w.-]+\.in)(?![\w.])")
_WITH_EXTRAS = rf"{_NAME.pattern}+ *+(?:\[[\w ,.-]*+\] *+)?"
_TELLING = (
    rf"{_WITH_EXTRAS}(?:\(?(?:[=!~<>]=|===|[<>]) *+v?\d[\w.*+!-]*+(?= *+(?:$|[,;)#\\\r]|--))|@ *+[\w+]++://)"
    r"|(?:-[rc] *+|--(?:requirement|constraint)[ =])\S+\.(?:txt|in)\b|(?:-e +)?git\+\w+://"
)
_TELLING_LINE = re.compile(rf"(?:{_TELLING}).*")
_ANY_TELLING_LINE = re.compile(rf"(?m)^[ \t]*+(?:{_TELLING})")
_PLAIN_LINE = re.compile(rf"{_WITH_EXTRAS}(?:;.*)?|--?[a-z].*|\.\S*")


class _Listed(NamedTuple):
    request: PackageRequest
    constraint: bool
    conditional: bool = False
    """It has a marker, so it holds only in some environments."""


def read(text: str, file: Path) -> LockFile:
    """A pinned constraint counts as installed: it usually pins an indirect dependency."""
    listed, included = _with_included(text, file)
    pinned = set()
    for each in listed:
        if each.request.dependency.version and not each.conditional:
            pinned.add(each.request.dependency.package)
    dependencies = []
    for each in listed:
        dependency = each.request.dependency
        is_loose = dependency.why_skipped == NO_VERSION
        if not (is_loose and (each.constraint or dependency.package in pinned)):
            dependencies.append(dependency)
    comments = "\n".join(_COMMENT.findall(text))
    compiled_from = set(_MANIFEST_NAME.findall(comments))
    return LockFile(dependencies, included=included, compiled_from=compiled_from)


def read_as_manifest(text: str, file: Path) -> Manifest:
    """For `requirements.in`, from which a tool compiles the real list."""
    listed, included = _with_included(text, file)
    return Manifest([each.request for each in listed if not each.constraint], included=included)


def request(written: str, file: Path, line: int) -> PackageRequest:
    """One requirement, as `pyproject.toml` and `setup.py` also write it."""
    written = _COMMENT.sub("", written).strip()
    if option := _OPTION.match(written):
        return PackageRequest(_from_place(written[option.end() :], file, line))
    return _requirement(written, file, line, constraint=False).request


def pins(written: str, file: Path, line: int) -> list[PackageRequest]:
    """A requirement of a build or test tool, if it names one version. No lock file speaks for it.

    A range there is resolved afresh at each run, so only `--env` can tell what it gives.
    """
    wanted = request(written, file, line).dependency
    if not wanted.version:
        return []
    return [PackageRequest(wanted, is_apart=True)]


def is_requirements(start: str, expected: bool) -> bool:
    """Whether text that starts like this is a list of requirements, whatever its file's name.

    Any list of words would pass for one, so some line must give a version, an address or another
    file, unless the file stands where requirements are `expected`.
    """
    if not expected and not _ANY_TELLING_LINE.search(start):
        return False
    telling = plain = other = 0
    for _, written in _logical_lines(start):
        if _TELLING_LINE.fullmatch(written):
            telling += 1
        elif _PLAIN_LINE.fullmatch(written):
            plain += 1
        else:
            other += 1
    if expected:
        return telling > 0 or plain > other
    return telling > 0 and telling + plain >= other


def _with_included(text: str, file: Path) -> tuple[list[_Listed], list[Path]]:
    is_constraints = file.name.lower().startswith("constraints")
    seen: dict[tuple[Path, bool], Path] = {}
    listed = list(_read(text, file, is_constraints, seen, 0))
    return listed, list(seen.values())[1:]


def _read(
    text: str, file: Path, constraint: bool, seen: dict[tuple[Path, bool], Path], depth: int
) -> Iterator[_Listed]:
    seen[file.resolve(), constraint] = file
    for line, written in _logical_lines(text):
        option = _OPTION.match(written)
        if not option:
            if not _OTHER_OPTION.match(written):
                yield _requirement(written, file, line, constraint)
            continue
        letter, value = option["short"] or option["long"][0], written[option.end() :]
        if letter == "e":
            yield _Listed(PackageRequest(_from_place(value, file, line)), constraint)
        elif "://" in value or "${" in value:
            why = "this list of requirements is not a local file, and was not read"
            yield _Listed(
                PackageRequest(unread_list("pypi", _shown(value), file, line, why)), False
            )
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
        return _Listed(PackageRequest(_from_place(written, file, line)), constraint)
    if "${" in written:
        name = _NAME.match(written)
        package = Package.named("pypi", name[0] if name else ANY)
        why = "it depends on an environment variable"
        dependency = Dependency(package, file, line, None, why, None if name else first)
        return _Listed(PackageRequest(dependency), False)
    try:
        requirement = Requirement(written)
    except (InvalidRequirement, RecursionError):
        why = f"`{_shown(written)}` is not a requirement"
        raise unreadable(file, line, why, "write it as `name==1.2.3`") from None
    version = version_ranges.python_pin(requirement.specifier)
    dependency = locked(Package.named("pypi", requirement.name), version, file, line, None)
    allows = version_ranges.python_range(requirement.specifier)
    return _Listed(PackageRequest(dependency, allows), constraint, requirement.marker is not None)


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
