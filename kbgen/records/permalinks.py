"""What a URL cites: lines, a file, a commit, a tag, a pull request, or just a page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import quote, unquote

from kbgen import limits
from kbgen.records.config import Config, Source, web_address
from kbgen.records.forges import BY_HOST, CGIT, FORGES, GITLAB, Forge, Shape, forge_of
from kbgen.records.link_kinds import TRAITS, KindTraits, LinkKind

FULL_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
SHORT_ID = re.compile("[0-9a-f]{4,64}")

_SHORTEST_ID = 7
"""git's own short ids are this long. A shorter name, such as `beef`, is likelier a branch."""
_MOST_REPO_STEPS = 21
"""GitLab, which nests deepest, allows 20 levels of groups above a repository."""
_CGIT_CHANGES = ("commit", "patch")
_URL = re.compile(
    r"(https?)://(?:[^/?#]*@)?([^/?#]+)/*([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.I | re.S
)
_PINNED_BY_QUERY = re.compile(r"(?:^|[&;])(?:id|h|hb)=[0-9a-f]{7,64}(?:$|[&;])", re.I)
_MEANT_AS_LINES = re.compile(r"#*(L|lines?[-=])\d")
_N = r"(\d{1,9})"
_ANCHORS = [
    re.compile(rf"LL?{_N}(?:C\d+)?(?:-L?{_N}(?:C\d+)?)?", re.I | re.A),
    re.compile(rf"lines-{_N}(?::{_N})?", re.I | re.A),
]
_RENDERED = (".md", ".markdown", ".rst", ".adoc", ".org", ".mdx", ".csv", ".tsv", ".ipynb", ".svg")
_SHAPES = {
    forge.name: [(shape, re.compile(pattern)) for shape, pattern in forge.shapes]
    for forge in FORGES
}


class BadLinkError(ValueError):
    """An address that is meant as a permalink and can't be read as one."""


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    kind: LinkKind = "link"
    forge: Forge | None = None
    home: str | None = None
    """The repository's address, as this link spells it."""
    source: str | None = None
    """The declared source that has this repository, or whose changelog this page shows."""
    ref: str = ""
    """A commit id, a tag, a pull request's number or `A...B`.

    In an unpinned file link it is only the first segment: a branch's name may hold slashes, and
    then runs on into `path`.
    """
    path: str = ""
    start: int | None = None
    end: int | None = None
    whole_tree: bool = field(default=False, kw_only=True)
    """It shows the repository as it stood at a commit or tag, and not what that changed."""

    @property
    def traits(self) -> KindTraits:
        return TRAITS[self.kind]

    @property
    def is_web_page(self) -> bool:
        """Whether it is a page that git knows nothing of. A changelog's page is not."""
        return not self.traits.in_repository and not self.source

    @property
    def commit(self) -> str | None:
        """The full commit id, if the link has one."""
        if self.traits.names_commit and FULL_ID.fullmatch(self.ref):
            return self.ref
        return None

    @property
    def unpinned(self) -> bool:
        return self.traits.names_path and not FULL_ID.fullmatch(self.ref)

    @property
    def label(self) -> str:
        """What it cites, in a few words."""
        if self.kind == "lines":
            return place_label(self.path, self.start, self.end)
        if self.kind == "commit":
            return f"commit {self.ref[:7]}"
        if self.kind == "pull":
            return f"pull request {self.ref}"
        if self.path:
            return self.path
        if self.ref:
            return f"{self.kind} {self.ref}"
        return self.url

    @property
    def permalink(self) -> str:
        """An address that highlights the cited lines, in Markdown files too."""
        if self.kind == "lines" and self.commit:
            return self.moved(self.ref, self.path, self.start, self.end)
        return self.url

    def moved(self, commit: str, path: str, start: int | None, end: int | None) -> str:
        """The permalink of another place in the same repository."""
        assert self.home
        return file_url(self.home, commit, path, start, end, self.forge)


def place_label(path: str, start: int | None, end: int | None) -> str:
    """`app.py`, `app.py:10` or `app.py:10-20`."""
    if start is None:
        return path
    if end == start:
        return f"{path}:{start}"
    return f"{path}:{start}-{end}"


def is_rendered(path: str) -> bool:
    """Whether forges show the file formatted, and not as its lines."""
    return path.lower().endswith(_RENDERED)


def file_url(
    home: str,
    commit: str,
    path: str,
    start: int | None = None,
    end: int | None = None,
    forge: Forge | None = None,
) -> str:
    """The permalink of a file, or of lines in it, in the repository at `home`."""
    forge = forge or forge_of(home)
    url = f"{home}/" + forge.file.format(commit=commit, path=quote(path, errors="surrogateescape"))
    if start is None:
        return url
    if forge.source_view and is_rendered(path):
        url += f"?{forge.source_view}"
    anchor = forge.one_line if end in (None, start) else forge.many_lines
    return f"{url}#{anchor.format(start=start, end=end)}"


def repo_key(home: str) -> str:
    """Equal for two spellings of one repository's address."""
    return home.partition("://")[2].lower().removeprefix("www.").removesuffix(".git")


class DeclaredRepos(dict[str, str]):
    """The source of each declared repository, by `repo_key`."""

    def __init__(self, repos: Mapping[str, str]) -> None:
        super().__init__(repos)
        self.forges: dict[str, Forge] = {}
        """By `repo_key`, for the sources that state their `forge`."""
        self.changelog_pages: dict[str, str] = {}
        """The source of each of the `changelog.urls`, by `_page_key`."""
        self.for_source: dict[str | None, DeclaredRepos] = {}
        """For a source that shares a repository or a page, the same with those as its own."""

    def preferring(self, source: str | None) -> "DeclaredRepos":
        """How links are read in a record about `source`."""
        return self.for_source.get(source, self)


def declared_repos(config: Config) -> DeclaredRepos:
    """What several sources declare belongs to the first, unless `preferring` names another."""
    repos = _declared(config.sources)
    for name, source in config.sources.items():
        own = _declared({name: source})
        owners = {*map(repos.get, own), *map(repos.changelog_pages.get, own.changelog_pages)}
        if owners - {name}:
            repos.for_source[name] = _declared({name: source} | config.sources)
    return repos


def _declared(sources: Mapping[str, Source]) -> DeclaredRepos:
    repos = DeclaredRepos({})

    def declare(address: str | None, name: str) -> None:
        if home := web_address(address or ""):
            repos.setdefault(repo_key(home), name)

    # One source's present address comes before another's former one.
    for name, source in sources.items():
        declare(source.repo, name)
    for name, source in sources.items():
        for former_address in source.aliases:
            declare(former_address, name)
        if source.home and source.forge:
            repos.forges[repo_key(source.home)] = forge_of(source.home, source.forge)
        for url in source.changelog.urls:
            repos.changelog_pages.setdefault(_page_key(url), name)
    return repos


def parse_link(url: str, repos: Mapping[str, str] | None = None) -> Link:
    """Read `url`. `repos` comes from `declared_repos`. Raises BadLinkError."""
    if len(url) > limits.URL_CHARS:
        raise BadLinkError(f"the address is longer than {limits.URL_CHARS} characters")
    declared = repos if isinstance(repos, DeclaredRepos) else DeclaredRepos(repos or {})
    if declared.changelog_pages and (source := declared.changelog_pages.get(_page_key(url))):
        return Link(url, source=source)
    match = _URL.fullmatch(url)
    if not match:
        return Link(url)
    scheme, host, path, query, anchor = match.groups("")
    host = host.lower().removeprefix("www.").removesuffix(":443")
    if "//" in path:
        path = re.sub("//+", "/", path)
    steps = path.rstrip("/").split("/")
    if host in ("raw.githubusercontent.com", "raw.github.com"):
        host, steps = "github.com", [*steps[:2], "raw", *steps[2:]]
    site = f"{scheme.lower()}://{host}"
    known = BY_HOST.get(host)
    if not known and (_PINNED_BY_QUERY.search(query) or re.fullmatch(r"n\d+", anchor)):
        return _cgit(url, site, steps, query, anchor, declared)
    for cut in _repo_name_lengths(steps, known):
        home = f"{site}/" + "/".join(steps[:cut]).removesuffix(".git")
        source, stated = declared.get(repo_key(home)), declared.forges.get(repo_key(home))
        rest = "/".join(steps[cut:])
        forges = (known,) if known else (stated or forge_of(home), *FORGES)
        for forge in forges:
            shaped = _shape_of(rest, forge, home)
            if not shaped:
                continue
            repo = _Repo(url, stated or forge, home, source)
            # On an unknown host, only a full commit id tells a repository from any other site.
            if not (known or source or _link_of_shape(repo, *shaped, "").commit):
                continue
            try:
                return _link_of_shape(repo, *shaped, anchor)
            except BadLinkError:
                if known or stated or _MEANT_AS_LINES.match(anchor):
                    raise
                return Link(url)  # The anchor of a forge that has no row.
    return Link(url)


def _page_key(url: str) -> str:
    return repo_key(url.partition("#")[0].rstrip("/"))


def _cgit(
    url: str, site: str, steps: list[str], query: str, anchor: str, repos: Mapping[str, str]
) -> Link:
    """`REPO/tree/PATH?id=COMMIT#n3` or `REPO/commit/?id=COMMIT` of a source; else just a page."""
    pinned = re.search(rf"(?:^|[&;])id=({FULL_ID.pattern})(?:$|[&;])", query.lower())
    cut = _cgit_view_at(site, steps, repos)
    if cut is None or not pinned:
        return Link(url)
    home = "/".join([site, *steps[:cut]])
    repo = _Repo(url, CGIT, home, repos[repo_key(home)])
    path = _decode("/".join(steps[cut + 1 :]))
    if steps[cut] in _CGIT_CHANGES or not path:
        return replace(repo.link("commit", pinned[1]), whole_tree=steps[cut] not in _CGIT_CHANGES)
    if line := re.fullmatch(f"n{_N}", anchor, re.A):
        return repo.link("lines", pinned[1], path, int(line[1]), int(line[1]))
    if anchor:
        return Link(url)
    return repo.link("file", pinned[1], path)


def _cgit_view_at(site: str, steps: list[str], repos: Mapping[str, str]) -> int | None:
    """The place of the step, such as `tree`, that follows a declared repository's name."""
    for cut in range(1, len(steps)):
        is_view = steps[cut] in ("tree", "plain", "blame", *_CGIT_CHANGES)
        if is_view and repo_key("/".join([site, *steps[:cut]])) in repos:
            return cut
    return None


def _repo_name_lengths(steps: list[str], known: Forge | None) -> list[int]:
    """How many of the path's steps may be the repository's name."""
    if known and known is not GITLAB:
        return [2]
    if "-" in steps[1:]:
        return [steps.index("-", 1)]
    fewest = 2 if known else 1
    return list(range(fewest, min(len(steps), _MOST_REPO_STEPS + 1)))


class _Repo(NamedTuple):
    url: str
    forge: Forge
    home: str
    source: str | None

    def link(self, kind: LinkKind, ref: str, path: str = "", *lines: int) -> Link:
        return Link(self.url, kind, self.forge, self.home, self.source, ref, path, *lines)


def _shape_of(rest: str, forge: Forge, home: str) -> tuple[Shape, str] | None:
    for shape, pattern in _SHAPES[forge.name]:
        if match := pattern.fullmatch(rest):
            return shape, "".join(match.groups())
    # On github.com itself, `commit`, `branch` and `tag` can only be names of refs.
    if "://github.com/" in home and (match := re.match("(?:blob|raw)/(.+)", rest)):
        return "file", match[1]
    return None


def _link_of_shape(repo: _Repo, shape: Shape, rest: str, anchor: str) -> Link:
    if shape not in ("file", "tree"):
        ref = _decode(rest)
        if shape == "commit":
            ref = ref.lower()
        return repo.link(shape, ref)
    ref, _, path = rest.removeprefix("refs/heads/").removeprefix("refs/tags/").partition("/")
    ref, path = _decode(ref), _decode(path)
    is_id = len(ref) >= _SHORTEST_ID and SHORT_ID.fullmatch(ref.lower())
    if is_id:
        ref = ref.lower()
    if not path:
        kind: LinkKind = "tree"
        if is_id:
            kind = "commit"
        elif re.search(r"\d\.\d", ref):
            kind = "tag"
        return replace(repo.link(kind, ref), whole_tree=True)
    if anchor and (lines := _lines(_decode(anchor).strip(), path)):
        return repo.link("lines", ref, path, *sorted(lines))
    return repo.link(shape, ref, path)


def _lines(anchor: str, path: str) -> tuple[int, int] | None:
    anchor = anchor.partition(":~:")[0]
    old_bitbucket = path.rpartition("/")[2] + "-"
    if anchor.startswith(old_bitbucket):
        anchor = "lines-" + anchor.removeprefix(old_bitbucket)
    for form in _ANCHORS:
        if match := form.fullmatch(anchor):
            return int(match[1]), int(match[2] or match[1])
    # Taken for a heading, a mistyped range would be verified as the whole file.
    heading = is_rendered(path) and not _MEANT_AS_LINES.match(anchor)
    if not heading and re.search(r"\d|^L", anchor):
        raise BadLinkError(f'"#{anchor[:40]}" is not one range of lines')
    return None


def _decode(text: str) -> str:
    if "%" not in text:
        return text
    return unquote(text, errors="surrogateescape")
