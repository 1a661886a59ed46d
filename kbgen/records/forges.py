"""How each forge spells its addresses: a table row per forge."""

import re
from dataclasses import dataclass
from typing import Literal

Shape = Literal["file", "tree", "commit", "tag", "pull", "compare"]


@dataclass(frozen=True)
class Forge:
    name: str
    hosts: tuple[str, ...]
    shapes: tuple[tuple[Shape, str], ...]
    """What follows the repository in an address. The groups hold a ref, a path or a number."""
    file: str
    commit: str
    tag: str
    pull: str | None
    one_line: str
    many_lines: str
    source_view: str
    """The query that shows Markdown as lines, without which the anchor is ignored."""
    pull_ref: str | None
    pull_subject: str
    """The subject of the commit that lands a pull request. A group is its number."""


_HEX = "[0-9a-fA-F]{4,64}"
_COMMIT = rf"({_HEX})(?:\.patch|\.diff)?"

GITHUB = Forge(
    name="GitHub",
    hosts=("github.com",),
    shapes=(
        ("file", r"(?:blob|blame|raw)/(?!(?:commit|branch|tag)/[^/]+/)(.+)"),
        ("tree", r"tree/(?![^/]+/item/)(.+)"),
        ("commit", rf"(?:commit|pull/\d+/(?:commits|changes|files))/{_COMMIT}"),
        ("tag", r"releases/tag/(.+)"),
        ("tag", r"commit/([^/]+)"),
        ("pull", r"pull/(\d{1,9})(?:/(?:files|commits|changes|checks)|\.patch|\.diff)?"),
        ("compare", r"compare/(.+\.\..+)"),
    ),
    file="blob/{commit}/{path}",
    commit="commit/{commit}",
    tag="releases/tag/{tag}",
    pull="pull/{number}",
    one_line="L{start}",
    many_lines="L{start}-L{end}",
    source_view="plain=1",
    pull_ref="refs/pull/{number}/head",
    pull_subject=r"^Merge pull request #(\d+)\b|\(#(\d+)\)$",
)
GITLAB = Forge(
    name="GitLab",
    hosts=("gitlab.com",),
    shapes=(
        ("file", r"(?:-/)?(?:blob|blame|raw)/(.+)"),
        ("tree", r"(?:-/)?tree/(.+)"),
        ("commit", rf"(?:-/)?commit/{_COMMIT}"),
        ("tag", r"(?:-/)?(?:tags|releases)/(?!permalink/)(.+)"),
        ("pull", r"(?:-/)?merge_requests/(\d{1,9})(?:/(?:diffs|commits))?"),
        ("compare", r"(?:-/)?compare/(.+\.\..+)"),
    ),
    file="-/blob/{commit}/{path}",
    commit="-/commit/{commit}",
    tag="-/tags/{tag}",
    pull="-/merge_requests/{number}",
    one_line="L{start}",
    many_lines="L{start}-{end}",
    source_view="plain=1",
    pull_ref="refs/merge-requests/{number}/head",
    pull_subject=r"\(!(\d+)\)$",
)
GITEA = Forge(
    name="Gitea",
    hosts=("codeberg.org", "gitea.com"),
    shapes=(
        ("file", r"(?:src|raw|blame|media)/(?:commit|branch|tag)/(.+)"),
        ("commit", rf"(?:commit|pulls/\d+/commits)/{_COMMIT}"),
        ("tag", r"releases/tag/(.+)"),
        ("pull", r"pulls/(\d{1,9})(?:/(?:files|commits))?"),
        ("compare", r"compare/(.+\.\..+)"),
    ),
    file="src/commit/{commit}/{path}",
    commit="commit/{commit}",
    tag="releases/tag/{tag}",
    pull="pulls/{number}",
    one_line="L{start}",
    many_lines="L{start}-L{end}",
    source_view="display=source",
    pull_ref="refs/pull/{number}/head",
    pull_subject=r"^Merge pull request '.*' \(#(\d+)\) from |\(#(\d+)\)$",
)
BITBUCKET = Forge(
    name="Bitbucket",
    hosts=("bitbucket.org",),
    shapes=(
        ("file", r"(?:src|raw|annotate)/(.+)"),
        ("commit", rf"commits/{_COMMIT}"),
        ("tag", r"commits/tag/(.+)"),
        ("pull", r"pull-requests/(\d{1,9})(?:/.*)?"),
    ),
    file="src/{commit}/{path}",
    commit="commits/{commit}",
    tag="commits/tag/{tag}",
    pull="pull-requests/{number}",
    one_line="lines-{start}",
    many_lines="lines-{start}:{end}",
    source_view="",
    pull_ref=None,
    pull_subject=r"\(pull request #(\d+)\)$",
)
SOURCEHUT = Forge(
    name="sourcehut",
    hosts=("git.sr.ht",),
    shapes=(
        ("file", r"tree/(.+?)/item(/.+)"),
        ("file", r"(?:tree|blob|blame)/(.+)"),
        ("commit", rf"commit/{_COMMIT}"),
        ("tag", r"refs/(.+)"),
    ),
    file="tree/{commit}/item/{path}",
    commit="commit/{commit}",
    tag="refs/{tag}",
    pull=None,
    one_line="L{start}",
    many_lines="L{start}-{end}",
    source_view="view-source",
    pull_ref=None,
    pull_subject=r"(?!)",
)
CGIT = Forge(
    name="cgit",
    hosts=(),
    # Its commit is in the query, so `permalinks` reads it apart.
    shapes=(),
    file="tree/{path}?id={commit}",
    commit="commit/?id={commit}",
    tag="tag/?h={tag}",
    pull=None,
    one_line="n{start}",
    many_lines="n{start}",
    source_view="",
    pull_ref=None,
    pull_subject=r"(?!)",
)

FORGES = (GITHUB, GITEA, GITLAB, BITBUCKET, SOURCEHUT)
BY_HOST = {host: forge for forge in FORGES for host in forge.hosts}


def known_forge(home: str, stated: str | None) -> Forge | None:
    """The forge that a source's `forge` names, or else the one that its host is known to be."""
    for forge in FORGES:
        if forge.name.lower() == stated:
            return forge
    host = home.split("/")[2]
    return BY_HOST.get(host.removeprefix("www."))


def forge_of(home: str, stated: str | None = None) -> Forge:
    """As `known_forge`; for any other host, a guess by its name."""
    if known := known_forge(home, stated):
        return known
    _, _, host, *path = home.split("/")
    if path and path[0].startswith("~"):
        return SOURCEHUT
    if re.search("gitea|forgejo", host):
        return GITEA
    if "gitlab" in host:
        return GITLAB
    return GITHUB
