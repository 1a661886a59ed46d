"""`bun.lock`."""

import re
from pathlib import Path
from typing import NotRequired

from typing_extensions import TypedDict

from kbgen.lockfiles import npm_names
from kbgen.lockfiles.dependency import FROM_ADDRESS, LockFile, locked
from kbgen.lockfiles.parsing import json_in, matches_by_line, shaped, unreadable
from kbgen.records.purl import Package

# The file is JSON, but for a comma after the last item of each list.
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|,(?=\s*+[\]}])')


class _BunLock(TypedDict):
    lockfileVersion: int
    workspaces: NotRequired[dict[str, object]]
    packages: NotRequired[dict[str, list[object]]]


def read(text: str, file: Path) -> LockFile:
    data = json_in(_STRING_OR_LAST_COMMA.sub(r"\1", text), file)
    lock = shaped(_BunLock, data, file, "a Bun lock file")
    line_of = {key[1]: line for key, line in matches_by_line(r'"([^"\n]+)": ?\[', text)}
    dependencies = []
    for key, entry in lock.get("packages", {}).items():
        line = line_of.get(key, 1)
        if not entry or not isinstance(entry[0], str):
            raise unreadable(file, line, f"the entry `{key}` names no package")
        name, place = npm_names.split_name(entry[0])
        version = npm_names.exact(place) or npm_names.tarball_version(name, place)
        why = None
        if not npm_names.exact(place):
            why = npm_names.why_not_registry(place, version) if place else FROM_ADDRESS
        dependencies.append(locked(Package("npm", name), version, file, line, why))
    return LockFile(dependencies, list(lock.get("workspaces", ())))
