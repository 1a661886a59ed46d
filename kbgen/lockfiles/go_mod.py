"""`go.mod` and `go.work`. From Go 1.17, `go.mod` lists every module that a build uses."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kbgen.lockfiles.dependency import (
    FROM_PATH,
    REPLACED_BY,
    Dependency,
    LockFile,
    locked,
    unread_list,
)
from kbgen.lockfiles.parsing import read_text, unreadable
from kbgen.phrasing import shorten
from kbgen.records.purl import Package
from kbgen.records.version_order import order_key

_LISTS_EVERY_MODULE = (1, 17)
_TOKEN = re.compile(r'//.*|"(?:[^"\\]|\\.)*+"?|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()"`])+')
_VERSION = re.compile(r"v\d+\.\d+\.\d+(?:-[\w.-]+)?(?:\+[\w.-]+)?")
_SUM = re.compile(r"(?m)^(\S+) (v[^\s/]+) h1:")
_OF_NO_CONCERN = ("toolchain", "godebug", "retract", "tool", "ignore")
# The names that Go's own vulnerability database gives to Go itself.
_GO_ITSELF = ("stdlib", "toolchain")
_ANY_GO = "the file gives only the lowest version of Go that can build it"
_EXCLUDED = "the version that is required is also excluded, so Go picks another"


class _Module(NamedTuple):
    path: str
    version: str | None
    """None in a `replace` that covers every version, or that leads to a folder."""


class _Statement(NamedTuple):
    module: _Module
    file: Path
    line: int


_Replacements = dict[_Module, _Statement]


@dataclass(slots=True)
class _GoFile:
    file: Path
    own_path: str | None = None
    go_version: tuple[int, ...] = ()
    required: list[_Statement] = field(default_factory=list)
    excluded: set[_Module] = field(default_factory=set)
    replacements: _Replacements = field(default_factory=dict)
    used: list[str] = field(default_factory=list)


def read(text: str, file: Path) -> LockFile:
    """A module of a workspace is read with that workspace's replacements."""
    module = _parse(text, file)
    workspace = _workspace_of(file)
    if not workspace:
        return _locked(module, [module.replacements], set())
    (lock,) = _locked_in(workspace, [module], _members(workspace))
    lock.included = [*lock.included, workspace.file]
    return lock


def read_workspace(text: str, file: Path) -> LockFile:
    """Every module that it uses, since one may lie outside the folders that are audited."""
    if _workspaces_are_off():
        return LockFile([])
    workspace = _parse(text, file)
    members = _members(workspace)
    dependencies: list[Dependency] = []
    included: list[Path] = []
    for member, lock in zip(members, _locked_in(workspace, members, members), strict=True):
        dependencies += lock.dependencies
        included += [member.file, *lock.included]
    return LockFile(dependencies, included=included)


def _workspaces_are_off() -> bool:
    return os.environ.get("GOWORK") == "off"


def _workspace_of(file: Path) -> _GoFile | None:
    """The nearest `go.work` at or above a module, if it uses that module."""
    if _workspaces_are_off():
        return None
    own_folder = file.parent.resolve()
    for steps_up, folder in enumerate((own_folder, *own_folder.parents)):
        if (folder / "go.work").is_file():
            work = Path(os.path.normpath(file.parent / ("../" * steps_up) / "go.work"))
            workspace = _parse(read_text(work), work)
            used = [Path(os.path.realpath(folder / each)) for each in workspace.used]
            return workspace if own_folder in used else None
    return None


def _members(workspace: _GoFile) -> list[_GoFile]:
    members = []
    for used in workspace.used:
        file = Path(os.path.normpath(workspace.file.parent / used / "go.mod"))
        members.append(_parse(read_text(file), file))
    return members


def _locked_in(
    workspace: _GoFile, modules: list[_GoFile], members: list[_GoFile]
) -> Iterator[LockFile]:
    """The workspace's replacements beat those of its modules, and each module's count for all."""
    of_members: _Replacements = {}
    for member in members:
        of_members |= member.replacements
    local = {member.own_path for member in members}
    for module in modules:
        yield _locked(module, [workspace.replacements, module.replacements, of_members], local)


def _locked(module: _GoFile, layers: list[_Replacements], local: set[str | None]) -> LockFile:
    """`layers` are replacements, the strongest first. `local` are the workspace's own modules."""
    lock = LockFile([])
    required = list(module.required)
    if required and module.go_version < _LISTS_EVERY_MODULE:
        sums = module.file.with_name("go.sum")
        if sums.is_file():
            required += _only_in_sums(sums, module, layers)
            lock.included = [sums]
        elif any(_is_downloaded(each.module, layers, local) for each in required):
            why = "before Go 1.17 it leaves out indirect modules, and there is no go.sum"
            lock.dependencies.append(unread_list("golang", module.file.name, module.file, 1, why))
    for statement in required:
        if statement.module.path in local:
            lock.dependencies.append(_dependency(statement, FROM_PATH))
        elif statement.module in module.excluded:
            lock.dependencies.append(_dependency(statement, _EXCLUDED))
        else:
            lock.dependencies += _after_replacement(statement, layers)
    for name in _GO_ITSELF:
        package = Package("golang", name)
        lock.dependencies.append(Dependency(package, module.file, 1, None, _ANY_GO, implied=True))
    return lock


def _is_downloaded(module: _Module, layers: list[_Replacements], local: set[str | None]) -> bool:
    replacement = _replacement(module, layers)
    is_folder = replacement is not None and replacement.module.version is None
    return module.path not in local and not is_folder


def _replacement(module: _Module, layers: list[_Replacements]) -> _Statement | None:
    for replacements in layers:
        for old in (module, _Module(module.path, None)):
            if old in replacements:
                return replacements[old]
    return None


def _after_replacement(required: _Statement, layers: list[_Replacements]) -> Iterator[Dependency]:
    replacement = _replacement(required.module, layers)
    if not replacement:
        yield _dependency(required)
        return
    original = replacement._replace(module=required.module)
    if not replacement.module.version:
        yield _dependency(original, FROM_PATH)
        return
    yield _dependency(replacement)
    if replacement.module.path != required.module.path:
        # A fork may still have the original's defects.
        yield _dependency(original, f"{REPLACED_BY} {replacement.module.path}")


def _dependency(statement: _Statement, why_skipped: str | None = None) -> Dependency:
    path, version = statement.module
    if version and not _VERSION.fullmatch(version):
        # A branch or a short form such as v1.2, which the next `go` command would look up.
        version = None
    package = Package.named("golang", path)
    return locked(package, version, statement.file, statement.line, why_skipped)


def _only_in_sums(sums: Path, module: _GoFile, layers: list[_Replacements]) -> list[_Statement]:
    """The highest version of each other module whose code, not only its go.mod, was downloaded."""
    listed = {statement.module.path for statement in module.required}
    indirect: dict[str, _Statement] = {}
    for replacements in layers:
        for old, replacement in replacements.items():
            # go.sum has what was downloaded in a module's place, and not that module.
            if old.path not in listed and replacement.module.path != old.path and not old.version:
                indirect[old.path] = replacement._replace(module=old)
    for line, row in enumerate(read_text(sums).split("\n"), 1):
        entry = _SUM.match(row.strip())
        if not entry or entry[1] in listed:
            continue
        known = indirect.get(entry[1])
        if not known or _order(known.module.version) < _order(entry[2]):
            indirect[entry[1]] = _Statement(_Module(entry[1], entry[2]), sums, line)
    return list(indirect.values())


def _order(version: str | None) -> tuple[object, ...]:
    return order_key(version or "", "golang") or ()


def _parse(text: str, file: Path) -> _GoFile:
    parsed = _GoFile(file)
    for line, verb, words in _directives(text, file):
        match verb, words:
            case "module", [path]:
                parsed.own_path = path
            case "go", [version]:
                parsed.go_version = tuple(map(int, re.findall(r"\d{1,9}", version)[:2]))
            case "require", [path, version]:
                parsed.required.append(_Statement(_Module(path, version), file, line))
            case "exclude", [path, version]:
                parsed.excluded.add(_Module(path, version))
            case "use", [folder]:
                parsed.used.append(folder.replace("\\", "/"))
            case "replace", [path, "=>", *new] if len(new) in (1, 2):
                parsed.replacements[_Module(path, None)] = _Statement(_module(new), file, line)
            case "replace", [path, version, "=>", *new] if len(new) in (1, 2):
                parsed.replacements[_Module(path, version)] = _Statement(_module(new), file, line)
            case _ if verb not in _OF_NO_CONCERN:
                written = shorten(" ".join([verb, *words]), 60)
                why = f"`{written}` is not a line of a {file.name}"
                raise unreadable(file, line, why, "run `go mod tidy`, or upgrade kbgen")
    return parsed


def _module(words: list[str]) -> _Module:
    return _Module(words[0], words[1] if len(words) > 1 else None)


def _directives(text: str, file: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, verb and other words. In a block, the verb is the block's."""
    block: str | None = None
    opened_at = 0
    for line, row in enumerate(text.split("\n"), 1):
        words = [word.strip('"`') for word in _TOKEN.findall(row) if not word.startswith("//")]
        if not words or words[1:] == ["(", ")"]:
            continue
        if block and words == [")"]:
            block = None
        elif block:
            yield line, block, words
        elif words[1:] == ["("]:
            block, opened_at = words[0], line
        else:
            yield line, words[0], words[1:]
    if block:
        raise unreadable(file, opened_at, f"this `{block} (` is never closed", "add the `)`")
