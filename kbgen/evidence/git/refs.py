"""A repository's branches, tags and pull requests at one moment."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kbgen.evidence.git import process

PULL_REF = re.compile(
    r"refs/(?:pull|merge-requests)/(\d+)/head|refs/remotes/[^/]+/(?:pr|pull)/(\d+)"
)


@dataclass(frozen=True, slots=True)
class Refs:
    """Object ids by name. A tag's id may be that of a tag object."""

    branches: Mapping[str, str] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    pulls: Mapping[int, str] = field(default_factory=dict)
    default: str | None = None
    """The name of the default branch."""


def list_refs(git_dir: Path) -> tuple[dict[str, str], dict[str, str]]:
    """By full name: the id of every ref, and the target of every symbolic one."""
    listing = process.read(git_dir, "for-each-ref", "--format=%(objectname) %(refname) %(symref)")
    ids, targets = {}, {}
    for line in listing.decode(errors="surrogateescape").split("\n")[:-1]:
        oid, name, target = line.split(" ")
        if target:
            targets[name] = target
        else:
            ids[name] = oid
    return ids, targets


def under(prefix: str, ids: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): oid for name, oid in ids.items() if name.startswith(prefix)}


def pulls_in(ids: Mapping[str, str]) -> dict[int, str]:
    """The head of each pull request, by its number."""
    heads = {}
    for name, oid in ids.items():
        if match := PULL_REF.match(name):
            heads[int(match[1] or match[2])] = oid
    return heads
