"""What a URL cites: lines, a file, a commit, a tag, a pull request, or just a page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from kbgen import limits
from kbgen.records.config import Config, web_address
from kbgen.records.forges import BY_HOST, FORGES, GITLAB, Forge, Shape, forge_of

LinkKind = Literal["lines", "file", "tree", "commit", "tag", "pull", "compare", "link"]

FULL_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
SHORT_ID = re.compile("[0-9a-f]{4,64}")

_URL = re.compile(r"(https?)://(?:[^/?#]*@)?([^/?#]+)/*([^?#]*)(?:\?[^#]*)?(?:#(.*))?", re.I | re.S)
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
    """The declared source that has this repository."""
    ref: str = ""
    """A commit id, a tag, a pull request's number or `A...B`.

    In an unpinned file link it is only the first segment: a branch's name may hold slashes, and
    then runs on into `path`.
    """
    path: str = ""
    start: int | None = None
    end: int | None = None

    @property
    def commit(self) -> str | None:
        """The full commit id, if the link has one."""
        has_id = self.kind in ("lines", "file", "tree", "commit") and FULL_ID.fullmatch(self.ref)
        return self.ref if has_id else None

    @property
    def unpinned(self) -> bool:
        return self.kind in ("lines", "file", "tree") and not FULL_ID.fullmatch(self.ref)

    @property
    def label(self) -> str:
        """What it cites, in a few words."""
        if self.kind == "lines":
            return place_label(self.path, self.start, self.end)
        if self.kind == "commit":
            return f"commit {self.ref[:7]}"
        if self.kind == "pull":
            return f"pull request {self.ref}"
        return self.path or (f"{self.kind} {self.ref}" if self.ref else self.url)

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
    return f"{path}:{start}" + (f"-{end}" if end != start else "")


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
    if forge.source_view and path.lower().endswith(_RENDERED):
        url += f"?{forge.source_view}"
    anchor = forge.one_line if end in (None, start) else forge.many_lines
    return f"{url}#{anchor.format(start=start, end=end)}"


def repo_key(home: str) -> str:
    """Equal for two spellings of one repository's address."""
    return home.partition("://")[2].lower().removeprefix("www.")


def declared_repos(config: Config) -> dict[str, str]:
    """The source of each repository that `config` declares, by `repo_key`."""
    repos: dict[str, str] = {}
    for former in (False, True):
        for name, source in config.sources.items():
            for address in source.aliases if former else (source.repo,):
                if home := web_address(address or ""):
                    repos.setdefault(repo_key(home), name)
    return repos


def parse_link(url: str, repos: Mapping[str, str] | None = None) -> Link:
    """Read `url`. `repos` comes from `declared_repos`. Raises BadLinkError."""
    if len(url) > limits.URL_CHARS:
        raise BadLinkError(f"the address is longer than {limits.URL_CHARS} characters")
    match = _URL.fullmatch(url)
    if not match:
        return Link(url)
    scheme, host, path, anchor = match.groups()
    host = host.lower().removeprefix("www.").removesuffix(":443")
    steps = (re.sub("//+", "/", path) if "//" in path else path).rstrip("/").split("/")
    if host == "raw.githubusercontent.com":
        host, steps = "github.com", [*steps[:2], "raw", *steps[2:]]
    known = BY_HOST.get(host)
    repos = repos or {}
    for cut in _cuts(steps, known):
        repo = "/".join(steps[:cut]).removesuffix(".git")
        source = repos.get(f"{host}/{repo.lower()}")
        home = f"{scheme.lower()}://{host}/{repo}"
        rest = "/".join(steps[cut:])
        for forge in (known,) if known else (forge_of(home), *FORGES):
            if not (link := _in_repo(_Repo(url, forge, home, source), rest, anchor)):
                continue
            # On an unknown host, only a full commit id tells a repository from any other site.
            if known or source or link.commit:
                return link
    return Link(url)


def _cuts(steps: list[str], known: Forge | None) -> list[int]:
    """How many of the path's steps may be the repository's name."""
    if known and known is not GITLAB:
        return [2]
    if "-" in steps[1:]:
        return [steps.index("-", 1)]
    return list(range(2 if known else 1, min(len(steps), 22)))


class _Repo(NamedTuple):
    url: str
    forge: Forge
    home: str
    source: str | None

    def link(self, kind: LinkKind, ref: str, path: str = "", *lines: int) -> Link:
        return Link(self.url, kind, self.forge, self.home, self.source, ref, path, *lines)


def _in_repo(repo: _Repo, rest: str, anchor: str | None) -> Link | None:
    for shape, pattern in _SHAPES[repo.forge.name]:
        if match := pattern.fullmatch(rest):
            return _shaped(repo, shape, "".join(match.groups()), anchor)
    # On github.com itself, `commit`, `branch` and `tag` can only be names of refs.
    if "://github.com/" in repo.home and (match := re.match("(?:blob|raw)/(.+)", rest)):
        return _shaped(repo, "file", match[1], anchor)
    return None


def _shaped(repo: _Repo, shape: Shape, rest: str, anchor: str | None) -> Link:
    if shape not in ("file", "tree"):
        ref = _decode(rest)
        return repo.link(shape, ref.lower() if shape == "commit" else ref)
    ref, _, path = rest.removeprefix("refs/heads/").removeprefix("refs/tags/").partition("/")
    ref, path = _decode(ref), _decode(path)
    is_id = len(ref) >= 7 and SHORT_ID.fullmatch(ref.lower())
    ref = ref.lower() if is_id else ref
    if not path:
        return repo.link("commit" if is_id else "tag" if re.search(r"\d\.\d", ref) else "tree", ref)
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
    heading = path.lower().endswith(_RENDERED) and not re.match(r"#*(L|lines?[-=])\d", anchor)
    if not heading and re.search(r"\d|^L", anchor):
        raise BadLinkError(f'"#{anchor[:40]}" is not one range of lines')
    return None


def _decode(text: str) -> str:
    return unquote(text, errors="surrogateescape") if "%" in text else text
